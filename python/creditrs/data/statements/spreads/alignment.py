"""Putting each figure under its period, where a file has it a column or two away.

A row of periods may lack the cell above the labels. A table from a report has currency signs,
brackets and the numbers of notes in cells of their own, or parts and totals in two columns. Rows
with as many figures as there are periods then show which columns belong to which.
"""

import re
from collections import Counter
from dataclasses import replace
from statistics import median

from creditrs.data.statements.spreads.blocks import Block, TextRows
from creditrs.data.statements.spreads.figures import DASH, to_numbers
from creditrs.data.statements.spreads.periods import period_headed, period_of
from creditrs.data.statements.spreads.sums import wholes_of
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.numbers import is_number

_SIGN = Pattern(r"(US|R)?[$€£¥₹₩]")
_NOTE = Pattern(r"[1-9]\d?")
_GROUP, _THOUSAND = Pattern(r"\d{3}(\.\d+)?"), 1000
# A column whose figures are usually under this share of their rows' largest has notes or shares.
_MINOR = 0.02
# A line seldom changes by this factor between periods.
_UNLIKE = 5
_SAMPLE, _SELDOM = 60, 1 / 3


def aligned(block: Block, name: str) -> Block:
    """Move the figures of a block into the columns of their periods."""
    block = _with_merged_cells_joined(block)
    first, width = block.labels + 1, len(block.header)
    places = [j for j in range(first, width) if period_headed(block.header[j])]
    rows = [row for row in block.body if row[block.labels] and any(map(is_number, row[first:]))]
    corner = block.header[block.labels]
    is_shifted = (period_of(corner) or corner.upper() in ("TTM", "LTM")) and not block.header[-1]
    unheaded = [j for j in range(first, width) if not block.header[j]]
    if not any(is_number(row[j]) for row in rows for j in unheaded):
        return block
    _refuse_split_figures(rows, block.header, name)
    minor = _minor_columns(rows[:_SAMPLE], first)
    columns = [j for j in sorted({*places, *unheaded}) if j not in minor]
    n_figures = median(len(_filled(row, columns)) for row in rows)
    if n_figures == len(columns) == len(places) + 1 and not is_shifted:
        columns = _adding_up(rows, columns, len(places)) or columns
    filled = [_after_note(row, _filled(row, columns), len(places)) for row in rows]
    usual = Counter(map(len, filled)).most_common(1)[0][0]
    if is_shifted and usual == len(places) + 1:
        return aligned(replace(block, header=["", *block.header[:-1]]), name)
    if usual > len(places) and minor >= {*places}:  # What looked like a heading is a title.
        return replace(block, body=[])
    if usual != len(places) or all(own == places for own in filled if len(own) == usual):
        return block
    votes = Counter(
        pair for own in filled if len(own) == usual for pair in zip(own, places, strict=True)
    )
    homes = dict(pair for pair, _ in reversed(votes.most_common()))
    return replace(block, body=[_moved(row, columns, places, homes) for row in block.body])


def has_one_period(block: Block) -> bool:
    """Tell a block whose lines mostly have one figure, so that a title can date it."""
    rows = [row for row in block.body if any(map(is_number, row[block.labels + 1 :]))]
    minor = _minor_columns(rows[:_SAMPLE], block.labels + 1)
    columns = [j for j in range(block.labels + 1, len(block.header)) if j not in minor]
    return bool(rows) and median(len(_filled(row, columns)) for row in rows) == 1


def _with_merged_cells_joined(block: Block) -> Block:
    """Join a bracket to its figure, and a cell that a web page merged to its copy."""
    header, body = list(block.header), [list(row) for row in block.body]
    for j in range(len(header) - 1, block.labels + 1, -1):
        for row in (
            row for row in body if row[j] in (")", ")%", "%") and row[j - 1][-1:].isdigit()
        ):
            row[j - 1], row[j] = row[j - 1] + row[j], ""
        if header[j] and header[j] == header[j - 1] and _are_one_column(body, j):
            header[j] = ""
            for row in body:
                row[j - 1 : j + 1] = [next(filter(_is_figure, (row[j], row[j - 1])), ""), ""]
    for row in body:
        row[block.labels + 1 :] = ["" if _SIGN.fullmatch(c) else c for c in row[block.labels + 1 :]]
    return replace(block, header=header, body=body)


