"""Choosing among a firm's spreads, where summaries, notes and quarters repeat its statements."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from creditrs.data.statements.spreads.sections import line_of
from creditrs.data.statements.spreads.sheets import Sheet

_INCOME = re.compile(r"income|operations|earnings|profit|p ?& ?l|\bis\b", re.IGNORECASE)
# A line that each statement has, with the words by which its own sheet is named.
_STATEMENTS = {
    "total_assets": re.compile(r"bal|\bbs\b|position", re.IGNORECASE),
    "revenue": _INCOME,
    "pretax_income": _INCOME,
    "operating_cash_flow": re.compile(r"cash|\bcfs?\b", re.IGNORECASE),
}
# The ends of one period may differ this much between statements.
_DRIFT = pd.Timedelta(days=10)
_LEAST_YEAR = pd.Timedelta(days=300)
# Reported figures have few decimals. A line that has so few in its first periods was typed, and a
# later period is computed if this share of such lines has more. One or two figures show nothing.
_TYPED_DECIMALS, _FEWEST_TYPED, _COMPUTED_SHARE, _FEWEST_LONG = 3, 2, 1 / 3, 3


def statements_among(sheets: list[Sheet]) -> tuple[list[Sheet], list[Sheet]]:
    """Part one firm's spreads into those to read, the statements first, and those to leave out.

    Each statement is read from one spread a period: years before quarters, unless the balance
    sheets are by quarters, and a sheet that is named for it before others.
    A spread with none of the statements may add further lines.
    """
    chosen: list[Sheet] = []
    for line, name in _STATEMENTS.items():
        holders = [sheet for sheet in sheets if sheet.figures_of(line)]
        if any(sheet in chosen for sheet in holders):
            holders = [
                sheet for sheet in holders if sheet in chosen or sheet.file != chosen[0].file
            ]
        by_quarters = bool(chosen) and _is_interim(chosen[0])
        holders.sort(key=lambda sheet: not name.search(sheet.name or ""))
        holders.sort(key=lambda sheet: _is_interim(sheet) != by_quarters)
        covered: set[pd.Timestamp] = set()
        for sheet in holders:
            ends = sheet.figures_of(line).keys()
            # Another file may go on where one ends. Another sheet of a file must not overlap it.
            is_apart = not covered or max(ends) < min(covered) or min(ends) > max(covered)
            adds = ends - covered if sheet.file != holders[0].file else is_apart
            if adds and _is_interim(sheet) == _is_interim(holders[0]):
                covered |= ends
                chosen += [] if sheet in chosen else [sheet]
    n_statements = len(chosen)
    places = {(sheet.file, sheet.name) for sheet in chosen}
    others = [sheet for sheet in sheets if sheet not in chosen]
    repeats = [sheet for sheet in others if any(map(sheet.figures_of, _STATEMENTS))]
    # In a workbook of many views, a line elsewhere may be adjusted, or a rate of growth.
    has_views = any((sheet.file, sheet.name) not in places for sheet in repeats)
    are_interim = {_is_interim(sheet) for sheet in chosen or sheets}
    for sheet in (sheet for sheet in others if _is_interim(sheet) in are_interim):
        if (sheet.file, sheet.name) in places or not (has_views or sheet in repeats):
            chosen.append(sheet)
        elif valued := [label for label in sheet.lines if line_of(label) == "market_value"]:
            chosen.append(replace(sheet, cells=sheet.cells[valued], lines=valued, doubtful=[]))
    dated = [_dated_like(sheet, chosen[0]) for sheet in chosen]
    # A further spread adds lines to the statements' periods, and no periods of its own.
    known = {end for sheet in dated[: n_statements or None] for end in sheet.cells.index}
    dated = [replace(sheet, cells=sheet.cells[sheet.cells.index.isin(known)]) for sheet in dated]
    dated = [sheet for sheet in dated if len(sheet.cells)]
    return dated, [sheet for sheet in sheets if sheet not in chosen]


def computed_periods(cells: pd.DataFrame) -> pd.Index:
    """Find the last periods of a model, in which lines that were typed before have long decimals.

    `cells` has a firm's figures as text, with a row for each period in order.
    """
    lines = cells[[label for label in cells if line_of(label)]]
    figures = lines.apply(pd.to_numeric, errors="coerce").to_numpy(float)
    is_given = np.abs(figures) > 0
    is_long = is_given & ~np.isclose(figures, figures.round(_TYPED_DECIMALS), rtol=1e-12, atol=0)
    was_typed = (is_given & ~is_long)[:_FEWEST_TYPED].all(axis=0)
    n_long, n_given = is_long[:, was_typed].sum(axis=1), is_given[:, was_typed].sum(axis=1)
    n_reported = np.flatnonzero(n_long < _COMPUTED_SHARE * n_given).max(initial=-1) + 1
    is_shown = n_long[n_reported:].sum() >= _FEWEST_LONG
    return cells.index[n_reported if is_shown else len(cells) :]


def _is_interim(sheet: Sheet) -> bool:
    """Tell a run of quarters or halves. Two columns may be a quarter and the year before it."""
    gaps = sheet.cells.index.sort_values().to_series().diff().dropna()
    is_trailing = re.search(r"\b[tl]tm\b", sheet.name or "", re.IGNORECASE)
    return len(gaps) > 1 and bool(is_trailing or gaps.median() < _LEAST_YEAR)


def _dated_like(sheet: Sheet, first: Sheet) -> Sheet:
    """Give a spread the first one's date for each period that it dates a little otherwise."""
    known = first.cells.index
    has_bare_years = sheet.cells.index.is_year_end.all() and not known.is_year_end.any()

    def same(end: pd.Timestamp) -> pd.Timestamp:
        last = end + pd.offsets.MonthEnd(0) if end.day == 1 else end  # Excel dates "Mar 2023" so.
        near = (
            known[known.year == end.year]
            if has_bare_years
            else known[(abs(known - end) <= _DRIFT) | (known == last)]
        )
        return near[0] if len(near) == 1 else end

    cells = sheet.cells.rename(index=same)
    return replace(sheet, cells=cells) if cells.index.is_unique else sheet
