"""From financial statements to ratios.

1. `files` opens what is no plain table, with `sec` for company facts and `spreads` for spreads.
2. `inference` writes down what a table means, as a `section` of the spec. `headers` and
   `recognition` offer columns for each line, `choice` picks among them by arithmetic, and `spans`
   finds what the flows cover. Nothing after this step guesses.
3. `derived` applies the section. `rows` places each row in its firm's history, `flows` makes
   trailing years, `amounts` the standard items and `ratios` the ratios. `checks` questions them.
4. `derive` lays the result out for users.
"""

from creditrs.data.statements.derived import DOUBT, PUBLIC_DATE, Derived, apply
from creditrs.data.statements.files import open_files
from creditrs.data.statements.inference import infer
from creditrs.data.statements.recognition import holds_statements
from creditrs.data.statements.section import Statements

__all__ = [
    "DOUBT",
    "PUBLIC_DATE",
    "Derived",
    "Statements",
    "apply",
    "holds_statements",
    "infer",
    "open_files",
]
