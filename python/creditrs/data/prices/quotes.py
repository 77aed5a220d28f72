"""The quotes of a table's firms, gathered from files of any layout, and the signals they give."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from creditrs import _core
from creditrs.credit.ratios.market import SHARE_SIGNALS
from creditrs.data.links import shared_codes
from creditrs.data.panel import day_numbers, take
from creditrs.data.prices import headers
from creditrs.data.prices.headers import ADJUSTED, CLOSE, DATE, FIRM, PRICE_ROLES, RETURN
from creditrs.data.prices.periods import period_ends
from creditrs.data.ratings.coverage import mistyped_dates
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.codes import fold
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import first_of, key
from creditrs.reading.numbers import as_numbers
from creditrs.reading.table import Table
from creditrs.runtime import job

QUOTED = "price_date"
# What vendors add to a ticker, and what people add to it in the name of its file.
_ADDED_TO_TICKER = Pattern(
    r"([._]us(_[dwm])?| us equity|(?<=\d{6})\.(sz|sh|ss|bj)|[_ -](data|prices?|history|daily"
    r"|weekly|monthly)| \(\d+\))+$"
)
# The columns that the core takes, in its order.
_NUMBERS = (RETURN, ADJUSTED, CLOSE, headers.TRADED, headers.SHARES)
# The frequency of a file is judged by this many of its dates.
_JUDGED_DATES = 500
# Dates that are further apart than this many days are those of monthly prices.
_MONTHLY_DAYS = 20


@lru_cache(maxsize=2**16)  # Inferring and applying ask about the same codes.
def ticker_key(code: object) -> str:
    """Spell a firm's code for matching: ``BRK.B``, ``brk-b.us`` and ``BRK_B_data`` are one."""
    return re.sub(r"[./_ ]", "-", fold(_ADDED_TO_TICKER.sub("", fold(code))))


def ticker_keys(codes: pd.Series) -> pd.Index:
    """List the distinct firms among some codes."""
    distinct = pd.Series(codes.unique()).dropna().tolist()
    return pd.Index(list(map(ticker_key, distinct)), dtype=object).unique()


def _numbered(codes: pd.Series, known: pd.Index) -> np.ndarray:
    """Find each code among the `known` keys, or give -1."""
    if isinstance(codes.dtype, pd.CategoricalDtype):
        positions, distinct = codes.cat.codes.to_numpy(), codes.cat.categories
    else:
        positions, distinct = pd.factorize(codes)
    found = known.get_indexer(list(map(ticker_key, distinct.tolist())))
    return np.append(found, -1).astype(np.int32)[positions]


