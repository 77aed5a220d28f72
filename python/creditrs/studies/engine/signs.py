"""The signs that a study gives its recommended model, and the trial that shows their cost."""

from collections.abc import Mapping, Sequence
from typing import Any

from creditrs.credit.ratios import find_ratio
from creditrs.data.dataset import Dataset
from creditrs.models.features.schema import Schema
from creditrs.models.features.signs import Monotonic, Signs
from creditrs.reading.headers import named_column
from creditrs.studies.engine.sample import Sample
from creditrs.studies.engine.splits import SPLITS, Fold


def chosen_signs(monotonic: Monotonic, inputs: Sequence[str]) -> Monotonic:
    """Spell the columns that the user gave a sign as the inputs do, or refuse one that is none."""
    if not isinstance(monotonic, Mapping):
        return monotonic
    return {
        named_column(inputs, name, "in `monotonic`", "the inputs"): sign
        for name, sign in monotonic.items()
    }


def for_inputs(monotonic: Monotonic, data: Dataset) -> Monotonic:
    """Fit the study's `monotonic` to these rows' inputs, of which a group may lack some.

    A model sees headers alone, so it is also given each long name that reveals a ratio.
    """
    if not (monotonic == "auto" or isinstance(monotonic, Mapping)):
        return monotonic
    numbers = data.frame[data.inputs].select_dtypes("number").columns
    signs: dict[Any, Any] = {
        name: long_name
        for name, long_name in data.long_names.items()
        if name in numbers and find_ratio(name) is None and find_ratio(long_name)
    }
    if isinstance(monotonic, Mapping):
        signs |= {name: sign for name, sign in monotonic.items() if name in data.inputs}
    return signs or "auto"


def unsigned_splits(monotonic: Monotonic, sample: Sample, folds: list[Fold]) -> list[str]:
    """Name the split on which to try the model without signs: the main one, if it has any sign."""
    inputs = sample.data.frame[sample.data.inputs]
    schema = Schema.fit(inputs, sample.firms)
    if not Signs.fit(monotonic, schema, schema.values(inputs)).directions.any():
        return []
    return [min((fold.split for fold in folds), key=SPLITS.index)]