def _are_one_column(body: TextRows, j: int) -> bool:
    """Tell a column and the one before it that share one set of figures between them.

    One has the currency signs, or else the parts of which the other has the sums.
    """
    pairs = [[cell for cell in row[j - 1 : j + 1] if _is_figure(cell)] for row in body]
    if any(_SIGN.fullmatch(row[j - 1]) for row in body) and all(len({*x}) < 2 for x in pairs):
        return True
    counts = Counter(map(len, pairs))
    has_both = all(any(_is_figure(row[at]) for row in body) for at in (j - 1, j))
    return has_both and counts[2] < _SELDOM * counts[1]


def _is_figure(cell: str) -> bool:
    return bool(cell) and (is_number(cell) or bool(DASH.fullmatch(cell)))


def _filled(row: list[str], columns: list[int]) -> list[int]:
    return [j for j in columns if _is_figure(row[j]) and "%" not in row[j]]


def _after_note(row: list[str], filled: list[int], n_periods: int) -> list[int]:
    """Pass over the number of a note, which makes one figure too many and is far the smallest."""
    if len(filled) != n_periods + 1 or not _NOTE.fullmatch(row[filled[0]]):
        return filled
    note, *sizes = (_size(row[j]) for j in filled)
    return (
        filled[1:] if _UNLIKE * note < min(sizes) and max(sizes) < _UNLIKE * min(sizes) else filled
    )


def _size(cell: str) -> float:
    """Give about the size of a figure, whichever its decimal mark."""
    whole = re.sub(r"[.,](\d{1,2}|\d{4,})\D*$", "", cell)
    return float(re.sub(r"\D", "", whole) or 0) if is_number(cell) else 0.0


def _minor_columns(rows: TextRows, first: int) -> set[int]:
    """Find the columns of notes, codes and shares."""
    shares: dict[int, list[float]] = {}
    for row in rows:
        sizes = {j: _size(row[j]) for j in range(first, len(row)) if is_number(row[j])}
        for j, size in sizes.items() if any(sizes.values()) else ():
            shares.setdefault(j, []).append(size / max(sizes.values()))
    return {j for j, own in shares.items() if median(own) < _MINOR}


def _adding_up(rows: TextRows, columns: list[int], n_periods: int) -> list[int]:
    """Find the columns that have sums, if there is one for each period. Account codes have none."""
    wholes = (
        wholes_of(to_numbers([row[j] for row in rows])[:, None], [False] * len(rows))
        for j in columns
    )
    n_sums = [len(set(each.tolist()) - {-1}) for each in wholes]
    found = [j for j, n in zip(columns, n_sums, strict=True) if 2 * n > max(n_sums) > 1]
    return found if len(found) == n_periods else []


def _moved(
    row: list[str], columns: list[int], places: list[int], homes: dict[int, int]
) -> list[str]:
    """Move a row's figures: in their order if it has all, and else as other rows' go."""
    own = _after_note(row, _filled(row, columns), len(places))
    if not own:
        return row
    targets = dict(zip(own, places, strict=True)) if len(own) == len(places) else homes
    moved = ["" if j in columns or j in places else cell for j, cell in enumerate(row)]
    for j in (j for j in own if j in targets):
        moved[targets[j]] = row[j]
    return moved


def _refuse_split_figures(rows: TextRows, header: list[str], name: str) -> None:
    """Refuse a CSV that has ``1,234`` without quotes, so that rows are longer than the header."""
    end = max(j for j, cell in enumerate(header) if cell) + 1
    longer = [[*filter(is_number, row)] for row in rows if any(row[end:])]
    are_groups = all(_size(cell) < _THOUSAND for cells in longer for cell in cells)
    are_groups &= any(_size(cells[0]) < _size(cells[-1]) * _MINOR for cells in longer if cells)
    end_in_groups = all(cells and _GROUP.fullmatch(cells[-1]) for cells in longer)
    # A heading that is shifted leaves every row one cell longer, and no more.
    if are_groups and end_in_groups and any(any(row[end + 1 :]) for row in rows):
        raise InputError(
            f"The rows of {name!r} have more figures than it has periods. Put quotes around "
            "numbers that contain commas, or head every column."
        )
