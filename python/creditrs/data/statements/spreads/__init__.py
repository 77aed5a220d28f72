"""The analyst's spread: items in rows and periods in columns.

`sheets` finds the spreads in a file, with the help of `headings` for their columns and `sections`
for their rows. `firms` decides whose each is, and makes one table of them.
"""

from creditrs.data.statements.spreads.firms import is_statement_name, stack
from creditrs.data.statements.spreads.sheets import Sheet, label_column, sheets_in

__all__ = ["Sheet", "is_statement_name", "label_column", "sheets_in", "stack"]
