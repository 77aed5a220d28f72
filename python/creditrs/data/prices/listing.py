"""Adding the signals of share prices to rows of figures. Nothing here guesses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from creditrs.credit.ratios import same_ratio
from creditrs.credit.ratios.market import (
    DISTANCE_TO_DEFAULT,
    DRAWDOWNS,
    SHARE_RETURN,
    SHARE_SIGNALS,
)
from creditrs.data.prices.quotes import QUOTED, Quotes, Split, ticker_keys
from creditrs.data.prices.section import Prices, ask_of_splits
from creditrs.data.statements.section import Statements
from creditrs.errors import InputError
from creditrs.reading.dates import add_months, parse_dates
from creditrs.reading.headers import match_columns
from creditrs.reading.table import Table

# Bharath and Shumway take the volatility of debt to be this much, plus this share of the equity's.
_DEBT_VOLATILITY, _DEBT_SHARE = 0.05, 0.25
# The distance to default of a firm with no debt, or next to none, in standard deviations.
_FURTHEST = 50.0
_NAMED_IN_A_NOTE = 3
# No signal looks back further than this.
_LONGEST_WINDOW = pd.DateOffset(years=3, months=3)


@dataclass(frozen=True)
class Listing:
    """The rows of a table with their firms' quotes, from which signals follow for any day.

    Attributes
    ----------
    rows : DataFrame
        With the table's index: each row's ``code`` in the prices, and the day when it became
        ``public``. From statements also its ``default_point``, and its market ``equity`` at the
        ``period_end``.
    unit : float or None
        What one of those amounts is worth in the currency of the prices, if that is known.
    section : Prices
        How the quotes were read.
    """

    quotes: Quotes
    rows: pd.DataFrame
    unit: float | None
    section: Prices

    @classmethod
    def of(
        cls, table: Table, files: Sequence[Table], section: Prices, lag: int, statements: Statements
    ) -> Self:
        """Match a table to `files` of prices. A row was public `lag` months after its date."""
        frame = table.frame
        public = add_months(parse_dates(frame[table.date]), lag)
        rows = pd.DataFrame({"code": frame[section.listed_as], "public": public})
        if (period_end := statements.period_end) in frame and "debt" in frame:
            items = frame.reindex(columns=["debt", "long_term_debt", "market_value"]).astype(float)
            long_term = items["long_term_debt"].fillna(items["debt"])
            rows["default_point"] = items["debt"] - long_term / 2
            rows["equity"] = items["market_value"].where(items["market_value"] > 0)
            rows["period_end"] = parse_dates(frame[period_end])
        quotes = section.quotes(table, files)
        if quotes.moved:
            section = section.found("dated_at_start", True, "they begin weeks or months")
        return cls(quotes, rows, statements.sizes_in, section)

    def signals(self, days: pd.Series) -> tuple[pd.DataFrame, list[Split]]:
        """Give the rows that label `days` their signals as of those, and list the splits met."""
        rows = self.rows.loc[days.index]
        now, splits = self.quotes.read(rows["code"], days)
        signals = now[SHARE_SIGNALS]
        if "equity" in rows:
            # A statement's market value has moved with the share since the end of its period.
            then = self.quotes.read(rows["code"], np.minimum(rows["period_end"], days))[0]
            equity = rows["equity"] * (now["growth"] / then["growth"]).fillna(1)
            if self.unit is not None:
                equity = equity.fillna(now["market_value"] / self.unit)
            if equity.notna().any():
                distance = distance_to_default(equity, rows["default_point"], signals)
                signals = signals.assign(**{DISTANCE_TO_DEFAULT: distance})
        earliest = days.min() - _LONGEST_WINDOW
        return signals, [split for split in splits if split.date > earliest]

    @cached_property
    def when_public(self) -> tuple[pd.DataFrame, list[Split]]:
        """The same for every row, as of the day when it became public."""
        return self.signals(self.rows["public"])

    def checked_section(self) -> Prices:
        """Return the section, with a question if the rows' signals rest on a doubtful split."""
        return ask_of_splits(self.section, self.when_public[1])

    def added_to(self, table: Table) -> Table:
        """Add each row's signals as of the day when it became public, and count the matches."""
        signals, splits = self.when_public
        frame = table.frame.drop(columns=signals.columns, errors="ignore")
        # It comes first, since the console has room for few notes.
        notes = [self._match_note(signals[SHARE_RETURN].notna()), *table.notes]
        if splits:
            named = ", ".join(map(str, splits[:_NAMED_IN_A_NOTE]))
            notes.append(f"Splits were taken out of the prices: {len(splits):,}, such as {named}.")
        return replace(table, frame=pd.concat([frame, signals], axis=1), notes=notes)

    def latest(self) -> pd.DataFrame:
        """Give each row its signals as of its firm's latest price, and that day as `QUOTED`."""
        public, last = self.rows["public"], self.quotes.last_days(self.rows["code"])
        days = public.mask(last > public, last)
        quoted = self.quotes.read(self.rows["code"], days)[0][QUOTED]
        signals, splits = self.signals(days)
        ask_of_splits(self.section, splits).answered()
        return signals.assign(**{QUOTED: quoted})

    def matches(self) -> pd.DataFrame:
        """List each code of the table, with its rows, those that have signals, and its prices."""
        rows = self.rows.assign(priced=self.when_public[0][SHARE_RETURN].notna())
        firms = rows.groupby("code", observed=True)["priced"].agg(rows="size", priced_rows="sum")
        dates = pd.Series(self.quotes.dates).groupby(self.quotes.firms)
        spans = dates.agg(first_price="min", last_price="max").loc[0:]
        spans = spans.reindex(self.quotes.positions(firms.index.to_series()))
        return firms.reset_index().join(spans.reset_index(drop=True))

    def _match_note(self, priced: pd.Series) -> str:
        codes = self.rows["code"]
        lacking = ticker_keys(codes).difference(ticker_keys(codes[priced]), sort=False)
        note = (
            f"Share prices give signals to {priced.sum():,} of the {len(priced):,} rows, and to "
            f"{len(self.quotes.keys) - len(lacking):,} of the {len(self.quotes.keys):,} firms."
        )
        if priced.all():
            return note
        named = ", ".join(map(str, codes[~priced].dropna().unique()[:_NAMED_IN_A_NOTE]))
        return (
            f"{note} The other rows{named and f', such as those of {named},'} have no recent price "
            "or under half a year of prices, and count as unlisted."
        )


