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
        if any(name == other and value != its for other, _, its in pairs):
            raise click.BadParameter(f"{name!r} is given two values.")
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


def option(usage: str, text: str, name: str | None = None, **settings: Any) -> Decorator:
    """Make an option from its `usage`, such as ``--firm COL``. One without a value is a switch.

    A usage that ends in ``...`` may be repeated. `name` is that of the argument, if the flag
    does not spell it.
    """
    flag, _, value = usage.removesuffix("...").partition(" ")
    if usage.endswith("..."):
        text, settings["multiple"] = f"{text} Repeatable.", True
    if not value:
        settings = {"is_flag": True} | settings
    settings = _VALUES.get(value, {}) | settings
    return click.option(flag, *filter(None, [name]), metavar=value or None, help=text, **settings)


def table_out(suffix: str) -> Decorator:
    """Make the option that says where a command writes its one table."""
    text = f"A .csv, .xlsx or .parquet file.  [default: FILE's name + -{suffix}.csv, here]"
    return option("--out FILE", text, type=OUTPUT)


# How a value is read, by what the usage calls it.
_VALUES: dict[str, dict[str, Any]] = {
    "FILE": {"type": INPUT},
    "MONTHS": {"type": click.IntRange(0, 1200)},
    "N": {"type": int},
    "X": {"type": float},
    "A,B,C": {"callback": comma_list},
    "COL=SIGN": {"callback": _signs},
    **{
        pair: {"callback": _pairs}
        for pair in ("OLD=NEW", "NAME=COL", "COL=NAME", "NAME=FORMULA", "ITEM=CHANGE")
    },
}

# A folder stands for its files.
FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)
files = click.argument("files", type=FILE_OR_FOLDER, nargs=-1, required=True, metavar="FILE...")
rating = option("--rating COL", "The ratings: a column of --ratings if given, else of FILE.")
target = option("--target COL", "Marks distress: statuses, a number, ST names, or event dates.")
firm = option("--firm COL", "Identifies the firm.  [default: found by its header]")
date = option("--date COL", "The date of each row, for histories and the test on later dates.")
jobs = option("--jobs N", "Cores to use.  [default: all]", "n_jobs", callback=_jobs)
_SEEDS = click.IntRange(0, 2**32 - 1)
seed = option("--seed N", "The random seed.  [default: 0]", "random_state", type=_SEEDS)
folder = option(
    "--out DIR", "For the results.  [default: out]", "folder", type=OUTPUT, default="out"
)
as_published = option("--as-published", "Follow the paper where our default departs from it.")

parsing = together(
    option("--spec FILE", "Read the files as this spec says. Other flags overrule it."),
    option("--sheet NAME", "The sheet of a workbook, by name or number."),
    option("--encoding NAME", "The encoding of a text file, such as gb18030."),
    option("--delimiter CHAR", "What separates cells: one character, tab or space."),
    option("--missing VALUE...", "A further code for a missing value, such as -1."),
    option(
        "--decimal MARK", "The decimal mark: a point or a comma.", type=click.Choice([".", ","])
    ),
    option("--day-first/--month-first", "How to read a date such as 03/04/2020.", default=None),
    option("--rename OLD=NEW...", "Rename a column in every file."),
)
prices = option("--prices FILE...", "Share prices: a file, or a folder.", type=FILE_OR_FOLDER)
market = together(
    prices,
    option("--market FILE...", "Dated series, such as the oil price, to join as of each row."),
)
reading = together(
    parsing,
    market,
    option("--market-value COL", "The firm's market value: adds its sector's total as an input."),
    option("--sector COL", "The sector, for --market-value."),
)
statements = together(
    option("--item NAME=COL...", "The column of a statement item, such as revenue.", "items"),
    option("--unit X", "Amounts are in units of X, such as 1e6."),
    option("--define NAME=FORMULA...", "A further ratio, from items and columns."),
)
no_derive = option(
    "--no-derive", "Use statement items as they are.", "derive", flag_value=False, default=None
)
issues = option("--issues FILE...", "FISD's issues file, for bond-level ratings.")
scale = option("--scale A,B,C", "The grades of an internal scale, best first.")
master_scale = option(
    "--master-scale FILE", "Your default rates, under grade and pd.  [default: an indicative scale]"
)
limits = option(
    "--limits/--no-limits",
    "Hold weak firms to a floor and leave some unrated, or give the model's own grades.",
    default=True,
)
check_units = option(
    "--check-units/--any-units",
    "Refuse a column that lies a power of ten from its training values, or score it.",
    default=True,
)
statuses = together(
    option("--distressed VALUE...", "A value that means distress, or a threshold such as '<=0'."),
    option("--healthy VALUE...", "The same for health."),
)


def joining(required: bool = False) -> Decorator:
    """Make the options that join a history of ratings."""
    return together(
        option("--ratings FILE...", "A history of ratings, in any layout.", required=required),
        issues,
        option("--agency NAME", "Whose ratings to take.  [default: S&P]"),
        option("--lag MONTHS", "From a period's end to its publication, if unknown.  [default: 3]"),
        scale,
    )


choosing = together(
    option("--drop COL...", "Leave a column out."),
    option("--keep COL...", "Use a column that looks like an identifier or a leak."),
)
study = together(
    folder,
    choosing,
    option("--by COL", "Run one study for each value of this column."),
    option("--model NAME", "Save this model of the study.  [default: recommended]"),
    option("--quick", "Use fewer trees, shuffles and generations."),
    seed,
    jobs,
    option("--scheduler ADDRESS", "Run on this Dask scheduler."),
)
monotonic = option(
    "--monotonic COL=SIGN...",
    "More of the column is never worse (+1), never better (-1), or free (0). Known ratios "
    "have their usual signs, and COL=Debt/EBITDA says which one a column holds.",
)
signs = together(monotonic, option("--no-signs", "Free every column.", "no_monotonic"))
categories = option("--category COL=NAME...", "A ratio's category, such as leverage.", "categories")
# All that says how a table of figures is read.
figures = together(statements, no_derive, reading)
