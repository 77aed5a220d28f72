"""The analyst's spread: items in rows and periods in columns.

`sheets` finds the spreads in a file, with the help of `headings` for their columns and `sections`
and `sums` for their rows. `firms` decides whose each is, and makes one table of those that
`selection` keeps.
"""

from creditrs.data.statements.spreads.firms import Spread, is_statement_name, stack
from creditrs.data.statements.spreads.sections import line_of
from creditrs.data.statements.spreads.sheets import Sheet, label_column, sheets_in

__all__ = ["Sheet", "Spread", "is_statement_name", "label_column", "line_of", "sheets_in", "stack"]
