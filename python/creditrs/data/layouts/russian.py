"""Russian statements, by the numbers of their lines on the official forms."""

from creditrs.data.layouts.layout import Layout

_NUMBERS = {
    "total_assets": 1600, "noncurrent_assets": 1100, "current_assets": 1200, "plant": 1150,
    "inventory": 1210, "receivables": 1230, "short_term_investments": 1240, "cash_at_bank": 1250,
    "equity": 1300, "retained_earnings": 1370, "noncurrent_liabilities": 1400,
    "long_term_debt": 1410, "current_liabilities": 1500, "short_term_debt": 1510, "payables": 1520,
    "revenue": 2110, "cost_of_sales": 2120, "ebit": 2200, "interest": 2330, "pretax_income": 2300,
    "net_income": 2400, "operating_cash_flow": 4100, "capex": 4221,
}  # fmt: skip

LAYOUT = Layout(
    name="Russian statements",
    signature=("line_1600",),
    lines={line: f"line_{number}" for line, number in _NUMBERS.items()},
    currency="RUB",
    blank_is_nil=dict.fromkeys(["short_term_debt", "long_term_debt"], "total_assets"),
)
