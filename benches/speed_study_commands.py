"""`creditrs rate` and `creditrs distress`, from start to exit, beside the released version.

The released version takes about two and a half minutes, on two cores.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import creditrs
import creditrs.report
from harness import Row, public_file, seconds
from released import race_command
from speed_studies import MOST_SERIAL, serial_share

RATE = ["--rating", "Rating", "--firm", "Symbol", "--date", "Date"]
US_FIRMS = ["--target", "bankrupt", "--firm", "firm", "--date", "year", "--quick"]
SMALL_ROWS = 550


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


def commands(scratch: Path) -> Iterator[tuple[str, list[object], float]]:
    """Yield each row's title, arguments and target."""
    sample = creditrs.datasets.make_distress_sample(7000).drop(columns=["date", "industry"])
    sample.iloc[:, :24].to_csv(scratch / "distress.csv", index=False)
    simulated = ["distress", scratch / "distress.csv", "--target", "distressed", "--firm", "firm"]
    yield "`creditrs distress`, simulated, 7,000 rows of 22 ratios", simulated, 2.5
    if (ratings := public_file("ratings_gewerc.csv")) is None:
        return
    failures = ["distress", public_file("us_bankruptcies.parquet"), *US_FIRMS]
    yield "`creditrs distress --quick`, us_bankruptcies.parquet", failures, 6
    pd.read_csv(ratings).head(SMALL_ROWS).to_csv(scratch / "small.csv", index=False)
    yield f"`creditrs rate`, {SMALL_ROWS} rows", ["rate", scratch / "small.csv", *RATE], 2
    yield f"`creditrs rate`, {ratings.name}", ["rate", ratings, *RATE], 1.5


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        for number, (title, arguments, target) in enumerate(commands(Path(scratch))):
            # The released version runs second, and replaces our results here.
            yield race_command(
                title, *arguments, "--out", Path(scratch, str(number)), target=target
            )
    if ratings := public_file("ratings_gewerc.csv"):
        yield from serial_shares(ratings, "Symbol", "Date")
