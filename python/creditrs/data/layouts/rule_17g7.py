"""The histories that agencies publish under the SEC's Rule 17g-7, converted from XBRL to CSV."""

import pandas as pd

from creditrs.data.layouts.layout import Layout
from creditrs.reading.headers import first_of

# Converters head their columns either with the SEC's element names or with these.
_ELEMENTS = {
    "RAN": "rating_agency_name", "OBNAME": "obligor_name", "ISSNAME": "issuer_name",
    "OI": "obligor_identifier", "ISI": "issuer_identifier", "INI": "instrument_identifier",
    "CUSIP": "cusip_number", "INSTNAME": "instrument_name", "OBT": "object_type_rated",
    "MD": "maturity_date", "R": "rating", "RAD": "rating_action_date", "RAC": "rating_action_class",
    "RT": "rating_type", "RST": "rating_sub_type", "RTT": "rating_type_term",
    "ROL": "rating_outlook", "WST": "watch_status", "OAN": "other_announcement_type",
}  # fmt: skip


def with_plain_headers(ratings: pd.DataFrame) -> pd.DataFrame:
    """Spell out the element names. A row names an obligor or an issuer, and both are the firm."""
    if {"RAN", "RAD"} <= set(ratings.columns):
        ratings = ratings.rename(columns=_ELEMENTS)
    obligor, issuer = (first_of(ratings.columns, [f"{who}_name"]) for who in ("obligor", "issuer"))
    if obligor is None or issuer is None:
        return ratings
    names = ratings[obligor].astype(object).where(ratings[obligor].notna(), ratings[issuer])
    return ratings.drop(columns=issuer).assign(**{obligor: names})


LAYOUT = Layout(action_dates=("rating_action_date",))
