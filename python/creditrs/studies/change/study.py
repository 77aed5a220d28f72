"""The change study: predict downgrades, test on later dates, and rank the firms at risk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.agencies import agency_column
from creditrs.data.dataset import Dataset
from creditrs.data.labels import ChangeTarget
from creditrs.errors import InputError
from creditrs.judge.answers import Answers
from creditrs.models.change.base import ChangeClassifier, fit_together
from creditrs.models.change.baselines import (
    ForestChangeModel,
    MigrationModel,
    NoChangeModel,
    SVMChangeModel,
)
from creditrs.models.change.model import ChangeModel
from creditrs.models.change.signal_model import probabilities_together
from creditrs.models.features.signs import Monotonic
from creditrs.parameters import check_choice, check_count, draw_seed
from creditrs.report.study import UNSIGNED
from creditrs.studies.change.kind import CHANGE
from creditrs.studies.change.watchlist import Watch, unwatched_note
from creditrs.studies.engine.classic import chances_by_score, classic_inputs
from creditrs.studies.engine.evaluation import Contender, FoldResult, Plan
from creditrs.studies.engine.inputs import TableOrFiles, study_data
from creditrs.studies.engine.moves import move_shares
from creditrs.studies.engine.parallel import StudyProgress, Task
from creditrs.studies.engine.runner import FoldResults, run_study
from creditrs.studies.engine.sample import Sample
from creditrs.studies.engine.signs import chosen_signs, for_inputs, unsigned_splits
from creditrs.studies.engine.splits import Fold
from creditrs.studies.result import StudyResult

MODELS: dict[str, type[ChangeClassifier]] = {
    "forest": ForestChangeModel,
    "svm": SVMChangeModel,
    "no-change": NoChangeModel,
    "migration": MigrationModel,
    "recommended": ChangeModel,
}
_TREES, _QUICK_TREES = 200, 60
# The rough cost a row of a fold's five models, and of the one that is fitted on all rows.
_FOLD_COST, _FINAL_COST = 20, 10


def change_study(
    frame: TableOrFiles,
    rating: str | None = None,
    *,
    firm: str | None = None,
    date: str | None = None,
    ratings: TableOrFiles | None = None,
    panel: Mapping[str, Any] | None = None,
    horizon: int = 12,
    scale: Sequence[Any] | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    day_first: bool | None = None,
    by: str | None = None,
    model: str = "recommended",
    monotonic: Monotonic = "auto",
    quick: bool = False,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    random_state: int | None = 0,
    progress: StudyProgress | None = None,
) -> StudyResult:
    """Predict downgrade, no change or upgrade, and list the firms most at risk.

    A forest, an SVM and `ChangeModel` are tested on later dates, against no change and against
    the migration matrix alone. Models train only on outcomes that were known before the test.

    Parameters
    ----------
    frame : DataFrame or path
        One row a firm and date, and agency if there are several.
    rating, firm, date : str
        The columns of the rating in force, the firm and the date. With `ratings` they may be
        left to be found by the files' layout.
    horizon : int
        Months ahead.
    model : {"recommended", "forest", "svm", "migration", "no-change"}
        The model to fit on all rows, which ranks the watchlist.
    monotonic : "auto", dict or None, default="auto"
        The signs of the recommended model, as in `ChangeModel`. The other models have none.
    ratings, panel, scale, drop, keep, day_first, by, quick
        As in `rating_study`.
    n_jobs, scheduler, random_state, progress
        Likewise.

    Returns
    -------
    StudyResult
        With a `watchlist` and a `migration` matrix. ``details["unwatched"]`` has the ``firm, date,
        rating`` of each firm that is not on the watchlist, and the ``reason``.
    """
    check_choice("model", model, list(MODELS))
    horizon, seed = check_count("horizon", horizon), draw_seed(random_state)
    if ratings is None and (firm is None or date is None):
        raise InputError("A change study follows firms over time. Name the firm and date columns.")
    data, groups, settings, table = study_data(
        frame,
        ChangeTarget(rating, horizon, scale),
        firm=firm,
        date=date,
        by=by,
        ratings=ratings,
        panel=panel,
        drop=drop,
        keep=keep,
        day_first=day_first,
    )
    # From the whole table: a column of agencies that is no input still keeps them apart.
    agency = agency_column(table, [data.firm, data.date, data.target.name])
    assert data.changes is not None
    watch = Watch.of(data, data.changes, agency, horizon)
    settings |= {"horizon": horizon, "agency": agency, "model": model, "quick": quick, "seed": seed}
    settings["monotonic"] = chosen_signs(monotonic, data.inputs)
    return run_study(
        CHANGE,
        data,
        partial(_plan, settings, data.changes, watch),
        settings,
        by=groups,
        n_jobs=n_jobs,
        scheduler=scheduler,
        progress=progress,
    )


@dataclass(frozen=True)
class _Recipe:
    """The arguments that all change models share, and the signs of the recommended one."""

    arguments: dict[str, Any]
    monotonic: Monotonic
    unsigned_splits: list[str]

    def build(self, name: str) -> ChangeClassifier:
        if name == UNSIGNED:
            return ChangeModel(**self.arguments, monotonic=None)
        signs: dict[str, Any] = {"monotonic": self.monotonic} if name == "recommended" else {}
        return MODELS[name](**self.arguments, **signs)

    def fit(
        self, models: Sequence[ChangeClassifier], sample: Sample, rows: np.ndarray, cut: Any = None
    ) -> None:
        """Learn the changes of `rows`. Their firms' other rows before `cut` serve as history."""
        data = sample.data
        labelled = np.zeros(len(data.frame), dtype=bool)
        labelled[rows] = True
        seen = np.isin(sample.firms, sample.firms[rows])
        if cut is not None:
            seen &= (data.frame[data.date] < cut).to_numpy()
        fit_together(models, data.frame[seen], data.target.where(labelled)[seen])

    def trial(self, sample: Sample, fold: Fold) -> FoldResult:
        """Fit every model on the fold's training rows, and answer for its test rows."""
        names = [*MODELS, UNSIGNED] if fold.split in self.unsigned_splits else [*MODELS]
        models = [self.build(name).on_trial() for name in names]
        self.fit(models, sample, fold.train, fold.cut)
        frame, wanted = sample.with_history(fold.test)
        chances = probabilities_together(models, models[0].read_rows(frame), wanted)
        answers = zip(names, models, chances, strict=True)
        forecasts = {name: Answers(model.choose(p), p) for name, model, p in answers}
        for name, columns in classic_inputs(sample.data).items():
            shares = chances_by_score(sample, columns[-1], fold)
            forecasts[name] = Answers(shares.argmax(axis=1), shares)
        return FoldResult(forecasts)

    def final(self, name: str, sample: Sample) -> ChangeClassifier:
        """Fit one model on all rows."""
        model = self.build(name)
        self.fit([model], sample, np.arange(len(sample.firms)))
        return model


