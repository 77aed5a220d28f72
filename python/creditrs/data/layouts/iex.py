"""IEX Cloud, whose cash includes securities.

Its short-term investments are a copy of the other current assets.
"""

from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="IEX",
    signature=("currentCash", "netIncomeBasic"),
    lines={"cash": "currentCash"},
    unit=1,
)
