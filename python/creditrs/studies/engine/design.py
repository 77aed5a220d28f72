"""The design of a study: its rows, its folds, and the one table of models that it compares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from creditrs.credit.ratios import find_ratio
from creditrs.data.dataset import Dataset
from creditrs.judge.answers import Answers
from creditrs.models.base import CreditModel
from creditrs.models.features.schema import Schema
from creditrs.models.features.signs import Monotonic, Signs
from creditrs.models.ordered import median
from creditrs.report.study import UNSIGNED, Kind, Role
from creditrs.studies.engine.parallel import Task, attempt
from creditrs.studies.engine.sample import Sample
from creditrs.studies.engine.splits import Fold

# A score that is mostly missing, as Altman's is for banks, would be beaten too easily.
_LEAST_KNOWN = 0.5
# The split of the one fold that trains on all rows, and tests none.
ALL_ROWS = "all"

# Tables by name, and notes for the reader.
Details = tuple[dict[str, pd.DataFrame], list[str]]


@dataclass(eq=False)
class Trial:
    """What came of trying some models on a fold. `found` holds whatever else a design keeps."""

    fold: Fold
    answers: dict[str, Answers] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    found: dict[str, Any] = field(default_factory=dict)


class Contender(NamedTuple):
    """One entry in a study's table of models. It has either `build` or `answer`.

    Attributes
    ----------
    title : str
        How a sentence calls it.
    role : {"own", "rival", "baseline", "paper"}
        Where the report shows it. The saved model has to beat the baselines.
    build : callable
        Takes the design and the trial, and makes one of our models, not yet fitted.
    answer : callable
        Takes the same, and gives `Answers` for the fold's test rows, after the models are fitted.
    column : str, optional
        The one input that it sees. It is entered only if that input is mostly known.
    when : callable, optional
        Takes the design and a fold, and tells whether it is tried there.
    batch : str
        A fold's entries with the same batch make one task, and share the work of their fits.
    """

    title: str
    role: Role
    build: Callable[[Any, Trial], CreditModel] | None = None
    answer: Callable[[Any, Trial], Answers] | None = None
    column: str | None = None
    when: Callable[[Any, Fold], bool] | None = None
    batch: str = ""


def recommended(build: Callable[..., CreditModel]) -> dict[str, Contender]:
    """Enter the recommended model and, to show what its signs cost, the same without them."""
    return {
        "recommended": Contender(
            "the recommended model", "own", lambda design, _: build(design, design.monotonic)
        ),
        UNSIGNED: Contender(
            "the recommended model without signs",
            "own",
            lambda design, _: build(design, None),
            when=lambda design, fold: fold.split == design.folds[0].split and design.has_signs,
        ),
    }


def classic_scores(how: Callable[[str], dict[str, Any]]) -> dict[str, Contender]:
    """Enter each classic score as a baseline. `how` gives the `build` or `answer` for a column.

    Neither is a rating or a probability by itself, so a simple model is fitted to it alone.
    """
    scores = [
        ("altman-z", "Altman's Z''", "altman_z"),
        ("zmijewski", "Zmijewski's score", "zmijewski"),
    ]
    return {name: Contender(title, "baseline", column=c, **how(c)) for name, title, c in scores}


def savable(table: Mapping[str, Contender]) -> list[str]:
    """Name the models of a table that a study can fit on all rows and save."""
    return [
        name for name, each in table.items() if each.build and not each.column and name != UNSIGNED
    ]


class Design:
    """One study, not yet run. Each kind has a subclass, which gives `kind`, `contenders` and `fit`.

    Attributes
    ----------
    notches : ndarray or None
        The position of each row's actual rating, if the models answer in notches.
    """

    kind: ClassVar[Kind]
    contenders: Mapping[str, Contender]
    notches: np.ndarray | None = None

    def __init__(
        self, settings: dict[str, Any], sample: Sample, folds: list[Fold], notes: list[str]
    ) -> None:
        self.settings, self.sample, self.folds, self.notes = settings, sample, folds, notes
        self.data, self.seed = sample.data, settings["seed"]
        self.monotonic = _for_inputs(settings["monotonic"], self.data)
        self.all_rows = Fold(ALL_ROWS, 0, np.arange(len(sample.firms)), np.arange(0))

    def fit(self, models: list[Any], frame: pd.DataFrame, fold: Fold) -> None:
        """Fit models of the same inputs on the fold's training rows of `frame`."""
        raise NotImplementedError

    def answer(self, models: Mapping[str, Any], trial: Trial) -> dict[str, Answers]:
        """Let models that were fitted together answer for the test rows, which are read once."""
        rows, wanted = self.test_rows(list(models.values()), trial.fold)
        chances = {name: model.probabilities(rows, wanted) for name, model in models.items()}
        return {name: self.call(each, trial.fold) for name, each in chances.items()}

    def call(self, probabilities: np.ndarray, fold: Fold) -> Answers:
        """Turn the test rows' probabilities into calls, by one rule for every model."""
        return Answers(median(probabilities), probabilities)

    def cost(self, batch: str, fold: Fold) -> float:
        """Guess the work of a batch. That only orders the tasks and shares out the cores."""
        return len(fold.train)

    def extras(self) -> list[Task]:
        """List further work on all rows, each piece of which gives `Details`."""
        return []

    def finish(self, trials: list[Trial], model: Any, tables: dict[str, pd.DataFrame]) -> Details:
        """Gather what only this kind of study has, given the saved model and the extras' tables."""
        raise NotImplementedError

    def test_rows(self, models: list[Any], fold: Fold) -> tuple[Any, np.ndarray]:
        """Read the test rows, among their firms' others if a model needs those, and locate them.

        A model reads only a firm's earlier rows, so the later ones that come along do no harm.
        """
        firms, shown = self.sample.firms, fold.test
        reader = max(models, key=lambda model: model.uses_history)
        if reader.uses_history:
            shown = np.flatnonzero(np.isin(firms, firms[fold.test]))
        return reader.read_rows(self.sample.fold_frame.iloc[shown]), shown.searchsorted(fold.test)

    @cached_property
    def has_signs(self) -> bool:
        """Whether the recommended model is held to any sign."""
        inputs = self.data.frame[self.data.inputs]
        schema = Schema.fit(inputs, self.sample.firms)
        return bool(Signs.fit(self.monotonic, schema, schema.values(inputs)).directions.any())

    def tasks(self) -> list[Task]:
        """List the saved model's fit, each batch of contenders on each fold, and the extras."""
        numbers = self.data.frame[self.data.inputs].select_dtypes("float")
        known = {None, *numbers.columns[numbers.notna().mean() >= _LEAST_KNOWN]}
        batches: dict[tuple[Fold, str], list[str]] = {}
        for fold in self.folds:
            for name, each in self.contenders.items():
                if each.column in known and (each.when is None or each.when(self, fold)):
                    batches.setdefault((fold, each.batch), []).append(name)
        cost = self.cost(self.contenders[self.settings["model"]].batch, self.all_rows) / 2
        trials = [
            Task(partial(self._trial, names, fold), self.cost(batch, fold), batch)
            for (fold, batch), names in batches.items()
        ]
        return [Task(self.final_model, cost), *trials, *(task.guarded() for task in self.extras())]

    def final_model(self) -> CreditModel:
        """Fit the model to be saved, on all rows."""
        build = self.contenders[self.settings["model"]].build
        assert build is not None
        model = build(self, Trial(self.all_rows))
        self.fit([model], self.data.frame, self.all_rows)
        return model

    def _trial(self, names: list[str], fold: Fold) -> Trial:
        """Try models together or, if that fails, one by one, so that a failure costs no other."""
        trial = Trial(fold)
        if attempt(self._try, names, trial):
            for name in (name for name in names if name not in trial.answers):
                if failure := attempt(self._try, [name], trial):
                    trial.failures[name] = failure
        return trial

    def _try(self, names: list[str], trial: Trial) -> None:
        entries = {name: self.contenders[name] for name in names}
        # Models that read the same columns are fitted together, and equal ones only once.
        alike: dict[tuple[Any, ...], dict[str, CreditModel]] = {}
        distinct: dict[str, CreditModel] = {}
        for name, entry in entries.items():
            if entry.build:
                model = entry.build(self, trial).on_trial(ranges=name == "recommended")
                reads = entry.column, model.firm, model.date, repr(getattr(model, "columns", None))
                recipe = repr((entry.column, type(model), model.get_params()))
                alike.setdefault(reads, {})[name] = distinct.setdefault(recipe, model)
        for (column, firm, date, _), models in alike.items():
            frame = self.sample.fold_frame
            frame = frame if column is None else frame.filter([firm, date, column])
            self.fit(list(dict.fromkeys(models.values())), frame, trial.fold)
            trial.answers |= self.answer(models, trial)
        for name, entry in entries.items():
            if entry.answer:
                trial.answers[name] = entry.answer(self, trial)


def _for_inputs(monotonic: Monotonic, data: Dataset) -> Monotonic:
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
