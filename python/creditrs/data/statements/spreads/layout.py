"""Cutting a sheet into blocks, each with one column of labels and one row of periods."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

import pandas as pd

from creditrs.data import vendors
from creditrs.data.statements.spreads.periods import (
    EVENT,
    EVENTS,
    YEAR,
    period_headed,
    period_of,
    period_within,
)
from creditrs.data.statements.spreads.relative import with_relative_periods_dated
from creditrs.data.statements.spreads.sections import line_of
from creditrs.reading.numbers import is_missing, is_number

TextRows = list[list[str]]

FEWEST_LINES = 2
# A column with so many different words, after an empty one, starts another table.
_FEWEST_WORDS = 3
# Labels are looked for in so many rows. Figures begin within so many under their periods.
_MOST_ROWS, _NEAR_ROWS = 1000, 8
# A row of periods has one among its first so many cells.
_MOST_CELLS = 12
_WORD = re.compile(r"[^\W\d_]{2}|\w&\w")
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


def n_lines(labels: Iterable[str]) -> int:
    """Count the lines named. Operating cash flow is enough, as some statements have no other."""
    lines = set(map(line_of, labels)) - {None}
    return max(len(lines), FEWEST_LINES * ("operating_cash_flow" in lines))


def has_amounts(row: list[str], labels: int) -> bool:
    """Tell a row with a number that can be no period."""
    return any(cell and _is_amount(cell) for cell in row[labels + 1 :])


def tables_on(grid: TextRows) -> list[tuple[TextRows, int]]:
    """Part tables that stand side by side, and give the position of each one's labels."""
    columns = list(zip(*grid[:_MOST_ROWS], strict=True))
    words = [{cell for cell in set(column) if _is_word(cell)} for column in columns]
    counts = list(map(n_lines, words))
    if not any(counts):
        return []
    grid, best = with_relative_periods_dated(grid), counts.index(max(counts))
    has_figures = [
        j != best and sum(is_number(cell) for cell in column if cell) > len(words[j])
        for j, column in enumerate(columns)
    ]
    runs = [
        list(run) for has, run in groupby(range(len(words)), has_figures.__getitem__) if not has
    ]
    starts: dict[int, list[int] | None] = {}
    for run in runs:
        if n_lines(word for j in run for word in words[j]) >= FEWEST_LINES:
            starts[run[0] if starts else 0] = run
        elif (
            starts and not any(columns[run[0]]) and any(len(words[j]) >= _FEWEST_WORDS for j in run)
        ):
            starts[run[0]] = None
    tables = []
    for start, end in pairwise([*starts, len(columns)]):
        if labelled := starts[start]:
            main = _main_labels(labelled, counts, words)
            rows = [row[start:end] for row in _with_labels_gathered(grid, labelled, main)]
            tables.append((_with_labels_unwrapped(rows, main - start), main - start))
    return [table for table in tables if _is_spread(*table)]


def _is_spread(rows: TextRows, labels: int) -> bool:
    """Tell rows of lines from a table with a row for each figure, which has a column of periods."""
    lines = [row for row in rows[:_MOST_ROWS] if row[labels]]
    near = range(len(rows[0]))[: labels + _NEAR_ROWS]
    is_dated = len(lines) > _NEAR_ROWS and any(
        all(period_of(row[j]) for row in lines[1:]) for j in near
    )
    return not is_dated and n_lines(row[labels] for row in rows) >= FEWEST_LINES


def _is_word(cell: str) -> bool:
    return bool(_WORD.search(cell)) and not (is_missing(cell) or is_number(cell) or period_of(cell))


def _is_amount(cell: str) -> bool:
    return is_number(cell) and not period_of(cell)


def _main_labels(run: list[int], counts: list[int], words: list[set[str]]) -> int:
    """Choose the one of adjoining columns of text that names the most lines."""
    best = max(run, key=counts.__getitem__)
    # Bloomberg gives a field's code beside its label, and the label is the better guide.
    are_codes = sum("_" in word for word in words[best]) > 1
    return next((j for j in run if are_codes and counts[j] >= FEWEST_LINES), best)


def _with_labels_gathered(grid: TextRows, run: list[int], main: int) -> Iterator[list[str]]:
    """Move the labels that are indented by columns into the `main` one."""
    heads = list(zip(*takewhile(lambda row: not has_amounts(row, main), grid), strict=True))
    others = [j for j in run if j != main and not (heads and vendors.firm_column(heads[j]))]
    for row in grid:
        found = [] if row[main] else [j for j in others if _is_word(row[j])]
        if found and not period_headed(row[found[0]]):
            source = next((j for j in found if line_of(row[j])), found[0])
            swapped = list(row)
            swapped[main], swapped[source] = row[source], ""
            yield swapped
        else:
            yield row


