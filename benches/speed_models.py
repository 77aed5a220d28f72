"""Fitting `RatingModel` beside its five peers together, and ranking within histories."""

from collections.abc import Iterator

import numpy as np

from accuracy import bands, peer_inputs, peers
from accuracy_data import Table, public_tables
from creditrs import HistoryRanker, RatingModel
from creditrs.datasets import make_rating_panel
from harness import Row, race


def fit_rating(name: str, table: Table) -> Row:
    frame, X = table.drop(columns="rating"), peer_inputs(table)
    y, models = np.unique(bands(table), return_inverse=True)[1], peers(len(table))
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
        yield fit_rating(name, table)
        yield fit_rating(f"{name}, one row a firm", table.drop_duplicates("firm"))
    panel = make_rating_panel(600, 40)
    yield fit_rating("simulated", panel)
    yield rank_histories(panel)
