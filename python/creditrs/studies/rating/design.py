"""The models of a rating study, and how each is fitted and answers."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.classes import RatingClasses
from creditrs.credit.ratios import categorize
from creditrs.data.dataset import Dataset
from creditrs.data.panel import Panel
from creditrs.judge.answers import Answers
from creditrs.models.features.signs import Monotonic
from creditrs.models.graded import fit_together
from creditrs.models.limits import answer
from creditrs.models.ordered import median
from creditrs.models.rating.baselines import ForestRatingModel, MajorityModel, OrderedLogitModel
from creditrs.models.rating.model import RatingModel
from creditrs.models.scorecard.model import RatingScorecard
from creditrs.parameters import SCENARIOS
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
from creditrs.studies.engine.sample import Sample
from creditrs.studies.engine.scorecard import page_of_points, scorecard
from creditrs.studies.engine.splits import Fold
from creditrs.studies.rating.kind import RATING
from creditrs.studies.rating.selection import Effort, Selection

_SELECTING = "selection"
_ENDS = ("best", "worst", "best_notch", "worst_notch")
# Rough costs, in trees of a forest: a tree on a shuffled target, and a fold's other models.
_NULL_TREE_COST, _BATCH_COST = 0.6, 2000


def _recommended(design: "RatingDesign", monotonic: Monotonic) -> RatingModel:
    trees = design.effort.recommended_trees
    return RatingModel(**design.shared, monotonic=monotonic, n_estimators=trees)


def _forest(design: "RatingDesign", trial: Trial, scenario: str = "") -> ForestRatingModel:
    """Make the paper's forest, on the inputs that a scenario selects from the training rows."""
    selection, columns, in_a_fold = design.selection, None, trial.fold.split != ALL_ROWS
    if scenario:
        if _SELECTING not in trial.found:
            trial.found[_SELECTING] = selection.select(trial.fold.train, in_a_fold)[0]
        table = trial.found[_SELECTING]
        columns = list(table.index[table[scenario]])
    options: dict[str, Any] = design.shared | selection.growth | {"columns": columns}
    if selection.as_published:
        # The published forest knows no firms.
        options.update(firm=None, date=None, columns=columns if scenario else design.data.inputs)
    trees = design.effort.fold_trees if in_a_fold else design.effort.trees
    return ForestRatingModel(**options, n_estimators=trees)


def _scenario(name: str, passing: str) -> Contender:
    return Contender(
        f"the forest on inputs that pass {passing}",
        "paper",
        partial(_forest, scenario=name),
        # The random split only shows how much it flatters, which takes no selection.
        when=lambda _, fold: fold.split != "random_rows",
        batch=_SELECTING,
    )


def _ordered_logit(design: "RatingDesign", trial: Trial) -> OrderedLogitModel:
    return OrderedLogitModel(**design.shared)


def _last_rating(design: "RatingDesign", trial: Trial) -> Answers:
    """Repeat each firm's last rating. The ordered logit answers for a first row."""
    last, stand_in = design.last_rows[trial.fold.test], trial.answers["ordered-logit"]
    known, codes = last >= 0, design.sample.codes[last]
    return Answers(
        np.where(known, codes, stand_in.predicted),
        np.where(known[:, None], np.eye(len(design.sample.classes))[codes], stand_in.probabilities),
        notches=np.where(known, design.notches[last], stand_in.notches),
    )


CONTENDERS = {
    "forest": Contender("the forest on all inputs", "paper", _forest),
    "forest+permutation": _scenario("permutation", "the permutation test"),
    "forest+null": _scenario("null", "the null test"),
    "forest+union": _scenario("union", "either test"),
    "forest+intersection": _scenario("intersection", "both tests"),
    "majority": Contender(
        "a constant guess", "baseline", lambda design, _: MajorityModel(**design.shared)
    ),
    "ordered-logit": Contender("an ordered logit", "baseline", _ordered_logit),
    **recommended(_recommended),
    **scorecard(RatingScorecard),
    "last-rating": Contender(
        "the firm's last rating",
        "baseline",
        answer=_last_rating,
        when=lambda design, fold: fold.split == "later_dates" and design.data.firm is not None,
    ),
    **classic_scores(lambda _: {"build": _ordered_logit}),
}


