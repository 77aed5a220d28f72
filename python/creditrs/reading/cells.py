"""Giving a column of text cells its type: numbers, dates, codes or text."""

from collections.abc import Mapping
from contextlib import suppress
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.date_forms import is_date
from creditrs.reading.dates import day_order, parse_dates
from creditrs.reading.grid import Cells
from creditrs.reading.headers import words
from creditrs.reading.money import as_plain_amounts
from creditrs.reading.numbers import (
    is_missing,
    is_number,
    missing,
    plain_numbers,
    read_numbers,
    refuse_mixed_percent,
)
from creditrs.reading.options import ReadOptions
from creditrs.threads import map_threads

# This many cells give a first idea of a column's type. Its other cells can still overturn it.
_SAMPLE = 40
# These mix digits and letters, so that 12345E10 would pass for a number.
_SECURITY_CODE = Pattern(r"cusip|\bsedol\b|\bisin\b|\blei\b")
# Under these, 3M and NA are firms, and no number or gap.
_NAME_HEADER = Pattern(
    r"((firm|company|entity|issuer|borrower|obligor|customer|counterparty|short) ?)?(name|id|code)?"
    r"|ticker( symbol)?|symbol|tic|conm|corporation|firma|unternehmen|kunde|entreprise|empresa"
)
_DATE_HEADER = Pattern(
    r"(date|datum|stichtag)\b|\b(dt|accper|maturity|fecha)\b|日期|日付|일자|дата"
)
# A code keeps its leading zeros, and every digit that a float would round.
_CODE = Pattern(r"^\s*(0\d+|\d{16,})\s*$")
_LARGEST_EXACT = 2**53
_PLAIN = Pattern(r"[-+]?\d*[.,]?\d*([eE][-+]?\d+)?")
# Spreadsheets are given codes as ="001001", so that they keep the zeros.
_QUOTED = r'^=?"([^"]*)"$'
_TICKERS = ["NA", "NM", "NS", "NAN", "NAT", "NMF"]
_SHORT_CODE = r"^[A-Z][A-Z.]{0,4}$"


def may_be_numbers(name: str, sample: list[str]) -> bool:
    """Tell from a few cells whether a column is worth reading as plain numbers."""
    filled = [text for text in sample if not is_missing(text)]
    plain = all(_PLAIN.fullmatch(text) and not _CODE.match(text) for text in filled)
    return plain and not _SECURITY_CODE.search(words(name)) and not _are_names(name, filled)


def _are_names(header: str, filled: list[str]) -> bool:
    """Tell a column of firms whose `filled` cells are not all numbered codes."""
    is_titled = words(header) and _NAME_HEADER.fullmatch(words(header))
    return bool(is_titled) and not (filled and all(map(_PLAIN.fullmatch, filled)))


def as_integers(numbers: np.ndarray) -> np.ndarray:
    """Return floats as integers, if all are whole and none is missing."""
    whole = (np.abs(numbers) < _LARGEST_EXACT).all() and not _has_fractions(numbers)
    return numbers.astype(np.int64) if whole else numbers


def type_column(
    name: str, cells: Cells, decimal: str | None, rows: pd.Index, categorical: bool = False
) -> tuple[pd.Series, list[str]]:
    """Convert cells to flags, numbers or trimmed text, labelled by their `rows` in the file.

    Also returns a note if words among numbers were set missing. Text may be asked for as a
    `categorical`, from which dates are quick to read.
    """
    sample = _sample(cells)
    worded = sample and not any(map(is_number, sample))
    if worded and (amounts := as_plain_amounts(cells, sample)) is not None:
        return type_column(name, amounts, decimal, rows, categorical)
    padded = all(map(str.isdigit, sample)) and any(map(_CODE.match, sample))
    are_names = _are_names(name, sample)
    is_text = worded or padded or _SECURITY_CODE.search(words(name)) or are_names
    notes: list[str] = []
    if sample and {text.lower() for text in sample} <= {"true", "false"}:
        values = _flags(cells)
    elif is_text or (read := _numbers(name, cells, decimal, rows)) is None:
        values = _text(cells, are_names)
    else:
        numbers, notes = read
        values = _as_written(numbers, cells, has_mark=(decimal or ".") in "".join(sample))
    values.index, values.name = rows, name
    return as_text(values) if values.dtype == "category" and not categorical else values, notes


def as_text(values: pd.Series) -> pd.Series:
    """Spell out a categorical, as pandas holds text by default."""
    codes = values.cat.codes.to_numpy(np.int32)
    levels = pa.array(values.cat.categories, pa.large_string())
    text = levels.take(pa.array(codes, mask=codes < 0)).to_pandas()
    text.index, text.name = values.index, values.name
    return text


def type_dates(
    frame: Mapping[str, pd.Series], options: ReadOptions
) -> tuple[dict[str, pd.Series], ReadOptions]:
    """Convert the columns that hold dates, and return `options` with the order that they show.

    Numbers count as dates only under a header that says so. A column that does not show the order
    of day and month takes it from the others, if they agree. One that stays ambiguous is left as
    text, for its user to refuse.
    """
    dated = dated_columns(frame)
    converted = _dates_where_clear(frame, dated, options.day_first)
    if options.day_first is not None:
        return converted, options
    shown = {name: order for name in dated if (order := day_order(frame[name])) is not None}
    if len(set(shown.values())) == 1 and shown.keys() <= converted.keys():
        name, order = next(iter(shown.items()))
        options = options.found("day_first", order, f"some dates in {name!r} allow no other order")
    usual = options.day_first if shown else options.usual_day_first
    undecided = [name for name in dated if name not in converted and name not in shown]
    return converted | _dates_where_clear(frame, [] if usual is None else undecided, usual), options


