"""Parting a block by firm, where it holds the statements of several."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

from creditrs.data import vendors
from creditrs.data.statements.spreads.blocks import Block, TextRows, has_amounts, n_lines
from creditrs.data.statements.spreads.headings import may_be_firm
from creditrs.data.statements.spreads.periods import period_headed
from creditrs.data.statements.spreads.sections import line_of
from creditrs.reading.numbers import is_number

Groups = dict[str | None, TextRows]

_MAIN_LINES = {"total_assets", "revenue", "operating_cash_flow"}
# The rows under a name are a firm's, and no segment's, if they have so many lines.
_FEWEST_UNDER_A_NAME = 5
_COMPARED = 5
# Firms have labels in common, so that under this share of all are different.
_REPEATED = 0.85


def by_firm(header: list[str], body: TextRows, labels: int) -> Groups:
    """Group the rows by a column of firms, or by the names that stand above each firm's."""
    if column := vendors.firm_column(cell for j, cell in enumerate(header) if j != labels):
        names = [row[header.index(column)] for row in body]
        groups = _grouped(_with_labels_repeated(body, names, labels), names)
        # A panel of key figures beside the spread may start with the firm's name.
        owned = [{row[labels] for row in rows} - {""} for firm, rows in groups.items() if firm]
        if len(owned) < 2 or len(set().union(*owned)) < _REPEATED * sum(map(len, owned)):
            return groups
    named = [line_of(row[labels]) for row in body if has_amounts(row, labels)]
    if all(named.count(line) < 2 for line in _MAIN_LINES):
        return {None: body}
    for j in (j for j, cell in enumerate(header) if j != labels and not period_headed(cell)):
        names = [row[j] for row in body]
        if not any(map(_is_amount, names)) and _are_firms(groups := _grouped(body, names), labels):
            return groups
    groups = _grouped(body, _names_above(body, labels))
    is_full = all(
        n_lines(row[labels] for row in rows) >= _FEWEST_UNDER_A_NAME for rows in groups.values()
    )
    return groups if is_full and _are_firms(groups, labels) else {None: body}


def _with_labels_repeated(body: TextRows, names: list[str], labels: int) -> TextRows:
    """Repeat a label in the blanks below it, where each firm has a row in turn."""
    rows, counts = [list(row) for row in body], Counter(names)
    for at in range(1, len(rows)):
        if counts[names[at]] > 1 and names[at] not in ("", names[at - 1]) and not rows[at][labels]:
            rows[at][labels] = rows[at - 1][labels]
    return rows


def _is_amount(cell: str) -> bool:
    return is_number(cell) and not cell.isdecimal()


def _grouped(body: TextRows, names: list[str]) -> Groups:
    """Give each name its rows. A blank repeats the name above."""
    groups: Groups = {}
    firm = None
    for row, name in zip(body, names, strict=True):
        firm = name or firm
        if any(row):
            groups.setdefault(firm, []).append(row)
    return groups


def _names_above(body: TextRows, labels: int) -> list[str]:
    """Give each row's label if it is a heading that comes only once, unlike those of sections."""
    headings = ["" if has_amounts(row, labels) else row[labels] for row in body]
    return [text if headings.count(text) == 1 and not line_of(text) else "" for text in headings]


def _are_firms(groups: Groups, labels: int) -> bool:
    """Tell groups that each have a name and the same statements, with many of the same labels."""
    if len(groups) < 2 or not all(map(may_be_firm, groups)):
        return False
    named = [{row[labels] for row in rows} for rows in groups.values()]
    totals = [_MAIN_LINES & {*map(line_of, own)} for own in named]
    are_alike = all(
        2 * len(a & b) > min(len(a), len(b)) for a, b in combinations(named[:_COMPARED], 2)
    )
    return are_alike and all(totals)


def with_column_a_firm(block: Block) -> Block:
    """Give a title's period to each column, if firms' names head them. Else leave no rows."""
    first = block.labels + 1
    for row in block.below[::-1]:
        names = [cell for cell in row[first:] if cell]
        if len({*names}) == len(names) > 1 and all(map(may_be_firm, names)):
            periods = [block.header[first] if cell else "" for cell in row[first:]]
            header, body = block.header[:first] + periods, block.body[block.body.index(row) :]
            return replace(block, header=header, body=body)
    return replace(block, body=[])