def _plan(settings: dict[str, Any], changes: pd.DataFrame, watch: Watch, data: Dataset) -> Plan:
    rating, horizon, changes = data.target.name, settings["horizon"], changes.loc[data.frame.index]
    change = changes["change"]
    reasons = changes["reason"].value_counts()
    unknown = "; ".join(f"{reason} ({count:,})" for reason, count in reasons.items() if count)
    if change.nunique() < 2:
        raise InputError(
            f"There is nothing to learn: of {len(change):,} rows, {change.count():,} have a known "
            f"outcome {horizon} months later, and no two outcomes differ. Use a longer history, "
            f"or another horizon (`horizon`). Unknown: {unknown or 'none'}."
        )
    frame = data.frame.copy(deep=False)
    frame[rating] = data.target
    sample = Sample.of(replace(data, frame=frame, label_dates=changes["known_on"]), change)
    folds, notes = sample.folds(settings["seed"], ("later_dates", "new_firms_later_dates"))
    if unknown:
        notes.append(
            f"{change.isna().sum():,} rows have no known outcome, and serve only as history and "
            f"for the watchlist: {unknown}."
        )
    arguments = {name: settings[name] for name in ("firm", "date", "horizon", "scale")}
    monotonic = for_inputs(settings["monotonic"], data)
    recipe = _Recipe(
        arguments
        | {
            "rating": rating,
            "agency": settings["agency"] if settings["agency"] in data.inputs else None,
            "n_estimators": _QUICK_TREES if settings["quick"] else _TREES,
            "random_state": settings["seed"],
        },
        monotonic,
        unsigned_splits(monotonic, sample, folds),
    )
    contenders = [Contender(recipe.trial, _FOLD_COST * len(frame))]
    final = {
        "model": Task(partial(recipe.final, settings["model"], sample), _FINAL_COST * len(frame))
    }
    finish = partial(_finish, sample, rating, changes.loc[sample.data.frame.index], watch)
    return Plan(sample, folds, contenders, final, finish, notes)


def _finish(
    sample: Sample,
    rating: str,
    changes: pd.DataFrame,
    watch: Watch,
    outcomes: FoldResults,
    final: dict[str, Any],
) -> dict[str, Any]:
    watchlist, unwatched = watch.lists(sample, final["model"])
    return {
        "watchlist": watchlist,
        "details": {"unwatched": unwatched},
        "notes": unwatched_note(unwatched),
        "migration": _migration(sample.data.frame[rating], changes["next_rating"]),
    }


def _migration(now: pd.Series, later: pd.Series) -> pd.DataFrame:
    grades, known = now.cat.categories, later.notna().to_numpy()
    pairs = tuple(each.cat.codes.to_numpy()[known] for each in (now, later))
    counts = np.zeros((len(grades), len(grades)), dtype=int)
    np.add.at(counts, pairs, 1)
    seen = counts.any(axis=0) | counts.any(axis=1)
    return move_shares(counts[:, seen], list(map(str, grades)), list(map(str, grades[seen])))
