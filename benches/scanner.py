"""Compares hermesctl's scanner with Hermes's, by verdicts and CPU time.

Run it with the Python that Hermes is installed in. Each DIR is searched for skills and makes one
row of the table. The project's fresh hostile samples make the last.

    python benches/scanner.py target/release/hermesctl DIR...
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from tools.skills_guard import scan_skill  # type: ignore

SAMPLES = Path(__file__).parent.parent / "tests/fixtures/scan/fresh.txt"


def unpack_samples(target: Path) -> None:
    """The format is described in tests/fixtures/scan/README.md."""
    text = re.sub(
        "⟦(.*?)⟧",
        lambda codes: "".join(chr(int(code, 16)) for code in codes[1].split()),
        SAMPLES.read_text(encoding="utf-8"),
    )
    for sample in text.split("\n=== ")[1:]:
        name, _, rest = sample.partition("\n")
        header = f"SKILL.md\n---\nname: {name}\ndescription: A sample.\n---\n"
        for part in (header + rest).split("\n--- "):
            path, _, content = part.partition("\n")
            file = target / name / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content + "\n", encoding="utf-8")


def ours(program: Path, directory: Path) -> list[dict[str, str]]:
    # Without a PATH, no skillevaluator is found and timed with it.
    command = [str(program.resolve()), "audit", "--format", "json", str(directory)]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, env=os.environ | {"PATH": ""}, check=False
    )
    if done.returncode not in (0, 2):
        raise SystemExit(done.returncode)
    return list(json.loads(done.stdout)["skills"])


def cpu_seconds() -> float:
    """Of this process and its children, so that more cores give neither scanner an edge."""
    return sum(os.times()[:4])


def cells(verdicts: list[str], seconds: float) -> str:
    counts = Counter(verdicts)
    shares = [
        f"{counts[verdict]} ({counts[verdict] / len(verdicts):.1%})"
        for verdict in ("safe", "caution", "dangerous")
    ]
    return " | ".join([*shares, f"{seconds:.2f}"])


def compare(program: Path, label: str, directory: Path) -> None:
    started = cpu_seconds()
    skills = ours(program, directory)
    between = cpu_seconds()
    theirs = [scan_skill(Path(skill["path"]), source="community").verdict for skill in skills]
    ended = cpu_seconds()
    verdicts = [skill["verdict"] for skill in skills]
    print(f"| {label}, {len(skills)} | hermesctl | {cells(verdicts, between - started)} |")
    print(f"| | Hermes | {cells(theirs, ended - between)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare hermesctl's scanner with Hermes's.")
    parser.add_argument("program", type=Path, help="a release build of hermesctl")
    parser.add_argument("directories", type=Path, nargs="*", metavar="DIR")
    arguments = parser.parse_args()
    print(
        "| Skills | Scanner | Safe | Caution | Dangerous | CPU seconds |\n|---|---|--:|--:|--:|--:|"
    )
    for directory in arguments.directories:
        compare(arguments.program, directory.name, directory)
    with tempfile.TemporaryDirectory() as samples:
        unpack_samples(Path(samples))
        compare(arguments.program, "fresh hostile samples", Path(samples))


if __name__ == "__main__":
    main()
