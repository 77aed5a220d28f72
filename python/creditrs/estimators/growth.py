"""A forest's training set and settings, as the core takes them.

Models and studies grow their forests from here. It imports nothing of scikit-learn, which takes
longer to load than a small study takes to grow all its trees.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.parameters import check_choice, check_count, draw_seed

# Stands for "no limit" in the core, and caps counts that would not fit its integers.
_UNLIMITED = 2**31


@dataclass(frozen=True)
class TrainingSet:
    """The training set. The core reads these attributes by name."""

    x: np.ndarray
    categorical: list[bool]
    directions: list[int]
    labels: np.ndarray
    classes: int
    row_weights: np.ndarray | None = None
    class_weights: np.ndarray | None = None
    groups: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        x: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray | None,
        categorical: Sequence[int] = (),
        directions: np.ndarray | int = 0,
    ) -> Self:
        """Take rows that need no checks. The classes are the distinct `labels`, in their order.

        `categorical` lists the columns of level codes, and `directions` has the columns' signs.
        """
        classes, positions = number_classes(labels)
        width = x.shape[1]
        return cls(
            x,
            [column in categorical for column in range(width)],
            np.broadcast_to(directions, width).astype(int).tolist(),
            positions,
            len(classes),
            groups=None if groups is None else pd.factorize(groups)[0].astype(np.uint32),
        )


@dataclass(frozen=True)
class Growth:
    """How the trees grow. `CurvatureForestClassifier` describes each setting."""

    n_estimators: int
    random_state: Any
    split: str = "interaction"
    alpha: float = 0.05
    max_features: str | float | None = "sqrt"
    max_depth: int | None = None
    min_samples_leaf: float = 1
    bootstrap: bool = False
    ordinal: bool = False
    max_rows_per_group: int | None = None
    as_published: bool = False

    def settings(self, training: TrainingSet) -> dict[str, Any]:
        """Check the settings, turn shares of the `training` set into counts, and draw the seed."""
        rows, width = training.x.shape
        check_choice("split", self.split, ("interaction", "curvature", "cart"))
        for name in ("as_published", "bootstrap", "ordinal"):
            check_choice(name, getattr(self, name), (False, True))
        if not (isinstance(self.alpha, Real) and 0 < float(self.alpha) <= 1):
            raise ValueError(f"alpha must be above 0 and at most 1, not {self.alpha!r}.")
        max_features = self.max_features
        if max_features is None or isinstance(max_features, str):
            rules = {"sqrt": np.sqrt(width), "log2": np.log2(width), None: width}
            check_choice("max_features", max_features, tuple(rules))
            max_features = max(1, int(rules[max_features]))
        return {
            "trees": _count("n_estimators", self.n_estimators),
            "rule": self.split,
            "alpha": float(self.alpha),
            "as_published": bool(self.as_published),
            "max_features": _count("max_features", max_features, share_of=width),
            "max_depth": _limit("max_depth", self.max_depth),
            "min_leaf": _count("min_samples_leaf", self.min_samples_leaf, share_of=rows),
            "bootstrap": bool(self.bootstrap),
            "max_rows_per_group": _limit("max_rows_per_group", self.max_rows_per_group),
            "ordinal": bool(self.ordinal),
            "seed": draw_seed(self.random_state),
        }


def number_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the classes that occur, sorted, and each row's position among them."""
    classes, positions = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes[0]}; the forest needs at least two.")
    return classes, positions.astype(np.uint32)


def importance_table(names: Any, values: np.ndarray) -> pd.DataFrame:
    """Label the three rows in which the core returns an importance."""
    return pd.DataFrame(values.T, index=names, columns=["mean", "std", "score"], copy=True)


def _count(name: str, value: Any, share_of: int | None = None) -> int:
    if share_of and isinstance(value, float | np.floating) and 0 < value <= 1:
        return max(1, int(value * share_of))
    return min(check_count(name, value), _UNLIMITED)


def _limit(name: str, value: Any) -> int:
    return _UNLIMITED if value is None else _count(name, value)
