"""The point-in-time join of ratios to the rating that followed them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.actions import read_actions
from creditrs.data.excluded import Exclusions, record
from creditrs.data.history import NONE, UNREADABLE, moments, usual_gap
from creditrs.data.links import number_codes
from creditrs.data.market import add_market_inputs
from creditrs.errors import InputError
from creditrs.reading.dates import add_months, check_months, parse_dates
from creditrs.reading.headers import first_of, kept_apart, require
from creditrs.reading.table import as_table

RATING = "rating"
HORIZON = LAG = 3


class Panel(NamedTuple):
    """The result of `build_panel`. Together the two frames hold every row of the ratios."""

    rows: pd.DataFrame
    """The labelled rows: the ratios' columns and ``rating``."""
    left_out: pd.DataFrame
    """The other rows: the ratios' columns and ``reason``."""


def build_panel(
    ratios: Any,
    ratings: Any,
    issues: Any = None,
    *,
    rating: str | None = None,
    firm: str | None = None,
    date: str | None = None,
    agency: str | None = None,
    horizon: int = HORIZON,
    lag: int | None = None,
    market: Any = (),
    market_value: str | None = None,
    sector: str | None = None,
    scale: Sequence[Any] | None = None,
    day_first: bool | None = None,
) -> Panel:
    """Give each row of ratios the rating in force some months after the row became public.

    A monthly file keeps the first row of each quarter. A default inside the horizon labels the
    row ``D``, whatever follows. No label is given before a firm's first rating, after a
    withdrawal, or past the end of the ratings.

    Parameters
    ----------
    ratios : DataFrame or path
        One row a firm and date, such as a WRDS Financial Ratios export.
    ratings : DataFrame or path
        A history of firms' ratings, Compustat's monthly ratings, or FISD's ratings of bonds.
    issues : DataFrame or path, optional
        FISD's issues. A firm's rating is the latest action on its outstanding senior unsecured
        bonds.
    rating : str, optional
        The rating's column in `ratings`. Like `firm` and `date`, it is found by its usual names.
    firm, date : str, optional
        Columns of `ratios`.
    agency : str, optional
        Whose ratings to take from a file with several agencies: S&P by default.
    horizon : int
        Months from publication to the rating.
    lag : int, optional
        Months from `date` to publication: three if `date` is the end of a period, otherwise none.
    market : DataFrame, path or a list of them
        Dated series, such as the oil price, each added at its last value on or before `date`.
    market_value : str, optional
        The column of market values, or ``"PRICE*SHARES"``. Adds ``sector_market_value``.
    sector : str, optional
        The column over whose values that total is taken.
    scale : sequence, optional
        The grades of an internal scale, best first.
    day_first : bool, optional
        The order of day and month, where the dates do not show it.

    Returns
    -------
    Panel
        ``rows`` and ``left_out``, with the index of `ratios`. A study that is given ``rows`` knows
        its firm and date columns, and reports the horizon, the lag and what was left out.
    """
    check_months(horizon=horizon, lag=lag)
    table, ratings = as_table(ratios, day_first=day_first), as_table(ratings, day_first=day_first)
    issues = None if issues is None else as_table(issues, day_first=day_first)
    firm = None if firm is None else require(table.columns, firm, "the firm", "the ratios")
    date = vendors.date_column(table, date)
    table[date] = parse_dates(table[date], day_first)
    actions = read_actions(
        table, ratings, issues,
        firm=firm, rating=rating, date=date, agency=agency, scale=scale, day_first=day_first,
    )  # fmt: skip
    firm = firm or vendors.firm_column(table.columns) or actions.link
    firms = number_codes(table[firm])[0]
    table = add_market_inputs(table, market, market_value, sector, firm, date, day_first)

    reasons = Exclusions(len(table))
    reasons.add(firms < 0, "no firm")
    reasons.add(table[date].isna(), "no valid date")
    vendors.mark_duplicate_statements(table, reasons)
    _mark_repeated_quarters(table, firms, date, reasons, day_first)
    reasons.add(actions.firms < 0, "firm not in the ratings")

    if lag is None:
        lag = LAG if vendors.is_period_end(table, date) else 0
    public, ahead = add_months(table[date], lag), add_months(table[date], lag + horizon)
    now, then = moments(actions.firms, public), moments(actions.firms, ahead)
    notches = actions.history.in_force(then)
    defaulted = actions.history.defaults_between(now, then)
    notches[defaulted] = len(actions.grades.categories) - 1
    reasons.add((ahead > actions.last_date) & ~defaulted, "past the end of the ratings")
    reasons.add(notches == NONE, "no rating in force")
    reasons.add(notches == UNREADABLE, "the rating in force is unreadable")

    used = reasons.used
    if not used.any():
        raise InputError(
            f"No row of the ratios gets a rating: {reasons.tally()}. "
            "Check that the two files cover the same firms and years."
        )
    rows = _with(
        table[used], RATING, pd.Categorical.from_codes(notches[used], dtype=actions.grades)
    )
    record(rows, reasons.by_reason(table.index))
    rows.attrs["panel"] = {"firm": firm, "date": date, "months": int(lag + horizon)}
    known = f"{lag} months after {date!r}" if lag else f"on {date!r}"
    later = f"{horizon} months after that" if horizon else "on that day"
    timing = (
        f"Ratios count as public {known} (--lag), and each row has the rating in force "
        f"{later} (--horizon)."
    )
    notes = [*table.attrs.get("notes", []), *ratings.attrs.get("notes", []), timing]
    rows.attrs["notes"] = notes + actions.notes
    return Panel(rows, _with(table[~used], "reason", reasons.series(table.index)))


def _with(table: pd.DataFrame, name: str, values: Any) -> pd.DataFrame:
    """Add a column. One of the user's that has its name is kept, numbered."""
    table = table.copy(deep=False)
    table.columns = pd.Index(kept_apart([name, *table.columns])[1:])
    table[name] = values
    return table


def _mark_repeated_quarters(
    table: pd.DataFrame, firms: np.ndarray, date: str, reasons: Exclusions, day_first: bool | None
) -> None:
    """Keep the first row of each fiscal quarter, or calendar quarter, of a monthly file."""
    fiscal = first_of(table.columns.drop(date), vendors.FISCAL_QUARTER)
    used, dates = reasons.used, table[date]
    if fiscal is None and usual_gap(firms[used], dates[used]) not in (0, 1):
        return
    periods = pd.Series(pd.NaT, table.index, dates.dtype)
    if fiscal is not None:
        periods = parse_dates(table[fiscal], day_first)
    named = periods.notna().to_numpy()
    quarters = moments(firms, periods)
    if not named.all():
        # The two kinds of quarter are numbered apart, by their sign.
        calendar = moments(firms, dates + pd.offsets.QuarterEnd(0))
        quarters = np.where(named, quarters, -1 - calendar)
    rows = np.flatnonzero(used)
    groups, distinct = pd.factorize(quarters[rows])
    # Of rows on one date, the first in the file stays.
    ranks = moments(np.zeros_like(rows), dates.iloc[rows]) * len(table) + rows
    first = np.full(len(distinct), ranks.max(initial=0))
    np.minimum.at(first, groups, ranks)
    repeats = used.copy()
    repeats[first % len(table)] = False
    reasons.add(repeats & named, "repeats its fiscal quarter")
    reasons.add(repeats, "repeats its calendar quarter")
