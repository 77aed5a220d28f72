"""Telling firms apart by their codes, and finding the codes that two tables share."""

import re

import numpy as np
import pandas as pd

from creditrs.data.layouts.plain import CUSIP, NAMES
from creditrs.data.vendors import FIRM_CODES
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.codes import fold, map_distinct
from creditrs.reading.headers import first_of

# The legal forms that are written both in full and short. They are never dropped, since
# "Carnival Corp" and "Carnival plc" are two firms.
_SHORT_FORMS = {"incorporated": "inc", "corporation": "corp", "company": "co", "limited": "ltd",
                "companies": "cos", "&": "and", "the": ""}  # fmt: skip
# The SEC adds the state of incorporation to some names, as in "CHEVRON CORP /DE/".
_STATE_TAG = Pattern(r"\s*[/\\] ?(\w\w|new|old)[/\\]?$")
# Vendors add the exchange to a Chinese code or an American ticker, which is unique without it.
_EXCHANGE = Pattern(r"(?<=^\d{6})\.(SZ|SH|BJ)$| US Equity$", re.IGNORECASE)


class Codes:
    """The firm codes of a table. Each column is numbered once, however often it is asked for."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self._numbered: dict[str, tuple[np.ndarray, pd.Index]] = {}

    def numbers(self, column: str) -> tuple[np.ndarray, pd.Index]:
        """Return `number_codes` of a column."""
        if column not in self._numbered:
            self._numbered[column] = number_codes(self.frame[column])
        return self._numbered[column]

    def for_matching(self, column: str, like: str | None = None) -> tuple[np.ndarray, pd.Index]:
        """Return the same, but tell names apart by `plain_name`.

        `like` is the other table's column, whose header then says whether these are names.
        """
        if first_of([like or column], NAMES) is None:
            return self.numbers(column)
        return number_codes(map_distinct(self.frame[column], plain_name))


def number_codes(values: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Number the distinct firms of a column, and return their keys. No code is -1."""
    positions, distinct = pd.factorize(values)
    if values.dtype.kind in "iu" and first_of([str(values.name)], CUSIP) is None:
        return positions, pd.Index(list(map(str, distinct.tolist())), dtype=object)
    numbers, keys = pd.factorize(_firm_keys(pd.Series(distinct, name=values.name)))
    return np.append(numbers, -1)[positions], pd.Index(keys, dtype=object)


def number_firms(left: pd.Series, right: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Number the firms of `right`, and give `left` those numbers. No code or no match is -1."""
    theirs, distinct = Codes(right.to_frame()).for_matching(str(right.name))
    ours, own = Codes(left.to_frame()).for_matching(str(left.name), like=str(right.name))
    found = np.append(distinct.get_indexer(own), -1)
    if (found < 0).all():
        raise no_match(left, right)
    return found[ours], theirs


def shared_codes(
    left: pd.DataFrame, right: pd.DataFrame, firm: str | None
) -> list[tuple[str, str]]:
    """Find the kinds of firm code that both tables have, that of the column `firm` first."""
    kinds = list(FIRM_CODES)
    if firm is not None:
        kinds.insert(0, (firm, *next((kind for kind in kinds if first_of([firm], kind)), ())))
    pairs: dict[str, str] = {}
    for kind in kinds:
        ours, theirs = first_of(left.columns, kind), first_of(right.columns, kind)
        if ours and theirs and left[ours].count() and right[theirs].count():
            pairs.setdefault(ours, theirs)
    return list(pairs.items())


def plain_name(value: object) -> str | None:
    """Spell a firm's name for an exact match: without case, punctuation or long legal forms.

    Examples
    --------
    >>> plain_name("The Coca-Cola Company") == plain_name("COCA COLA CO /DE/")
    True
    """
    text = re.sub("[.'\u2019]", "", _STATE_TAG.sub("", fold(value)))
    parts = (_SHORT_FORMS.get(word, word) for word in re.findall(r"\w+|&", text))
    return " ".join(filter(None, parts)) or None


def _firm_keys(values: pd.Series) -> pd.Series:
    """Spell a column of firm codes for matching: a CUSIP by its issuer, the rest by `fold`."""
    if first_of([str(values.name)], CUSIP) is None:
        return map_distinct(values, _key)
    texts = map_distinct(values, lambda value: str(value).strip().removesuffix(".0") or None)
    longest = max(map(len, texts.dropna().unique()), default=0)
    width = 6 if longest <= 6 else 9 if longest >= 9 else 8

    def issuer(text: str) -> str:
        # A spreadsheet drops the leading zeros of a CUSIP that has no letter.
        return (text.zfill(width) if text.isdigit() and text[0] != "0" else text)[:6].upper()

    return map_distinct(texts, issuer)


def _key(value: object) -> str | None:
    text = str(value)
    return fold(text if text.isalnum() else _EXCHANGE.sub("", text)) or None


def no_match(left: pd.Series, right: pd.Series) -> InputError:
    """Return the error for two columns that have no code in common."""
    ours, theirs = (", ".join(number_codes(each)[1][:3]) for each in (left, right))
    return InputError(
        f"No firm is in both files: column {left.name!r} has codes such as {ours}, and "
        f"{right.name!r} has {theirs}. Export both with the same kind of code, or name a column "
        "that they share with `firm`."
    )
