"""What a table knows that nobody knew on a row's date: later figures, and labels set afterwards."""

import re

import numpy as np
import pandas as pd

from creditrs.data.outcome_words import asks_for_distress
from creditrs.data.wide import split_period
from creditrs.reading.headers import words

_AFTER = "from after the label"
_NEXT_PERIOD = re.compile(
    r"\b(next|following|subsequent) (\d+ )?(years?|yr|fy|quarters?|months?|periods?)\b"
    r"|\b(years?|months?|quarters?) (later|ahead)\b|\bfuture\b|\blead( \d+)?$|^lead \d"
    r"|folgejahr|次年|下一?年|下一?期"
)
# A balance sheet does say what falls due next year, and analysts do forecast it.
_KNOWN_BEFOREHAND = re.compile(
    r"\b(due|matur\w+|payable|payments?|leases?|tax(es)?|amortiz\w+|forecast|expected|estimated?)\b"
)
_T_PLUS = re.compile(r"(?<![a-z])t ?\+ ?\d", re.IGNORECASE)
_TIME_TO = re.compile(r"\b(time|days|months|quarters|years?|periods) (to|until|till|before) (.+)")
# Compustat's status of the company and its reason for deletion, and CRSP's code of delisting.
_STATUS_TODAY = re.compile(r"costat|dlrsn|dlstcd|.*\bdelist.*|(company |current |legal )?status")
_EARLIER = re.compile(r"\b(prior|previous(ly)?|past|earlier|history|lag(ged)?)\b")
# A column for a period is left out if more than this share of the labels are older.
_OLDER_LABELS = 0.05
# Labels were set afterwards if fewer of a file's firm-years than this see one change. True ratings
# change in about one year of five. Under the least number of firm-years, chance could explain it.
_HARDLY_EVER, _LEAST_FIRM_YEARS = 0.005, 30
# The same for distress: the share of the distressed firms that are ever seen healthy.
_SEEN_HEALTHY = 0.1
_DAYS_A_YEAR = 365.25


def later_columns(columns: list[str], target: str, known: pd.Series | None) -> dict[str, str]:
    """Find the columns whose headers date them after the label, with the reasons.

    The label is dated by a period in the header of the `target`, or else by the dates `known`.
    """
    found = {name: _AFTER for name in columns if _looks_ahead(name)}
    periods = {name: parts for name in columns if (parts := split_period(name))}
    if own := split_period(target):
        return found | {name: _AFTER for name, parts in periods.items() if parts.end > own.end}
    if known is None or not periods:
        return found
    # Only a series of columns counts, since one alone may be a name, such as "Russell 2000".
    stems = pd.Series([parts.key for parts in periods.values()]).value_counts()
    first = known.quantile(_OLDER_LABELS, interpolation="lower")
    later = [name for name, parts in periods.items() if stems[parts.key] > 1 and parts.end > first]
    return found | dict.fromkeys(later, _AFTER)


def is_status_today(values: pd.Series, firms: np.ndarray | None) -> bool:
    """Tell a column that says what has become of a firm, and says so on all its earlier rows."""
    header = words(values.name)
    if firms is None or 2 * (firms.max() + 1) > len(firms) or _EARLIER.search(header):
        return False
    if not (_STATUS_TODAY.fullmatch(header) or asks_for_distress(header)):
        return False
    return bool((values.groupby(firms).nunique(dropna=False) == 1).all())


def set_afterwards(labels: pd.Series, firms: np.ndarray, dates: pd.Series) -> bool:
    """Tell labels that never change within a firm: they are its last state, copied to every row."""
    rows = pd.DataFrame({"label": pd.factorize(labels)[0], "date": dates.array})
    by_firm = rows.groupby(firms)
    years = (by_firm["date"].max() - by_firm["date"].min()).dt.days / _DAYS_A_YEAR
    changes = by_firm["label"].nunique() > 1
    if labels.dtype != bool:
        return bool(years.sum() >= _LEAST_FIRM_YEARS and changes.sum() < _HARDLY_EVER * years.sum())
    fails = labels.groupby(firms).any()
    followed = fails & (years > 0)
    return bool(2 * followed.sum() > fails.sum() and changes[followed].mean() < _SEEN_HEALTHY)


def _looks_ahead(name: str) -> bool:
    """Tell headers such as ``ROA next year``, ``roa_t+1`` and ``years to default``."""
    header = words(name)
    if (wait := _TIME_TO.search(header)) and (asks_for_distress(wait[3]) or wait[3] == "event"):
        return True
    if _KNOWN_BEFOREHAND.search(header):
        return False
    return bool(_NEXT_PERIOD.search(header) or _T_PLUS.search(str(name)))
