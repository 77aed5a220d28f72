"""The one evaluation loop: each contender is fitted on each fold, and answers for the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from creditrs.judge.answers import Answers
from creditrs.studies.engine.parallel import Task
from creditrs.studies.engine.sample import Sample
from creditrs.studies.engine.splits import Fold


@dataclass(frozen=True, eq=False)
class FoldResult:
    """What a contender gives for a fold: forecasts by model name, and anything else to keep."""

    forecasts: dict[str, Answers]
    found: Any = None


@dataclass(frozen=True, eq=False)
class Contender:
    """Picklable work for each fold of `splits` (all by default), and its cost on all rows.

    Models that share a fitted step, such as a selection or an embedding, are one contender.
    """

    run: Callable[[Sample, Fold], FoldResult]
    cost: float = 1.0
    splits: Sequence[str] | None = None


@dataclass(frozen=True, eq=False)
class Plan:
    """One study, not yet run.

    `final` is work on all rows, by name: the result of ``"model"`` is the study's model.
    `finish(outcomes, final)` gets each (fold, outcome) and those results, and returns further
    fields of the study's result. Its `notes` and `settings` are added to those there already.
    `notches` holds the position of each row's actual rating, if the models answer in notches.
    """

    sample: Sample
    folds: list[Fold]
    contenders: list[Contender]
    final: dict[str, Task]
    finish: Callable[[list[tuple[Fold, FoldResult]], dict[str, Any]], dict[str, Any]]
    notes: list[str] = field(default_factory=list)
    notches: np.ndarray | None = None

    def trials(self) -> list[tuple[Fold, Task]]:
        """Cross the contenders with their folds."""
        rows = len(self.sample.data.frame)
        return [
            (fold, Task(partial(each.run, self.sample, fold), each.cost * len(fold.train) / rows))
            for fold in self.folds
            for each in self.contenders
            if each.splits is None or fold.split in each.splits
        ]


def prediction_table(sample: Sample, outcomes: list[tuple[Fold, FoldResult]]) -> pd.DataFrame:
    """Lay out every held-out forecast, model by model within each split."""
    pieces: dict[tuple[str, str], list[tuple[Fold, Answers]]] = {}
    for fold, outcome in outcomes:
        for model, forecast in outcome.forecasts.items():
            pieces.setdefault((fold.split, model), []).append((fold, forecast))
    keys = [key for key, parts in pieces.items() for _ in parts]
    folds, forecasts = zip(*(part for parts in pieces.values() for part in parts), strict=True)
    sizes = [len(fold.test) for fold in folds]
    rows = np.concatenate([fold.test for fold in folds])
    frame, target = sample.data.frame, sample.data.target

    def repeated(values: list[Any]) -> Any:
        return pd.Index(values).repeat(sizes)

    def graded(codes: Any) -> pd.Categorical:
        return pd.Categorical.from_codes(np.concatenate(codes), dtype=target.dtype)

    columns = {
        "split": repeated([split for split, _ in keys]),
        "model": repeated([model for _, model in keys]),
        "row": frame.index[rows],
        "firm": None if sample.data.firm is None else frame[sample.data.firm].array[rows],
        "date": pd.NaT if sample.data.date is None else frame[sample.data.date].array[rows],
        "actual": target.array[rows],
        "predicted": graded([forecast.predicted for forecast in forecasts]),
    }
    probabilities = np.concatenate([forecast.probabilities for forecast in forecasts])
    columns |= {f"p_{name}": p for name, p in zip(sample.classes, probabilities.T, strict=True)}
    if any(forecast.class_range is not None for forecast in forecasts):
        ranges = [
            np.full((2, size), -1) if each.class_range is None else each.class_range.T
            for each, size in zip(forecasts, sizes, strict=True)
        ]
        columns["range_best"], columns["range_worst"] = map(graded, zip(*ranges, strict=True))
    columns["fold"] = repeated([fold.number for fold in folds])
    return pd.DataFrame(columns)
