"""Describes the installed Hermes: see `Installed` in mod.rs."""

import sys
from pathlib import Path

import hermes_cli  # type: ignore
from hermes_cli import config  # type: ignore
from tools import skills_sync  # type: ignore


def answer(_question):
    source = Path(hermes_cli.__file__).parent.parent
    bundled_dir = skills_sync._get_bundled_dir()
    skills = dict(skills_sync._discover_bundled_skills(bundled_dir))

    sources = [source / ".git/index", source / "install-stamp.json", bundled_dir]
    sources += [path / "SKILL.md" for path in skills.values()]
    sources += [it.__file__ for name, it in sys.modules.items() if name.startswith("hermes_cli")]
    return {
        "installed": {
            "version": hermes_cli.__version__,
            "config_version": config.DEFAULT_CONFIG["_config_version"],
            "defaults": config.DEFAULT_CONFIG,
            "bundled_dir": bundled_dir if bundled_dir.is_dir() else None,
            "bundled_skills": skills,
            "essential_skills": sorted(getattr(skills_sync, "ESSENTIAL_SKILLS", [])),
            "python": sys.executable,
        },
        "sources": [path for path in sources if path],
    }
