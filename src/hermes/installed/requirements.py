"""Says which of a plugin's requirements this Hermes does not meet: see `Unmet` in mod.rs."""

from importlib import metadata

from packaging.requirements import Requirement  # type: ignore
from packaging.specifiers import SpecifierSet  # type: ignore


def has_package(text):
    try:
        wanted = Requirement(text)
        if wanted.marker and not wanted.marker.evaluate():
            return True
        return wanted.specifier.contains(metadata.version(wanted.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return False
    except ValueError:
        return True  # Hermes, too, passes over what it cannot read.


def is_in_range(version, text):
    clauses = [clause.strip() for clause in text.split(",") if clause.strip()]
    clauses = [clause if clause[0] in "<>=!" else f">={clause}" for clause in clauses]
    try:
        return SpecifierSet(",".join(clauses)).contains(version, prereleases=True)
    except ValueError:
        return True


def answer(question):
    return {
        "packages": [text for text in question["packages"] if not has_package(text)],
        "ranges": [
            text for text in question["ranges"] if not is_in_range(question["version"], text)
        ],
    }
