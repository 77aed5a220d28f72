"""Histogram gradient boosting, as the core's trees."""

from dataclasses import dataclass

import numpy as np

from creditrs import _core
from creditrs.runtime import job


@dataclass(frozen=True)
class BoosterSettings:
    """How a booster grows. rust/boosting/fit.rs describes each setting."""

    rounds: int
    learning_rate: float
    max_leaves: int
    min_leaf: int
    l2: float
    bins: int
    tree_columns: int
    node_columns: int
    seed: int


def boost_mean(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, signs: np.ndarray, settings: BoosterSettings
) -> _core.Trees:
    """Fit `y` by weighted squared error. The result keeps each column's sign of +1 or -1."""
    rows, directions = np.arange(len(X), dtype=np.uint32), signs.astype(int).tolist()
    return _core.fit_boosters(X, (y, weights), [rows], directions, settings, job(None))[0]


def boost_by_fold(
    X: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    signs: np.ndarray,
    settings: BoosterSettings,
) -> tuple[_core.Trees, np.ndarray]:
    """Fit one booster without each fold, or one on all rows if there is a single fold.

    Returns the trees of the boosters' mean log-odds, and each row's log-odds from the booster that
    has not seen it, NaN if there is none. The log-odds never fall as a column with a sign of +1
    rises, and never rise with one of -1.
    """
    tests = [folds == fold for fold in np.unique(folds)]
    if len(tests) == 1:
        tests = [np.zeros(len(X), bool)]
    row_sets = [np.flatnonzero(~test).astype(np.uint32) for test in tests]
    directions = signs.astype(int).tolist()
    boosters = _core.fit_boosters(X, labels, row_sets, directions, settings, job(None))
    held_out = np.full(len(X), np.nan)
    for booster, test in zip(boosters, tests, strict=True):
        held_out[test] = booster.predict(X[test], job(None))[:, 0]
    return _pooled(boosters), held_out


def _pooled(boosters: list[_core.Trees]) -> _core.Trees:
    """Join equally long boosters that share their bins, so that a new row is binned only once."""
    arrays = [booster.to_arrays() for booster in boosters]
    joined = {name: np.concatenate([each[name] for each in arrays]) for name in arrays[0]}
    shared = {name: arrays[0][name] for name in ("edge_counts", "edges")}
    return _core.Trees.from_arrays(joined | shared)
