"""The largest tables that are read. Each limit is checked before the table is held in memory."""

from creditrs.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 500_000_000
MAX_BYTES = 4 * 2**30
# A workbook's cells pass through Python objects, which cost several times as much.
MAX_WORKBOOK_CELLS = 50_000_000
MAX_WORKBOOK_BYTES = 2**30
# So do those of JSON and of a web page.
MAX_DOCUMENT_BYTES = 2**28


def check(count: int, limit: int, what: str) -> None:
    """Refuse a count above its limit."""
    if count > limit:
        raise InputError(
            f"It has more than {limit:,} {what}, which is the limit. "
            "Export fewer rows or columns, and delete stray cells outside the table."
        )


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    check(rows, MAX_ROWS, "rows")
    check(columns, MAX_COLUMNS, "columns")
    check(rows * columns, MAX_CELLS, "cells")
