"""The histories that agencies publish under the SEC's Rule 17g-7, in their common CSV form."""

import pandas as pd

from creditrs.data.layouts.layout import ActionFacts, Layout
from creditrs.reading.codes import fold, map_distinct
from creditrs.reading.headers import first_of

# The classes of action that end a rating: on default, on repayment, and for other reasons.
_ON_DEFAULT, _WITHDRAWALS = "wd", ("wd", "we", "wo")
_INSTRUMENT = ("instrument_identifier", "cusip_number", "instrument_name")


def _read_actions(
    ratings: pd.DataFrame, issues: pd.DataFrame | None, day_first: bool | None
) -> ActionFacts | None:
    action = first_of(ratings.columns, ["rating_action_class", "rating_action_classification"])
    if action is None:
        return None
    classes = map_distinct(ratings[action], fold)
    instrument = first_of(ratings.columns, _INSTRUMENT)
    units = None if instrument is None else pd.factorize(ratings[instrument])[0] + 1
    return ActionFacts(
        _with_one_name(ratings),
        units=units,
        withdrawn=classes.isin(_WITHDRAWALS).to_numpy(),
        defaulted=classes.isin([_ON_DEFAULT]).to_numpy(),
    )


def _with_one_name(ratings: pd.DataFrame) -> pd.DataFrame:
    """Put the firm's name in one column: a row has either an obligor's or an issuer's."""
    obligor, issuer = (first_of(ratings.columns, [f"{who}_name"]) for who in ("obligor", "issuer"))
    if obligor is None or issuer is None:
        return ratings
    names = ratings[obligor].astype(object).where(ratings[obligor].notna(), ratings[issuer])
    return ratings.drop(columns=issuer).assign(**{obligor: names})


LAYOUT = Layout(action_dates=("rating_action_date",), read_actions=_read_actions)
