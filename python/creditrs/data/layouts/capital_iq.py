"""S&P Capital IQ: statements, and the ratings that replaced Compustat's monthly file in 2017.

Each row of ratings is an action on one type of rating. The type is told from its name or code, as
in any file, and here also from flags.
"""

import numpy as np
import pandas as pd

from creditrs.data.layouts.layout import ActionFacts, Layout
from creditrs.reading.codes import fold, map_distinct
from creditrs.reading.headers import first_of

# Headers that no other vendor uses.
_OWN_HEADERS = ("ratingtypename", "ratingtypecode", "ratingactionword", "currentratingsymbol",
                "entity_pname", "longtermflag", "ratingdetailid", "rtype")  # fmt: skip
# A flag's header, the values that mark a row, and why such a row is not the firm's rating.
_FLAGS = (
    ("longtermflag", ("0", "n", "false"), "a short-term rating"),
    ("shorttermflag", ("1", "y", "true"), "a short-term rating"),
    ("globalornationalscaleind", ("n",), "a rating on another scale"),
)


def _read_actions(
    ratings: pd.DataFrame, issues: pd.DataFrame | None, day_first: bool | None
) -> ActionFacts | None:
    if first_of(ratings.columns, _OWN_HEADERS) is None:
        return None
    passed_over: dict[str, np.ndarray] = {}
    for header, marks, reason in _FLAGS:
        if flag := first_of(ratings.columns, [header]):
            marked = map_distinct(ratings[flag], fold).isin(marks).to_numpy()
            passed_over[reason] = marked | passed_over.get(reason, False)
    # Several rated entities may share a gvkey, and one's withdrawal does not end another's rating.
    entity = first_of(ratings.columns, ["entity_id"])
    time = first_of(ratings.columns, ["ratingtime", "rtime"])
    return ActionFacts(
        ratings,
        agency="S&P",
        passed_over=passed_over,
        units=None if entity is None else pd.factorize(ratings[entity], use_na_sentinel=False)[0],
        times=None if time is None else map_distinct(ratings[time], _sortable_time),
    )


def _sortable_time(value: object) -> str:
    """Pad a time, or a count of seconds, so that 9:05:00 sorts before 10:00:00."""
    return str(value).strip().removesuffix(".0").zfill(20)


LAYOUT = Layout(
    name="Capital IQ",
    ratings=("ratingsymbol", "currentratingsymbol"),
    action_dates=("ratingdate", "rdate"),
    period_ends=("iq_period_end", "iq_perioddate_bs"),
    signature=("IQ_TOTAL_ASSETS", "IQ_TOTAL_REV", "EBT Incl. Unusual Items"),
    lines={
        "current_assets": "IQ_TOTAL_CA",
        "cash": "IQ_CASH_ST_INVEST",
        "short_term_investments": "IQ_ST_INVEST",
        "receivables": "IQ_AR|IQ_TOTAL_RECEIV",
        "plant": "IQ_NPPE",
        "current_liabilities": "IQ_TOTAL_CL",
        "current_portion": "IQ_CURRENT_PORT_DEBT|Curr. Port. of LT Debt",
        "retained_earnings": "IQ_RE",
        "gross_profit": "IQ_GP",
        "depreciation": "IQ_DA_CF|IQ_DA|Depreciation & Amort., Total",
        "pretax_income": "EBT Incl. Unusual Items",
        "operating_cash_flow": "IQ_CASH_OPER",
    },
    read_actions=_read_actions,
)
