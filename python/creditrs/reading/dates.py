"""Columns of dates, in which one cell may show how to read the others."""

import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from datetime import timedelta
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from creditrs.errors import InputError, OpenQuestion, setting
from creditrs.patterns import Pattern
from creditrs.reading.codes import as_series
from creditrs.reading.date_forms import (
    EITHER_ORDER,
    SHORT_PARTS,
    assemble,
    full_year,
    read_date,
    spell,
    with_fiscal_years,
    with_short_years,
)
from creditrs.reading.headers import words
from creditrs.reading.numbers import is_missing

DTYPE = "datetime64[us]"
_TICKS_A_DAY = 86_400 * 10**6
# With a larger share of impossible dates, it is the wrong column or the wrong order.
MAX_IMPOSSIBLE = 0.2
# Up to this share of dates in the other order of day and month are slips, and count as impossible.
_MAX_OTHER_ORDER = 0.05
# The longest horizon or lag, in months.
_LONGEST = 600
# Numbered periods count from the end of this year, and reach this many years on either side.
_PERIOD_ZERO, _MOST_YEARS = 2000, 99
# Years after this one are more likely the last days of a month, 28 to 31, in the wrong place.
_LIKE_A_DAY = 2027

_EITHER = f"{setting('day_first', True)} or {setting('day_first', False)}"
_ISO = Pattern(r"(?:19(?!00)|2\d)\d\d-\d\d-\d\d", re.ASCII)


