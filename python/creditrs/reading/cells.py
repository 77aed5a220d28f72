"""Giving a column of text cells its type: numbers, dates, codes or text."""

import re
from contextlib import suppress
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from creditrs.errors import InputError
from creditrs.reading.dates import day_order, is_date, parse_dates
from creditrs.reading.headers import words
from creditrs.reading.numbers import (
    Cells,
    is_missing,
    is_number,
    missing,
    plain_numbers,
    read_numbers,
)

_SAMPLE = 40
# These mix digits and letters, so that 12345E10 would pass for a number.
_SECURITY_CODE = re.compile(r"cusip|\bsedol\b|\bisin\b|\blei\b")
_DATE_HEADER = re.compile(r"date\b|\bdt\b|\b(accper|maturity|datum|fecha)\b|日期|일자")
# A code keeps its leading zeros, and every digit that a float would round.
_CODE = re.compile(r"^\s*(0\d+|\d{16,})\s*$")
_QUOTED = r'^=?"([^"]*)"$'


def type_column(name: str, cells: Cells, decimal: str | None) -> tuple[pd.Series, str | None]:
    """Convert cells to numbers or trimmed text. Also return a note if words were set missing."""
    sample = _sample(cells)
    if sample and {text.lower() for text in sample} <= {"true", "false"}:
        return _flags(cells), None
    worded = sample and not any(map(is_number, sample))
    padded = all(map(str.isdigit, sample)) and any(map(_CODE.match, sample))
    if worded or padded or _SECURITY_CODE.search(words(name)):
        return _text(cells), None
    values = None if decimal is None else plain_numbers(cells, decimal)
    note = None
    if values is None:
        try:
            values, unread = read_numbers(cells, decimal)
        except InputError as error:
            raise InputError(f"In column {name!r}, {error}") from None
        if unread.any():
            strays = pc.unique(cells.filter(unread))
            fractions = np.count_nonzero(values != values.round()) - np.isnan(values).sum()
            if fractions <= len(strays) or pc.any(pc.match_substring_regex(strays, r"\d")).as_py():
                return _text(cells), None
            note = (
                f"Column {name!r} has words in place of numbers, such as {strays[0].as_py()!r}, "
                f"in {unread.sum()} of its cells. They count as missing."
            )
    if all((part == part.round())[~np.isnan(part)].all() for part in (values[:_SAMPLE], values)):
        if pc.any(pc.match_substring_regex(cells, _CODE.pattern)).as_py():
            return _text(cells), None
        if (np.abs(values) < 2**53).all() and (decimal or ".") not in "".join(sample):
            return pd.Series(values.astype(np.int64)), note
    return pd.Series(values), note


def type_dates(frame: pd.DataFrame, day_first: bool | None) -> dict[str, pd.Series]:
    """Convert the columns that hold dates. One that stays ambiguous is left for its user to refuse.

    Numbers count as dates only under a header that says so. A column that does not show the order
    of day and month takes it from the others, if they agree.
    """
    dated = dated_columns(frame)
    shown = {name: day_order(frame[name]) for name in dated if frame[name].dtype.kind == "O"}
    orders = set(shown.values()) - {None}
    shared = orders.pop() if len(orders) == 1 else None
    converted = {}
    for name in dated:
        unsettled = day_first is None and shown.get(name) is None
        with suppress(InputError):
            converted[name] = parse_dates(frame[name], shared if unsettled else day_first)
    return converted


def dated_columns(frame: pd.DataFrame) -> list[str]:
    """Name the columns that hold dates."""
    return [name for name, values in frame.items() if holds_dates(values)]


def holds_dates(values: pd.Series) -> bool:
    """Tell a column of dates from a sample of its values."""
    if values.dtype.kind == "M" or isinstance(values.dtype, pd.PeriodDtype):
        return True
    titled = bool(_DATE_HEADER.search(words(values.name)))
    if values.dtype.kind != "O" and not titled:
        return False
    known = values.dropna() if values.hasnans else values
    sample = [str(value).removesuffix(".0") for value in known.iloc[:: len(known) // _SAMPLE + 1]]
    dates = sum(is_date(text) and (titled or not is_number(text)) for text in sample)
    return dates > len(sample) / 2


def _sample(cells: Cells) -> list[str]:
    known = cells.drop_null() if cells.null_count > len(cells) / 2 else cells
    spread = range(0, len(known), len(known) // _SAMPLE + 1)
    texts = ((known[at].as_py() or "").strip() for at in spread)
    return [text for text in texts if not is_missing(text)]


def _flags(cells: Cells) -> pd.Series:
    text = _text(cells)
    flags = text.str.lower().map({"true": True, "false": False})
    if flags.count() < text.count():
        return text
    return flags.astype(float if flags.hasnans else bool)


def _text(cells: Cells) -> pd.Series:
    encoded = cells.combine_chunks().dictionary_encode()
    levels = pc.utf8_trim_whitespace(encoded.dictionary)
    if not pc.all(pc.string_is_ascii(levels), min_count=0).as_py():
        # Not by Arrow, whose older versions take letters apart when asked to compose them.
        levels = pa.array([normalize("NFC", text) for text in levels.to_pylist()], levels.type)
    levels = pc.replace_substring_regex(levels, _QUOTED, r"\1")
    gaps = missing(levels)
    # Among tickers and codes of states or regions, NA and NM are values like the others.
    others = pc.match_substring_regex(levels.filter(pc.invert(gaps)), r"^[A-Z][A-Z.]{0,4}$")
    if pc.all(others).as_py():
        gaps = pc.and_not(gaps, pc.match_substring_regex(levels, "^[A-Z]{2,3}$"))
    return pc.if_else(gaps, None, levels).take(encoded.indices).to_pandas()
