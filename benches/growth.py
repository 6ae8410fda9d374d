"""How cost grows with the job: each row runs one command at two sizes. speed.py runs this."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from timing import Command, in_turn, once

RUNS = 3
# Four times the input may cost five times the CPU.
FACTOR, TARGET = 4, 5

SERVE_WEBHOOKS = "[config]\nplatforms.webhook.enabled = true\n"
# Each kind of entry: what precedes the entries in a manifest, one of them, and what follows.
ENTRIES = {
    "variables": ("[env]\n", 'NAME_{n} = "value {n}"\n', ""),
    "taps": ("taps = [\n", '"acme/skills-{n}",\n', "]\n"),
    "settings": ("[config.bench]\n", "key_{n} = {n}\n", ""),
    "disabled skills": ("disabled_skills = [\n", '"skill-{n}",\n', "]\n"),
    "external directories": ("external_dirs = [\n", '"dirs/{n}",\n', "]\n"),
    "jobs": ("[cron]\n", 'job-{n} = {{ schedule = "0 9 * * *", prompt = "Report." }}\n', ""),
    "MCP servers": ("[mcp]\n", 'server-{n} = {{ command = "serve" }}\n', ""),
    "webhooks": ("[webhooks]\n", 'route-{n} = {{ prompt = "Report." }}\n', SERVE_WEBHOOKS),
    "approved users": ("pairing.telegram = [\n", '"{n}",\n', "]\n"),
}


class Project:
    """A repository, its home and its cache, in a directory of their own."""

    def __init__(self, root: Path, program: Path) -> None:
        self.parent, self.program = Path(tempfile.mkdtemp(dir=root)), program
        self.dir = self.parent / "live"

    def write(self, path: str, text: str) -> None:
        (self.dir / path).parent.mkdir(parents=True, exist_ok=True)
        (self.dir / path).write_text(text)

    def write_skills(self, directory: str, names: Iterable[str], body: str = "Do it.") -> None:
        for name in names:
            text = f"---\nname: {name}\ndescription: Does {name}.\n---\n{body}\n"
            self.write(f"{directory}/{name}/SKILL.md", text)

    def command(self, *words: str) -> Command:
        cache = f"HERMESCTL_CACHE={self.dir}/cache"
        return Command(["env", cache, self.program, *words, "--home=../home"], self.dir / "repo")

    def apply(self) -> None:
        once(self.command("apply", "--yes"))

    def from_here(self, *words: str) -> Command:
        """A command whose every run starts from the files as they are now."""
        saved = self.parent / "saved"
        shutil.copytree(self.dir, saved)

        def restore() -> None:
            self.dir.rename(Path(tempfile.mkdtemp(dir=self.parent), "used"))
            shutil.copytree(saved, self.dir)

        command = self.command(*words)
        command.before = restore
        return command


def skill_names(count: int) -> list[str]:
    return [f"skill-{n}" for n in range(count)]


def commit_skills(project: Project, count: int, body: str = "Do it.") -> list[str]:
    """Commits them to a source, and returns the lines that declare each by itself."""
    names, source = skill_names(count), project.dir / "source"
    project.write_skills("source", names, body)
    for words in ("init --quiet", "add --all", "commit --quiet --message Skills"):
        subprocess.run(["git", *words.split()], cwd=source, check=True)
    return [f'skills.{n} = {{ source = "{source.as_uri()}", path = "{n}" }}' for n in names]


def upgrade_skills(project: Project, count: int) -> Command:
    project.write("repo/hermes.toml", "\n".join(commit_skills(project, count)))
    once(project.command("lock"))
    commit_skills(project, count, body="Do it well.")
    return project.from_here("lock", "--upgrade")


def check_with_overlays(project: Project, count: int) -> Command:
    lines = commit_skills(project, 300)
    lines += [f"profiles.profile-{n}.inherit = true" for n in range(20)]
    lines += [f"hosts.host-{n}.config.agent.max_turns = {n + 1}" for n in range(count)]
    project.write("repo/hermes.toml", "\n".join(lines))
    project.apply()
    return project.command("plan", "--check")


def diff_and_check(project: Project, path: str, old: str, new: str) -> tuple[Command, Command]:
    """300 local skills, and 300 overlays that each set a value and drop a skill."""
    names = skill_names(300)
    project.write_skills("repo/skills", names)
    lines = ['config.display.skin = "slate"'] + [f'skills.{n} = "./skills/{n}"' for n in names]
    for n, name in enumerate(names):
        lines += [
            f"[hosts.host-{n}]",
            f"config.agent.max_turns = {n + 1}",
            f"skills.{name} = false",
        ]
    project.write("repo/hermes.toml", "\n".join(lines))
    for words in ("init --quiet", "add --all", "commit --quiet --message Fleet"):
        subprocess.run(["git", *words.split()], cwd=project.dir / "repo", check=True)
    project.write(f"repo/{path}", (project.dir / "repo" / path).read_text().replace(old, new))
    project.apply()
    return project.command("diff"), project.command("plan", "--check")


def fleet_page(project: Project, hosts: int) -> Command:
    """Each host has 300 skills, and 20 edits of which half are its own."""
    names = skill_names(300)
    project.write_skills("repo/skills", names)
    project.write("repo/hermes.toml", 'collections.all = "./skills"')
    project.apply()
    project.write_skills("home/skills", names[:20], body="Edited.")
    once(project.command("status", "--format=json", "--out=../status.json"))
    status = json.loads((project.dir / "status.json").read_text())
    for n in range(hosts):
        status["host"] = f"host-{n}"
        for item in status["review"][:10]:
            item["fingerprint"] = str(n)
        project.write(f"hosts/{n}.json", json.dumps(status))
    return project.command("status", "../hosts", "--format=html")


def apply_entries(kind: str, project: Project, count: int) -> Command:
    start, entry, end = ENTRIES[kind]
    entries = "".join(entry.format(n=n) for n in range(count))
    project.write("repo/hermes.toml", start + entries + end)
    return project.from_here("apply", "--yes")


def adopt_new_skills(project: Project, count: int) -> Command:
    project.write("repo/hermes.toml", "")
    project.write_skills("home/skills", skill_names(count))
    return project.from_here("adopt", *(f"skill.{name}" for name in skill_names(count)))


def adopt_edited_skills(project: Project, count: int) -> Command:
    names = skill_names(count)
    project.write_skills("repo/skills", names)
    project.write("repo/hermes.toml", "".join(f'skills.{n} = "./skills/{n}"\n' for n in names))
    project.apply()
    project.write_skills("home/skills", names, body="Do it well.")
    return project.from_here("adopt", *(f"skill.{name}" for name in names))


def adopt_settings(project: Project, count: int) -> Command:
    project.write("repo/hermes.toml", "")
    project.write("home/config.yaml", json.dumps({"bench": {f"key_{n}": n for n in range(count)}}))
    return project.from_here("adopt", "config.bench")


def print_row(name: str, large: float, small: float, unit: str, target: float) -> None:
    ratio = large / small
    verdict = f"{target}, missed" if ratio > target else target
    cells = f"{name} | {large:,.0f} {unit} | {small:,.0f} {unit} | {ratio:.2f} | {verdict}"
    print(f"| {cells} |", flush=True)


def report(root: Path, program: Path, only: str) -> None:
    print("| Measure | Larger | Smaller | Ratio | Target |")
    print("|---|--:|--:|--:|---|")
    project = partial(Project, root, program)

    name = "`plan --check`, 300 host overlays and none"
    if only in name:
        commands = check_with_overlays(project(), 300), check_with_overlays(project(), 0)
        many, none = in_turn(*commands, RUNS)
        print_row(f"{name}: time", many.seconds * 1000, none.seconds * 1000, "ms", 2)
        print_row(f"{name}: CPU", many.cpu_seconds * 1000, none.cpu_seconds * 1000, "ms", 2)
        print_row(f"{name}: memory", many.megabytes, none.megabytes, "MB", 1.5)

    edits = {
        "a setting": ("hermes.toml", "slate", "mono"),
        "a skill": ("skills/skill-7/SKILL.md", "Do it.", "Do it well."),
    }
    for what, edit in edits.items():
        name = f"`diff` of one line in {what}, and `plan --check`: time"
        if only in name:
            diff, check = in_turn(*diff_and_check(project(), *edit), 5 * RUNS)
            print_row(name, diff.seconds * 1000, check.seconds * 1000, "ms", 5)
    name = "`status` of 1,000 and 250 hosts' files: memory"
    if only in name:
        many, few = in_turn(fleet_page(project(), 1000), fleet_page(project(), 250), RUNS)
        print_row(name, many.megabytes, few.megabytes, "MB", FACTOR)

    # Each row's verb, what it counts, the smaller count, and how its command is set up.
    rows: list[tuple[str, str, int, Callable[[Project, int], Command]]] = [
        ("adopt", "new skills", 100, adopt_new_skills),
        ("adopt", "edited skills", 250, adopt_edited_skills),
        ("adopt", "settings", 1000, adopt_settings),
        ("lock --upgrade", "skills", 1000, upgrade_skills),
    ]
    for kind in ENTRIES:
        count = 500 if kind == "variables" else 1000
        rows.append(("apply", kind, count, partial(apply_entries, kind)))
    for verb, things, count, prepare in rows:
        name = f"`{verb}` of {count * FACTOR:,} and {count:,} {things}: CPU"
        if only in name:
            commands = prepare(project(), count * FACTOR), prepare(project(), count)
            large, small = in_turn(*commands, RUNS)
            print_row(name, large.cpu_seconds * 1000, small.cpu_seconds * 1000, "ms", TARGET)
