"""`RatingModel` and `DistressModel` beside one default LightGBM, and ranking within histories."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from accuracy_data import Table, public_tables
from accuracy_distress import us_book_ratios
from accuracy_peers import bands, peer_inputs
from creditrs import DistressModel, HistoryRanker, RatingModel
from creditrs.datasets import make_distress_sample, make_rating_panel
from harness import Row, optional, public_file, race


def against_lightgbm(
    name: str,
    model: Any,
    ours: tuple[pd.DataFrame, Any],
    theirs: tuple[np.ndarray, np.ndarray],
    targets: tuple[float, float],
) -> Iterator[Row]:
    """Time a fit, and a prediction of the same rows. We get a frame, and the peer arrays."""
    lightgbm = optional("lightgbm")
    peer = lightgbm and lightgbm.LGBMClassifier(verbose=-1, random_state=0)
    title = f"`{type(model).__name__}` {{}}, {name}, {len(ours[0]):,} rows"
    fit = {"LightGBM": peer and (lambda: peer.fit(*theirs))}
    yield race(title.format("fit"), lambda: model.fit(*ours), fit, targets[0])
    predict = {"LightGBM": peer and (lambda: peer.predict_proba(theirs[0]))}
    yield race(title.format("predict"), lambda: model.predict_proba(ours[0]), predict, targets[1])


def time_ratings(name: str, table: Table) -> Iterator[Row]:
    model = RatingModel("firm", "date", "bands", random_state=0)
    ours = table.drop(columns="rating"), table["rating"]
    return against_lightgbm(name, model, ours, (peer_inputs(table), bands(ours[1])), (5, 3))


def time_distress(name: str, table: Table) -> Iterator[Row]:
    model = DistressModel("firm", "date", random_state=0)
    frame, distressed = table.drop(columns="distressed"), table["distressed"].to_numpy(bool)
    X = pd.get_dummies(frame.drop(columns=["firm", "date"])).to_numpy(float)
    return against_lightgbm(name, model, (frame, distressed), (X, distressed), (1, 2))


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
        yield from time_ratings(name, table)
    if public_file("us_bankruptcies.parquet"):
        yield from time_distress("US firms", us_book_ratios())
    yield from time_distress("simulated", make_distress_sample(38_000))
    yield rank_histories(make_rating_panel(600, 40))
