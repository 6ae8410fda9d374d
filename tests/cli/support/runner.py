"""Runs the script that is the first argument, with the helpers that a test can use in it."""

import importlib
import json
import pkgutil
import sys
import textwrap

out, sys.stdout = sys.stdout, sys.stderr


def report(value):
    print(json.dumps(value, default=str), file=out, flush=True)


class Joined:
    """A module of 0.19.0, which later versions split: `kanban_db_connect` is out of `kanban_db`."""

    def __init__(self, name):
        package, stem = name.rsplit(".", 1)
        beside = pkgutil.iter_modules(importlib.import_module(package).__path__)
        parts = [f"{package}.{part.name}" for part in beside if part.name.startswith(stem + "_")]
        self._names = [name, *parts]

    def __getattr__(self, attribute):
        for name in self._names:
            if hasattr(module := importlib.import_module(name), attribute):
                return getattr(module, attribute)
        raise AttributeError(f"none of {self._names} has {attribute}")


exec(textwrap.dedent(sys.argv.pop(1)))  # noqa: S102 (the script is a test's own)
