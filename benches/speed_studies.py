"""Each whole study, with `quick`, beside the same protocol put together from peers.

The peers do less than we do: they fit no model with signs, and give no notches.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import creditrs
import peer_studies
from creditrs import StudyResult, datasets
from creditrs.studies.engine.sample import Sample
from harness import Row, optional, seconds

PANEL = {"firm": "firm", "date": "date", "quick": True}
TARGET, MOST_SERIAL = 5, 0.05

Study = Callable[..., StudyResult]


def serial_share(work: str, study: Study) -> tuple[StudyResult, Row]:
    """Set the CPU seconds outside a study's parallel tasks against all of them."""
    marks = []

    def mark(description: str, done: int, total: int) -> None:
        if description == "Fitting" and done in (0, total):
            marks.append(time.process_time())

    start = time.process_time()
    # Two workers are threads, whose time counts as this process's.
    result = study(n_jobs=2, progress=mark)
    whole = time.process_time() - start
    serial = whole - (sum(marks[1::2]) - sum(marks[0::2]))
    title = f"{work}: serial share {serial / whole:.1%}"
    return result, Row(title, serial, {"all CPU time": whole}, 1 / MOST_SERIAL)


def race(
    work: str, study: Study, protocol: Callable[..., Any] | None, checked: tuple[str, str, str]
) -> Iterator[Row]:
    """Time both on the same rows and folds, and check that ours is not the less accurate."""
    result, share = serial_share(work, study)
    sample = Sample.of(result.data, result.data.target)
    folds, _ = sample.folds(0, tuple(result.folds["split"].unique()))
    inputs = pd.get_dummies(result.data.frame[result.data.inputs])
    if result.kind == "change":
        inputs["notch"] = result.data.frame["rating"].cat.codes
    peers, answers = None, []
    if protocol is not None:
        arguments = inputs.to_numpy(float, na_value=np.nan), sample.codes, sample.firms, folds
        peers = seconds(lambda: answers.append(protocol(*arguments)))
        ours = result.metrics.set_index(["split", "model", "metric"])["value"][checked]
        _, low, high = answers[0][checked[:2]]
        assert ours <= high if checked[2] == "mean_class_error" else ours >= low, (ours, low, high)
    yield Row(work, seconds(study), {"peers": peers}, TARGET)
    yield share


def run() -> Iterator[Row]:
    # Starts the peers' worker processes, which is not theirs to pay for.
    peer_studies.Parallel(-1)(peer_studies.delayed(peer_studies.ranks)() for _ in range(64))
    panel = datasets.make_rating_panel(n_firms=200, n_quarters=6)
    yield from race(
        f"Rating study, {len(panel):,} rows",
        partial(creditrs.rating_study, panel, "rating", **PANEL),
        partial(peer_studies.rating, shuffles=19),
        ("new_firms", "forest", "mean_class_error"),
    )
    panel = datasets.make_rating_panel(n_firms=200, n_quarters=32)
    yield from race(
        f"Change study, {len(panel):,} rows",
        partial(creditrs.change_study, panel, "rating", **PANEL),
        peer_studies.change,
        ("later_dates", "recommended", "downgrade_auc"),
    )
    sample = datasets.make_distress_sample().drop(columns="date")
    yield from race(
        f"Distress study, {len(sample):,} rows",
        partial(creditrs.distress_study, sample, "distressed", firm="firm", quick=True),
        optional("fastrvm") and peer_studies.distress,
        ("new_firms", "isomap-rvm", "auc"),
    )
