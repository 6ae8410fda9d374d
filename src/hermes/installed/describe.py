"""Describes the installed Hermes: see `Installed` in mod.rs."""

import importlib
import sys
from pathlib import Path

import hermes_cli  # type: ignore
from hermes_cli import config  # type: ignore
from tools import skills_sync  # type: ignore


def optional(module):
    """A module that only later versions have."""
    try:
        return importlib.import_module(module)
    except ImportError:
        return None


def version():
    """In a git checkout, `__version__` may be a placeholder."""
    if info := optional("hermes_cli.version_info"):
        return info.get_version_info().base_version
    return hermes_cli.__version__


def catalog_plugins():
    moved = getattr(optional("hermes_cli.left_core_migration"), "LEFT_CORE", [])
    return {key: it.plugin for it in moved for key in (it.plugin, it.plugin_key) if key}


def answer(_question):
    source = Path(hermes_cli.__file__).parent.parent
    bundled_dir = skills_sync._get_bundled_dir()
    skills = dict(skills_sync._discover_bundled_skills(bundled_dir))

    sources = [source / ".git/index", source / "install-stamp.json", bundled_dir]
    sources += [path / "SKILL.md" for path in skills.values()]
    sources += [it.__file__ for name, it in sys.modules.items() if name.startswith("hermes_cli")]
    return {
        "installed": {
            "version": version(),
            "config_version": config.DEFAULT_CONFIG["_config_version"],
            "defaults": config.DEFAULT_CONFIG,
            "bundled_dir": bundled_dir if bundled_dir.is_dir() else None,
            "bundled_skills": skills,
            "essential_skills": sorted(getattr(skills_sync, "ESSENTIAL_SKILLS", [])),
            "catalog_plugins": catalog_plugins(),
            "manages_packages": (source / "pm").is_dir(),
            "python": sys.executable,
        },
        "sources": [path for path in sources if path],
    }