def _with_labels_unwrapped(rows: TextRows, labels: int) -> TextRows:
    """Join a label that runs on into the next row, which then starts in lower case as few do."""
    runs_on = [at for at, row in enumerate(rows) if at and row[labels][:1].islower()]
    if _FEWEST_WORDS * len(runs_on) > sum(bool(row[labels]) for row in rows):
        return rows
    for first, second in ((rows[at - 1], rows[at]) for at in runs_on):
        if first[labels] and not any(first[labels + 1 :]) and not first[labels].endswith(":"):
            joined = f"{first[labels]} {second[labels]}"
            if line_of(joined) or not (line_of(first[labels]) or line_of(second[labels])):
                first[labels], second[labels] = "", joined
    return rows


def blocks_in(rows: TextRows, labels: int) -> list[Block]:
    """Cut a table at each row of periods. A section or a firm may have such a row of its own."""
    if not (headers := _header_rows(rows, labels)):
        rows = [row if line_of(row[labels]) else _with_serials_as_dates(row) for row in rows]
        headers = _header_rows(rows, labels)
    return _cut(rows, labels, {at: rows[at] for at in headers})


def blocks_dated_by_titles(rows: TextRows, labels: int, titles: list[str]) -> list[Block]:
    """Cut a table of one period at each title that dates it, or else date it by `titles`."""
    rows = [*([text, *[""] * (len(rows[0]) - 1)] for text in titles), *rows]
    headers = {}
    for is_lines, group in groupby(range(len(rows)), lambda at: has_amounts(rows[at], labels)):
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
        last = headers[-1] if headers else None
        cells = [cell for cell in rows[at][labels + 1 :] if cell]
        if len(cells) == 1 and cells[0].isdecimal() and rows[at][labels] and at and is_line[at - 1]:
            continue  # One amount that looks like a year.
        is_next = last is not None and not any(is_line[last:at])
        if last is None or _is_new_header(
            rows[at], labels, periods[at], periods[last], is_line[at - 1] or at - 1 == last
        ):
            if not is_next:
                headers.append(at)
            elif len(periods[at]) >= len(periods[headers[-1]]) and not line_of(rows[at][labels]):
                headers[-1] = at
        elif is_next and not line_of(rows[at][labels]) and len(periods[at]) > len(periods[last]):
            headers[-1] = at
    return [at for at in headers if any(is_line[at + 1 :])]


def _periods_in(row: list[str], labels: int) -> set[str]:
    """Give the periods that a row may head its columns with."""
    cells = [cell for cell in row[labels + 1 :] if cell]
    if not any(map(period_headed, cells[:_MOST_CELLS])):
        return set()
    # A model's years may count on for centuries.
    cells = [
        cell
        for earlier, cell in pairwise(["", *cells])
        if period_of(cell)
        or not (
            len(earlier) == len("2100") and earlier.isdecimal() and cell == str(int(earlier) + 1)
        )
    ]
    n_amounts = sum(map(_is_amount, cells))
    if n_amounts * _FEWEST_WORDS > len(cells) - n_amounts or EVENTS.search(row[labels]):
        return set()
    found = {period for cell in cells if (period := period_headed(cell))}
    if n_amounts:  # A stray number may stand beside a run of periods.
        return found if len(found) >= _FEWEST_WORDS and _is_series(cells) else set()
    n_dated = sum(bool(period_headed(cell)) for cell in cells)
    is_remark = EVENT.search(row[labels]) or not any(map(period_of, cells))
    return set() if n_dated == 1 and is_remark else found


def _is_series(cells: list[str]) -> bool:
    """Tell periods from amounts that look like years, which would not follow one another."""
    years = [int(cell[:4]) for cell in cells if is_number(cell) and period_of(cell)]
    return len(years) != 1 and all(abs(later - year) == 1 for year, later in pairwise(years))


def _is_new_header(
    row: list[str], labels: int, own: set[str], last: set[str], follows_line: bool
) -> bool:
    """Tell a further row of periods from a line, or from a remark that has a date."""
    if own == last or line_of(row[labels]):
        return own == last
    if len(own) == 1:
        return len(last) == 1 and not any(map(is_number, row[labels + 1 :]))
    cells = [cell for cell in row[labels + 1 :] if cell]
    may_be_line = follows_line and row[labels] and all(map(is_number, cells)) and not own & last
    return own <= last or last <= own or (_is_series(cells) and not may_be_line)


def _with_serials_as_dates(row: list[str]) -> list[str]:
    """Spell a row of Excel's day numbers as dates, if each is the last day of a month."""
    numbers = [cell for cell in row if is_number(cell)]
    if not all(re.fullmatch(r"[34]\d{4}", cell) for cell in numbers):
        return row
    days = {cell: _DAY_ZERO + pd.Timedelta(days=int(cell)) for cell in numbers}
    if not all(day.is_month_end for day in days.values()):
        return row
    return [f"{days[cell]:%Y-%m-%d}" if cell in days else cell for cell in row]
