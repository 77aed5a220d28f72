"""Financial Modeling Prep, whose cash flow statement heads changes as if they were balances."""

from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="FMP",
    signature=("fillingDate", "acceptedDate", "othertotalStockholdersEquity"),
    lines={"payables": "accountPayables", "capex": "capitalExpenditure"},
    unit=1,
)
