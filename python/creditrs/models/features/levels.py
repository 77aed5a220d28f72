"""Text as columns of 0 and 1, and the way back from a model's columns to its inputs."""

from collections.abc import Sequence

import numpy as np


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
