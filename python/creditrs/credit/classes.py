"""Groups of neighbouring notches: the classes that a model predicts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.credit.scales import NOTCHES, own_scale, parse_ratings, read_ratings
from creditrs.errors import InputError
from creditrs.reading.codes import as_series

_LETTERS = [notch.rstrip("+-") for notch in NOTCHES]
_LETTER_STARTS = {_LETTERS.index(letters) for letters in _LETTERS}
_SPECULATIVE = NOTCHES.index("BB+")
_BANDS = ["AA-", "A-", "BBB-", "BB-"]


@dataclass(frozen=True)
class RatingClasses:
    """A division of a rating scale into ordered classes. Build one with `fit`.

    Attributes
    ----------
    labels : list of str
        The classes, best first.
    starts : list of int
        The position on the scale of each class's best grade.
    scale : list or None
        The user's grades, best first, or None for the agencies' scale.
    """

    labels: list[str]
    starts: list[int]
    scale: list[Any] | None = None

    @classmethod
    def fit(
        cls,
        ratings: Iterable[Any],
        classes: int | str | Sequence[Any] = 5,
        scale: Sequence[Any] | None = None,
    ) -> Self:
        """Choose the classes.

        Parameters
        ----------
        ratings : array-like
            Ratings in any form that `parse_ratings` reads.
        classes : int, "bands", "notches" or list
            A number of groups, as even in size as the ratings allow and cut between BBB- and BB+
            (fewer if fewer grades occur); the five letter bands; every notch; or boundaries, each
            the worst rating of its class.
        scale : sequence, optional
            The grades of an internal scale, best first.
        """
        series = as_series(ratings)
        own = own_scale(series, scale)
        grades = own or NOTCHES
        notches = read_ratings(series, own)["rating"].cat.codes.to_numpy()
        if isinstance(classes, Integral) and int(classes) >= 2:
            counts = np.bincount(notches[notches >= 0], minlength=len(grades))
            starts = _balanced(counts, int(classes), agency=own is None)
        elif isinstance(classes, str) and classes == "notches":
            starts = list(range(len(grades)))
        elif isinstance(classes, str) and classes == "bands" and own is None:
            starts = _after(_BANDS, None)
        elif isinstance(classes, Iterable) and not isinstance(classes, str):
            starts = _after(list(classes), own)
        else:
            raise InputError(
                f"classes={classes!r} is not understood. Give a number from 2 up, 'notches', "
                "'bands' (agency ratings only), or the worst rating of each class, such as "
                "['A-', 'BBB-', 'BB-']."
            )
        return cls(_labels(starts, own), starts, own)

    @property
    def step(self) -> str:
        """What lies between neighbouring classes: a ``"notch"`` or a ``"class"``."""
        return "notch" if len(self.starts) == len(self.scale or NOTCHES) else "class"

    def transform(self, ratings: Iterable[Any]) -> pd.Series:
        """Give each rating its class, as an ordered categorical. No rating gives a missing one."""
        series = as_series(ratings)
        dtype = pd.CategoricalDtype(self.labels, ordered=True)
        if isinstance(series.dtype, pd.CategoricalDtype) and series.dtype == dtype:
            return series
        notches = parse_ratings(series, self.scale)["rating"].cat.codes
        positions = np.searchsorted(self.starts, notches, side="right") - 1
        classes = pd.Categorical.from_codes(positions, dtype=dtype)
        return pd.Series(classes, index=series.index, name=series.name)


def _after(boundaries: list[Any], scale: list[Any] | None) -> list[int]:
    notches = parse_ratings(boundaries, scale)["rating"].cat.codes.tolist()
    cuts = {notch + 1 for notch in notches} - {len(scale or NOTCHES)}
    if not cuts or 0 in cuts:
        raise InputError(
            f"The class boundaries {boundaries} must be ratings of the scale, each the worst of "
            "its class, such as ['A-', 'BBB-', 'BB-']."
        )
    return [0, *sorted(cuts)]


def _balanced(counts: np.ndarray, n_classes: int, agency: bool) -> list[int]:
    """Minimise the sum of squared class sizes over contiguous groups of the grades that occur."""
    seen = np.flatnonzero(counts)
    if len(seen) < 2:
        raise InputError(
            "The ratings hold only one class, or none. A model needs at least two different "
            "ratings: check the rating column, or add firms."
        )
    total = np.r_[0.0, np.cumsum(counts[seen])]
    first, end = np.ogrid[: len(total), : len(total)]
    cost = np.where(first < end, (total[end] - total[first]) ** 2, np.inf)
    if agency:
        divide = np.searchsorted(seen, _SPECULATIVE)
        cost[(first < divide) & (divide < end)] = np.inf
    best, choices = cost[0], []
    for _ in range(min(n_classes, len(seen)) - 1):
        candidates = best[:, None] + cost
        choices.append(candidates.argmin(axis=0))
        best = candidates.min(axis=0)
    starts, cut = [0], len(seen)
    for choice in reversed(choices):
        cut = choice[cut]
        # Grades that do not occur stay with their letter, and on their side of investment grade.
        gap = range(seen[cut - 1] + 1, seen[cut] + 1)
        natural = [notch for notch in gap if agency and notch in _LETTER_STARTS]
        starts.append(_SPECULATIVE if _SPECULATIVE in natural else (natural or gap)[-1])
    return sorted(starts)


def _labels(starts: list[int], scale: list[Any] | None) -> list[str]:
    whole_letters = scale is None and set(starts) <= _LETTER_STARTS
    names = _LETTERS if whole_letters else [str(grade) for grade in scale or NOTCHES]
    link = "-" if whole_letters else " to "
    ends = ((names[start], names[stop - 1]) for start, stop in pairwise([*starts, len(names)]))
    return [best if best == worst else f"{best}{link}{worst}" for best, worst in ends]
