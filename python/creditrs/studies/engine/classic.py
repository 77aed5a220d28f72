"""The classic scores as baselines, for studies whose inputs include them.

Neither score is a rating or a probability by itself. So a study fits its simplest model on the
score alone, on the training rows of each fold.
"""

import numpy as np
import pandas as pd

from creditrs.data.dataset import Dataset
from creditrs.studies.engine.sample import Sample
from creditrs.studies.engine.splits import Fold

# Each baseline's name, and its column.
_COLUMNS = {"altman-z": "altman_z", "zmijewski": "zmijewski"}
CLASSIC_MODELS = {"altman-z": "Altman's Z''", "zmijewski": "Zmijewski's score"}
# A score that is mostly missing, as it is for banks, would be beaten too easily.
_LEAST_KNOWN = 0.5
# In ranks. Rating changes are rare, so a narrower window would follow noise.
_BANDWIDTH = 0.2


def classic_inputs(data: Dataset) -> dict[str, list[str]]:
    """Give each classic baseline that the data allows its columns: the roles and the score."""
    roles = [name for name in (data.firm, data.date) if name is not None]
    return {
        name: [*roles, column]
        for name, column in _COLUMNS.items()
        if column in data.inputs and _is_mostly_known(data.frame[column])
    }


def chances_by_score(sample: Sample, column: str, fold: Fold) -> np.ndarray:
    """Give the test rows each class's share among training rows of about the same score."""
    ranks = _training_ranks(sample.data.frame[column].to_numpy(), fold.train)
    grid = np.linspace(0, 1, 101)
    counts = np.zeros((len(grid), len(sample.classes)))
    np.add.at(counts, (np.searchsorted(grid, ranks[fold.train]), sample.codes[fold.train]), 1)
    counts = np.exp(-0.5 * ((grid[:, None] - grid) / _BANDWIDTH) ** 2) @ counts
    shares = counts / counts.sum(axis=1, keepdims=True)
    return np.column_stack([np.interp(ranks[fold.test], grid, share) for share in shares.T])


def _training_ranks(scores: np.ndarray, train: np.ndarray) -> np.ndarray:
    known = np.sort(scores[train][~np.isnan(scores[train])])
    return np.where(np.isnan(scores), 0.5, np.searchsorted(known, scores) / max(len(known), 1))


def _is_mostly_known(scores: pd.Series) -> bool:
    return scores.dtype.kind == "f" and scores.notna().mean() >= _LEAST_KNOWN
