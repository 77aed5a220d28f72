"""What joined rows remember of their join, for a study's tests, its report and its model.

Users may merge, filter or save the rows before a study sees them. Only columns survive all of that,
so the label's date and agency, the lag and the horizon are written in columns. The notes and the
rows left out are kept in ``attrs``; where pandas drops those, a report only has less to tell.
"""

from dataclasses import replace
from typing import Any, Self

import pandas as pd

from creditrs.data import vendors
from creditrs.data.ratings.section import Ratings
from creditrs.patterns import Pattern
from creditrs.reading.dates import parse_dates
from creditrs.reading.table import Table

RATING, LABEL_DATE, LABEL_AGENCY = "rating", "label_date", "label_agency"
# Unless the user says otherwise, figures are public so many months after their period, and take
# the rating of as many months later.
LAG = HORIZON = 3
RECORD_COLUMNS = {"agency": LABEL_AGENCY, "lag": "label_lag", "horizon": "label_horizon"}
# Copies of the firm and the date, added only where a study would not find the originals by name.
_PANEL_FIRM, _PANEL_DATE = "panel_firm", "panel_date"
# A merge or a second join numbers or marks a name that is taken.
_LABEL_DATES = Pattern(rf"{LABEL_DATE}(_[xy]|\.\d+)?")


class Remembered(dict[str, Any]):
    """A join in ``attrs``: plain facts, which Parquet can store, with notes and exclusions."""

    notes: list[str]
    skipped: dict[str, list[Any] | pd.Index]

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # pandas copies ``attrs`` at nearly every step, and these never change.
        return self

    def added_to(self, table: Table) -> Table:
        """Put the join's notes and exclusions before those of a table of its rows."""
        skipped = dict(self.skipped)
        for reason, rows in table.skipped.items():
            skipped[reason] = [*skipped.get(reason, []), *rows]
        return replace(table, notes=[*self.notes, *table.notes], skipped=skipped)


def record_columns(rows: Table, dates: pd.Series, section: Ratings, horizon: int) -> dict[str, Any]:
    """Return the columns by which `recorded` and `panel_roles` will know the join of these rows."""
    frame, facts = rows.frame, section.facts() | {"horizon": horizon}
    columns = {LABEL_DATE: dates.to_numpy()} | {
        c: facts[k] for k, c in RECORD_COLUMNS.items() if k in facts
    }
    usual = vendors.firm_column(frame.columns), vendors.usual_date(frame)
    roles = zip((_PANEL_FIRM, _PANEL_DATE), (rows.firm, rows.date), usual, strict=True)
    return columns | {copy: frame[name] for copy, name, found in roles if name != found}


def recorded(frame: pd.DataFrame) -> dict[str, Any]:
    """Return the agency, the lag and the horizon of joined rows, where all rows agree."""
    held = {
        key: frame[name].dropna().unique().tolist()
        for key, name in RECORD_COLUMNS.items()
        if name in frame
    }
    return {
        key: str(one[0]) if key == "agency" else int(one[0])
        for key, one in held.items()
        if len(one) == 1
    }


def with_recorded_join(frame: pd.DataFrame, section: Ratings) -> Ratings:
    """Add to a section what joined rows say of their agency and their lag."""
    why = "the rows were joined to their ratings beforehand"
    for name, fact in recorded(frame).items():
        section = section if name == "horizon" else section.found(name, fact, why)
    return section.found("agency_column", LABEL_AGENCY, why) if LABEL_AGENCY in frame else section


def timing(date: str, lag: int, horizon: int) -> str:
    """Say when a join takes the figures to be public, and when it takes their rating."""
    known = f"{lag} months after {date!r}" if lag else f"on {date!r}"
    later = f"{horizon} months after that" if horizon else "on that day"
    return (
        f"Ratios count as public {known} (`lag`), and each row has the rating in force "
        f"{later} (`horizon`)."
    )


def panel_roles(frame: pd.DataFrame) -> tuple[str | None, str | None]:
    """Find the firm and the date of rows that carry a label date. Other tables give None."""
    marks = _label_columns(frame)
    if not marks:
        return None, None
    firm = _original(frame, _PANEL_FIRM) or vendors.firm_column(frame.columns)
    return firm, _original(frame, _PANEL_DATE) or vendors.usual_date(frame.drop(columns=marks))


def label_dates(frame: pd.DataFrame, dates: pd.Series) -> pd.Series:
    """Return when each row's labels were known: on its own date, or on a later label date."""
    for name in _label_columns(frame):
        known = parse_dates(frame[name])
        dates = dates.mask(known > dates, known)
    return dates


def _label_columns(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame.columns if _LABEL_DATES.fullmatch(str(name))]


def _original(frame: pd.DataFrame, copy: str) -> str | None:
    """Return the first column that equals `copy`, which is the copy if the original is gone."""
    if copy not in frame:
        return None
    return next(name for name, values in frame.items() if values.equals(frame[copy]))
