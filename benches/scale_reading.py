"""Time and peak memory of reading and joining at ten times the size, each in a fresh process."""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from creditrs import build_panel
from speed_reading import with_pandas, write_files


def ours(folder: Path) -> None:
    build_panel(folder / "clean.csv", folder / "ratings.csv")


def measure(peer: bool, folder: Path) -> tuple[float, float]:
    """Return the seconds and the process's peak gigabytes."""
    start = time.perf_counter()
    (with_pandas if peer else ours)(folder)
    return time.perf_counter() - start, 1024e-9 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    for rows in (1_000_000, 10_000_000):
        with (
            tempfile.TemporaryDirectory() as name,
            ProcessPoolExecutor(1, max_tasks_per_child=1) as process,
        ):
            folder = Path(name)
            process.submit(write_files, folder, rows, 10).result()
            size = (folder / "clean.csv").stat().st_size / 1e9
            for peer in (False, True):
                seconds, peak = process.submit(measure, peer, folder).result()
                who = "pandas" if peer else "ours"
                print(f"{rows:,} rows, {size:.2f} GB, {who}: {seconds:.1f} s, {peak:.2f} GB")
