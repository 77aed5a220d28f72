"""Naming a spread's rows, whose meaning may depend on where they stand and what they add up to.

A label that would mislead on its own gets its meaning in square brackets, as in
``Revolver [current borrowings]``, ``Total [total assets]`` or ``Inventories [cash flow]``.
"""

from dataclasses import dataclass

import numpy as np

from creditrs.credit.items import LINES
from creditrs.credit.vocabulary import UNKNOWN, terms
from creditrs.data.statements.headers import IN_CASH_FLOW, lists_lines, marked
from creditrs.data.statements.phrases import is_cash, is_deposit, is_investment, is_lease
from creditrs.data.statements.spreads.borrowings import Borrowings
from creditrs.data.statements.spreads.sections import (
    BALANCE,
    CURRENT,
    CURRENT_LINES,
    DEBTS,
    INCOME,
    LAST_OF_SHEET,
    NONCURRENT,
    TOTALS,
    Rows,
    line_of,
)
from creditrs.patterns import Pattern

MEMORANDUM = "a memorandum"
_SUMS_OF_SHEET = {*TOTALS, *LAST_OF_SHEET, "plant"}
_EARNED = {"retained_earnings", "net_income", "reserves_and_surplus"}
_CASH_FLOWS = {"operating_cash_flow", "capex", "dividends"}
_CASH = {"cash", "cash_at_bank", "short_term_investments"}
_PROVISIONS = Pattern("provis|r ?ü ?ckstell|rischi|avs ?ä ?ttning|voorziening|rezerwy")
_MOST_STEPS = 8
_DEDUCTED = {
    "revenue": Pattern(r"^less|returns|excise|discounts|allowances|deduct|\b(sales tax|vat|gst)"),
    "operating_cash_flow": Pattern(r"\b(tax|interest)"),
}
_REDEEMABLE = Pattern("redeem|redempt|mezzanine|temporary|convertible pref")


@dataclass(frozen=True)
class Outline:
    """What the rows of a spread are.

    Attributes
    ----------
    names : list of str
        Each row's name.
    wholes : dict
        For each row that is a part of another, the other's position.
    nil : dict
        The lines of borrowing that the spread shows to be nil, each with the position of its total.
        ``blank_debt`` among them says that short-term debt was left blank.
    doubtful : list of str
        The liabilities that are not counted as debt, and that might be.
    """

    names: list[str]
    wholes: dict[int, int]
    nil: dict[str, int]
    doubtful: list[str]


def outline(labels: list[str], figures: np.ndarray, title: str) -> Outline:
    """Read the rows of a spread together. A row without figures heads a section."""
    rows = Rows(labels, figures, title)
    borrowings = Borrowings(rows)
    names = [_name(rows, borrowings, at) for at in range(len(labels))]
    wholes = {at: int(whole) for at, whole in enumerate(rows.wholes) if whole >= 0}
    # A vendor's list says which of its lines are debt.
    if lists_lines(labels) or not TOTALS.keys() & set(rows.lines):
        return Outline(names, wholes, {}, [])
    for at in borrowings.uncounted():
        names[at] = marked(labels[at], MEMORANDUM) if line_of(names[at]) else names[at]
    for at, term in borrowings.terms.items():
        names[at] = marked(labels[at], f"{term or 'other'} borrowings")
    doubtful = borrowings.doubtful()
    # A note names these, but no firm is taken to be free of debt while one of them may be debt.
    unknown = [] if borrowings.terms else doubtful
    unclear = {rows.term(at) for at in unknown if not is_lease(rows.spoken[at])}
    taken = {*borrowings.terms.values(), *unclear}
    has_total = any(line_of(name) == "debt" for at, name in enumerate(names) if rows.lines[at])
    nil = {
        f"{term}_borrowings": total
        for term, total in rows.closed_terms().items()
        if not taken & {term, ""} and not has_total and (borrowings.terms or not borrowings.apart)
    }
    blanks = (label for label, has in zip(labels, rows.has_figures, strict=True) if not has)
    is_known = CURRENT in borrowings.terms.values() or "current_borrowings" in nil
    if not is_known and "short_term_debt" in map(line_of, blanks):
        nil["blank_debt"] = next(at for at, line in enumerate(rows.lines) if line in TOTALS)
    return Outline(names, wholes, nil, [] if has_total else [labels[at] for at in doubtful])


def _name(rows: Rows, borrowings: Borrowings, at: int) -> str:
    """Name a row, whatever it is to debt."""
    label, line = rows.labels[at], rows.lines[at]
    if not rows.has_figures[at]:
        return label
    if line and at in rows.totals:
        return marked(label or "Total", line.replace("_", " "))
    meaning = _other_meaning(rows, borrowings, at, line) if line else _meaning_by_place(rows, at)
    return marked(label, meaning) if meaning else label


