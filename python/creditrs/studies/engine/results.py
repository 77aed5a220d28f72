"""From a study's trials to its result: the folds are pooled, judged and laid out as tables."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from creditrs.errors import InputError
from creditrs.judge.answers import Answers, Outcomes
from creditrs.judge.tables import by_split, judge
from creditrs.models.development import Development, code_styles, firm_fingerprints
from creditrs.report.study import Entrant
from creditrs.studies.engine.design import Design, Details, Trial
from creditrs.studies.engine.parallel import Failure
from creditrs.studies.engine.sample import Sample, data_hash
from creditrs.studies.engine.splits import N_FOLDS, Fold
from creditrs.studies.result import StudyResult
from creditrs.threads import map_threads


class Pooled(NamedTuple):
    """A split's folds end to end: the rows tested, and each model's answers for them."""

    folds: list[Fold]
    rows: np.ndarray
    answers: dict[str, Answers]

    @property
    def rated(self) -> np.ndarray:
        """A mask of the rows that every model rated, which are the ones that are judged."""
        masks = [each.rated for each in self.answers.values() if each.rated is not None]
        return np.all([np.ones(len(self.rows), bool), *masks], axis=0)


def pool(trials: list[Trial], saved: str) -> dict[str, Pooled]:
    """Pool each split, so that its models are compared on the same rows.

    A fold where the `saved` model failed is left out, and so is a model that failed in another.
    """
    lost = {(each.fold.split, each.fold.number) for each in trials if saved in each.failures}
    splits: dict[str, dict[int, Trial]] = {}
    for trial in trials:
        if (trial.fold.split, trial.fold.number) not in lost:
            folds = splits.setdefault(trial.fold.split, {})
            folds.setdefault(trial.fold.number, Trial(trial.fold)).answers |= trial.answers
    pooled = {}
    for split, numbered in splits.items():
        parts = list(numbered.values())
        names = [name for name in parts[0].answers if all(name in each.answers for each in parts)]
        answers = {name: Answers.join([each.answers[name] for each in parts]) for name in names}
        rows = np.concatenate([each.fold.test for each in parts])
        pooled[split] = Pooled([each.fold for each in parts], rows, answers)
    return {split: each for split, each in pooled.items() if each.rated.any()}


def assemble(design: Design, model: Any, *done: Trial | Details | Failure) -> StudyResult:
    """Judge the held-out answers, and gather every table, from what a design's tasks gave."""
    trials = [each for each in done if isinstance(each, Trial)]
    extras = [each for each in done if isinstance(each, tuple)]
    sample, saved, contest = design.sample, design.settings["model"], design.kind.contest
    assert contest is not None
    splits = pool(trials, saved)
    if not any(saved in each.answers for each in splits.values()):
        causes = (each.failures[saved] for each in trials if saved in each.failures)
        cause = next(causes, "It rated none of them: to judge its own grades, pass `limits=False`.")
        raise InputError(f"The model could not be tested on any held-out rows. {cause}")
    outcomes = Outcomes(sample.codes, sample.groups, contest.subject, design.notches)
    scores = map_threads(
        lambda each: judge(outcomes.take(each.rows), each.answers, contest.measured, design.seed),
        list(splits.values()),
    )
    tables = by_split(dict(zip(splits, scores, strict=True)))
    model.spec_ = sample.data.spec
    model.development_ = _development(sample, saved, splits, tables["metrics"])

    details = {name: table for found, _ in extras for name, table in found.items()}
    further, notes = design.finish(trials, model, details)
    counts = pd.Series(sample.firms).groupby(sample.data.target.array, observed=False)
    counts = counts.agg(rows="size", firms="nunique").rename_axis("class").reset_index()
    return StudyResult(
        record=design.kind,
        settings=design.settings | {"data_hash": data_hash(sample.data)},
        data=sample.data,
        spec=sample.data.spec,
        excluded=sample.data.excluded,
        classes=sample.classes,
        class_counts=counts,
        entrants={name: Entrant(*each[:2]) for name, each in design.contenders.items()},
        model=model,
        predictions=_predictions(sample, splits),
        folds=_fold_table(sample, [fold for each in splits.values() for fold in each.folds]),
        details=details | further | {"not_rated": tables.pop("not_rated")},
        notes=[
            *sample.data.notes,
            *design.notes,
            *_failures(trials, saved),
            *_rough_figures(counts, tables["metrics"]),
            *notes,
            *(note for _, notes in extras for note in notes),
            *(f"A table of the paper is missing. {f}" for f in done if isinstance(f, Failure)),
        ],
        **tables,
    )


