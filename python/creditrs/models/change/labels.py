"""Whether each rating went down, stayed or went up: the target of the change models."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from creditrs.data.ratings.later import changes_in_table
from creditrs.errors import InputError
from creditrs.models.features.schema import as_frame, with_needed_columns
from creditrs.models.rows import firm_codes, row_dates
from creditrs.reading.dates import check_months


def rating_changes(
    frame: Any,
    firm: Any,
    date: Any,
    rating: Any,
    horizon: int = 12,
    agency: Any = "auto",
    scale: Sequence[Any] | None = None,
) -> pd.DataFrame:
    """Compare each row's rating with the same agency's rating of the firm `horizon` months later.

    A rating stays in force until that agency's next row, and a default is a downgrade whatever
    follows. In a panel, which has a row a period, the outcome is known only if the firm still has
    a row at the horizon. In a history of rating actions, a firm's last rating stays in force until
    the end of the table. A row whose horizon ends after the table has no outcome, even if the firm
    defaults. Short-term ratings, and those of debt, are passed over.

    Parameters
    ----------
    frame : DataFrame
        One row for each firm, date and agency.
    firm, date, rating : str
        Its columns.
    horizon : int, default=12
        Months ahead.
    agency : str or None, default="auto"
        The column that names the agency. By default it is found by its header or its values.
    scale : sequence, optional
        The grades of an internal scale, best first.

    Returns
    -------
    DataFrame
        With the index of `frame`: ``change``, an ordered categorical of downgrade, none and
        upgrade; ``next_rating``; ``known_on``, when the horizon ends; and the ``reason`` where the
        change is unknown.
    """
    check_months(horizon=horizon)
    if not horizon:
        raise InputError("A rating change needs a horizon of one month or more.")
    named = [] if agency in ("auto", None) else [agency]
    frame = with_needed_columns(as_frame(frame), [firm, date, rating, *named])
    firms, dates = firm_codes(frame, firm), pd.Series(row_dates(frame, date))
    others = frame.drop(columns=[firm, date]).reset_index(drop=True)
    changes = changes_in_table(others, rating, firms, dates, horizon, agency, scale)
    return changes.drop(columns="still_rated").set_axis(frame.index)
