"""Finding the rows of a balance sheet whose sum is its debt."""

import re
from functools import cached_property
from itertools import takewhile

import numpy as np

from creditrs.data.statements.headers import IN_CASH_FLOW
from creditrs.data.statements.phrases import (
    is_borrowing,
    is_financial_liability,
    is_trading_liability,
)
from creditrs.data.statements.spreads.sections import (
    ASSET_TOTALS,
    CURRENT,
    DEBTS,
    INCOME,
    LAST_OF_SHEET,
    NONCURRENT,
    OWED_TOTALS,
    TOTALS,
    Rows,
    term_said,
)
from creditrs.data.statements.spreads.sums import parts_among
from creditrs.patterns import Pattern

# A per cent sign marks a ratio, unless it is that of a coupon.
_SHARE = Pattern(r"(?<!\d)%")
_DEDUCTION = Pattern(r"^less\b|unamorti|discount|issuance|financing costs")
# A liability of unknown kind is pointed out from this share of its total.
_NOTABLE = 0.02


class Borrowings:
    """The borrowings among the rows of one spread."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows

    @cached_property
    def terms(self) -> dict[int, str]:
        """The rows whose sum is the debt, each with its term or with none."""
        rows = self._rows
        found = [at for at in self._named if at not in self.strays and not rows.is_aside(at)]
        found = [at for at in found if at not in self.repeats] or self._financial_liabilities()
        if any(map(self._is_listed, found)):  # A total that is in no sum is then a memorandum.
            found = [at for at in found if "total" not in rows.spoken[at] or rows.is_summed(at)]
        # "Debt", "Less: current portion" and "Long-term debt" count the same loans three times.
        lessened = {at - back for at in found for back in (0, 1) if rows.spoken[at][:4] == "less"}
        tops = [at for at in found if not set(rows.above(at)) & set(found)]
        due = {at: rows.term(at) for at in tops if at not in lessened}
        for at in self._within_others(due):
            due.pop(at, None)
        for at in tops:
            if deductions := self._deductions(at):
                due |= dict.fromkeys([at, *deductions], rows.term(at))
        # Beside current liabilities in one lump, a row that says only "Debt" is all that is shown.
        bare = [at for at in due if rows.lines[at] == "debt" and not term_said(rows.headings[at])]
        is_all = len(bare) == len(due) == 1 and CURRENT not in rows.closed_terms()
        return dict.fromkeys(due, "") if is_all and NONCURRENT in due.values() else due

    @cached_property
    def strays(self) -> set[int]:
        """The borrowings above the assets, where others add up to the liabilities."""
        rows = self._rows
        first = next(filter(rows.is_in_sheet, self._named), 0)
        totals = {at: rows.total_of(at) for at in self._named if at < first}
        return {at for at, up in totals.items() if up is None or rows.lines[up] in ASSET_TOTALS}

    @cached_property
    def repeats(self) -> set[int]:
        """The borrowings of schedules and analyses, below a balance sheet that has its own."""
        rows = self._rows
        own = [(at, line) for at, line in enumerate(rows.lines) if not rows.is_aside(at)]
        firsts = {line: at for at, line in reversed(own)}
        end = max((firsts[line] for line in LAST_OF_SHEET if line in firsts), default=0)
        owed = [firsts[line] for line in OWED_TOTALS if line in firsts]
        shown = [at for at in self._named if at < end and at not in self.strays]
        if not (owed and shown) or max(owed) > end:
            return set()
        terms = {"", *map(rows.term, shown)}
        return {
            at
            for at in range(end + 1, len(rows.labels))
            if at in self._named or rows.lines[at] in DEBTS
            if rows.lines[at] != "debt" or "total" not in rows.spoken[at]
            if rows.term(at) in terms and not self._is_owed(at)
        }

    @cached_property
    def apart(self) -> list[int]:
        """The rows that are named like borrowings, and stand in no statement."""
        rows = self._rows
        return [
            at
            for at, label in enumerate(rows.labels)
            if (rows.lines[at] in DEBTS or is_borrowing(label)) and (rows.figures[at] > 0).any()
            if at not in self._named and rows.wholes[at] < 0 and not rows.is_asset(at)
            if rows.statement_at(at) not in (IN_CASH_FLOW, INCOME)
        ]

    def uncounted(self) -> list[int]:
        """List the borrowings that others hold or repeat, so that their names must not count."""
        rows = self._rows
        # The parts of a total of all debt still tell its terms apart.
        parts = (
            at
            for at in self._named
            if at not in self.terms
            if all(rows.lines[up] != "debt" for up in (at, *rows.above(at)))
            or (rows.lines[at] == "debt" and self.terms.keys() & rows.above(at))
        )
        return sorted({*self.repeats, *parts} - self.strays) if self.terms else []

    def doubtful(self) -> list[int]:
        """Find the sizeable liabilities that are known neither as debt nor as something else."""
        rows, found = self._rows, []
        for at, text in enumerate(rows.spoken):
            total = rows.total_of(at)
            if total is None or not self._stands_among_liabilities(at) or not text:
                continue
            is_known = rows.lines[at] or is_trading_liability(text) or rows.parts(at)
            is_counted = {at, *rows.above(at)} & {*self.terms, *self._named}
            is_notable = (np.abs(rows.figures[at]) > _NOTABLE * np.abs(rows.figures[total])).any()
            found += [at] if is_notable and not (is_known or is_counted) else []
        return found

    @cached_property
    def _named(self) -> list[int]:
        return list(filter(self._is_borrowing, range(len(self._rows.labels))))

    def _deductions(self, at: int) -> list[int]:
        """List the rows under a borrowing that lessen it, where no subtotal has them."""
        rows = self._rows
        later = (row for row in rows.parts(rows.wholes[at]) if row > at and self._is_owed(at))

        def lessens(row: int) -> bool:
            is_opposite = np.nansum(rows.figures[row] * rows.figures[at]) < 0
            return is_opposite and bool(_DEDUCTION.search(rows.spoken[row]))

        return list(takewhile(lessens, later))

    def _within_others(self, due: dict[int, str]) -> list[int]:
        """Find the parts of borrowings, where the balance sheet's own sums do not show them."""
        rows, within = self._rows, []
        if any(rows.lines[at] == "with_current_portion" and not self._is_owed(at) for at in due):
            within += [at for at in due if rows.lines[at] == "current_portion"]
        for term in set(due.values()):
            own = [at for at in due if due[at] == term]
            if not all(map(self._is_owed, own)):
                are_totals = ["total" in rows.spoken[at] for at in own]
                within += [own[part] for part in parts_among(rows.figures[own], are_totals)]
        return within

    def _financial_liabilities(self) -> list[int]:
        """Find what many European firms call their debt. Beside borrowings, it is another thing."""
        rows = self._rows
        return [
            at
            for at, text in enumerate(rows.spoken)
            if is_financial_liability(text) and self._stands_among_liabilities(at)
            if not rows.parts(at)
        ]

    def _is_owed(self, at: int) -> bool:
        """Tell a row that adds up to the liabilities."""
        return any(self._rows.lines[up] in OWED_TOTALS for up in self._rows.above(at))

    def _is_listed(self, at: int) -> bool:
        """Tell a row that adds up to the liabilities, or to a subtotal among them."""
        is_part = self._rows.wholes[at] >= 0
        return self._is_owed(at) or (is_part and self._stands_among_liabilities(at))

    def _stands_among_liabilities(self, at: int) -> bool:
        rows, total = self._rows, self._rows.total_of(at)
        if total is None or rows.lines[total] not in OWED_TOTALS or not rows.has_figures[at]:
            return False
        # Where totals stand above their rows, the next total below is that of the other side.
        is_before = total > at and any(part > total for part in rows.parts(total))
        return not (is_before or self._is_equity(at, total))

    def _is_borrowing(self, at: int) -> bool:
        rows = self._rows
        line, label, text = rows.lines[at], rows.labels[at], rows.spoken[at]
        is_open = line in {None, "bank_balances"}  # "Bank" may stand on either side.
        is_named = line in DEBTS or (is_open and is_borrowing(label, self._is_listed(at)))
        if not (rows.has_figures[at] and is_named) or _SHARE.search(rows.labels[at]):
            return False
        if rows.is_asset(at) or rows.statement_at(at) == IN_CASH_FLOW:
            return False
        if self._is_owed(at):
            return True
        # Below the balance sheet come memoranda, such as total debt and its tranches.
        ends = [row for row, each in enumerate(rows.lines) if each in LAST_OF_SHEET]
        total = rows.total_of(at)
        is_memo = (
            ends and at > ends[-1] and total is None and "liabilities" not in rows.headings[at]
        )
        is_placed = "liabilities" in rows.headings[at] or (
            rows.lines[total] in OWED_TOTALS if total is not None
            else bool(TOTALS.keys() & set(rows.lines[:at]))
        )  # fmt: skip
        is_sum = line == "debt" and "total" in text
        is_income = rows.statement_at(at) == INCOME
        is_ratio = line is None and "/" in rows.labels[at]
        return not (is_memo or is_sum or is_income or is_ratio) and (is_placed or line is not None)

    def _is_equity(self, at: int, total: int) -> bool:
        rows = self._rows
        if any(rows.lines[up] in {"equity", "total_equity"} for up in rows.above(at)):
            return True
        return rows.lines[total] == "liabilities_and_equity" and (
            "total_liabilities" in rows.lines
            or any(rows.lines[up] in LAST_OF_SHEET for up in rows.above(at)[:-1])
            or bool(re.search("capital|stock|share|equity|earnings|income", rows.spoken[at]))
        )
