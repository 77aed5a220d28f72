"""What a table knows that nobody knew on a row's date: later figures, and labels set afterwards."""

import re

import numpy as np
import pandas as pd

from creditrs.data.outcome_words import asks_for_distress
from creditrs.data.wide import split_period
from creditrs.patterns import Pattern
from creditrs.reading.headers import plain

_AFTER = "from after the label"
_NEXT_PERIOD = Pattern(
    r"\b(next|following|subsequent) (\d+ )?(years?|yr|fy|quarters?|months?|periods?)\b"
    r"|\b(years?|months?|quarters?) (later|ahead)\b|\bfuture\b|\blead( \d+)?$|^lead \d"
    r"| next$|\bnachste[snm]? (jahr|quartal)|folge(jahr|quartal)|(annee|exercice) suivante?"
    r"|(ano|ejercicio) (siguiente|seguinte)|proximo ano|次年|下一?年|下一?期|未来|翌"
)
# A balance sheet does say what falls due next year, and analysts do forecast it.
_KNOWN_BEFOREHAND = Pattern(
    r"\b(due|matur\w+|payable|payments?|leases?|tax(es)?|amortiz\w+|forecast|expected|estimated?"
    r"|commitments?|fallig\w*|prognose|prevision)\b|到期|预测"
)
_T_PLUS = Pattern(r"(?<![a-z])[tn] ?\+ ?\d", re.IGNORECASE)
_TIME_TO = Pattern(
    r"\b(time|days|months|quarters|years?|periods|jahre|monate|annees|mois|anos|meses) "
    r"(to|until|till|before|bis|vor|avant|hasta|antes) (.+)"
)
# Orbis, Capital IQ and Refinitiv count years back from the latest: "Year - 1", "FY-1", "FY0".
_YEARS_BACK = Pattern(
    r"(?<![a-z])(?:year|[fc]y|[tn]) ?(?:- ?(\d)|0)(?!\d)|last avail|(?<![a-z])(?:ltm|latest)",
    re.IGNORECASE,
)
_SHORT_YEAR = Pattern(r"(.*[ _])(\d\d)")
# Compustat's status of the company and its reason for deletion, and CRSP's code of delisting.
_STATUS_TODAY = Pattern(r"costat|dlrsn|dlstcd|.*\bdelist.*|(company |current |legal )?status")
_EARLIER = Pattern(
    r"\b(prior|previous(ly)?|past|earlier|history|lag(ged)?|fruher\w*|vorjahr|anterior\w*)\b|历史|上年"
)
# These name the outcome in some files, and a fair warning of it in others.
_ARREARS = Pattern(r"delinq|dlq|moros|bad debt|npl")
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
    found |= dict.fromkeys(_later_by_count(columns, target), _AFTER)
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


def names_the_outcome(name: str) -> bool:
    """Tell a header such as ``charged off amount``, but not ``prior defaults``."""
    header = plain(name)
    return asks_for_distress(name) is True and not (
        _EARLIER.search(header) or _ARREARS.search(header)
    )


def is_status_today(values: pd.Series, firms: np.ndarray | None) -> bool:
    """Tell a column that says what has become of a firm, and says so on all its earlier rows."""
    header = plain(values.name)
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


def _later_by_count(columns: list[str], target: str) -> list[str]:
    """Find the columns after a target such as ``Rating Year - 1`` or ``rating_19``."""
    if own := _YEARS_BACK.search(str(target)):
        counts = {name: _YEARS_BACK.search(str(name)) for name in columns}
        return [name for name, n in counts.items() if n and int(n[1] or 0) < int(own[1] or 0)]
    if not (own := _SHORT_YEAR.fullmatch(str(target))):
        return []
    # Two digits are a year only where a column has a twin for the target's year and for the next,
    # and its series does not count from 1.
    year, present = int(own[2]), set(columns)
    return [
        name
        for name in columns
        if (parts := _SHORT_YEAR.fullmatch(str(name)))
        and int(parts[2]) > year
        and {f"{parts[1]}{year:02}", f"{parts[1]}{year + 1:02}"} <= present
        and not {f"{parts[1]}1", f"{parts[1]}01"} & present
    ]


def _looks_ahead(name: str) -> bool:
    """Tell headers such as ``ROA next year``, ``roa_t+1`` and ``years to default``."""
    header = plain(name)
    if (wait := _TIME_TO.search(header)) and (asks_for_distress(wait[3]) or wait[3] == "event"):
        return True
    if _KNOWN_BEFOREHAND.search(header):
        return False
    return bool(_NEXT_PERIOD.search(header) or _T_PLUS.search(str(name)))
