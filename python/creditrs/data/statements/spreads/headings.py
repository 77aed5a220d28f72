"""Dating a block's columns, from its row of periods and the rows around that."""

import re
from dataclasses import dataclass, replace
from itertools import accumulate, islice

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.panel import DAYS_A_MONTH
from creditrs.data.statements.headers import stated_currency, stated_unit
from creditrs.data.statements.spreads.blocks import Block, TextRows
from creditrs.data.statements.spreads.days import (
    LAST_DAY,
    last_days,
    with_day,
    with_stated_days,
    year_of,
)
from creditrs.data.statements.spreads.periods import (
    COMPARISON,
    EVENTS,
    FORECAST,
    INTERIM,
    YEAR,
    months_covered,
    one_line,
    period_headed,
    period_of,
)
from creditrs.errors import InputError
from creditrs.patterns import Pattern

_KIND_OF_PERIOD = Pattern(r"fiscal period|period ?type", re.IGNORECASE)
_SAYS_END = Pattern(r"\bend(ed|ing|s)?\b|\bas (of|at|on)\b|\byear is\b")
_YEAR_ENDS = Pattern(r"^\W*(fiscal|financial) years? end", re.IGNORECASE)
_TRAILING = Pattern(r"\([lt]tm\)$")
_ACTUAL = Pattern(r"(?<=\d)[ _-]?\(?a\)?$|\bactual|\bhistor")
_YEAR_WITHIN = Pattern(r"(FY ?)?\b(19|20)\d\d\b|FY ?\d+")
_OF_GROUP = Pattern(r"group|consolid|konzern|^total$")
# These head the columns of one firm, and not of several.
_NO_FIRM = Pattern(
    r"\b(group|company|parent|bank|consolidated|standalone|separate|restated|reported|adjust\w+"
    r"|case|scenario|amounts?|values?|total|years?|annual|balance|income|statements?"
    r"|debit|credit|[dc]r|^[a-z]|[qh][1-4]|months?|weeks?|quarter(ly|s)?|yearly|ttm|ltm|sheets?"
    r"|flows?|ratios?|notes?|margins?|share|summary|forecasts?"
    r"|then|now|before|after|current|pr(ior|evious)|gross|net)$"
)
# So many quarters beside years are a spread of their own.
_FEWEST_QUARTERS = 4
_LISTED = 8


@dataclass(frozen=True)
class FigureColumns:
    """A series of columns of reported figures.

    Attributes
    ----------
    ends : dict
        The end of each one's period, by its position.
    months : dict
        The months that their flows cover, by the period's end, where the headings say.
    notes : list of str
        Which columns are left out.
    forecast_years : set of int
        The years in which all columns are headed as forecasts.
    firm : str or None
        The firm, if it stands above the periods.
    """

    ends: dict[int, pd.Timestamp]
    months: dict[pd.Timestamp, str]
    notes: list[str]
    forecast_years: set[int]
    firm: str | None = None


def read_columns(block: Block, name: str, day_first: bool | None) -> list[FigureColumns]:
    """Date a block's columns: those of each firm, and years apart from quarters."""
    labels, titles = block.labels, [row for row in block.above if any(row)]
    near = [*titles[-2:], *block.below[:1]]
    beside = [row for row in near if _heads_columns(row, labels) and not EVENTS.search(row[labels])]
    kinds = (row for row in block.above + block.body if _KIND_OF_PERIOD.fullmatch(row[labels]))
    beside += islice(kinds, 1)
    header = _with_quarters(_with_months(block.header), beside)
    beside = [_with_spans(row, labels) for row in beside]
    # What stands above the labels, such as "Nine months ended June 30", holds for every column.
    corner = [cell for row in (header, *beside) for cell in row[: labels + 1]]
    corner += [" ".join(row) for row in titles[::-1] if sum(map(bool, row)) == 1]
    corner += filter(_YEAR_ENDS.search, block.footer)
    common = [text for text in map(one_line, corner) if _says_period(text)]
    headings = {
        j: [one_line(row[j]) for row in (header, *beside) if row[j]]
        for j in range(labels + 1, len(header))
        if header[j]
    }
    naming = [row for row in block.above + block.body if vendors.firm_column([row[labels]])]
    return [
        replace(series, firm=firm)
        for firm, own in _by_firm(
            header, titles[-1:] + block.below[:1] + naming[:1], headings
        ).items()
        for series in _series(header, own, common, name, day_first)
    ]


def _says_period(title: str) -> bool:
    return bool(
        _SAYS_END.search(title)
        or _TRAILING.search(title)
        or (period_headed(title) and months_covered(title))
    )


def _heads_columns(row: list[str], labels: int) -> bool:
    """Tell a row such as ``Actual | Budget`` from a title, or a pair such as ``Company | 3M``."""
    cells = [cell for cell in row[labels + 1 :] if cell]
    is_span = any(map(_spans, cells)) and not row[labels + 1]
    return is_span or len(cells) > any(row[: labels + 1])


