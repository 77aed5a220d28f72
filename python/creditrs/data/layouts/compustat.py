"""Compustat: statements in several versions, and S&P's ratings month by month until 2017."""

from typing import Any

import numpy as np
import pandas as pd

from creditrs.data.excluded import Exclusions
from creditrs.data.layouts.layout import ActionFacts, Layout
from creditrs.reading.codes import map_distinct
from creditrs.reading.headers import first_of

_FIRM = ("gvkey", "global company key")
_PERIOD_END = ("datadate", "data date")
_RATING = ("splticrm", "S&P Domestic Long Term Issuer Credit Rating")
# The columns that tell the versions of one statement apart, each with the version that counts.
_MAIN_VERSIONS = {
    ("indfmt", "industry format"): "INDL",
    ("datafmt", "data format"): "STD",
    ("consol", "level of consolidation - company annual descriptor"): "C",
}


def _read_actions(
    ratings: pd.DataFrame, issues: pd.DataFrame | None, day_first: bool | None
) -> ActionFacts | None:
    return ActionFacts(ratings, agency="S&P") if first_of(ratings.columns, _RATING) else None


def _mark_repeats(frame: pd.DataFrame, reasons: Exclusions) -> None:
    """Leave out a statement's other versions, wherever the main one is there too."""
    firms = (*_FIRM, "tic", "ticker symbol", "cusip", "cik", "conm")
    periods = (*_PERIOD_END, "fyear", "data year - fiscal")
    statement = [first_of(frame.columns, names) for names in (firms, periods)]
    if not all(statement):
        return
    for headers, main in _MAIN_VERSIONS.items():
        if (column := first_of(frame.columns, headers)) is None:
            continue
        versions = map_distinct(frame[column], lambda value: str(value).strip().upper())
        others = sorted(set(versions.dropna().unique()) - {main})
        if not others:
            continue
        is_main = versions.isin([main]) & reasons.used
        has_main = is_main.groupby([frame[part] for part in statement]).transform("any")
        for other in others:
            repeats = versions.isin([other]) & np.asarray(has_main, bool)
            reasons.add(repeats, f"repeats its statement as {other}")
    _mark_other_calendar(frame, statement, reasons)


def _mark_other_calendar(frame: pd.DataFrame, statement: list[Any], reasons: Exclusions) -> None:
    """Keep one of the two rows that a quarter has when its firm changes the fiscal year.

    Compustat gives a calendar quarter only to the row that counts. Without that, the last is kept.
    """
    quarter = first_of(frame.columns, ["fqtr", "fiscal quarter", "datafqtr"])
    if quarter is None or not first_of(statement, _PERIOD_END):
        return
    rows = frame.reset_index(drop=True)[reasons.used]
    if calendar := first_of(frame.columns, ["datacqtr", "calendar data year and quarter"]):
        rows = rows.iloc[np.argsort(rows[calendar].notna().to_numpy(), kind="stable")]
    is_other = rows.duplicated(statement, keep="last")
    is_other &= ~rows.duplicated([*statement, quarter], keep=False)
    marks = is_other.reindex(range(len(frame)), fill_value=False).to_numpy()
    reasons.add(marks, "repeats its quarter under another fiscal year")


LAYOUT = Layout(
    firm_codes=(_FIRM,),
    period_ends=_PERIOD_END,
    ratings=_RATING,
    sectors=("gsector", "gic sectors"),
    read_actions=_read_actions,
    mark_repeats=_mark_repeats,
)
