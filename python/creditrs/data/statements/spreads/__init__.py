"""The analyst's spread: items in rows and periods in columns.

`layout` cuts a sheet into blocks, and `alignment` puts their figures under their periods. `sheets`
reads each, with `headings`, `periods`, `relative` and `captions` for its columns, and `figures`,
`sections` and `sums` for its rows. `firms` decides whose each is, and makes one table of what
`selection` and `forecasts` keep.
"""

from creditrs.data.statements.spreads.firms import Spread, is_statement_name, stack
from creditrs.data.statements.spreads.sections import line_of
from creditrs.data.statements.spreads.sheets import Sheet, label_column, may_be_cover, sheets_in

__all__ = [
    "Sheet",
    "Spread",
    "is_statement_name",
    "label_column",
    "line_of",
    "may_be_cover",
    "sheets_in",
    "stack",
]