def _spans(cell: str) -> bool:
    text = one_line(cell)
    is_plan = FORECAST.search(text) and not _ACTUAL.search(text)
    return bool(is_plan or _SAYS_END.search(text) or LAST_DAY.match(text)) and not period_of(cell)


def _with_spans(row: list[str], labels: int) -> list[str]:
    """Repeat a heading such as ``6 Months Ended`` or ``Forecast`` over the blanks after it."""
    spread = list(row)
    for j in range(labels + 2, len(row)):
        if not row[j] and (_spans(spread[j - 1]) or _OF_GROUP.search(spread[j - 1].lower())):
            spread[j] = spread[j - 1]
    return spread


def _with_months(header: list[str]) -> list[str]:
    """Spell ``2011-12`` as a month and not as two years, if it stands beside ``2012-12``."""
    pairs = [re.fullmatch(r"(\d{4})[-/](0[1-9]|1[0-2])", cell) for cell in header]
    if all(pair is None or int(pair[1]) % 100 + 1 == int(pair[2]) for pair in pairs):
        return header
    return [
        f"{pair[2]}/{pair[1]}" if pair else cell for cell, pair in zip(header, pairs, strict=True)
    ]


def _with_quarters(header: list[str], beside: TextRows) -> list[str]:
    """Join a row of years, perhaps in merged cells, and a row of quarters next to it."""
    joined, year = list(header), ""
    for j, cell in enumerate(header):
        year = period_of(cell) or year
        for quarter in (row[j] for row in beside if re.fullmatch("[Qq][1-4]", row[j])):
            joined[j] = f"{year} {quarter}" if YEAR.fullmatch(year) else cell
        if not cell and any(row[j] in ("FY", "Year") for row in beside):
            joined[j] = year
    return _with_years_repeated(joined, beside)


def _with_years_repeated(header: list[str], beside: TextRows) -> list[str]:
    """Repeat each period over the blanks after it, if the same firms stand under every one."""
    starts = [j for j, cell in enumerate(header) if period_of(cell)]
    width = starts[1] - starts[0] if len(starts) > 1 else 1
    for row in beside if width > 1 else ():
        names = {tuple(row[j : j + width]) for j in starts}
        if len(names) == 1 and all(map(may_be_firm, names.pop())):
            return [*header[: starts[0]], *filled_to_the_right(header[starts[0] :])]
    return header


def _by_firm(
    header: list[str], near: TextRows, headings: dict[int, list[str]]
) -> dict[str | None, dict[int, list[str]]]:
    """Group the columns by names in or `near` their headings, if each has the same periods."""
    periods = {j: period for j in headings if (period := period_headed(header[j]))}
    own = [_YEAR_WITHIN.sub("", cell.replace("_", " ")).strip(" -_,()") for cell in header]
    for names in (own, *map(filled_to_the_right, near)):
        groups: dict[str | None, dict[int, list[str]]] = {}
        for j in periods:
            groups.setdefault(names[j], {})[j] = headings[j]
        years = [[year_of(periods[j]) for j in group] for group in groups.values()]
        are_alike = len({tuple(periods[j] for j in group) for group in groups.values()}) == 1
        # Each firm has a history, and the histories overlap.
        are_alike |= min(map(len, years), default=0) > 1 and bool({*years[0]}.intersection(*years))
        if len(groups) > 1 and are_alike and all(map(may_be_firm, groups)):
            return groups
    return {None: headings}


def filled_to_the_right(row: list[str]) -> list[str]:
    """Repeat each heading over the blanks after it, as a merged cell spans them."""
    return list(accumulate(row[1:], lambda earlier, cell: cell or earlier, initial=row[0]))


def may_be_firm(name: str | None) -> bool:
    """Tell a text that says nothing of a column's period, unit or kind, and so may be a name."""
    text = one_line(name or "")
    says_more = _NO_FIRM.search(text) or COMPARISON.search(text) or _ACTUAL.search(text)
    is_unit = stated_currency(name or "") or (" " in text and stated_unit(text))
    is_name = re.search(r"[^\W\d]|\d{4}", text)
    return bool(is_name) and not (says_more or is_unit or _spans(text) or period_headed(text))


