"""From a user's frame to the numbers that a model works on."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype, is_object_dtype

from creditrs.credit.ratios import same_ratio
from creditrs.credit.scales import parse_ratings
from creditrs.data.join_record import RECORD_COLUMNS
from creditrs.errors import InputError
from creditrs.reading.codes import code, distinct_codes, level_positions
from creditrs.reading.headers import hint, match_columns
from creditrs.reading.numbers import as_numbers

# A level that fewer firms share says which firm a row is from, and nothing about other firms.
MIN_FIRMS_PER_LEVEL = 3
MAX_LEVELS = 128
# Plain numbers are copied in blocks of this many cells: quick for few rows, and lean for many.
_BLOCK_CELLS = 1 << 20

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
_TIMES = {"datetime64", "datetime", "date", "timedelta64", "timedelta", "time", "period"}


def as_frame(table: Any) -> pd.DataFrame:
    """Accept a pandas frame, or anything with ``to_pandas``, such as a polars frame."""
    frame = table.to_pandas() if hasattr(table, "to_pandas") else table
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"Credit models match columns by name, and a {type(table).__name__} has none. "
            "Pass a pandas or polars DataFrame."
        )
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"Two columns are named {repeated!r}. Rename or drop one of them.")
    # pandas would copy `attrs` deeply for each column that is read, and a view has none.
    return pd.DataFrame(frame, copy=False) if frame.attrs else frame


def with_needed_columns(frame: pd.DataFrame, names: list[Any]) -> pd.DataFrame:
    """Return a frame that has these columns under these names, or name those that it lacks.

    Case and spacing may vary, and a ratio may go by any of its known names.
    """
    if all(name in frame.columns for name in names):
        return frame
    found = match_columns(frame.columns, names, same_ratio)
    if missing := [name for name in names if name not in found]:
        spare = [column for column in frame.columns if column not in found.values()]
        listed = ", ".join(map(repr, missing))
        raise InputError(
            f"The table has no column {listed}, which the model needs. Add it, empty if unknown, "
            "or rename the column that holds it, in the unit of training. "
            f"{hint(spare, missing[0], 'other columns') if spare else ''}".strip()
        )
    return frame.rename(columns={column: name for name, column in found.items()})


@dataclass(frozen=True)
class Schema:
    """A model's input columns: `levels` is None for a number, and the known texts otherwise."""

    names: list[Any]
    levels: list[list[str] | None]

    @classmethod
    def fit(cls, frame: pd.DataFrame, firms: np.ndarray) -> Self:
        """Take every column but dates, the record of a join, and text that tells firms apart."""
        names: list[Any] = []
        levels: list[list[str] | None] = []
        for name, column in frame.items():
            if name in RECORD_COLUMNS.values() and column.nunique() <= 1:
                continue
            kind = infer_dtype(column, skipna=True)
            if is_numeric_dtype(column) or (is_object_dtype(column) and kind in _NUMBERS):
                levels.append(None)
            elif kind not in _TIMES and (
                shared := _ordered_levels(column) or _shared_levels(column, firms)
            ):
                levels.append(shared)
            else:
                continue
            names.append(name)
        if frame.shape[1] and not names:
            raise InputError("No column can be an input. Pass a frame with columns of numbers.")
        return cls(names, levels)

    @property
    def numeric(self) -> np.ndarray:
        """A mask of the columns that hold numbers."""
        return np.array([levels is None for levels in self.levels], dtype=bool)

    @property
    def graded(self) -> np.ndarray:
        """A mask of the text columns that hold agency ratings, whose levels are in order."""
        return np.array([bool(levels and _by_grade(levels) == levels) for levels in self.levels])

    def values(self, frame: pd.DataFrame) -> np.ndarray:
        """Return rows x columns of floats; text is its level's number, or NaN if it is unseen."""
        if len(frame) == 1 and (row := self._plain_row(frame)) is not None:
            return row
        frame = with_needed_columns(frame, self.names)
        values = np.empty((len(frame), len(self.names)), order="F")
        places = np.array([frame.columns.get_loc(name) for name in self.names], np.intp)
        is_number = np.array(
            [dtype.kind in "fiub" for dtype in frame.dtypes.to_numpy()[places]], bool
        )
        is_plain = self.numeric & is_number
        plain, width = np.flatnonzero(is_plain), 1 + _BLOCK_CELLS // (1 + len(frame))
        for block in (plain[start : start + width] for start in range(0, len(plain), width)):
            values[:, block] = frame.take(places[block], axis=1).to_numpy(float, na_value=np.nan)
        for j in np.flatnonzero(~is_plain):
            column, levels = frame[self.names[j]], self.levels[j]
            values[:, j] = as_numbers(column) if levels is None else _codes(column, levels)
        return values

    def _plain_row(self, frame: pd.DataFrame) -> np.ndarray | None:
        """Read a single row without the cost of pandas' columns, if no cell needs interpreting."""
        cells = dict(zip(frame.columns.tolist(), frame.to_numpy(object)[0].tolist(), strict=True))
        row = []
        for name, levels in zip(self.names, self.levels, strict=True):
            cell = cells.get(name)
            if levels is None and type(cell) in (float, int):
                row.append(cell)
            elif levels is not None and type(cell) is str and cell in levels:
                row.append(levels.index(cell))
            else:
                return None
        return np.array([row], float)

    def columns_in(self, frame: pd.DataFrame) -> dict[Any, Any]:
        """Return the column of `frame` that `values` reads for each input that it has."""
        return match_columns(frame.columns, self.names, same_ratio)

    def labelled(self, values: np.ndarray, frame: pd.DataFrame) -> pd.DataFrame:
        """Name the `values` that were read from `frame`. Unseen text stays as the frame has it."""
        frame = with_needed_columns(frame, self.names)
        inputs = pd.DataFrame(values, frame.index, self.names, copy=False)
        for name, levels, codes in zip(self.names, self.levels, values.T, strict=True):
            if levels is not None:
                texts, known = frame[name].to_numpy(object, copy=True), ~np.isnan(codes)
                texts[known] = np.array(levels, dtype=object)[codes[known].astype(int)]
                inputs[name] = texts
        return inputs


