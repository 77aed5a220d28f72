"""Which rows train and which are held out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from creditrs.errors import InputError

SPLITS = ("new_firms", "later_dates", "new_firms_later_dates", "random_rows")
N_FOLDS = 5
MIN_FIRMS = 10
TEST_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Fold:
    """Positions of training and test rows, and the first date tested if the split is by date."""

    split: str
    number: int
    train: np.ndarray
    test: np.ndarray
    cut: pd.Timestamp | None = None


def link_repeats(firms: np.ndarray, inputs: pd.DataFrame) -> np.ndarray:
    """Give one number to firms that share a row of figures: two tickers, or a row pasted twice."""
    numbers = inputs.select_dtypes("number")
    if numbers.empty:
        return firms
    figures = pd.factorize(pd.util.hash_pandas_object(numbers, index=False))[0]
    n_firms = firms.max() + 1
    shared = pd.Series(firms).groupby(figures).transform("nunique").to_numpy() > 1
    if not shared.any():
        return firms
    from scipy.sparse import coo_array, csgraph  # Slow to import, and seldom needed.

    shared &= _too_rare_for_chance(numbers)
    size = n_firms + figures.max() + 1
    links = coo_array(
        (np.ones(shared.sum()), (firms[shared], n_firms + figures[shared])), shape=(size, size)
    )
    return pd.factorize(csgraph.connected_components(links, directed=False)[1][firms])[0]


def _too_rare_for_chance(numbers: pd.DataFrame) -> np.ndarray:
    """Tell copies from rows that agree because they are coarse or mostly empty."""
    rows = len(numbers)
    surprise = np.zeros(rows)
    for _, column in numbers.items():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        surprise += np.log(rows / np.bincount(codes))[codes]
    # Among n rows there are about n squared pairs, so chance gives no rarer match than 1 in those.
    return (surprise > 2 * np.log(rows)) & (numbers.notna().mean(axis=1).to_numpy() >= 0.5)


def make_folds(
    firms: np.ndarray,
    target: np.ndarray,
    dates: pd.Series | None = None,
    label_dates: pd.Series | None = None,
    *,
    splits: tuple[str, ...] = SPLITS,
    repeats: int = 1,
    seed: int = 0,
) -> tuple[list[Fold], list[str]]:
    """Return the folds of `splits`, and a sentence for each thing that the data could not give.

    `firms` and `target` are codes. `label_dates` tell when each label was known, if later.
    """
    n_firms = len(np.unique(firms))
    if n_firms < MIN_FIRMS:
        raise InputError(
            f"A study needs at least {MIN_FIRMS} different firms, and the usable rows hold "
            f"{n_firms}. Add firms, or check the firm column (`firm`)."
        )
    cut = None if dates is None else _cut(dates)
    before = after = np.zeros(len(firms), dtype=bool)
    if dates is not None and cut is not None:
        known = dates if label_dates is None else label_dates
        after = (dates >= cut).to_numpy()
        before = (known < cut).to_numpy() & ~after
    masks = _masks(firms, target, before, after, repeats, np.random.default_rng(seed))

    folds, notes = [], []
    for split in splits:
        by_date = "later_dates" in split
        if by_date and dates is None:
            continue
        drawn = [
            Fold(split, number, train.nonzero()[0], test.nonzero()[0], cut if by_date else None)
            for number, (train, test) in enumerate(masks[split])
            if test.any()
        ]
        if by_date and drawn and not before.any():
            notes.append(f"There is no {split} split: no label was known before the last dates.")
        elif problem := _unusable(drawn, firms, target):
            notes.append(f"There is no {split} split: {problem}.")
        else:
            folds += drawn
    if all(fold.split == "random_rows" for fold in folds):
        raise InputError(
            f"No rows can be held out. {' '.join(notes)} Add data, or shorten the horizon."
        )
    return folds, notes


def _masks(
    firms: np.ndarray,
    target: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    repeats: int,
    rng: np.random.Generator,
) -> dict[str, list[tuple[np.ndarray, np.ndarray]]]:
    """Mark the training and test rows of each split's folds, given the two sides of the cut."""
    drawn = rng.permutation(len(firms)) < TEST_SHARE * len(firms)
    dealt = [_deal(firms, target, rng) for _ in range(repeats)]
    held_out = [folds == number for folds in dealt for number in range(N_FOLDS)]
    return {
        "new_firms": [(~held, held) for held in held_out],
        "later_dates": [(before, after)],
        "new_firms_later_dates": [(before & ~held, after & held) for held in held_out],
        "random_rows": [(~drawn, drawn)],
    }


def _deal(firms: np.ndarray, target: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Deal firms to folds in order of their mean class, so that each fold gets the rare ones."""
    codes = np.unique(firms, return_inverse=True)[1]
    mean = np.bincount(codes, target) / np.bincount(codes)
    order = np.lexsort((rng.random(len(mean)), mean))
    rounds = np.tile(np.arange(N_FOLDS), (len(mean) // N_FOLDS + 1, 1))
    folds = np.empty(len(mean), dtype=np.intp)
    # The worst firms come last and are dealt first, so that a few of them never share a fold.
    folds[order[::-1]] = rng.permuted(rounds, axis=1).ravel()[: len(mean)]
    return folds[codes]


def _cut(dates: pd.Series) -> pd.Timestamp | None:
    """Find the date from which the share of later rows is nearest to a quarter."""
    counts = dates.value_counts().sort_index()
    later = 1 - counts.cumsum().shift().iloc[1:] / len(dates)
    return (later - TEST_SHARE).abs().idxmin() if len(later) else None


def _unusable(folds: list[Fold], firms: np.ndarray, target: np.ndarray) -> str:
    """Say why a split's folds cannot be used, or return nothing."""
    if not folds:
        return "all rows have one date"
    if any(len(np.unique(firms[fold.train])) < N_FOLDS for fold in folds):
        return f"it would train on fewer than {N_FOLDS} firms"
    if any(np.ptp(target[fold.train]) == 0 for fold in folds):
        return "its training rows would all be of one class"
    return ""
