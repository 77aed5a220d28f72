"""Options that several commands share.

Each is named as the argument of the function that it goes to. That name is all that passes it on,
and all that `creditrs.cli.flags` needs to spell it in messages.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(path_type=Path, readable=False)


def together(*decorators: Decorator) -> Decorator:
    """Apply options in the order written."""

    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Drop the options that were not given, so that the library's defaults apply."""
    return {name: value for name, value in options.items() if value not in (None, (), {})}


def comma_list(ctx: click.Context, param: click.Parameter, text: str | None) -> list[str] | None:
    """Read A,B,C."""
    return None if text is None else [part.strip() for part in text.split(",")]


def _pairs(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    pairs = [text.rpartition("=") for text in texts]
    for text, (name, _, value) in zip(texts, pairs, strict=True):
        if not (name and value):
            raise click.BadParameter(f"{text!r} should have the form {param.metavar}.")
    return {name: value for name, _, value in pairs}


def _signs(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    """Read COL=SIGN, or COL=RATIO for a column that holds a known ratio under another name."""
    signs: dict[str, Any] = _pairs(ctx, param, texts)
    for name, text in signs.items():
        if text in ("+1", "1", "-1", "0"):
            signs[name] = int(text)
        elif not any(map(str.isalpha, text)):
            raise click.BadParameter(f"the sign must be +1, -1 or 0, not {text!r}.")
    return signs


def _jobs(ctx: click.Context, param: click.Parameter, jobs: int | None) -> int | None:
    if jobs == 0:
        raise click.BadParameter("give 1 or more, or -1 for all cores.")
    return jobs


def column(flag: str, text: str, **settings: Any) -> Decorator:
    """Make an option that names a column."""
    return click.option(flag, metavar="COL", help=text, **settings)


def months(flag: str, text: str) -> Decorator:
    """Make an option that counts months."""
    return click.option(flag, type=click.IntRange(0, 1200), metavar="MONTHS", help=text)


def mapping(flag: str, name: str, form: str, text: str, parse: Any = _pairs) -> Decorator:
    """Make a repeatable NAME=VALUE option."""
    return click.option(
        flag, name, metavar=form, multiple=True, callback=parse, help=f"{text} Repeatable."
    )


def table_out(suffix: str) -> Decorator:
    """Make the option that says where a command writes its one table."""
    text = f"A .csv, .xlsx or .parquet file.  [default: FILE's name + -{suffix}.csv, here]"
    return click.option("--out", type=OUTPUT, metavar="FILE", help=text)


file = click.argument("file", type=INPUT)
# A folder holds SEC company facts.
files = click.argument(
    "files",
    type=click.Path(exists=True, path_type=Path),
    nargs=-1,
    required=True,
    metavar="FILE...",
)
rating = column("--rating", "The ratings: a column of --ratings if that is given, else of FILE.")
target = column("--target", "Marks distress: statuses, a number, ST names, or event dates.")
firm = column("--firm", "Identifies the firm, so that firms can be held out whole.")
date = column("--date", "The date of each row.")
jobs = click.option(
    "--jobs", "n_jobs", type=int, metavar="N", callback=_jobs, help="Cores to use.  [default: all]"
)
seed = click.option(
    "--seed",
    "random_state",
    type=click.IntRange(0, 2**32 - 1),
    metavar="N",
    help="The random seed.  [default: 0]",
)
folder = click.option(
    "--out",
    "folder",
    type=OUTPUT,
    metavar="DIR",
    default="out",
    show_default=True,
    help="The folder for the report, tables and model.",
)
as_published = click.option(
    "--as-published",
    is_flag=True,
    help="Follow the paper's procedure where our default departs from it.",
)

parsing = together(
    click.option(
        "--spec",
        type=INPUT,
        help="Read the files as this spec says, which inspect or a study wrote. Flags overrule it.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option(
        "--encoding", metavar="NAME", help="The encoding of a text file, such as gb18030."
    ),
    click.option(
        "--delimiter", metavar="CHAR", help="What separates cells: one character, tab or space."
    ),
    click.option(
        "--missing",
        metavar="VALUE",
        multiple=True,
        help="A further code for a missing value, such as -1. Repeatable.",
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option(
        "--day-first/--month-first", default=None, help="How to read a date such as 03/04/2020."
    ),
    mapping("--rename", "rename", "OLD=NEW", "Rename a column in every file."),
)

market = click.option(
    "--market",
    type=INPUT,
    multiple=True,
    help="Dated series, such as the oil price, to join as of each row's date. Repeatable.",
)
reading = together(
    parsing,
    market,
    column("--market-value", "The firm's market value: adds its sector's total as an input."),
    column("--sector", "The sector, for --market-value."),
)

statements = together(
    mapping("--item", "items", "NAME=COL", "The column of a statement item, such as revenue."),
    click.option("--unit", type=float, metavar="N", help="Amounts are in units of N, such as 1e6."),
    mapping("--define", "define", "NAME=FORMULA", "A further ratio, from items and columns."),
)
no_derive = click.option(
    "--no-derive",
    "derive",
    flag_value=False,
    default=None,
    help="Use statement items as they are, and derive no ratios.",
)

issues = click.option("--issues", type=INPUT, help="FISD's issues file, for bond-level ratings.")
scale = click.option(
    "--scale",
    metavar="A,B,...",
    callback=comma_list,
    help="The grades of an internal scale, best first.",
)
master_scale = click.option(
    "--master-scale",
    type=INPUT,
    help="Your default rates, under grade and pd.  [default: an indicative scale]",
)
check_units = click.option(
    "--check-units/--any-units",
    default=True,
    help="Refuse a column that lies a power of ten from its training values, or score it.",
)
statuses = together(
    click.option(
        "--distressed",
        metavar="VALUE",
        multiple=True,
        help="A value that means distress, or a threshold such as '<=0'. Repeatable.",
    ),
    click.option("--healthy", metavar="VALUE", multiple=True, help="The same for health."),
)


def joining(required: bool = False) -> Decorator:
    """Make the options that join a history of ratings."""
    return together(
        click.option(
            "--ratings",
            type=INPUT,
            required=required,
            help="A history of ratings: plain, Compustat or FISD.",
        ),
        issues,
        click.option("--agency", metavar="NAME", help="Whose ratings to take.  [default: S&P]"),
        months(
            "--lag",
            "From a period's end to its publication, where only the end is known.  [default: 3]",
        ),
        scale,
    )


choosing = together(
    column("--drop", "Leave a column out. Repeatable.", multiple=True),
    column(
        "--keep", "Use a column that looks like an identifier or a leak. Repeatable.", multiple=True
    ),
)
study = together(
    folder,
    choosing,
    column("--by", "Run one study for each value of this column."),
    click.option(
        "--model", metavar="NAME", help="Save this model of the study.  [default: recommended]"
    ),
    click.option("--quick", is_flag=True, help="Use fewer trees, shuffles and generations."),
    seed,
    jobs,
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler."),
)

monotonic = mapping(
    "--monotonic",
    "monotonic",
    "COL=SIGN",
    "More of the column is never worse (+1), never better (-1), or free (0). Known ratios "
    "have their usual signs, and COL=Debt/EBITDA says which one a column holds.",
    _signs,
)
signs = together(
    monotonic, click.option("--no-signs", "no_monotonic", is_flag=True, help="Free every column.")
)
categories = mapping(
    "--category", "categories", "COL=NAME", "The category of a ratio, such as leverage."
)
