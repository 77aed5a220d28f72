"""The migration study: how often ratings moved, and how often each grade defaulted."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from creditrs.data.excluded import skipped_rows
from creditrs.data.panel import DAYS_A_MONTH
from creditrs.data.ratings.spells import read_history
from creditrs.data.spec.record import SpecOrFile
from creditrs.errors import InputError, setting
from creditrs.parameters import check_count, draw_seed
from creditrs.reading.dates import check_months
from creditrs.studies.engine.inputs import TableOrFiles, described_panel, with_panel
from creditrs.studies.engine.parallel import StudyProgress
from creditrs.studies.engine.runner import recorded
from creditrs.studies.migration.cohorts import Cohorts
from creditrs.studies.migration.kind import MIGRATION
from creditrs.studies.migration.paths import Paths
from creditrs.studies.migration.tables import migration_tables
from creditrs.studies.result import StudyResult
from creditrs.threads import one_blas_thread

# The resamples of a matrix grow with the square of this.
MAX_GRADES = 50
_HORIZON = 12


def migration_study(
    frame: TableOrFiles,
    rating: str | None = None,
    *,
    firm: str | None = None,
    date: str | None = None,
    horizon: int | None = None,
    panel: Mapping[str, Any] | None = None,
    scale: Sequence[Any] | None = None,
    random_state: int | None = 0,
    progress: StudyProgress | None = None,
    spec: SpecOrFile | None = None,
    **options: Any,
) -> StudyResult:
    """Measure how ratings moved, from a history of them. No ratios are needed.

    A rating stays in force until the firm's next action, its withdrawal or the end of the file.
    Each agency's ratings are followed apart, and then counted together.

    Parameters
    ----------
    frame : DataFrame, path or a list of them
        The history, in any layout that `build_panel` reads.
    rating, firm, date : str, optional
        Its columns, found by their names or values if not given.
    horizon : int, optional
        The months that the matrices span: 12 by default.
    panel : mapping, optional
        The one `agency` to follow, FISD's `issues`, and the options of reading files.
    scale : sequence, optional
        The grades of an internal scale, best first. A last grade named ``D`` is default.
    random_state, progress, spec, **options
        As in `rating_study`.

    Returns
    -------
    StudyResult
        `migration` is the cohort matrix: ``from, rows``, a share for each grade, ``D`` and
        ``withdrawn``. `details` holds ``duration``, the matrix of the duration method;
        ``intervals`` for the cells of both; ``default_rates`` (``grade, years, rate, low, high``);
        ``cohorts``, one row a year; and, if any firm defaulted, a ``master_scale`` for scoring,
        with ``pd_3y`` and ``pd_5y`` if the history is long enough.
    """
    seed = draw_seed(random_state)
    named = {"rating": rating, "firm": firm, "date": date, "horizon": horizon, "scale": scale}
    options = with_panel(named | {"spec": spec} | options, panel)
    history = read_history(frame, **options)
    horizon = history.spec.facts().get("horizon", _HORIZON)
    check_months(horizon=check_count("horizon", horizon))
    spells, table = history.spells, history.table
    column = history.spec.ratings.rating or "the agencies' columns"
    if not spells["status"].eq("rated").any():
        raise InputError(f"No firm in {column!r} has a rating short of default.")
    if (step := history.spec.ratings.snapshot_months or 0) and horizon % step:
        raise InputError(
            f"The ratings are snapshots {step} months apart, and do not show where a firm stood "
            f"after {horizon}. Pass {setting('horizon', horizon + -horizon % step)}."
        )
    paths = Paths.of(spells, step)
    if len(paths.grades) > MAX_GRADES:
        raise InputError(
            f"The history has {len(paths.grades)} grades; the limit is {MAX_GRADES}. Group them."
        )
    if progress:
        progress("Counting", 0, 1)
    cohorts = Cohorts.of(paths, horizon, every=12 if history.is_dated else step)
    if not (cohorts.ends >= 0).any():
        months = int(pd.Timedelta(paths.ends.max() - paths.changes.dates.min()).days / DAYS_A_MONTH)
        shorter = f", or pass {setting('horizon', months)}" if 0 < months < horizon else ""
        raise InputError(
            f"No firm can be followed for {horizon} months: the history spans {months}. "
            f"Add earlier or later ratings{shorter}."
        )
    with one_blas_thread():
        tables = migration_tables(paths, cohorts, horizon, seed)

    excluded = skipped_rows(table)
    settings = {
        "file": table.name,
        "target": column,
        "firm": table.firm,
        "date": table.date,
        "agencies": sorted(spells["agency"].dropna().unique()),
        "rows": len(table.frame) + len(excluded),
        "defaults": int(spells["status"].eq("default").sum()),
        "unreadable": int(spells["status"].eq("unreadable").sum()),
        "firms": paths.firms.max() + 1,
        "first_date": spells["date"].min().date(),
        "last_date": spells["until"].max().date(),
        "horizon": horizon,
        "panel": described_panel(panel),
        "scale": scale,
        "seed": seed,
    }
    return StudyResult(
        record=MIGRATION,
        settings=recorded(settings),
        spec=history.spec,
        notes=table.notes,
        excluded=excluded,
        classes=paths.grades,
        details=tables,
    )
