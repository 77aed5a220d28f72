"""The file of memos."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from creditrs import _core
from creditrs.atomic import replacing
from creditrs.errors import InputError, Spelling, as_written, setting
from creditrs.models.scoring.assessment import Assessment, assess
from creditrs.report.memos import figures
from creditrs.report.memos.portfolio import PortfolioSummary
from creditrs.report.page import environment

# More pages than this are no longer read, and a browser is slow to print them.
MAX_FIRMS = 500


def write_memos(
    model: Any,
    table: Any,
    path: str | PathLike[str],
    shocks: Mapping[Any, float | str] | None = None,
    master_scale: Any = None,
    **options: Any,
) -> None:
    """Write a summary of a portfolio, and then one printed page for each firm's latest figures.

    The result is one HTML file that loads nothing and runs no script.

    Parameters
    ----------
    model, table, shocks, master_scale, **options
        As in `score_table`, ``overrides`` included. Above 500 firms, choose some with ``only``.
    path : str or path
        The file to write.
    """
    save_memos(assess(model, table, shocks, master_scale, **options), Path(path))


def save_memos(
    assessment: Assessment, path: Path, model_name: str = "", spell: Spelling = as_written
) -> None:
    """Write the memos of an assessment. `model_name` tells readers which model file gave them."""
    count = len(assessment.latest)
    if count > MAX_FIRMS:
        example = assessment.firm_labels[0][-1]
        raise InputError(
            f"The table has {count:,} firms, and one file takes memos for {MAX_FIRMS}. Choose the "
            f"firms with `only`, as in {setting('only', [example])}, or write a table of scores."
        )
    page = (
        environment(__package__)
        .get_template("memos.html")
        .render(
            portfolio=PortfolioSummary(assessment, model_name),
            f=figures,
            spell=spell,
            version=_core.__version__,
        )
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
