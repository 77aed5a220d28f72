"""Counting each firm once a year, since one default would otherwise count several times."""

import math

import numpy as np
import pandas as pd

from creditrs.data.labelling import LabelledRows
from creditrs.errors import InputError, setting

# So many flags must be at stake before their pattern is taken to say anything.
_FEW_FLAGS = 3
# With flags that look ahead, a third at most of the firms have only a year's last row flagged.
# With flags of the day, half or more have only a later row of the year flagged.
_LOST_SHARE = 0.4


def keep_one_row_a_year(
    labelled: LabelledRows, happened: np.ndarray, risk: np.ndarray, horizon: int
) -> None:
    """Leave out all but each firm's first row of a year, or of as many as `horizon` months span.

    Of several rows on one date, the one of the highest `risk` stays, whatever their order.
    """
    firms, dates, left_out = labelled.timeline.firms, labelled.timeline.dates, labelled.reasons
    if firms is None:
        return
    days = 0 if dates is None else dates.to_numpy()
    rows = pd.DataFrame({"firm": firms, "date": days, "safety": -risk, "happened": happened})
    rows = rows[left_out.used]
    repeats = rows.duplicated(["firm", "date"])
    # Several agencies may rate a firm on one day. Otherwise such rows leave its outcome open.
    if repeats.any() and labelled.labels.changes is None:
        disagree = repeats & ~rows.duplicated(["firm", "date", "happened"])
        _refuse_repeats(labelled, repeats if dates is None else disagree)
    if dates is None:
        return
    rows = rows.sort_values(["date", "safety", "happened"] if repeats.any() else "date")
    years, span = rows["date"].dt.year, max(math.ceil(horizon / 12), 1)
    later = rows.assign(period=(years - years.min()) // span).duplicated(["firm", "period"])
    if not horizon:
        _refuse_flags_of_the_day(labelled.column, rows, later)
    reason = "the firm's year has a row" if span == 1 else f"the firm's {span} years have a row"
    left_out.add(np.isin(np.arange(len(firms)), rows.index[later]), reason)


def _refuse_repeats(labelled: LabelledRows, repeats: pd.Series) -> None:
    if repeats.any():
        firm = labelled.frame[labelled.firm].iloc[repeats.idxmax()]
        raise InputError(
            f"The firm {str(firm)!r} in {labelled.firm!r} has several rows of one date, and the "
            "tests count each firm once a year. Date the rows with `date`, keep one row a firm, "
            "or name a finer code, such as that of the loan, with `firm`."
        )


def _refuse_flags_of_the_day(column: str, rows: pd.DataFrame, later: pd.Series) -> None:
    """Refuse flags that mark only the month or quarter of default, most of which would be lost.

    A flag for default within the next year stands on all of that year's rows, so that few firms
    have just one.
    """
    flagged = rows.loc[rows["happened"], "firm"]
    lost = (~flagged.duplicated(keep=False) & later[flagged.index]).sum()
    if lost >= _FEW_FLAGS and lost > _LOST_SHARE * flagged.nunique():
        raise InputError(
            f"{column!r} seems to mark the row on which a firm defaulted, where the tests need "
            f"the defaults of the year after each row. Pass {setting('horizon', 12)} to look that "
            "far ahead. If the flags look ahead already, keep one row a firm and year."
        )
