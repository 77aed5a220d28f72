"""Telling the lines of a table from its headers together, and from its values."""

import pandas as pd

from creditrs.credit.items import ITEMS, LINES
from creditrs.credit.ratios import RATIOS
from creditrs.data.layouts import LAYOUTS
from creditrs.data.statements.headers import (
    COMPUSTAT,
    CSMAR,
    LAST_RESORT,
    PLAIN,
    LineMatch,
    is_csmar_code,
    layout_matches,
    plain_match,
    unrepeated,
    vendor_match,
    vendor_of,
)
from creditrs.reading.headers import first_of, key, words
from creditrs.reading.numbers import as_numbers
from creditrs.reading.table import Table

# "at", "re" or "ap" may mean anything. This many together are Compustat's.
_FEWEST_MNEMONICS = 3
_COMPUSTAT_KEYS = ("gvkey", "global company key", "datadate", "fyear", "tic", "conm")
_LARGEST_PERCENTAGE = 100
_UNITS = {COMPUSTAT: 1e6, CSMAR: 1.0}
# What a cash flow statement repeats of the other two, as it is or as its change.
_IN_CASH_FLOWS = {
    "receivables", "inventory", "payables", "cash_at_bank", "short_term_investments",
    "pretax_income", "net_income", "interest", "tax",
}  # fmt: skip
# Of these it has the whole, while an income statement has some within the cost of sales.
_WHOLE_IN_CASH_FLOWS = {"depreciation", "plant_depreciation", "amortization"}
_TOTALS = {"total_assets", "current_assets", "total_liabilities", "current_liabilities", "revenue"}
# With this share of negative values, a column is not the balance of an asset or a liability.
_NEGATIVE_SHARE, _SAMPLE = 0.15, 2000


def recognise(table: Table) -> tuple[dict[str, LineMatch], str, float | None]:
    """Return the line of each column that holds one, the layout, and the vendor's unit."""
    headers = [column for column in table.frame.columns if isinstance(column, str)]
    coded = {column: match for column in headers if (match := vendor_match(column))}
    vendor = vendor_of(headers)
    plain = {
        column: match
        for column in headers
        if not is_csmar_code(column)
        and (match := _named(column, vendor) or _named(table.long_names.get(column, ""), vendor))
        and _holds_amounts(table.frame[column], match.line)
    }
    plain = _without_cash_flow_twins(plain) | _gross_profits(table.frame, plain)
    layout = _layout(table, coded)
    coded = {column: match for column, match in coded.items() if match.layout == layout}
    if coded:
        # A vendor's file has hundreds of lines, of which some have a plain name by chance.
        wanted = ITEMS.keys() - {match.line for match in coded.values()}
        if layout == CSMAR:
            wanted = LINES.keys() - {match.line for match in coded.values()}
        plain = {column: match for column, match in plain.items() if match.line in wanted}
    unit = _UNITS.get(layout) or (None if vendor is None else LAYOUTS[vendor].unit)
    return plain | coded, layout, unit


def _gross_profits(frame: pd.DataFrame, matches: dict[str, LineMatch]) -> dict[str, LineMatch]:
    """Match a ``Gross margin`` that is an amount, as in some American statements."""
    has_revenue = any(match.line == "revenue" for match in matches.values())
    margin = first_of(frame.columns, ["gross margin"])
    if not has_revenue or margin is None or frame[margin].dtype.kind not in "fiu":
        return {}
    is_amount = frame[margin].abs().median() > _LARGEST_PERCENTAGE
    return {margin: LineMatch("gross_profit", LAST_RESORT, PLAIN)} if is_amount else {}


def _named(header: str, vendor: int | None) -> LineMatch | None:
    """Match a header as the table's vendor means it, or plainly, or as another vendor means it."""
    listed = layout_matches(header)
    if vendor in listed:
        return listed[vendor]
    # In a table of a bank or a shop, one word such as "Loans" or "Stock" means something else.
    others = list(listed.values()) if len(words(header).split()) > 1 else []
    last = others[0]._replace(rank=LAST_RESORT + others[0].rank) if others else None
    return plain_match(header) or last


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
        if lines[at] in _IN_CASH_FLOWS | _WHOLE_IN_CASH_FLOWS:
            twins.setdefault(key(unrepeated(column)), []).append(at)
    passed_over = []
    for nearest, *others in (
        sorted(each, key=lambda at: abs(at - middle)) for each in twins.values()
    ):
        if others and start < nearest < end:
            passed_over += others if lines[nearest] in _WHOLE_IN_CASH_FLOWS else [nearest]
    last = {columns[at]: matches[columns[at]]._replace(rank=2 * LAST_RESORT) for at in passed_over}
    return matches | last


def _layout(table: Table, coded: dict[str, LineMatch]) -> str:
    if any(match.layout == CSMAR for match in coded.values()):
        return CSMAR
    if first_of(table.frame.columns, ["stkcd", "accper", "统计截止日期", "会计期间"]):
        return CSMAR
    telling = [
        column for column in coded if plain_match(column) is None or column.endswith("- Total")
    ]
    has_key = first_of(table.frame.columns, _COMPUSTAT_KEYS) is not None
    is_compustat = len(telling) >= 2 and len(coded) >= _FEWEST_MNEMONICS
    return COMPUSTAT if is_compustat or (has_key and telling) else PLAIN


def _holds_amounts(values: pd.Series, line: str) -> bool:
    """Tell a line's amounts from text, from its changes, and from a ratio such as lt_debt."""
    if values.dtype.kind not in "fiu":
        return values.dtype.kind == "O" and _has_digits(values)
    if LINES[line].is_held or LINES[line].is_owed:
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
