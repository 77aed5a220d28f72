"""The distress study: the models of Tong and Li (2015) beside challengers, on unseen firms."""

from collections.abc import Mapping, Sequence
from typing import Any

from creditrs.data.outcomes import DistressTarget
from creditrs.data.spec.record import SpecOrFile
from creditrs.models.distress.base import check_decision
from creditrs.models.features.signs import Monotonic
from creditrs.parameters import check_choice, check_count, draw_seed
from creditrs.studies.distress.design import CONTENDERS, DistressDesign
from creditrs.studies.engine.design import savable
from creditrs.studies.engine.inputs import TableOrFiles, study_data
from creditrs.studies.engine.parallel import StudyProgress
from creditrs.studies.engine.rivals import Rivals, rival_contenders
from creditrs.studies.engine.runner import run_study
from creditrs.studies.result import StudyResult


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
    rivals: Rivals = None,
    monotonic: Monotonic = "auto",
    quick: bool = False,
    panel: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    random_state: Any = 0,
    progress: StudyProgress | None = None,
    spec: SpecOrFile | None = None,
    **options: Any,
) -> StudyResult:
    """Fit a model of failure, and test it on firms that it has not seen.

    `DistressModel` is compared with a scorecard, with baselines, and with the paper's Isomap-RVM,
    Isomap-SVM and PCA-RVM.

    Parameters
    ----------
    frame : DataFrame, path or a list of them
        Statements or ratios, with one row a firm, or one a firm and date.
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
    model : str, default="recommended"
        The model to fit on all rows: "isomap-rvm", "isomap-svm", "pca-rvm", "rvm", "logistic",
        "forest", "scorecard" or "recommended".
    monotonic : "auto", dict or None, default="auto"
        The signs of the recommended model, as in `DistressModel`. The other models have none.
    quick : bool, default=False
        Fewer generations, trees and rows for the kernel models.
    drop, keep, by, panel, rivals
        As in `rating_study`.
    n_jobs, scheduler, random_state, progress, spec, **options
        Likewise.

    Returns
    -------
    StudyResult
        Its `details` are:

        - ``tuning``: ``split, fold, model, dimensions, vectors, width, gamma, C, cutoff``.
        - ``models``: the same for each model, as medians over the first split's folds.
        - ``residual_variance``: Isomap's ``dimensions, residual_variance, chosen``, on up to
          2,000 rows.
        - ``embedding``: ``row, x, y, actual``, its first two dimensions.
        - ``time_to_event``: ``split, model, year, events, auc, low, high``, the AUC of the events
          of each year ahead against all healthy rows, if they fall in several years.
        - ``blend``: ``part, share``, if the fitted model is the recommended one.
    """
    check_choice("model", model, savable(CONTENDERS))
    entered = rival_contenders(rivals, CONTENDERS)
    if cost_ratio is None:
        cost_ratio = 1.0 if as_published else "balanced"
    check_decision(base_rate, cost_ratio)
    match_ratio, seed = check_count("match_ratio", match_ratio), draw_seed(random_state)
    data, settings = study_data(
        frame,
        DistressTarget(target, horizon, distressed, healthy, min_horizon),
        firm=firm,
        date=date,
        by=by,
        panel=panel,
        drop=drop,
        keep=keep,
        monotonic=monotonic,
        spec=spec,
        match=match,
        **options,
    )
    settings |= {"distressed": data.distressed, "match_ratio": match_ratio, "base_rate": base_rate}
    settings |= {"cost_ratio": cost_ratio, "as_published": as_published}
    settings |= {"model": model, "quick": quick, "seed": seed}
    return run_study(DistressDesign, data, settings, entered, n_jobs, scheduler, progress)
