"""A study's rows in a fixed order, with the firms that must stay together."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from creditrs.data.dataset import Dataset
from creditrs.errors import InputError
from creditrs.reading.codes import as_codes
from creditrs.studies.engine.splits import SPLITS, Fold, link_repeats, make_folds


@dataclass(frozen=True, eq=False)
class Sample:
    """Prepared rows, sorted by firm and date, whose target is an ordered categorical.

    Attributes
    ----------
    firms : ndarray
        A number for each row's firm. Without a firm column, each row is its own.
    groups : ndarray
        The same, but firms that share a row of figures share a number. Folds, shuffles and
        intervals keep these whole.
    """

    data: Dataset
    firms: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(cls, data: Dataset, target: pd.Series) -> Self:
        """Sort `data`, with `target` in the place of its own."""
        if not data.inputs:
            raise InputError("None of its inputs varies.")
        frame = data.frame
        firms = np.arange(len(frame))
        if data.firm is not None:
            firms = pd.factorize(as_codes(frame[data.firm]), sort=True)[0]
        order = np.lexsort([firms] if data.date is None else [frame[data.date].values, firms])
        data = take(replace(data, target=target), order)
        # A copy gathers the columns in a few blocks, from which each fold takes its rows faster.
        data = replace(data, frame=data.frame.copy())
        return cls(data, firms[order], link_repeats(firms[order], data.frame[data.inputs]))

    @property
    def classes(self) -> list[str]:
        """The target's classes, in order."""
        return list(self.data.target.cat.categories)

    @cached_property
    def codes(self) -> np.ndarray:
        """Each row's position in `classes`; -1 for a row that serves as history only."""
        return self.data.target.cat.codes.to_numpy(np.intp)

    @cached_property
    def fold_frame(self) -> pd.DataFrame:
        """The rows for models that are only tested: firms have numbers, which are quicker read."""
        frame = self.data.frame.copy(deep=False)
        if self.data.firm is not None:
            frame[self.data.firm] = self.firms
        return frame

    def folds(
        self, seed: int, splits: tuple[str, ...] = SPLITS, repeats: int = 1
    ) -> tuple[list[Fold], list[str]]:
        """Split the rows that have a label. Also return what a reader should know about it."""
        rows = np.flatnonzero(self.codes >= 0)
        data = take(self.data, rows)
        folds, notes = make_folds(
            self.groups[rows],
            self.codes[rows],
            None if data.date is None else data.frame[data.date],
            data.label_dates,
            splits=splits,
            repeats=repeats,
            seed=seed,
        )
        if linked := self.firms.max() - self.groups.max():
            unit = "rows" if data.firm is None else "firms"
            notes.append(f"{linked:,} {unit} repeat another's figures, and share its fold.")
        return [replace(f, train=rows[f.train], test=rows[f.test]) for f in folds], notes


def take(data: Dataset, rows: np.ndarray) -> Dataset:
    """Keep the rows at these positions."""
    known = None if data.label_dates is None else data.label_dates.iloc[rows]
    return replace(
        data, frame=data.frame.iloc[rows], target=data.target.iloc[rows], label_dates=known
    )


def data_hash(data: Dataset) -> str:
    """Fingerprint the headers, values and labels that a study used."""
    digest = hashlib.sha256(repr(list(data.frame.columns)).encode())
    for part in (data.frame, data.target):
        digest.update(pd.util.hash_pandas_object(part, index=False).to_numpy().tobytes())
    return digest.hexdigest()
