"""Matching the firms of two tables."""

import numpy as np
import pandas as pd

from creditrs.data.vendors import CUSIP, FIRM_CODES
from creditrs.errors import InputError
from creditrs.reading.codes import fold, map_distinct
from creditrs.reading.headers import first_of, key


def firm_keys(values: pd.Series) -> pd.Series:
    """Spell a column of firm codes for matching: a CUSIP by its issuer, the rest by `fold`."""
    if first_of([str(values.name)], CUSIP) is None:
        return map_distinct(values, lambda value: fold(value) or None)
    texts = map_distinct(values, lambda value: str(value).strip().removesuffix(".0") or None)
    longest = max(map(len, texts.dropna().unique()), default=0)
    width = 6 if longest <= 6 else 9 if longest >= 9 else 8

    def issuer(text: str) -> str:
        # A spreadsheet drops the leading zeros of a CUSIP that has no letter.
        return (text.zfill(width) if text.isdigit() and text[0] != "0" else text)[:6].upper()

    return map_distinct(texts, issuer)


def shared_code(
    left: pd.DataFrame, right: pd.DataFrame, firm: str | None
) -> tuple[str, str] | None:
    """Find a kind of firm code that both tables have, preferring that of the column `firm`."""
    kinds = list(FIRM_CODES)
    if firm is not None:
        kinds.insert(0, (firm, *next((kind for kind in kinds if first_of([firm], kind)), ())))
    for kind in kinds:
        ours, theirs = first_of(left.columns, kind), first_of(right.columns, kind)
        if ours is not None and theirs is not None:
            return ours, theirs
    return None


def overlapping_code(left: pd.Series, right: pd.DataFrame) -> str | None:
    """Find the column of `right` that holds most of the codes in `left`, whatever its name."""
    ours = set(firm_keys(left.drop_duplicates()).dropna())
    shared = {
        name: len(ours.intersection(firm_keys(values.drop_duplicates())))
        for name, values in right.items()
        if values.dtype.kind != "M" and not key(name).startswith("unnamed")
    }
    best = max(shared, key=shared.__getitem__, default=None)
    return best if best is not None and shared[best] else None


def number_firms(left: pd.Series, right: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Number the firms of `right`, and give `left` those numbers. No code or no match is -1."""
    theirs, distinct = number_codes(right)
    ours, own = number_codes(left)
    found = np.append(distinct.get_indexer(own), -1)
    if (found < 0).all():
        raise InputError(
            f"No firm is in both files: column {left.name!r} has codes such as "
            f"{', '.join(own[:3])}, and {right.name!r} has {', '.join(distinct[:3])}. Export both "
            "with the same kind of code, or name a column that they share with `firm`."
        )
    return found[ours], theirs


def number_codes(values: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Number the distinct firms of a column, and return their keys. No code is -1."""
    positions, distinct = pd.factorize(values)
    numbers, keys = pd.factorize(firm_keys(pd.Series(distinct, name=values.name)))
    return np.append(numbers, -1)[positions], pd.Index(keys, dtype=object)
