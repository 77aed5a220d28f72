"""Finding the rating, the date and the firm among the columns of a ratings file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from creditrs.credit.agencies import AGENCIES, DEFAULT_AGENCY, agency_name
from creditrs.credit.scales import parse_ratings
from creditrs.data import vendors
from creditrs.data.layouts.layout import needed
from creditrs.data.layouts.plain import last_days
from creditrs.data.ratings.descriptions import ABOUT_RATINGS
from creditrs.data.ratings.kinds import header_rank
from creditrs.data.roles import SOURCE
from creditrs.data.wide import split_period, to_long, yearly_stems
from creditrs.errors import InputError, setting
from creditrs.reading.cells import dated_columns
from creditrs.reading.header_row import is_period
from creditrs.reading.headers import first_of, named_column, plain, words
from creditrs.reading.table import Table

RATINGS_FILE = "the ratings file"
_NOT_THE_RATING = re.compile(
    r"\b(prior|prev|previous|old|from|alt(es)?|vorher\w*|bisher\w*|precedente?|ancien(ne)?"
    r"|anterior|previ[ao]|short|st)\b|^prior|spsticrm|前次|上次|上一?期|前回"
)
_FIRM_HEADER = re.compile(r"\b(id|code|key|no|nr|name|firm|company|customer|borrower|issuer)\b")


def rating_column(
    frame: pd.DataFrame, name: str | None, agency: str | None, scale: Sequence[Any] | None
) -> str:
    """Return the column named, the agency's own, one of a usual name, or the only one that fits."""
    if name is not None:
        return named_column(frame.columns, name, "the rating", RATINGS_FILE)
    by_agency = agency_columns(frame, scale)
    if agency is not None and agency_name(agency) in by_agency:
        return by_agency[agency_name(agency)]
    if usual := first_of(frame.columns, vendors.RATINGS) or by_agency.get(DEFAULT_AGENCY):
        return usual
    candidates = [name for name in frame.columns if _holds_ratings(frame[name], scale)]
    # "Last rating" is the one before, where there is a current one too.
    candidates = [name for name in candidates if "last" not in words(name).split()] or candidates
    best = min(map(header_rank, candidates), default=None)
    candidates = [name for name in candidates if header_rank(name) == best]
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        raise InputError(
            f"Several columns of {RATINGS_FILE} hold ratings: {', '.join(map(repr, candidates))}. "
            f"Name the one to use, as in {setting('rating', candidates[0])}."
        )
    raise InputError(
        f"No column of {RATINGS_FILE} holds long-term agency ratings: it has "
        f"{', '.join(map(repr, frame.columns[:15]))}. For internal grades, name their column with "
        "`rating` and list them, best first, with `scale`."
    )


def with_row_a_date(table: Table) -> Table:
    """Reshape a history that has one column of ratings a year, as in "Rating 2021" or "2021"."""
    frame = table.frame.rename(
        columns=lambda name: f"rating {name}" if is_period(str(name)) else name
    )
    columns = frame.columns
    if not yearly_stems(columns) or dated_columns(frame):
        return table
    table = replace(table, frame=frame)
    # Left to itself `to_long` would number the firms, and those numbers would match other codes.
    undated = [name for name in columns if split_period(name) is None]
    return to_long(table, vendors.firm_column(undated) or undated[0])[0] if undated else table


def agency_columns(frame: pd.DataFrame, scale: Sequence[Any] | None) -> dict[str, str]:
    """Find the columns of ratings that are headed by an agency's name, by agency."""
    titled = [name for name in frame.columns if agency_name(name) in AGENCIES]
    ranked = sorted(titled, key=lambda name: ("last" in words(name).split(), header_rank(name)))
    # An agency's best column comes last, and so stands.
    return {
        agency_name(name): name for name in reversed(ranked) if _holds_ratings(frame[name], scale)
    }


def date_column(frame: pd.DataFrame, column: str, like: str | None, day_first: bool | None) -> str:
    """Return the date of the ratings in `column`. `like` is what the ratios call theirs."""
    ends = last_days(frame, day_first)
    dated = [name for name in dated_columns(frame) if name != ends]
    # A table with a column for each agency may have a date for each too.
    agency = agency_name(column)
    own = [name for name in dated if agency in AGENCIES and agency_name(name) == agency]
    usual = [*own, *vendors.ACTION_DATES, "date", "datadate", *filter(None, [like])]
    dated = [name for name in dated if ABOUT_RATINGS.search(plain(name))] or dated
    found = first_of(frame.columns, [*usual, *dated[: len(dated) == 1]])
    if found := found or vendors.year_column(frame.drop(columns=column)):
        return found
    if dated:
        raise InputError(
            f"Several columns of {RATINGS_FILE} hold dates: {', '.join(map(repr, dated))}. Say "
            f"which dates the ratings, as in {setting('rename', {dated[0]: 'rating_date'})}."
        )
    return needed(frame, ["rating_date"], "date", RATINGS_FILE)


def firm_column(frame: pd.DataFrame, name: str | None, taken: Sequence[str]) -> str:
    """Return the firm of a ratings file that is read alone."""
    if name is not None:
        return named_column(frame.columns, name, "the firm", RATINGS_FILE)
    others = frame.drop(columns=[*taken, SOURCE], errors="ignore")
    filled = [name for name, values in others.items() if values.count()]
    if usual := vendors.firm_column(filled):
        return usual
    candidates = [name for name in filled if _FIRM_HEADER.search(words(name))] or filled
    if len(candidates) == 1:
        return candidates[0]
    advice = setting("firm", candidates[0]) if candidates else "`firm`"
    raise InputError(f"No column of {RATINGS_FILE} is recognised as the firm. Name it: {advice}.")


def _holds_ratings(values: pd.Series, scale: Sequence[Any] | None) -> bool:
    """Tell a column of which most distinct values are current long-term ratings."""
    if values.dtype.kind == "M" or _NOT_THE_RATING.search(plain(values.name)):
        return False
    # The commonest values decide, so neither row order nor a column of firms' codes costs much.
    counts = values.value_counts().nlargest(50)
    status = parse_ratings(pd.Series(counts.index), scale)["status"].to_numpy()
    return bool(counts[status == "rated"].sum() > counts[status == "unreadable"].sum())
