"""Finding the target among a table's columns, where it must not become an input."""

from operator import eq
from typing import Any

import numpy as np
import pandas as pd

from creditrs.reading.codes import as_series, code, map_distinct

# A column is compared with the target on so many rows first, which rules out nearly all.
_FIRST_ROWS = 16


def copies_of(target: Any, frame: pd.DataFrame) -> list[Any]:
    """Find the columns that hold the target itself, which an array or a list does not name."""
    target = as_series(target)
    rows = np.flatnonzero(target.notna())
    if not len(rows):
        return []
    first = [_spelled(cell) for cell in target.iloc[rows[:_FIRST_ROWS]]]
    cells = frame.iloc[rows[:_FIRST_ROWS]].to_numpy(object)
    alike = [j for j, column in enumerate(cells.T) if all(map(eq, map(_spelled, column), first))]
    whole = map_distinct(target.iloc[rows], _spelled).tolist() if alike else []
    copies = (j for j in alike if map_distinct(frame.iloc[rows, j], _spelled).tolist() == whole)
    return [frame.columns[j] for j in copies]


def _spelled(cell: Any) -> str:
    return code(int(cell) if isinstance(cell, bool | np.bool_) else cell)
