"""Measures whole processes."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Command:
    arguments: list[str | Path]
    directory: Path
    # Not timed.
    before: Callable[[], None] = lambda: None


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float
    megabytes: float


def once(command: Command) -> Timing:
    command.before()
    os.sync()
    start = time.perf_counter()
    process = subprocess.Popen(command.arguments, cwd=command.directory, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{command.arguments} exited with {process.returncode}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Timing(seconds, usage.ru_utime + usage.ru_stime, megabytes)


def in_turn(ours: Command, peer: Command, runs: int) -> tuple[Timing, Timing]:
    """The first round only warms the caches."""
    rounds = [(once(ours), once(peer)) for _ in range(runs + 1)][1:]

    def median(side: int) -> Timing:
        seconds = statistics.median(pair[side].seconds for pair in rounds)
        cpu_seconds = statistics.median(pair[side].cpu_seconds for pair in rounds)
        return Timing(seconds, cpu_seconds, max(pair[side].megabytes for pair in rounds))

    return median(0), median(1)
