"""The validation study: judge a saved model, or anyone's PD, grade or score, as it stands."""

from collections.abc import Mapping, Sequence
from typing import Any

from creditrs.data.sources import as_list, side_files
from creditrs.data.spec.record import Spec, SpecOrFile
from creditrs.errors import InputError
from creditrs.parameters import draw_seed
from creditrs.reading.dates import check_months
from creditrs.reading.headers import kept_apart
from creditrs.runtime import thread_count, thread_limit
from creditrs.studies.engine.inputs import TableOrFiles, described, described_panel, with_panel
from creditrs.studies.engine.parallel import StudyProgress
from creditrs.studies.engine.runner import recorded
from creditrs.studies.result import StudyResult
from creditrs.studies.validation.examination import examine
from creditrs.studies.validation.kind import VALIDATION
from creditrs.studies.validation.portfolio import load_portfolio
from creditrs.studies.validation.request import Request
from creditrs.studies.validation.saved import open_model, own_grades
from creditrs.threads import one_blas_thread

Columns = str | Sequence[str] | None


def validation_study(
    frame: TableOrFiles,
    outcome: str | None = None,
    *,
    model: Any = None,
    pd: Columns = None,
    grade: Columns = None,
    score: Columns = None,
    firm: str | None = None,
    date: str | None = None,
    sector: str | None = None,
    count: str | None = None,
    ratings: TableOrFiles | None = None,
    panel: Mapping[str, Any] | None = None,
    horizon: int | None = None,
    distressed: Any = None,
    healthy: Any = None,
    scale: Sequence[Any] | None = None,
    master_scale: Any = None,
    correlation: float = 0.0,
    check_units: bool | None = None,
    limits: bool = True,
    n_jobs: int | None = None,
    random_state: int | None = 0,
    progress: StudyProgress | None = None,
    spec: SpecOrFile | None = None,
    **options: Any,
) -> StudyResult:
    """Test a model against the defaults that followed, or against an agency's ratings.

    Nothing is refitted. Give several models, PDs, grades or scores to compare them in pairs.

    Parameters
    ----------
    frame : DataFrame, path or a list of them
        One row a firm, or one a firm and date.
    outcome : str
        The column of default flags, dates of default, or actual ratings. With `ratings` it is a
        column of that file, and may be left to be found.
    model : fitted model, path or a list of them, optional
        Saved creditrs models. The rows that one was trained on are left out.
    pd, grade, score : str or list of str, optional
        Columns with another model's answers. The first `grade` groups the first `pd`, and so on;
        any further one is judged by itself. A score may run either way.
    firm, date, sector : str, optional
        Their columns, found by their usual names if not given. Each sector and each year is also
        tested apart.
    count : str, optional
        The column of borrowers that each row stands for. `outcome` then counts their defaults.
    ratings : DataFrame or path, optional
        A history of ratings. Each row's outcome is the rating in force when it became public.
    panel : mapping, optional
        Further options of that join and of reading files, as in `rating_study`.
    horizon : int, optional
        Take the outcome from this many months after each row. By default that is as far as a saved
        model looked in its study, and otherwise 12 for dates of default.
    distressed, healthy : optional
        The values of `outcome` that mean default, and those that do not.
    scale : sequence, optional
        The grades of an internal scale, best first.
    master_scale : path, DataFrame or dict, optional
        The PD of each grade, for a rating model or a `grade` that has no `pd` beside it.
    correlation : float
        The asset correlation that the binomial test allows for, such as 0.1.
    check_units : bool, optional
        False lets a saved model score a column that seems to be in another unit than in training.
    limits : bool, default=True
        False judges a saved rating model by its own grades, with no floor and no "not rated".
    n_jobs, random_state, progress, spec, **options
        As in `rating_study`.

    Returns
    -------
    StudyResult
        `metrics` and `comparisons` have ``all`` and each year as their ``split``. `details` holds
        ``tests`` (``test, group, statistic, p_value, verdict``), ``grades``, and where they apply
        ``years``, ``moves``, ``sectors``, ``paired``, ``development`` and ``drift``. With several
        models, each has a column ``model``.
    """
    named = {
        "outcome": outcome, "pd": pd, "grade": grade, "score": score, "firm": firm, "date": date,
        "sectors": sector, "horizon": horizon, "distressed": distressed, "healthy": healthy,
        "scale": scale, "ratings": ratings, "count": count, "spec": spec,
    }  # fmt: skip
    sides, facts = side_files(with_panel(named | options, panel))
    stated = Spec.stated(**facts)
    roles, scale = stated.roles, stated.ratings.scale or None
    check_months(horizon=roles.horizon)
    if not 0 <= correlation < 1:
        raise InputError(f"`correlation` must be at least 0 and below 1, not {correlation!r}.")
    opened = [open_model(each) for each in as_list(model)]
    names = kept_apart(name for name, _ in opened)
    models = {name: fitted for name, (_, fitted) in zip(names, opened, strict=True)}
    own_scales = map(own_grades, models.values())
    request = Request(
        outcome=roles.outcome or roles.target or stated.ratings.rating,
        models=models,
        pds=roles.pd,
        grades=roles.grade,
        scores=roles.score,
        sector=roles.sectors,
        count=roles.count,
        horizon=roles.horizon,
        distressed=roles.distressed,
        healthy=roles.healthy,
        scale=next(filter(None, [scale, *own_scales]), None),
        master_scale=master_scale,
        correlation=correlation,
        check_units=check_units,
        limits=limits,
    )
    if not (request.models or request.pds or request.grades or request.scores):
        raise InputError("There is nothing to judge. Pass `model`, `pd`, `grade` or `score`.")
    if request.count is not None and (request.models or as_list(sides.get("ratings"))):
        raise InputError(
            "`count` is for columns of PDs, grades or scores. Leave out `model` and `ratings`."
        )
    seed = draw_seed(random_state)
    with thread_limit(thread_count(n_jobs)), one_blas_thread():
        portfolio = load_portfolio(frame, request, sides | {"spec": stated}, seed)
        if progress:
            progress("Testing", 0, 1)
        tables = examine(portfolio)

    metrics, comparisons = tables.pop("metrics"), tables.pop("comparisons")
    settings = portfolio.settings | {
        "ratings": described(ratings),
        "panel": described_panel(panel),
        "scale": scale,
        "master_scale": described(master_scale),
        "correlation": correlation,
        "count": request.count,
        "limits": limits,
        "seed": seed,
    }
    return StudyResult(
        record=VALIDATION,
        settings=recorded(settings),
        spec=portfolio.spec,
        notes=portfolio.notes,
        excluded=portfolio.excluded,
        metrics=metrics,
        comparisons=comparisons,
        details=tables,
    )
