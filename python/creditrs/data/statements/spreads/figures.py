"""Reading a block's rows as figures, and turning them so that its periods are rows."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data.statements.flows import LENGTHS
from creditrs.data.statements.headers import lists_lines, marked
from creditrs.data.statements.spreads.blocks import (
    TextRows,
)
from creditrs.data.statements.spreads.outline import outline
from creditrs.data.statements.spreads.sections import line_of
from creditrs.patterns import Pattern
from creditrs.reading.headers import first_of, kept_apart
from creditrs.reading.numbers import (
    as_cells,
    decimal_mark,
    is_missing,
    is_number,
    read_numbers,
)

DASH = Pattern(r"[$€£]? ?[-\u2013\u2014]")
# The lines by which a balance sheet and an income statement are known.
TOTALS = ("total_assets", "revenue")
# A rate is under this size, and has more decimals than this.
_LARGEST_RATE, _RATE_DECIMALS, _PER_CENT = 2, 1, 100
_SHARE_DECIMALS, _FEW_REPEATS, _MANY_PERIODS = 6, 2, 3
_NAMES_A_RATE, _LARGEST_GROWTH = Pattern(r"(?i)growth|per.share"), 100
_CHECK = Pattern(r"Checks?\b(?! (in|on|to|account|payable|receivable))")
_HEADS_SHARES = Pattern(
    r"(?i)%|growth|common.?siz|percent|\byoy\b|\by/y\b|(vertical|horizontal|trend) analysis"
    r"|per share|margins"
)


def _figure(text: str, is_vendors: bool) -> str | None:
    """Read a dash as nil, as accountants do. A vendor writes 0, and has a long dash for a gap."""
    if is_vendors and text == "\u2014":
        return "n/a"
    return "0" if DASH.fullmatch(text) else text or None


def decimal_of(texts: Collection[str]) -> str:
    """Find a spread's decimal mark. Beside 310, the point of 1.310 marks thousands."""
    if shown := decimal_mark(texts):
        return shown
    whole = [digits for text in texts if (digits := text.strip("-()")).isdecimal() and int(digits)]
    has_points = any("." in text and is_number(text) for text in texts)
    return "," if has_points and len(whole) > 1 and max(map(len, whole)) <= len("999") else "."


def to_numbers(texts: Any) -> np.ndarray:
    """Read a spread's cells as numbers, all with one decimal mark."""
    with suppress(ValueError):  # Most are plain, and have no point that may mark thousands.
        if not any(text[-4:-3] == "." for text in texts if isinstance(text, str)):
            return np.array(texts, float)
    cells = pd.Series(texts, dtype=object)
    return read_numbers(as_cells(cells), decimal_of(cells.dropna()))[0]


def _are_rates(labels: list[str], figures: np.ndarray) -> list[bool]:
    """Mark the rows that repeat a line's name over its growth or its share of a total."""
    sizes = np.nan_to_num(np.abs(figures)).max(axis=1, initial=0)
    lines, largest = [*map(line_of, labels)], dict[str | None, float]()
    for line, size in zip(lines, sizes, strict=True):
        largest[line] = max(size, largest.get(line, 0))
    is_fraction = (figures.round(_RATE_DECIMALS) != figures).any(axis=1, where=~np.isnan(figures))
    is_fraction |= np.isin(np.array(lines, str), TOTALS)
    return [
        bool(line and size < _LARGEST_RATE and largest[line] > _PER_CENT * size > 0 and fraction)
        for line, size, fraction in zip(lines, sizes, is_fraction, strict=True)
    ]


def _restated_in_shares(labels: list[str], figures: np.ndarray) -> list[int]:
    """Find the rows under a heading such as ``Annual growth`` that repeat a statement's labels."""
    has_figures, found = ~np.isnan(figures).all(axis=1), list[int]()
    headings = [at for at, label in enumerate(labels) if label and not has_figures[at]]
    for start in (at for at in headings if _HEADS_SHARES.search(labels[at])):
        earlier = set(labels[:start])
        # The part may repeat the statement's headings too. A new one ends it.
        end = next((at for at in headings if at > start and labels[at] not in earlier), len(labels))
        rows = [at for at in range(start, end) if has_figures[at]]
        repeats = [at for at in rows if labels[at] in earlier]
        if len(repeats) > _FEW_REPEATS and 2 * len(repeats) > len(rows):
            found += rows
    return found


def _of_today(labels: list[str], figures: np.ndarray) -> list[int]:
    """Find a part such as ``Current capitalization``, whose figures all fill the first column."""
    is_given, found = ~np.isnan(figures), list[int]()
    if figures.shape[1] < _MANY_PERIODS:
        return found
    for is_lone, group in groupby(range(len(labels)), lambda at: not is_given[at, 1:].any()):
        rows = [at for at in group if is_lone and is_given[at, 0]]
        lines = {line for at in rows if (line := line_of(labels[at]))}
        # Otherwise they may be figures that were typed for the latest year alone.
        if {"share_price", "market_value"} <= lines and "operating_cash_flow" not in lines:
            found += rows
    return found


