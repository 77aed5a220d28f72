"""The classic scores as baselines, for studies whose inputs include them.

Neither score is a rating or a probability by itself. So a study fits its simplest model on the
score alone, on the training rows of each fold.
"""

import pandas as pd

from creditrs.data.dataset import Dataset

# Each baseline's name, and its column.
_COLUMNS = {"altman-z": "altman_z", "zmijewski": "zmijewski"}
CLASSIC_MODELS = {"altman-z": "Altman's Z''", "zmijewski": "Zmijewski's score"}
# A score that is mostly missing, as it is for banks, would be beaten too easily.
_LEAST_KNOWN = 0.5


def classic_inputs(data: Dataset) -> dict[str, list[str]]:
    """Give each classic baseline that the data allows its columns: the roles and the score."""
    roles = [name for name in (data.firm, data.date) if name is not None]
    return {
        name: [*roles, column]
        for name, column in _COLUMNS.items()
        if column in data.inputs and _is_mostly_known(data.frame[column])
    }


def _is_mostly_known(scores: pd.Series) -> bool:
    return scores.dtype.kind == "f" and scores.notna().mean() >= _LEAST_KNOWN