def parse_dates(values: Iterable[Any], day_first: bool | None = None) -> pd.Series:
    """Read a column of dates.

    Parameters
    ----------
    values : array-like
        Dates, or text and numbers such as ``20040229``, ``31/01/2006``, ``31JAN2006``, ``2010Q1``,
        ``2010`` and Excel's ``43465``. A year, quarter or month stands for its last day.
    day_first : bool, optional
        Whether ``01/02/2006`` is in February. By default the other values must show it.

    Returns
    -------
    pandas.Series
        Days without time or zone, with the index of a Series. Impossible dates are missing.

    Raises
    ------
    InputError
        If day and month cannot be told apart, or more than a fifth of the values are no dates.
    """
    series = as_series(values)
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.end_time
    if isinstance(series.dtype, pd.DatetimeTZDtype):
        series = series.dt.tz_localize(None)
    if pd.api.types.is_datetime64_dtype(series.dtype):
        stamps = series.to_numpy(DTYPE)
        # Most columns hold no times, and checking that is quicker than rounding them.
        ticks = stamps.view(np.int64)
        if ((ticks // _TICKS_A_DAY * _TICKS_A_DAY != ticks) & ~np.isnat(stamps)).any():
            stamps = stamps.astype("datetime64[D]").astype(DTYPE)
        return pd.Series(stamps, series.index, name=series.name, copy=False)

    positions, unique = pd.factorize(series)
    distinct = unique.tolist()
    days = _iso_days(distinct)
    if days is None:
        column = "the dates" if series.name is None else f"column {series.name!r}"
        days = _read_days(distinct, positions, day_first, column)
    # A missing value has position -1, and so takes the last day.
    days = np.append(days, np.datetime64("NaT", "D")).astype(DTYPE)
    return pd.Series(days.take(positions), series.index, name=series.name, copy=False)


def parse_row_dates(values: pd.Series, day_first: bool | None = None) -> pd.Series:
    """Read the column that dates a table's rows: as `parse_dates` does, or as numbered periods."""
    if not are_numbered(values):
        return parse_dates(values, day_first)
    months = values.to_numpy(float, na_value=np.nan) * period_months(values.name)
    following = np.datetime64(f"{_PERIOD_ZERO + 1}-01") + months.astype("timedelta64[M]")
    ends = following.astype("datetime64[D]") - np.timedelta64(1, "D")
    return pd.Series(ends.astype(DTYPE), values.index, name=values.name)


def are_numbered(values: pd.Series) -> bool:
    """Tell periods such as 1 to 8 from dates."""
    if values.dtype.kind not in "fiu" or not values.count():
        return False
    if max(-values.min(), values.max()) * period_months(values.name) > 12 * _MOST_YEARS:
        return False
    numbers = np.unique(values.dropna().to_numpy(float))
    # Years such as 98, 99, 0 and 1 have a wide gap, and their order is not that of the numbers.
    return bool((numbers == numbers.round()).all() and (np.diff(numbers) < _MOST_YEARS / 2).all())


def period_months(header: Hashable) -> int:
    """Return the length of a numbered period: a year, unless its header says otherwise."""
    spelled = words(header)
    if re.search(r"quart|\bqtr\b|trimest|季|분기", spelled):
        return 3
    return 1 if re.search(r"month|monat|\b(mois|mes)\b|月|월", spelled) else 12


def check_months(**options: int | None) -> None:
    """Refuse a horizon or lag that is no whole number of months, or looks backward."""
    for name, months in options.items():
        if not (months is None or (isinstance(months, Integral) and 0 <= months <= _LONGEST)):
            raise InputError(
                f"The {name} must be a whole number of months from 0 to {_LONGEST}, not {months!r}."
            )


def add_months(dates: pd.Series, months: int) -> pd.Series:
    """Move dates by whole months. A month end stays a month end."""
    if not months:
        return dates.astype(DTYPE)
    positions, distinct = pd.factorize(dates, use_na_sentinel=False)
    moved = distinct + pd.DateOffset(months=months)
    moved = moved.where(~distinct.is_month_end, moved + pd.offsets.MonthEnd(0))
    return pd.Series(moved.astype(DTYPE)[positions], index=dates.index, name=dates.name)


def day_order(values: pd.Series) -> bool | None:
    """Tell whether the day comes first, if the values show it."""
    distinct = values.dropna().unique() if values.dtype.kind == "O" else []
    # Only two-digit parts can be in doubt, so dates that start with their year are passed over.
    texts = [spell(value) for value in distinct if not str(value)[:4].isdigit()]
    by_day, by_month, _ = _evidence(texts if _year_comes_first(texts) is False else [])
    return None if len(by_day) == len(by_month) else len(by_day) > len(by_month)


def _iso_days(distinct: list[Any]) -> np.ndarray | None:
    """Read dates that are all like 2006-01-31, which is much faster. Otherwise return None."""
    if all(isinstance(value, str) and _ISO.fullmatch(value) for value in distinct):
        with suppress(ValueError):
            return np.array(distinct, "datetime64[D]")
    return None


def _read_days(
    distinct: list[Any], positions: np.ndarray, day_first: bool | None, column: str
) -> np.ndarray:
    """Read distinct values in any form, or refuse if too many rows hold no date."""
    texts = with_short_years(with_fiscal_years(list(map(spell, distinct))))
    if day_first is None:
        if (year_first := _year_comes_first(texts)) is None:
            raise InputError(
                f"Day and year cannot be told apart in {column}, as in {texts[0]}. Write years "
                f"with four digits or, if the year comes last, pass {_EITHER}."
            )
        if year_first:
            texts = [f"{full_year(t[:2])}{t[2:]}" if SHORT_PARTS.fullmatch(t) else t for t in texts]
        day_first = _day_comes_first(texts, column)
    days = [read_date(text, day_first) for text in texts]
    if impossible := [at for at, day in enumerate(days) if not (day or is_missing(texts[at]))]:
        counts = np.bincount(positions[positions >= 0], minlength=len(texts))
        n_impossible, n_rows = counts[impossible].sum(), counts.sum()
        # One slip is forgiven even in a small table.
        if n_impossible > max(MAX_IMPOSSIBLE * n_rows, n_rows > 2):
            examples = ", ".join(repr(str(distinct[at])) for at in impossible[:3])
            raise InputError(
                f"{n_impossible} of {n_rows} values in {column} are not dates, such as {examples}. "
                "Name the column that holds the date, check the order of day and month, or write "
                "dates as 2006-01-31."
            )
    return np.array(days, "datetime64[D]")


def _year_comes_first(texts: list[str]) -> bool | None:
    """Tell whether dates of three two-digit parts begin with the year. None if it is in doubt.

    By custom the year comes last, so the other reading needs evidence.
    """
    parts = [match.groups() for text in texts if (match := SHORT_PARTS.fullmatch(text))]
    first = [assemble(a, b, c) for a, b, c in parts]
    last = [assemble(c, b, a) or assemble(c, a, b) for a, b, c in parts]
    if not parts or first.count(None) != last.count(None):
        return first.count(None) < last.count(None)
    # Statements are dated at the end of a month, and some files use its start.
    for edge in (lambda day: (day + timedelta(1)).day == 1, lambda day: day.day == 1):
        at_edge = [all(map(edge, filter(None, days))) for days in (first, last)]
        if any(at_edge):
            return not at_edge[1]
    # Days take all values up to 31, and years only some. So the wrong reading has the latest year.
    latest = [max((day.year for day in days if day), default=0) for days in (first, last)]
    if latest[1] <= max(latest[0], _LIKE_A_DAY):
        return False
    firsts, _, lasts = map(set, zip(*parts, strict=True))
    return True if len(lasts) > max(20, len(firsts)) else None


def _evidence(texts: list[str]) -> tuple[list[str], list[str], list[str]]:
    """Find the dates that must have the day first, the month first, and that may have either."""
    readings = [
        (text, read_date(text, True), read_date(text, False))
        for text in texts
        if EITHER_ORDER.fullmatch(text)
    ]
    by_day = [text for text, day, month in readings if day and not month]
    by_month = [text for text, day, month in readings if month and not day]
    unclear = [text for text, day, month in readings if day and month and day != month]
    return by_day, by_month, unclear


def _day_comes_first(texts: list[str], column: str) -> bool:
    by_day, by_month, unclear = _evidence(texts)
    few, many = sorted((by_day, by_month), key=len)
    if len(few) > _MAX_OTHER_ORDER * len(many):
        raise InputError(
            f"Some of the dates in {column} have the day first ({by_day[0]}) and others the month "
            f"({by_month[0]}). Write them in one format, such as 2006-01-31."
        )
    if unclear and not many:
        doubt = f"Day and month cannot be told apart in {column}, as in {unclear[0]}."
        raise OpenQuestion(f"{doubt} Say which comes first with {_EITHER}.", "day_first", True)
    return many is by_day
