"""Computing the table's ratios, and the user's own, from the standard items."""

import ast
from collections.abc import Mapping
from copy import deepcopy

import numpy as np
import pandas as pd

from creditrs.credit.formulas import Program, names_in, parse
from creditrs.credit.items import ITEMS
from creditrs.credit.ratios import RATIOS
from creditrs.credit.ratios.table import SUBTOTALS
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.headers import first_of, hint, match_columns, named_column
from creditrs.reading.numbers import as_numbers

COMPUTED = {name: ratio for name, ratio in RATIOS.items() if ratio.formula and not ratio.is_size}
SIZES = tuple(name for name, ratio in RATIOS.items() if ratio.formula and ratio.is_size)
MAX_DEFINED = 200
# A market value of this many times a firm's size is in another unit than its statements.
_MARKET_VALUE_IN_UNIT = (
    "market_value + 0 * positive(1e4 * first(total_assets, revenue, market_value) - market_value)"
)
_BOUNDED = Pattern(r"^bounded\((.+), (.+)\)$")
_STANDARD = (*ITEMS, *SUBTOTALS, *COMPUTED)


def compute_ratios(
    items: pd.DataFrame,
    frame: pd.DataFrame,
    year_before: np.ndarray,
    define: Mapping[str, str],
    factor: float,
    leaves_gaps: bool = False,
) -> pd.DataFrame:
    """Compute each ratio that the items allow in at least one row, and then the user's own."""
    program = Program(year_before)
    for name, values in items.items():
        program.add_column(str(name), values.to_numpy())
    for name, formula in define.items():
        for read in names_in(formula):
            is_standard = match_columns([*define, *_STANDARD], [read])
            if not is_standard and not first_of(frame.columns, [read]):
                raise InputError(
                    f"The formula of {name!r} reads {read!r}, which is no item, ratio or column. "
                    + hint([*ITEMS, *frame.columns], read)
                )
            if first_of(frame.columns, [read]):
                column = named_column(frame.columns, read, name)
                program.add_column(f"@{read}", as_numbers(frame[column]))
    define_ratios(program, define, factor, leaves_gaps)
    names = [*(name for name in COMPUTED if name in program and name not in define), *define]
    wanted = [f"={name}" if name in define else name for name in names]
    ratios = pd.DataFrame(program.run(wanted).T, items.index, names, copy=False)
    for name in [name for name in names if name not in define]:
        if is_empty(ratios[name].to_numpy()):
            del ratios[name]  # Unlike `drop`, this copies no other column.
    return ratios


def define_ratios(
    program: Program, define: Mapping[str, str], factor: float, leaves_gaps: bool = False
) -> None:
    """Define the ratios on a program's items, and the user's own under ``=`` and their names.

    A column of the file is read under ``@`` and its name. The items have been multiplied by
    `factor` and such columns have not, so a formula that reads one takes the items as they were.
    With `leaves_gaps`, a bounded quotient is a plain one.
    """
    # As at WRDS. A loss on negative revenue would otherwise be a positive margin.
    program.define("#revenue", "revenue")
    program.define("revenue", "positive(revenue)")
    program.define("#market_value", "market_value")
    program.define("market_value", _MARKET_VALUE_IN_UNIT)
    for name, formula in SUBTOTALS.items():
        program.define(name, formula)
    for name, ratio in COMPUTED.items():
        formula = _BOUNDED.sub(r"(\1) / (\2)", ratio.formula) if leaves_gaps else ratio.formula
        program.define(name, formula)
    for name in ("revenue", "market_value"):
        program.define(name, repr(f"#{name}"))
    for position, (name, formula) in enumerate(define.items()):
        earlier, meanings = list(define)[:position], {}
        # "EBITDA" is the item, of the trailing year, even where a column has that header.
        meant = {r: match_columns([*earlier, *_STANDARD], [r]).get(r) for r in names_in(formula)}
        for read, known in meant.items():
            if known in earlier:
                meanings[read] = repr(f"={known}")
            elif known is None or known not in program:
                meanings[read] = repr(f"@{read}")
            else:
                is_rescaled = None in meant.values() and known not in COMPUTED and factor != 1
                meanings[read] = f"{known} / {factor!r}" if is_rescaled else known
        if not program.define(f"={name}", respelled(formula, meanings)):
            program.define(f"={name}", "0 / 0")


def respelled(formula: str, meanings: Mapping[str, str]) -> str:
    """Put a formula in the place of each name that a formula reads."""

    class Respeller(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            match node:
                case ast.Name(name) | ast.Constant(str(name)):
                    return parse(meanings[name])
                case ast.Call(function, arguments):
                    return ast.Call(function, [*map(self.visit, arguments)], [])  # type: ignore[list-item]
            return self.generic_visit(node)

    return ast.unparse(Respeller().visit(deepcopy(parse(formula))))


def check_formulas(define: Mapping[str, str]) -> None:
    """Refuse a bad name or formula before any file is read."""
    if len(define) > MAX_DEFINED:
        raise InputError(f"`define` takes {MAX_DEFINED} formulas at most.")
    for name, formula in define.items():
        if not (isinstance(name, str) and name.strip() and isinstance(formula, str)):
            raise InputError("`define` takes a name and a formula for each ratio, both as text.")
        if name in ITEMS:
            raise InputError(f"{name} is a standard item. Give its formula with `items`.")
        names_in(formula)


def is_empty(values: np.ndarray) -> bool:
    """Tell a column without any value. Most have one among their last rows."""
    return bool(np.isnan(values[-100:]).all() and np.isnan(values).all())
