"""What a table of statements says of its currency and unit, and which columns are mere amounts."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from creditrs.credit.formulas import Program
from creditrs.credit.items import (
    BALANCE,
    BOTH_SIDES,
    BOUNDS,
    EXCESSES,
    IMPOSSIBLE,
    ITEMS,
    LIABILITIES,
    NO_MINORITY,
    TOLERANCE,
    UNITS_DIFFER,
)
from creditrs.credit.ratios import find_ratio
from creditrs.data.panel import take
from creditrs.data.roles import is_group, why_not_input
from creditrs.data.statements.amounts import Lines
from creditrs.data.statements.columns import columns_read, evaluate
from creditrs.data.statements.flows import FLOW_MONTHS, Flows
from creditrs.data.statements.headers import SOME_DOLLAR, VENDORS
from creditrs.data.statements.rows import StatementRows
from creditrs.data.statements.section import Statements
from creditrs.data.statements.spreads import Spread
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.headers import first_of, words
from creditrs.reading.numbers import as_numbers

_CURRENCIES = ("currency", "curcd", "curcdq", "iso currency code", "reported currency", "crncy",
               "reporting currency", "currency code", "ccy", "币种")  # fmt: skip
UNUSED, _YUAN = "unused", ("RMB", "人民币")
_PER_SHARE = Pattern(r"\b(per share|shares|eps|dps)\b|每股")
# Nearly every number in a vendor's file of statements is an amount. Its mnemonics and codes have
# no underscore, but for the prices and factors that end in _c and _f.
_ADDED_BY_USER = Pattern(r"^[a-z\d]+_[a-z\d_]{2,}$", re.IGNORECASE)
# No firm grows or shrinks like this in one period, but a change from thousands to millions does.
_LARGEST_JUMP = 300
# A column is an amount if it is too large for a ratio, or if it follows the firm's size.
_LARGEST_RATIO, _FOLLOWS_SIZE = 10_000, 0.5
_SAMPLE = 5000
_UNBALANCED = "the balance sheet does not balance"
_CORRECT_IT = "correct the figure, or name the right column with `items`"
# A cash flow statement ends with the cash.
_IN_FLOWS = {"cash", *(name for name, item in ITEMS.items() if item.is_flow)}

# For each reason, a mask of the rows that it holds for.
Marks = dict[str, np.ndarray]


def currency_column(frame: pd.DataFrame) -> str | None:
    """Find the column that states each row's currency."""
    return first_of(frame.columns, _CURRENCIES)


def distinct_currencies(stated: Iterable[object]) -> list[str]:
    """List each currency once. A bare dollar sign agrees with any dollar, such as CAD."""
    spelled = (str(each).strip().upper() for each in stated)
    codes = list(dict.fromkeys("CNY" if code in _YUAN else code for code in spelled if code))
    has_dollar = any(code.endswith("D") for code in codes)
    return [code for code in codes if not (code == SOME_DOLLAR and has_dollar)]


def review(
    rows: StatementRows, flows: Flows, lines: Lines, items: pd.DataFrame
) -> tuple[Marks, Marks, list[str], str]:
    """Return the rows to leave out, those in doubt, notes on them, and one on the balance."""
    notes = []
    if (flows.is_part_year & ~flows.is_scaled).any():
        outcome = "were turned into trailing years"
        if not flows.is_completed.any():
            outcome = "are left out, since no rows make up a whole year: add the annual statements"
        notes.append(
            f"Flows of less than a year {outcome}. If they cover a year already, add a column "
            f"{FLOW_MONTHS!r} of 12."
        )
    if flows.is_scaled.any():
        notes.append(
            f"Flows were scaled to twelve months in {_some(rows, flows.is_scaled)}. If they "
            f"cover the year to date, say so in a column {FLOW_MONTHS!r}."
        )
    if flows.is_interim.any():
        notes.append(
            f"Statements between a firm's yearly ones are left out: {_some(rows, flows.is_interim)}"
            f". To use them, add a column {FLOW_MONTHS!r} with the months that each row covers."
        )
    notes += _unit_notes(items, rows)
    figures = {str(name): values.to_numpy() for name, values in items.items()}
    unfit = {"falls between two yearly statements": flows.is_interim}
    if "total_assets" in figures and flows.is_part_year.any():
        balances = [values for name, values in figures.items() if name not in _IN_FLOWS]
        has_none = np.logical_and.reduce([np.isnan(values) for values in balances])
        unfit["part of a year with no balance sheet"] = flows.is_part_year & has_none
    if "total_liabilities" not in lines and "noncurrent_liabilities" in lines:
        lines = lines | {"total_liabilities": evaluate([LIABILITIES], lines, len(items))[0]}
    excess = evaluate([BALANCE], lines, len(items))[0]
    if "liabilities_and_equity" in lines:
        excess = np.where(np.isnan(excess), evaluate([BOTH_SIDES], lines, len(items))[0], excess)
    is_off = excess > 0
    if rows.section.vendor and lines.keys().isdisjoint(["minority_interest", "total_equity"]):
        is_off &= ~(evaluate([NO_MINORITY], lines, len(items))[0] < 0)
    doubts = {_UNBALANCED: is_off} if is_off.any() else {}
    doubts |= _failing(IMPOSSIBLE | EXCESSES, lines, len(items))
    balance = _balance_note(excess, rows)
    for fault, marked in _failing(IMPOSSIBLE | BOUNDS | UNITS_DIFFER, figures, len(items)).items():
        doubts[fault] = marked | doubts.get(fault, False)
    for fault, marked in doubts.items():
        fate = "Such a row is left out" if fault in IMPOSSIBLE else "Its ratios are in doubt"
        advice = "give all amounts in one unit" if fault in UNITS_DIFFER else _CORRECT_IT
        note = f"In {_some(rows, marked)}, {fault}. {fate}: {advice}."
        notes.append(balance if fault == _UNBALANCED else note)
    unfit |= {fault: doubts.pop(fault) for fault in IMPOSSIBLE if fault in doubts}
    if len(items) and np.logical_or.reduce([*unfit.values()]).all():
        raise InputError(" ".join(["No row can be used.", *notes]))
    return unfit, doubts, notes, balance


