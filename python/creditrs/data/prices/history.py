"""Rows for a study that has a history of ratings and share prices, and no figures."""

from dataclasses import replace

import numpy as np
import pandas as pd

from creditrs.credit.ratios import find_ratio
from creditrs.data import vendors
from creditrs.data.ratings.columns import infer_columns, infer_firm
from creditrs.data.ratings.file import RatingsFile
from creditrs.data.ratings.section import Ratings
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import first_of
from creditrs.reading.table import Table


def has_figures(frame: pd.DataFrame) -> bool:
    """Tell a table with a known ratio or amount, or with fractions, which no code has."""
    fractions = frame.select_dtypes("float").mod(1).gt(0)
    return bool(any(map(find_ratio, frame.columns)) or fractions.any(axis=None))


def quarterly_rows(file: RatingsFile, stated: Ratings) -> tuple[Table, Ratings]:
    """Give each firm a row at every quarter's end since its first rating, and one on the last day.

    The actions alone would show a model only the days on which an agency had just decided.
    """
    section = infer_firm(file.issuers.frame, infer_columns(file.frame, stated)).answered()
    firm, date, issuers = section.rating_firm, str(section.rating_date), file.issuers.frame
    kinds = (first_of(issuers.columns, kind) for kind in (*vendors.FIRM_CODES, vendors.SECTORS))
    described = issuers[list(dict.fromkeys(filter(None, [firm, *kinds])))]
    dates = parse_dates(file.frame[date])
    firms = described.groupby(file.owners(section)).last().loc[0:]
    firsts = dates.groupby(file.firms(section)).min().reindex(firms.index)
    days = pd.date_range(dates.min(), dates.max(), freq="QE", unit="us").union([dates.max()])
    of_firm, of_day = np.nonzero(firsts.to_numpy()[:, None] <= days.to_numpy())
    rows = firms.iloc[of_firm].assign(**{date: days[of_day]}).reset_index(drop=True)
    note = "The file has no figures, so each firm has a row at the end of every quarter."
    table = Table(rows, file.table.name, [note], firm=firm, date=date)
    section = replace(section, rating_firm=stated.rating_firm)
    return table, section.found("lag", 0, "prices are public at once")
