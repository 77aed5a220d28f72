"""screener.in, whose operating profit is before depreciation, and whose equity is in two lines."""

from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="screener.in",
    signature=("Net Block", "OPM", "CWIP"),
    lines={
        "plant": "Net Block|Fixed Assets",
        "debt": "Borrowings",
        "share_capital": "Equity Share Capital|Equity Capital",
        "reserves_and_surplus": "Reserves",
        "ebitda": "Operating Profit",
        "depreciation": "Depreciation",
        "dividends": "Dividend Amount",
    },
    sheet="Data Sheet",
    currency="INR",
    unit=1e7,
)
