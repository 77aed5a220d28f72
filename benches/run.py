"""Print one table of speed ratios: `python benches/run.py [SUITE ...]`, all suites by default."""

import importlib
import sys
from pathlib import Path

from harness import HEADER

if __name__ == "__main__":
    every = [path.stem.removeprefix("speed_") for path in Path(__file__).parent.glob("speed_*.py")]
    print(HEADER)
    for suite in sys.argv[1:] or sorted(every):
        for row in importlib.import_module(f"speed_{suite}").run():
            print(row, flush=True)
