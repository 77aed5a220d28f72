"""S&P Capital IQ's entity ratings, which replaced Compustat's monthly file in 2017.

Each row is an action on one type of rating. The type is told from its name or code, as in any
file, and here also from flags.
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
    ratings=("ratingsymbol", "currentratingsymbol"),
    action_dates=("ratingdate", "rdate"),
    read_actions=_read_actions,
)
