"""Choosing among a firm's spreads, where summaries, notes and quarters repeat its statements."""

import math
import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from creditrs.credit.items import LINES
from creditrs.data.statements.headers import is_in_cash_flow
from creditrs.data.statements.spreads.sections import line_of
from creditrs.data.statements.spreads.sheets import Sheet
from creditrs.patterns import Pattern

_INCOME = Pattern(r"income|operations|earnings|profit|p ?& ?l|\bis\b", re.IGNORECASE)
# A line that each statement has, with the words by which its own sheet is named.
_STATEMENTS = {
    "total_assets": Pattern(r"bal|\bbs\b|position", re.IGNORECASE),
    "revenue": _INCOME,
    "pretax_income": _INCOME,
    "operating_cash_flow": Pattern(r"cash|\bcfs?\b", re.IGNORECASE),
}
_OF_PARENT = Pattern(
    r"stand.?alone|unconsolidated|parent (company|only)|母公司|별도", re.IGNORECASE
)
# The ends of one period may differ this much between statements.
_DRIFT = pd.Timedelta(days=10)
# A spread that names under this share of the lines of the fullest is a summary.
_FULL = 0.6
# One that names so many lines more than an earlier one comes before it.
_FEW_LINES = 2
# Figures are the same if their logarithms to the base 1,000 differ by less than this.
_SAME = 1e-4
_PER_CENT, _RESTATED = 100, 0.02


def statements_among(sheets: list[Sheet]) -> tuple[list[Sheet], list[Sheet]]:
    """Part one firm's spreads into those to read, the statements first, and those to leave out.

    A spread with none of the statements may add lines that they lack.
    """
    if len(sheets) == 1:
        return sheets, []
    if own := _of_the_parent_alone(sheets):
        chosen, left_out = statements_among([sheet for sheet in sheets if sheet not in own])
        return chosen, left_out + own
    chosen = []
    by_quarters = _are_quarters_fuller(sheets)
    for line in _STATEMENTS:
        holders = _holders(line, sheets, chosen, by_quarters)
        chosen += [sheet for sheet in holders if sheet not in chosen]
    n_statements = len(chosen)
    places = {(sheet.file, sheet.name) for sheet in chosen}
    others = [sheet for sheet in sheets if sheet not in chosen]
    repeats = [sheet for sheet in others if any(map(sheet.figures_of, _STATEMENTS))]
    # A cash flow statement repeats the profit, and its own total may have an unknown label.
    if not any(sheet.figures_of("operating_cash_flow") for sheet in chosen):
        is_named = _STATEMENTS["operating_cash_flow"].search
        repeats = [sheet for sheet in repeats if not is_named(sheet.name or "")]
    # In a workbook of many views, a line elsewhere may be adjusted, or a rate of growth.
    has_views = any((sheet.file, sheet.name) not in places for sheet in repeats)
    are_interim = {sheet.is_interim for sheet in chosen or sheets}
    for sheet in (sheet for sheet in others if sheet.is_interim in are_interim):
        if (sheet.file, sheet.name) in places or not (has_views or sheet in repeats):
            chosen.append(sheet)
        elif valued := [label for label in sheet.lines if line_of(label) == "market_value"]:
            chosen.append(replace(sheet, cells=sheet.cells[valued], lines=valued, doubtful=[]))
    # A statement that gives its last days dates those that give only years.
    first = min(chosen[: n_statements or None], key=_vagueness)
    dated = [_dated_like(sheet, first) for sheet in chosen]
    statements = dated[: n_statements or None]
    further = [_with_new_lines(sheet, statements) for sheet in dated[len(statements) :]]
    read = statements + [sheet for sheet in further if len(sheet.cells)]
    return read, [sheet for sheet in sheets if sheet not in chosen]


def is_of_parent(sheet: Sheet) -> bool:
    """Tell a spread that is named as the parent company's own, without its group."""
    return bool(
        _OF_PARENT.search(f"{sheet.name or (sheet.file and sheet.file.stem)} {sheet.title}")
    )


def _of_the_parent_alone(sheets: list[Sheet]) -> list[Sheet]:
    """Find the spreads of the parent company, if the group's balance sheet is there too."""
    own = list(filter(is_of_parent, sheets))
    is_of_group = any(sheet.figures_of("total_assets") for sheet in sheets if sheet not in own)
    return own if is_of_group else []


def agree(one: Sheet, other: Sheet, line: str) -> bool:
    """Tell whether two spreads give a line the same figure in some period, in whichever unit."""
    pairs = product(one.figures_of(line).items(), other.figures_of(line).items())
    times = [abs(x / y) for (end, x), (its, y) in pairs if x and y and end.year == its.year]
    thousands = [math.log(each, 1000) for each in times]
    same = [round(each) for each in thousands if abs(each - round(each)) < _SAME]
    return 0 in same or len(same) > 1


def _are_quarters_fuller(sheets: list[Sheet]) -> bool:
    """Tell whether quarters have the balance sheets and years do not, or else more statements."""
    years, quarters = (
        [any(s.figures_of(line) for s in sheets if s.is_interim == kind) for line in _STATEMENTS]
        for kind in (False, True)
    )
    return not years[0] and (quarters[0] or sum(quarters) > sum(years))


