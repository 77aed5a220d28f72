"""Validation and migration, through Python and the command, at a usual size and a million rows."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import creditrs
from creditrs.credit.scales import NOTCHES
from harness import Row, seconds

YEARS = 10


def simulated_portfolio(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    risk = rng.normal(size=rows // YEARS).repeat(YEARS) + 0.3 * rng.normal(size=rows)
    chance = expit(risk - 4)
    return pd.DataFrame(
        {
            "firm": np.arange(rows) // YEARS,
            "year": 2010 + np.arange(rows) % YEARS,
            "pd": chance.round(6),
            "grade": np.take(NOTCHES, (9 + 3 * risk).clip(0, 18).astype(int)),
            "default": (rng.random(rows) < chance).astype(int),
        }
    )


def simulated_history(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    shape = rows // YEARS, YEARS
    notches = rng.integers(2, 17, (shape[0], 1)) + rng.integers(-2, 3, shape).cumsum(axis=1)
    days = rng.integers(30, 1200, shape).cumsum(axis=1)
    return pd.DataFrame(
        {
            "firm": np.arange(rows) // YEARS,
            "date": pd.Timestamp("1990-01-01") + pd.to_timedelta(days.ravel(), "D"),
            "rating": np.take(NOTCHES, notches.ravel().clip(0, len(NOTCHES) - 1)),
        }
    )


def command(name: str, table: pd.DataFrame, *options: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "rows.csv"), index=False)
        line = [
            sys.executable,
            "-m",
            "creditrs",
            name,
            file,
            *options,
            "--out",
            Path(folder, "out"),
        ]
        return seconds(partial(subprocess.run, line, check=True, capture_output=True))


def run() -> Iterator[Row]:
    for rows in (100_000, 1_000_000):
        portfolio, history = simulated_portfolio(rows), simulated_history(rows)
        study = partial(creditrs.validation_study, portfolio, "default", pd="pd", grade="grade")
        yield Row(f"`validation_study`, {rows:,} rows", seconds(study), {})
        options = "--outcome=default", "--pd=pd", "--grade=grade"
        yield Row(
            f"`creditrs validate`, {rows:,} rows", command("validate", portfolio, *options), {}
        )
        study = partial(creditrs.migration_study, history)
        yield Row(f"`migration_study`, {rows:,} actions", seconds(study), {})
        yield Row(f"`creditrs migration`, {rows:,} actions", command("migration", history), {})
