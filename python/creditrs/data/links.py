"""Telling firms apart by their codes, and matching the firms of two tables."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from creditrs.data.layouts.plain import CUSIP, NAMES
from creditrs.data.vendors import FIRM_CODES, firm_column
from creditrs.errors import InputError
from creditrs.reading.codes import fold, map_distinct
from creditrs.reading.headers import first_of, key

# The legal forms that are written both in full and short. They are never dropped, since
# "Carnival Corp" and "Carnival plc" are two firms.
_SHORT_FORMS = {"incorporated": "inc", "corporation": "corp", "company": "co", "limited": "ltd",
                "companies": "cos", "&": "and", "the": ""}  # fmt: skip
# The SEC adds the state of incorporation to some names, as in "CHEVRON CORP /DE/".
_STATE_TAG = re.compile(r"\s*[/\\] ?(\w\w|new|old)[/\\]?$")
# A column of any name is the firm's if it has at least this share of the ratios' codes or its own.
_MIN_OVERLAP = 0.2


@dataclass(frozen=True)
class Match:
    """The firms of two tables, numbered alike.

    Attributes
    ----------
    column : str
        The left table's main code.
    left, right : ndarray
        Each row's firm. It is -1 for a row with no code, and for a left row with no match.
    by : pandas.Categorical
        For each left row, the column by which it matched.
    """

    column: str
    left: np.ndarray
    right: np.ndarray
    by: pd.Categorical


def number_codes(values: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Number the distinct firms of a column, and return their keys. No code is -1."""
    positions, distinct = pd.factorize(values)
    numbers, keys = pd.factorize(_firm_keys(pd.Series(distinct, name=values.name)))
    return np.append(numbers, -1)[positions], pd.Index(keys, dtype=object)