@dataclass(frozen=True)
class PriceFile:
    """A table of prices, with the roles that a spec gives to its columns."""

    table: Table
    roles: Mapping[str, str]

    def columns(self, *roles: str) -> list[str]:
        """Name the file's columns that have one of these roles."""
        return [n for n, role in self.roles.items() if role in roles and n in self.table.frame]

    @property
    def name(self) -> str:
        """What a message calls it."""
        return self.table.name or "the table of prices"

    @property
    def tickers(self) -> list[str]:
        """The columns of a wide table, which has one a firm. A table of another layout has none."""
        if self.columns(FIRM, *PRICE_ROLES):
            return []
        return [name for name in self.table.frame if name not in self.roles]

    def lengthened(self, known: pd.Index) -> "PriceFile":
        """Give a wide table a row for each date of the `known` firms. Others stay as they are."""
        if not self.tickers:
            return self
        wanted = [name for name in self.tickers if ticker_key(name) in known]
        dates = self.dates()
        long = {
            FIRM: pd.Categorical(wanted).repeat(len(dates)),
            DATE: np.tile(dates, len(wanted)),
            CLOSE: np.ravel([self._figures(name, CLOSE) for name in wanted]),
        }
        quoted = pd.DataFrame(long).dropna(subset=CLOSE)
        return PriceFile(Table(quoted, self.table.name), {role: role for role in long})

    def codes(self, like: pd.Series) -> pd.Series:
        """Give the firms' codes of the kind `like`: a column, the headers, or the file's name."""
        if own := self.columns(FIRM):
            pairs = shared_codes(like.to_frame(), self.table.frame[own].head(1000), str(like.name))
            texts = [name for name in own if self.table.frame[name].dtype.kind not in "iuf"]
            return self.table.frame[pairs[0][1] if pairs else (texts or own)[0]]
        stem = PurePath(str(self.table.name).removesuffix(".gz")).stem
        return pd.Series(self.tickers or [stem], name=None)

    def firms(self, like: pd.Series, known: pd.Index) -> np.ndarray:
        """Give each quote its firm's position among the `known` keys, or -1."""
        codes, own = self.codes(like), self.columns(FIRM)
        firms = _numbered(codes, known)
        if not own:
            return firms.repeat(len(self.table.frame))
        if codes.name == own[0]:
            return firms
        # The first code, such as a permno, follows a share through changes of its ticker. A
        # ticker that several shares have held matches none of them.
        shares = pd.factorize(self.table.frame[own[0]])[0]
        pairs = pd.DataFrame({"share": shares, "firm": firms})[(firms >= 0) & (shares >= 0)]
        pairs = pairs.drop_duplicates().drop_duplicates("firm", keep=False)
        of_share = np.full(shares.max(initial=0) + 2, -1, np.int32)
        of_share[pairs["share"]] = pairs["firm"]
        return of_share[shares]

    def dates(self) -> np.ndarray:
        """Return the date of each row."""
        return parse_dates(self.table.frame[self.columns(DATE)[0]]).to_numpy()

    def numbers(self, dates: np.ndarray) -> dict[str, np.ndarray]:
        """Return each role's figures, in whole units."""
        numbers = {
            self.roles[name]: self._figures(name, self.roles[name])
            for name in self.columns(*set(headers.ROLES) - {FIRM, DATE})
        }
        price, volume = numbers.get(CLOSE, numbers.get(ADJUSTED)), numbers.get(headers.VOLUME)
        if price is None:
            return numbers
        if volume is not None and headers.TRADED not in numbers:
            # CRSP's older monthly files count the volume in hundreds.
            is_crsp = all(first_of(self.table.frame.columns, [name]) for name in ("prc", "vol"))
            is_monthly = is_crsp and _least_gap(dates) > _MONTHLY_DAYS
            numbers[headers.TRADED] = price * (100 * volume if is_monthly else volume)
        if CLOSE in numbers and (value := numbers.get(headers.MARKET_VALUE)) is not None:
            numbers.setdefault(headers.SHARES, value / np.where(price > 0, price, np.nan))
        return numbers

    def _figures(self, name: str, role: str) -> np.ndarray:
        column = self.table.frame[name]
        is_coded = role == RETURN and column.dtype.kind == "O"
        try:
            values = as_numbers(column.mask(column.isin(headers.NO_RETURN)) if is_coded else column)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error
        if key(name) in headers.SIGNED_PRICES:
            return np.abs(values)
        if role == RETURN:
            values = np.where(np.isin(values, headers.NO_RETURN_NUMBERS), np.nan, values)
        if role in PRICE_ROLES and (wrong := values < (-1 if role == RETURN else 0)).any():
            advice = (
                "A share cannot lose more than all, so give returns as fractions and not in percent"
                if role == RETURN
                else "No price is below zero. Correct it or, if these are returns, export a table "
                "with the columns ticker, date and return"
            )
            row = self.table.frame.index[wrong.argmax()]
            raise InputError(
                f"{self.name}: Column {name!r} has {values[wrong][0]:g} in row {row}. {advice}."
            )
        return values * 1000 if key(name) in headers.IN_THOUSANDS else values


def _some_days(dates: np.ndarray) -> np.ndarray:
    if len(dates) > _JUDGED_DATES:
        dates = np.random.default_rng(0).choice(dates, _JUDGED_DATES)
    return np.unique(dates[~np.isnat(dates)])


def _least_gap(dates: np.ndarray) -> float:
    return float(np.min(np.diff(_some_days(dates)) / np.timedelta64(1, "D"), initial=np.inf))


class Split(NamedTuple):
    """A day on which each share became `ratio` shares, and what showed it."""

    firm: str
    date: pd.Timestamp
    ratio: float
    evidence: str

    def __str__(self) -> str:
        terms = f"{self.ratio:.3g} for 1" if self.ratio > 1 else f"1 for {1 / self.ratio:.3g}"
        return f"{self.firm} on {self.date:%Y-%m-%d} ({terms})"


