"""The record of what was left out, and why."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from creditrs.reading.columns import LOOSE_COLUMNS
from creditrs.reading.table import Table
from creditrs.threads import map_threads

COLUMNS = ["kind", "name", "reason"]
# With fewer rows, handling each column apart costs more than it saves.
_THREADED_ROWS = 100_000


class Exclusions:
    """Why rows of a table are left out. A row keeps the first reason that it is given."""

    def __init__(self, n_rows: int) -> None:
        self._texts: list[str] = []
        self._codes = np.full(n_rows, -1, dtype=np.int16)

    def add(self, rows: np.ndarray | pd.Series, reason: str) -> None:
        """Leave out the marked rows."""
        rows = np.asarray(rows)
        if not rows.any():
            return
        if reason not in self._texts:
            self._texts.append(reason)
        np.copyto(self._codes, self._texts.index(reason), where=rows & self.used)

    def add_among(self, rows: np.ndarray, found: "Exclusions") -> None:
        """Leave out what was `found` among the rows at these positions."""
        for reason, marked in found.masks().items():
            chosen = np.zeros(len(self._codes), dtype=bool)
            chosen[rows[marked]] = True
            self.add(chosen, reason)

    @property
    def used(self) -> np.ndarray:
        """A mask of the rows that are still in."""
        return self._codes < 0

    def reasons(self) -> Any:
        """Return an array of text, with the reason of each row that is left out."""
        return pd.Series(self._texts, dtype=str).array.take(self._codes[~self.used])

    def series(self, index: pd.Index) -> pd.Series:
        """Return the reasons of the rows left out, under their labels in `index`."""
        return pd.Series(self.reasons(), index[~self.used], copy=False)

    def tally(self) -> str:
        """Count the rows left out by reason, for a message."""
        counts = {reason: rows.sum() for reason, rows in self.masks().items()}
        return ", ".join(f"{reason} ({n:,})" for reason, n in counts.items() if n)

    def masks(self) -> dict[str, np.ndarray]:
        """Return a mask of the rows left out for each reason."""
        return {reason: self._codes == code for code, reason in enumerate(self._texts)}

    def taken_from(self, table: Table) -> Table:
        """Return the table without these rows, and with them on its record."""
        if self.used.all():
            return table
        skipped = dict(table.skipped)
        for reason, rows in self.masks().items():
            if rows.any():
                labels = table.frame.index[np.flatnonzero(rows)]
                skipped[reason] = [*skipped[reason], *labels] if reason in skipped else labels
        return replace(table, frame=rows_where(table.frame, self.used), skipped=skipped)


def rows_where(frame: pd.DataFrame, marked: np.ndarray) -> pd.DataFrame:
    """Return ``frame[marked]``. A long frame's columns are copied on all cores."""
    if len(frame) < _THREADED_ROWS:
        return frame[marked]
    rows = np.flatnonzero(marked)
    index = frame.index[rows]

    def taken(values: pd.Series) -> pd.Series:
        return pd.Series(values.array.take(rows), index, values.dtype, copy=False)

    columns = map_threads(taken, [values for _, values in frame.items()])
    result = pd.DataFrame(dict(enumerate(columns)), index, copy=len(columns) > LOOSE_COLUMNS)
    result.columns, result.attrs = frame.columns, frame.attrs
    return result


def listing(kind: str, reasons: Mapping[Any, str] | pd.Series) -> pd.DataFrame:
    """List rows or columns, given each one's reason under its name."""
    reasons = pd.Series(reasons, dtype=object) if isinstance(reasons, Mapping) else reasons
    return pd.DataFrame({"kind": kind, "name": reasons.index, "reason": reasons.to_numpy(object)})


def skipped_rows(table: Table) -> pd.DataFrame:
    """List the rows that were left out on the way to a table."""
    rows = table.skipped
    reasons = np.array(list(rows), dtype=object).repeat([*map(len, rows.values())])
    index = pd.Index(list(chain.from_iterable(rows.values())))
    series = pd.Series(reasons, index, dtype=object)
    return listing("row", series.sort_index() if index.dtype.kind == "i" else series)


def combine(listings: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Join listings, in order."""
    filled = [part for part in listings if len(part)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=COLUMNS)
