"""A ratings file, in any of its layouts, to the history of the firms in a table of ratios."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.agencies import AGENCIES, agency_column, agency_name, row_agencies
from creditrs.credit.scales import is_short_term, parse_ratings, read_ratings
from creditrs.data import vendors
from creditrs.data.excluded import Exclusions
from creditrs.data.history import History, usual_gap
from creditrs.data.links import number_codes, number_firms, overlapping_code, shared_code
from creditrs.data.vendors import find
from creditrs.errors import InputError
from creditrs.reading.cells import dated_columns
from creditrs.reading.codes import level_positions, map_distinct
from creditrs.reading.dates import add_months, parse_dates
from creditrs.reading.headers import first_of, key, require

_RATINGS, _ISSUES = "the ratings file", "the issues file"
_SENIOR = re.compile(r"sen|(senior|sr)(unsecured)?")


@dataclass(frozen=True)
class Actions:
    """A history, with the number that each row of ratios has in it (-1 for an unknown firm)."""

    history: History
    firms: np.ndarray
    link: str
    grades: pd.CategoricalDtype
    last_date: pd.Timestamp
    agency: str | None
    notes: list[str]


def read_actions(
    ratios: pd.DataFrame,
    ratings: pd.DataFrame,
    issues: pd.DataFrame | None,
    *,
    firm: str | None,
    rating: str | None,
    date: str,
    agency: str | None,
    scale: Sequence[Any] | None,
    day_first: bool | None,
) -> Actions:
    """Read a plain history, Compustat or FISD. `firm` and `date` are in `ratios`."""
    column = _rating_column(ratings, rating, agency, scale)
    dates = parse_dates(ratings[_date_column(ratings, date)], day_first)
    reasons = Exclusions(len(ratings))
    chosen = _choose_agency(ratings, column, agency, reasons)
    reasons.add(dates.isna(), "no valid date")
    if scale is None:
        short = map_distinct(ratings[column], is_short_term).isin([True])
        # A column of nothing else is refused below as the wrong scale.
        reasons.add(short & (short.mean() < 0.5), "a short-term rating")

    units = expiry = None
    if issues is not None or first_of(ratings.columns, ["issue_id"]):
        link, firms, owners, units, expiry = _bonds(ratios, ratings, issues, reasons, day_first)
    else:
        link, theirs = _link(ratios, ratings, firm, _RATINGS)
        firms, owners = number_firms(ratios[link], ratings[theirs])
    reasons.add(owners < 0, "no firm")

    used = reasons.used
    if not used.any():
        raise InputError(f"No row of {_RATINGS} can be used: {reasons.tally()}.")
    parsed = read_ratings(ratings[column][used], scale)
    if units is None and _is_monthly(owners[used], dates[used]):
        # Each row of a monthly file speaks for its month alone: a firm that drops out is unrated.
        expiry = add_months(dates, 1)
    history = History.of(
        owners[used],
        dates[used],
        parsed,
        None if units is None else units[used],
        None if expiry is None else expiry[used],
    )
    whose = f" by {chosen}" if chosen else ""
    what = "firms" if units is None else "senior unsecured bonds"
    note = f"Ratings come from {used.sum():,} rows of {_RATINGS}, those of {what}{whose}."
    notes = [note + (f" Not used: {reasons.tally()}." if not used.all() else "")]
    unread = ratings[column][used][parsed["status"] == "unreadable"]
    if len(unread):
        notes.append(
            f"Unreadable in {_RATINGS}: {len(unread):,}, such as {unread.iloc[0]!r} in row "
            f"{unread.index[0]}. No label is given while one of them is in force."
        )
    return Actions(history, firms, link, parsed["rating"].dtype, dates.max(), chosen, notes)


def _rating_column(
    ratings: pd.DataFrame, name: str | None, agency: str | None, scale: Sequence[Any] | None
) -> str:
    if name is not None:
        return require(ratings.columns, name, "the rating", _RATINGS)
    if usual := first_of(ratings.columns, vendors.RATINGS):
        return usual
    readable = [
        column
        for column, values in ratings.items()
        if parse_ratings(values.dropna().iloc[:1000], scale)["rating"].notna().mean() > 0.5
    ]
    wanted = agency_name(agency or "S&P")
    candidates = [c for c in readable if agency_name(c) == wanted] or readable
    if len(candidates) != 1:
        listed = ", ".join(map(repr, candidates or ratings.columns[:15]))
        raise InputError(f"Name the column of {_RATINGS} to use with `rating`: one of {listed}.")
    return candidates[0]


def _date_column(ratings: pd.DataFrame, like: str) -> str:
    usual = [*vendors.ACTION_DATES, "date", "datadate", like]
    dated = dated_columns(ratings)
    return find(ratings, None, [*usual, *dated[: len(dated) == 1], "year"], "date", _RATINGS)


def _choose_agency(
    ratings: pd.DataFrame, column: str, agency: str | None, reasons: Exclusions
) -> str | None:
    wanted = agency_name(agency or "S&P")
    source = agency_column(ratings, [column])
    if source is None:
        named = agency_name(column)
        if agency is not None and named != wanted and named in AGENCIES:
            raise InputError(f"Column {column!r} holds the ratings of {named}. Leave out `agency`.")
        return named if named in AGENCIES else None
    names = row_agencies(ratings, source)
    present = names.dropna().unique().tolist()
    if agency is None and len(present) <= 1:
        return next(iter(present), None)
    if wanted not in present:
        raise InputError(
            f"There are no ratings by {agency or wanted} in {_RATINGS}. "
            f"Choose among {', '.join(present)} with `agency`."
        )
    reasons.add(~names.isin([wanted]), "another agency")
    return wanted


def _link(ratios: pd.DataFrame, other: pd.DataFrame, firm: str | None, of: str) -> tuple[str, str]:
    if pair := shared_code(ratios, other, firm):
        return pair
    ours = firm or vendors.firm_column(ratios.columns)
    if ours is not None and (theirs := overlapping_code(ratios[ours], other)):
        return ours, theirs
    raise InputError(
        f"The ratios and {of} share no firm code, such as gvkey, cusip or ticker. Export both with "
        "one, name the ratios' column with `firm`, or match two names with `rename`."
    )


def _bonds(
    ratios: pd.DataFrame,
    ratings: pd.DataFrame,
    issues: pd.DataFrame | None,
    reasons: Exclusions,
    day_first: bool | None,
) -> tuple[str, np.ndarray, np.ndarray, np.ndarray, pd.Series]:
    """Return the link, the ratios' issuers, and each action's issuer, bond and maturity."""
    bond = find(ratings, None, ["issue_id"], "bond", _RATINGS)
    if issues is None:
        if first_of(ratings.columns, ["security_level"]) is None:
            raise InputError(
                "The ratings are those of bonds. Pass the issues file, which gives each bond's "
                "issuer, maturity and security level, with `issues`."
            )
        issues = ratings
    issue = find(issues, None, ["issue_id"], "bond", _ISSUES)
    issues = issues[~issues[issue].duplicated()]
    level = issues[find(issues, None, ["security_level", "seniority"], "security level", _ISSUES)]
    maturity = issues[find(issues, None, ["maturity", "maturity_date"], "maturity", _ISSUES)]

    link, theirs = _link(ratios, issues, None, _ISSUES)
    firms, issuers = number_firms(ratios[link], issues[theirs])
    if issuer_id := first_of(issues.columns, ["issuer_id"]):
        # An issuer may have several CUSIP prefixes: all of them lead to all of its bonds.
        ids = number_codes(issues[issuer_id])[0]
        both = (ids >= 0) & (issuers >= 0)
        lowest = pd.Series(issuers[both]).groupby(ids[both]).transform("min")
        merged = np.append(np.arange(issuers.max() + 1), -1)
        np.minimum.at(merged, issuers[both], lowest.to_numpy())
        firms, issuers = merged[firms], merged[issuers]

    bonds = level_positions(ratings[bond], issues[issue].tolist()).clip(-1)
    senior = map_distinct(level, lambda text: bool(_SENIOR.fullmatch(key(text)))).isin([True])
    reasons.add(bonds < 0, f"bond not in {_ISSUES}")
    reasons.add(~senior.to_numpy()[bonds], "not senior unsecured")
    return link, firms, issuers[bonds], bonds, parse_dates(maturity, day_first).iloc[bonds]


def _is_monthly(firms: np.ndarray, dates: pd.Series) -> bool:
    days = pd.Series(dates.unique()).dt
    return usual_gap(firms, dates) == 1 and (days.is_month_end.all() or days.is_month_start.all())