@dataclass(frozen=True)
class Quotes:
    """One long table of all files' quotes.

    Attributes
    ----------
    keys : Index
        The `ticker_key` of each firm that was asked for.
    firms, dates : ndarray
        Each quote's position in `keys`, or -1, and its date.
    numbers : dict
        The figures of each role that some file has.
    moved : bool
        Whether some dates began a period, and were moved to its end.
    """

    keys: pd.Index
    firms: np.ndarray
    dates: np.ndarray
    numbers: dict[str, np.ndarray]
    moved: bool

    @classmethod
    def of(
        cls, files: Sequence[PriceFile], codes: pd.Series, adjusted: bool, dated_at_start: bool
    ) -> Self:
        """Gather the quotes of the firms that have these `codes`."""
        keys = ticker_keys(codes)
        firms, dates, numbers, moved = [], [], [], False
        for file in (each.lengthened(keys) for each in files):
            days = file.dates()
            firms.append(file.firms(codes, keys))
            numbers.append(file.numbers(days))
            dates.append(period_ends(days, firms[-1]) if dated_at_start else days)
            moved |= dates[-1] is not days
            if adjusted and CLOSE in numbers[-1]:
                numbers[-1].setdefault(ADJUSTED, numbers[-1][CLOSE])
        blanks = [np.broadcast_to(np.nan, len(days)) for days in dates]
        columns = {
            role: _joined([own.get(role, gap) for own, gap in zip(numbers, blanks, strict=True)])
            for role in set().union(*numbers)
        }
        return cls(keys, _joined(firms), _joined(dates), columns, moved)

    def read(self, codes: pd.Series, dates: object) -> tuple[pd.DataFrame, list[Split]]:
        """Give each firm's signals as of its date, and the splits that were taken out till then.

        Beside the signals are ``growth``, of a holding since the firm's first quote; `QUOTED`,
        the date of its latest; and that day's ``price`` and ``market_value``.
        """
        numbers = [self.numbers.get(role, np.empty(0)) for role in _NUMBERS]
        answers, splits, conflicts = _core.price_signals(
            self.firms,
            self.dates.view(np.int64),
            numbers,
            self.positions(codes),
            day_numbers(dates),
            job(None),
        )
        if conflicts:
            firm, day = self._firm_and_day(conflicts[0])
            raise InputError(
                f"{firm} has two different prices on {day:%Y-%m-%d}, and {len(conflicts) - 1:,} "
                "more rows contradict an earlier one. Keep one price a firm and day: the closing "
                "price of its main class of shares, from one source."
            )
        signals = pd.DataFrame(answers[:, :-2], codes.index, SHARE_SIGNALS)
        latest = np.nan_to_num(answers[:, -1], nan=-1).astype(np.intp)
        signals["growth"], signals[QUOTED] = np.exp(answers[:, -2]), take(self.dates, latest)
        blank = np.full(len(latest), np.nan)
        close, adjusted, shares = (
            take(self.numbers[role], latest) if role in self.numbers else blank
            for role in (CLOSE, ADJUSTED, headers.SHARES)
        )
        signals["price"] = np.where(np.isnan(close), adjusted, close)
        signals["market_value"] = close * shares
        return signals, [Split(*self._firm_and_day(row), ratio, why) for row, ratio, why in splits]

    def positions(self, codes: pd.Series) -> np.ndarray:
        """Find each code's firm among `keys`, or give -1."""
        return _numbered(codes, self.keys)

    def last_days(self, codes: pd.Series) -> np.ndarray:
        """Give the date of each firm's latest quote, passing over such slips as 2091 for 2019."""
        dates = pd.Series(self.dates)
        distinct = dates.drop_duplicates()
        dates = dates.mask(dates.isin(distinct[mistyped_dates(distinct)]))
        return dates.groupby(self.firms).max().loc[0:].reindex(self.positions(codes)).to_numpy()

    def _firm_and_day(self, row: int) -> tuple[str, pd.Timestamp]:
        return self.keys[self.firms[row]].upper(), pd.Timestamp(self.dates[row])


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    """Concatenate, with no copy of a single file's millions of rows."""
    return np.ascontiguousarray(arrays[0]) if len(arrays) == 1 else np.concatenate(arrays)
