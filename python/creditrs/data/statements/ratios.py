"""Computing the table's ratios, and the user's own, from the standard items."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from creditrs.credit.formulas import Program, names_in
from creditrs.credit.items import ITEMS
from creditrs.credit.ratios import RATIOS
from creditrs.credit.ratios.table import SUBTOTALS
from creditrs.errors import InputError
from creditrs.reading.headers import first_of, hint, match_columns, named_column
from creditrs.reading.numbers import as_numbers

COMPUTED = {name: ratio for name, ratio in RATIOS.items() if ratio.formula and not ratio.is_size}
SIZES = tuple(name for name, ratio in RATIOS.items() if ratio.formula and ratio.is_size)
MAX_DEFINED = 200


def standard_ratios(items: pd.DataFrame, year_before: np.ndarray) -> pd.DataFrame:
    """Compute each ratio that the items allow in at least one row."""
    program = _program(items, year_before)
    names = [name for name in COMPUTED if name in program]
    ratios = pd.DataFrame(program.run(names).T, items.index, names, copy=False)
    empty = [name for name in names if is_empty(ratios[name].to_numpy())]
    for name in empty:
        del ratios[name]  # Unlike `drop`, this copies no other column.
    return ratios


def defined_ratios(
    define: Mapping[str, str],
    items: pd.DataFrame,
    frame: pd.DataFrame,
    year_before: np.ndarray,
    factor: float,
) -> pd.DataFrame:
    """Compute the user's formulas, each of which may read the ones before it.

    The items have been multiplied by `factor`. Other columns have not, so a formula that reads one
    takes the items in the file's own unit too.
    """
    programs = {False: _program(items, year_before), True: _program(items / factor, year_before)}
    ratios: dict[str, np.ndarray] = {}
    for name, formula in define.items():
        # "EBITDA" is the item, of the trailing year, even where a column has that header.
        standard = [*ratios, *ITEMS, *SUBTOTALS, *COMPUTED]
        meant = {read: match_columns(standard, [read]).get(read) for read in names_in(formula)}
        program = programs[None in meant.values()]
        for read, known in meant.items():
            if known is not None and known in program:
                program.define(read, repr(known))
            elif first_of(frame.columns, [read]):
                program.add_column(read, as_numbers(frame[named_column(frame.columns, read, name)]))
            elif known is None:
                raise InputError(
                    f"The formula of {name!r} reads {read!r}, which is no item, ratio or column. "
                    + hint([*ITEMS, *frame.columns], read)
                )
        is_allowed = program.define(name, formula)
        ratios[name] = program.run([name])[0] if is_allowed else np.full(len(items), np.nan)
        for either in programs.values():
            either.add_column(name, ratios[name])
    return pd.DataFrame(ratios, items.index)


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


def _program(items: pd.DataFrame, year_before: np.ndarray) -> Program:
    program = Program(year_before)
    for name, values in items.items():
        program.add_column(str(name), values.to_numpy())
    # As at WRDS. A loss on negative revenue would otherwise be a positive margin.
    program.define("revenue", "positive(revenue)")
    for name, formula in SUBTOTALS.items():
        program.define(name, formula)
    for name, ratio in COMPUTED.items():
        program.define(name, ratio.formula)
    if "revenue" in items:
        program.add_column("revenue", items["revenue"].to_numpy())
    return program
