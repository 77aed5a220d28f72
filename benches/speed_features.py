"""The spec, prices, limits, the scorecard and its exports, at the usual size and ten times it."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import creditrs
from creditrs.cli import main
from creditrs.datasets import make_prices, make_statements
from harness import Row, seconds

ROLES = {"firm": "firm", "date": "period_end"}


def command(*words: object) -> None:
    """Run a command in this process, so that its time leaves out the imports."""
    with redirect_stdout(None):
        main(list(map(str, words)), standalone_mode=False)


def features(n_firms: int, folder: Path) -> Iterator[Row]:
    table = make_statements(n_firms, 5, random_state=11).drop(columns="defaulted")
    prices = make_prices(table.rename(columns={"period_end": "date"}))
    ratios = creditrs.derive_ratios(table, **ROLES)
    card = creditrs.ScorecardModel(**ROLES, random_state=0).fit(ratios, table["rating"])
    card.save(folder / "model.creditrs")
    export = partial(command, "export", folder / "model.creditrs", "--out")
    export(folder / "card.sql")
    database, statement = sqlite3.connect(":memory:"), (folder / "card.sql").read_text()
    ratios.to_sql("firms", database)
    works = {
        "`infer_spec`": lambda: creditrs.infer_spec(table, rating="rating", **ROLES),
        "`derive_ratios` with prices": lambda: creditrs.derive_ratios(
            table, prices=prices, **ROLES
        ),
        "`ScorecardModel` fit": lambda: card.fit(ratios, table["rating"]),
        "`score_table` with limits": lambda: creditrs.score_table(card, ratios, 0),
        "The same without": lambda: creditrs.score_table(card, ratios, 0, limits=False),
        "The exported SQL, in SQLite": lambda: database.execute(statement).fetchall(),
        "`export` to SQL": lambda: export(folder / "card.sql"),
        "`export` to Excel": lambda: export(folder / "card.xlsx"),
    }
    for title, work in works.items():
        yield Row(f"{title}, {len(table):,} rows", seconds(work, 0.3), {})


def run() -> Iterator[Row]:
    for n_firms in (500, 5000):
        with tempfile.TemporaryDirectory() as folder:
            yield from features(n_firms, Path(folder))
