"""Saying what a reading lacks, and which unused lines might have given it."""

import re
from collections.abc import Collection

from creditrs.credit.items import DEBTS, KEY_ITEMS, LINES, ODDITIES
from creditrs.credit.vocabulary import terms
from creditrs.data.statements.checks import UNUSED, fates
from creditrs.data.statements.choice import CAME_FIRST, NOT_SHOWN
from creditrs.data.statements.columns import evaluate
from creditrs.data.statements.derived import Derived
from creditrs.data.statements.headers import any_match
from creditrs.data.statements.phrases import is_borrowing, is_lease
from creditrs.data.statements.recognition import holds_amounts, likeliest
from creditrs.data.statements.rows import StatementRows
from creditrs.data.statements.section import Statements
from creditrs.errors import setting
from creditrs.reading.headers import words

# The lines whose labels may also give a key item.
_KIN = {
    "debt": DEBTS,
    "cash": ("cash", "cash_at_bank", "closing_cash"),
    "equity": ("equity", "total_equity"),
}
_LENT_OR_A_FLOW = r"advance|due from|\bto\b|prepay|loss|gain|repurchas|payment|change|\b(net|per)\b"
_INTEREST = [[kind, cost] for kind in ("interest", "finance") for cost in ("expense", "cost")]
_LISTED, _SAMPLE = 3, 5000


def gap_notes(derived: Derived, found: Collection[str]) -> list[str]:
    """Say what a reading lacks or is odd in. It has `found` these items."""
    section = derived.section
    notes = _lacking(derived.rows, found) + _close_calls(section) + _overruled(section)
    return notes + _unshown(section) + _half_given(derived) + _odd(derived)


def _overruled(section: Statements) -> list[str]:
    """Name an operating profit that its sums showed to be another item."""
    return [
        f"{source!r} gave {item}, and not ebit, since the statement adds up so. If that is wrong, "
        f"pass {setting('items', {'ebit': source})}."
        for item in ("revenue", "ebitda")
        for source in section.sources(item)[:1]
        if _line_of(source) == "ebit" and f"items.{item}" in section.evidence and not section.vendor
    ]


def _half_given(derived: Derived) -> list[str]:
    """Count the rows that lack debt because one of its two parts is blank."""
    debts = derived.items.reindex(columns=["debt", "short_term_debt", "long_term_debt"]).notna()
    n_rows = (~debts["debt"] & debts.any(axis=1)).sum()
    note = (
        f"Debt is missing in {n_rows:,} of the rows, where one of its two parts is blank. Write 0 "
        "where there is none."
    )
    return [note] if n_rows and debts["debt"].any() else []


def _unshown(section: Statements) -> list[str]:
    """Warn of debt that has only one of its two parts."""
    note = (
        "The balance sheet shows no short-term borrowings, so debt is only the long-term part. It "
        "is too low if some are within the current liabilities."
    )
    return [note] if section.evidence.get("items.current_borrowings") == NOT_SHOWN else []


def _close_calls(section: Statements) -> list[str]:
    """Name the key items that a spread gives twice, with figures that differ."""
    return [
        f"{section.sources(item)[0]!r} gave {item}, as the first of several such lines whose "
        "figures differ. Name another with `items`."
        for item in KEY_ITEMS
        if section.evidence.get(f"items.{item}") == CAME_FIRST
    ]


def _odd(derived: Derived) -> list[str]:
    """Name what is so in most rows, and in few real firms."""
    items = derived.items.iloc[:: len(derived.items) // _SAMPLE + 1]
    figures = {str(name): values.to_numpy() for name, values in items.items()}
    notes = []
    for oddity, excess in zip(
        ODDITIES, evaluate([*ODDITIES.values()], figures, len(items)), strict=True
    ):
        if (excess > 0).sum() > (excess <= 0).sum():
            notes.append(f"In most rows, {oddity}. Check the lines that gave these items.")
    return notes


def _lacking(rows: StatementRows, found: Collection[str]) -> list[str]:
    """Name each key item that is not among those `found` and that some unused line may hold."""
    frame, section = rows.table.frame, rows.section
    if section.is_derived:
        return []
    used = {*section.columns(frame.columns), section.firm_code, section.period_end}
    used.update(line for line, fate in fates(rows, section).items() if fate != UNUSED)
    unused = [name for name in frame if isinstance(name, str) and name not in used]
    lacking = [item for item in KEY_ITEMS if item not in found]
    hints = likeliest(frame, unused) if lacking else {}
    notes = []
    for item in lacking:
        kin = _KIN.get(item, (item,))
        likely = [name for name in section.passed_over if _line_of(name) in kin]
        likely += [name for line in kin for name in hints.get(line, ()) if not _line_of(name)]
        if likely:
            notes.append(
                f"No line gives {item}. The likeliest unused are {_listed(likely)}. If one is "
                f"right, pass {setting('items', {item: likely[0]})}."
            )
    charges = [name for name in unused if _is_interest(name) and frame[name].count()]
    if charges and "interest" in found and all(map(_is_paid, section.sources("interest"))):
        notes.append(
            f"No line is recognised as the interest charged. If it is {_listed(charges)}, pass "
            f"{setting('items', {'interest': charges[0]})}."
        )
    if "debt" not in found and (parts := [part for part in DEBTS if part in found]):
        notes.append(
            f"Only {parts[0]} was found, so debt and its ratios are missing. If the firm has no "
            f"other debt, name that line as debt with `items`."
        )
    elif not section.sources("debt") and (borrowings := _uncounted(rows, unused)):
        notes.append(f"Debt leaves out {_listed(borrowings)}. Add any that belong with `items`.")
    if section.period_end is None and len(frame) > 1:
        notes.append(
            "No column is recognised as the period, so each row counts as a year by itself. If "
            "there is one, name it with `date`."
        )
    return notes


def _uncounted(rows: StatementRows, unused: list[str]) -> list[str]:
    """List the columns that seem to be borrowings. A whole balance sheet's were all found."""
    if rows.section.vendor or any(LINES[line].adds_up for line in rows.section.items):
        return []
    owed = (
        name for name in unused if "%" not in name and not re.search(_LENT_OR_A_FLOW, words(name))
    )
    columns = {name: rows.table.frame[name] for name in owed if is_borrowing(name)}
    has_leases = any(is_lease(words(name)) for name in rows.section.sources("long_term_debt"))
    return [
        name
        for name, values in columns.items()
        if not (has_leases and is_lease(words(name)))
        if values.dtype.kind in "fiu" and holds_amounts(values, "debt") and values.max() > 1
    ]


def _is_paid(label: str) -> bool:
    return "paid" in terms(label)


def _is_interest(label: str) -> bool:
    """Tell an unknown label that begins as the cost of debt does, whatever follows."""
    said = terms(label)
    is_ratio = "%" in label or {"about", "over", "to"} & {*said}
    return said[:2] in _INTEREST and not is_ratio and not _line_of(label)


def _line_of(label: str) -> str | None:
    return getattr(any_match(label), "line", None)


def _listed(labels: list[str]) -> str:
    return ", ".join(map(repr, list(dict.fromkeys(labels))[:_LISTED]))
