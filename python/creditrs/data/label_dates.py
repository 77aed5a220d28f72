"""The columns by which a table remembers when its labels became known.

Rows that we hand to users may be merged, filtered or saved before a study sees them. Only columns
survive all of that, so what a study must know of the join is written in columns.
"""

import re

import pandas as pd

from creditrs.data import vendors
from creditrs.reading.dates import parse_dates

LABEL_DATE = "label_date"
# Copies of the firm and the date, added only where a study would not find the originals by name.
PANEL_FIRM, PANEL_DATE = "panel_firm", "panel_date"
# A merge or a second join numbers or marks a name that is taken.
_LABEL_DATES = re.compile(rf"{LABEL_DATE}(_[xy]|\.\d+)?")


def role_copies(frame: pd.DataFrame, firm: str, date: str) -> dict[str, pd.Series]:
    """Return the columns to add to `frame`, so that `panel_roles` finds this firm and date."""
    usual = vendors.firm_column(frame.columns), vendors.usual_date(frame)
    roles = zip((PANEL_FIRM, PANEL_DATE), (firm, date), usual, strict=True)
    return {copy: frame[name] for copy, name, found in roles if name != found}


def panel_roles(frame: pd.DataFrame) -> tuple[str | None, str | None]:
    """Find the firm and the date of rows that carry a label date. Other tables give None."""
    marks = _label_columns(frame)
    if not marks:
        return None, None
    firm = _original(frame, PANEL_FIRM) or vendors.firm_column(frame.columns)
    return firm, _original(frame, PANEL_DATE) or vendors.usual_date(frame.drop(columns=marks))


def label_dates(frame: pd.DataFrame, dates: pd.Series, day_first: bool | None) -> pd.Series:
    """Return when each row's labels were known: on its own date, or on a later label date."""
    for name in _label_columns(frame):
        known = parse_dates(frame[name], day_first)
        dates = dates.mask(known > dates, known)
    return dates


def _label_columns(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame.columns if _LABEL_DATES.fullmatch(str(name))]


def _original(frame: pd.DataFrame, copy: str) -> str | None:
    """Return the first column that equals `copy`, which is the copy if the original is gone."""
    if copy not in frame:
        return None
    return next(name for name, values in frame.items() if values.equals(frame[copy]))