def dated_columns(frame: pd.DataFrame | Mapping[str, pd.Series]) -> list[str]:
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
    dates = sum((titled or not is_number(text)) and is_date(text) for text in sample)
    return dates > len(sample) / 2


def _dates_where_clear(
    frame: Mapping[str, pd.Series], names: list[str], day_first: bool | None
) -> dict[str, pd.Series]:
    def convert(values: pd.Series) -> pd.Series | None:
        with suppress(InputError):
            return parse_dates(values, day_first)
        return None

    converted = map_threads(convert, [frame[name] for name in names])
    return {name: dates for name, dates in zip(names, converted, strict=True) if dates is not None}


def _sample(cells: Cells) -> list[str]:
    known = cells.drop_null() if cells.null_count > len(cells) / 2 else cells
    spread = range(0, len(known), len(known) // _SAMPLE + 1)
    texts = ((known[at].as_py() or "").strip() for at in spread)
    return [text for text in texts if not is_missing(text)]


def _numbers(
    name: str, cells: Cells, decimal: str | None, rows: pd.Index
) -> tuple[np.ndarray, list[str]] | None:
    """Read a column as numbers, or return None if it turns out to be text."""
    if decimal is not None and (plain := plain_numbers(cells, decimal)) is not None:
        return plain, []
    try:
        numbers, unread = read_numbers(cells, decimal)
    except InputError as error:
        raise error.within(f"In column {name!r}, ") from None
    # A period, such as 2023E, heads a statement's lines, which mix amounts and percentages.
    if not is_date(name.rstrip("AEFP")):
        refuse_mixed_percent(name, cells, numbers, rows)
    if not unread.any():
        return numbers, []
    # Among ratios a word is a gap. Among whole numbers it may be a level, as in "1, 2, none".
    strays = pc.unique(cells.filter(unread))
    fractions = np.count_nonzero(numbers != numbers.round()) - np.isnan(numbers).sum()
    if fractions <= len(strays) or pc.any(pc.match_substring_regex(strays, r"\d")).as_py():
        return None
    return numbers, [
        f"Column {name!r} has words in place of numbers, such as {strays[0].as_py()!r}, "
        f"in {unread.sum()} of its cells. They count as missing."
    ]


def _as_written(numbers: np.ndarray, cells: Cells, has_mark: bool) -> pd.Series:
    """Return fractions as floats, and whole numbers as integers or, if they are codes, as text."""
    if _has_fractions(numbers):
        return pd.Series(numbers, copy=False)
    if pc.any(pc.match_substring_regex(pc.unique(cells), _CODE.pattern)).as_py():
        return _text(cells)
    return pd.Series(numbers if has_mark else as_integers(numbers), copy=False)


def _has_fractions(numbers: np.ndarray) -> bool:
    # The first few settle most columns.
    return any((np.abs(np.modf(part)[0]) > 0).any() for part in (numbers[:_SAMPLE], numbers))


def _flags(cells: Cells) -> pd.Series:
    text = _text(cells)
    flags = text.astype(object).str.lower().map({"true": True, "false": False})
    if not all(map(is_missing, text[flags.isna()].dropna().unique())):
        return text
    return flags.astype(float if flags.hasnans else bool)


def _text(cells: Cells, are_names: bool = False) -> pd.Series:
    encoded = cells.dictionary_encode().combine_chunks()
    levels = pc.utf8_trim_whitespace(pc.utf8_rtrim(encoded.dictionary, "\0"))
    if not pc.all(pc.string_is_ascii(levels), min_count=0).as_py():
        # Not by Arrow, whose older versions take letters apart when asked to compose them.
        levels = pa.array([normalize("NFC", text) for text in levels.to_pylist()], levels.type)
    levels = pc.replace_substring_regex(levels, _QUOTED, r"\1")
    # Trimming may have made two levels one.
    levels = pc.if_else(_missing_levels(levels, are_names), None, levels).dictionary_encode()
    codes = levels.indices.take(encoded.indices).fill_null(-1).to_numpy()
    categories = pd.Index(levels.dictionary.to_pandas())
    return pd.Series(pd.Categorical.from_codes(codes, categories, validate=False), copy=False)


def _missing_levels(levels: pa.Array, are_names: bool) -> pa.Array:
    """Mark the texts that mean a missing value. Some of those that do among numbers are levels."""
    gaps = missing(levels)
    others = levels.filter(pc.invert(gaps))
    if are_names or not len(others):
        return pc.and_not(gaps, pc.is_in(levels, pa.array(_TICKERS * are_names, levels.type)))
    # Among words, "none" answers a question such as which collateral there is. Python writes
    # "None" for a gap, so that spelling is a level only among other capitalised words.
    kept = ["none", "nil", "NONE", "NIL"]
    if _share_matching(others, r"^\p{Lu}\p{Ll}+$") > 0.5:
        kept += ["None", "Nil"]
    if _share_matching(others, r"\d") > 0.5:
        kept = []
    # Among tickers and codes of states or regions, NA and NM are values like the others.
    if _share_matching(others, _SHORT_CODE) >= 0.5:
        kept += _TICKERS
    return pc.and_not(gaps, pc.is_in(levels, pa.array(kept, levels.type)))


def _share_matching(texts: pa.Array, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(texts, pattern)).as_py()
