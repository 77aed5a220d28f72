"""From financial statements to ratios.

`files` opens the layouts that are no plain table. `mapping` finds the columns of each line, `rows`
the firm and period of each row, and `amounts` the standard items, with `flows` for trailing years.
`derived` adds the ratios, and `derivation` is what a model keeps of it all.
"""

from creditrs.data.statements.derivation import Derivation
from creditrs.data.statements.derive import derive_ratios
from creditrs.data.statements.files import open_files
from creditrs.data.statements.mapping import holds_statements

__all__ = ["Derivation", "derive_ratios", "holds_statements", "open_files"]
