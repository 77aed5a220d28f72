"""Numbers and missing values as people and vendors write them."""

import re
from collections.abc import Iterable
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from creditrs import _core
from creditrs.errors import InputError, OpenQuestion
from creditrs.patterns import Pattern
from creditrs.reading.grid import Cells

# Compared without regard to case. Bloomberg follows "#N/A" with its reason, Excel translates its
# errors, and the last line has those of FactSet, Refinitiv and Capital IQ.
_GAPS = (
    "|[-\u2013\u2014]+"
    r"|[?.]|\.\.\.?|n[./]?[ams]\.?|nan|nat|nmf|null|none|nil|<na>|missing"
    r"|#n/?a.*|#[^ ]+[!?]|#n/?[dv]|#н/д|#{3,}|\$\$er.*|\.[a-z]|\\n"
    r"|n[./] ?[dv]\.?|k\. ?a\.?|s/d|н/д|暂无"
    r"|@na|unable to (?:collect|resolve) .*|\(invalid [a-z ]+\)"
)
# A formula whose result was never saved reads so, which is a gap as any of Excel's errors is.
NOT_CALCULATED = "#UNCALCULATED!"
# What vendors print in place of a ratio. These are gaps only where numbers are known to belong.
_NO_FIGURE = (
    r"^\s*(?:neg(?:ative)?\.?|loss|n[./]? ?[cdr]\.?|n\.m\.f\.?|no data|unknown"
    r"|not (?:meaningful|available|applicable|reported|disclosed))\s*$"
)
_CURRENCY = r"(?:(?:R?\$|[€£¥₩₹]) ?)?"
_SCALES = {"%": "e-2", "K": "e3", "k": "e3", "万": "e4", "M": "e6", "mm": "e6", "mn": "e6",
           "亿": "e8", "B": "e9", "bn": "e9", "T": "e12"}  # fmt: skip
_DRESS = " ()+-R$€£¥₩₹x倍" + "".join(_SCALES)
# Japanese accounts write a triangle for a minus.
_LOOKALIKES = {"\u2212": "-", "\u2013": "-", "△": "-", "▲": "-", "\u2019": "'"}
# Bare numbers may be percentages without their sign if they are within this factor of those that
# have it, and nearly all are under the limit. Past either they are amounts.
_LIKE_PERCENT, _LARGEST_PERCENT = 10, 1000


def _pattern(point: str, group: str) -> str:
    """Match a number with this decimal mark and this mark between groups of digits."""
    lakhs = rf"[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|{lakhs})"
    digits = rf"(?:{whole}(?:[{point}]\d*)?|[{point}]\d+)"
    body = rf"{_CURRENCY}{digits}(?:[eE][-+]?\d+| ?(?:{'|'.join(_SCALES)}|[x倍€]))?"
    return rf"^(?:{_CURRENCY}(?:[-+]?{body}|\({body}\)%?)|{body}-|[-+]?(?:[iI]nf(?:inity)?|INF))$"


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")
_POINT, _COMMA = Pattern(_WITH_POINT), Pattern(_WITH_COMMA)
# Most numbers are like this, and the full patterns are slow.
_SIMPLE = Pattern(r"-?\d+(?:[.,]\d+)?")
_MISSING = Pattern(_GAPS, re.IGNORECASE)


def is_number(text: str) -> bool:
    """Tell whether one cell is a number, with either decimal mark."""
    text = _in_plain_signs(text)
    return bool(_SIMPLE.fullmatch(text) or _POINT.match(text) or _COMMA.match(text))


def is_missing(text: str) -> bool:
    """Tell whether one cell spells a missing value."""
    return bool(_MISSING.fullmatch(text))


def missing(cells: Cells) -> Cells:
    """Mark the cells that spell a missing value."""
    return pc.match_substring_regex(cells, f"^(?:{_GAPS})$", ignore_case=True).fill_null(True)


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark that most of the telling cells use, if any cell tells."""
    cells = map(_in_plain_signs, texts)
    votes = sum(bool(_POINT.match(text)) - bool(_COMMA.match(text)) for text in cells)
    return None if votes == 0 else "." if votes > 0 else ","


def plain_numbers(cells: Cells, mark: str = ".") -> np.ndarray | None:
    """Convert a column of bare numbers with this decimal mark, and gaps. Else return None.

    The core does this many times faster than `read_numbers` can.
    """
    values, start = np.empty(len(cells)), 0
    others = []
    for chunk in cells.cast(pa.string()).chunks:
        if not len(chunk):
            continue
        _, offsets, characters = chunk.buffers()
        unread = _core.read_plain_numbers(
            np.frombuffer(characters or b"", np.uint8),
            np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset),
            ord(mark),
            out := values[start : start + len(chunk)],
        )
        start += len(chunk)
        if len(unread):
            others.append(chunk.take(unread))
        if chunk.null_count:
            # Arrow allows text to remain under a null.
            out[pc.indices_nonzero(chunk.is_null()).to_numpy()] = np.nan
    if others and not pc.all(missing(pc.unique(pa.chunked_array(others)))).as_py():
        return None
    return values


def read_numbers(cells: Cells, decimal: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Convert cells such as ``2.78%``, ``1,234.5``, ``1.234,5``, ``(0.35)`` and ``3.2x``.

    ``1,234`` takes the decimal mark that the column's other cells show, or else `decimal`.
    Returns the values, and a mask of the cells that are neither numbers nor missing.
    """
    held = _bytes(cells)
    if not held.isascii():
        cells = pc.utf8_normalize(cells, "NFKC")
        for lookalike, plain in _LOOKALIKES.items():
            cells = pc.replace_substring(cells, lookalike, plain)
        held = _bytes(cells)
    if b" " in held or b"\t" in held:
        cells = pc.ascii_trim_whitespace(cells)
    point = _matches(cells, _WITH_POINT)
    comma = _matches(cells, _WITH_COMMA) if b"," in held or decimal != "." else point
    votes = int(point.sum()) - int(comma.sum())
    if votes == 0 and decimal is None:
        _refuse_either_mark(cells.filter(point & comma))
    as_comma = comma if votes < 0 or (votes == 0 and decimal == ",") else comma & ~point
    values = np.full(len(cells), np.nan)
    for chosen, mark in ((point & ~as_comma, "."), (as_comma, ",")):
        if chosen.any():
            values[chosen] = _convert(cells if chosen.all() else cells.filter(chosen), mark)
    unread = ~(point | comma)
    unread[unread] = ~missing(cells.filter(unread)).to_numpy()
    return values, unread


