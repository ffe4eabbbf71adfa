"""Runs a command, and reports the CPU time and the memory that it took."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

# A child's peak memory starts at its parent's, so a small process in between starts the command.
_RUNNER = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


class Usage(NamedTuple):
    output: str
    cpu_seconds: float
    peak_mb: float


def usage_of(command: Sequence[object], env: Mapping[str, str] | None = None) -> Usage:
    runner = [sys.executable, "-c", _RUNNER, *map(str, command)]
    printed = subprocess.check_output(runner, env={**os.environ, **(env or {})}, text=True)
    output, _, last_line = printed.rstrip("\n").rpartition("\n")
    status, cpu_seconds, peak_mb = map(float, last_line.split())
    assert status == 0
    return Usage(output, cpu_seconds, peak_mb)
