"""Has Hermes migrate a config in the scratch home, and gives the result."""

import json

from hermes_cli import config  # type: ignore


def answer(before):
    path = config.get_config_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(before, ensure_ascii=False), encoding="utf-8")
    config.migrate_config(interactive=False, quiet=True)
    return config.read_raw_config()
