"""Placing a spread's rows: in which statement each stands, and what it adds up to."""

import re
from functools import lru_cache
from itertools import product

import numpy as np

from creditrs.credit import items
from creditrs.credit.items import LINES
from creditrs.credit.vocabulary import terms as terms_of
from creditrs.data.statements.headers import IN_CASH_FLOW, any_match
from creditrs.data.statements.phrases import is_borrowing
from creditrs.data.statements.spreads.sums import wholes_of
from creditrs.patterns import Pattern
from creditrs.reading.headers import words

_LONGEST_LABEL = 200
BALANCE, INCOME = "balance sheet", "income statement"
# The words in a heading that open each statement. The first that matches counts.
_OPENERS = (
    (BALANCE, Pattern(r"balance|financial position|资产负债")),
    (IN_CASH_FLOW, Pattern(r"cash ?flow|\bcf\b|activities|changes? in\b|现金流量")),
    (BALANCE, Pattern(r"assets|liabilities|\b(key|ratios|memo|summary|structure)\b")),
    (
        INCOME,
        Pattern(
            r"income statement|of (income|operations)|profit (and |or )?loss"
            r"|\bp l\b|attributable|利润表"
        ),
    ),
)
CURRENT, NONCURRENT = "current", "noncurrent"
ASSET_TOTALS = {"current_assets": CURRENT, "noncurrent_assets": NONCURRENT, "total_assets": ""}
OWED_TOTALS = {
    "current_liabilities": CURRENT, "noncurrent_liabilities": NONCURRENT,
    "total_liabilities": "", "liabilities_and_equity": "",
}  # fmt: skip
TOTALS = ASSET_TOTALS | OWED_TOTALS
LAST_OF_SHEET = {"total_liabilities", "liabilities_and_equity", "equity", "total_equity"}
_EQUITY = {"equity", "total_equity", "minority_interest"}
# A balance sheet with one of these has liabilities that are not debt.
_NO_DEBT = {"payables", "noncurrent_liabilities"}
CURRENT_LINES = {"receivables", "inventory", "payables", "short_term_investments", "bank_deposits"}
DEBTS = {*items.DEBTS, "commercial_paper"}
_ENGLISH = {
    "total": "total", "asset": "assets", "liability": "liabilities", "current": "current",
    "noncurrent": "noncurrent", "shortterm": "short term", "longterm": "long term",
}  # fmt: skip
# Profit and such changes add up to the operating cash flow.
_WORKING = Pattern("working capital|receivable|inventor|payable")
_SAYS_NONCURRENT = Pattern(
    r"(less|net of|excluding) (the )?current|non ?current|after (more than )?one year|^(?!.*("
    r"current|within|short)).*(long term|\bl ?t\b)|^long term \w+ incl"
)
_SAYS_CURRENT = Pattern(
    r"current|within one year|short term|\bs ?t\b|短期|一年内|overdraft|commercial paper"
)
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


