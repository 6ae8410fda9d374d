"""Times hermesctl beside its peers, and prints the tables in docs/performance.md.

Each figure is a ratio of medians of whole processes, run in turn. Without options this builds
hermesctl, and installs kasetto and Hermes Agent under target/.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import growth
from timing import Command, in_turn, once

CHECKOUT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target")).resolve()
FILES = ["SKILL.md", "scripts/run.sh", *(f"references/{n}.md" for n in range(6))]
FILE_BYTES = 5000
WORDS = """the a of to and in is for with that when then each you your it this also before after
run read write check build test open close list create update review fix keep use return report
file directory project branch commit change error result value input output command script user
request response server client config option default example step first next last new old small
git python cargo make docker json yaml http markdown table schema query index cache log"""


def run(*arguments: str | Path, cwd: Path = CHECKOUT) -> None:
    subprocess.run(arguments, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def prose(generator: random.Random) -> str:
    words = generator.choices(WORDS.split(), k=FILE_BYTES // 4)
    lines = (" ".join(words[at : at + 12]).capitalize() + "." for at in range(0, len(words), 12))
    return "\n".join(lines)[:FILE_BYTES] + "\n"


def commit(repository: Path) -> None:
    run("git", "add", "--all", cwd=repository)
    run("git", "commit", "--quiet", "--message", "Skills", cwd=repository)


class Work:
    """A number of skills in a git repository, a manifest of as many tasks, and their homes."""

    def __init__(self, root: Path, size: int, program: Path, files: list[str] = FILES) -> None:
        self.root, self.program = root / f"{size}x{len(files)}", program
        self.source = self.root / "source"
        names = [f"skill-{n:05}" for n in range(size)]
        generator = random.Random(size)
        for name in names:
            for file in files:
                head = f"---\nname: {name}\ndescription: Does {name}.\n---\n"
                text = (head if file == "SKILL.md" else "") + prose(generator)
                self.write(f"source/skills/{name}/{file}", text)
        run("git", "init", "--quiet", cwd=self.source)
        for key in ("allowFilter", "allowAnySHA1InWant"):
            run("git", "config", f"uploadpack.{key}", "true", cwd=self.source)
        commit(self.source)
        run("git", "gc", "--quiet", cwd=self.source)

        self.url = self.source.as_uri()
        # Among so many random words, a few read like something that the scanner cautions against.
        policy = f'policy.trusted_sources = ["{self.url}"]\n'
        collection = policy + f'[collections.all]\nsource = "{self.url}"\npath = "skills"\n'
        entries = (f'{n} = {{ source = "{self.url}", path = "skills/{n}" }}\n' for n in names)
        parents = ("" if n == 0 else f'"t{(n - 1) // 2}"' for n in range(size))
        tasks = (
            f't{n} = {{ title = "Task {n}", parents = [{p}] }}\n' for n, p in enumerate(parents)
        )
        self.write("git/hermes.toml", collection)
        self.write("fresh/hermes.toml", collection)
        self.write("each/hermes.toml", policy + "[skills]\n" + "".join(entries))
        self.write("local/hermes.toml", f'collections.all = "{self.source}/skills"\n')
        self.write("tasks/hermes.toml", "[boards.default.tasks]\n" + "".join(tasks))

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def clear(self, *paths: str) -> Callable[[], None]:
        """Moves them aside, since deleting thousands of files slows what is timed next."""

        def move() -> None:
            for path in filter(Path.exists, (self.root / path for path in paths)):
                path.rename(Path(tempfile.mkdtemp(dir=self.root), path.name))

        return move

    def hermesctl(self, project: str, line: str, fresh: tuple[str, ...] = ()) -> Command:
        cache = f"HERMESCTL_CACHE={self.root / project}/cache"
        arguments: list[str | Path] = ["env", cache, self.program, *line.split(), "--home=home"]
        cleared = self.clear(*(f"{project}/{path}" for path in fresh))
        return Command(arguments, self.root / project, cleared)

    def applied(self, project: str, line: str) -> Command:
        once(self.hermesctl(project, "apply --yes"))
        return self.hermesctl(project, line)

    def first_apply(self) -> Command:
        return self.hermesctl("git", "apply --yes", fresh=("home",))

    def first_lock(self) -> Command:
        return self.hermesctl("fresh", "lock", fresh=("cache", "hermes.lock"))

    def graph(self) -> Command:
        return self.hermesctl("tasks", "apply --yes", fresh=("home",))

    def idle_sync(self) -> tuple[Command, Command]:
        """And a `git pull` followed by a check, in the same checkout."""
        project = self.root / "synced"
        self.write("synced/hermes.toml", (self.root / "git/hermes.toml").read_text())
        self.write("synced/.gitignore", "/home\n/cache\n")
        once(self.hermesctl("synced", "lock"))
        run("git", "init", "--quiet", "--bare", self.root / "origin.git")
        run("git", "init", "--quiet", cwd=project)
        commit(project)
        run("git", "remote", "add", "origin", (self.root / "origin.git").as_uri(), cwd=project)
        run("git", "push", "--quiet", "--set-upstream", "origin", "HEAD", cwd=project)
        check = self.applied("synced", "plan --check").arguments
        peer = Command(["sh", "-c", 'git pull --quiet && "$@"', "sh", *check], project)
        return self.hermesctl("synced", "sync --yes"), peer

    def upgrade(self) -> Command:
        def move_one_pin() -> None:
            with (self.source / "skills/skill-00007/SKILL.md").open("a") as file:
                file.write("One more line.\n")
            commit(self.source)
            once(self.hermesctl("git", "lock --upgrade"))
            once(self.hermesctl("git", "plan"))

        command = self.applied("git", "apply --yes")
        command.before = move_one_pin
        return command


Row = tuple[str, Command, str, Command, float, int]


def rows(work: Work, kasetto: Path, hermes: Path) -> Iterator[Row]:
    """Each measure, its command, the peer and its command, the target, and how many runs."""
    status = Command(["env", "git", "status", "--porcelain"], work.source)
    work.write(
        "kasetto/kasetto.yaml",
        f'destination: out\nskills:\n- source: {work.source}\n  skills: "*"\n',
    )
    run(kasetto, "sync", "--project", "--json", cwd=work.root / "kasetto")
    dry_run = Command(
        ["env", kasetto, "sync", "--project", "--dry-run", "--json"], work.root / "kasetto"
    )
    script = "cp -r source/skills copy && sync -f copy"
    copy = Command(["sh", "-c", script], work.root, work.clear("copy"))
    clone = Command(["git", "clone", "--quiet", work.url, "clone"], work.root, work.clear("clone"))
    create = Command([hermes, "kanban", "create", "A task"], work.root)

    check = "plan --check"
    yield f"`{check}`", work.applied("git", check), "`git status`", status, 0.8, 31
    yield (
        "`apply` with nothing to do",
        work.applied("git", "apply --yes"),
        "`git status`",
        status,
        0.8,
        31,
    )
    yield (
        f"`{check}`, each skill declared by itself",
        work.applied("each", check),
        "`git status`",
        status,
        0.8,
        31,
    )
    yield f"`{check} --rehash`", work.applied("git", f"{check} --rehash"), "kasetto", dry_run, 1, 15
    yield f"`{check}`, local source", work.applied("local", check), "kasetto", dry_run, 1, 15
    yield "`apply` into an empty home", work.first_apply(), "`cp -r`, `sync -f`", copy, 1, 9
    yield "First `lock`", work.first_lock(), "`git clone`", clone, 2, 5
    yield (
        "Upgrading one skill",
        work.upgrade(),
        "the no-op",
        work.hermesctl("git", "apply --yes"),
        4,
        9,
    )
    ours, peer = work.idle_sync()
    yield "`sync` with nothing to do", ours, "`git pull`, then the check", peer, 1.5, 31
    yield "Creating 1,000 tasks", work.graph(), "`hermes kanban create`", create, 1, 5


def rows_of_real_skills(root: Path, program: Path, skills: Path) -> Iterator[Row]:
    """The first 100 skills below `skills`, from a remote layer, beside a few templates."""
    work = Work(root, 1, program)
    found = {file.parent.name: file.parent for file in sorted(skills.rglob("SKILL.md"))}
    for name in list(found)[:100]:
        shutil.copytree(found[name], work.source / "real" / name)
    work.write("source/hermes.toml", 'version = 2\ncollections.real = "./real"\n')
    commit(work.source)
    manifest = f"""version = 2