def turned(
    rows: TextRows, labels: int, ends: dict[int, pd.Timestamp], title: str
) -> tuple[pd.DataFrame, dict[str, str], list[str]]:
    """Turn the rows that have figures into columns. Also return `Sheet.wholes` and `doubtful`."""
    rows = [row for row in rows if not _CHECK.match(row[labels])]
    texts_of = [*zip(*rows, strict=True)][: labels + 2]
    is_vendors = any(map(lists_lines, texts_of))
    cells = [[_figure(row[j], is_vendors) for j in ends] for row in rows]
    figures = to_numbers([text for row in cells for text in row]).reshape(len(rows), len(ends))
    for at in np.flatnonzero(np.isnan(figures).all(axis=1)).tolist():
        if line_of(rows[at][labels]) and not all(is_missing(text or "") for text in cells[at]):
            cells[at] = [None] * len(ends)  # It heads a section, and the words head its columns.
    for at in _of_today([row[labels] for row in rows], figures):
        cells[at], figures[at] = [None] * len(ends), np.nan
    are_rates = _are_rates([row[labels] for row in rows], figures)
    # Another column may say what kind of figure a row has.
    for at, row in enumerate(rows):
        kinds = (cell for j, cell in enumerate(row) if j != labels and j not in ends)
        is_small = np.nan_to_num(np.abs(figures[at])).max(initial=0) < _LARGEST_GROWTH
        are_rates[at] |= bool(is_small and any(_NAMES_A_RATE.search(cell) for cell in kinds))
    for at in _restated_in_shares([row[labels] for row in rows], figures):
        are_rates[at] = True
    texts = []
    for row, own, is_rate in zip(rows, cells, are_rates, strict=True):
        text = row[labels].rstrip(":") if any(own) else " ".join(row[: labels + 1])
        # A common-size statement repeats the labels, with shares in place of amounts.
        is_share = (is_rate or "%" in "".join(filter(None, own))) and "%" not in text
        texts.append(marked(text, "in %") if is_share and text else text)
    # A line whose every cell says that it has no figure heads no section.
    is_void = [any(own) and all(is_missing(text or "") for text in own) for own in cells]
    shown = ["" if void else text for text, void in zip(texts, is_void, strict=True)]
    found = outline(shown, figures, title)
    names = [name or text for name, text in zip(found.names, texts, strict=True)]
    kept = [at for at, own in enumerate(cells) if any(own) and names[at]]
    spelled = dict(zip(kept, kept_apart(names[at] for at in kept), strict=True))
    columns = {spelled[at]: cells[at] for at in kept}
    for at, whole in found.wholes.items():
        if names[at].endswith("borrowings]"):  # The total shows that a blank is none.
            is_nil = np.isnan(figures[at]) & ~np.isnan(figures[whole])
            columns[spelled[at]] = np.where(is_nil, "0", np.array(cells[at], object)).tolist()
    for line, total in found.nil.items():
        nil = [None if np.isnan(figure) else "0" for figure in figures[total]]
        columns[marked(f"None in {texts[total]}", line.replace("_", " "))] = nil
    pairs = found.wholes.items()
    wholes = {spelled[a]: spelled[b] for a, b in pairs if a in spelled and b in spelled}
    table = pd.DataFrame(columns, pd.DatetimeIndex(list(ends.values())), dtype=object)
    # A blank form has its months filled in, and nothing else.
    is_filled = table.drop(columns=first_of(table, LENGTHS) or []).notna().any(axis=1)
    return table[is_filled], wholes, found.doubtful


def amounts_in(cells: pd.DataFrame, labels: Iterable[str]) -> dict[str, np.ndarray]:
    """Read as numbers those of `labels` that are known lines, and have any figure."""
    wanted = {label for label in labels if line_of(label)}
    known = [j for j, label in enumerate(cells.columns.tolist()) if label in wanted]
    texts = cells.to_numpy(object).T[known]
    rows = zip(cells.columns[known], to_numbers(texts.ravel()).reshape(texts.shape), strict=True)
    return {label: row for label, row in rows if not np.isnan(row).all()}


def is_common_size(amounts: dict[str, np.ndarray], has_unit: bool) -> bool:
    """Tell a statement in shares of its total, or as an index on its first year.

    Figures that are all small may be a small firm's in millions, if the sheet states a unit.
    """
    figures = np.array(list(amounts.values())).round(_SHARE_DECIMALS)
    if not (figures % 1 > 0).any():
        return False
    # Shares may follow the amounts, so a total's first row tells.
    firsts = dict(zip(map(line_of, reversed(amounts)), figures[::-1], strict=True))
    totals = (firsts[line] for line in TOTALS if line in firsts)
    is_whole = figures.shape[1] > 1 and any(np.isin(row, [1, _PER_CENT]).all() for row in totals)
    if not (np.abs(figures - figures.round(2)) > 0).any():
        return is_whole and figures.shape[1] >= _MANY_PERIODS
    is_index = (figures == _PER_CENT).all(axis=0).any()
    are_small = not has_unit and np.nanmax(np.abs(figures)) <= 1
    return bool(is_whole or (len(figures) > 2 and (is_index or are_small)))
