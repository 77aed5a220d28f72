"""What a rating study fits: on each fold, and on all rows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from creditrs.credit.classes import RatingClasses
from creditrs.estimators.forest import CurvatureForestClassifier
from creditrs.estimators.selector import SCENARIOS, ImportanceSelector
from creditrs.models.rating.baselines import ForestRatingModel, MajorityModel, OrderedLogitModel
from creditrs.models.rating.model import RatingModel
from creditrs.studies.engine.evaluation import Forecast, Outcome
from creditrs.studies.engine.sample import Sample
from creditrs.studies.engine.splits import Fold

MODELS = (
    "forest",
    *(f"forest+{scenario}" for scenario in SCENARIOS),
    "majority",
    "ordered-logit",
    "recommended",
)
# Selection refits thousands of forests, and gains little power from more rows than this.
MAX_SELECTION_ROWS = 10_000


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
    monotonic: dict[str, int] | None
    seed: int

    def fit(
        self, name: str, sample: Sample, rows: np.ndarray, columns: list[str] | None = None
    ) -> Any:
        """Fit the model called `name` on `rows`. A scenario selects, unless given `columns`."""
        data = sample.data
        shared: dict[str, Any] = {"firm": data.firm, "date": data.date, "classes": self.classes}
        model: Any
        if name == "recommended":
            model = RatingModel(
                **shared,
                monotonic=self.monotonic,
                n_estimators=self.effort.recommended_trees,
                random_state=self.seed,
            )
        elif name == "majority":
            model = MajorityModel(**shared)
        elif name == "ordered-logit":
            model = OrderedLogitModel(**shared)
        else:
            if columns is None and name != "forest":
                columns = kept(self.select(sample, rows)[0], name.removeprefix("forest+"))
            if self.as_published:
                shared.update(firm=None, date=None)
            model = ForestRatingModel(
                **shared,
                columns=data.inputs if columns is None else columns,
                n_estimators=self.effort.trees,
                **self._growth,
                random_state=self.seed,
            )
        return model.fit(data.frame.iloc[rows], self.ratings.iloc[rows])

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
        offered = np.minimum(sizes, self._rows_per_firm(sample) or sizes)
        order = np.random.default_rng(self.seed).permutation(len(sizes))
        # Each class gives its share of the firms, and a rare one at least one.
        worst = pd.Series(sample.codes[rows]).groupby(firms).max().to_numpy()[order]
        turn = pd.Series(worst).groupby(worst).cumcount() / np.bincount(worst)[worst]
        order = order[np.argsort(turn.to_numpy(), kind="stable")]
        ahead = offered[order].cumsum() - offered[order]
        return rows[np.isin(firms, order[ahead < MAX_SELECTION_ROWS])]

    def joint_importance(self, sample: Sample, sets: dict[str, str]) -> pd.DataFrame:
        """Score each named set of columns, shuffled together."""
        arguments = self._arguments(sample, np.arange(len(self.ratings)))
        forest = self._forest(self.effort.trees, sample).set_params(importance=False)
        by_position = dict(enumerate(sets[name] for name in sample.data.inputs))
        return forest.fit(**arguments, feature_groups=by_position).group_importance_table_

    def trial(self, name: str, sample: Sample, fold: Fold) -> Outcome:
        """Fit one model on the fold's training rows, and answer for its test rows."""
        model = self.fit(name, sample, fold.train)
        return Outcome({name: _forecast(model, sample, fold, ranged=name == "recommended")})

    def scenarios(self, sample: Sample, fold: Fold) -> Outcome:
        """Select on the fold's training rows, and fit a forest for each distinct set."""
        table, _ = self.select(sample, fold.train, verdicts_only=True)
        sets = {f"forest+{scenario}": tuple(kept(table, scenario)) for scenario in SCENARIOS}
        forecasts = {
            columns: _forecast(self.fit("forest", sample, fold.train, list(columns)), sample, fold)
            for columns in dict.fromkeys(sets.values())
        }
        return Outcome({name: forecasts[each] for name, each in sets.items()}, found=table)

    def baselines(self, sample: Sample, fold: Fold) -> Outcome:
        """Answer with the commonest class, an ordered logit and a known firm's last rating."""
        forecasts = {
            name: _forecast(self.fit(name, sample, fold.train), sample, fold)
            for name in ("majority", "ordered-logit")
        }
        if fold.split == "later_dates" and sample.data.firm is not None:
            # The logit stands in for a firm's first row, so that all models meet on the same rows.
            last, logit = last_ratings(sample)[fold.test], forecasts["ordered-logit"]
            certain = np.eye(len(sample.classes))[last]
            forecasts["last-rating"] = Forecast(
                np.where(last >= 0, last, logit.predicted),
                np.where(last[:, None] >= 0, certain, logit.probabilities),
            )
        return Outcome(forecasts)

    @property
    def _growth(self) -> dict[str, Any]:
        return {"bootstrap": True, "as_published": True} if self.as_published else {}

    def _rows_per_firm(self, sample: Sample) -> int | None:
        """A firm's rows are near copies: more of them deepen null forests and find no more."""
        if self.as_published:
            return None
        return 2 if sample.groups.max() >= 100 else 4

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


def kept(table: pd.DataFrame, scenario: str) -> list[str]:
    """List the features that a scenario keeps."""
    return list(table.index[table[scenario]])


def last_ratings(sample: Sample) -> np.ndarray:
    """Give each row the class of its firm's latest earlier row whose label was known, or -1."""
    data = sample.data
    dates = data.frame[data.date]
    known = dates if data.label_dates is None else data.label_dates
    now, then = (pd.DatetimeIndex(each).as_unit("s").asi8 for each in (dates, known))
    rows = pd.DataFrame({"firm": sample.firms, "time": now}).sort_values("time", kind="stable")
    labels = pd.DataFrame(
        {"firm": sample.firms, "time": np.maximum(then, now + 1), "last": sample.codes}
    )
    found = pd.merge_asof(rows, labels.sort_values("time", kind="stable"), on="time", by="firm")
    return found["last"].set_axis(rows.index).sort_index().fillna(-1).to_numpy(np.intp)


def _forecast(model: Any, sample: Sample, fold: Fold, ranged: bool = False) -> Forecast:
    frame, rows = sample.with_history(fold.test)
    # Both sides come from one file, so a far shift is drift and no slip of the unit.
    model.check_units = False
    graded = model.grade(frame).iloc[rows]
    predicted, best, worst = (
        graded[name].cat.codes.to_numpy() for name in ("predicted", "best", "worst")
    )
    probabilities = graded[[f"p_{name}" for name in sample.classes]].to_numpy()
    return Forecast(predicted, probabilities, (best, worst) if ranged else None)
