"""What a model keeps of its training rows, for scoring and validation to compare new rows with."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from creditrs.models.development import training_fingerprints, training_rough_fingerprints
from creditrs.models.features.schema import Schema
from creditrs.models.profile import Profile
from creditrs.models.rows import Rows
from creditrs.reading.codes import as_series


class Description(NamedTuple):
    """The distribution of the training inputs, and the hashes of the labelled rows."""

    profile: Profile
    fingerprints: np.ndarray | None
    rough_fingerprints: np.ndarray


def describe(
    schema: Schema, frame: pd.DataFrame, rows: Rows, target: Any, names_firms: bool
) -> Description:
    """Describe the `rows` that `schema` read from `frame`."""
    inputs = pd.DataFrame(rows.values, columns=schema.names, copy=False)
    for name in inputs.columns[~schema.numeric]:
        inputs[name] = pd.Categorical(frame[name])
    profile = Profile.fit(inputs, rows.firms if names_firms else None, rows.dates)
    labelled = as_series(target).notna().to_numpy()
    wanted = slice(None) if labelled.all() else labelled
    numbers = rows.values[:, schema.numeric][wanted]
    days = None if rows.dates is None else rows.dates[wanted]
    rough = training_rough_fingerprints(numbers, days)
    return Description(profile, training_fingerprints(numbers), rough)
