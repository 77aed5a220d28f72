"""Compustat: statements in several versions, and S&P's ratings month by month until 2017."""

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
    statement = [first_of(frame.columns, names) for names in (_FIRM, _PERIOD_END)]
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


LAYOUT = Layout(
    firm_codes=(_FIRM,),
    period_ends=_PERIOD_END,
    ratings=_RATING,
    sectors=("gsector", "gic sectors"),
    read_actions=_read_actions,
    mark_repeats=_mark_repeats,
)
