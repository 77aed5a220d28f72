"""The released version, built beside today's code, for the rows that it is the yardstick of."""

import os
import subprocess
import sys
from pathlib import Path

from harness import Row, seconds

# `make bench` unpacks the release's wheel here. It runs on the same dependencies as we do.
FOLDER = os.environ.get("CREDITRS_RELEASED")
NAME = "0.2.0"

_TIMING = """
from harness import seconds
import creditrs
{setup}
print(seconds(lambda: {work}))
"""


def race_call(title: str, setup: str, work: str, target: float | None = None) -> Row:
    """Time the expression `work` in each version, in a new process that has first run `setup`."""
    script = _TIMING.format(setup=setup, work=work)

    def timed(released: bool) -> float:
        return float(_python(["-c", script], released).splitlines()[-1])

    return Row(title, timed(False), {NAME: timed(True) if FOLDER else None}, target)


def race_command(title: str, *arguments: object, target: float | None = None) -> Row:
    """Time ``creditrs ARGUMENTS`` in each version, from start to exit."""
    command = ["-m", "creditrs", *map(str, arguments)]

    def timed(released: bool) -> float:
        return seconds(lambda: _python(command, released))

    return Row(title, timed(False), {NAME: timed(True) if FOLDER else None}, target)


def _python(arguments: list[str], released: bool) -> str:
    paths = [FOLDER if released else None, str(Path(__file__).parent), os.environ.get("PYTHONPATH")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, env=environment, text=True)
