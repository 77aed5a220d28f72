"""Ratings in a column for each period, with no dates: "start" and "end", or Q1 to Q8."""

from dataclasses import replace

import pandas as pd

from creditrs.data import vendors
from creditrs.data.ratings.section import Ratings
from creditrs.data.wide import FIRM, PERIOD_END
from creditrs.patterns import Pattern
from creditrs.reading.cells import dated_columns
from creditrs.reading.dates import period_months
from creditrs.reading.headers import first_of, plain
from creditrs.reading.table import Table

_FROM = Pattern(r"\b(from|start|begin(ning)?|initial|opening|before|prior|prev(ious)?|old)\b")
_TO = Pattern(r"\b(to|end(ing)?|final|closing|after|current|next|new)\b")
_NUMBERED = Pattern(
    r"(?P<stem>(rating |grade )?(?P<unit>[qmyt]|quarter|month|year|period)|rating|grade)"
    r" (?P<n>\d{1,3})"
)
_MONTHS = {"q": 3, "m": 1}
# The first period ends on the eve of a cohort.
_FIRST_END = pd.Timestamp("1999-12-31")


def with_made_dates(table: Table, section: Ratings, horizon: int) -> tuple[Table, Ratings]:
    """Give such a table one row a firm and period, on made-up dates. Another is left as it is.

    Each row is a firm of its own, and the two ratings of a pair lie `horizon` months apart.
    """
    frame = table.frame
    if dated_columns(frame) or first_of(frame.columns, vendors.YEARS):
        return table, section
    periods, months = _numbered(frame)
    if len(periods) < 2:
        periods, months = _pair(frame), horizon
    if len(periods) < 2:
        return table, section
    parts = [
        pd.DataFrame({FIRM: frame.index, "rating": frame[name]})
        .assign(**{PERIOD_END: _FIRST_END + pd.offsets.MonthEnd(place * months)})
        .set_axis([f"{row} ({name})" for row in frame.index])
        for place, name in periods.items()
    ]
    first, *_, last = periods.values()
    note = (
        f"The table has no dates. Each row counts as a firm, and its columns {first!r} to {last!r} "
        f"as periods of {months} months, the first of which is shown as {_FIRST_END:%Y-%m-%d}."
    )
    rows = replace(table, frame=pd.concat(parts), notes=[*table.notes, note])
    return rows, replace(
        section, rating="rating", rating_firm=FIRM, rating_date=PERIOD_END, snapshot_months=months
    )


def _numbered(frame: pd.DataFrame) -> tuple[dict[int, str], int]:
    """Find columns such as Q1 to Q8, by their periods since the first, and a period's months."""
    found = {name: match for name in frame if (match := _NUMBERED.fullmatch(plain(name)))}
    if len({match["stem"] for match in found.values()}) != 1:
        return {}, 0
    numbers = dict(sorted((int(match["n"]), name) for name, match in found.items()))
    unit = next(iter(found.values()))["unit"] or ""
    return {n - min(numbers): name for n, name in numbers.items()}, _MONTHS.get(
        unit, period_months(unit)
    )


def _pair(frame: pd.DataFrame) -> dict[int, str]:
    """Find the one column of ratings at the start, and the one at the end."""
    starts, ends = ([name for name in frame if form.search(plain(name))] for form in (_FROM, _TO))
    return (
        dict(enumerate(starts + ends)) if len(starts) == len(ends) == 1 and starts != ends else {}
    )
