"""Prints Hermes's verdict on each directory of the JSON list on stdin."""

import json
import sys
from pathlib import Path

from tools.skills_guard import scan_skill  # type: ignore

opinions = []
for directory in json.load(sys.stdin.buffer):
    result = scan_skill(Path(directory), source="community")
    rules = {it.pattern_id for it in result.findings if it.severity in ("critical", "high")}
    opinions.append({"verdict": result.verdict, "rules": sorted(rules)})
json.dump(opinions, sys.stdout)
