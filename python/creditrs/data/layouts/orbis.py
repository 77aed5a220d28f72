"""Orbis and its national editions, such as Amadeus and Fame, by label or by mnemonic."""

from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(
    name="Orbis",
    signature=(
        "P/L before tax",
        "Operating P/L [EBIT]",
        "P/L for period [Net income]",
        "Operating profit (loss) [EBIT]",
        "Operating revenue (Turnover)",
        "TOAS",
    ),
    lines={
        "total_assets": "TOAS",
        "current_assets": "CUAS",
        "receivables": "Debtors|DEBT",
        "inventory": "Stock|STOK",
        "noncurrent_assets": "Fixed assets|FIAS",
        "current_liabilities": "CULI",
        "noncurrent_liabilities": "NCLI",
        "payables": "Creditors|CRED",
        "short_term_debt": "Loans|Loans & short-term debt|LOAN",
        "long_term_debt": "LTDB",
        "equity": "SHFD",
        "revenue": "Operating revenue (Turnover)|OPRE",
        "ebitda": "EBTA",
        "ebit": "Operating P/L [EBIT]|Operating profit (loss) [EBIT]|OPPL",
        "interest": "Interest paid|INTE",
        "pretax_income": "P/L before tax|Profit (loss) before tax [PBT]|PLBT",
        "net_income": "P/L for period [Net income]|Profit (loss) for the period [Net income]|"
        "P/L after tax|Profit (loss) after tax [PAT]|PLAT",
    },
)
