"""`creditrs export`."""

from pathlib import Path

import click

from creditrs.cli import options
from creditrs.cli.console import blaming, progress_bar, say
from creditrs.cli.options import option
from creditrs.cli.outputs import writable
from creditrs.errors import InputError


@click.command()
@click.argument("model", type=options.INPUT)
@option("--out FILE", "A .xlsx or a .sql file.", type=options.OUTPUT, required=True)
@options.master_scale
def export(model: Path, out: Path, master_scale: Path | None) -> None:
    """Write a scorecard as an Excel workbook or as SQL.

    MODEL is the model.creditrs of rate or distress with --model scorecard. Both exports give what
    predict gives for annual rows, each scored alone.
    """
    from creditrs.atomic import replacing
    from creditrs.export.calculation import Calculation
    from creditrs.export.sql import as_sql
    from creditrs.export.workbook import write_scorecard
    from creditrs.models.file.container import load

    if out.suffix.lower() not in (".xlsx", ".sql"):
        raise InputError(f"--out must name a .xlsx or a .sql file, and {out} is neither.")
    writable([out], [model, *filter(None, [master_scale])])
    with blaming(model):
        calculation = Calculation(load(model), master_scale)
    out.parent.mkdir(parents=True, exist_ok=True)
    with progress_bar("Exporting"), replacing(out) as draft:
        if out.suffix.lower() == ".sql":
            draft.write_text(as_sql(calculation), encoding="utf-8")
        else:
            write_scorecard(calculation, draft)
    say(f"Scorecard: {out}")
