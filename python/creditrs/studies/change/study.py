"""The change study: predict downgrades, test on later dates, and rank the firms at risk."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from creditrs.credit.agencies import agency_column
from creditrs.data.labels import ChangeTarget
from creditrs.data.spec.record import SpecOrFile
from creditrs.models.features.signs import Monotonic
from creditrs.parameters import check_choice, check_count, draw_seed
from creditrs.studies.change.design import CONTENDERS, ChangeDesign
from creditrs.studies.change.watchlist import Watch
from creditrs.studies.engine.design import savable
from creditrs.studies.engine.inputs import TableOrFiles, study_data
from creditrs.studies.engine.parallel import StudyProgress
from creditrs.studies.engine.rivals import Rivals, rival_contenders
from creditrs.studies.engine.runner import run_study
from creditrs.studies.result import StudyResult


def change_study(
    frame: TableOrFiles,
    rating: str | None = None,
    *,
    firm: str | None = None,
    date: str | None = None,
    ratings: TableOrFiles | None = None,
    panel: Mapping[str, Any] | None = None,
    horizon: int | None = None,
    scale: Sequence[Any] | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    by: str | None = None,
    model: str = "recommended",
    rivals: Rivals = None,
    monotonic: Monotonic = "auto",
    quick: bool = False,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    random_state: int | None = 0,
    progress: StudyProgress | None = None,
    spec: SpecOrFile | None = None,
    **options: Any,
) -> StudyResult:
    """Predict downgrade, no change or upgrade, and list the firms most at risk.

    `ChangeModel`, a forest and an SVM are tested on later dates, against no change, the migration
    matrix and the share's return. Models train only on outcomes that were known before the test.
    Pass share prices as ``panel={"prices": ...}``: ratios alone say little of a change.

    Parameters
    ----------
    frame : DataFrame or path
        One row a firm and date, and agency if there are several. With prices, a history of ratings
        will do.
    rating, firm, date : str
        The columns of the rating in force, the firm and the date. With `ratings` they may be
        left to be found by the files' layout.
    horizon : int, optional
        Months ahead, by default 12.
    model : {"recommended", "forest", "svm", "migration", "no-change"}
        The model to fit on all rows, which ranks the watchlist.
    monotonic : "auto", dict or None, default="auto"
        The signs of the recommended model, as in `ChangeModel`. The other models have none.
    ratings, panel, scale, drop, keep, by, quick, rivals
        As in `rating_study`.
    n_jobs, scheduler, random_state, progress, spec, **options
        Likewise.

    Returns
    -------
    StudyResult
        With a `watchlist` and a `migration` matrix. ``details["unwatched"]`` has the ``firm, date,
        rating`` of each firm that is not on the watchlist, and the ``reason``.
    """
    check_choice("model", model, savable(CONTENDERS))
    entered = rival_contenders(rivals, CONTENDERS)
    horizon = horizon if horizon is None else check_count("horizon", horizon)
    data, settings = study_data(
        frame,
        ChangeTarget(rating, horizon, scale),
        firm=firm,
        date=date,
        by=by,
        panel=panel,
        drop=drop,
        keep=keep,
        monotonic=monotonic,
        spec=spec,
        ratings=ratings,
        **options,
    )
    # From the whole table: a column of agencies that is no input still keeps them apart.
    agency = agency_column(data.table, [data.firm, data.date, data.target.name])
    assert data.changes is not None
    watch = Watch.of(data, data.changes, agency, settings["horizon"])
    settings |= {"agency": agency, "model": model, "quick": quick, "seed": draw_seed(random_state)}
    return run_study(
        partial(ChangeDesign, watch), data, settings, entered, n_jobs, scheduler, progress
    )
