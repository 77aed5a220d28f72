"""The analyst's spread: items in rows and periods in columns.

`tidying` and `rearranging` give a sheet the usual form, `layout` finds the tables on it, `blocks`
cuts them at each row of periods, and `alignment` puts the figures under those. `sheets` reads each
block: its columns by `headings`, `periods`, `days`, `relative` and `captions`, and its rows by
`grouping`, `figures`, `sections` and `sums`. `owners` decides whose each is, and `firms` makes one
table of what `selection` and `forecasts` keep.
"""

from creditrs.data.statements.spreads.firms import Spread, stack
from creditrs.data.statements.spreads.owners import is_statement_name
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
