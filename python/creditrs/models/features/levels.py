"""Text as columns of 0 and 1, and the way back from a model's columns to its inputs."""

from collections.abc import Sequence

import numpy as np

# Each flag is a column of every regression, whose cost grows with their cube.
MAX_FLAGS = 256


def every_level(levels: Sequence[Sequence[str] | None]) -> np.ndarray:
    """List a schema's `levels` as 2 x flags: the position of the input, and that of the level."""
    flags = [(j, level) for j, texts in enumerate(levels) for level in range(len(texts or ()))]
    return np.array(flags, np.intp).reshape(-1, 2).T


def one_hot(values: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """Return rows x `flags`, true where the row's input has the flag's level."""
    return values[:, flags[0]] == flags[1]


def by_input(parts: np.ndarray, sources: np.ndarray, n_inputs: int) -> np.ndarray:
    """Add up the columns of `parts` by input: column j comes from input ``sources[j]``."""
    return parts @ np.eye(n_inputs)[sources]


def common_levels(
    values: np.ndarray, is_text: np.ndarray, firms: np.ndarray | None
) -> tuple[np.ndarray, int]:
    """List the commonest levels in `values` as 2 x flags, and count those that vary in a firm.

    Those come first. `firms` are sorted, and without them no level counts as varying.
    """
    flags = []
    for j in np.flatnonzero(is_text):
        column = values[:, j]
        steady = firms is None or not (np.abs(np.diff(column)) > 0)[np.diff(firms) == 0].any()
        levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        flags += [(steady, j, level, count) for level, count in zip(levels, counts, strict=True)]
    commonest = sorted(sorted(flags, key=lambda flag: -flag[3])[:MAX_FLAGS])
    is_steady, inputs, levels, _ = np.array(commonest, np.intp).reshape(-1, 4).T
    return np.array([inputs, levels]), int(np.count_nonzero(is_steady == 0))
