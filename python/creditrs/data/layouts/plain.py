"""The names that belong to no vendor: standard codes, and what people call their own columns."""

import pandas as pd

from creditrs.data.layouts.layout import ActionFacts, Layout
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import first_of

CUSIP = ("cusip", "issuer_cusip", "complete_cusip", "ncusip", "cusip6", "cusip8", "cusip9",
         "cusip identifier - historical", "historical cusip")  # fmt: skip
NAMES = ("company", "company name", "conm", "corporation", "issuer", "issuer name", "obligor",
         "obligor name", "entity name", "entity_pname", "firm name", "name")  # fmt: skip
_VALID_UNTIL = ("valid_to", "valid_until", "rating_end_date", "effective_to")


def _read_actions(
    ratings: pd.DataFrame, issues: pd.DataFrame | None, day_first: bool | None
) -> ActionFacts:
    """Take any history as it is. A rating that has a last day lapses on the next."""
    until = first_of(ratings.columns, _VALID_UNTIL)
    if until is None:
        return ActionFacts(ratings)
    last_days = parse_dates(ratings[until], day_first)
    return ActionFacts(ratings, expiry=last_days + pd.Timedelta(days=1))


LAYOUT = Layout(
    firm_codes=(
        ("firm", "firm_id", "firm_code"),
        ("company_id", "entity_id", "obligor_id", "borrower_id", "customer_id", "counterparty_id"),
        ("cik", "cik number", "central index key"),
        ("lei", "legal entity identifier"),
        CUSIP,
        ("isin",),
        ("ticker", "tic", "ticker symbol", "symbol", "exchange ticker symbol - historical"),
        NAMES,
        ("obligor_identifier",),
        ("id",),
    ),
    public_dates=("publication_date", "filing_date", "announcement_date"),
    period_ends=("period_end", "period_end_date", "period_ending"),
    ratings=("rating", "credit_rating", "long_term_rating", "new_rating", "grade"),
    action_dates=("action_date", "effective_date", "valid_from"),
    sectors=("sector", "gics sector", "industry"),
    read_actions=_read_actions,
)
