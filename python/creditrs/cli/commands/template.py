"""`creditrs template`."""

from pathlib import Path

import click

from creditrs.cli import options
from creditrs.cli.console import say
from creditrs.cli.outputs import writable
from creditrs.errors import InputError


@click.command()
@click.option(
    "--out", type=options.OUTPUT, default="spread.xlsx", metavar="FILE", show_default=True,
    help="The workbook to write.",
)  # fmt: skip
def template(out: Path) -> None:
    """Write a blank spread to type statements into.

    It is an Excel sheet with the items' names, a unit, a currency and live checks that the balance
    sheet adds up. Copy the sheet for each firm. Every command that takes statements reads it.
    """
    from creditrs.data.statements.template import write_template

    if out.suffix.lower() != ".xlsx":
        raise InputError(
            f"--out must name an Excel file, such as spread.xlsx, and {out} is not one."
        )
    if out.exists():
        raise InputError(f"{out} exists, and may hold figures. Choose another --out, or delete it.")
    writable([out], [])
    out.parent.mkdir(parents=True, exist_ok=True)
    write_template(out)
    say(f"Spread: {out}. Fill it in, and give it to `creditrs ratios` or `creditrs predict`.")