def _series(
    header: list[str],
    headings: dict[int, list[str]],
    common: list[str],
    name: str,
    day_first: bool | None,
) -> list[FigureColumns]:
    """Date one firm's columns. Quarters beside years come second, if there are enough of them."""
    texts = {j: text for j in headings if (text := period_headed(header[j]))}
    forecasts = _forecasts(headings, texts)
    planned = {year_of(texts[j]) for j in forecasts & texts.keys()}
    texts = {j: text for j, text in texts.items() if j not in forecasts}
    days = {j: with_day(text, [*headings[j], *common]) for j, text in texts.items()}
    # A year that heads several days is not what each of them covers.
    is_split = len({*days.values()}) > len({*texts.values()})
    whole = {j for j, text in texts.items() if YEAR.fullmatch(text) and not is_split}
    months = {j: _months([*own, *common], j in whole) for j, own in headings.items()}
    months |= _months_by_steps(days, months, bool(whole), name, day_first)
    texts = days
    # A quarter's flows beside a year's would pass for a collapse. Other lengths end a fiscal year.
    interim = {j for j in headings.keys() - forecasts if months[j] in INTERIM}
    stubs = interim if texts.keys() - interim else set()
    ends = last_days({j: text for j, text in texts.items() if j not in stubs}, name, day_first)
    ends = with_stated_days(ends, {j: headings[j] for j in ends.index}, day_first)
    repeats = _repeats(ends, headings, months, name)
    ends = ends.drop(list(repeats))
    undated = {j for j in headings.keys() - ends.index if re.search(r"\d\d|[lt]tm", headings[j][0])}
    left_out = {
        "Forecasts": forecasts,
        "Parts of a year": stubs,
        "Columns whose period is not understood": undated - forecasts - stubs - repeats,
        "Second columns of a period": repeats,
    }
    notes = [
        f"{kind} are left out: {_listed([header[j] for j in sorted(columns)])}."
        for kind, columns in left_out.items()
        if columns
    ]
    # Some head each year by its last quarter.
    are_years = all(re.search("q4|4q", texts[j]) for j in ends.index)
    stated = {} if are_years else {end: n for j, end in ends.items() if (n := months[j])}
    planned -= {year_of(text) for text in texts.values()}
    series = [FigureColumns(dict(ends.items()), stated, notes, planned)]
    quarters = {j: headings[j] for j in sorted(stubs & texts.keys()) if months[j] == "3"}
    if len(quarters) >= _FEWEST_QUARTERS:
        series += _series(header, quarters, common, name, day_first)
    return series


def _repeats(
    ends: pd.Series, headings: dict[int, list[str]], months: dict[int, str | None], name: str
) -> set[int]:
    """Find the further columns of each period. The longest is kept, and then the group's."""
    of_group = {j for j, own in headings.items() if any(map(_OF_GROUP.search, own))}
    shares = {j for j, own in headings.items() if any(map(COMPARISON.search, own))}
    best_first = sorted(
        ends.index, key=lambda j: (j in shares, -int(months[j] or 0), j not in of_group)
    )
    again = ends.index[ends[best_first].duplicated()[ends.index]]
    if len(again) == 1 and ends.nunique() > 1 and months[again[0]] in ("12", None):
        first, second = ends.index[ends == ends[again[0]]]
        # TIKR heads the trailing year, after a run of whole ones, as it does the last of those.
        is_trailing = second == ends.index[-1] and len(ends) > _FEWEST_QUARTERS
        if headings[first] == headings[second] and not (
            is_trailing and ends.is_monotonic_increasing
        ):
            raise InputError(
                f"The period ending {ends[first]:%Y-%m-%d} appears twice in {name!r}. Keep one "
                "column a period."
            )
    return set(again)


def _listed(headings: list[str]) -> str:
    if len(headings) > _LISTED:
        headings = [*headings[: _LISTED - 1], "...", headings[-1]]
    return ", ".join(" ".join(heading.split()) for heading in headings)


def _forecasts(headings: dict[int, list[str]], periods: dict[int, str]) -> set[int]:
    """Find the columns that are headed as forecasts, and those later than any that says actual."""
    found = {j for j, texts in headings.items() if any(map(FORECAST.search, texts))}
    actual = [year_of(text) for j, text in periods.items() if _ACTUAL.search(headings[j][0])]
    later = {j for j, text in periods.items() if actual and year_of(text) > max(actual)}
    return found | {j for j in later if YEAR.fullmatch(periods[j]) and "tm" not in headings[j][0]}


def _months(texts: list[str], is_year: bool) -> str | None:
    stated = (months for months in map(months_covered, texts) if months is not None)
    return next(stated, "12" if is_year else None)


def _months_by_steps(
    periods: dict[int, str],
    months: dict[int, str | None],
    has_years: bool,
    name: str,
    day_first: bool | None,
) -> dict[int, str | None]:
    """Take a run of dated months or quarters for parts of the years beside it."""
    unstated = {j: text for j, text in periods.items() if months[j] is None}
    if len(unstated) < _FEWEST_QUARTERS:
        return {}
    try:
        ends = last_days(unstated, name, day_first)
    except InputError:  # It is raised again if these columns are read.
        return {}
    runs = [ends] if has_years else _runs(ends)
    gaps = [run.drop_duplicates().sort_values().diff().dt.days.dropna() for run in runs]
    steps = [round(own.median() / DAYS_A_MONTH) if len(own) else 12 for own in gaps]
    return {
        j: "3" if step == 3 else ""
        for run, step in zip(runs, steps, strict=True)
        if has_years or (12 in steps and step == 3 and len(run) >= _FEWEST_QUARTERS)
        for j in (run.index if step != 12 else ())
    }


def _runs(ends: pd.Series) -> list[pd.Series]:
    """Cut columns where their dates start again, or where another column stands between them."""
    directions = np.sign(ends.diff().dt.days)
    is_start = (directions == -np.sign(directions.sum())) | (ends.index.to_series().diff() > 1)
    return [run for _, run in ends.groupby(is_start.cumsum())]
