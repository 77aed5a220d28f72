"""The same simulated statements, as each vendor lays them out."""

from functools import cache

import numpy as np
import pandas as pd

from creditrs.credit.items import ITEMS
from creditrs.data.statements.headers import VENDORS
from creditrs.datasets import make_statements

COMPUSTAT = {name: text.split("|")[0] for name, text in VENDORS["Compustat"].lines.items()}
TYPED = {
    "cash": "Cash & cash equivalents",
    "receivables": "Trade receivables, net",
    "inventory": "Inventories",
    "current_assets": "Total current assets",
    "plant": "Property, plant and equipment, net",
    "total_assets": "TOTAL ASSETS",
    "payables": "Accounts payable",
    "short_term_debt": "Short-term borrowings",
    "current_liabilities": "Total current liabilities",
    "long_term_debt": "LT debt",
    "total_liabilities": "Total liabilities",
    "retained_earnings": "Retained earnings (deficit)",
    "equity": "Total stockholders' equity",
    "revenue": "Net sales",
    "cost_of_sales": "Less: cost of goods sold",
    "ebitda": "EBITDA",
    "depreciation": "D&A",
    "interest": "Interest expense",
    "pretax_income": "Income (loss) before income taxes",
    "net_income": "Net income (loss)",
    "operating_cash_flow": "Net cash provided by (used in) operating activities",
    "capex": "CapEx",
}
FLOWS = [name for name in TYPED if ITEMS[name].is_flow]
# Each quarter's share of its year.
SEASONS = np.array([0.22, 0.24, 0.25, 0.29])


@cache
def _simulated():
    return make_statements(6, 4)[["firm", "period_end", *TYPED]]


def annual():
    return _simulated().copy()


def compustat(frame=None):
    frame = annual() if frame is None else frame
    return frame.rename(columns=COMPUSTAT | {"firm": "gvkey", "period_end": "datadate"})


def quarterly(running=False):
    """Split each year's flows among its quarters. Balances are those of the year's end."""
    shares = SEASONS.cumsum() if running else SEASONS
    parts = []
    for quarter, share in enumerate(shares):
        part = annual().assign(fqtr=quarter + 1)
        part["period_end"] -= pd.offsets.QuarterEnd(3 - quarter)
        part[FLOWS] *= share
        parts.append(part)
    return pd.concat(parts).sort_values(["firm", "period_end"], ignore_index=True)


def spread_rows(firm, frame=None, unit="USD millions", scale=1):
    """Type one firm as an analyst would: titles, sections, costs in brackets and a forecast."""
    frame = annual() if frame is None else frame
    years = frame[frame["firm"] == firm].iloc[::-1]
    heading = [f"FY{end.year}A" for end in years["period_end"]]
    rows = [[f"{firm} Holdings"], [unit], [], ["", "FY2024E", *heading], ["Balance sheet"]]
    for item, label in TYPED.items():
        if item == "revenue":
            rows += [[], ["Income statement", "FY2024E", *heading]]
        if item == "operating_cash_flow":
            rows += [[], ["Cash flow statement"], ["Inventories", 1, *[-7] * len(years)]]
        sign = -1 if ITEMS[item].is_cost else 1
        rows.append([label, 1, *(sign * scale * years[item])])
    return [row + [None] * (len(years) + 2 - len(row)) for row in rows]


def write_workbook(path, sheets):
    with pd.ExcelWriter(path) as writer:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(writer, sheet_name=name, header=False, index=False)
    return path
