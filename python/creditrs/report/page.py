"""The HTML report: a study's tables and charts, handed to the templates."""

from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from creditrs.report import charts, wording
from creditrs.report.charts.canvas import WIDTH, to_svg
from creditrs.report.findings import summarize
from creditrs.report.folder import REPORT, group_folders
from creditrs.report.scores import Scores
from creditrs.studies import diagnostics
from creditrs.studies.engine.result import StudyResult

_EXAMPLES = 5


def render(result: StudyResult, embedded: bool = False) -> str:
    """Return a study's report as HTML that loads nothing and runs no script.

    Parameters
    ----------
    result : StudyResult
    embedded : bool
        Return a fragment for a notebook or another page, in place of a whole document.
    """
    links = {name: f"{folder}/{REPORT}" for name, folder in group_folders(result.groups).items()}
    return (
        _environment()
        .get_template("report.html" if embedded else "document.html")
        .render(
            result=result,
            scores=None if result.groups else Scores(result),
            embedded=embedded,
            links=links,
            left_out=_left_out(result.excluded),
            rows_left_out=int((result.excluded["kind"] == "row").sum()),
        )
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("creditrs.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        charts=charts,
        diagnostics=diagnostics,
        w=wording,
        Scores=Scores,
        summarize=summarize,
        to_svg=to_svg,
        WIDTH=WIDTH,
    )
    return environment


def _left_out(excluded: pd.DataFrame) -> list[dict[str, Any]]:
    """Gather what was left out by reason, the commonest first. A few rows stand for the rest."""
    groups = excluded.groupby(["kind", "reason"], sort=False, observed=True)["name"]
    sizes = groups.size().sort_values(ascending=False, kind="stable")
    records = []
    for kind, limit, examples in (("column", 100, 100), ("row", 30, _EXAMPLES)):
        of_kind = sizes[sizes.index.get_level_values("kind") == kind]
        for key, count in of_kind.head(limit).items():
            names = ", ".join(map(str, groups.get_group(key).head(examples)))
            more = f" and {count - examples:,} more" if count > examples else ""
            records.append({"kind": kind, "reason": key[1], "count": count, "names": names + more})
        if rest := of_kind.iloc[limit:].sum():
            records.append({"kind": kind, "reason": "other reasons", "count": rest, "names": ""})
    return records
