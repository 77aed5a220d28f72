"""Print how often the items read from the SEC's company facts agree with a second source.

The second source is nyse_statements.csv, which others made of the same filings. Its columns are
read by name here, and not through creditrs, so that one fault cannot sit on both sides.
"""

import numpy as np
import pandas as pd

from creditrs import derive_ratios
from harness import public_file

TICKERS = {1800: "ABT", 34088: "XOM", 63908: "MCD", 320193: "AAPL", 1045810: "NVDA", 1297996: "DLR"}
COLUMNS = {
    "total_assets": ["Total Assets"],
    "current_assets": ["Total Current Assets"],
    "cash": ["Cash and Cash Equivalents", "Short-Term Investments"],
    "total_liabilities": ["Total Liabilities"],
    "current_liabilities": ["Total Current Liabilities"],
    "debt": ["Long-Term Debt", "Short-Term Debt / Current Portion of Long-Term Debt"],
    "equity": ["Total Equity"],
    "revenue": ["Total Revenue"],
    "depreciation": ["Depreciation"],
    "interest": ["Interest Expense"],
    "tax": ["Income Tax"],
    "net_income": ["Net Income"],
    "operating_cash_flow": ["Net Cash Flow-Operating"],
    "capex": ["Capital Expenditures"],
}
TOLERANCE = 0.02


def main() -> None:
    ours = derive_ratios(public_file("sec_companyfacts.zip"))
    ours["Ticker Symbol"] = ours["cik"].map(TICKERS)
    theirs = pd.read_csv(public_file("nyse_statements.csv"))
    theirs["period_end"] = pd.to_datetime(theirs["Period Ending"], format="mixed", dayfirst=True)
    both = ours.merge(theirs, on=["Ticker Symbol", "period_end"])
    print(f"{len(both)} annual reports of {both['cik'].nunique()} firms\n")
    print("| Item | In both | Within 2% | Firms that differ |\n|---|---|---|---|")
    for item, columns in COLUMNS.items():
        other = both[columns].sum(axis=1).abs()
        # The second source writes 0 for a figure that it lacks.
        is_shared = both[item].notna() & (other != 0)
        agrees = np.isclose(both[item].abs(), other, rtol=TOLERANCE)
        differing = ", ".join(both["Ticker Symbol"][is_shared & ~agrees].unique())
        print(f"| {item} | {is_shared.sum()} | {(is_shared & agrees).sum()} | {differing} |")


if __name__ == "__main__":
    main()
