"""What a model keeps of its development, so that a later validation can look back at it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
import pandas as pd

from creditrs.reading.codes import as_codes, fold

# Rows are recognised only if their numbers leave this many bits beyond those that tell the
# training rows apart: a new row then passes for one of them about once in a thousand times.
_SPARE_BITS = 10
# The variety of a column is judged on so many rows, and one with no repeats counts as a float32.
_SAMPLE_ROWS, _FLOAT_BITS = 2000, 24
# Any large odd number mixes bits. It is part of the model file's format.
_MIXER = np.uint64(0x9E3779B97F4A7C15)
# Rough fingerprints take the inputs in groups of this size, at so many decimals. Smaller groups or
# fewer decimals survive more changes, and mistake more new rows for old ones. Each group adds
# eight bytes a row to the model file.
_GROUP_SIZE, _DECIMALS, _MAX_GROUPS = 6, 2, 4
# A group is not kept if more than this share of the training rows agree in it, in any months.
_MOST_ALIKE = 0.002
# A longer code of letters is a name, which each vendor spells in its own way.
_LONGEST_TICKER = 5


@dataclass(frozen=True, eq=False)
class Development:
    """How a model did on held-out rows in the study that made it.

    Attributes
    ----------
    split : str
        The study's main test, such as ``"new_firms"``.
    metrics : dict
        For each metric, its value and the two ends of its 95% interval.
    predicted : ndarray
        How many held-out rows were put in each class.
    horizon : int
        The months by which the labels lay ahead of their rows.
    outcome : str or None
        The column that the labels were read from; None if they came from a ratings file.
    firms : ndarray or None
        The `firm_fingerprints` of the training firms, if the study had a column of firms.
    code_styles : ndarray or None
        Likewise, their `code_styles`.
    last_day : str or None
        The date of the latest training row, if the rows had dates.
    """

    split: str
    metrics: dict[str, list[float]]
    predicted: np.ndarray
    horizon: int
    outcome: str | None
    firms: np.ndarray | None = None
    code_styles: np.ndarray | None = None
    last_day: str | None = None


def firm_fingerprints(firms: pd.Series) -> np.ndarray:
    """Hash each firm's code, in any case and spacing, so that a model file lists no borrowers."""
    return _hash_codes(firms, fold)


def code_styles(firms: pd.Series) -> np.ndarray:
    """Hash the style of each firm's code, which two codes of one kind are likely to share.

    Tickers share their length, and F017 and F342 their letter and digits. A bare number may be
    anyone's, so its style includes the header.
    """

    def style(code: str) -> str:
        code = fold(code)
        if code.isalpha() and len(code) <= _LONGEST_TICKER:
            return "a" * len(code)
        return re.sub(r"\d", "0", code) + fold(firms.name) * code.isdigit()

    return _hash_codes(firms, style)


def _hash_codes(firms: pd.Series, spell: Callable[[str], str]) -> np.ndarray:
    rows, codes = pd.factorize(as_codes(firms), use_na_sentinel=False)
    digests = b"".join(blake2b(spell(code).encode(), digest_size=8).digest() for code in codes)
    return np.frombuffer(digests, "<u8")[rows]


def fingerprints(numbers: np.ndarray) -> np.ndarray:
    """Hash each row of rows x numeric inputs. Digits past the seventh do not count."""
    hashes = np.zeros(len(numbers), np.uint64)
    for column in numbers.T:
        with np.errstate(over="ignore"):
            # Adding zero turns -0 into 0, and missing values have many bit patterns.
            rounded = np.where(np.isnan(column), np.float32("nan"), column.astype(np.float32) + 0)
        hashes = (hashes ^ rounded.view(np.uint32)) * _MIXER
        hashes ^= hashes >> np.uint64(32)
    return hashes


def training_fingerprints(numbers: np.ndarray) -> np.ndarray | None:
    """Return the distinct `fingerprints`, or None if new rows could repeat these by chance."""
    sample = numbers[:: len(numbers) // _SAMPLE_ROWS + 1]
    lacking = np.log2(max(len(numbers), 1)) + _SPARE_BITS
    for column in sample.T:
        distinct = len(np.unique(column))
        lacking -= _FLOAT_BITS if distinct == len(column) else np.log2(distinct)
        if lacking <= 0:
            return np.sort(pd.unique(fingerprints(numbers)))
    return None


def rough_fingerprints(numbers: np.ndarray, dates: np.ndarray | None) -> np.ndarray:
    """Hash a few groups of each row's inputs, rounded, with its month: rows x groups.

    One group that agrees tells a row whose figures were rounded or in part restated, or that lacks
    the ratios which need the year before. A group with too few figures gets 0.
    """
    return _with_months(_group_hashes(numbers), dates)


def training_rough_fingerprints(numbers: np.ndarray, dates: np.ndarray | None) -> np.ndarray:
    """Return the distinct `rough_fingerprints` of the groups that tell the rows apart."""
    groups, exact = _group_hashes(numbers), fingerprints(numbers)
    telling = []
    for hashes in groups.T:
        n_rows, n_hashes = (len(pd.unique(each[hashes != 0])) for each in (exact, hashes))
        telling.append(n_rows - n_hashes <= _MOST_ALIKE * n_rows)
    kept = _with_months(groups[:, np.array(telling, bool)], dates)
    return pd.unique(kept[kept != 0])


def _group_hashes(numbers: np.ndarray) -> np.ndarray:
    starts = range(0, numbers.shape[1] - _GROUP_SIZE + 1, _GROUP_SIZE)[:_MAX_GROUPS]
    hashes = np.zeros((len(numbers), len(starts)), np.uint64)
    for place, start in enumerate(starts):
        with np.errstate(over="ignore"):
            group = numbers[:, start : start + _GROUP_SIZE].round(_DECIMALS)
        tells = (np.abs(group) > 0).sum(axis=1) >= _GROUP_SIZE - 1
        hashes[:, place] = (fingerprints(group) ^ np.uint64(place)) * tells
    return hashes


def _with_months(hashes: np.ndarray, dates: np.ndarray | None) -> np.ndarray:
    if dates is None:
        return hashes
    months = dates.astype("datetime64[M]").view(np.uint64)[:, None]
    return (hashes ^ months * _MIXER) * (hashes != 0)
