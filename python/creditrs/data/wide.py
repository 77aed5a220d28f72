"""Tables with one column a year, such as ``Margin 2021`` and ``Margin 2022``."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.cells import holds_dates
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import first_of, key
from creditrs.reading.table import Table

PERIOD_END = "period_end"
FIRM = "firm"
_YEAR = r"(?:19[5-9]|20[0-4])\d"
_PERIOD = Pattern(
    rf"(?<!\d)(?:{_YEAR}[-/]\d\d(?:[-/]\d\d)?|(?:\d\d?[./]){{1,2}}{_YEAR}"
    rf"|{_YEAR}[ _-]?Q[1-4]|Q[1-4][ _-]?{_YEAR}"
    rf"|(?:(?<![a-z])[FC]Y ?)?{_YEAR}(?:年[度报]?|년)?|(?<![a-z])FY ?\d\d)(?!\d)",
    re.IGNORECASE,
)
_AROUND = " _-.,:;/"


class Dated(NamedTuple):
    """A header in two parts: what it measures, and the end of its period."""

    stem: str
    end: pd.Timestamp

    @property
    def key(self) -> str:
        """The stem, spelled for comparing. A unit tells two stems apart."""
        return key(self.stem) + "%" * ("%" in self.stem)


def split_period(header: object) -> Dated | None:
    """Split a header such as ``Margin (FY2021)``. Return None unless it names just one period."""
    text = str(header)
    matches = list(_PERIOD.finditer(text))
    if len(matches) != 1:
        return None
    (match,) = matches
    end = _period_end(match[0].replace("_", " "))
    rest = f"{text[: match.start()].rstrip(_AROUND)} {text[match.end() :].lstrip(_AROUND)}"
    stem = re.sub(r"\(\s*\)|\[\s*\]", "", rest).strip(_AROUND)
    return Dated(stem, end) if stem and end is not None else None


def yearly_stems(columns: Iterable[str]) -> list[str]:
    """Name the things that have a column for each of several periods."""
    return [stem for stem, by_period in _series(columns).items() if len(by_period) > 1]


def is_labelled_by_period(frame: pd.DataFrame, outcome: str | None, joined: bool) -> bool:
    """Tell whether a table has one column a period, and each period gets a label of its own.

    The labels come from a history of ratings if the table is `joined` to one, or from `outcome`.
    """
    stems = yearly_stems(frame.columns)
    if not stems:
        return False
    if joined:
        return vendors.usual_date(frame) is None
    if outcome is not None and (named := first_of(frame.columns, [outcome])):
        return holds_dates(frame[named])
    return first_of(stems, [outcome or ""]) is not None


def to_long(table: Table, firm: str | None) -> tuple[Table, str]:
    """Give each firm one row a period, dated in `PERIOD_END`. Also return the firm's column.

    Columns without a period are repeated. A firm has no row for a period in which it has nothing.
    Rows are labelled by their row in the file and the period, as in ``5 (2021)``.
    """
    frame = table.frame
    series = _series(frame.columns)
    dated = {name for by_period in series.values() for name in by_period.values()}
    fixed = frame[[name for name in frame.columns if name not in dated]]
    if clash := [name for name in (PERIOD_END, *series) if name in fixed]:
        raise InputError(
            f"The table has one column a period, and also a column {clash[0]!r} without one. "
            "Put its period in its header, or give it another name with `rename`."
        )
    firm = firm or vendors.firm_column(fixed.columns) or FIRM
    if firm not in fixed:
        fixed = fixed.assign(**{firm: frame.index})

    ends = sorted({end for by_period in series.values() for end in by_period})
    spelling = "%Y" if all(end.is_year_end for end in ends) else "%Y-%m"
    parts = []
    for end in ends:
        names = {by_period[end]: stem for stem, by_period in series.items() if end in by_period}
        figures = frame[list(names)].rename(columns=names)
        # An empty column has no type of its own to bring.
        part = pd.concat([fixed, figures.dropna(axis=1, how="all")], axis=1)
        part = part.assign(**{PERIOD_END: end})[figures.notna().any(axis=1).to_numpy()]
        parts.append(part.set_axis([f"{row} ({end:{spelling}})" for row in part.index]))
    rows = pd.concat(parts).reindex(columns=[*fixed.columns, PERIOD_END, *series])
    rows = rows.iloc[np.argsort(pd.factorize(rows[firm])[0], kind="stable")]
    note = (
        f"The table has one column a period. It was read as {len(rows):,} rows, one for each firm "
        f"and period from {ends[0]:{spelling}} to {ends[-1]:{spelling}}."
    )
    return replace(table, frame=rows, notes=[*table.notes, note]), firm


def _series(columns: Iterable[str]) -> dict[str, dict[pd.Timestamp, str]]:
    """Return the columns of each stem by period. A stem is spelled as it first appears."""
    spellings: dict[str, str] = {}
    series: dict[str, dict[pd.Timestamp, str]] = defaultdict(dict)
    for name in columns:
        if parts := split_period(name):
            series[spellings.setdefault(parts.key, parts.stem)].setdefault(parts.end, name)
    return dict(series)


@lru_cache(maxsize=1024)
def _period_end(period: str) -> pd.Timestamp | None:
    try:
        return parse_dates([period]).iloc[0]
    except InputError:
        # Where day and month cannot be told apart, the year still orders the columns.
        year = re.search(rf"[./]({_YEAR})$", period)
        return year and pd.Timestamp(int(year[1]), 12, 31)