def _other_meaning(rows: Rows, borrowings: Borrowings, at: int, line: str) -> str | None:
    """Say what a row is, if it is not the line that its label names."""
    statement = rows.statement_at(at)
    if statement == IN_CASH_FLOW and line == "plant" and "capex" not in rows.lines:
        return IN_CASH_FLOW if (rows.figures[at] > 0).any() else "capex"
    if statement == IN_CASH_FLOW and line not in _CASH_FLOWS | {"market_value"}:
        return IN_CASH_FLOW
    # An income statement has a minority's share of profit, and a bank's the cost of its debts.
    is_cost = line in DEBTS and rows.is_income and "total" not in rows.spoken[at]
    if is_cost or (statement == INCOME and line == "minority_interest"):
        return INCOME
    # A balance sheet has the year's profit in its equity, and all depreciation to date.
    if LINES[line].is_flow and any(rows.lines[up] in _SUMS_OF_SHEET for up in rows.above(at)):
        return _kind_of_cash(rows, at) or BALANCE
    is_kind = UNKNOWN in terms(rows.labels[at]) and line not in DEBTS  # As in "Profit - domestic".
    if _is_before_deductions(rows, at, line):
        return MEMORANDUM
    if rows.is_aside(at) or (is_kind and [rows.lines[up] for up in rows.above(at)[:1]] == [line]):
        return MEMORANDUM
    parts = {rows.lines[row] for row in rows.parts(at)}
    siblings = {rows.lines[row] for row in rows.parts(rows.wholes[at])}
    # Continental balance sheets show provisions beside the liabilities, of which they are some.
    beside = (rows.spoken[row] for row in rows.parts(rows.wholes[at]))
    if line == "total_liabilities" and any(map(_PROVISIONS.search, beside)):
        return MEMORANDUM
    if line == "equity" and "minority_interest" in parts:
        return "total equity"
    if line == "equity" and not parts and siblings & _EARNED:
        return "share capital"
    if line == "cash_at_bank" and "short_term_investments" in parts:
        return "cash"
    if line in CURRENT_LINES and rows.placed_term(at) == NONCURRENT:
        return "non-current"
    if line in DEBTS and at in borrowings.strays:
        return IN_CASH_FLOW
    return "an asset" if line in DEBTS and rows.is_asset(at) else None


def _is_before_deductions(rows: Rows, at: int, line: str) -> bool:
    """Tell a gross figure, from which a few rows lead to the net figure of the same line."""
    below = rows.lines[at + 1 : at + _MOST_STEPS]
    if line not in _DEDUCTED or line not in below:
        return False
    net = at + 1 + below.index(line)
    is_smaller = np.nansum(rows.figures[net]) < np.nansum(rows.figures[at])
    return is_smaller and any(map(_DEDUCTED[line].search, rows.spoken[at + 1 : net]))


def _meaning_by_place(rows: Rows, at: int) -> str | None:
    """Name a row whose label says too little, by the sum that it is a part of."""
    return _kind_of_cash(rows, at) or _beside_equity(rows, at) or _financing(rows, at)


def _kind_of_cash(rows: Rows, at: int) -> str | None:
    """Name the cash, deposits and securities among the assets."""
    label = rows.labels[at]
    if _CASH & {rows.lines[up] for up in rows.above(at)}:
        return None
    parts = {rows.lines[row] for row in rows.parts(at) if np.nan_to_num(rows.figures[row]).any()}
    if parts == {"cash_at_bank", "bank_balances"}:
        return "cash"
    if is_investment(label) and _is_current_asset(rows, at):
        is_only = not any(
            line == "short_term_investments" and _is_current_asset(rows, row)
            for row, line in enumerate(rows.lines)
        )
        return "short term investments" if is_only else None
    if is_deposit(label) and _is_current_asset(rows, at):
        return "bank deposits"
    if is_cash(label) and rows.is_asset(at) and rows.is_in_sheet(at):
        named = (row for row, line in enumerate(rows.lines) if line in {"cash", "cash_at_bank"})
        is_only = not any(map(rows.is_in_sheet, named)) and rows.placed_term(at) != NONCURRENT
        return "cash at bank" if is_only else None
    return None


def _beside_equity(rows: Rows, at: int) -> str | None:
    """Name the claims that are neither liabilities nor the parent's equity."""
    siblings = {rows.lines[row] for row in rows.parts(rows.wholes[at])}
    if not siblings & {"equity", "total_equity"} or not rows.is_in_sheet(at):
        return None
    if _REDEEMABLE.search(rows.spoken[at]):
        is_only = "total_liabilities" in siblings and "mezzanine_equity" not in siblings
        return "mezzanine equity" if is_only and np.nansum(rows.figures[at]) > 0 else None
    is_minority = {*terms(rows.labels[at])} - {UNKNOWN} == {"minority"}
    return "minority interest" if is_minority and "minority_interest" not in siblings else None


def _financing(rows: Rows, at: int) -> str | None:
    """Name the net interest that lies between EBIT and pretax income."""
    siblings = {rows.lines[row] for row in rows.parts(rows.wholes[at])}
    if "ebit" not in siblings or "interest" in rows.lines:
        return None
    is_paid = rows.lines[rows.wholes[at]] == "pretax_income" and np.nanmedian(rows.figures[at]) < 0
    is_named = {"interest", "finance"} & {*terms(rows.labels[at])}
    return "net interest income" if is_paid and is_named else None


def _is_current_asset(rows: Rows, at: int) -> bool:
    """Tell a row that adds up to the current assets, or stands in a list of them."""
    if totals := [rows.lines[up] for up in rows.above(at) if rows.lines[up] in TOTALS]:
        return totals[0] == "current_assets"
    total = rows.total_of(at)
    if total is None or rows.lines[total] != "current_assets" or rows.parts(total):
        return False
    openers = {"noncurrent_assets", "cash_at_bank"}
    return bool(openers & {*rows.lines[:at]}) or rows.headings[at] == "current assets"