class RatingDesign(Design):
    """A rating study. `shared` holds the arguments that all its models take."""

    kind, contenders = RATING, CONTENDERS
    notches: np.ndarray

    def __init__(self, effort: Effort, settings: dict[str, Any], data: Dataset) -> None:
        classes = RatingClasses.fit(data.target, settings["classes"], settings["scale"])
        sample = Sample.of(data, classes.transform(data.target))
        folds, notes = sample.folds(settings["seed"], repeats=settings["repeats"])
        super().__init__(settings | {"step": classes.step}, sample, folds, notes)
        self.effort, self.ratings = effort, data.target.loc[sample.data.frame.index]
        self.notches = self.ratings.cat.codes.to_numpy(np.intp)
        self.shared = {
            "firm": data.firm,
            "date": data.date,
            "classes": classes,
            "random_state": self.seed,
        }
        categories = categorize(data.inputs, settings["categories"], data.long_names)
        self.selection = Selection(sample, categories, effort, settings["as_published"], self.seed)

    def fit(self, models: list[Any], frame: pd.DataFrame, fold: Fold) -> None:
        """Fit on the ratings themselves, so that the models learn notches too."""
        fit_together(models, frame.iloc[fold.train], self.ratings.iloc[fold.train])

    def answer(self, models: Mapping[str, Any], trial: Trial) -> dict[str, Answers]:
        """Give each model's median class and notch, and the recommended one's ranges.

        Our own models and the saved one are held to their limits, as they are in scoring.
        """
        rows, wanted = self.test_rows(list(models.values()), trial.fold)
        tested = rows.take(wanted)
        # The limits also read statement items, which are no inputs.
        frame = self.data.table.loc[self.data.frame.index[trial.fold.test]]
        answers = {}
        for name, model in models.items():
            role, own = self.contenders[name].role, model.probabilities(rows, wanted)
            limits = self.settings["limits"] and (role == "own" or name == self.settings["model"])
            graded = answer(model, frame, limits=limits, rows=tested, probabilities=own)
            chances, ranges = graded.probabilities, {}
            if name == "recommended":
                ends = np.transpose([graded.table[end].cat.codes for end in _ENDS])
                ranges = {"class_range": ends[:, :2], "notch_range": ends[:, 2:]}
            # As published, a forest answers by its trees' vote.
            votes = self.selection.as_published and role == "paper"
            predicted = chances.argmax(axis=1) if votes else median(chances)
            answers[name] = Answers(
                predicted, chances, notches=graded.notch, rated=graded.rated, **ranges
            )
        return answers

    def call(self, probabilities: np.ndarray, fold: Fold) -> Answers:
        """Give a rival's median class and notch. Notches share a class as in the training rows."""
        counts = np.zeros((len(self.sample.classes), self.notches.max() + 1))
        np.add.at(counts, (self.sample.codes[fold.train], self.notches[fold.train]), 1)
        notches = probabilities @ (counts / counts.sum(axis=1, keepdims=True).clip(1))
        return Answers(median(probabilities), probabilities, notches=median(notches))

    def cost(self, batch: str, fold: Fold) -> float:
        """Count trees times rows."""
        effort, is_final = self.effort, fold.split == ALL_ROWS
        nulls = _NULL_TREE_COST * effort.selection_trees * self.selection.shuffles(not is_final)
        return len(fold.train) * (nulls + effort.trees if batch == _SELECTING else _BATCH_COST)

    def extras(self) -> list[Task]:
        """On all rows: select inputs, weigh categories and kinds of risk, and fit the scorecard."""
        joint, forest = self.selection.joint_importance, self.effort.trees * len(self.ratings)
        cost = self.cost(_SELECTING, self.all_rows)
        selecting = Task(self.selection.on_all_rows, cost, _SELECTING)
        weighing = [Task(partial(joint, level), forest) for level in ("category", "risk")]
        return [selecting, *weighing, page_of_points(self)]

    def finish(self, trials: list[Trial], model: Any, tables: dict[str, pd.DataFrame]) -> Details:
        """Tell how steady the folds' selections were, and where a baseline had to make do."""
        notes = list(model.limits)
        for fold in (trial.fold for trial in trials if "last-rating" in trial.answers):
            if count := (self.last_rows[fold.test] < 0).sum():
                notes.append(
                    f"{count:,} of the {len(fold.test):,} later rows have no earlier rating of "
                    "their firm; there the baseline of the last rating answers as the ordered "
                    "logit does."
                )
        selecting = [trial for trial in trials if _SELECTING in trial.found]
        if not selecting or "selection" not in tables:
            return {}, notes
        chosen = np.array([trial.found[_SELECTING][list(SCENARIOS)] for trial in selecting], bool)
        notes += [
            f"The {scenario} scenario kept no feature in {count} of {len(chosen)} folds, "
            "where it gives every firm one class."
            for scenario, count in zip(SCENARIOS, (~chosen.any(axis=1)).sum(axis=0), strict=True)
            if count
        ]
        main = [trial.fold.split == selecting[0].fold.split for trial in selecting]
        shares = pd.DataFrame(chosen[main].mean(axis=0), self.data.inputs, SCENARIOS)
        stability = tables["selection"][["feature", "category"]].join(shares, on="feature")
        return {"stability": stability}, notes

    @cached_property
    def last_rows(self) -> np.ndarray:
        """For each row, the position of its firm's latest earlier row with a known label, or -1."""
        firms, dates = self.sample.firms, self.data.frame[self.data.date]
        known = dates if self.data.label_dates is None else self.data.label_dates
        return Panel(firms, np.maximum(known, dates + pd.Timedelta(days=1))).as_of(firms, dates)
