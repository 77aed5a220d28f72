"""Running planned studies: all their fits in one batch of tasks, then all their scoring."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from creditrs import _core
from creditrs.data.dataset import Dataset
from creditrs.judge.answers import Answers, Outcomes
from creditrs.judge.tables import by_split, judge
from creditrs.models.development import Development
from creditrs.report.study import Kind
from creditrs.studies.engine.evaluation import FoldResult, Plan, prediction_table
from creditrs.studies.engine.groups import plan_groups, stack_groups
from creditrs.studies.engine.parallel import StudyProgress, Task, cluster, run_tasks
from creditrs.studies.engine.sample import Sample, data_hash
from creditrs.studies.engine.splits import N_FOLDS, Fold
from creditrs.studies.result import StudyResult

FoldResults = list[tuple[Fold, FoldResult]]


def run_study(
    kind: Kind,
    data: Dataset,
    plan: Callable[[Dataset], Plan],
    settings: dict[str, Any],
    *,
    by: pd.Series | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: StudyProgress | None = None,
) -> StudyResult:
    """Run ``plan(data)``, or the plan of each group that `by` gives the rows of `data`.

    `settings` holds the study's arguments, and its `seed`.
    """
    settings = recorded({"by": None if by is None else by.name} | settings)
    if by is None:
        return _run(kind, [plan(data)], settings, n_jobs, scheduler, progress)[0]
    plans, whole = plan_groups(data, by, plan)
    results = _run(kind, list(plans.values()), settings, n_jobs, scheduler, progress)
    for name, result in zip(plans, results, strict=True):
        result.settings["group"] = name
    return stack_groups(dict(zip(plans, results, strict=True)), whole, settings)


def recorded(settings: dict[str, Any]) -> dict[str, Any]:
    """Add the version to a study's settings, and make them plain numbers, text, lists and dicts."""
    return json.loads(json.dumps({"version": _core.__version__} | settings, default=_plain))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _run(
    kind: Kind,
    plans: list[Plan],
    settings: dict[str, Any],
    n_jobs: int | None,
    scheduler: str | None,
    progress: StudyProgress | None,
) -> list[StudyResult]:
    trials = [plan.trials() for plan in plans]
    fits = [task for each in trials for _, task in each]
    fits += [task for plan in plans for task in plan.final.values()]
    with cluster(scheduler):
        fitted = iter(run_tasks(fits, n_jobs, "Fitting", progress))
        outcomes = [[(fold, next(fitted)) for fold, _ in each] for each in trials]
        finals = [{name: next(fitted) for name in plan.final} for plan in plans]
        scoring = [
            dict(_scoring(kind, plan, each, settings["seed"]))
            for plan, each in zip(plans, outcomes, strict=True)
        ]
        tasks = [task for each in scoring for task in each.values()]
        tasks += [
            Task(partial(plan.finish, each, final))
            for plan, each, final in zip(plans, outcomes, finals, strict=True)
        ]
        scored = iter(run_tasks(tasks, n_jobs, "Scoring", progress))
    scores = [{split: next(scored) for split in splits} for splits in scoring]
    return [
        _assemble(kind, settings, plan, each, tables, {"model": final["model"]} | found)
        for plan, each, tables, final, found in zip(
            plans, outcomes, scores, finals, scored, strict=True
        )
    ]


def pool(outcomes: FoldResults) -> dict[str, tuple[np.ndarray, dict[str, Answers]]]:
    """Put each split's folds end to end: the rows tested, and each model's answers for them."""
    tested: dict[str, dict[Fold, np.ndarray]] = {}
    answers: dict[str, dict[str, list[Answers]]] = {}
    for fold, outcome in outcomes:
        tested.setdefault(fold.split, {})[fold] = fold.test
        for model, forecast in outcome.forecasts.items():
            answers.setdefault(fold.split, {}).setdefault(model, []).append(forecast)
    return {
        split: (
            np.concatenate(list(tested[split].values())),
            {model: Answers.join(parts) for model, parts in models.items()},
        )
        for split, models in answers.items()
    }


