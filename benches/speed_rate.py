"""`creditrs rate` with its defaults on the public files, beside the released version.

The released version takes about four minutes for the two files, on two cores.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import creditrs
import creditrs.report
from harness import Row, public_file, seconds
from released import race_command
from speed_studies import MOST_SERIAL, serial_share

TARGET = 3
# Each file's firm and date columns.
FILES = {
    "ratings_gewerc.csv": ("Symbol", "Date"),
    "ratings_delwadia.csv": ("Ticker", "Rating Date"),
}


def serial_shares(path: Path, firm: str, date: str) -> Iterator[Row]:
    """Give the study's serial share, and the command's, which also starts up and writes."""
    work = f"Rating study, {path.name}"
    study = partial(creditrs.rating_study, path, "Rating", firm=firm, date=date)
    result, share = serial_share(work, study)
    yield share
    imports = [sys.executable, "-c", "from creditrs import rating_study, report"]
    further = seconds(lambda: subprocess.run(imports, check=True))
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        result.write(folder)
        further += time.process_time() - start
    serial, whole = share.ours + further, share.peers["all CPU time"] + further
    title = f"{work}, with start-up and the report: serial share {serial / whole:.1%}"
    yield Row(title, serial, {"all CPU time": whole}, 1 / MOST_SERIAL)


def run() -> Iterator[Row]:
    paths = {name: public_file(name) for name in FILES}
    if not all(paths.values()):
        return
    for name, (firm, date) in FILES.items():
        with tempfile.TemporaryDirectory() as scratch:
            # Each version replaces the other's results here.
            options = ["--rating", "Rating", "--firm", firm, "--date", date, "--out", scratch]
            yield race_command(
                f"`creditrs rate`, {name}", "rate", paths[name], *options, target=TARGET
            )
    name, roles = next(iter(FILES.items()))
    yield from serial_shares(paths[name], *roles)
