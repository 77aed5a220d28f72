"""How a rating study selects features and builds each of its models."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from creditrs.credit.classes import RatingClasses
from creditrs.estimators.forest import CurvatureForestClassifier
from creditrs.estimators.selector import ImportanceSelector
from creditrs.models.features.signs import Monotonic
from creditrs.models.graded import GradeModel, fit_together
from creditrs.models.rating.baselines import ForestRatingModel, MajorityModel, OrderedLogitModel
from creditrs.models.rating.model import RatingModel
from creditrs.parameters import SCENARIOS
from creditrs.report.study import UNSIGNED
from creditrs.studies.engine.sample import Sample

# The models that need only the roles and the classes. Each is tried in every fold.
SIMPLE_MODELS = {"majority": MajorityModel, "ordered-logit": OrderedLogitModel}
MODELS = ("forest", *(f"forest+{name}" for name in SCENARIOS), *SIMPLE_MODELS, "recommended")
# Selection refits thousands of forests, and gains little power from more rows than this.
MAX_SELECTION_ROWS = 10_000
# A selection tree takes so many rows of each firm, and twice that if firms are few. One row is
# three times cheaper, but misses more of the weak drivers.
_ROWS_PER_FIRM, _MANY_FIRMS = 2, 100


class Effort(NamedTuple):
    """The sizes of the forests, and the null test's number of shuffles."""

    trees: int
    recommended_trees: int
    selection_trees: int
    shuffles: int


@dataclass(frozen=True, eq=False)
class Recipe:
    """How a study builds its models. `ratings` are the sample's, before they were grouped."""

    ratings: pd.Series
    classes: RatingClasses
    effort: Effort
    as_published: bool
    monotonic: Monotonic
    seed: int

    def build(self, name: str, sample: Sample, columns: list[str] | None = None) -> GradeModel:
        """Make the model called `name`. A forest takes `columns`, or else all inputs."""
        data = sample.data
        shared: dict[str, Any] = {"firm": data.firm, "date": data.date, "classes": self.classes}
        if name in ("recommended", UNSIGNED):
            return RatingModel(
                **shared,
                monotonic=None if name == UNSIGNED else self.monotonic,
                n_estimators=self.effort.recommended_trees,
                random_state=self.seed,
            )
        if name in SIMPLE_MODELS:
            return SIMPLE_MODELS[name](**shared)
        if self.as_published:
            shared.update(firm=None, date=None)
        return ForestRatingModel(
            **shared,
            columns=data.inputs if columns is None else columns,
            n_estimators=self.effort.trees,
            **self._growth,
            random_state=self.seed,
        )

    def fit(self, models: Collection[GradeModel], frame: pd.DataFrame, rows: np.ndarray) -> None:
        """Fit models of the same inputs on `rows`, which are read once for all of them."""
        frame, ratings = frame.iloc[rows], self.ratings.iloc[rows]
        # The published forest knows no firms, and so reads the rows in its own way.
        for roles in dict.fromkeys((model.firm, model.date) for model in models):
            alike = [model for model in models if (model.firm, model.date) == roles]
            fit_together(alike, frame, ratings)

    def final(self, name: str, sample: Sample) -> GradeModel:
        """Fit the model called `name` on all rows. A scenario's forest selects first."""
        rows, (_, _, scenario) = np.arange(len(self.ratings)), name.partition("+")
        columns = kept(self.select(sample, rows)[0], scenario) if scenario else None
        model = self.build(name, sample, columns)
        self.fit([model], sample.data.frame, rows)
        return model

    def select(
        self, sample: Sample, rows: np.ndarray, verdicts_only: bool = False
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """Return the selector's table and null scores, from `rows` alone.

        With `verdicts_only` the null test stops once each feature is settled, and its p-values
        are coarse. The published rule needs the whole null distribution, and never stops early.
        """
        rows = self.selection_rows(sample, rows)
        selector = ImportanceSelector(
            forest=self._forest(self.effort.selection_trees, sample),
            n_permutations=self.effort.shuffles,
            random_state=self.seed,
            early_stopping=verdicts_only and not self.as_published,
        )
        table = selector.fit(**self._arguments(sample, rows)).table_.set_axis(sample.data.inputs)
        null_scores = np.asarray(selector.null_scores_)
        if self.as_published:
            table["threshold"] = np.quantile(null_scores, 0.95, axis=0)
            table["null"] = table["score"] >= table["threshold"]
            table["union"] = table["permutation"] | table["null"]
            table["intersection"] = table["permutation"] & table["null"]
        return table, null_scores

    def selection_rows(self, sample: Sample, rows: np.ndarray) -> np.ndarray:
        """Keep the rows of as many random firms as offer a tree `MAX_SELECTION_ROWS`."""
        _, firms, sizes = np.unique(sample.groups[rows], return_inverse=True, return_counts=True)
        worst_class = pd.Series(sample.codes[rows]).groupby(firms).max().to_numpy()
        order = _shuffled_evenly(worst_class, self.seed)
        offered = np.minimum(sizes, self._rows_per_firm(sample) or sizes)[order]
        offered_before = offered.cumsum() - offered
        return rows[np.isin(firms, order[offered_before < MAX_SELECTION_ROWS])]

    def joint_importance(self, sample: Sample, sets: dict[str, str]) -> pd.DataFrame:
        """Score each named set of columns, shuffled together."""
        arguments = self._arguments(sample, np.arange(len(self.ratings)))
        forest = self._forest(self.effort.trees, sample).set_params(importance=False)
        by_position = dict(enumerate(sets[name] for name in sample.data.inputs))
        return forest.fit(**arguments, feature_groups=by_position).group_importance_table_

    @property
    def _growth(self) -> dict[str, Any]:
        return {"bootstrap": True, "as_published": True} if self.as_published else {}

    def _rows_per_firm(self, sample: Sample) -> int | None:
        """A firm's rows are near copies: more of them deepen null forests and find no more."""
        if self.as_published:
            return None
        return _ROWS_PER_FIRM * (1 if sample.groups.max() >= _MANY_FIRMS else 2)

    def _forest(self, trees: int, sample: Sample) -> CurvatureForestClassifier:
        return CurvatureForestClassifier(
            trees,
            **self._growth,
            max_rows_per_group=self._rows_per_firm(sample),
            random_state=self.seed,
        )

    def _arguments(self, sample: Sample, rows: np.ndarray) -> dict[str, Any]:
        frame, _ = sample.training(rows)
        groups = None if self.as_published else sample.groups[rows]
        # Numbered, because scikit-learn refuses headers that mix text and numbers.
        inputs = frame[sample.data.inputs].set_axis(range(len(sample.data.inputs)), axis=1)
        return {"X": inputs, "y": sample.codes[rows], "groups": groups}


def _shuffled_evenly(classes: np.ndarray, seed: int) -> np.ndarray:
    """Order firms at random, so that any first few hold each class's share, or at least one."""
    order = np.random.default_rng(seed).permutation(len(classes))
    shuffled = classes[order]
    way_through = pd.Series(shuffled).groupby(shuffled).cumcount() / np.bincount(shuffled)[shuffled]
    return order[np.argsort(way_through.to_numpy(), kind="stable")]


def kept(table: pd.DataFrame, scenario: str) -> list[str]:
    """List the features that a scenario keeps."""
    return list(table.index[table[scenario]])
