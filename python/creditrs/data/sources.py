"""From the files and options of a command to the one table that it works on."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from creditrs.data import vendors
from creditrs.data.market import add_market_inputs, as_list
from creditrs.data.panel import HORIZON, RATING, build_panel
from creditrs.errors import InputError
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import first_of, kept_apart, require
from creditrs.reading.table import as_table


class Source(NamedTuple):
    """A table, and the options that a study of it still needs."""

    frame: pd.DataFrame
    rating: str | None
    firm: str | None
    date: str | None
    horizon: int | None


def load(
    file: Any,
    *,
    ratings: Any = None,
    issues: Any = None,
    market: Any = (),
    rating: str | None = None,
    firm: str | None = None,
    date: str | None = None,
    agency: str | None = None,
    horizon: int | None = None,
    lag: int | None = None,
    market_value: str | None = None,
    sector: str | None = None,
    rename: Mapping[str, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    scale: Sequence[Any] | None = None,
) -> Source:
    """Read files or take frames, add the market's inputs, and join `ratings` if they are given.

    The options are those of `read_table` and `build_panel`. `sheet` is that of `file`; `rename`
    maps old to new column names in every table.
    """
    reading = {"encoding": encoding, "day_first": day_first, "decimal": decimal}
    tables = [as_table(file, sheet=sheet, **reading)]
    others = [ratings, issues, *as_list(market)]
    tables += [None if other is None else as_table(other, **reading) for other in others]
    _rename([table for table in tables if table is not None], rename or {})
    frame, ratings, issues, *market = tables

    if ratings is not None:
        frame = build_panel(
            frame, ratings, issues,
            rating=rating, firm=firm, date=date, agency=agency, lag=lag, scale=scale,
            horizon=HORIZON if horizon is None else horizon, day_first=day_first,
            market=market, market_value=market_value, sector=sector,
        ).rows  # fmt: skip
        panel = frame.attrs["panel"]
        return Source(frame, RATING, panel["firm"], panel["date"], None)

    for option, value in {"issues": issues, "agency": agency, "lag": lag}.items():
        if value is not None:
            raise InputError(f"--{option} applies to a ratings file. Pass one with --ratings.")
    rating, firm, date = (
        None if name is None else require(frame.columns, name, role)
        for name, role in ((rating, "the rating"), (firm, "the firm"), (date, "the date"))
    )
    if market or market_value is not None:
        when = vendors.date_column(frame, date)
        frame[when] = parse_dates(frame[when], day_first)
        whose = firm or vendors.firm_column(frame.columns)
        frame = add_market_inputs(frame, market, market_value, sector, whose, when, day_first)
    return Source(frame, rating, firm, date, horizon)


def _rename(tables: list[pd.DataFrame], names: Mapping[str, str]) -> None:
    for old in names:
        holders = [table for table in tables if first_of(table.columns, [old]) is not None]
        for table in holders or tables:
            found = require(table.columns, old, "to rename")
            table.columns = pd.Index(kept_apart(names[old] if c == found else c for c in table))