def _scoring(
    kind: Kind, plan: Plan, outcomes: FoldResults, seed: int
) -> Iterator[tuple[str, Task]]:
    """Make the task that scores each split."""
    assert kind.contest is not None
    actual = Outcomes(plan.sample.codes, plan.sample.groups, kind.contest.subject, plan.notches)
    for split, (rows, answers) in pool(outcomes).items():
        yield split, Task(partial(judge, actual.take(rows), answers, kind.contest.measured, seed))


def _assemble(
    kind: Kind,
    settings: dict[str, Any],
    plan: Plan,
    outcomes: FoldResults,
    scores: dict[str, dict[str, pd.DataFrame]],
    found: dict[str, Any],
) -> StudyResult:
    sample = plan.sample
    tables = by_split(scores)
    details = found.pop("details", {}) | {"not_rated": tables.pop("not_rated")}
    found["model"].spec_ = sample.data.spec
    found["model"].development_ = _development(sample, settings["model"], outcomes, scores)
    counts = _class_counts(sample)
    cautions = [*_rare_classes(counts), *_undefined(tables["metrics"])]
    return StudyResult(
        record=kind,
        classes=sample.classes,
        predictions=prediction_table(sample, outcomes),
        folds=_fold_table(sample, plan.folds),
        class_counts=counts,
        excluded=sample.data.excluded,
        notes=[*sample.data.notes, *plan.notes, *cautions, *found.pop("notes", [])],
        settings=settings | {"data_hash": data_hash(sample.data)} | found.pop("settings", {}),
        data=sample.data,
        spec=sample.data.spec,
        details=details,
        **tables,
        **found,
    )


def _development(
    sample: Sample, model: str, outcomes: FoldResults, scores: dict[str, dict[str, pd.DataFrame]]
) -> Development:
    """Keep the saved model's figures on the study's main test, for a validation to look back at."""
    split = next(iter(scores))
    metrics = scores[split]["metrics"].set_index("metric")
    own = metrics.loc[metrics["model"] == model, ["value", "low", "high"]].dropna()
    predicted = [
        outcome.forecasts[model].predicted
        for fold, outcome in outcomes
        if fold.split == split and model in outcome.forecasts
    ]
    counts = np.bincount(np.concatenate(predicted), minlength=len(sample.classes))
    data, figures = sample.data, own.T.to_dict("list")
    if data.join_horizon is not None:
        return Development(split, figures, counts, data.join_horizon, None)
    return Development(split, figures, counts, data.horizon, str(data.target.name))


def _rare_classes(counts: pd.DataFrame) -> Iterator[str]:
    rare = counts[counts["firms"].between(1, N_FOLDS - 1)]
    if len(rare):
        named = ", ".join(f"{name} ({firms})" for name, _, firms in rare.itertuples(index=False))
        yield f"Figures for a class with fewer than {N_FOLDS} firms are rough: {named}."


def _undefined(metrics: pd.DataFrame) -> Iterator[str]:
    for split, names in metrics[metrics["value"].isna()].groupby("split", sort=False)["metric"]:
        yield (
            f"The rows tested in {split} lack a class, which leaves these undefined: "
            f"{', '.join(names.unique())}."
        )


def _class_counts(sample: Sample) -> pd.DataFrame:
    firms = pd.Series(sample.firms).groupby(sample.data.target.array, observed=False)
    return firms.agg(rows="size", firms="nunique").rename_axis("class").reset_index()


def _fold_table(sample: Sample, folds: list[Fold]) -> pd.DataFrame:
    def size(rows: np.ndarray) -> tuple[int, int]:
        return len(rows), len(pd.unique(sample.firms[rows]))

    return pd.DataFrame(
        [(f.split, f.number, *size(f.train), *size(f.test), f.cut or pd.NaT) for f in folds],
        columns=["split", "fold", "train_rows", "train_firms", "test_rows", "test_firms", "cut"],
    )
