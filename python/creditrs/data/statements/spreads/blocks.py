"""Cutting a table into blocks, each under one row of periods."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

import pandas as pd

from creditrs.data.statements.spreads.periods import (
    COMPARISON,
    EVENT,
    EVENTS,
    FORECAST,
    YEAR,
    period_headed,
    period_of,
    period_within,
)
from creditrs.data.statements.spreads.sections import line_of
from creditrs.patterns import Pattern
from creditrs.reading.date_forms import full_year, with_short_years
from creditrs.reading.numbers import is_number

TextRows = list[list[str]]

FEWEST_LINES = 2
# A row of periods has one among its first so many cells, and so many for each other number.
_MOST_CELLS, _PERIODS_A_STRAY = 12, 3
_AROUND_A_YEAR = Pattern(
    r"(?P<before>\D*?)(?P<year>2,?[05]\d\d|(?<=')\d\d)(?P<after>\.00|\D*(\[\d\])?)"
)
_SERIAL, _FEW_DAYS = Pattern(r"[34]\d{4}"), 2
_DAY_ZERO = pd.Timestamp(1899, 12, 30)


@dataclass(frozen=True)
class Block:
    """The rows under one row of periods.

    Attributes
    ----------
    above : list of rows
        The titles, and any further headings.
    header : list of str
        The periods.
    body : list of rows
        The lines, down to the next block's titles.
    labels : int
        The position of the column that names the lines.
    """

    above: TextRows
    header: list[str]
    body: TextRows
    labels: int

    @property
    def below(self) -> TextRows:
        """The rows between the periods and the first figures."""
        return list(takewhile(lambda row: not has_amounts(row, self.labels), self.body))

    @property
    def footer(self) -> list[str]:
        """The remarks that follow the last figures, each alone in its row."""
        rows = takewhile(lambda row: not has_amounts(row, self.labels), reversed(self.body))
        return ["".join(row) for row in rows if sum(map(bool, row)) == 1][::-1]


def n_lines(labels: Iterable[str]) -> int:
    """Count the lines named. Operating cash flow is enough, as some statements have no other."""
    lines = set(map(line_of, labels)) - {None}
    return max(len(lines), FEWEST_LINES * ("operating_cash_flow" in lines))


def has_amounts(row: list[str], labels: int) -> bool:
    """Tell a row with a number that can be no period."""
    return any(cell and _is_amount(cell) for cell in row[labels + 1 :])


def _is_amount(cell: str) -> bool:
    return is_number(cell) and not period_of(cell)


def blocks_in(rows: TextRows, labels: int) -> list[Block]:
    """Cut a table at each row of periods. A section or a firm may have such a row of its own."""
    rows = [_with_serials_as_dates(row) if _may_be_days(row, labels) else row for row in rows]
    if not (headers := _header_rows(rows, labels)):
        rows = [row if line_of(row[labels]) else _with_hidden_periods(row) for row in rows]
        headers = _header_rows(rows, labels)
    return _cut(rows, labels, {at: rows[at] for at in headers})


def blocks_dated_by_titles(rows: TextRows, labels: int, titles: list[str]) -> list[Block]:
    """Cut a table of one period at each title that dates it, or else date it by `titles`."""
    rows = [*([text, *[""] * (len(rows[0]) - 1)] for text in titles), *rows]
    headers = {}
    # An amount may look like a year.
    are_lines = [bool(row[labels]) and any(map(is_number, row[labels + 1 :])) for row in rows]
    for is_lines, group in groupby(
        range(len(rows)), lambda at: are_lines[at] or has_amounts(rows[at], labels)
    ):
        texts = {} if is_lines else {at: " ".join(filter(None, rows[at])) for at in group}
        dated = {at: period_within(text) for at, text in texts.items() if not EVENT.search(text)}
        if found := [(not YEAR.fullmatch(date), at, date) for at, date in dated.items() if date]:
            _, at, date = max(found)
            headers[at] = [*[""] * labels, texts[at], date, *[""] * (len(rows[0]) - labels - 2)]
    return _cut(rows, labels, headers) if len(rows[0]) > labels + 1 else []


def _cut(rows: TextRows, labels: int, headers: dict[int, list[str]]) -> list[Block]:
    starts: list[int] = []
    for earlier, at in pairwise([-1, *headers]):
        titles = takewhile(lambda row: not has_amounts(row, labels), rows[earlier + 1 : at][::-1])
        starts.append(at - len(list(titles)) if starts else 0)
    return [
        Block(rows[start:at], header, rows[at + 1 : end], labels)
        for (at, header), (start, end) in zip(
            headers.items(), pairwise([*starts, len(rows)]), strict=True
        )
    ]


def _header_rows(rows: TextRows, labels: int) -> list[int]:
    """Find the rows of periods that have figures under them.

    Of several with no figures between, as years above last days, the fullest and last is taken.
    """
    periods = [_periods_in(row, labels) for row in rows]
    is_line = [not own and has_amounts(row, labels) for row, own in zip(rows, periods, strict=True)]
    headers: list[int] = []
    for at in (at for at, own in enumerate(periods) if own):
        row, own, last = rows[at], periods[at], periods[headers[-1]] if headers else set()
        # Amounts may look like years, where a line could stand.
        is_among_lines = at > 0 and (is_line[at - 1] or at - 1 in headers[-1:])
        are_numbers = all(map(is_number, filter(None, row[labels + 1 :])))
        may_be_line = bool(is_among_lines and are_numbers and row[labels])
        is_next = bool(headers) and not any(is_line[headers[-1] : at])
        is_alike = bool(headers) and row[labels] == rows[headers[-1]][labels] != ""
        if is_alike and not is_next and len(own) == len(last) and not line_of(row[labels]):
            headers.append(at)
            continue
        if may_be_line and not own & last and (headers or len(own) == 1):
            continue
        if is_next and len(own) >= len(last) and not line_of(row[labels]):
            headers[-1] = at
        elif not headers or (not is_next and _is_further(row, labels, own, last)):
            headers.append(at)
    return [at for at in headers if any(is_line[at + 1 :])]


def _periods_in(row: list[str], labels: int) -> set[str]:
    """Give the periods that a row may head its columns with."""
    cells = [cell for cell in row[labels + 1 :] if cell]
    if not any(map(period_headed, cells[:_MOST_CELLS])) or EVENTS.search(row[labels]):
        return set()
    cells = [cell for earlier, cell in pairwise(["", *cells]) if not _is_far_year(earlier, cell)]
    dated, n_amounts = [*filter(None, map(period_headed, cells))], sum(map(_is_amount, cells))
    if n_amounts:  # A stray number may stand beside a run of periods.
        is_run = len(dated) >= _PERIODS_A_STRAY * n_amounts and _is_series(cells)
        return set(dated) if is_run else set()
    is_remark = EVENT.search(row[labels]) or not any(map(period_of, cells))
    return set() if len(dated) == 1 and is_remark else set(dated)


def _is_far_year(earlier: str, cell: str) -> bool:
    """Tell a year to which a model counts on, though it is too late or short for a date."""
    is_next = re.fullmatch(r"\d{4}|[23]\d", earlier) and cell == str(int(earlier) + 1)
    return bool(is_next) and not period_of(cell)


def _is_series(cells: list[str]) -> bool:
    """Tell periods from amounts that look like years, which would not follow one another."""
    years = [int(cell[:4]) for cell in cells if is_number(cell) and period_of(cell)]
    return len(years) != 1 and all(abs(later - year) == 1 for year, later in pairwise(years))


def _is_further(row: list[str], labels: int, own: set[str], last: set[str]) -> bool:
    """Tell a further row of periods from a line, or from a remark that has a date."""
    if own == last or line_of(row[labels]):
        return own == last
    if len(own) == 1:
        return len(last) == 1 and not any(map(is_number, row[labels + 1 :]))
    return own <= last or last <= own or _is_series(row[labels + 1 :])


def _with_hidden_periods(row: list[str]) -> list[str]:
    """Spell as periods what only a whole row of them shows to be: ``23-Mar``, or ``2023.12``."""
    numbers = [cell for cell in row if is_number(cell)]
    if len(numbers) > 1 and all(re.fullmatch(r"20\d\d\.(0[369]|12)", cell) for cell in numbers):
        return [cell.replace(".", "/") if cell in numbers else cell for cell in row]
    return with_short_years(_with_serials_as_dates(_with_counted_years(row)))


def _with_counted_years(row: list[str]) -> list[str]:
    """Spell as years a run of headings that differ only in one, such as ``A2022`` and ``A2023``."""
    found = {cell: parts for cell in row if (parts := _AROUND_A_YEAR.fullmatch(cell))}
    around = {(parts["before"], parts["after"]) for parts in found.values()}
    years = [full_year(parts["year"].replace(",", "")) for parts in found.values()]
    steps = {later - year for year, later in pairwise(years)}
    if len(around) != 1 or steps not in ({1}, {-1}):
        return row
    text = " ".join(around.pop()).lower()
    if COMPARISON.search(text) or EVENT.search(text) or FORECAST.search(text):
        return row
    spelled = dict(zip(found, map(str, years), strict=True))
    return [spelled.get(cell, cell) for cell in row]


def _may_be_days(row: list[str], labels: int) -> bool:
    """Tell a row with too many of Excel's day numbers for all to end a month by chance."""
    return sum(map(bool, map(_SERIAL.fullmatch, row))) > _FEW_DAYS and not line_of(row[labels])


def _with_serials_as_dates(row: list[str]) -> list[str]:
    """Spell a row of Excel's day numbers as dates, if each is the last day of a month."""
    numbers = [cell for cell in row if is_number(cell)]
    if not all(map(_SERIAL.fullmatch, numbers)):
        return row
    days = {cell: _DAY_ZERO + pd.Timedelta(days=int(cell)) for cell in numbers}
    if not all(day.is_month_end for day in days.values()):
        return row
    return [f"{days[cell]:%Y-%m-%d}" if cell in days else cell for cell in row]
