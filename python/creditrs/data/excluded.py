"""The record of what was left out, and why."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

COLUMNS = ["kind", "name", "reason"]


class _Records(list[tuple[Any, ...]]):
    """A list that pandas may share: it deep-copies ``attrs`` at nearly every step."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def listing(kind: str, reasons: Mapping[Any, str] | pd.Series) -> pd.DataFrame:
    """List rows or columns, given each one's reason under its name."""
    reasons = pd.Series(reasons, dtype=object) if isinstance(reasons, Mapping) else reasons
    return pd.DataFrame({"kind": kind, "name": reasons.index, "reason": reasons.to_numpy(object)})


def record(frame: pd.DataFrame, rows: Iterable[Any], reasons: Iterable[str]) -> None:
    """Add to the rows that were left out on the way to `frame`."""
    added = [("row", row, reason) for row, reason in zip(rows, reasons, strict=True)]
    frame.attrs["excluded"] = _Records(frame.attrs.get("excluded", []) + added)


def recorded(frame: pd.DataFrame) -> pd.DataFrame:
    """List what was left out on the way to `frame`."""
    return pd.DataFrame(frame.attrs.get("excluded", []), columns=COLUMNS)


def combine(listings: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Join listings, in order."""
    filled = [part for part in listings if len(part)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=COLUMNS)


class Reasons:
    """Why rows of a table are left out. A row keeps the first reason that it is given."""

    def __init__(self, n_rows: int) -> None:
        self._texts: list[str] = []
        self._codes = np.full(n_rows, -1, dtype=np.int32)

    def add(self, rows: np.ndarray | pd.Series, reason: str) -> None:
        """Leave out the marked rows."""
        self._codes[np.asarray(rows) & self.used] = len(self._texts)
        self._texts.append(reason)

    @property
    def used(self) -> np.ndarray:
        """A mask of the rows that are still in."""
        return self._codes < 0

    def series(self, index: pd.Index) -> pd.Series:
        """Return the reasons of the rows left out, under their labels in `index`."""
        texts = np.array(self._texts, dtype=object)
        return pd.Series(texts[self._codes[~self.used]], index[~self.used], dtype=object)

    def tally(self) -> str:
        """Count the rows left out by reason, for a message."""
        counts = np.bincount(self._codes[~self.used], minlength=len(self._texts))
        return ", ".join(
            f"{text} ({n:,})" for text, n in zip(self._texts, counts, strict=True) if n
        )
