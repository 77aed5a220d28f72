"""Finding the tables on a sheet, and giving each one column of labels."""

from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile

from creditrs.data import vendors
from creditrs.data.statements.spreads.blocks import FEWEST_LINES, TextRows, has_amounts, n_lines
from creditrs.data.statements.spreads.periods import (
    period_headed,
    period_of,
)
from creditrs.data.statements.spreads.rearranging import rearranged
from creditrs.data.statements.spreads.relative import with_relative_periods_dated
from creditrs.data.statements.spreads.sections import line_of
from creditrs.data.statements.spreads.tidying import tidied
from creditrs.patterns import Pattern
from creditrs.reading.numbers import is_missing, is_number

# A column with so many different words, after an empty one, starts another table.
_FEWEST_WORDS = 3
# Labels are looked for in so many rows.
_MOST_ROWS = 1000
# So many lines, each with a period in one of so many columns after it, are no spread.
_MANY_LINES, _NEAR_COLUMNS = 9, 8
# Labels that run on start in lower case, if under this share of all do.
_LOWER_CASE = 1 / 3
_WORD = Pattern(r"[^\W\d_]{2}|\w&\w")


def tables_on(grid: TextRows) -> list[tuple[TextRows, int]]:
    """Part tables that stand side by side, and give the position of each one's labels."""
    grid = rearranged(tidied(grid))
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
