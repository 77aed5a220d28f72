"""Reading what a spec gives as a line's source: a column, or a formula on columns."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.formulas import Program, names_in
from creditrs.data.statements.headers import unmarked
from creditrs.errors import InputError
from creditrs.reading.headers import first_of, named_column
from creditrs.reading.numbers import as_numbers


def resolved(headers: Any, text: str) -> tuple[str, dict[str, str]] | None:
    """Spell a source as a formula, with the column of each name in it. None if one is lacking."""
    if text in headers:
        return repr(text), {text: text}
    labels = {unmarked(name): name for name in reversed(list(headers)) if isinstance(name, str)}
    labels |= {name: name for name in headers}
    # The terms of a sum need no quotes.
    for formula in (repr(text), text, " + ".join(repr(term.strip()) for term in text.split("+"))):
        with suppress(InputError):
            names = [text] if formula == repr(text) else names_in(formula)
            if names and all(name in labels or first_of(labels, [name]) for name in names):
                return formula, {n: labels[named_column(labels, n, "an item")] for n in names}
    return None


def columns_read(headers: Any, text: str) -> list[str]:
    """List the columns that a source reads. There are none if the table lacks one of them."""
    found = resolved(headers, text)
    return list(found[1].values()) if found else []


def column_values(frame: pd.DataFrame, text: str) -> np.ndarray:
    """Read a source that the table has as numbers."""
    if text in frame:
        return as_numbers(frame[text])
    formula, columns = resolved(frame.columns, text) or ("", {})
    values = {name: as_numbers(frame[column]) for name, column in columns.items()}
    return evaluate([formula], values, len(frame))[0]


def evaluate(formulas: list[str], columns: dict[str, np.ndarray], n_rows: int) -> np.ndarray:
    """Give each formula a row of its values, which are missing if the columns do not allow it."""
    program = Program(np.full(n_rows, -1))
    for name, values in columns.items():
        program.add_column(name, values)
    names = [f"#{number}" for number in range(len(formulas))]
    for name, formula in zip(names, formulas, strict=True):
        if not program.define(name, formula):
            program.define(name, "0 / 0")
    return program.run(names)
