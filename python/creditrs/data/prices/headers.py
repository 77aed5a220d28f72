"""What vendors call the columns of a file of share prices."""

import pandas as pd

from creditrs.data.vendors import FIRM_CODES
from creditrs.reading.cells import dated_columns
from creditrs.reading.headers import first_of

FIRM, DATE = "firm", "date"
RETURN, ADJUSTED, CLOSE = "return", "adjusted price", "price"
VOLUME, TRADED, SHARES, MARKET_VALUE = "volume", "value traded", "shares", "market value"

# The headers of each role, the best first: plain words, then those of CRSP, CSMAR and others.
_NAMES = {
    DATE: "date|trade date|trading date|datetime|timestamp|dlycaldt|mthcaldt|caldt|datadate|trddt|"
    "trdmnt|clsdt|交易日期|日期",
    RETURN: "ret|dlyret|mthret|dretwd|wretwd|mretwd|retx|dlyretx|mthretx|dretnd|wretnd|mretnd|"
    "changeratio|total return|return|returns",
    ADJUSTED: "adj close|adjusted close|close adj|adjusted|adj price|adjusted price|adjprcwd|"
    "adjprcnd|zamkniecie",
    CLOSE: "close|closing price|close price|close/last|price|share price|last|px last|prc|dlyprc|"
    "mthprc|altprc|prccd|prccm|clsprc|wclsprc|mclsprc|收盘价|收盘",
    VOLUME: "volume|vol|dlyvol|mthvol|cshtrd|cshtrm|px volume|dnshrtrd|wnshrtrd|mnshrtrd|wolumen",
    TRADED: "value traded|dollar volume|dlyprcvol|mthprcvol|dnvaltrd|wnvaltrd|mnvaltrd|成交额",
    SHARES: "shrout|shares outstanding|cshoc",
    MARKET_VALUE: "dlycap|mthcap|dsmvtll|wsmvttl|msmvttl|market cap|market value",
}
_CODES = ("code", "stock code", "ts code", "stock", "security", "instrument", "代码")
ROLES = (FIRM, *_NAMES)
PRICE_ROLES = (RETURN, ADJUSTED, CLOSE)

# These codes are numbers that match only a column of the same kind.
NUMBERS_OF_ONE_VENDOR = ("permno", "permco", "gvkey", "cik")
# CRSP and CSMAR count these in thousands.
IN_THOUSANDS = ("shrout", "dlycap", "mthcap", "dsmvtll", "wsmvttl", "msmvttl")
# CRSP marks the midpoint of bid and ask by a minus sign, and a missing return by these codes.
SIGNED_PRICES = ("prc", "altprc", "dlyprc", "mthprc")
NO_RETURN = ("A", "B", "C", "D", "E")
NO_RETURN_NUMBERS = (-44, -55, -66, -77, -88, -99)
# Only yfinance and Stooq write these columns, and both take splits out of their closing prices.
_MARKS_OF_ADJUSTING = ("stock splits", "openint")
# CSMAR's 2020-05 in this column is the fifth week, and not May.
_WEEK_NUMBER = "Trdwnt"


def roles_by_header(frame: pd.DataFrame, has_prices: bool) -> dict[str, str]:
    """Give the columns of a file of prices their roles. A wide table has only a date.

    `has_prices` says that a column is stated to hold them, so that the table is not wide.
    """
    named = {role: first_of(frame.columns, names.split("|")) for role, names in _NAMES.items()}
    if named[DATE] is None:
        named[DATE] = next((name for name in dated_columns(frame) if name != _WEEK_NUMBER), None)
    if named[ADJUSTED] is None and first_of(frame.columns, _MARKS_OF_ADJUSTING):
        named[ADJUSTED] = named.pop(CLOSE)
    roles = {name: role for role, name in named.items() if name and "%" not in name}
    codes = list(filter(None, (first_of(frame.columns, kind) for kind in (*FIRM_CODES, _CODES))))
    if not (has_prices or set(roles.values()) & set(PRICE_ROLES)):
        # The tickers of a wide table may spell other roles, as VOL and CIK do.
        roles = {name: role for name, role in roles.items() if role == DATE}
        codes = [name for name in codes if frame[name].dtype.kind != "f"]
    return dict.fromkeys(codes, FIRM) | roles


def is_field(header: object) -> bool:
    """Tell the name of a price, such as ``Adj Close``, from a ticker."""
    names = (name for role in (ADJUSTED, CLOSE) for name in _NAMES[role].split("|"))
    return first_of([str(header)], names) is not None
