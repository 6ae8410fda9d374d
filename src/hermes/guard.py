"""Gives Hermes's verdict on each of a list of directories."""

from pathlib import Path

from tools.skills_guard import scan_skill  # type: ignore


def answer(directories):
    opinions = []
    for directory in directories:
        result = scan_skill(Path(directory), source="community")
        rules = {it.pattern_id for it in result.findings if it.severity in ("critical", "high")}
        opinions.append({"verdict": result.verdict, "rules": sorted(rules)})
    return opinions