def distance_to_default(equity: pd.Series, debt: pd.Series, signals: pd.DataFrame) -> pd.Series:
    """Return the naive distance to default of Bharath and Shumway (2008), for a year ahead."""
    of_shares, debt = signals["volatility_1y"], debt.clip(lower=0)
    of_debt = _DEBT_VOLATILITY + _DEBT_SHARE * of_shares
    volatility = (equity * of_shares + debt * of_debt) / (equity + debt)
    cushion = np.log((equity + debt) / debt) + signals[SHARE_RETURN] - volatility**2 / 2
    return (cushion / volatility).clip(upper=_FURTHEST)


def as_unlisted(table: Table, section: Prices) -> Table:
    """Give a table the signals that a model reads and that it lacks, as missing."""
    found = match_columns(table.frame.columns, section.signals, same_ratio)
    for name, column in found.items():
        if column != name and column in DRAWDOWNS:
            raise InputError(
                f"The model was trained on your own column {name!r}, and {column} may have the "
                "other sign. Add that column to the figures, or train a model with `prices`."
            )
    lacking, notes = [name for name in section.signals if name not in found], table.notes
    if lacking and not found:
        notes = [*notes, "No share prices were given (`prices`), so every firm counts as unlisted."]
    return replace(table, frame=table.frame.assign(**dict.fromkeys(lacking, np.nan)), notes=notes)
