"""Tables of the same columns, one under another."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions
from creditrs.data.roles import SOURCE
from creditrs.reading.headers import kept_apart, key
from creditrs.reading.table import Table

_MOST_LISTED, _FIRST_FEW = 6, 3


def stack_tables(tables: Sequence[Table]) -> Table:
    """Put tables one under another, and name each row's file in the column `SOURCE`.

    A row is then labelled by its file and its place there, as ``a.csv:12``.
    """
    if len(tables) == 1:
        return tables[0]
    names = kept_apart(table.name or f"table {n}" for n, table in enumerate(tables, 1))
    headers: dict[str, str] = {}
    long_names: dict[str, str] = {}
    frames = []
    skipped: dict[str, list[Any]] = {}
    for name, table in zip(names, tables, strict=True):
        spelled = _spelled_as(table.frame.columns, headers)
        frame = table.frame.rename(columns=spelled)
        frames.append(frame.set_axis(f"{name}:" + frame.index.astype(str)))
        long_names |= {spelled.get(old, old): label for old, label in table.long_names.items()}
        for reason, rows in table.skipped.items():
            skipped.setdefault(reason, []).extend(f"{name}:{row}" for row in rows)
    notes = [note for table in tables for note in table.notes]
    notes.append(f"The rows of {listed(names)} were stacked.")
    frame = _concat(frames)
    files = np.repeat(range(len(frames)), [*map(len, frames)])
    repeats = _overlap(frame, files)
    source = pd.Series(pd.Categorical.from_codes(files, names), frame.index, name=SOURCE)
    frame = pd.concat([frame.drop(columns=SOURCE, errors="ignore"), source], axis=1)
    return repeats.taken_from(Table(frame, listed(names), notes, skipped, long_names))


def listed(names: list[str]) -> str:
    """Name some tables for a message, or the first few of many."""
    if len(names) <= _MOST_LISTED:
        return ", ".join(names)
    return f"{', '.join(names[:_FIRST_FEW])} and {len(names) - _FIRST_FEW:,} more"


def _spelled_as(columns: Iterable[str], headers: dict[str, str]) -> dict[str, str]:
    """Map headers to their spelling in earlier files, which `headers` collects by `key`."""
    columns = list(columns)
    keys = pd.Series([key(name) for name in columns])
    # Headers that differ only in punctuation, as "npm" and "npm (%)" do, stay apart.
    clear = ~keys.duplicated(keep=False)
    return {
        name: headers.setdefault(keys[n] + "%" * ("%" in str(name)), name) if clear[n] else name
        for n, name in enumerate(columns)
    }


def _concat(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Stack frames. A column that one file leaves empty takes its type from the others."""
    columns = list(dict.fromkeys(name for frame in frames for name in frame.columns))
    filled = [frame.dropna(axis=1, how="all") for frame in frames]
    stacked = pd.concat(filled).reindex(columns=columns)
    for name in columns:
        kinds = {frame[name].dtype.kind for frame in filled if name in frame}
        if "O" in kinds and len(kinds) > 1:
            # One file's codes have leading zeros and another's do not, say.
            stacked[name] = stacked[name].map(str, na_action="ignore")
    return stacked


def _overlap(frame: pd.DataFrame, files: np.ndarray) -> Exclusions:
    """Find the firms' rows that an earlier file has too, as where two exports overlap."""
    reasons = Exclusions(len(frame))
    if vendors.firm_column(frame.columns) is not None:
        rows = pd.util.hash_pandas_object(frame, index=False).to_numpy()
        first_file = pd.Series(files).groupby(rows).transform("min").to_numpy()
        reasons.add(files > first_file, "repeats a row of an earlier file")
    return reasons