def _holders(line: str, sheets: list[Sheet], chosen: list[Sheet], by_quarters: bool) -> list[Sheet]:
    """Choose the spreads of the statement that has a line, one a period.

    A full statement comes before a summary. Then comes one that is `chosen` already, and then one
    that is named for it.
    """
    holders = [sheet for sheet in sheets if sheet.figures_of(line)]
    sizes = {sheet: _n_lines_like(sheet, line) for sheet in holders}
    kind = [sheet for sheet in holders if sheet.is_interim == by_quarters] or holders
    most = max(map(sizes.__getitem__, kind), default=0)
    least = _FULL * most

    def rank(sheet: Sheet) -> tuple[bool, ...]:
        is_named = _STATEMENTS[line].search(sheet.name or "")
        is_second = sizes[sheet] < most - _FEW_LINES and not is_named
        return (
            sizes[sheet] < least,
            sheet not in chosen,
            not is_named,
            len(sheet.cells) == 1,
            is_second,
        )

    taken: list[Sheet] = []
    covered: set[pd.Timestamp] = set()
    for sheet in sorted(kind, key=rank):
        ends = _dated_like(sheet, taken[0] if taken else sheet).figures_of(line).keys()
        if taken and sheet.file == taken[0].file:
            # Another sheet of a file goes on where one ends, or goes further back than it.
            is_apart = max(ends) < min(covered) or min(ends) > max(covered)
            is_longer = not ends <= covered and any(_goes_on(each, sheet, line) for each in taken)
            is_longer &= max(ends) <= max(covered) or len(ends) <= len(covered)
            adds = sizes[sheet] >= least and (is_apart or is_longer)
        else:
            adds = not ends <= covered
        if adds:
            taken.append(sheet)
            covered |= ends
    return taken


def _goes_on(statement: Sheet, sheet: Sheet, line: str) -> bool:
    """Tell more periods of a statement from a table, as of segments, that defines it otherwise."""
    ours, theirs = statement.figures_of(line), _dated_like(sheet, statement).figures_of(line)
    ratios = [abs(ours[end] / theirs[end]) for end in ours if ours[end] and theirs.get(end)]
    is_steady = not ratios or math.isclose(min(ratios), max(ratios), rel_tol=_RESTATED)
    is_same_form = 2 * len({*statement.lines} & {*sheet.lines}) > len(statement.lines)
    return agree(statement, sheet, line) and (is_steady or is_same_form)


def _n_lines_like(sheet: Sheet, line: str) -> int:
    """Count a spread's lines that are flows if `line` is one, and otherwise its balances."""
    named = {*map(line_of, sheet.amounts)}
    return sum(LINES[each].is_flow == LINES[line].is_flow for each in named if each)


def _with_new_lines(sheet: Sheet, statements: list[Sheet]) -> Sheet:
    """Keep of a further spread the amounts that the statements lack, in their periods."""
    known = {end for each in statements for end in each.cells.index}
    totals = [
        x for each in statements for line in _STATEMENTS for x in each.figures_of(line).values()
    ]
    is_large = any(total > _PER_CENT for total in totals)
    # A model may have a cash flow statement for its forecasts alone.
    reported = [
        each for each in statements if each.cells.index.min() <= statements[0].cells.index.min()
    ]
    given = {_family(label) for each in reported for label in each.lines} - {None}
    passed = [
        label
        for label in sheet.lines
        if (_family(label) in given and not is_in_cash_flow(label))
        or (is_large and label in sheet.amounts and 0 < np.nanmax(np.abs(sheet.amounts[label])) < 1)
    ]
    cells = sheet.cells[sheet.cells.index.isin(known)].drop(columns=passed)
    return replace(sheet, cells=cells, lines=[label for label in sheet.lines if label in cells])


def _family(label: str) -> str | None:
    """Name a label's line, with the borrowings of a balance sheet as its debt."""
    line = line_of(label)
    return "debt" if line and LINES[line].adds_up else line


def _vagueness(sheet: Sheet) -> tuple[bool, bool]:
    return _has_bare_years(sheet), bool(sheet.cells.index.is_year_start.all())


def _has_bare_years(sheet: Sheet) -> bool:
    """Tell years that have no day. Excel holds one as the first of January, if as a date."""
    ends = sheet.cells.index
    return bool(ends.is_year_end.all() or ends.is_year_start.all())


def _dated_like(sheet: Sheet, first: Sheet) -> Sheet:
    """Give a spread the first one's date for each period that it dates a little otherwise."""
    known = first.cells.index
    if sheet.cells.index.isin(known).all():
        return sheet
    has_bare_years = _has_bare_years(sheet) and not first.is_interim

    def same(end: pd.Timestamp) -> pd.Timestamp:
        last = end + pd.offsets.MonthEnd(0) if end.day == 1 else end  # Excel dates "Mar 2023" so.
        near = (
            known[known.year == end.year]
            if has_bare_years
            else known[(abs(known - end) <= _DRIFT) | (known == last)]
        )
        if has_bare_years and not len(near) and not _has_bare_years(first):
            nearest = known[abs(known - end).argmin()]
            return nearest + pd.DateOffset(years=end.year - nearest.year)
        return near[0] if len(near) == 1 else end

    cells = sheet.cells.rename(index=same)
    return replace(sheet, cells=cells) if cells.index.is_unique else sheet
