"""`creditrs demo`."""

from pathlib import Path
from typing import Any

import click

from creditrs.cli import options
from creditrs.cli.commands.distress import distress
from creditrs.cli.commands.rate import rate
from creditrs.cli.console import say
from creditrs.cli.outputs import check_study_folder, writable
from creditrs.cli.study import study_table

_STRESS = {"ebitda": -0.2, "interest": 0.3}
_TRAINING_FIRMS, _NEW_FIRMS, _YEARS = 250, 12, 6


@click.command()
@options.together(options.folder, options.seed, options.jobs)
def demo(folder: Path, **given: Any) -> None:
    """Go from simulated statements to models and memos.

    It needs no file and no network. It writes two studies, to DIR/rate and DIR/distress, the
    statements of some unrated firms to DIR/new-firms.csv, and their memos to DIR/memos.html.
    """
    from creditrs import datasets, write_memos
    from creditrs.reading.table import Table
    from creditrs.report.spreadsheets import write_table

    check_study_folder(folder / "rate", "rating")
    check_study_folder(folder / "distress", "distress")
    new_file, memos = writable([folder / "new-firms.csv", folder / "memos.html"], [])
    shared: dict[str, Any] = options.given(given) | {"firm": "firm", "quick": True}
    seed = shared.get("random_state", 0)
    statements = datasets.make_statements(_TRAINING_FIRMS + _NEW_FIRMS, _YEARS, random_state=seed)
    # The new firms are some that still file. Nobody has rated them, and no study sees them.
    still_filing = statements["firm"][statements["period_end"] == statements["period_end"].max()]
    is_new = statements["firm"].isin(still_filing.tail(_NEW_FIRMS))
    rated = Table(statements[~is_new].drop(columns="defaulted"), "Simulated statements")
    new = Table(statements[is_new].drop(columns=["rating", "defaulted"]), "Simulated new firms")
    sample = Table(datasets.make_distress_sample(random_state=seed), "Simulated sample")

    say("The demo's firms and figures are simulated.")
    roles = {"rating": "rating", "date": "period_end"}
    model = study_table("rating", rated, folder / "rate", rate, **roles, **shared).model
    say("")
    roles = {"target": "distressed", "date": "date"}
    study_table("distress", sample, folder / "distress", distress, **roles, **shared)
    say("")
    write_table(new.frame, new_file)
    write_memos(model, new, memos, _STRESS)
    say(f"The rating model graded the {_NEW_FIRMS} unrated firms of {new_file}, also under stress.")
    say(f"Memos: {memos}")
