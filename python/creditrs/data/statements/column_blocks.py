"""Tables with periods in rows, and the same columns again for each firm.

Bloomberg's spreadsheet builder and pandas name the firm in a row of its own. Datastream names it in
each header, as in ``ACME - TOTAL ASSETS``.
"""

from collections import Counter
from itertools import permutations

from creditrs.data import vendors
from creditrs.data.statements.headers import unrepeated
from creditrs.data.statements.spreads import line_of
from creditrs.data.statements.spreads.headings import filled_to_the_right, may_be_firm
from creditrs.data.statements.spreads.periods import period_of
from creditrs.data.wide import FIRM, PERIOD_END
from creditrs.reading.grid import Row
from creditrs.reading.numbers import is_missing, is_number
from creditrs.reading.table import Table

_TOTALS = ("total_assets", "revenue")
_HEAD_ROWS, _WITHIN_HEADER = 12, " - "


def may_have_blocks(table: Table) -> bool:
    """Tell a table that names no firm in a column, and in which a total has several."""
    # Datastream heads its periods "Name".
    firm = vendors.firm_column(table.frame.columns)
    if firm and not all(period_of(str(value)) for value in table.frame[firm].dropna()):
        return False
    headers = [*map(str, table.frame.columns), *table.long_names.values()]
    names = Counter(unrepeated(header).rpartition(_WITHIN_HEADER)[2] for header in headers)
    return any(count > 1 and line_of(name) in _TOTALS for name, count in names.items())


def blocks_stacked(grid: list[Row]) -> list[Row]:
    """Put each firm's columns under the last one's. There are no rows if the grid has no blocks."""
    start = next((at for at, row in enumerate(grid[:_HEAD_ROWS]) if _is_record(row)), 0)
    if not (columns := _firms_and_fields(grid[:start])):
        return []
    body = grid[start:]
    # A block may have periods of its own. Otherwise those to its left hold.
    are_periods = [_are_periods([row[j] for row in body]) for j in range(len(columns))]
    records: dict[tuple[str, str], dict[str, str]] = {}
    dates = None
    for j, (firm, field) in enumerate(columns):
        if are_periods[j]:
            dates = j
        elif dates is not None and firm and field:
            for row in (row for row in body if row[dates] and not is_missing(row[j])):
                records.setdefault((firm, row[dates]), {}).setdefault(field, row[j])
    fields = list(dict.fromkeys(field for record in records.values() for field in record))
    rows = [[*key, *(own.get(field, "") for field in fields)] for key, own in records.items()]
    return [[FIRM, PERIOD_END, *fields], *sorted(rows, key=lambda row: row[0])] if rows else []


def _is_record(row: Row) -> bool:
    return bool(row and period_of(row[0]) and any(map(is_number, row[1:])))


def _are_periods(cells: Row) -> bool:
    filled = list(filter(None, cells))
    return bool(filled) and all(map(period_of, filled)) and len({*filled}) == len(filled) > 1


def _firms_and_fields(head: list[Row]) -> list[tuple[str, str]]:
    """Give each column its firm and field, from rows under which no firm has a total twice."""
    head = [["" if is_missing(cell) else cell for cell in row] for row in head]
    filled = list(map(filled_to_the_right, head))
    choices = [list(zip(*rows, strict=True)) for rows in permutations(filled, 2)]
    choices += [[cell.rpartition(_WITHIN_HEADER)[::2] for cell in row] for row in head]
    for columns in choices:
        totals = [(firm, field) for firm, field in columns if line_of(field) in _TOTALS]
        firms = {firm for firm, _ in totals}
        if len(firms) > 1 and len({*totals}) == len(totals) and all(map(may_be_firm, firms)):
            return [(firm, field) for firm, field in columns]
    return []