def number_issuers(
    frame: pd.DataFrame, column: str, same_firm: str | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Number the firms of a ratings file by `column`, and give a code for each number.

    A row with no code goes by the firm's name, if the table has one. Codes that share a value of
    `same_firm` are one firm.
    """
    numbers = _number_for_matching(frame[column])[0]
    shown = frame[column].astype(object)
    name = first_of(frame.columns.drop(column), NAMES)
    if name is not None and (numbers < 0).any():
        numbers = _filled(numbers, _number_for_matching(frame[name])[0])
        shown = shown.where(shown.notna(), frame[name])
    if same_firm is not None:
        numbers = _merged(numbers, number_codes(frame[same_firm])[0])
    codes = np.empty(numbers.max(initial=-1) + 1, dtype=object)
    # Each firm is shown by its own code if any row has one, and otherwise by its name.
    rows = np.flatnonzero(numbers >= 0)
    rows = rows[np.argsort(frame[column].notna().to_numpy()[rows], kind="stable")]
    codes[numbers[rows]] = shown.to_numpy()[rows]
    return numbers, codes


def match_firms(
    left: pd.DataFrame, right: pd.DataFrame, firm: str | None, of: str, same_firm: str | None = None
) -> Match:
    """Match the firms of the ratios, `left`, to those of a ratings file.

    The best code that both have decides. Where either side lacks it, the other shared codes are
    tried, and last the name. A code or name that stands for two firms matches neither.
    """
    pairs = shared_codes(left, right, firm) or _overlapping_code(left, right, firm)
    if not pairs:
        raise InputError(
            f"The ratios and {of} share no firm code, such as gvkey, cusip or ticker. Export both "
            "with one, name the ratios' column with `firm`, or match two names with `rename`."
        )
    ours, theirs = pairs[0]
    # Two firms may share a name, which their codes then show.
    codes = first_of(
        right.columns, [n for kind in FIRM_CODES[: FIRM_CODES.index(NAMES)] for n in kind]
    )
    identity = codes if codes and first_of([theirs], NAMES) else theirs
    owners = number_issuers(right, identity, same_firm)[0]
    found = _owners_by(left[ours], right[theirs], owners)
    by = np.where(found >= 0, 0, -1)
    uncoded = np.append(~np.isin(np.arange(owners.max() + 1), owners[right[theirs].notna()]), False)
    for position, (other, their_other) in enumerate(pairs[1:], 1):
        if (found >= 0).all():
            break
        further = _owners_by(left[other], right[their_other], owners)
        # Two firms whose main codes differ are two firms, whatever else they share.
        takes = (found < 0) & (further >= 0) & (uncoded[further] | left[ours].isna().to_numpy())
        found[takes], by[takes] = further[takes], position
    if (found < 0).all():
        raise _no_match(left[ours], right[theirs])
    return Match(ours, found, owners, pd.Categorical.from_codes(by, [pair[0] for pair in pairs]))


def number_firms(left: pd.Series, right: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Number the firms of `right`, and give `left` those numbers. No code or no match is -1."""
    theirs, distinct = _number_for_matching(right)
    ours, own = _number_for_matching(left, like=right)
    found = np.append(distinct.get_indexer(own), -1)
    if (found < 0).all():
        raise _no_match(left, right)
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
        if ours and theirs and left[ours].notna().any() and right[theirs].notna().any():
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
        return map_distinct(values, lambda value: fold(value) or None)
    texts = map_distinct(values, lambda value: str(value).strip().removesuffix(".0") or None)
    longest = max(map(len, texts.dropna().unique()), default=0)
    width = 6 if longest <= 6 else 9 if longest >= 9 else 8

    def issuer(text: str) -> str:
        # A spreadsheet drops the leading zeros of a CUSIP that has no letter.
        return (text.zfill(width) if text.isdigit() and text[0] != "0" else text)[:6].upper()

    return map_distinct(texts, issuer)


def _number_for_matching(
    values: pd.Series, like: pd.Series | None = None
) -> tuple[np.ndarray, pd.Index]:
    """Number codes as `number_codes` does, and names by `plain_name`.

    `like` is the column that these are matched with, whose header then says which they are.
    """
    header = str((values if like is None else like).name)
    return number_codes(map_distinct(values, plain_name) if first_of([header], NAMES) else values)


def _owners_by(left: pd.Series, right: pd.Series, owners: np.ndarray) -> np.ndarray:
    """Give each left row the owner of the right rows with its code, if they have just one."""
    theirs, keys = _number_for_matching(right)
    ours, own_keys = _number_for_matching(left, like=right)
    return _sole_values(theirs, owners)[np.append(keys.get_indexer(own_keys), -1)[ours]]


def _sole_values(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return each group's value, or -1 if it has none or several. Group -1 has none."""
    known = (groups >= 0) & (values >= 0)
    lowest = np.full(groups.max(initial=-1) + 2, np.iinfo(np.int64).max)
    highest = np.full(len(lowest), -1)
    np.minimum.at(lowest, groups[known], values[known])
    np.maximum.at(highest, groups[known], values[known])
    return np.where(lowest == highest, highest, -1)


def _filled(numbers: np.ndarray, names: np.ndarray) -> np.ndarray:
    """Give rows with no number that of their name's other rows, or else a new one for the name."""
    known = _sole_values(names, numbers)[names]
    new = np.where(names >= 0, numbers.max() + 1 + names, -1)
    return np.where(numbers >= 0, numbers, np.where(known >= 0, known, new))


def _merged(numbers: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Give one number to the codes of one id: an issuer may have several CUSIP prefixes."""
    both = (ids >= 0) & (numbers >= 0)
    lowest = pd.Series(numbers[both]).groupby(ids[both]).transform("min")
    merged = np.append(np.arange(numbers.max() + 1), -1)
    np.minimum.at(merged, numbers[both], lowest.to_numpy())
    return _filled(merged[numbers], ids)


def _overlapping_code(
    left: pd.DataFrame, right: pd.DataFrame, firm: str | None
) -> list[tuple[str, str]]:
    """Find the column of `right` that holds the left table's codes, whatever its name."""
    ours = firm or firm_column(left.columns)
    if ours is None:
        return []
    codes = set(number_codes(left[ours])[1])
    shared = {}
    for name, values in right.items():
        if values.dtype.kind != "M" and not key(name).startswith("unnamed"):
            theirs = number_codes(values)[1]
            count = len(codes.intersection(theirs))
            if count and count >= _MIN_OVERLAP * min(len(codes), len(theirs)):
                # A running number holds every small code, and many that are no firm's.
                shared[name] = count / len(codes.union(theirs))
    return [(ours, max(shared, key=shared.__getitem__))] if shared else []


def _no_match(left: pd.Series, right: pd.Series) -> InputError:
    ours, theirs = (", ".join(number_codes(each)[1][:3]) for each in (left, right))
    return InputError(
        f"No firm is in both files: column {left.name!r} has codes such as {ours}, and "
        f"{right.name!r} has {theirs}. Export both with the same kind of code, or name a column "
        "that they share with `firm`."
    )
