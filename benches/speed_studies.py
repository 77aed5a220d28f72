"""Each whole study, with `quick`, beside the same protocol put together from peers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import creditrs
import peer_studies
from creditrs import StudyResult, datasets
from creditrs.studies.engine.sample import Sample
from harness import Row, optional, public_file, seconds

PANEL = {"firm": "firm", "date": "date", "quick": True}


def race(
    work: str,
    study: Callable[[], StudyResult],
    protocol: Callable[..., Any] | None,
    checked: tuple[str, str, str],
) -> Row:
    """Time both on the same rows and folds, and check that ours is not the less accurate."""
    result, answers = study(), []
    sample = Sample.of(result.data, result.data.target)
    folds, _ = sample.folds(0, tuple(result.folds["split"].unique()))
    inputs = pd.get_dummies(result.data.frame[result.data.inputs])
    if result.kind == "change":
        inputs["notch"] = result.data.frame["rating"].cat.codes
    if protocol is None:
        return Row(work, seconds(study), {"peers": None})
    arguments = inputs.to_numpy(float, na_value=np.nan), sample.codes, sample.firms, folds
    peers = seconds(lambda: answers.append(protocol(*arguments)))
    ours = result.metrics.set_index(["split", "model", "metric"])["value"][checked]
    _, low, high = answers[0][checked[:2]]
    assert ours <= high if checked[2] == "mean_class_error" else ours >= low, (ours, low, high)
    return Row(work, seconds(study), {"peers": peers})


def run() -> Iterator[Row]:
    # Starts the peers' worker processes, which is not theirs to pay for.
    peer_studies.Parallel(-1)(peer_studies.delayed(peer_studies.ranks)() for _ in range(64))
    panel = datasets.make_rating_panel(n_firms=200, n_quarters=6)
    yield race(
        f"Rating study, {len(panel):,} rows",
        partial(creditrs.rating_study, panel, "rating", **PANEL),
        partial(peer_studies.rating, shuffles=19),
        ("new_firms", "forest", "mean_class_error"),
    )
    panel = datasets.make_rating_panel(n_firms=200, n_quarters=32)
    yield race(
        f"Change study, {len(panel):,} rows",
        partial(creditrs.change_study, panel, "rating", **PANEL),
        peer_studies.change,
        ("later_dates", "recommended", "downgrade_auc"),
    )
    sample = datasets.make_distress_sample().drop(columns="date")
    yield race(
        f"Distress study, {len(sample):,} rows",
        partial(creditrs.distress_study, sample, "distressed", firm="firm", quick=True),
        optional("fastrvm") and peer_studies.distress,
        ("new_firms", "isomap-rvm", "auc"),
    )
    if path := public_file("ratings_gewerc.csv"):
        real = partial(creditrs.rating_study, path, "Rating", firm="Symbol", date="Date")
        yield Row(f"Rating study, {path.name}, quick", seconds(partial(real, quick=True)), {})
        yield Row(f"Rating study, {path.name}, default", seconds(real), {})
