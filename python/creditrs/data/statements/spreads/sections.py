"""Naming a spread's rows, whose meaning may depend on where they stand and what they add up to.

A label that would mislead on its own gets its meaning in square brackets, as in
``Revolver [current borrowings]``, ``Total [total assets]`` or ``Inventories [cash flow]``.
"""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from creditrs.credit.items import LINES
from creditrs.credit.vocabulary import terms as terms_of
from creditrs.data.statements.headers import IN_CASH_FLOW, any_match, lists_lines, marked
from creditrs.data.statements.phrases import is_borrowing, is_lease, is_trading_liability
from creditrs.data.statements.spreads.sums import wholes_of
from creditrs.patterns import Pattern
from creditrs.reading.headers import words

_LONGEST_LABEL = 200
_BALANCE, _INCOME = "balance sheet", "income statement"
# The words in a heading that open each statement. The first that matches counts.
_OPENERS = (
    (_BALANCE, Pattern(r"balance|financial position|资产负债")),
    (IN_CASH_FLOW, Pattern(r"cash ?flow|\bcf\b|activities|changes? in\b|现金流量")),
    (_BALANCE, Pattern(r"assets|liabilities|\b(key|ratios|memo|summary|structure)\b")),
    (
        _INCOME,
        Pattern(
            r"income statement|of (income|operations)|profit (and |or )?loss"
            r"|\bp l\b|attributable|利润表"
        ),
    ),
)
_CURRENT, _NONCURRENT = "current", "noncurrent"
_ASSET_TOTALS = {"current_assets": _CURRENT, "noncurrent_assets": _NONCURRENT, "total_assets": ""}
_OWED_TOTALS = {
    "current_liabilities": _CURRENT, "noncurrent_liabilities": _NONCURRENT,
    "total_liabilities": "", "liabilities_and_equity": "",
}  # fmt: skip
_TOTALS = _ASSET_TOTALS | _OWED_TOTALS
_LAST_OF_SHEET = {"total_liabilities", "liabilities_and_equity", "equity", "total_equity"}
_SUMS_OF_SHEET = {*_TOTALS, *_LAST_OF_SHEET, "plant"}
_EARNED = {"retained_earnings", "net_income"}
_CURRENT_LINES = {"receivables", "inventory", "payables", "short_term_investments"}
_CASH_FLOWS = {"operating_cash_flow", "capex", "dividends"}
_DEBTS = {
    "short_term_debt", "short_term_loans", "commercial_paper", "current_portion", "long_term_debt",
    "bank_loans", "bonds", "debt",
}  # fmt: skip
_ENGLISH = {
    "total": "total", "asset": "assets", "liability": "liabilities", "current": "current",
    "noncurrent": "noncurrent", "shortterm": "short term", "longterm": "long term",
}  # fmt: skip
# Profit and such changes add up to the operating cash flow.
_WORKING = Pattern("working capital|receivable|inventor|payable")
_SAYS_NONCURRENT = Pattern(
    r"(less|net of|excluding) (the )?current|non ?current|after (more than )?one year|^(?!.*("
    r"current|within|short)).*(long term|\bl ?t\b)"
)
_SAYS_CURRENT = Pattern(
    r"current|within one year|short term|\bs ?t\b|短期|一年内|overdraft|commercial paper"
)
# A per cent sign marks a ratio, unless it is that of a coupon.
_SHARE = Pattern(r"(?<!\d)%")
# A liability of unknown kind is pointed out from this share of its total.
_NOTABLE = 0.02
_SEVERAL = 3
# The two sides of a balance sheet may differ by this share.
_TWINS = 1e-3
# The label of a sum in the cash flow statement.
_SUM_OF_CASH_FLOWS = Pattern(
    r"^(?!.*\b(profit|result|income|loss)).*(operating|investing|financing) activit"
    r"|\bcf+[oif]\b|cash.* (investing|financing)"
)