def _predictions(sample: Sample, splits: dict[str, Pooled]) -> pd.DataFrame:
    """Lay out every held-out answer, model by model within each split."""
    keys = [(split, model) for split, each in splits.items() for model in each.answers]
    answers = [splits[split].answers[model] for split, model in keys]
    rows = np.concatenate([splits[split].rows for split, _ in keys])
    data, sizes = sample.data, [len(each.predicted) for each in answers]

    def graded(codes: Any) -> pd.Categorical:
        return pd.Categorical.from_codes(np.concatenate(codes), dtype=data.target.dtype)

    columns = {
        "split": pd.Index([split for split, _ in keys]).repeat(sizes),
        "model": pd.Index([model for _, model in keys]).repeat(sizes),
        "row": data.frame.index[rows],
        "firm": None if data.firm is None else data.frame[data.firm].array[rows],
        "date": pd.NaT if data.date is None else data.frame[data.date].array[rows],
        "actual": data.target.array[rows],
        "predicted": graded([each.predicted for each in answers]),
    }
    probabilities = np.concatenate([each.probabilities for each in answers])
    columns |= {f"p_{name}": p for name, p in zip(sample.classes, probabilities.T, strict=True)}
    if any(each.class_range is not None for each in answers):
        ranges = [
            np.full((2, size), -1) if each.class_range is None else each.class_range.T
            for each, size in zip(answers, sizes, strict=True)
        ]
        columns["range_best"], columns["range_worst"] = map(graded, zip(*ranges, strict=True))
    folds = [fold for split, _ in keys for fold in splits[split].folds]
    columns["fold"] = np.repeat([f.number for f in folds], [len(f.test) for f in folds])
    columns["rated"] = np.concatenate([splits[split].rated for split, _ in keys])
    return pd.DataFrame(columns)


def _development(
    sample: Sample, model: str, splits: dict[str, Pooled], metrics: pd.DataFrame
) -> Development:
    """Keep the saved model's figures on the study's main test, for a validation to look back at."""
    split, data = next(name for name, each in splits.items() if model in each.answers), sample.data
    own = metrics[(metrics["split"] == split) & (metrics["model"] == model)].set_index("metric")
    figures = own[["value", "low", "high"]].dropna().T.to_dict("list")
    counts = np.bincount(
        splits[split].answers[model].predicted[splits[split].rated], minlength=len(sample.classes)
    )
    labels = data.horizon, str(data.target.name)
    horizon, outcome = labels if data.join_horizon is None else (data.join_horizon, None)
    firms, styles = (
        None if data.firm is None else np.unique(hashed(data.frame[data.firm]))
        for hashed in (firm_fingerprints, code_styles)
    )
    last_day = None if data.date is None else str(data.frame[data.date].max().date())
    return Development(split, figures, counts, horizon, outcome, firms, styles, last_day)


def _failures(trials: list[Trial], saved: str) -> Iterator[str]:
    for name in dict.fromkeys(name for trial in trials for name in trial.failures):
        failed = [trial for trial in trials if name in trial.failures]
        where = ", ".join(dict.fromkeys(trial.fold.split for trial in failed))
        cost = "No model is judged on those folds" if name == saved else "It has no figures there"
        yield (
            f"The model {name} failed in {len(failed)} of the folds, in {where}. {cost}. "
            f"{failed[0].failures[name]}"
        )


def _rough_figures(counts: pd.DataFrame, metrics: pd.DataFrame) -> Iterator[str]:
    if len(rare := counts[counts["firms"].between(1, N_FOLDS - 1)]):
        named = ", ".join(f"{name} ({firms})" for name, _, firms in rare.itertuples(index=False))
        yield f"Figures for a class with fewer than {N_FOLDS} firms are rough: {named}."
    for split, names in metrics[metrics["value"].isna()].groupby("split", sort=False)["metric"]:
        yield (
            f"The rows tested in {split} lack a class, which leaves these undefined: "
            f"{', '.join(names.unique())}."
        )


def _fold_table(sample: Sample, folds: list[Fold]) -> pd.DataFrame:
    def size(rows: np.ndarray) -> tuple[int, int]:
        return len(rows), len(pd.unique(sample.firms[rows]))

    return pd.DataFrame(
        [(f.split, f.number, *size(f.train), *size(f.test), f.cut or pd.NaT) for f in folds],
        columns=["split", "fold", "train_rows", "train_firms", "test_rows", "test_firms", "cut"],
    )
