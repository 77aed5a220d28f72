"""From a table's columns to the standard items: of trailing years, in one unit, and complete."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from creditrs.credit.formulas import Program, names_in
from creditrs.credit.items import COMPLETION, IDENTITIES, IMPLIED_INTEREST, ITEMS, LINES
from creditrs.data.statements.columns import column_values, resolved
from creditrs.data.statements.flows import Flows
from creditrs.data.statements.headers import VENDORS, stated_unit
from creditrs.data.statements.ratios import is_empty, respelled
from creditrs.data.statements.section import Statements
from creditrs.reading.numbers import as_numbers

# The column in which a table says what one unit of its amounts is worth.
AMOUNTS_IN = "amounts_in"

Lines = dict[str, np.ndarray]


def read_lines(frame: pd.DataFrame, section: Statements, flows: Flows) -> Lines:
    """Read each line that has figures, in the file's unit, and as of a year if it is a flow."""
    of_rows = None
    if AMOUNTS_IN in frame and section.amounts_in and not section.is_derived:
        of_rows = np.nan_to_num(as_numbers(frame[AMOUNTS_IN]) / section.amounts_in, nan=1.0)
    lines = {}
    for line in section.items:
        known = None
        for source in section.sources(line):
            values, factor = column_values(frame, source), _factor(line, source, section)
            if factor is not None:
                values = values if factor == 1 else values * factor
            elif of_rows is not None:
                values = values * of_rows
            values = flows.of_years(values, line, source)
            if known is not None:
                # A line that was renamed is often 0 under the name that a year does not use.
                added = np.nan_to_num(values) * (LINES[line].adds_up | (known == 0))
                values = np.where(np.isnan(known), values, known + added)
            known = values
        if known is not None and (not is_empty(known) or line in _blank_is_nil(section)):
            lines[line] = known
    return lines


def completed(lines: Lines, section: Statements, index: pd.Index) -> pd.DataFrame:
    """Return the items that the lines give or imply, in the unit that the section asks for."""
    program = Program(np.full(len(index), -1))
    for line, values in lines.items():
        program.add_column(line, values)
    _complete(program, section)
    names = [name for name in ITEMS if name in program]
    return pd.DataFrame(program.run(names).T, index, names, copy=False)


def define_items(program: Program, section: Statements, columns: Collection[str]) -> None:
    """Define the items of a yearly row in a program that holds these of the file's columns.

    This is `read_lines` and `completed` for other languages than ours. Each column stays under
    its name with ``@`` before it.
    """
    for column in columns:
        program.define(f"@{column}", repr(column))
    for line in LINES:
        if line in program:
            program.define(line, "0 / 0")
        for source in section.sources(line):
            if found := resolved(columns, source):
                formula = respelled(found[0], {k: repr(f"@{v}") for k, v in found[1].items()})
                value = f"({formula}) * {_factor(line, source, section) or 1}"
                program.define("#source", value)
                both = f"total({line}, '#source')"
                either = f"first({both} + nil({line}), {line}, '#source')"
                program.define(line, both if LINES[line].adds_up else either)
    _complete(program, section)


def _complete(program: Program, section: Statements) -> None:
    for line, witness in _blank_is_nil(section).items():
        if line in program:
            program.fill(line, f"0 * ({witness})")
    for step in VENDORS[section.vendor].corrections.items() if section.vendor else ():
        program.define(*step)
    for step in () if section.is_derived else COMPLETION:
        if not (section.leaves_gaps and step is IMPLIED_INTEREST):
            program.define(*step)
    for name in ITEMS if section.factor != 1 else ():
        program.define(name, f"{name} * {section.factor!r}")


def _factor(line: str, source: str, section: Statements) -> float | None:
    """Return what brings a source to the file's unit, if that does not depend on the row."""
    if line == "share_price":
        return 1.0
    return unit / (section.amounts_in or 1) if (unit := stated_unit(source)) else None


def _blank_is_nil(section: Statements) -> Mapping[str, str]:
    return VENDORS[section.vendor].blank_is_nil if section.vendor else {}


def origins(lines: Lines, section: Statements, items: pd.DataFrame) -> dict[str, str]:
    """Say for each item which columns it came from, or by which identity."""
    said = {
        line: (" + " if LINES[line].adds_up else " or ").join(map(repr, section.sources(line)))
        for line in lines
    }
    program = Program(np.full(0, -1))
    for line in lines:
        program.define(line, "1")
    for item, formula in IDENTITIES:
        if program.fill(item, formula):
            said.setdefault(item, _in_columns(formula, said))
    given = (item for item in items if not is_empty(items[item].to_numpy()))
    if "interest" in lines and ((items["interest"] > 0) & ~(np.abs(lines["interest"]) > 0)).any():
        said["interest"] += ", or else by an identity such as ebit - pretax_income"
    return {item: said.get(item, "0 without debt, or else ebit - pretax_income") for item in given}


def _in_columns(formula: str, sources: dict[str, str]) -> str:
    """Spell an identity for a reader: parts by their columns, and without those that are absent."""
    names = names_in(formula)
    known = [name for name in names if name in sources]
    if formula.startswith("total("):
        formula = " + ".join(known)
    for name in names:
        if name not in known:
            formula = re.sub(rf" [-+] optional\({name}\)|optional\({name}\) \+ ", "", formula)
    formula = re.sub(r"optional\((\w+)\)", r"\1", formula)
    return re.sub(r"\w+", lambda m: m[0] if m[0] in ITEMS else sources.get(m[0], m[0]), formula)
