"""Whether each rating went down, stayed or went up: the target of the change models."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from creditrs.credit.scales import read_ratings
from creditrs.data import labels
from creditrs.data.excluded import Exclusions
from creditrs.data.history import moments
from creditrs.data.vendors import AGENCIES, agency_name
from creditrs.errors import InputError
from creditrs.models.features.schema import as_frame, require
from creditrs.models.features.timeline import firm_codes, row_dates
from creditrs.reading.codes import map_distinct
from creditrs.reading.dates import add_months, check_months
from creditrs.reading.headers import words

CHANGES = pd.CategoricalDtype(["downgrade", "none", "upgrade"], ordered=True)
DOWNGRADE, NONE, UPGRADE = range(3)
_MOST_AGENCIES = 50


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

    A rating stays in force until that agency's next row. The outcome is known only if the agency
    has a row of the firm in the horizon's last month or later, or the firm defaults before then.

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
    frame = require(as_frame(frame), [firm, date, rating])
    streams, dates = firm_codes(frame, firm), pd.Series(row_dates(frame, date))
    if (agency := agency_column(frame, agency, [firm, date, rating])) is not None:
        names = map_distinct(require(frame, [agency])[agency], agency_name)
        numbers, found = pd.factorize(names, use_na_sentinel=False)
        streams = pd.factorize(streams * len(found) + numbers)[0]
    ratings = frame[rating].reset_index(drop=True)
    now = read_ratings(ratings, scale)["rating"].cat.codes.to_numpy()

    reasons = Exclusions(len(frame))
    reasons.add(dates.isna(), "no date")
    # Two ratings on one day are two agencies' or a mistake: neither says what is in force.
    same_day = pd.Series(now).where(now >= 0).groupby(moments(streams, dates))
    torn = (same_day.transform("min") < same_day.transform("max")).to_numpy()
    reasons.add(torn, "the firm has another rating on that day, and no other agency is named")
    timeline = labels.FirmDates(streams, dates)
    later = labels.rating_labels(ratings, timeline, reasons, scale, horizon).values
    reasons.add(now < 0, "no current rating")

    steps = np.sign(now - later.cat.codes.to_numpy())
    change = pd.Categorical.from_codes(np.where(reasons.used, NONE + steps, -1), dtype=CHANGES)
    columns = {
        "change": change,
        "next_rating": later.where(reasons.used),
        "known_on": (add_months(dates, horizon) + pd.offsets.MonthEnd(0)).where(reasons.used),
        "reason": reasons.series(dates.index),
    }
    return pd.DataFrame(columns, dates.index).set_axis(frame.index)


def agency_column(frame: pd.DataFrame, agency: Any, taken: Sequence[Any]) -> Any:
    """Resolve ``"auto"`` to the column, not in `taken`, that names agencies, or to None."""
    if agency != "auto":
        return agency
    others = [name for name in frame.columns if name not in taken]
    headed = [name for name in others if {"agency", "rater"} & set(words(name).split())]
    texts = [name for name in others if not is_numeric_dtype(frame[name])]
    for name in [*headed, *texts]:
        counts = frame[name].value_counts()
        if not 0 < len(counts := counts[counts > 0]) <= _MOST_AGENCIES:
            continue
        known = counts.groupby([agency_name(value) for value in counts.index]).sum()
        known = known[known.index.isin(list(AGENCIES))]
        if name in headed or (len(known) > 1 and known.sum() > counts.sum() / 2):
            return name
    return None