def cell_text(cell: object) -> str:
    """Spell a cell so that a number reads as itself, whichever decimal mark its neighbours have."""
    if not isinstance(cell, float):
        return str(cell)
    # 1.2340, unlike 1.234, cannot be taken for a thousand where text cells have decimal commas.
    text = repr(cell)
    return text + "0" if text[-4:-3] == "." else text.removesuffix(".0")


def as_cells(values: pd.Series) -> Cells:
    """Spell a column as Arrow text, with nulls for missing values."""
    text = pa.array(values.astype(str), pa.large_string(), from_pandas=True)
    return pa.chunked_array(pc.if_else(values.isna().to_numpy(), None, text))


def as_numbers(values: pd.Series) -> np.ndarray:
    """Return a column that must hold numbers as floats.

    Text is read as in a file. Vendors' words such as ``NEG`` are missing, and others are refused.
    """
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy(np.float64, na_value=np.nan)
    if pd.api.types.infer_dtype(values) == "boolean":
        return values.astype("boolean").to_numpy(np.float64, na_value=np.nan)
    cells = as_cells(values)
    numbers, unread = read_numbers(cells, ".")
    if unread.any():
        unread &= ~_matches(pc.utf8_lower(cells), _NO_FIGURE)
    if unread.any():
        first = unread.argmax()
        raise InputError(
            f"Column {values.name!r} should hold numbers, but row {values.index[first]} has "
            f"{values.iloc[first]!r}. Correct or empty that cell."
        )
    refuse_mixed_percent(values.name, cells, numbers, values.index)
    return numbers


def refuse_mixed_percent(name: object, cells: Cells, numbers: np.ndarray, rows: pd.Index) -> None:
    """Refuse a column such as ``5%, 5.2, 4.8``, whose bare numbers look like percentages too.

    Bare fractions beside percentages, as in ``5%, 0.052``, agree with them and are accepted.
    """
    if b"%" not in _bytes(cells):
        return
    sized = np.isfinite(numbers) & (numbers != 0)
    signed = _matches(cells, "%") & sized
    bare = sized & ~signed
    if not (signed.any() and bare.any()):
        return
    written, sizes = 100 * np.median(np.abs(numbers[signed])), np.abs(numbers[bare])
    usual = np.median(sizes)
    alike = written / _LIKE_PERCENT < usual < written * _LIKE_PERCENT
    if alike and usual > 1 and np.quantile(sizes, 0.9) < _LARGEST_PERCENT:
        first, second = int(signed.argmax()), int(bare.argmax())
        raise InputError(
            f"Column {name!r} has {cells[first].as_py()!r} in row {rows[first]}, but "
            f"{cells[second].as_py()!r} in row {rows[second]}. Write the percent sign in all of "
            "its cells or in none."
        )


def _in_plain_signs(text: str) -> str:
    """Replace typographic spaces, digits and minus signs, as `read_numbers` does in a column."""
    if text.isascii():
        return text
    return normalize("NFKC", text).translate(str.maketrans(_LOOKALIKES))


def _bytes(cells: Cells) -> bytes:
    """Return the cells' characters, to skip the steps that no cell needs."""
    return b"".join(chunk.buffers()[2] or b"" for chunk in cells.chunks)


def _matches(cells: Cells, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy()


def _refuse_either_mark(cells: Cells) -> None:
    unclear = cells.filter(_matches(cells, "[.,]"))
    if len(unclear):
        raise OpenQuestion(
            f"{unclear[0].as_py()!r} may have a decimal mark or a thousands separator, and no "
            "other number shows which. Pass the decimal mark as `decimal='.'` or `decimal=','`.",
            "decimal",
            trial=".",
        )


def _convert(cells: Cells, mark: str) -> np.ndarray:
    """Convert cells that are known to be numbers with this decimal mark."""
    held = _bytes(cells)
    for old, new in ((" ", ""), ("'", ""), ("." if mark == "," else ",", ""), (",", ".")):
        if old.encode() in held and not (new and mark == "."):
            cells = pc.replace_substring(cells, old, new)
    if (plain := plain_numbers(cells)) is not None:
        return plain
    digits = pc.utf8_trim(cells, _DRESS)
    for suffix, exponent in _SCALES.items():
        if suffix.encode() in held:
            # Moving the exponent, unlike dividing, gives the very float that 0.0278 is.
            scaled = pc.and_not(pc.match_substring(cells, suffix), pc.match_substring(digits, "e"))
            tail, glue = (pa.scalar(text, digits.type) for text in (exponent, ""))
            digits = pc.if_else(scaled, pc.binary_join_element_wise(digits, tail, glue), digits)
    values = digits.cast(pa.float64()).to_numpy()
    return np.where(_matches(cells, r"^[^\d]*[-(]|-$"), -values, values)
