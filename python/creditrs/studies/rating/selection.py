"""The paper's selection of inputs, by permutation importance and by null importance."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from creditrs import _core
from creditrs.credit.ratios import OTHER, RISK
from creditrs.estimators.growth import Growth, TrainingSet, importance_table
from creditrs.estimators.importance_test import ImportanceTest
from creditrs.estimators.levels import as_matrix, find_levels, unordered
from creditrs.parameters import SCENARIOS
from creditrs.runtime import job
from creditrs.studies.engine.design import Details
from creditrs.studies.engine.sample import Sample

# Selection refits thousands of forests, and gains little power from more rows than this.
MAX_SELECTION_ROWS = 10_000
# A selection tree takes so many rows of each firm, and twice that if firms are few. One row is
# three times cheaper, but misses more of the weak drivers.
_ROWS_PER_FIRM, _MANY_FIRMS = 2, 100
# A test of so many shuffles has a level of exactly 5%, and nearly the power of a long one.
_VERDICT_SHUFFLES = 39


class Effort(NamedTuple):
    """The sizes of the forests, and the null test's number of shuffles."""

    trees: int
    fold_trees: int
    recommended_trees: int
    selection_trees: int
    shuffles: int


@dataclass(frozen=True, eq=False)
class Selection:
    """How a study selects among the inputs of `sample`. `categories` holds each input's."""

    sample: Sample
    categories: dict[str, str]
    effort: Effort
    as_published: bool
    seed: int

    def select(self, rows: np.ndarray, verdicts_only: bool) -> tuple[pd.DataFrame, np.ndarray]:
        """Return the selector's table and null scores, from `rows` alone.

        With `verdicts_only` the null test stops once each feature is settled, and its p-values
        are coarse. The published rule needs the whole null distribution, and never stops early.
        """
        test = ImportanceTest(
            *self._forest(self.rows_used(rows), self.effort.selection_trees),
            n_permutations=self.shuffles(verdicts_only),
            early_stopping=verdicts_only and not self.as_published,
        )
        table, null_scores, *_ = test.run(self.sample.data.inputs)
        if self.as_published:
            table["threshold"] = np.quantile(null_scores, 0.95, axis=0)
            table["null"] = table["score"] >= table["threshold"]
            table["union"] = table["permutation"] | table["null"]
            table["intersection"] = table["permutation"] & table["null"]
        return table, null_scores

    def shuffles(self, verdicts_only: bool) -> int:
        """Count the null test's shuffles."""
        is_short = verdicts_only and not self.as_published
        return min(self.effort.shuffles, _VERDICT_SHUFFLES) if is_short else self.effort.shuffles

    def on_all_rows(self) -> Details:
        """Select from all rows, with the whole null test."""
        rows = np.arange(len(self.sample.firms))
        table, null_scores = self.select(rows, verdicts_only=False)
        shown = table.assign(category=self.categories).rename_axis("feature")
        shown = shown[["category", "score", "threshold", "p_value", *SCENARIOS, "mean", "std"]]
        shown = shown.sort_values("score", ascending=False, kind="stable").reset_index()
        used = len(self.rows_used(rows))
        note = (
            f"To save time, features were selected on firms drawn at random: {used:,} of "
            f"{len(rows):,} rows. Models were fitted on all."
        )
        tables = {"selection": shown, "null_scores": pd.DataFrame(null_scores, columns=table.index)}
        return tables, [note] if used < len(rows) else []

    def joint_importance(self, level: str) -> Details:
        """Score each ``"category"`` of inputs, or each kind of ``"risk"``, shuffled together."""
        sets = pd.DataFrame({"category": self.categories.values()})
        sets["risk"] = [RISK.get(category, OTHER) for category in sets["category"]]
        members, names = pd.factorize(sets[level])
        forest = self._forest(np.arange(len(self.sample.firms)), self.effort.trees)
        *_, (importances,) = _core.fit_forest(*forest, [members.tolist()], job(None))
        scores = importance_table(names, importances)
        table = sets.groupby(list(dict.fromkeys([level, "risk"]))).size().rename("features")
        table = table.reset_index().join(scores, on=level)
        table = table.sort_values("mean", ascending=False, kind="stable", ignore_index=True)
        return {f"{level}_importance": table}, []

    def rows_used(self, rows: np.ndarray) -> np.ndarray:
        """Keep the rows of as many random firms as offer a tree `MAX_SELECTION_ROWS`."""
        groups, codes = self.sample.groups[rows], self.sample.codes[rows]
        _, firms, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        order = _shuffled_evenly(pd.Series(codes).groupby(firms).max().to_numpy(), self.seed)
        offered = np.minimum(sizes, self._rows_per_firm or sizes)[order]
        offered_before = offered.cumsum() - offered
        return rows[np.isin(firms, order[offered_before < MAX_SELECTION_ROWS])]

    @property
    def growth(self) -> dict[str, Any]:
        """How the study's forests are grown."""
        published = self.as_published
        return {"bootstrap": published, "as_published": published, "random_state": self.seed}

    @property
    def _rows_per_firm(self) -> int | None:
        """A firm's rows are near copies: more of them deepen null forests and find no more."""
        if self.as_published:
            return None
        return _ROWS_PER_FIRM * (1 if self.sample.groups.max() >= _MANY_FIRMS else 2)

    def _forest(self, rows: np.ndarray, trees: int) -> tuple[TrainingSet, dict[str, Any]]:
        """Give the training set of some `rows`, and the settings of a forest of so many `trees`."""
        data, groups = self.sample.data, None if self.as_published else self.sample.groups[rows]
        inputs = data.frame[data.inputs].iloc[rows]
        levels = find_levels(inputs)
        x = as_matrix(inputs, levels)
        training = TrainingSet.of(x, self.sample.codes[rows], groups, unordered(levels))
        growth = Growth(trees, max_rows_per_group=self._rows_per_firm, **self.growth)
        return training, growth.settings(training)


def _shuffled_evenly(classes: np.ndarray, seed: int) -> np.ndarray:
    """Order firms at random, so that any first few hold each class's share, or at least one."""
    order = np.random.default_rng(seed).permutation(len(classes))
    shuffled = classes[order]
    way_through = pd.Series(shuffled).groupby(shuffled).cumcount() / np.bincount(shuffled)[shuffled]
    return order[np.argsort(way_through.to_numpy(), kind="stable")]
