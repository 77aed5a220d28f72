"""The names that belong to no vendor: standard codes, and what people call their own columns."""

from creditrs.data.layouts.layout import Layout

CUSIP = ("cusip", "issuer_cusip", "complete_cusip", "ncusip", "cusip6", "cusip8", "cusip9",
         "cusip identifier - historical", "historical cusip")  # fmt: skip
NAMES = ("company", "company name", "conm", "corporation", "issuer", "issuer name", "obligor",
         "obligor name", "entity name", "entity_pname", "firm name", "company name latin alphabet",
         "company common name", "firma", "firmenname", "unternehmen", "entreprise", "société",
         "raison sociale", "empresa", "razón social", "ragione sociale", "公司名称", "企业名称",
         "发行人", "会社名", "회사명", "name")  # fmt: skip

LAYOUT = Layout(
    firm_codes=(
        ("firm", "firm_id", "firm_code"),
        ("company_id", "entity_id", "obligor_id", "borrower_id", "customer_id", "counterparty_id"),
        ("bvd id number", "bvd id", "bvdid"),
        ("excel company id", "iq_company_id", "ciq id", "sp_entity_id"),
        ("siren", "siret"),
        ("nif", "cif", "código nif"),
        ("cnpj",),
        ("инн",),
        ("kundennummer", "firmennummer", "crefonummer"),
        ("cik", "cik number", "central index key"),
        ("lei", "legal entity identifier"),
        CUSIP,
        ("isin",),
        ("ric", "identifier (ric)"),
        ("co_id", "stock_code", "security_code"),
        ("ticker", "tic", "ticker symbol", "symbol", "exchange ticker symbol - historical"),
        NAMES,
        ("obligor_identifier",),
        ("id",),
    ),
    public_dates=("publication_date", "filing_date", "announcement_date", "公告日期"),
    period_ends=(
        "period_end",
        "period_end_date",
        "period_ending",
        "fiscal_date",
        "as_of_date",
        "closing date",
        "bilanzstichtag",
        "bilanzdatum",
        "date de clôture",
        "fecha de cierre",
        "报告期",
        "yyyy/mm",
        "年/月",
    ),
    ratings=("rating", "credit_rating", "long_term_rating", "new_rating", "grade"),
    action_dates=("action_date", "effective_date", "valid_from"),
    sectors=("sector", "gics sector", "industry"),
)

# Researchers' initials mean these lines only beside TA.
INITIALS = Layout(
    name="Initials",
    signature=("TA",),
    lines={
        "total_assets": "TA", "current_assets": "CA", "current_liabilities": "CL", "debt": "TD",
        "equity": "TE|BVE", "retained_earnings": "RE", "market_value": "MVE",
    },
)  # fmt: skip
