"""The rating study: select features, test on unseen firms and dates, and fit a model."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from creditrs.data.labels import RatingTarget
from creditrs.data.spec.record import SpecOrFile
from creditrs.models.features.signs import Monotonic
from creditrs.parameters import check_choice, check_count, draw_seed
from creditrs.studies.engine.design import savable
from creditrs.studies.engine.inputs import TableOrFiles, study_data
from creditrs.studies.engine.parallel import StudyProgress
from creditrs.studies.engine.rivals import Rivals, rival_contenders
from creditrs.studies.engine.runner import run_study
from creditrs.studies.rating.design import CONTENDERS, RatingDesign
from creditrs.studies.rating.selection import Effort
from creditrs.studies.result import StudyResult

_FULL = Effort(trees=500, fold_trees=200, recommended_trees=100, selection_trees=200, shuffles=200)
_QUICK = Effort(trees=100, fold_trees=100, recommended_trees=40, selection_trees=100, shuffles=19)
# With fewer, no p-value can reach 5%.
_MIN_SHUFFLES = 19


def rating_study(
    frame: TableOrFiles,
    rating: str | None = None,
    *,
    firm: str | None = None,
    date: str | None = None,
    ratings: TableOrFiles | None = None,
    panel: Mapping[str, Any] | None = None,
    horizon: int | None = None,
    classes: int | str | Sequence[Any] = 5,
    scale: Sequence[Any] | None = None,
    categories: Mapping[str, str] | None = None,
    monotonic: Monotonic = "auto",
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    by: str | None = None,
    model: str = "recommended",
    rivals: Rivals = None,
    limits: bool = True,
    as_published: bool = False,
    quick: bool = False,
    n_permutations: int | None = None,
    repeats: int = 1,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    random_state: int | None = 0,
    progress: StudyProgress | None = None,
    spec: SpecOrFile | None = None,
    **options: Any,
) -> StudyResult:
    """Fit a rating model, and test it on firms and dates that it has not seen.

    `RatingModel` is compared with a scorecard, with baselines, and with the paper's forest on all
    inputs and on four selections. Every fitted step, selection included, is redone in every fold.

    Parameters
    ----------
    frame : DataFrame, path or a list of them
        Statements or ratios, with one row a firm and date.
    rating : str
        The column of ratings: in `ratings` if that is given, else in `frame`.
    firm, date : str, optional
        Columns of `frame`. Without `firm` each row is its own firm, and without `date` there is
        no test on later dates.
    ratings : DataFrame or path, optional
        A history of ratings, joined to `frame` as by `build_panel`.
    panel : mapping, optional
        The side files `prices`, `market` and `issues`, and any key of a spec, such as `agency`,
        `lag`, `unit` or `sheet`.
    horizon : int, optional
        Predict the rating this many months ahead: by default 3 with `ratings`, and else 0.
    classes : int, "bands", "notches" or list
        A number of balanced groups, five letter bands, every notch, or each class's worst grade.
    scale : sequence, optional
        The grades of an internal scale, best first.
    categories : mapping, optional
        The category of each column that is not recognised by its name.
    monotonic : "auto", mapping or None, default="auto"
        The signs of ``recommended``. Each known ratio has its usual one. A mapping adjusts them:
        +1 where more of a column is never worse, -1 where it is never better, and 0 to free it.
        None gives no signs.
    drop, keep : sequence of str
        Columns to leave out, and columns to use although they look like identifiers or leaks.
    by : str, optional
        Run one study for each value of this column.
    model : str, default="recommended"
        The model to fit on all rows, such as ``"scorecard"``: any of ours that the study compares
        but ``last-rating`` and ``no-signs``.
    rivals : mapping, optional
        Scikit-learn classifiers or pipelines by name, to be tried in the same folds. Each gets
        the inputs as a frame or, if it refuses that, as numbers with any gaps filled.
    limits : bool, default=True
        Judge the grades that `score_table` would give, with a floor for weak firms and some firms
        not rated. False judges the models' own. The saved model keeps its limits either way.
    as_published : bool
        Select and grow forests as the paper does: bootstrap and shuffle rows, not firms, and drop
        only the inputs below the null's 95th percentile.
    quick : bool
        Use fewer trees and shuffles.
    n_permutations : int, optional
        Shuffles of the null test on all rows: 200, or 19 with `quick`. In the folds it takes
        39 at most.
    repeats : int
        Deal the firms into five folds this many times, and pool the predictions.
    n_jobs : int, optional
        Cores to use, by default all. The results do not depend on it.
    scheduler : str, optional
        The address of a Dask scheduler to run on.
    random_state : int or None
        The seed. None draws one, which the result's settings keep.
    progress : callable, optional
        Called as ``progress(description, done, total)``.
    spec : Spec or path, optional
        How to read the files, as `infer_spec` gives it. The other arguments overrule it.
    **options
        Further keys of a spec, such as `items`, `missing` or `day_first`.

    Returns
    -------
    StudyResult
    """
    check_choice("model", model, savable(CONTENDERS))
    entered = rival_contenders(rivals, CONTENDERS)
    effort = _QUICK if quick else _FULL
    if n_permutations is not None:
        shuffles = check_count("n_permutations", n_permutations, _MIN_SHUFFLES)
        effort = effort._replace(shuffles=shuffles)
    repeats, seed = check_count("repeats", repeats), draw_seed(random_state)
    data, settings = study_data(
        frame,
        RatingTarget(rating, horizon, scale),
        firm=firm,
        date=date,
        by=by,
        panel=panel,
        drop=drop,
        keep=keep,
        monotonic=monotonic,
        spec=spec,
        ratings=ratings,
        categories=categories,
        **options,
    )
    settings |= {"classes": classes, "model": model, "as_published": as_published, "quick": quick}
    settings |= {
        "n_permutations": effort.shuffles,
        "repeats": repeats,
        "limits": limits,
        "seed": seed,
    }
    return run_study(
        partial(RatingDesign, effort), data, settings, entered, n_jobs, scheduler, progress
    )