def _failing(checks: dict[str, str], figures: Lines, n_rows: int) -> Marks:
    """Mark the rows that fail each check that some row fails. Most files fail none of them."""
    program = Program(np.full(n_rows, -1))
    for name, values in figures.items():
        program.add_column(name, values)
    program.define("any", "0")
    tried = [name for name, formula in checks.items() if program.define(name, formula)]
    for name in tried:
        program.define("any", f"total(any, positive({name!r}))")
    if not program.run(["any"]).any():
        return {}
    marks = zip(tried, program.run(tried) > 0, strict=True)
    return {name: marked for name, marked in marks if marked.any()}


def _balance_note(excess: np.ndarray, rows: StatementRows) -> str:
    """Say whether the balance sheets balance."""
    n_checked, is_off = np.isfinite(excess).sum(), excess > 0
    if not n_checked:
        return "The balance cannot be checked: no row states assets, liabilities and equity."
    if not is_off.any():
        return f"The balance sheet balances in all {n_checked:,} rows that state both sides."
    return (
        f"The balance sheet does not balance in {is_off.sum():,} of {n_checked:,} rows, such as "
        f"{rows.name_of(int(is_off.argmax()))}: assets differ from liabilities and equity by more "
        f"than {TOLERANCE:.0%}. Look for a mistyped figure, or a line such as minority interests "
        "that neither includes."
    )


def _some(rows: StatementRows, marked: np.ndarray) -> str:
    first = rows.name_of(int(marked.argmax()))
    return f"{marked.sum():,} rows, such as {first}" if marked.sum() > 1 else first


def _unit_notes(items: pd.DataFrame, rows: StatementRows) -> list[str]:
    """Warn of total assets that cannot all be in one unit."""
    size = first_of(items.columns, ["total_assets", "revenue"])
    if size and "market_value" in items:
        times = (items["market_value"] / items[size]).median()
        if times > _LARGEST_JUMP or times < 1 / _LARGEST_JUMP:
            return [
                f"Market value is {times:.2g} times {size.replace('_', ' ')}, so they seem to be "
                "in different units, and the ratios of valuation are in doubt. State the unit in "
                "the headers, as in 'Revenue (millions)'."
            ]
    if size != "total_assets":
        return []
    assets = items["total_assets"].where(items["total_assets"] > 0).to_numpy()
    growth = assets / take(assets, rows.panel.previous)
    jumps = (growth > _LARGEST_JUMP) | (growth < 1 / _LARGEST_JUMP)
    note = (
        f"Total assets change more than {_LARGEST_JUMP}-fold within one period in "
        f"{_some(rows, jumps)}. Sizes are wrong unless every amount is in one unit and currency."
    )
    return [note] if jumps.any() else []


def fates(rows: StatementRows, section: Statements) -> dict[str, str]:
    """Say what became of each line of a spread: used, part of one that is, or unused."""
    table = rows.table
    used: dict[str, str] = {}
    if not isinstance(table, Spread):
        return {}
    for line in section.items:
        for source in section.sources(line):
            used |= dict.fromkeys(columns_read(table.frame.columns, source), line)

    def fate(label: str) -> str:
        whole, seen = label, set()
        while whole not in used and whole in table.wholes and whole not in seen:
            seen.add(whole)
            whole = table.wholes[whole]
        if whole not in used:
            return UNUSED
        return f"gives {used[whole]}" if whole == label else f"part of {whole!r}"

    return {label: fate(label) for label in table.lines if label in table.frame}


def other_amounts(rows: StatementRows, section: Statements, items: pd.DataFrame) -> list[str]:
    """List the columns that are amounts or share counts, and so are no inputs."""
    frame, long_names = rows.table.frame, rows.table.long_names
    sample = slice(None, None, len(frame) // _SAMPLE + 1)
    size = first_of(items.columns, ["total_assets", "revenue"])
    sizes = None if size is None else items[size].iloc[sample]
    named = {*section.columns(frame.columns), *section.passed_over}
    named.update(getattr(rows.table, "wholes", ()))
    is_coded = section.vendor is not None and VENDORS[section.vendor].code is not None

    def is_amount(name: str) -> bool:
        if name in named:
            return True
        if frame[name].dtype.kind not in "fiu" or name in (section.firm_code, section.period_end):
            return False
        long_name = long_names.get(name, "")
        if _PER_SHARE.search(words(f"{name} {long_name}")):
            return True
        if ratio := find_ratio(name, long_name):
            return ratio.is_size
        values = frame[name].iloc[sample]
        if why_not_input(values, None, False) or (is_group(name) and not (values <= 0).any()):
            return False
        if is_coded and not _ADDED_BY_USER.search(str(name)):
            return True
        return _is_large_or_follows(as_numbers(values), sizes)

    return [name for name in frame.columns if is_amount(name)]


def _is_large_or_follows(values: np.ndarray, sizes: pd.Series | None) -> bool:
    is_given = np.abs(values) > 0
    magnitudes = np.abs(values[is_given])
    if not len(magnitudes):
        return False
    if np.median(magnitudes) > _LARGEST_RATIO:
        return True
    if sizes is None:
        return False
    pairs = pd.DataFrame({"value": magnitudes, "size": sizes.to_numpy()[is_given]})
    return bool(pairs.corr("spearman").iloc[0, 1] > _FOLLOWS_SIZE)
