"""The tab's API, which Hermes serves behind its own login at /api/plugins/hermesctl.

Each route runs one hermesctl command. Nothing that a request holds becomes an option or a path:
the home is Hermes's own, and the manifest is the one that was last applied to it.

A reply is JSON lines: `{"note": …}` for each line on stderr, as it comes, and at the end
`{"exit_code": …, "result": …}` with the command's own JSON.
"""

import glob
import json
import os
import runpy
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query
from fastapi.responses import StreamingResponse
from hermes_cli.config import cfg_get, load_config  # type: ignore[import-not-found]
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

# Hermes loads this file by its path, and so not as a part of the plugin's package.
PLUGIN = runpy.run_path(str(Path(__file__).parent.parent / "__init__.py"))
inherited_environment: Callable[[], dict[str, str]] = PLUGIN["inherited_environment"]

NOT_FOUND = 127

Profile = Annotated[str, Query(pattern=r"^[A-Za-z0-9_-]*$")]

router = APIRouter()


class Confirmed(BaseModel):
    model_config = ConfigDict(extra="forbid")
    confirmed: Literal[True]


class OneItem(Confirmed):
    address: str = Field(pattern=r"^[^\x00]+$")

    def selector(self) -> str:
        """An address with `*` or `?` in it would be taken for a glob."""
        has_wildcard = "*" in self.address or "?" in self.address
        return glob.escape(self.address) if has_wildcard else self.address


class Conflict(OneItem):
    side: Literal["ours", "theirs"]


class ShownPlan(Confirmed):
    fingerprint: str = Field(pattern=r"^[a-z0-9:]+$")


def is_read_only() -> bool:
    return bool(cfg_get(load_config(), "plugins", "entries", "hermesctl", "read_only"))


def check_writable() -> None:
    if is_read_only():
        raise HTTPException(403, "plugins.entries.hermesctl.read_only is set")


WRITES = [Depends(check_writable)]


@router.get("/settings")
def settings() -> dict[str, bool]:
    return {"read_only": is_read_only()}


@router.get("/status")
def status(profile: Profile = "") -> StreamingResponse:
    return run("status", *within(profile))


@router.get("/review")
def review(profile: Profile = "") -> StreamingResponse:
    return run("review", *within(profile))


@router.get("/plan")
def plan(profile: Profile = "") -> StreamingResponse:
    return run("plan", "--diff", *within(profile))


@router.get("/history")
def history() -> StreamingResponse:
    return run("history")


@router.get("/history/{number}")
def generation(number: NonNegativeInt) -> StreamingResponse:
    return run("history", str(number))


@router.get("/rollback/{number}")
def rollback_plan(number: NonNegativeInt, profile: Profile = "") -> StreamingResponse:
    return run("rollback", str(number), "--dry-run", "--diff", *within(profile))


@router.post("/rollback/{number}", dependencies=WRITES)
def rollback(number: NonNegativeInt, shown: ShownPlan, profile: Profile = "") -> StreamingResponse:
    return run("rollback", str(number), "--yes", f"--expect={shown.fingerprint}", *within(profile))


@router.post("/apply", dependencies=WRITES)
def apply(shown: ShownPlan, profile: Profile = "") -> StreamingResponse:
    return run("apply", "--yes", f"--expect={shown.fingerprint}", *within(profile))


@router.post("/review/{verb}", dependencies=WRITES)
def decide(verb: Literal["adopt", "discard", "ignore"], item: OneItem) -> StreamingResponse:
    return run(verb, "--", item.selector())


@router.post("/merge", dependencies=WRITES)
def merge(conflict: Conflict) -> StreamingResponse:
    return run("merge", f"--{conflict.side}", "--", conflict.selector())


@router.post("/sync", dependencies=WRITES)
def sync(_request: Confirmed) -> StreamingResponse:
    return run("sync", "--yes")


def within(profile: str) -> list[str]:
    return [f"--profile={profile}"] if profile else []


def run(command: str, *arguments: str) -> StreamingResponse:
    events = events_of([command, "--format=json", "--same-machine", *arguments])
    lines = (json.dumps(event) + "\n" for event in events)
    return StreamingResponse(lines, media_type="application/x-ndjson")


def events_of(arguments: list[str]) -> Iterator[dict[str, object]]:
    program = os.environ.get("HERMESCTL_BIN") or "hermesctl"
    with tempfile.TemporaryFile() as output:
        try:
            # In `/`, no manifest is nearby. In its own session, it outlives a Ctrl-C to Hermes.
            process = subprocess.Popen(
                [program, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                cwd="/",
                env=inherited_environment(),
                start_new_session=True,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as cause:
            remedy = "Put it on the dashboard's PATH, or name it in HERMESCTL_BIN, and restart."
            yield failure(
                NOT_FOUND, "not-installed", f"Cannot run {program}: {cause.strerror}", remedy
            )
            return
        for line in process.stderr or ():
            yield {"note": line.rstrip()}
        exit_code = process.wait()
        output.seek(0)
        try:
            yield {"exit_code": exit_code, "result": json.load(output)}
        except ValueError:
            message = f"{program} ended with code {exit_code}, and gave no result"
            yield failure(exit_code, "no-result", message, "Run it in a terminal to see why.")


def failure(exit_code: int, code: str, message: str, remedy: str) -> dict[str, object]:
    """In the shape of hermesctl's own errors."""
    error = {"code": code, "message": message, "help": remedy}
    return {"exit_code": exit_code, "result": {"error": error, "errors": [error]}}
