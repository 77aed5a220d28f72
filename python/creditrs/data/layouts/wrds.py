"""WRDS Financial Ratios, which repeats each quarter's figures monthly, and CRSP's codes."""

from creditrs.data.layouts.layout import Layout

FISCAL_QUARTER = ("qdate", "fiscal quarter end")

LAYOUT = Layout(
    firm_codes=(("permno", "lpermno", "crsp permanent issue number"), ("permco", "lpermco")),
    public_dates=("public_date",),
    period_ends=(*FISCAL_QUARTER, "adate", "fiscal year end"),
    sectors=("gicdesc",),
)
