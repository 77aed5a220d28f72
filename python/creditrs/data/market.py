"""Inputs from the market: series such as the oil price, market value, and the sector's total."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.layouts.layout import needed
from creditrs.data.links import number_codes, number_firms, shared_codes
from creditrs.data.panel import Panel, as_days, take
from creditrs.errors import InputError
from creditrs.reading.cells import dated_columns
from creditrs.reading.dates import add_months, parse_dates
from creditrs.reading.headers import first_of, kept_apart, named_column
from creditrs.reading.numbers import as_numbers
from creditrs.reading.table import Table
from creditrs.section import Section, fact

MARKET_VALUE, SECTOR_TOTAL = "market_value", "sector_market_value"


@dataclass(frozen=True)
class Market(Section):
    """Inputs from the market."""

    series: tuple[str, ...] = fact("The inputs that come from market files.", (), lasting=True)
    market_value: str | None = fact(
        'The column of market values, or "PRICE*SHARES". It adds their total in each sector.',
        lasting=True,
    )
    sector: str | None = fact("The column over whose values that total is taken.", lasting=True)


def with_market(table: Table, files: list[Table], section: Market) -> tuple[Table, Market]:
    """Add the market files' series and the sector's total, and record the series.

    A file's series replaces the table's own copy, if it is one of those that `section` names.
    """
    if section.sector is not None and section.market_value is None:
        raise InputError("`sector` sums market values. Name their column with `market_value`.")
    lacks_total = section.market_value is not None and SECTOR_TOTAL not in table.frame
    if files or lacks_total:
        given = [name for name in section.series if any(name in file.frame for file in files)]
        frame = table.frame.drop(columns=given, errors="ignore")
        firm = table.firm or vendors.firm_column(frame.columns)
        date, width = vendors.date_column(frame, table.date), frame.shape[1]
        frame[date] = parse_dates(frame[date])
        for file in files:
            frame = add_series(frame, file.frame, firm, date)
        if added := tuple(frame.columns[width:]):
            section = section.found("series", added, "the numbers of the market files")
        if lacks_total:
            frame = add_market_value(frame, str(section.market_value), section.sector, firm, date)
        table = replace(table, frame=frame)
    if lacking := [name for name in section.series if first_of(table.frame, [name]) is None]:
        raise InputError(
            f"The model reads {', '.join(map(repr, lacking))}, which its study took from a "
            "market file. Pass that file, brought up to date, with `market`."
        )
    return table, section


def add_series(
    table: pd.DataFrame, series: pd.DataFrame, firm: str | None, date: str
) -> pd.DataFrame:
    """Add each numeric column of `series` at its last value on or before the row's date.

    Series that have a firm code, such as share prices, are joined firm by firm.
    """
    dated = dated_columns(series)
    when = needed(series, ["date", "observation_date", date, *dated], "date", "a market file")
    dates = parse_dates(series[when])
    pair = next(iter(shared_codes(table, series, firm)), None)
    if pair is None:
        ours, theirs = np.zeros(len(table), np.int64), np.zeros(len(series), np.int64)
    else:
        ours, theirs = number_firms(table[pair[0]], series[pair[1]])
    names = [
        name
        for name, values in series.items()
        if values.dtype.kind in "fiu" and name != when and not vendors.firm_column([name])
    ]
    if not names:
        raise InputError(
            "A market file has no column of numbers. Give it a date and a value a row."
        )
    added = {}
    headers = kept_apart([*table.columns, *names])[-len(names) :]
    for name, header in zip(names, headers, strict=True):
        values = as_numbers(series[name])
        quoted = Panel(theirs, dates.where(~np.isnan(values)))
        again, before = quoted.repeats()
        if (values[again] != values[before]).any():
            raise InputError(
                f"Column {name!r} of a market file has several values on one date. Give each "
                "series its own column, or give the file the same firm code as the ratios."
            )
        added[header] = take(values, quoted.as_of(ours, table[date]))
    return table.assign(**added)


def add_market_value(
    table: pd.DataFrame, value: str, sector: str | None, firm: str | None, date: str
) -> pd.DataFrame:
    """Add the total of `value` over the firms of each row's sector, as of the row's date.

    `value` names a column, or a price and a number of shares as ``PRICE*SHARES``. A firm counts
    with its latest value until its next row is due, so fiscal years need not line up.
    """
    parts = [value] if value in table else value.split("*")
    factors = [
        table[named_column(table.columns, part.strip(), "the market value")] for part in parts
    ]
    # CRSP marks a price that is the midpoint of bid and ask by a minus sign.
    values = np.abs(np.prod([as_numbers(factor) for factor in factors], axis=0))
    if len(parts) > 1:
        table = table.assign(**{MARKET_VALUE: values})
    sector = first_of(table.columns, vendors.SECTORS) if sector is None else sector
    sectors = np.zeros(len(table), np.int64)
    if sector is not None:
        sectors = number_codes(table[named_column(table.columns, sector, "the sector")])[0]

    firms = np.arange(len(table)) if firm is None else number_codes(table[firm])[0]
    dates = table[date]
    counted = Panel(np.where((sectors >= 0) & np.isfinite(values), firms, -1), dates)
    due = as_days(add_months(dates, counted.usual_gap or 3))
    ends = np.fmin(take(counted.dates, counted.following), due)
    # Each value enters its sector's total on its date and leaves at its end. A row then reads the
    # total of all that came before its next day.
    entering = np.where(counted.placed, values, 0)
    next_days = counted.dates + np.timedelta64(1, "D")
    moves = Panel(np.tile(sectors, 3), np.r_[counted.dates, ends, next_days])
    totals = moves.past_sum(np.r_[entering, -entering, np.zeros(len(table))])[2 * len(table) :]
    # Ten digits drop what rounding leaves of the firms that came and went.
    digits = 10 - int(np.log10(max(totals.max(), 1)))
    totals = totals.round(digits)
    return table.assign(**{SECTOR_TOTAL: np.where(totals > 0, totals, np.nan)})
