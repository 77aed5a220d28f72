"""Telling the lines of a table from its headers together, and from its values."""

from operator import itemgetter

import pandas as pd

from creditrs.credit.formulas import names_in
from creditrs.credit.items import CHECK_LINES, ITEMS, LINES
from creditrs.credit.ratios import RATIOS
from creditrs.data.statements.headers import (
    FIRST_PLAIN_RANK,
    LAST_RESORT,
    VENDORS,
    WHOLE_IN_CASH_FLOWS,
    LineMatch,
    any_match,
    plain_match,
    unmarked,
    unrepeated,
    vendor_matches,
    vendor_of,
)
from creditrs.data.statements.misnomers import as_they_add_up
from creditrs.data.statements.phrases import hinted
from creditrs.reading.headers import first_of, key, words
from creditrs.reading.numbers import as_numbers
from creditrs.reading.table import Table

# A table of ratios often has a size or two. With this many lines it holds statements: the first
# count is for a table with total assets, the second for one without.
_FEWEST_WITH_ASSETS, _FEWEST_LINES = 3, 5
# Total assets that are negative in this share of the rows, and in several, were transformed.
_MANY_NEGATIVE, _SLIPS = 0.1, 2
PRICES = {"market_value", "share_price", "shares"}
_LARGEST_PERCENTAGE = 100
_MARGINS = {"gross margin": "gross_profit", "operating margin": "ebit"}
# What a cash flow statement repeats of the other two, as it is or as its change.
_IN_CASH_FLOWS = {
    "receivables", "inventory", "payables", "cash_at_bank", "short_term_investments",
    "pretax_income", "net_income", "interest", "tax", "net_finance_costs",
}  # fmt: skip
_MOST_HINTS = 6
_TOTALS = {"total_assets", "current_assets", "total_liabilities", "current_liabilities", "revenue"}
# With this share of negative values, a column is not the balance of an asset or a liability.
_NEGATIVE_SHARE, _SAMPLE = 0.15, 2000


def holds_statements(table: Table | pd.DataFrame) -> bool:
    """Tell a table of financial statements from a table of ratios."""
    table = table if isinstance(table, Table) else Table(table)
    columns = {match.line: column for column, match in candidates(table).items()}
    n_lines = len(columns.keys() - PRICES - CHECK_LINES)
    if "total_assets" not in columns:
        return n_lines >= _FEWEST_LINES
    # Standardised or logarithmic "amounts" give no ratios.
    is_negative = pd.to_numeric(table.frame[columns["total_assets"]], errors="coerce") < 0
    is_transformed = is_negative.sum() > _SLIPS and is_negative.mean() >= _MANY_NEGATIVE
    return n_lines >= _FEWEST_WITH_ASSETS and not is_transformed


def is_derived(frame: pd.DataFrame) -> bool:
    """Tell our own result: items under their standard names, with most ratios that they allow."""
    if RATIOS.keys().isdisjoint(frame.columns.difference(list(ITEMS), sort=False)):
        return False
    known = {name for name in ITEMS if name in frame and frame[name].notna().any()}
    if len(known) < _FEWEST_WITH_ASSETS:
        return False
    allowed = [
        name
        for name, ratio in RATIOS.items()
        if ratio.formula and name not in ITEMS and known.issuperset(names_in(ratio.formula))
    ]
    n_given = sum(name in frame for name in allowed)
    return n_given > len(allowed) / 2


def lines_in(table: Table) -> set[str]:
    """Name the lines that a table's columns may hold."""
    return {match.line for match in candidates(table).values()}


def candidates(table: Table, vendor: str | None = None) -> dict[str, LineMatch]:
    """Return the line of each column that may hold one. The vendor is found if it is not given."""
    headers = [column for column in table.frame.columns if isinstance(column, str)]
    vendor = vendor or vendor_of(headers)
    found = {
        column: match
        for column in headers
        if (match := _named(column, vendor) or _named(table.long_names.get(column, ""), vendor))
    }
    coded = {}
    if vendor and VENDORS[vendor].code:
        coded = {column: match for column, match in found.items() if match.rank < FIRST_PLAIN_RANK}
    wanted = {*ITEMS, "cash_at_bank"} if coded else {*LINES}
    wanted -= {match.line for match in coded.values()}
    named = {
        column: match
        for column, match in found.items()
        if match.line in wanted and holds_amounts(table.frame[column], match.line)
    }
    named = _without_financing(as_they_add_up(table.frame, named))
    return coded | _without_cash_flow_twins(named) | _margins(table.frame, named)


