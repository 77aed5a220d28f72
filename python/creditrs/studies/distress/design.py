"""The models of a distress study, and the tables that only it has."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data.dataset import Dataset
from creditrs.judge.answers import Answers
from creditrs.judge.metrics import auc
from creditrs.judge.resamples import Resamples
from creditrs.judge.tables import summarise
from creditrs.models.base import fit_together
from creditrs.models.distress.baselines import ForestDistressModel, LogisticDistressModel
from creditrs.models.distress.embedding import isomap_of
from creditrs.models.distress.kernel import KernelDistressModel
from creditrs.models.distress.model import DistressModel
from creditrs.models.features.schema import Schema
from creditrs.models.scorecard.model import DistressScorecard
from creditrs.studies.distress.kind import DISTRESS
from creditrs.studies.distress.matching import matched, published_split
from creditrs.studies.engine.design import (
    ALL_ROWS,
    Contender,
    Design,
    Details,
    Trial,
    classic_scores,
    recommended,
)
from creditrs.studies.engine.parallel import Task
from creditrs.studies.engine.results import pool
from creditrs.studies.engine.sample import Sample
from creditrs.studies.engine.scorecard import page_of_points, scorecard
from creditrs.studies.engine.splits import SPLITS, Fold

_EMBEDDED_ROWS = 2000
_TUNED = ["dimensions", "vectors", "width", "gamma", "C", "cutoff"]


def _kernel(title: str, reduction: str | None, machine: str) -> Contender:
    def build(design: "DistressDesign", trial: Trial) -> KernelDistressModel:
        options = {"reduction": reduction, "machine": machine, "as_published": design.as_published}
        return KernelDistressModel(**design.shared, **options)

    return Contender(title, "paper", build)


def _plain(model: type, design: "DistressDesign", trial: Trial) -> Any:
    return model(**design.shared)


CONTENDERS = {
    "isomap-rvm": _kernel("Isomap-RVM", "isomap", "rvm"),
    "isomap-svm": _kernel("Isomap-SVM", "isomap", "svm"),
    "pca-rvm": _kernel("PCA-RVM", "pca", "rvm"),
    "rvm": _kernel("an RVM without reduction", None, "rvm"),
    "logistic": Contender(
        "logistic regression", "baseline", partial(_plain, LogisticDistressModel)
    ),
    "forest": Contender("the forest on all inputs", "own", partial(_plain, ForestDistressModel)),
    **recommended(lambda design, signs: DistressModel(**design.shared, monotonic=signs)),
    **scorecard(DistressScorecard),
    **classic_scores(lambda _: {"build": partial(_plain, LogisticDistressModel)}),
}


class DistressDesign(Design):
    """A distress study. `shared` holds the arguments that all its models take."""

    kind, contenders = DISTRESS, CONTENDERS

    def __init__(self, settings: dict[str, Any], data: Dataset) -> None:
        self.as_published, seed = settings["as_published"], settings["seed"]
        shared = {
            name: settings[name] for name in ("firm", "date", "base_rate", "cost_ratio", "quick")
        }
        if settings["match"] is not None:
            shared["base_rate"] = shared["base_rate"] or float(data.target.mean()) or None
            data = matched(data, data.table[settings["match"]], settings["match_ratio"], seed)
        classes = pd.Categorical.from_codes(
            data.target.astype(int), ["healthy", "distressed"], True
        )
        sample = Sample.of(data, pd.Series(classes, data.target.index, name=data.target.name))
        if self.as_published:
            folds, notes = published_split(sample, seed)
        else:
            # With one row a firm, a random split would only repeat the folds of firms.
            repeated = sample.firms.max() + 1 < len(sample.firms)
            folds, notes = sample.folds(seed, SPLITS if repeated else SPLITS[:-1])
        self.shared = shared | {"random_state": seed}
        super().__init__(settings, sample, folds, [*notes, self._cutoff_note()])

    def fit(self, models: list[Any], frame: pd.DataFrame, fold: Fold) -> None:
        """Fit the models. As published, the kernel models also embed the test rows."""
        if fold.split != ALL_ROWS:
            # The held-out rows have the sample's base rate, whatever the population's is.
            models = [model.set_params(base_rate=None) for model in models]
        unlabelled = frame.iloc[fold.test] if self.as_published and len(fold.test) else None
        fit_together(models, frame.iloc[fold.train], self.sample.codes[fold.train], unlabelled)

    def answer(self, models: Mapping[str, Any], trial: Trial) -> dict[str, Answers]:
        """Also record what each model chose."""
        for name, model in models.items():
            tuned = {"cutoff": self._cutoff(trial.fold), **getattr(model, "tuned_", {})}
            trial.found[name] = tuned | {"converged": getattr(model, "converged_", True)}
        return super().answer(models, trial)

    def call(self, probabilities: np.ndarray, fold: Fold) -> Answers:
        """Call distress where the probability, corrected to the base rate, is above the cut-off."""
        seen = self.sample.codes[fold.train].mean()
        rate, cutoff = self.shared["base_rate"] or seen, self._cutoff(fold)
        healthy, distressed = (probabilities * [(1 - rate) / (1 - seen), rate / seen]).T
        return Answers(
            (distressed * (1 - cutoff) > healthy * cutoff).astype(np.intp), probabilities
        )

    def extras(self) -> list[Task]:
        """Embed the rows and fit the scorecard, for the report alone."""
        return [Task(self._embedding, len(self.sample.firms) / 10), page_of_points(self)]

    def finish(self, trials: list[Trial], model: Any, tables: dict[str, pd.DataFrame]) -> Details:
        """Gather the folds' choices, the AUC by time to the event, and the saved model's parts."""
        records = [
            {"split": trial.fold.split, "fold": trial.fold.number, "model": name} | chosen
            for trial in trials
            for name, chosen in trial.found.items()
            if not self.contenders[name].column
        ]
        tuning = pd.DataFrame(records, columns=["split", "fold", "model", *_TUNED, "converged"])
        unsettled = tuning["model"][~tuning.pop("converged")].value_counts()
        first = tuning[tuning["split"] == tuning["split"].iloc[0]]
        medians = first.groupby("model", sort=False)[_TUNED].median().reset_index()
        details = {"models": medians, "tuning": tuning} | self._auc_by_year(trials)
        if shares := getattr(model, "shares_", None):
            details["blend"] = pd.DataFrame(shares.items(), columns=["part", "share"])
        notes = [
            f"The RVM of {n} did not converge in {c} of its folds." for n, c in unsettled.items()
        ]
        return details, notes

    def _cutoff(self, fold: Fold) -> float:
        if self.shared["cost_ratio"] == "balanced":
            return self.shared["base_rate"] or self.sample.codes[fold.train].mean()
        return 1 / (1 + self.shared["cost_ratio"])

    def _cutoff_note(self) -> str:
        """Say what the type I and type II errors were counted at."""
        cost_ratio, base_rate = self.shared["cost_ratio"], self.shared["base_rate"]
        if cost_ratio == "balanced":
            rule = "the base rate, which weighs type I and type II error alike (see `cost_ratio`)"
        else:
            rule = f"{1 / (1 + cost_ratio):.3g}, for a cost ratio of {cost_ratio:g}"
        note = f"A firm is called distressed when its probability is above {rule}."
        if base_rate is not None:
            note += (
                f" The saved model's probabilities are corrected to a base rate of {base_rate:.2%}."
            )
        return note

    def _embedding(self) -> Details:
        # As for the models, the rarer class is spared.
        shuffled = self.data.target.sample(frac=1, random_state=0)
        place = shuffled.groupby(shuffled, observed=True).cumcount().loc[self.data.frame.index]
        drawn = place.rank(method="first").to_numpy() <= _EMBEDDED_ROWS
        inputs = self.data.frame[self.data.inputs][drawn]
        schema, scaling = (
            Schema.fit(inputs, self.sample.firms[drawn]),
            "range" if self.as_published else "rank",
        )
        isomap = isomap_of(schema, schema.values(inputs), scaling)
        curve = pd.DataFrame({"residual_variance": isomap.residual_variance_})
        curve.insert(0, "dimensions", curve.index + 1)
        curve["chosen"] = curve["dimensions"] == isomap.n_components_
        x, y = np.pad(isomap.embedding_, ((0, 0), (0, 1))).T[:2]
        points = pd.DataFrame(
            {"row": inputs.index, "x": x, "y": y, "actual": self.data.target.array[drawn]}
        )
        parts = isomap.n_connected_components_
        note = f"Isomap's graph fell into {parts} parts, joined by their closest rows."
        return {"residual_variance": curve, "embedding": points}, [note] if parts > 1 else []

    def _auc_by_year(self, trials: list[Trial]) -> dict[str, pd.DataFrame]:
        """Rank each year's events against all healthy rows: near distress is far easier to see."""
        if (months := self.data.months_to_event) is None:
            return {}
        years = np.ceil(months.loc[self.data.frame.index].to_numpy(float) / 12)
        if len(ahead := np.unique(years[years > 0]).astype(int)) < 2:
            return {}
        records = []
        for split, (_, rows, answers) in pool(trials, self.settings["model"]).items():
            for year in ahead:
                events, healthy = years[rows] == year, self.sample.codes[rows] == 0
                if events.any() and healthy.any():
                    kept = events | healthy
                    resamples = Resamples.draw(self.sample.groups[rows[kept]], self.seed)
                    chances = (each.probabilities[kept, 1] for each in answers.values())
                    with np.errstate(invalid="ignore", divide="ignore"):
                        aucs = summarise([auc(each, events[kept], resamples) for each in chances])
                    found = zip(answers, aucs[:, :3], strict=True)
                    records += [(split, name, year, events.sum(), *each) for name, each in found]
        columns = ["split", "model", "year", "events", "auc", "low", "high"]
        return {"time_to_event": pd.DataFrame(records, columns=columns)}
