"""From financial statements to ratios.

1. `files` opens what is no plain table, with `sec` for company facts and `spreads` for spreads.
2. `mapping` finds each line's columns: `headers` reads one header, and `recognition` a table's.
3. `rows` finds each row's firm and period, and `periods` puts them in order.
4. `amounts` gives the standard items, with `flows` for trailing years. `checks` questions them.
5. `ratios` computes the ratios, and `derived` holds the result.

`derivation` runs these steps, and is what a model keeps. `derive` lays the result out for users.
"""

from creditrs.data.statements.derivation import Derivation
from creditrs.data.statements.files import open_files
from creditrs.data.statements.mapping import holds_statements

__all__ = ["Derivation", "holds_statements", "open_files"]
