"""What a model keeps of its development, so that a later validation can look back at it."""

from dataclasses import dataclass

import numpy as np

# Rows are recognised only if their numbers leave this many bits beyond those that tell the
# training rows apart: a new row then passes for one of them about once in a thousand times.
_SPARE_BITS = 10
# The variety of a column is judged on so many rows, and one with no repeats counts as a float32.
_SAMPLE_ROWS, _FLOAT_BITS = 2000, 24
# Any large odd number mixes bits. It is part of the model file's format.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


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
    """

    split: str
    metrics: dict[str, list[float]]
    predicted: np.ndarray
    horizon: int


def fingerprints(numbers: np.ndarray) -> np.ndarray:
    """Hash each row of rows x numeric inputs. Digits past the seventh do not count."""
    with np.errstate(over="ignore"):
        # Adding zero turns -0 into 0, and missing values have many bit patterns.
        rounded = np.where(np.isnan(numbers), np.float32("nan"), numbers.astype(np.float32) + 0)
    hashes = np.zeros(len(numbers), np.uint64)
    for column in rounded.T:
        hashes = (hashes ^ column.view(np.uint32)) * _MIXER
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
            return np.unique(fingerprints(numbers))
    return None
