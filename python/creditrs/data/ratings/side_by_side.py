"""Histories with a row for each date and a column for each firm, as terminals' charts give them."""

from dataclasses import replace

import pandas as pd

from creditrs.credit.agencies import AGENCIES, agency_name
from creditrs.credit.scales import parse_ratings
from creditrs.data import vendors
from creditrs.data.ratings.meanings import ABOUT_RATINGS, traits_in
from creditrs.patterns import Pattern
from creditrs.reading.cells import dated_columns
from creditrs.reading.headers import plain
from creditrs.reading.table import Table

# With fewer columns of ratings, they may be one firm's old and new ones.
_FEWEST_FIRMS = 3
# As in "Alder Inc. (NYSE:ALD)".
_LISTING = Pattern(r"\s*\(\w+:([\w.]+)\)")
_BETWEEN = Pattern(r"\s*[-|]\s*|:\s+")


def with_column_of_firms(table: Table) -> Table:
    """Give each firm and date a row, if the table has only dates and a column for each firm."""
    frame = table.frame
    if frame.shape[1] <= _FEWEST_FIRMS or vendors.firm_column(frame.columns):
        return table
    date, *columns = frame.columns
    if not all(_is_rated(frame[name]) for name in columns) or not dated_columns(frame[[date]]):
        return table
    firms, kind = _firms_and_kind([str(name) for name in columns])
    if 2 * sum(map(_is_about_ratings, firms)) > len(firms):
        return table
    rows = frame.set_axis(["rating_date", *firms], axis=1)
    rows = rows.melt("rating_date", var_name="company", value_name="rating").dropna(subset="rating")
    if (tickers := rows["company"].str.extract(_LISTING.pattern)[0]).notna().all():
        rows["ticker"] = tickers
    rows["company"] = rows["company"].str.replace(_LISTING.pattern, "", regex=True)
    if traits_in(plain(kind)):
        rows["rating_type"] = kind
    if agency_name(kind) in AGENCIES:
        rows["agency"] = agency_name(kind)
    note = f"The ratings have one column a firm, and were read as those of {len(firms):,} firms."
    return replace(table, frame=rows.reset_index(drop=True), notes=[*table.notes, note])


def _is_rated(values: pd.Series) -> bool:
    """Tell a column whose cells, if it has any, are mostly ratings."""
    status = parse_ratings(pd.Series(values.dropna().astype(str).unique()))["status"]
    return bool(2 * (status == "unreadable").sum() <= len(status))


def _firms_and_kind(headers: list[str]) -> tuple[list[str], str]:
    """Part the pieces that all headers share, which describe the rating, from the firms' names."""
    pieces = [_BETWEEN.split(header) for header in headers]
    shared = [piece for piece in pieces[0] if all(piece in each for each in pieces)]
    firms = ["-".join(piece for piece in each if piece not in shared) for each in pieces]
    return firms, " ".join(shared)


def _is_about_ratings(header: str) -> bool:
    is_described = ABOUT_RATINGS.search(plain(header)) or traits_in(plain(header))
    return bool(is_described) or agency_name(header) in AGENCIES