def likeliest(frame: pd.DataFrame, columns: list[str]) -> dict[str, list[str]]:
    """List for each line the columns of amounts whose labels have its words, the nearest first."""
    found: dict[str, list[tuple[int, str]]] = {}
    for column in (name for name in columns if isinstance(name, str) and "%" not in name):
        for line, n_others in hinted(unrepeated(unmarked(column))).items():
            if frame[column].dtype.kind in "fiu" and holds_amounts(frame[column], line):
                found.setdefault(line, []).append((n_others, column))
    return {
        line: [column for _, column in sorted(hints, key=itemgetter(0))[:_MOST_HINTS]]
        for line, hints in found.items()
    }


def _margins(frame: pd.DataFrame, matches: dict[str, LineMatch]) -> dict[str, LineMatch]:
    """Match a ``Gross margin`` or the like that is an amount, as in some American statements."""
    if not any(match.line == "revenue" for match in matches.values()):
        return {}
    return {
        margin: LineMatch(line, LAST_RESORT)
        for name, line in _MARGINS.items()
        if (margin := first_of(frame.columns, [name])) and frame[margin].dtype.kind in "fiu"
        if frame[margin].abs().median() > _LARGEST_PERCENTAGE < frame[margin].max()
    }


def _named(header: str, vendor: str | None) -> LineMatch | None:
    """Match a header as the table's vendor means it, or plainly, or as another vendor means it."""
    listed = vendor_matches(header)
    if vendor in listed:
        return listed[vendor]
    # In a table of a bank or a shop, one word such as "Loans" or "Stock" means something else.
    is_clear = len(words(header).split()) > 1 and not words(header).endswith("payout")
    other = any_match(header) if listed and is_clear else None
    return plain_match(header) or (other and other._replace(rank=LAST_RESORT + other.rank))


def _without_financing(matches: dict[str, LineMatch]) -> dict[str, LineMatch]:
    """Leave out the "borrowings" that stand between the operating and the financing cash flow."""
    within: list[str] | None = None
    for header, (line, _) in matches.items():
        if line == "operating_cash_flow" or line in _TOTALS:
            within = None if line in _TOTALS else []
        elif within is not None and LINES[line].is_owed:
            within.append(header)
        elif within and line == "financing_cash_flow":
            return {column: match for column, match in matches.items() if column not in within}
    return matches


def _without_cash_flow_twins(matches: dict[str, LineMatch]) -> dict[str, LineMatch]:
    """Choose between columns of one header, where one of them is of the cash flow statement."""
    columns = list(matches)
    lines = [match.line for match in matches.values()]
    if "operating_cash_flow" not in lines:
        return matches
    # The statement reaches from the operating cash flow to the nearest total of another one.
    middle = lines.index("operating_cash_flow")
    totals = [at for at, line in enumerate(lines) if line in _TOTALS]
    start = max((at for at in totals if at < middle), default=-1)
    end = min((at for at in totals if at > middle), default=len(lines))
    twins: dict[str, list[int]] = {}
    for at, column in enumerate(columns):
        if lines[at] in _IN_CASH_FLOWS | WHOLE_IN_CASH_FLOWS:
            twins.setdefault(key(unrepeated(column)), []).append(at)
    passed_over = []
    for nearest, *others in (
        sorted(each, key=lambda at: abs(at - middle)) for each in twins.values()
    ):
        if others and start < nearest < end:
            passed_over += others if lines[nearest] in WHOLE_IN_CASH_FLOWS else [nearest]
    last = {columns[at]: matches[columns[at]]._replace(rank=2 * LAST_RESORT) for at in passed_over}
    return matches | last


def holds_amounts(values: pd.Series, line: str) -> bool:
    """Tell a line's amounts from text, from its changes, and from a ratio such as lt_debt."""
    if values.dtype.kind not in "fiu":
        return values.dtype.kind == "O" and _has_digits(values)
    if (LINES[line].is_held or LINES[line].is_owed) and not LINES[line].adds_up:
        sample = as_numbers(values.iloc[:: len(values) // _SAMPLE + 1])
        n_negative, n_positive = (sample < 0).sum(), (sample > 0).sum()
        is_custom = LINES[line].is_owed and not n_positive  # British accounts subtract creditors.
        if n_negative > _NEGATIVE_SHARE * (n_negative + n_positive) and not is_custom:
            return False
    is_also_ratio = values.name in RATIOS and not RATIOS[str(values.name)].is_size
    return not is_also_ratio or values.abs().median() > 1


def _has_digits(values: pd.Series) -> bool:
    cells = values.dropna().head(20).astype(str)
    return cells.empty or cells.str.contains(r"\d").mean() > 0.5
