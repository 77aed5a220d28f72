"""Finding the tables on a sheet, and giving each one column of labels."""

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise, takewhile

from creditrs.data import vendors
from creditrs.data.statements.spreads.blocks import TextRows, has_amounts
from creditrs.data.statements.spreads.periods import (
    period_headed,
    period_of,
)
from creditrs.data.statements.spreads.relative import with_relative_periods_dated
from creditrs.data.statements.spreads.sections import line_of
from creditrs.data.statements.spreads.tidying import tidied
from creditrs.patterns import Pattern
from creditrs.reading.grid import fitted
from creditrs.reading.headers import first_of
from creditrs.reading.numbers import is_missing, is_number

FEWEST_LINES = 2
# A column with so many different words, after an empty one, starts another table.
_FEWEST_WORDS = 3
# Labels are looked for in so many rows.
_MOST_ROWS = 1000
# So many lines, each with a period in one of so many columns after it, are no spread.
_MANY_LINES, _NEAR_COLUMNS = 9, 8
# Labels that run on start in lower case, if under this share of all do.
_LOWER_CASE = 1 / 3
_WORD = Pattern(r"[^\W\d_]{2}|\w&\w")


def n_lines(labels: Iterable[str]) -> int:
    """Count the lines named. Operating cash flow is enough, as some statements have no other."""
    lines = set(map(line_of, labels)) - {None}
    return max(len(lines), FEWEST_LINES * ("operating_cash_flow" in lines))


def tables_on(grid: TextRows) -> list[tuple[TextRows, int]]:
    """Part tables that stand side by side, and give the position of each one's labels."""
    grid = _with_periods_on_top(_with_labels_first(_with_tables_turned(tidied(grid))))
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
    # The first column of each table, and its columns of labels if they name lines.
    starts: dict[int, list[int] | None] = {}
    for are_figures, group in groupby(range(len(columns)), has_figures.__getitem__):
        run = [] if are_figures else list(group)
        is_worded = any(len(words[j]) >= _FEWEST_WORDS for j in run)
        if n_lines(word for j in run for word in words[j]) >= FEWEST_LINES:
            starts[run[0] if starts else 0] = run
        elif starts and is_worded and not any(columns[run[0]]):
            starts[run[0]] = None
    tables = []
    for start, end in pairwise([*starts, len(columns)]):
        if labelled := starts[start]:
            main = _main_labels(labelled, counts, words)
            rows = [row[start:end] for row in _with_labels_gathered(grid, labelled, main)]
            tables.append((_with_labels_unwrapped(rows, main - start), main - start))
    return [table for table in tables if _is_spread(*table)]


def _with_tables_turned(grid: TextRows) -> TextRows:
    """Turn tables that stand one under another, each with its periods in rows, into spreads."""
    if len(grid) > _MOST_ROWS:
        return grid
    first = min((j for row in grid for j, cell in enumerate(row) if cell), default=0)
    is_dated = [bool(row and period_headed(row[first])) for row in grid]
    starts = [at for at in range(1, len(grid)) if is_dated[at] and not is_dated[at - 1]]
    starts = [at for at in starts if n_lines(grid[at - 1]) >= FEWEST_LINES]
    if len(starts) < 2:
        return grid
    turned: TextRows = []
    end = 0
    for start in starts:
        turned += [row[first:][:1] for row in grid[end : start - 1]]
        end = start + len(list(takewhile(bool, is_dated[start:])))
        turned += map(list, zip(*(row[first:] for row in grid[start - 1 : end]), strict=True))
    width = max(map(len, turned))
    return [fitted(row, width) for row in turned]


def _with_labels_first(grid: TextRows) -> TextRows:
    """Move labels that come after the figures, as the index in a file of pandas may."""
    columns = list(zip(*grid[:_MOST_ROWS], strict=True))
    if len(columns) < 2 or n_lines(columns[-1]) < FEWEST_LINES or not period_of(columns[-2][0]):
        return grid
    is_alone = not any(n_lines(set(column)) for column in columns[:-1])
    return [[row[-1], *row[:-1]] for row in grid] if is_alone else grid


def _with_periods_on_top(grid: TextRows) -> TextRows:
    """Move the periods up, where records were turned under a header that only numbers them."""
    numbers = [cell for cell in grid[0] if cell.isdecimal()] if grid else []
    if len(numbers) < 2 or numbers != [str(n) for n in range(len(numbers))]:
        return grid
    for at, row in enumerate(grid[:_MOST_ROWS]):
        is_named = first_of(row[:1], ["date", "end date", *vendors.PERIOD_ENDS, *vendors.YEARS])
        if is_named and all(map(period_of, row[1:])):
            return [row, *grid[1:at], *grid[at + 1 :]]
    return grid


def _is_spread(rows: TextRows, labels: int) -> bool:
    """Tell rows of lines from a table with a row for each figure, which has a column of periods."""
    lines = [row for row in rows[:_MOST_ROWS] if row[labels]]
    near = range(len(rows[0]))[: labels + _NEAR_COLUMNS]
    has_periods = any(all(period_of(row[j]) for row in lines[1:]) for j in near)
    is_dated = has_periods and len(lines) >= _MANY_LINES
    return not is_dated and n_lines(row[labels] for row in rows) >= FEWEST_LINES


def _is_word(cell: str) -> bool:
    return bool(_WORD.search(cell)) and not (is_missing(cell) or is_number(cell) or period_of(cell))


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
    if len(runs_on) > _LOWER_CASE * sum(bool(row[labels]) for row in rows):
        return rows
    for first, second in ((rows[at - 1], rows[at]) for at in runs_on):
        if first[labels] and not any(first[labels + 1 :]) and not first[labels].endswith(":"):
            joined = f"{first[labels]} {second[labels]}"
            if line_of(joined) or not (line_of(first[labels]) or line_of(second[labels])):
                first[labels], second[labels] = "", joined
    return rows
