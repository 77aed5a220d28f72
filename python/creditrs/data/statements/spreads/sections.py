"""Naming a spread's rows, whose meaning may depend on the section in which they stand."""

import re
from collections import Counter

from creditrs.credit.items import LINES
from creditrs.data.statements.headers import any_match
from creditrs.reading.headers import words

_LONGEST_LABEL = 160
_CASH_FLOW = re.compile(r"cash ?flow|\bcf\b|activities|changes? in\b|现金流量")
_BALANCE_SHEET = re.compile(r"balance|financial position|资产负债")
_OTHER_SECTION = re.compile(
    r"assets|liabilities|debt|key|ratio|metric|memo|summary|capital structure"
)
_INCOME = re.compile(r"income|profit|p l\b|attributable|利润表")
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


def line_of(label: str) -> str | None:
    """Return the line of a statement that a label names, if it names one."""
    match = any_match(label) if 0 < len(label) < _LONGEST_LABEL else None
    return match.line if match else None


def row_names(labels: list[str], has_figures: list[bool], title: str) -> list[str]:
    """Tell ``Inventory`` in a cash flow statement, or ``Borrowings`` that are current.

    A row without figures heads a section. The names of such rows are not used.
    """
    lines = [
        line_of(label) if has else None for label, has in zip(labels, has_figures, strict=True)
    ]
    counts = Counter(words(label) for label, line in zip(labels, lines, strict=True) if line)
    names, heading, holds_balances = [], "", _holds_balances(words(title), True)
    for position, (label, line) in enumerate(zip(labels, lines, strict=True)):
        name = label
        if not has_figures[position]:
            heading = words(label) or heading
            holds_balances = _holds_balances(words(label), holds_balances)
        elif words(label) in ("total", "subtotal"):
            name, heading = f"Total {heading}", ""
        elif line in _TERM_ABOVE:
            heading, holds_balances = "", holds_balances or line == "total_assets"
        elif line and not LINES[line].is_flow and "total" not in words(label):
            term = _term(heading, lines[position:] if counts[words(label)] > 1 else [])
            if not holds_balances and (counts[words(label)] > 1 or _is_flow_like(line, heading)):
                name = f"Change in {label}"
            elif term == _NONCURRENT and line in _CURRENT_LINES:
                name = f"Non-current part of {label}"
            else:
                name = _RENAMED.get((term, line), label)
        names.append(name)
    return names


def _holds_balances(heading: str, so_far: bool) -> bool:
    """Tell whether the rows under a heading are balances. Many headings change nothing."""
    if _BALANCE_SHEET.search(heading):
        return True
    if _CASH_FLOW.search(heading) or _INCOME.search(heading):
        return False
    return so_far or bool(_OTHER_SECTION.search(heading))


def _is_flow_like(line: str, heading: str) -> bool:
    """Tell the lines under whose own name the other statements give a change or a share."""
    is_cash_flow = bool(_CASH_FLOW.search(heading)) or not heading
    return line == "minority_interest" or (is_cash_flow and line in _CURRENT_LINES)


def _term(heading: str, lines_below: list[str | None]) -> str:
    """Tell a row's term from its heading, or else from the next total below it."""
    if re.search(r"non ?current|long term|after (more than )?one year", heading):
        return _NONCURRENT
    if re.search(r"current|within one year", heading):
        return _CURRENT
    return next((_TERM_ABOVE[line] for line in lines_below if line in _TERM_ABOVE), "")