@lru_cache(maxsize=2**14)
def line_of(label: str) -> str | None:
    """Return the line of a statement that a label names, if it names one."""
    match = any_match(label) if 0 < len(label) < _LONGEST_LABEL else None
    return match.line if match else None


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
    doubtful : list of str
        The liabilities that are not counted as debt, and that might be.
    """

    names: list[str]
    wholes: dict[int, int]
    nil: dict[str, int]
    doubtful: list[str]


def outline(labels: list[str], figures: np.ndarray, title: str) -> Outline:
    """Read the rows of a spread together. A row without figures heads a section."""
    rows = _Rows(labels, figures, title)
    names = [rows.name(at) for at in range(len(labels))]
    wholes = {at: int(whole) for at, whole in enumerate(rows.wholes) if whole >= 0}
    # A vendor's list says which of its lines are debt.
    if lists_lines(labels) or not _TOTALS.keys() & set(rows.lines):
        return Outline(names, wholes, {}, [])
    borrowings = rows.borrowings()
    for at, term in borrowings.items():
        names[at] = marked(labels[at], f"{term or 'other'} borrowings")
    doubtful = rows.doubtful(borrowings)
    unclear = {rows.term(at) for at in doubtful if not is_lease(rows.spoken[at])}
    taken = {*borrowings.values(), *unclear}
    has_total = any(line_of(name) == "debt" for at, name in enumerate(names) if rows.lines[at])
    nil = {
        f"{term}_borrowings": total
        for term, total in rows.closed_terms().items()
        if not taken & {term, ""} and not has_total
    }
    return Outline(names, wholes, nil, [labels[at] for at in doubtful])


class _Rows:
    """The rows of one spread: each one's line, heading and statement, and what it is a part of."""

    def __init__(self, labels: list[str], figures: np.ndarray, title: str) -> None:
        self.labels, self.spoken, self.figures = labels, [*map(_spoken, labels)], figures
        self.has_figures = ~np.isnan(figures).all(axis=1)
        self.wholes = wholes_of(figures, ["total" in text for text in self.spoken])
        self.lines = [line_of(label) if has else None
                      for label, has in zip(labels, self.has_figures, strict=True)]  # fmt: skip
        self.is_income = self._statement_of_all() == _INCOME == _statement(words(title), "")
        self.headings, self.statements, self.totals = [], [], {}
        heading, statement = "", self._statement_of_all() or _statement(words(title), "")
        for at, text in enumerate(self.spoken):
            if not self.has_figures[at]:
                heading, statement = text or heading, _statement(text, statement)
            elif text in ("total", "subtotal") or (not text and at in self.wholes):
                self.lines[at] = self.totals[at] = self._bare_total(at, heading)
            self.headings.append(heading)
            self.statements.append(statement)
            if self.lines[at] in _TOTALS or at in self.totals:
                heading, statement = "", _BALANCE if self.lines[at] in _TOTALS else statement

        self._name_the_other_side()

    def _name_the_other_side(self) -> None:
        """Name the sum that equals total assets, whatever its label."""
        if "total_assets" not in self.lines or "liabilities_and_equity" in self.lines:
            return
        assets = self.lines.index("total_assets")
        for at in np.unique(self.wholes[self.wholes >= 0]).tolist():
            are_close = np.isclose(self.figures[at], self.figures[assets], rtol=_TWINS)
            is_twin = 2 * are_close.sum() > np.isfinite(self.figures[assets]).sum()
            parts = np.flatnonzero(self.wholes == at).tolist()
            if is_twin and at != assets and len(parts) > 1 and assets not in self._above(at):
                if self.lines[at] in (None, "total_liabilities"):
                    self.lines[at] = self.totals[at] = "liabilities_and_equity"
                return

    def name(self, at: int) -> str:
        """Name a row, whatever it is to debt."""
        label, line, statement = self.labels[at], self.lines[at], self._statement_at(at)
        if line is None or not self.has_figures[at]:
            return label
        if at in self.totals:
            return marked(label or "Total", line.replace("_", " "))
        if statement == IN_CASH_FLOW and line not in _CASH_FLOWS | {"market_value"}:
            return marked(label, IN_CASH_FLOW)
        # An income statement has a minority's share of profit, and a bank's the cost of its debts.
        is_cost = line in _DEBTS and self.is_income and "total" not in self.spoken[at]
        if is_cost or (statement == _INCOME and line == "minority_interest"):
            return marked(label, _INCOME)
        # A balance sheet has the year's profit in its equity, and all depreciation to date.
        if LINES[line].is_flow and any(self.lines[up] in _SUMS_OF_SHEET for up in self._above(at)):
            return marked(label, _BALANCE)
        if self._is_aside(at):
            return marked(label, "a memorandum")
        parts = [self.lines[row] for row in np.flatnonzero(self.wholes == at)]
        if line == "equity" and "minority_interest" in parts:
            return marked(label, "total equity")
        siblings = {self.lines[row] for row in np.flatnonzero(self.wholes == self.wholes[at])}
        if line == "equity" and self.wholes[at] >= 0 and not parts and siblings & _EARNED:
            return marked(label, "share capital")
        if line in _CURRENT_LINES and self._placed_term(at) == _NONCURRENT:
            return marked(label, "non-current")
        if line in _DEBTS and at in self.strays:
            return marked(label, IN_CASH_FLOW)
        return marked(label, "an asset") if line in _DEBTS and self._is_asset(at) else label

    def _is_aside(self, at: int) -> bool:
        """Tell a second mention of a line, in a schedule or a valuation, from the statement's own.

        The own is a part of the balance sheet's totals, or has several periods to the other's one.
        """
        line, counts = self.lines[at], (~np.isnan(self.figures)).sum(axis=1)
        family = _DEBTS if line == "debt" else {line}
        others = [row for row, each in enumerate(self.lines) if each in family and row != at]
        if line is None or not others or self._is_in_sheet(at):
            return False
        is_lone = counts[at] == 1 and self.wholes[at] < 0 and counts[others].max() >= _SEVERAL
        is_second = not LINES[line].is_flow and line not in _DEBTS and at not in self.wholes
        return bool(is_lone or (is_second and any(map(self._is_in_sheet, others))))

    def _is_in_sheet(self, at: int) -> bool:
        return any(self.lines[up] in _TOTALS for up in self._above(at))

    def borrowings(self) -> dict[int, str]:
        """Find the rows whose sum is the debt, each with its term or with none."""
        found = [at for at in range(len(self.labels)) if self._is_borrowing(at)]
        found = [at for at in found if at not in self.strays and not self._is_aside(at)]
        # "Debt", "Less: current portion" and "Long-term debt" count the same loans three times.
        lessened = {at - back for at in found for back in (0, 1) if self.spoken[at][:4] == "less"}
        tops = [at for at in found if not set(self._above(at)) & set(found)]
        due = {at: self.term(at) for at in tops if at not in lessened}
        # Beside current liabilities in one lump, a row that says only "Debt" is all that is shown.
        bare = [at for at in due if self.lines[at] == "debt" and not _term_said(self.headings[at])]
        is_all = len(bare) == len(due) == 1 and _CURRENT not in self.closed_terms()
        return dict.fromkeys(due, "") if is_all and _NONCURRENT in due.values() else due

    @cached_property
    def strays(self) -> set[int]:
        """The borrowings above the assets, where others add up to the liabilities."""
        rows = list(filter(self._is_borrowing, range(len(self.labels))))
        first = next(filter(self._is_in_sheet, rows), 0)
        totals = {at: self._total_of(at) for at in rows if at < first}
        return {at for at, up in totals.items() if up is None or self.lines[up] in _ASSET_TOTALS}

    def doubtful(self, borrowings: dict[int, str]) -> list[int]:
        """Find the sizeable liabilities that are known neither as debt nor as something else."""
        found = []
        for at, text in enumerate(self.spoken):
            total = self._total_of(at)
            is_owed = total is not None and self.lines[total] in _OWED_TOTALS
            if total is None or not is_owed or not self.has_figures[at] or self._is_equity(at):
                continue
            is_known = self.lines[at] or is_trading_liability(text) or at in self.wholes or not text
            is_counted = {at, *self._above(at)} & borrowings.keys()
            is_notable = (np.abs(self.figures[at]) > _NOTABLE * np.abs(self.figures[total])).any()
            found += [at] if is_notable and not (is_known or is_counted) else []
        return found

    def closed_terms(self) -> dict[str, int]:
        """Find the terms whose liabilities are all listed, each with the total that proves it."""
        closed = {self.lines[at]: at for at in self.wholes[self.wholes >= 0].tolist()}
        terms = {_CURRENT: closed.get("current_liabilities")}
        proofs = ("noncurrent_liabilities", "total_liabilities", "liabilities_and_equity")
        terms[_NONCURRENT] = next((closed[line] for line in proofs if line in closed), None)
        # A total of subtotals lists nothing.
        return {
            term: total
            for term, total in terms.items()
            if total is not None
            and all(
                at in self.wholes or self.lines[at] not in _OWED_TOTALS
                for at in np.flatnonzero(self.wholes == total)
            )
        }

    def term(self, at: int) -> str:
        """Tell when a liability falls due: by its total, its own words, or its place."""
        total = next((up for up in self._above(at) if self.lines[up] in _OWED_TOTALS), None)
        own = "" if total is None else _OWED_TOTALS[str(self.lines[total])]
        return own or _term_said(self.spoken[at]) or self._placed_term(at)

    def _placed_term(self, at: int) -> str:
        total = self._total_of(at)
        line = None if total is None else self.lines[total]
        is_proven = total is not None and total in self._above(at)
        if (is_proven and _TOTALS[str(line)]) or not (said := _term_said(self.headings[at])):
            # A total may stand above its rows, so the next one tells only twins and debts apart.
            is_told = is_proven or self.spoken.count(self.spoken[at]) > 1
            said = (
                _TOTALS.get(line or "", "")
                if is_told or self.lines[at] not in _CURRENT_LINES
                else ""
            )
        # What follows the current part of a side, and is not in it, is the other part.
        is_asset = self.lines[at] in _CURRENT_LINES - {"payables"}
        current = "current_assets" if is_asset else "current_liabilities"
        if said or current not in self.lines[:at]:
            return said
        is_under = total is not None and total > at
        is_repeat = self.spoken[at] in self.spoken[:at]
        is_other = (is_proven and is_under) or is_repeat or self.lines[at] not in _CURRENT_LINES
        return _NONCURRENT if is_other else ""

    def _is_borrowing(self, at: int) -> bool:
        line, text = self.lines[at], self.spoken[at]
        is_named = line in _DEBTS or (line is None and is_borrowing(text))
        if not (self.has_figures[at] and is_named) or _SHARE.search(self.labels[at]):
            return False
        if self._is_asset(at) or self._statement_at(at) == IN_CASH_FLOW:
            return False
        if any(self.lines[up] in _OWED_TOTALS for up in self._above(at)):
            return True
        # Below the balance sheet come memoranda, such as total debt and its tranches.
        ends = [row for row, each in enumerate(self.lines) if each in _LAST_OF_SHEET]
        total = self._total_of(at)
        is_memo = (
            ends and at > ends[-1] and total is None and "liabilities" not in self.headings[at]
        )
        is_placed = "liabilities" in self.headings[at] or (
            self.lines[total] in _OWED_TOTALS if total is not None
            else bool(_TOTALS.keys() & set(self.lines[:at]))
        )  # fmt: skip
        is_sum = line == "debt" and "total" in text
        is_income = self._statement_at(at) == _INCOME
        is_ratio = line is None and "/" in self.labels[at]
        return not (is_memo or is_sum or is_income or is_ratio) and (is_placed or line is not None)

    def _is_asset(self, at: int) -> bool:
        totals = [self.lines[up] for up in self._above(at) if self.lines[up] in _TOTALS]
        parts = {self.lines[row] for row in np.flatnonzero(self.wholes == self.wholes[at])}
        if totals and not parts & (_LAST_OF_SHEET | {"retained_earnings", "share_capital"}):
            return totals[0] in _ASSET_TOTALS
        return "assets" in self.headings[at] and "liabilities" not in self.headings[at]

    def _is_equity(self, at: int) -> bool:
        total = self._total_of(at)
        return total is not None and self.lines[total] == "liabilities_and_equity" and (
            "total_liabilities" in self.lines
            or any(self.lines[up] in _LAST_OF_SHEET for up in self._above(at)[:-1])
            or bool(re.search("capital|stock|share|equity|earnings|income", self.spoken[at]))
        )  # fmt: skip

    def _above(self, at: int) -> list[int]:
        """List the rows that a row is a part of, the smallest first."""
        whole = int(self.wholes[at])
        return [] if whole < 0 else [whole, *self._above(whole)]

    def _total_of(self, at: int) -> int | None:
        """Find the balance sheet's total that a row adds up to, or else the next one below it."""
        for row in (*self._above(at), *range(at + 1, len(self.lines))):
            if self.lines[row] in _TOTALS:
                return row
            if self.lines[row] in ("operating_cash_flow", "revenue", "net_income"):
                break
        return None

    def _statement_at(self, at: int) -> str:
        """Tell a row's statement. A total of the balance sheet below it overrules a heading."""
        if any(_SUM_OF_CASH_FLOWS.search(self.spoken[up]) for up in self._above(at)):
            return IN_CASH_FLOW
        return _BALANCE if self._total_of(at) is not None else self.statements[at]

    def _statement_of_all(self) -> str:
        found = set(self.lines)
        if found & _TOTALS.keys():
            return ""
        if "revenue" in found or "pretax_income" in found:
            return "" if "revenue" in found and "operating_cash_flow" in found else (
                IN_CASH_FLOW if "operating_cash_flow" in found else _INCOME
            )  # fmt: skip
        return IN_CASH_FLOW if "operating_cash_flow" in found else ""

    def _bare_total(self, at: int, heading: str) -> str | None:
        """Tell what a row that says only ``Total`` is of."""
        twins = [
            row
            for row, text in enumerate(self.spoken)
            if row != at and (text == "total" or self.lines[row] == "total_assets")
            if np.allclose(self.figures[row], self.figures[at], rtol=_TWINS, equal_nan=True)
        ]
        if twins:  # The two sides of the balance sheet. The one with the claims on it has debt.
            if "total_assets" in self.lines:
                return "liabilities_and_equity"
            is_claims = "liabilities_and_equity" not in self.lines and any(
                line in _DEBTS | _LAST_OF_SHEET | {"share_capital"} for line in self.lines[:at]
            )
            return "liabilities_and_equity" if is_claims else "total_assets"
        parts = np.flatnonzero(self.wholes == at)
        is_indirect = len(parts) and self.lines[parts[0]] in ("net_income", "pretax_income")
        is_indirect = is_indirect and any(_WORKING.search(self.spoken[row]) for row in parts)
        line = "operating_cash_flow" if is_indirect else line_of(f"Total {heading}")
        return (
            None
            if line in self.lines or (line and LINES[line].is_flow and not (heading or is_indirect))
            else line
        )


@lru_cache(maxsize=2**14)
def _spoken(label: str) -> str:
    """Spell a label as words, with the English for those of another language that place it."""
    spoken, said = words(label), terms_of(label) if len(label) < _LONGEST_LABEL else []
    english = [word for term in said if (word := _ENGLISH.get(term)) and word[:3] not in spoken]
    return "total" if english == said == ["total"] else " ".join([spoken, *english])


def _statement(heading: str, so_far: str) -> str:
    """Tell which statement the rows under a heading are of. Many headings change nothing."""
    if so_far == IN_CASH_FLOW and not re.search(
        r"balance sheet|income statement|key|memo", heading
    ):
        return so_far if not re.fullmatch(r"(current )?assets|profit.*", heading) else _BALANCE
    return next((statement for statement, opener in _OPENERS if opener.search(heading)), so_far)


def _term_said(text: str) -> str:
    if _SAYS_NONCURRENT.search(text):
        return _NONCURRENT
    return _CURRENT if _SAYS_CURRENT.search(text) else ""