include = [{{ source = "{work.url}" }}]
policy.trusted_sources = ["{work.url}"]
soul = {{ template = "SOUL.md.j2" }}
vars.city = "Oslo"
[config]
"""
    settings = (f'notes.n{n} = "{{{{ host }}}} in {{{{ city }}}}"\n' for n in range(20))
    work.write("real/hermes.toml", manifest + "".join(settings))
    work.write("real/SOUL.md.j2", "You run on {{ host }}, in {{ city }}.\n")
    status = Command(["env", "git", "status", "--porcelain"], work.source)
    for name, line in [("`plan --check`", "plan --check"), ("A no-op `apply`", "apply --yes")]:
        yield (
            f"{name}, 100 real skills",
            work.applied("real", line),
            "`git status`",
            status,
            0.8,
            31,
        )


def rows_at_scale(small: Work, large: Work) -> Iterator[Row]:
    measures: dict[str, tuple[Callable[[Work], Command], int]] = {
        "`plan --check`, 10,000 skills": (lambda work: work.applied("git", "plan --check"), 15),
        "`apply` into an empty home, 10,000 skills": (Work.first_apply, 3),
        "First `lock`, 10,000 skills": (Work.first_lock, 3),
        "Creating 10,000 tasks": (Work.graph, 5),
    }
    for name, (command, runs) in measures.items():
        yield name, command(large), "1,000", command(small), 12, runs


def rows_at_100_000(root: Path, program: Path) -> Iterator[Row]:
    """Skills of one file each, from a local source, since no lock can hold so many."""
    small, large = (Work(root, size, program, FILES[:1]) for size in (10_000, 100_000))
    applies = [work.hermesctl("local", "apply --yes", fresh=("home",)) for work in (large, small)]
    yield "`apply` into an empty home, 100,000 skills", applies[0], "10,000", applies[1], 12, 1
    checks = [work.applied("local", "plan --check") for work in (large, small)]
    yield "`plan --check`, 100,000 skills", checks[0], "10,000", checks[1], 12, 5


def report(table: Iterator[Row], only: str) -> None:
    for name, ours, peer_name, peer, target, runs in table:
        if only in name:
            a, b = in_turn(ours, peer, runs)
            ratio = a.seconds / b.seconds
            cells = [name, f"{a.seconds * 1000:,.0f} ms", f"{a.megabytes:.0f} MB", peer_name]
            cells += [f"{b.seconds * 1000:,.0f} ms", f"{ratio:.2f}"]
            print(
                "|",
                " | ".join(cells),
                f"| {target}{', missed' if ratio > target else ''} |",
                flush=True,
            )


def built_hermesctl() -> Path:
    run("cargo", "build", "--release", "--locked")
    return TARGET / "release/hermesctl"


def installed_kasetto() -> Path:
    run("cargo", "install", "--quiet", "--locked", "--root", TARGET / "peers", "kasetto@3.12.0")
    return TARGET / "peers/bin/kst"


def installed_hermes() -> Path:
    run(sys.executable, "-m", "venv", TARGET / "peers/hermes")
    run(TARGET / "peers/hermes/bin/pip", "install", "--quiet", "hermes-agent==0.19.0")
    return TARGET / "peers/hermes/bin/hermes"


def isolate(root: Path) -> None:
    """Keeps every program away from the real home, and from the network."""
    (root / ".gitconfig").write_text(
        "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n"
    )
    for name in [name for name in os.environ if name.startswith(("XDG_", "HERMES", "GIT_"))]:
        del os.environ[name]
    os.environ.update(
        HOME=str(root), HERMES_HOME=str(root / "hermes"), HTTPS_PROXY="http://127.0.0.1:9"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("hermesctl", "kasetto", "hermes"):
        parser.add_argument(
            f"--{name}", type=lambda it: Path(it).absolute(), help="use this program"
        )
    parser.add_argument("--only", default="", help="only the measures whose name holds this")
    parser.add_argument("--skills", type=Path, help="a directory of real skills, for their rows")
    parser.add_argument("--small", action="store_true", help="leave out the measures at 10,000")
    parser.add_argument("--huge", action="store_true", help="add the measures at 100,000")
    parser.add_argument("--keep", action="store_true", help="keep the work, to profile with")
    parser.add_argument("--growth", action="store_true", help="only the table of growth: no peers")
    options = parser.parse_args()
    program = options.hermesctl or built_hermesctl()
    peers = None
    if not options.growth:
        peers = options.kasetto or installed_kasetto(), options.hermes or installed_hermes()

    root = Path(tempfile.mkdtemp(prefix="bench-", dir=TARGET))
    isolate(root)
    try:
        if peers:
            print("| Measure | Time | Memory | Against | Its time | Ratio | Target |")
            print("|---|--:|--:|---|--:|--:|---|")
            small = Work(root, 1_000, program)
            report(rows(small, *peers), options.only)
            if options.skills:
                report(rows_of_real_skills(root, program, options.skills), options.only)
            if not options.small:
                report(rows_at_scale(small, Work(root, 10_000, program)), options.only)
            if options.huge:
                report(rows_at_100_000(root, program), options.only)
            print()
        growth.report(root, program, options.only)
    finally:
        if not options.keep:
            shutil.rmtree(root)


if __name__ == "__main__":
    main()
