"""Print one table of speed ratios: `python benches/run.py [SUITE ...]`.

By default it runs the suites that hold the targets, in under ten minutes on two cores. `all` runs
the others too.
"""

import importlib
import sys
import time
import traceback
from pathlib import Path

from harness import HEADER

ON_REQUEST = {"features", "search", "shapes", "statements", "studies", "validation"}


def run(suite: str) -> bool:
    """Print a suite's rows, and tell whether it finished, so that the next can still run."""
    start = time.perf_counter()
    try:
        for row in importlib.import_module(f"speed_{suite}").run():
            print(row, flush=True)
    except Exception:
        traceback.print_exc()
        return False
    print(f"{suite} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return True


if __name__ == "__main__":
    every = {path.stem.removeprefix("speed_") for path in Path(__file__).parent.glob("speed_*.py")}
    asked = sorted(every) if sys.argv[1:] == ["all"] else sys.argv[1:]
    print(HEADER)
    if failed := [suite for suite in asked or sorted(every - ON_REQUEST) if not run(suite)]:
        sys.exit(f"These suites failed: {', '.join(failed)}")
