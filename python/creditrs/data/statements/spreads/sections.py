"""Naming a spread's rows, whose meaning may depend on the section in which they stand."""

import re
from collections import Counter

from creditrs.credit.items import LINES
from creditrs.data.statements.headers import any_match
from creditrs.reading.headers import words

_LONGEST_LABEL = 160
_CASH_FLOW, _INCOME = "cash flow statement", "income statement"
# The words in a heading that open each statement. The first that matches counts.
_OPENERS = (
    ("balance sheet", re.compile(r"balance|financial position|资产负债")),
    (_CASH_FLOW, re.compile(r"cash ?flow|\bcf\b|activities|changes? in\b|现金流量")),
    ("other balances", re.compile(r"assets|liabilities|\b(key|ratios|memo|summary|structure)\b")),
    (_INCOME, re.compile(r"income statement|profit (and |or )?loss|\bp l\b|attributable|利润表")),
)
_CURRENT, _NONCURRENT = "current", "non-current"
# The totals that close a part of the balance sheet, with the term of the rows above them.
_TERM_ABOVE = {
    "current_assets": _CURRENT, "current_liabilities": _CURRENT, "total_assets": _NONCURRENT,
    "noncurrent_assets": _NONCURRENT, "noncurrent_liabilities": _NONCURRENT,
    "total_liabilities": _NONCURRENT,
}  # fmt: skip
# What a line of either term is called in the other, or where its name does not tell its term.
_RENAMED = {
    (_CURRENT, "debt"): "Short-term debt",
    (_CURRENT, "bank_loans"): "Short-term debt",
    (_CURRENT, "bonds"): "Current portion of long-term debt",
    (_NONCURRENT, "debt"): "Long-term debt",
    (_NONCURRENT, "short_term_loans"): "Long-term loans",
}
_CURRENT_LINES = {"receivables", "inventory", "payables", "short_term_investments"}
# Under these lines' names, the other statements give a change or a share of profit.
_NO_BALANCES_IN = {
    _CASH_FLOW: {name for name, line in LINES.items() if not line.is_flow},
    _INCOME: {"minority_interest"},
}


def line_of(label: str) -> str | None:
    """Return the line of a statement that a label names, if it names one."""
    match = any_match(label) if 0 < len(label) < _LONGEST_LABEL else None
    return match.line if match else None


def row_names(labels: list[str], has_figures: list[bool], title: str) -> list[str]:
    """Tell ``Inventory`` in a cash flow statement, or ``Borrowings`` that are current.

    A row without figures heads a section. The names of such rows are not used.
    """
    lines = [line_of(label) if has_figures[at] else None for at, label in enumerate(labels)]
    counts = Counter(words(label) for label, line in zip(labels, lines, strict=True) if line)
    names, heading, statement = [], "", _statement(words(title), "")
    for position, (label, line) in enumerate(zip(labels, lines, strict=True)):
        name = label
        if not has_figures[position]:
            heading, statement = words(label) or heading, _statement(words(label), statement)
        elif words(label) in ("total", "subtotal"):
            name, heading = f"Total {heading}", ""
        elif line in _TERM_ABOVE:
            heading, statement = "", ""
        elif line and not LINES[line].is_flow and "total" not in words(label):
            below = _term_by_next_total(lines[position:])
            term = _term_by_heading(heading) or (below if counts[words(label)] > 1 else "")
            if not below and line in _NO_BALANCES_IN.get(statement, ()):
                name = f"Change in {label}"
            elif term == _NONCURRENT and line in _CURRENT_LINES:
                name = f"Non-current part of {label}"
            else:
                name = _RENAMED.get((term, line), label)
        names.append(name)
    return names


def _statement(heading: str, so_far: str) -> str:
    """Tell which statement the rows under a heading are of. Many headings change nothing."""
    return next((statement for statement, opener in _OPENERS if opener.search(heading)), so_far)


def _term_by_heading(heading: str) -> str:
    if re.search(r"non ?current|long term|after (more than )?one year", heading):
        return _NONCURRENT
    return _CURRENT if re.search(r"current|within one year", heading) else ""


def _term_by_next_total(lines_below: list[str | None]) -> str:
    """Tell a row's term from the total that it is part of. One of cash flows gives none."""
    totals = (line for line in lines_below if line in _TERM_ABOVE or line == "operating_cash_flow")
    return _TERM_ABOVE.get(next(totals, None) or "", "")
