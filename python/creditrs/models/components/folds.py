"""Validation inside the training rows, on firms that a fit has not seen."""

from collections.abc import Callable

import numpy as np

from creditrs.threads import map_threads


def deal_firms(firms: np.ndarray, count: int, order: np.ndarray | None = None) -> np.ndarray:
    """Deal whole firms into `count` folds like cards, and return each row's fold.

    The firms are numbered from 0 and dealt in that order, which `shuffled_firms` makes a random
    one. Another `order` of their numbers, such as by outcome, spreads each outcome evenly.
    """
    return (firms if order is None else np.argsort(order)[firms]) % count


def held_out(
    folds: np.ndarray, predict: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Predict each row without its fold, with the folds side by side on threads.

    ``predict(train, test)`` takes two masks, and returns one result for each test row. With a
    single fold there is nothing to learn from, and every result is NaN.
    """
    tests = [folds == fold for fold in np.unique(folds)]
    if len(tests) < 2:
        return np.full(len(folds), np.nan)
    parts = map_threads(lambda test: predict(~test, test), tests)
    results = np.empty((len(folds), *parts[0].shape[1:]))
    for test, part in zip(tests, parts, strict=True):
        results[test] = part
    return results
