"""Orbis and its national editions, such as Amadeus, Fame and Sabi, by label or by mnemonic."""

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
        "Short Term Loans & Overdrafts",
        "P/G antes de impuestos",
        "Pasivo líquido",
        "P/G operacionales [=EBIT]",
        "Result. ordinarios antes Impuestos",
    ),
    lines={
        "total_assets": "TOAS",
        "current_assets": "CUAS",
        "cash_at_bank": "Bank & Deposits|Tesorería",
        "receivables": "Debtors|DEBT|Deudores",
        "inventory": "Stock|STOK|Valores",
        "noncurrent_assets": "Fixed assets|FIAS|Inmovilizado|Activos fijos",
        "current_liabilities": "CULI|Pasivo líquido|Deudas a corto plazo",
        "noncurrent_liabilities": "NCLI|Pasivo fijo",
        "payables": "Creditors|CRED|Acreedores",
        "short_term_debt": "Loans|Loans & short-term debt|LOAN|Préstamos|Deudas financieras",
        "long_term_debt": "LTDB|Acreedores a L. P.",
        "equity": "SHFD",
        "revenue": "Operating revenue (Turnover)|OPRE|Ingresos de explotación|"
        "Ingresos de explotación (Cifra de ventas)|Ingresos explotación (Cifra ventas)",
        "ebitda": "EBTA",
        "ebit": "Operating P/L [EBIT]|Operating profit (loss) [EBIT]|OPPL",
        "interest": "Interest paid|INTE|Intereses pagados",
        "operating_cash_flow": "Net Cash In(Out)flow Operat. Activ.",
        "pretax_income": "P/L before tax|Profit (loss) before tax [PBT]|PLBT",
        "net_income": "P/L for period [Net income]|Profit (loss) for the period [Net income]|"
        "P/L after tax|Profit (loss) after tax [PAT]|PLAT|P/G por período [=Ingresos netos]|"
        "P/G por periodo [=Ingresos netos]",
    },
)
