"""`RatingModel` beside the released one and five peers together, and ranking within histories."""

from collections.abc import Iterator

import numpy as np

from accuracy_data import Table, public_tables
from accuracy_peers import bands, classifiers, peer_inputs
from creditrs import HistoryRanker, RatingModel
from creditrs.datasets import make_rating_panel
from harness import Row, race
from released import race_call

_SETUP = """
from accuracy_data import public_tables
from creditrs.datasets import make_rating_panel
table = {table}
frame = table.drop(columns="rating")
model = creditrs.RatingModel("firm", "date", "bands", random_state=0)
"""
_FIT = "model.fit(frame, table['rating'])"


def against_released(name: str, table: str) -> Iterator[Row]:
    """Time a fit, and a prediction of one row, on the table that the expression `table` gives."""
    setup = _SETUP.format(table=table)
    yield race_call(f"`RatingModel` fit, {name}", setup, _FIT, target=2)
    setup += f"{_FIT}\nrow = frame.iloc[[0]]"
    yield race_call(f"`RatingModel.predict`, one row of {name}", setup, "model.predict(row)", 4)


def against_peers(name: str, table: Table) -> Row:
    frame, X = table.drop(columns="rating"), peer_inputs(table)
    y, models = np.unique(bands(table["rating"]), return_inverse=True)[1], classifiers(len(table))
    return race(
        f"`RatingModel` fit, {name}, {len(table):,} rows",
        lambda: RatingModel("firm", "date", "bands").fit(frame, table["rating"]),
        {f"{len(models)} peers together": lambda: [model.fit(X, y) for model in models.values()]},
        target=1,
    )


def rank_histories(table: Table) -> Row:
    ranker = HistoryRanker("firm", "date").fit(table)
    expanding = table.groupby("firm")[ranker.columns_].expanding()

    def with_pandas() -> np.ndarray:
        # The row itself is among the values that pandas ranks.
        return ((expanding.rank() - 1) / (expanding.count() - 1)).to_numpy()

    np.testing.assert_allclose(ranker.transform(table), with_pandas())
    work = f"`HistoryRanker`, {len(table):,} rows"
    return race(work, lambda: ranker.transform(table), {"pandas": with_pandas})


def run() -> Iterator[Row]:
    for name, table in public_tables():
        yield from against_released(name, f"dict(public_tables())[{name!r}]")
        yield against_peers(name, table)
    yield from against_released("600 simulated firms", "make_rating_panel(600, 40)")
    yield rank_histories(make_rating_panel(600, 40))
