"""Numbers and missing values as people and vendors write them."""

import re
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from creditrs.errors import InputError

Cells: TypeAlias = pa.ChunkedArray

# Compared without regard to case. Bloomberg follows "#N/A" with its reason.
_GAPS = (
    "|[-\u2013\u2014]+"
    r"|[?.]|\.\.\.?|n[./]?[ams]\.?|nan|nat|nmf|null|none|nil|<na>|missing"
    r"|#n/?a.*|#[a-z/0]+[!?]|#{3,}|\$\$er.*|\.[a-z]|\\n"
)
_CURRENCY = r"(?:[$€£¥₩] ?)?"
_SCALES = {"%": "e-2", "K": "e3", "k": "e3", "M": "e6", "B": "e9", "bn": "e9", "T": "e12"}
_DRESS = " ()+-$€£¥₩x" + "".join(_SCALES)
_LOOKALIKES = {"\u2212": "-", "\u2013": "-", "\u2019": "'"}
_SWAP_MARKS = bytes.maketrans(b",.", b".,")


def _pattern(point: str, group: str) -> str:
    lakhs = rf"[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|{lakhs})"
    digits = rf"(?:{whole}(?:[{point}]\d*)?|[{point}]\d+)"
    body = rf"{_CURRENCY}{digits}(?:[eE][-+]?\d+| ?(?:{'|'.join(_SCALES)}|[x€]))?"
    return rf"^(?:{_CURRENCY}(?:[-+]?{body}|\({body}\)%?)|{body}-|[-+]?(?:[iI]nf(?:inity)?|INF))$"


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")
_POINT, _COMMA = re.compile(_WITH_POINT), re.compile(_WITH_COMMA)
_MISSING = re.compile(_GAPS, re.IGNORECASE)


def is_number(text: str) -> bool:
    """Tell whether one cell is a number, with either decimal mark."""
    return bool(_POINT.match(text) or _COMMA.match(text))


def is_missing(text: str) -> bool:
    """Tell whether one cell spells a missing value."""
    return bool(_MISSING.fullmatch(text))


def missing(cells: Cells) -> Cells:
    """Mark the cells that spell a missing value."""
    return pc.match_substring_regex(cells, f"^(?:{_GAPS})$", ignore_case=True).fill_null(True)


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark that most of the telling cells use, if any cell tells."""
    votes = sum(bool(_POINT.match(text)) - bool(_COMMA.match(text)) for text in texts)
    return None if votes == 0 else "." if votes > 0 else ","


def plain_numbers(cells: Cells, mark: str = ".") -> np.ndarray | None:
    """Convert bare digits with this decimal mark, which is several times faster; else give None.

    Missing values may be spelled in the ways that the first cells show.
    """
    first = pc.unique(cells.slice(0, 500).drop_null())
    gaps = first.filter(missing(first))
    values, start = np.full(len(cells), np.nan), 0
    try:
        # Piece by piece, the small one first: a cast that fails costs far more than one that works.
        for piece in [*cells.slice(0, 500).chunks, *cells.slice(500).chunks]:
            out, start = values[start : start + len(piece)], start + len(piece)
            known: slice | np.ndarray = slice(None)
            if len(gaps):
                kept = pc.invert(pc.is_in(piece, gaps))
                piece, known = piece.filter(kept), kept.to_numpy(zero_copy_only=False)
            if mark == ",":
                *frame, characters = piece.buffers()
                swapped = pa.py_buffer(characters.to_pybytes().translate(_SWAP_MARKS))
                piece = pa.Array.from_buffers(
                    piece.type, len(piece), [*frame, swapped], -1, piece.offset
                )
            out[known] = piece.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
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


def as_cells(values: pd.Series) -> Cells:
    """Spell a column as Arrow text, with nulls for missing values."""
    text = pa.array(values.astype(str), pa.large_string(), from_pandas=True)
    return pa.chunked_array(pc.if_else(values.isna().to_numpy(), None, text))


def as_numbers(values: pd.Series) -> np.ndarray:
    """Return a column as floats. Text is read as in a file; a stray word is refused."""
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy(np.float64, na_value=np.nan)
    if pd.api.types.infer_dtype(values) == "boolean":
        return values.astype("boolean").to_numpy(np.float64, na_value=np.nan)
    numbers, unread = read_numbers(as_cells(values), ".")
    if unread.any():
        first = unread.argmax()
        raise InputError(
            f"Column {values.name!r} should hold numbers, but row {values.index[first]} has "
            f"{values.iloc[first]!r}. Correct or empty that cell, or leave the column out (--drop)."
        )
    return numbers


def _bytes(cells: Cells) -> bytes:
    """Return the cells' characters, to skip the steps that no cell needs."""
    return b"".join(chunk.buffers()[2] or b"" for chunk in cells.chunks)


def _matches(cells: Cells, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy()


def _refuse_either_mark(cells: Cells) -> None:
    unclear = cells.filter(_matches(cells, "[.,]"))
    if len(unclear):
        raise InputError(
            f"{unclear[0].as_py()!r} may have a decimal mark or a thousands separator, and no "
            "other number shows which. Name the decimal mark with --decimal (decimal=)."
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
