"""The distress study: the models of Tong and Li (2015) beside challengers, on unseen firms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from creditrs.data.dataset import Dataset
from creditrs.data.outcomes import DistressTarget
from creditrs.judge.answers import Answers
from creditrs.models.distress.base import DistressClassifier, check_decision, fit_together
from creditrs.models.distress.baselines import ForestDistressModel, LogisticDistressModel
from creditrs.models.distress.kernel import KernelDistressModel
from creditrs.models.distress.model import DistressModel
from creditrs.models.features.signs import Monotonic
from creditrs.parameters import check_choice, check_count, draw_seed
from creditrs.reading.headers import named_column
from creditrs.report.study import UNSIGNED
from creditrs.studies.distress import tables
from creditrs.studies.distress.design import matched, published_split
from creditrs.studies.distress.kind import DISTRESS
from creditrs.studies.engine.classic import classic_inputs
from creditrs.studies.engine.evaluation import Contender, FoldResult, Plan
from creditrs.studies.engine.inputs import TableOrFiles, study_data
from creditrs.studies.engine.parallel import StudyProgress, Task
from creditrs.studies.engine.runner import run_study
from creditrs.studies.engine.sample import Sample
from creditrs.studies.engine.signs import chosen_signs, for_inputs, unsigned_splits
from creditrs.studies.engine.splits import SPLITS, Fold
from creditrs.studies.result import StudyResult

_KERNEL_MODELS = {
    "isomap-rvm": ("isomap", "rvm"),
    "isomap-svm": ("isomap", "svm"),
    "pca-rvm": ("pca", "rvm"),
    "rvm": (None, "rvm"),
}
_OTHER_MODELS = {
    "logistic": LogisticDistressModel,
    "forest": ForestDistressModel,
    "recommended": DistressModel,
}
MODELS = (*_KERNEL_MODELS, *_OTHER_MODELS)
# The rough cost of a fold's seven models, beside the one that is fitted on all rows.
_FOLD_COST, _FINAL_COST = 10.0, 3.0


def distress_study(
    frame: TableOrFiles,
    target: str | None = None,
    *,
    distressed: object = None,
    healthy: object = None,
    firm: str | None = None,
    date: str | None = None,
    horizon: int | None = None,
    min_horizon: int | None = None,
    match: str | None = None,
    match_ratio: int = 3,
    base_rate: float | None = None,
    cost_ratio: float | str | None = None,
    as_published: bool = False,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    by: str | None = None,
    model: str = "recommended",
    monotonic: Monotonic = "auto",
    quick: bool = False,
    day_first: bool | None = None,
    panel: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    random_state: Any = 0,
    progress: StudyProgress | None = None,
) -> StudyResult:
    """Compare Isomap-RVM, Isomap-SVM, PCA-RVM and challengers, and fit one on all rows.

    Parameters
    ----------
    frame : DataFrame or path
    target : str, optional
        A column of statuses or numbers, of special-treatment names, or of dates of distress.
        Leave it out if `frame` lists one file of failed firms and one of healthy ones.
    distressed : value or list, optional
        What means distress: one value, several, or a threshold such as ``"<=0"``. By default the
        words of the values or the header tell, or else a clear minority.
    healthy : value or list, optional
        What means health, where that does not follow. Rows with other values are left out.
    firm, date : str, optional
        Without `firm`, a column with a usual name is taken if its values repeat.
    horizon : int, optional
        Predict this many months ahead. For names and dates it is 24 by default, as published.
    min_horizon : int, optional
        Leave out rows whose firm fails within this many months. With a horizon of 24, 12 predicts
        the second year alone.
    match : str, optional
        An industry column. Keep each distressed firm's first such row, and `match_ratio` firms of
        the same industry and year that were never distressed.
    match_ratio : int, default=3
    base_rate : float, optional
        The share of distress among the firms that the saved model will score. With `match` it is
        by default the share before matching. Held-out probabilities stay at the sample's rate.
    cost_ratio : float or "balanced", optional
        The cost of a missed distress over that of a false alarm, which sets the cut-off. The
        default, "balanced", weighs the two error rates alike; as published it is 1.
    as_published : bool, default=False
        Min-max scaling and embedding of training and test rows together, for the kernel models,
        and one stratified 69/31 split of the rows.
    drop, keep : sequence of str
        Columns to leave out, and to use even if they look like identifiers or leaks.
    by : str, optional
        One study for each value of this column.
    model : str, default="recommended"
        The model to fit on all rows: "isomap-rvm", "isomap-svm", "pca-rvm", "rvm", "logistic",
        "forest" or "recommended".
    monotonic : "auto", dict or None, default="auto"
        The signs of the recommended model, as in `DistressModel`. The other models have none.
    quick : bool, default=False
        Fewer generations, trees and rows for the kernel models.
    day_first : bool, optional
        How to read dates such as 03/04/2015.
    panel : dict, optional
        Further options for reading the file, such as ``sheet``, ``encoding`` and ``market``.
    n_jobs : int, optional
        Cores; all by default. The result does not depend on it.
    scheduler : str, optional
        The address of a Dask scheduler.
    random_state : int, default=0
    progress : callable, optional
        Called as ``progress(description, done, total)``.

    Returns
    -------
    StudyResult
        Its `details` are:

        - ``tuning``: ``split, fold, model, dimensions, vectors, width, gamma, C, cutoff``.
        - ``models``: the same for each model, as medians over the first split's folds.
        - ``residual_variance``: Isomap's ``dimensions, residual_variance, chosen``, on all rows.
        - ``embedding``: ``row, x, y, actual``, its first two dimensions.
        - ``time_to_event``: ``split, model, year, events, auc, low, high``, the AUC of the events
          of each year ahead against all healthy rows, if they fall in several years.
        - ``blend``: ``part, share``, if the fitted model is the recommended one.
    """
    check_choice("model", model, MODELS)
    if cost_ratio is None:
        cost_ratio = 1.0 if as_published else "balanced"
    check_decision(base_rate, cost_ratio)
    match_ratio, seed = check_count("match_ratio", match_ratio), draw_seed(random_state)
    data, groups, settings, table = study_data(
        frame,
        DistressTarget(target, horizon, distressed, healthy, min_horizon),
        firm=firm,
        date=date,
        by=by,
        panel=panel,
        day_first=day_first,
        drop=drop,
        keep=keep,
    )
    industry = (
        None if match is None else table[named_column(table.columns, match, "named by `match`")]
    )
    design = _Design(
        data.firm,
        data.date,
        base_rate,
        cost_ratio,
        as_published,
        quick,
        model,
        match_ratio,
        seed,
        chosen_signs(monotonic, data.inputs),
    )
    settings |= vars(design) | {"distressed": data.distressed, "match": match}
    plan = partial(_plan, design, industry)
    return run_study(
        DISTRESS,
        data,
        plan,
        settings,
        by=groups,
        n_jobs=n_jobs,
        scheduler=scheduler,
        progress=progress,
    )


@dataclass(frozen=True)
class _Design:
    firm: str | None
    date: str | None
    base_rate: float | None
    cost_ratio: float | str
    as_published: bool
    quick: bool
    model: str
    match_ratio: int
    seed: int
    monotonic: Monotonic

    def build(self, name: str) -> DistressClassifier:
        common = (self.firm, self.date, self.base_rate, self.seed)
        options: dict[str, Any] = {"cost_ratio": self.cost_ratio, "quick": self.quick}
        if name == UNSIGNED:
            return DistressModel(*common, monotonic=None, **options)
        if name == "recommended":
            options["monotonic"] = self.monotonic
        if name in _OTHER_MODELS:
            return _OTHER_MODELS[name](*common, **options)
        options["reduction"], options["machine"] = _KERNEL_MODELS[name]
        return KernelDistressModel(*common, as_published=self.as_published, **options)

    def fit(self, name: str, sample: Sample, rows: np.ndarray) -> Any:
        frame, target = sample.training(rows)
        return self.build(name).fit(frame, target.cat.codes.to_numpy())

    def run(self, unsigned: list[str], sample: Sample, fold: Fold) -> FoldResult:
        names = [*MODELS, UNSIGNED] if fold.split in unsigned else [*MODELS]
        frame, target = sample.training(fold.train)
        test = sample.data.frame.iloc[fold.test]
        models = [self.build(name).on_trial() for name in names]
        unlabelled = test if self.as_published else None
        fit_together(models, frame, target.cat.codes.to_numpy(), unlabelled)
        values, fitted = models[0].schema_.values(test), dict(zip(names, models, strict=True))
        forecasts = {name: _forecast(model, values) for name, model in fitted.items()}
        for name, columns in classic_inputs(sample.data).items():
            model = self.build("logistic").on_trial()
            model.fit(frame[columns], target.cat.codes.to_numpy())
            forecasts[name] = _forecast(model, model.schema_.values(test))
        return FoldResult(forecasts, [tables.tuning(name, model) for name, model in fitted.items()])


def _forecast(model: DistressClassifier, values: np.ndarray) -> Answers:
    scores = model.blend_(values) + model.shift_
    # The held-out rows have the sample's base rate, whatever the population's is.
    chance = expit(scores - model.shift_)
    predicted = (expit(scores) > model.cutoff_).astype(np.intp)
    return Answers(predicted, np.column_stack([1 - chance, chance]))


def _plan(design: _Design, industry: pd.Series | None, data: Dataset) -> Plan:
    if industry is not None:
        if design.base_rate is None and data.target.any():
            design = replace(design, base_rate=float(data.target.mean()))
        data = matched(data, industry, design.match_ratio, design.seed)
    classes = pd.Categorical.from_codes(data.target.astype(int), ["healthy", "distressed"], True)
    sample = Sample.of(data, pd.Series(classes, data.target.index, name=data.target.name))
    if design.as_published:
        folds, notes = published_split(sample, design.seed)
    else:
        # With one row a firm, a random split would only repeat the folds of firms.
        repeated = sample.firms.max() + 1 < len(sample.firms)
        folds, notes = sample.folds(design.seed, SPLITS if repeated else SPLITS[:-1])
    design = replace(design, monotonic=for_inputs(design.monotonic, data))
    unsigned = unsigned_splits(design.monotonic, sample, folds)
    everything = np.arange(len(sample.firms))
    final = {
        "model": Task(partial(design.fit, design.model, sample, everything), _FINAL_COST),
        "isomap": Task(partial(tables.isomap_tables, sample, design.as_published)),
    }
    contenders = [Contender(partial(design.run, unsigned), _FOLD_COST)]
    notes.append(tables.cutoff_note(design.cost_ratio, design.base_rate))
    return Plan(
        sample, folds, contenders, final, partial(tables.finish, sample, design.seed), notes
    )