def _ordered_levels(column: pd.Series) -> list[str] | None:
    """An ordered categorical, such as a rating, keeps all its levels in their order."""
    if getattr(column.dtype, "ordered", False) and len(column.cat.categories) <= MAX_LEVELS:
        return [code(level) for level in column.cat.categories]
    return None


def _by_grade(texts: list[str]) -> list[str] | None:
    """Sort texts from the best rating to the worst, if they are all ratings."""
    if not 2 < len(texts) <= MAX_LEVELS:
        return None
    notches = _notches(*texts)
    return [texts[j] for j in notches.argsort(kind="stable")] if notches.min() >= 0 else None


@lru_cache(maxsize=64)  # Every fold of a study asks again.
def _notches(*texts: str) -> np.ndarray:
    return parse_ratings(list(texts))["rating"].cat.codes.to_numpy()


def _shared_levels(column: pd.Series, firms: np.ndarray) -> list[str]:
    positions, spelled = distinct_codes(column)
    texts = sorted(set(filter(None, spelled)))
    if graded := _by_grade(texts):
        return graded
    places: dict[str | None, int] = {text: place for place, text in enumerate(texts)}
    codes = np.array([*(places.get(text, -1) for text in spelled), -1])[positions]
    pairs = pd.unique((firms * len(texts) + codes)[codes >= 0])
    counts = np.bincount(pairs % len(texts), minlength=len(texts))
    commonest = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
    return sorted(texts[j] for j in commonest if counts[j] >= MIN_FIRMS_PER_LEVEL)


def _codes(column: pd.Series, levels: list[str]) -> np.ndarray:
    if _ordered_levels(column) == levels:
        positions = column.cat.codes.to_numpy()
    else:
        positions = level_positions(column, levels)
    return np.where(positions < 0, np.nan, positions)
