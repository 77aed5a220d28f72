"""The join of ratios to ratings, for users who want to see or change the rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from creditrs.data.join_record import Remembered
from creditrs.data.spec.record import SpecOrFile
from creditrs.data.spec.steps import load_table
from creditrs.errors import InputError


class JoinedRows(NamedTuple):
    """The result of `build_panel`. Together the two frames hold every row of the ratios."""

    rows: pd.DataFrame
    """The labelled rows: the ratios' columns, ``rating``, and ``label_date``, when it applied."""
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
    horizon: int | None = None,
    lag: int | None = None,
    market: Any = (),
    market_value: str | None = None,
    sector: str | None = None,
    scale: Sequence[Any] | None = None,
    spec: SpecOrFile | None = None,
    **options: Any,
) -> JoinedRows:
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
    horizon : int, optional
        Months from publication to the rating: 3 by default.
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
    spec, **options
        How to read the files, as in `infer_spec`.

    Returns
    -------
    JoinedRows
        ``rows`` and ``left_out``, with the index of `ratios`. The columns of ``rows`` that begin
        with ``label_`` record the join. So even after a merge, a study trains on no label from
        after its cut, and its model remembers the agency, the lag and the horizon.
    """
    table, spec, joined, *_ = load_table(
        ratios, spec, ratings=ratings, issues=issues, market=market,
        rating=rating, firm=firm, date=date, agency=agency, horizon=horizon, lag=lag,
        market_value=market_value, sector=sector, scale=scale, **options,
    )  # fmt: skip
    if joined is None:
        raise InputError("There are no ratings to join. Pass a DataFrame or a file as `ratings`.")
    rows, left_out = table.frame, joined.left_out()
    join = Remembered(horizon=joined.horizon, lag=spec.ratings.lag, agency=spec.ratings.agency)
    join |= {name: getattr(spec.market, name) for name in ("series", "market_value", "sector")}
    join.notes, join.skipped = table.notes, table.skipped
    rows.attrs.update(notes=table.notes, join=join)
    return JoinedRows(rows, left_out)