class Rows:
    """The rows of one spread: each one's line, heading and statement, and what it is a part of."""

    def __init__(self, labels: list[str], figures: np.ndarray, title: str) -> None:
        self.labels, self.spoken, self.figures = labels, [*map(_spoken, labels)], figures
        self.has_figures = ~np.isnan(figures).all(axis=1)
        self.lines = [line_of(label) if has else None
                      for label, has in zip(labels, self.has_figures, strict=True)]  # fmt: skip
        sides = np.array([(line in ASSET_TOTALS) - (line in OWED_TOTALS) for line in self.lines])
        are_totals = ["total" in text or sides[at] != 0 for at, text in enumerate(self.spoken)]
        self.wholes = wholes_of(figures, are_totals, sides)
        self.is_income = self._statement_of_all() == INCOME == _statement(words(title), "")
        self.headings, self.statements, self.totals = [], [], {}
        heading, statement = "", self._statement_of_all() or _statement(words(title), "")
        for at, text in enumerate(self.spoken):
            if not self.has_figures[at]:
                heading, statement = text or heading, _statement(text, statement)
            elif text in ("total", "subtotal") or (not text and at in self.wholes):
                self.lines[at] = self.totals[at] = self._bare_total(at, heading)
            self.headings.append(heading)
            self.statements.append(statement)
            if self.lines[at] in TOTALS or at in self.totals:
                heading, statement = "", BALANCE if self.lines[at] in TOTALS else statement

        self._name_the_other_side()
        self._name_the_liabilities()
        self._name_debts_that_are_all()
        self._name_the_terms()

    def _name_the_liabilities(self) -> None:
        """Correct a "total debt" that has the payables, and "total liabilities" without them."""
        for at, line in enumerate(self.lines):
            parts = {self.lines[row] for row in self.parts(at)}
            siblings = {self.lines[row] for row in self.parts(self.wholes[at])}
            if line == "debt" and parts & {"current_liabilities", "payables"}:
                self.lines[at] = self.totals[at] = "total_liabilities"
            elif line == "total_liabilities" and "current_liabilities" in siblings:
                self.lines[at] = self.totals[at] = "noncurrent_liabilities"

    def _name_debts_that_are_all(self) -> None:
        """Name "debts" that come to all the liabilities, which many languages call so."""
        if "total_assets" not in self.lines or not {*self.lines} & _NO_DEBT:
            return
        assets = self.figures[self.lines.index("total_assets")]

        def named(*lines: str) -> list[int]:
            return [at for at, line in enumerate(self.lines) if line in lines]

        def are_all(*owed: int) -> bool:
            claims = self.figures[named("equity", "total_equity")] + self.figures[[*owed]].sum(0)
            n_close = np.isclose(claims, assets, rtol=_TWINS).sum(axis=1)
            return bool((2 * n_close > np.isfinite(claims * assets).sum(axis=1)).any())

        wanted = {
            ("total_liabilities",): product(named("debt")),
            ("current_liabilities", "noncurrent_liabilities"): product(
                named("short_term_loans"), named("long_term_debt", "noncurrent_liabilities")
            ),
        }
        for lines, choices in wanted.items():
            found = () if lines[0] in self.lines else next((c for c in choices if are_all(*c)), ())
            for at, line in zip(found, lines, strict=False):
                if self.lines[at] != line:
                    self.lines[at] = self.totals[at] = line

    def _name_the_terms(self) -> None:
        """Name two subtotals that make up a side, if it is known which of them is current."""
        for total, line in enumerate(self.lines):
            parts = self.parts(total) if line in TOTALS and not TOTALS[line] else []
            halves = [at for at in parts if self.lines[at] not in _EQUITY]
            said = [TOTALS.get(self.lines[at] or "") or term_said(self.spoken[at]) for at in halves]
            if len(halves) != 2 or said[0] == said[1] or not all(map(self._may_be_total, halves)):
                continue
            if line == "liabilities_and_equity" and halves == parts:
                continue  # One of the two holds the equity.
            is_first_current = said[0] == CURRENT or said[1] == NONCURRENT
            side = "assets" if line == "total_assets" else "liabilities"
            terms = (CURRENT, NONCURRENT) if is_first_current else (NONCURRENT, CURRENT)
            for at, term in zip(halves, terms, strict=True):
                if self.lines[at] is None and f"{term}_{side}" not in self.lines:
                    self.lines[at] = self.totals[at] = f"{term}_{side}"

    def _may_be_total(self, at: int) -> bool:
        """Tell the current or non-current total, or a subtotal under a name that we do not know."""
        if line := self.lines[at]:
            return bool(TOTALS.get(line))
        return at in self.wholes and not is_borrowing(self.labels[at])

    def _name_the_other_side(self) -> None:
        """Name the sum that equals total assets, whatever its label."""
        if "total_assets" not in self.lines or "liabilities_and_equity" in self.lines:
            return
        assets = self.lines.index("total_assets")
        for at in np.unique(self.wholes[self.wholes >= 0]).tolist():
            are_close = np.isclose(self.figures[at], self.figures[assets], rtol=_TWINS)
            is_twin = 2 * are_close.sum() > np.isfinite(self.figures[assets]).sum()
            parts = np.flatnonzero(self.wholes == at).tolist()
            if is_twin and at != assets and len(parts) > 1 and assets not in self.above(at):
                if self.lines[at] in (None, "total_liabilities"):
                    self.lines[at] = self.totals[at] = "liabilities_and_equity"
                return

    def is_aside(self, at: int) -> bool:
        """Tell a second mention of a line, in a schedule or a valuation, from the statement's own.

        The own is a part of the balance sheet's totals, or has several periods to the other's one.
        """
        line, counts = self.lines[at], (~np.isnan(self.figures)).sum(axis=1)
        family = DEBTS if line == "debt" else {line}
        if line == "equity" and not TOTALS.keys() & self.lines[at:]:  # It may be a market value.
            family = {"equity", "total_equity"}
        others = [row for row, each in enumerate(self.lines) if each in family and row != at]
        if line is None or not others or self.is_in_sheet(at):
            return False
        is_lone = counts[at] == 1 and self.wholes[at] < 0 and counts[others].max() >= _SEVERAL
        is_second = not LINES[line].is_flow and line not in DEBTS and at not in self.wholes
        return bool(is_lone or (is_second and any(map(self.is_in_sheet, others))))

    def is_in_sheet(self, at: int) -> bool:
        """Tell a row that adds up to a total of the balance sheet."""
        return any(self.lines[up] in TOTALS for up in self.above(at))

    def is_summed(self, at: int) -> bool:
        """Tell a row that has parts or is one."""
        return bool(self.wholes[at] >= 0 or at in self.wholes)

    def closed_terms(self) -> dict[str, int]:
        """Find the terms whose liabilities are all listed, each with the total that proves it."""
        closed = {self.lines[at]: at for at in self.wholes[self.wholes >= 0].tolist()}
        terms = {CURRENT: closed.get("current_liabilities")}
        proofs = ("noncurrent_liabilities", "total_liabilities", "liabilities_and_equity")
        terms[NONCURRENT] = next((closed[line] for line in proofs if line in closed), None)
        # A total of subtotals lists nothing.
        return {
            term: total
            for term, total in terms.items()
            if total is not None
            and all(
                at in self.wholes or self.lines[at] not in OWED_TOTALS
                for at in np.flatnonzero(self.wholes == total)
            )
        }

    def term(self, at: int) -> str:
        """Tell when a liability falls due: by its total, its own words, or its place."""
        total = next((up for up in self.above(at) if self.lines[up] in OWED_TOTALS), None)
        own = "" if total is None else OWED_TOTALS[str(self.lines[total])]
        return own or term_said(self.spoken[at]) or self.placed_term(at)

    def placed_term(self, at: int) -> str:
        """Tell whether a row stands among the current or the non-current lines."""
        total = self.total_of(at)
        line = None if total is None else self.lines[total]
        is_proven = total is not None and total in self.above(at)
        if (is_proven and TOTALS[str(line)]) or not (said := term_said(self.headings[at])):
            # A total may stand above its rows, so the next one tells only twins and debts apart.
            is_told = is_proven or self.spoken.count(self.spoken[at]) > 1
            said = (
                TOTALS.get(line or "", "") if is_told or self.lines[at] not in CURRENT_LINES else ""
            )
        # What follows the current part of a side, and is not in it, is the other part.
        is_asset = self.lines[at] in CURRENT_LINES - {"payables"}
        current = "current_assets" if is_asset else "current_liabilities"
        if said or current not in self.lines[:at]:
            return said
        is_under = total is not None and total > at
        is_repeat = self.spoken[at] in self.spoken[:at]
        is_other = (is_proven and is_under) or is_repeat or self.lines[at] not in CURRENT_LINES
        return NONCURRENT if is_other else ""

    def is_asset(self, at: int) -> bool:
        """Tell a row that adds up to the assets, or stands under their heading."""
        totals = [self.lines[up] for up in self.above(at) if self.lines[up] in TOTALS]
        parts = {self.lines[row] for row in np.flatnonzero(self.wholes == self.wholes[at])}
        if totals and not parts & (LAST_OF_SHEET | {"retained_earnings", "share_capital"}):
            return totals[0] in ASSET_TOTALS
        return "assets" in self.headings[at] and "liabilities" not in self.headings[at]

    def parts(self, at: int) -> list[int]:
        """List the rows that add up to a row."""
        return np.flatnonzero(self.wholes == at).tolist() if at >= 0 else []

    def above(self, at: int) -> list[int]:
        """List the rows that a row is a part of, the smallest first."""
        whole = int(self.wholes[at])
        return [] if whole < 0 else [whole, *self.above(whole)]

    def total_of(self, at: int) -> int | None:
        """Find the balance sheet's total that a row adds up to, or else the next one below it."""
        for row in (*self.above(at), *range(at + 1, len(self.lines))):
            if self.lines[row] in TOTALS:
                return row
            if self.lines[row] in ("operating_cash_flow", "revenue", "net_income"):
                break
        return None

    def statement_at(self, at: int) -> str:
        """Tell a row's statement. A total of the balance sheet below it overrules a heading."""
        if any(_SUM_OF_CASH_FLOWS.search(self.spoken[up]) for up in self.above(at)):
            return IN_CASH_FLOW
        return BALANCE if self.total_of(at) is not None else self.statements[at]

    def _statement_of_all(self) -> str:
        found = set(self.lines)
        if found & TOTALS.keys():
            return ""
        if "revenue" in found or "pretax_income" in found:
            return "" if "revenue" in found and "operating_cash_flow" in found else (
                IN_CASH_FLOW if "operating_cash_flow" in found else INCOME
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
                line in DEBTS | LAST_OF_SHEET | {"share_capital"} for line in self.lines[:at]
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
        return so_far if not re.fullmatch(r"(current )?assets|profit.*", heading) else BALANCE
    return next((statement for statement, opener in _OPENERS if opener.search(heading)), so_far)


def term_said(text: str) -> str:
    """Tell whether a label or a heading says current or non-current."""
    if _SAYS_NONCURRENT.search(text):
        return NONCURRENT
    return CURRENT if _SAYS_CURRENT.search(text) else ""
