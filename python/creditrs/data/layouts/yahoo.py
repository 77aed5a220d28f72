"""Yahoo Finance, as its site, yfinance and yahooquery give it. Morningstar has the same lines."""

from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="Yahoo",
    signature=(
        "Total Liabilities Net Minority Interest",
        "Reconciled Depreciation",
        "totalLiab",
        "Equity Attributable to Parent Stockholders",
    ),
    lines={
        "total_liabilities": "Total Liabilities Net Minority Interest",
        "short_term_investments": "Other Short Term Investments",
        "short_term_debt": "Current Debt And Capital Lease Obligation|Current Debt|"
        "shortLongTermDebt",
        "long_term_debt": "Long Term Debt And Capital Lease Obligation",
        "total_equity": "Total Equity Gross Minority Interest",
        "capex": "Capital Expenditure",
        "common_equity": "Common Stock Equity",
        "depreciation": "Depreciation Amortization Depletion|Reconciled Depreciation",
    },
    unit=1,
    # EODHD adds a short-term debt, which holds what Yahoo's older names call so.
    corrections={
        "short_term_debt": "first(max(short_term_debt, short_term_loans), short_term_debt)"
    },
    # Without a total of debt, one part that is given shows that the other is nil.
    blank_is_nil={
        "short_term_debt": "long_term_debt + nil(optional(debt))",
        "long_term_debt": "short_term_debt + nil(optional(total(debt, bank_loans, bonds)))",
    },
)
