"""Whether each rating went down, stayed or went up: the target of the change models."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.agencies import agency_column, row_agencies
from creditrs.credit.scales import read_ratings
from creditrs.data import labels
from creditrs.data.excluded import Exclusions
from creditrs.data.history import moments
from creditrs.errors import InputError
from creditrs.models.features.schema import as_frame, require
from creditrs.models.features.timeline import firm_codes, row_dates
from creditrs.reading.dates import add_months, check_months

CHANGES = pd.CategoricalDtype(["downgrade", "none", "upgrade"], ordered=True)
DOWNGRADE, NONE, UPGRADE = range(3)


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
    agency = agency_column(frame, [firm, date, rating]) if agency == "auto" else agency
    if agency is not None:
        names = row_agencies(require(frame, [agency]), agency)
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
