"""The names that belong to no vendor: standard codes, and what people call their own columns."""

import re

import pandas as pd

from creditrs.data.layouts.layout import ActionFacts, Layout
from creditrs.reading.cells import dated_columns
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import plain

CUSIP = ("cusip", "issuer_cusip", "complete_cusip", "ncusip", "cusip6", "cusip8", "cusip9",
         "cusip identifier - historical", "historical cusip")  # fmt: skip
NAMES = ("company", "company name", "conm", "corporation", "issuer", "issuer name", "obligor",
         "obligor name", "entity name", "entity_pname", "firm name", "company name latin alphabet",
         "company common name", "firma", "firmenname", "unternehmen", "entreprise", "société",
         "raison sociale", "empresa", "razón social", "ragione sociale", "公司名称", "企业名称",
         "发行人", "会社名", "회사명", "name")  # fmt: skip
_VALID_UNTIL = re.compile(
    r"(rating |valid |effective |date )?(end|to|until|thru|through|expiry|withdrawal|withdrawn)"
    r"( date| dt| on)?|(gultig )?bis|enddatum|(date de |fecha (de )?)fin|(valido )?hasta"
    r"|(失效|终止|结束)日期"
)


def last_days(ratings: pd.DataFrame, day_first: bool | None) -> str | None:
    """Find the column that says until when each rating holds.

    It must follow another column of dates, since "end date" also heads the end of a period.
    """
    names = [name for name in ratings.columns if _VALID_UNTIL.fullmatch(plain(name))]
    dated = dated_columns(ratings) if names else []
    for name in (name for name in names if name in dated):
        for start in (other for other in dated if other != name):
            ends, starts = (parse_dates(ratings[each], day_first) for each in (name, start))
            if (ends < starts).sum() <= ends.count() / 2:
                return name
    return None


def _read_actions(
    ratings: pd.DataFrame, issues: pd.DataFrame | None, day_first: bool | None
) -> ActionFacts:
    """Take any history as it is. A rating that has a last day lapses on the next."""
    if (until := last_days(ratings, day_first)) is None:
        return ActionFacts(ratings)
    expiry = parse_dates(ratings[until], day_first) + pd.Timedelta(days=1)
    return ActionFacts(ratings, expiry=expiry)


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
        "closing date",
        "bilanzstichtag",
        "bilanzdatum",
        "date de clôture",
        "fecha de cierre",
        "报告期",
    ),
    ratings=("rating", "credit_rating", "long_term_rating", "new_rating", "grade"),
    action_dates=("action_date", "effective_date", "valid_from"),
    sectors=("sector", "gics sector", "industry"),
    read_actions=_read_actions,
)
