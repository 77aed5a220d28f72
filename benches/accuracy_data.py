"""The tables of the accuracy benchmarks, each with `firm`, `date`, `rating` and its inputs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from creditrs import parse_ratings
from creditrs.data.spec.steps import load_table
from creditrs.datasets import make_rating_panel
from harness import public_file

Table = pd.DataFrame

# The firm and date columns, and those that are no inputs.
PUBLIC = {
    "gewerc": ("Symbol", "Date", ["Name"]),
    "delwadia": ("Ticker", "Rating Date", ["Corporation", "CIK", "Binary Rating", "SIC Code"]),
}


def public_tables() -> Iterator[tuple[str, Table]]:
    for name, (firm, date, others) in PUBLIC.items():
        if path := public_file(f"ratings_{name}.csv"):
            table = pd.read_csv(path, parse_dates=[date]).drop(columns=others)
            table = table.rename(columns={firm: "firm", date: "date", "Rating": "rating"})
            yield name, table[parse_ratings(table["rating"])["rating"].notna()]


def with_signals(table: Table, prices: object) -> Table:
    """Add the signals of share prices, as of each row's date."""
    return load_table(table, prices=prices, firm="firm", date="date").table.frame


def cases() -> Iterator[tuple[str, list[Table]]]:
    """Name each case, with the tables that it averages over."""
    for name, table in public_tables():
        yield f"{name}, whole", [table]
        shuffled = [table.sample(frac=1, random_state=seed) for seed in range(3)]
        yield f"{name}, one row a firm", [rows.drop_duplicates("firm") for rows in shuffled]
        quarters = np.array_split(np.asarray(shuffled[0]["firm"].unique()), 4)
        yield f"{name}, a quarter of the firms", [table[table["firm"].isin(q)] for q in quarters]
    yield "simulated panel, 120 firms", [make_rating_panel(120, 40)]
    yield "simulated panel, 30 firms", [make_rating_panel(30, 40, seed) for seed in range(3)]
    yield "simulated cross-section, 500 firms", [make_rating_panel(500, 1, seed) for seed in (0, 1)]
