"""Checking a forest's parameters and training data, and putting them as the core takes them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d

from creditrs.estimators.columns import learn_columns
from creditrs.estimators.growth import Growth, TrainingSet, number_classes
from creditrs.estimators.levels import Levels, unordered
from creditrs.estimators.weights import check_row_weights
from creditrs.parameters import check_choice


@dataclass(frozen=True)
class ForestInput:
    """The checked data and settings of one fit, and what the estimator keeps of them."""

    training: TrainingSet
    settings: dict[str, Any]
    classes: np.ndarray
    levels: list[Levels]
    names: pd.Index
    # The input rows that have weight, and so are in `training`.
    used: np.ndarray | slice


def check_forest_input(
    owner: BaseEstimator,
    forest: BaseEstimator,
    X: Any,
    y: Any,
    sample_weight: Any,
    groups: Any,
) -> ForestInput:
    """Check everything that `forest` is to be fitted on, recording the columns on `owner`."""
    if y is None:
        raise ValueError(
            f"{type(owner).__name__} requires y to be passed, but the target y is None."
        )
    x, levels = learn_columns(owner, X)
    width = x.shape[1]
    names = pd.Index(getattr(owner, "feature_names_in_", range(width)), name="feature")
    classes, labels = _encode_target(y, forest.ordinal)
    check_consistent_length(x, labels, groups)
    weights = None if sample_weight is None else check_row_weights(sample_weight, len(x))
    class_weights = _class_weights(forest.class_weight, classes, labels, weights)

    used: np.ndarray | slice = slice(None)
    if weights is not None or class_weights is not None:
        has_weight = np.ones(len(x), bool) if weights is None else weights > 0
        if class_weights is not None:
            has_weight &= class_weights[labels] > 0
        if not has_weight.any():
            raise ValueError("Every row has a weight of zero; give some a positive weight.")
        used = used if has_weight.all() else np.flatnonzero(has_weight)
    # Equal weights give the very forest that no weights give.
    weights = None if weights is None or np.ptp(weights[used]) == 0 else weights[used]
    categorical = unordered(levels)
    training = TrainingSet(
        x=np.require(x[used], requirements="A"),
        categorical=[position in categorical for position in range(width)],
        directions=_directions(forest.monotonic_cst, names),
        labels=labels[used],
        classes=len(classes),
        row_weights=weights,
        class_weights=class_weights,
        groups=None if groups is None else _encode_groups(groups, used),
    )
    check_choice("importance", forest.importance, (False, True))
    growth = Growth(**{each.name: getattr(forest, each.name) for each in fields(Growth)})
    return ForestInput(training, growth.settings(training), classes, levels, names, used)


def _encode_target(y: Any, ordinal: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the classes that occur, in their order, and each row's position among them."""
    if hasattr(y, "to_pandas"):
        y = y.to_pandas()
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0] if isinstance(y.dtypes.iloc[0], pd.CategoricalDtype) else y
    ordered = getattr(getattr(y, "dtype", None), "ordered", False)
    order = pd.Categorical(y) if ordered else None
    y = column_or_1d(y if order is None else order.codes, warn=True)
    if (pd.isna(y) if order is None else y < 0).any():
        raise ValueError("Input y contains NaN. Drop the rows that have no class.")
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    classes, labels = number_classes(y)
    if order is not None:
        classes = np.asarray(order.categories)[classes]
    elif ordinal and len(classes) > 2 and isinstance(classes[0], str):
        raise ValueError(
            "ordinal=True needs the order of the classes, and text has only an alphabetical one. "
            "Pass y as pd.Categorical(y, categories=[...], ordered=True)."
        )
    return classes, labels


def _class_weights(
    class_weight: Any, classes: np.ndarray, labels: np.ndarray, weights: np.ndarray | None
) -> np.ndarray | None:
    if class_weight is None:
        return None
    if isinstance(class_weight, Mapping):
        return compute_class_weight(dict(class_weight), classes=classes, y=classes)
    if class_weight != "balanced":
        raise ValueError(f'class_weight must be None, "balanced" or a dict, not {class_weight!r}.')
    totals = np.bincount(labels, weights)
    return np.divide(
        totals[totals > 0].min(initial=1), totals, out=np.zeros(len(totals)), where=totals > 0
    )


def _encode_groups(groups: Any, used: np.ndarray | slice) -> np.ndarray:
    codes, _ = pd.factorize(column_or_1d(groups)[used])
    if (codes < 0).any():
        raise ValueError("groups has missing values. Give each row a group, or drop those rows.")
    return codes.astype(np.uint32)


def _directions(constraints: Any, names: pd.Index) -> list[int]:
    if constraints is None:
        return [0] * len(names)
    if isinstance(constraints, Mapping):
        if unknown := [name for name in constraints if name not in names]:
            raise ValueError(f"monotonic_cst names columns that X does not have: {unknown}.")
        constraints = [constraints.get(name, 0) for name in names]
    if np.shape(constraints) != (len(names),) or not np.isin(constraints, (-1, 0, 1)).all():
        raise ValueError(f"monotonic_cst needs -1, 0 or 1 for each of the {len(names)} columns.")
    return [int(direction) for direction in constraints]
