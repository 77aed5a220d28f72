"""What a table of statements says of its currency and unit, and which columns are mere amounts."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from creditrs.credit.ratios import find_ratio
from creditrs.data.roles import is_group, why_not_input
from creditrs.data.statements.amounts import BALANCE_TOLERANCE, Amounts
from creditrs.data.statements.headers import PLAIN, is_csmar_code
from creditrs.data.statements.mapping import ItemMap
from creditrs.data.statements.rows import StatementRows
from creditrs.reading.headers import first_of, words
from creditrs.reading.numbers import as_numbers

_CURRENCIES = ("currency", "curcd", "curcdq", "iso currency code", "reported currency", "crncy",
               "reporting currency", "currency code", "ccy", "币种")  # fmt: skip
SOME_DOLLAR, _YUAN = "$", ("RMB", "人民币")
_PER_SHARE = re.compile(r"\b(per share|shares|eps|dps)\b|每股")
# Nearly every number in a vendor's file of statements is an amount. Its mnemonics and codes have
# no underscore, but for the prices and factors that end in _c and _f.
_ADDED_BY_USER = re.compile(r"^[a-z\d]+_[a-z\d_]{2,}$", re.IGNORECASE)
# The largest listed firms have about a million times the assets of the smallest.
_WIDEST_SPAN = 7
# No firm grows or shrinks like this in one period, but a change from thousands to millions does.
_LARGEST_JUMP = 300
# A column is an amount if it is too large for a ratio, or if it follows the firm's size.
_LARGEST_RATIO, _FOLLOWS_SIZE = 10_000, 0.5
_SAMPLE = 5000


def currencies(frame: pd.DataFrame) -> list[str]:
    """List the currencies that a table states, the commonest first. CSMAR's is the yuan."""
    if column := first_of(frame.columns, _CURRENCIES):
        return distinct_currencies(frame[column].value_counts().index)
    return ["CNY"] if any(is_csmar_code(str(name)) for name in frame.columns) else []


def distinct_currencies(stated: Iterable[object]) -> list[str]:
    """List each currency once. A bare dollar sign agrees with any dollar, such as CAD."""
    spelled = (str(each).strip().upper() for each in stated)
    codes = list(dict.fromkeys("CNY" if code in _YUAN else code for code in spelled if code))
    has_dollar = any(code.endswith("D") for code in codes)
    return [code for code in codes if not (code == SOME_DOLLAR and has_dollar)]


def balance_note(amounts: Amounts, rows: StatementRows) -> str:
    """Say whether the balance sheets balance."""
    n_checked, unbalanced = amounts.n_checked, amounts.unbalanced
    if not n_checked:
        return "The balance cannot be checked: no row states assets, liabilities and equity."
    if unbalanced.empty:
        return f"The balance sheet balances in all {n_checked:,} rows that state both sides."
    return (
        f"The balance sheet does not balance in {len(unbalanced):,} of {n_checked:,} rows, such as "
        f"{rows.name_of(unbalanced[0])}: assets differ from liabilities and equity by more than "
        f"{BALANCE_TOLERANCE:.0%}. Look for a mistyped figure, or a line such as minority "
        "interests that neither includes."
    )


def unit_notes(amounts: Amounts, rows: StatementRows) -> list[str]:
    """Warn of total assets that cannot all be in one unit."""
    if "total_assets" not in amounts.items:
        return []
    assets = amounts.items["total_assets"].to_numpy()
    growth = assets / rows.periods.earlier(assets, rows.periods.months_apart)
    jumps = np.flatnonzero((growth > _LARGEST_JUMP) | (growth < 1 / _LARGEST_JUMP))
    advice = "Sizes are wrong unless every amount is in one unit and currency."
    if len(jumps):
        return [
            f"Total assets change more than {_LARGEST_JUMP}-fold within one period in "
            f"{len(jumps):,} rows, such as {rows.name_of(amounts.items.index[jumps[0]])}. {advice}"
        ]
    sample = assets[:: len(assets) // _SAMPLE + 1]
    sample = sample[sample > 0]
    span = np.ptp(np.log10(np.quantile(sample, [0.02, 0.98]))) if len(sample) else 0
    return [f"Total assets span {span:.0f} powers of ten. {advice}"] if span > _WIDEST_SPAN else []


def other_amounts(rows: StatementRows, found: ItemMap, items: pd.DataFrame) -> list[str]:
    """List the columns that are amounts or share counts, and so are no inputs."""
    frame, long_names = rows.table.frame, rows.table.long_names
    sample = slice(None, None, len(frame) // _SAMPLE + 1)
    size = first_of(items.columns, ["total_assets", "revenue"])
    sizes = None if size is None else items[size].iloc[sample]

    def is_amount(name: str) -> bool:
        if name in found.matches:
            return True
        if frame[name].dtype.kind not in "fiu" or name in (rows.firm, rows.period):
            return False
        long_name = long_names.get(name, "")
        if _PER_SHARE.search(words(f"{name} {long_name}")):
            return True
        if ratio := find_ratio(name, long_name):
            return ratio.is_size
        values = frame[name].iloc[sample]
        if why_not_input(values, None, False) or (is_group(name) and not (values <= 0).any()):
            return False
        if found.layout != PLAIN and not _ADDED_BY_USER.search(str(name)):
            return True
        return _is_large_or_follows(as_numbers(values), sizes)

    return [name for name in frame.columns if is_amount(name)]


def _is_large_or_follows(values: np.ndarray, sizes: pd.Series | None) -> bool:
    is_given = np.abs(values) > 0
    magnitudes = np.abs(values[is_given])
    if not len(magnitudes):
        return False
    if np.median(magnitudes) > _LARGEST_RATIO:
        return True
    if sizes is None:
        return False
    pairs = pd.DataFrame({"value": magnitudes, "size": sizes.to_numpy()[is_given]})
    return bool(pairs.corr("spearman").iloc[0, 1] > _FOLLOWS_SIZE)
