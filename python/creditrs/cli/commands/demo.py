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
    statements of some unrated firms to DIR/new-firms.csv, and their memos to DIR/memos.html. One
    of those firms is failing, so that its grade is capped, and one is too small to be rated.
    """
    from creditrs import datasets, score_table, write_memos
    from creditrs.datasets.statements import with_hard_cases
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
    applicants = with_hard_cases(statements[is_new].drop(columns=["rating", "defaulted"]))
    new = Table(applicants, "Simulated new firms")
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
    latest = score_table(model, new, reasons=0).drop_duplicates("firm", keep="last")
    for firm in latest[latest["limit"] != ""].itertuples():
        capped = f"{firm.notch}, though the model gives {firm.model_notch}. "
        say(f"{firm.firm}: {capped if firm.pd > 0 else ''}{firm.limit}", "  ")
    say(f"Memos: {memos}")
