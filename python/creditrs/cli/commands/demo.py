"""`creditrs demo`."""

from pathlib import Path
from typing import Any

import click

from creditrs.cli import options
from creditrs.cli.commands.distress import distress
from creditrs.cli.commands.rate import rate
from creditrs.cli.console import say
from creditrs.cli.outputs import check_study_folder
from creditrs.cli.study import study_table


@click.command()
@options.together(options.folder, options.seed, options.jobs)
def demo(folder: Path, **given: Any) -> None:
    """Run rate and distress on simulated data.

    It needs no file and no network, and writes to DIR/rate and DIR/distress.
    """
    from creditrs.datasets import make_distress_sample, make_rating_panel
    from creditrs.reading.table import Table

    check_study_folder(folder / "rate", "rating")
    check_study_folder(folder / "distress", "distress")
    shared: dict[str, Any] = options.given(given) | {"firm": "firm", "date": "date", "quick": True}
    seed = shared.get("random_state", 0)
    panel = Table(make_rating_panel(150, 12, random_state=seed), "Simulated panel")
    sample = Table(make_distress_sample(random_state=seed), "Simulated sample")
    say("The demo's firms and figures are simulated.")
    study_table("rating", panel, folder / "rate", rate, rating="rating", **shared)
    say("")
    study_table("distress", sample, folder / "distress", distress, target="distressed", **shared)
