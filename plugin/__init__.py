"""Gives Hermes Agent's own command line `plan` and `apply`, by handing over to hermesctl.

Hermes changes the arguments and the environment before it loads plugins. Both are put back, so
that the result is the same as if the user had run hermesctl.
"""

import argparse
import os
import shutil
import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NoReturn, Protocol

VERBS = {
    "plan": "Show how this home differs from its manifest",
    "apply": "Make this home match its manifest",
}


class Context(Protocol):
    """The part of Hermes's plugin context that is used here."""

    def register_cli_command(
        self,
        name: str,
        help: str,
        setup_fn: Callable[[argparse.ArgumentParser], None],
        handler_fn: Callable[[argparse.Namespace], None],
    ) -> None: ...


def register(ctx: Context) -> None:
    for verb, summary in VERBS.items():
        ctx.register_cli_command(verb, summary, partial(set_up, verb), partial(handle, verb))


def set_up(verb: str, parser: argparse.ArgumentParser) -> None:
    # Leave before Hermes parses the line, or it would reject prefixes of its own options.
    if sys.argv[1:2] == [verb]:
        hand_over(verb)
    # For `hermes --yolo apply -f x`: nothing after the verb is an option to this parser.
    parser.prefix_chars = "\0"
    parser.add_argument("arguments", nargs=argparse.REMAINDER)


def handle(verb: str, _parsed: argparse.Namespace) -> NoReturn:
    hand_over(verb)


def hand_over(verb: str) -> NoReturn:
    """Becomes hermesctl, since Hermes ignores what a handler returns."""
    name = os.environ.get("HERMESCTL_BIN") or "hermesctl"
    # Python ignores these, and a new program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    try:
        program = shutil.which(name) or name
        os.execvpe(program, ["hermesctl", *typed_arguments(verb)], inherited_environment())
    except OSError as cause:
        print(f"hermes {verb}: cannot run {name}: {cause.strerror}", file=sys.stderr)
        print("Put hermesctl on PATH, or name it in HERMESCTL_BIN.", file=sys.stderr)
        sys.exit(127)


def typed_arguments(verb: str) -> list[str]:
    """The verb and what follows it, with the `-p NAME` that Hermes cut out of `sys.argv`."""
    left = sys.argv[1:]
    start = left.index(verb)
    for size in (2, 1):
        typed = sys.orig_argv[-len(left) - size :]
        for at, word in enumerate(typed):
            is_option = word in ("-p", "--profile") if size == 2 else word.startswith("--profile=")
            if is_option and typed[:at] + typed[at + size :] == left:
                return left[start:at] + typed[at : at + size] + left[max(start, at) :]
    return left[start:]


def inherited_environment() -> dict[str, str]:
    """The environment as it was before Hermes loaded `.env` over it.

    Otherwise an entry declared with `from_env` would be compared with itself, and never drift.
    """
    original = Path("/proc/self/environ")
    entries = os.fsdecode(original.read_bytes()).split("\0") if original.exists() else []
    if found := dict(entry.split("=", 1) for entry in entries if entry.find("=") > 0):
        return found

    # macOS has no such record. What `.env` replaced is lost, and unset is truer than stale.
    dotenv = Path(os.environ.get("HERMES_HOME") or Path.home() / ".hermes", ".env")
    lines = dotenv.read_text("utf-8-sig", "replace").splitlines() if dotenv.exists() else []
    loaded = {line.partition("=")[0].strip().removeprefix("export ").strip() for line in lines}
    return {name: value for name, value in os.environ.items() if name not in loaded - {"PATH"}}
