"""The files of one job, opened: the main tables, and what is joined to them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from creditrs.data import vendors
from creditrs.data.prices.files import open_prices
from creditrs.data.stacking import stack_tables
from creditrs.data.statements.files import open_files
from creditrs.errors import InputError
from creditrs.reading.headers import first_of, hint, kept_apart, key, named_column
from creditrs.reading.options import ReadOptions
from creditrs.reading.placeholders import is_flag
from creditrs.reading.table import Table, open_sheets, open_table

SIDE_FILES = ("ratings", "issues", "market", "prices")
# Nearly every layout has these, so they say nothing of which one a file is in.
_COMMON_HEADERS = {key(name) for name in ("date", *vendors.PERIOD_ENDS, *vendors.YEARS)}


@dataclass(frozen=True)
class Sources:
    """The tables of one job, and how they were read.

    `is_model_layout` says that the files are laid out as a saved model's were.
    """

    files: list[Table]
    ratings: Table | None
    issues: Table | None
    market: list[Table]
    prices: list[Table]
    reading: ReadOptions
    is_model_layout: bool = False

    @classmethod
    def open(
        cls, files: Any, stated: ReadOptions, model: ReadOptions | None = None, **sides: Any
    ) -> Self:
        """Read paths and take frames. Files in the layout of a `model` are read as its own were."""
        if not as_list(files):
            raise InputError("There is no table to work on. Pass a DataFrame or a file.")
        if model is None:
            return cls._read(files, stated, strict=True, **sides)
        # A file may show a decimal mark or an order of dates of its own.
        usual: dict[str, Any] = {"usual_decimal": model.decimal, "usual_day_first": model.day_first}
        alike = replace(model, decimal=None, day_first=None, **usual).overruled(stated.facts())
        other = model.for_another_layout().overruled(stated.facts())
        with suppress(InputError):
            sources = cls._read(files, alike, strict=False, **sides)
            if _same_layout(sources.reading.headers, model.headers):
                return replace(sources, is_model_layout=True)
        sources = cls._read(files, other, strict=False, **sides)
        if not _same_layout(sources.reading.headers, model.headers):
            return sources
        # It is on another sheet, say, or in another encoding. Its codes still mean the same.
        alike = replace(
            alike, sheet=other.sheet, encoding=other.encoding, delimiter=other.delimiter
        )
        return replace(cls._read(files, alike, strict=False, **sides), is_model_layout=True)

    @classmethod
    def _read(
        cls,
        files: Any,
        options: ReadOptions,
        strict: bool,
        ratings: Any = None,
        issues: Any = None,
        market: Any = None,
        prices: Any = None,
    ) -> Self:
        """Open and rename every table. If `strict`, a name to change must be in one of them."""
        any_sheet = replace(options, sheet=None)
        groups = [open_files(as_list(files), options)]
        groups.append([_open_ratings(each, any_sheet) for each in as_list(ratings)])
        for side in (issues, market):
            groups.append([open_table(each, any_sheet) for each in as_list(side)])
        groups.append(open_prices(as_list(prices), options))
        tables = [table for group in groups for table in group]
        headers = [name for table in tables for name in table.frame.columns]
        for old in options.rename if strict else ():
            if first_of(headers, [old]) is None:
                named_column(headers, old, "to rename")
        for name in options.placeholders if strict else ():
            if name not in (*map(str, headers), *options.headers):
                raise InputError(
                    f"There is no column {name!r} (in the spec). {hint(headers, name)}"
                )
        main, histories, bonds, series, quoted = (
            [renamed(table, options.rename, strict) for table in group] for group in groups
        )
        return cls(
            main,
            stack_tables(histories) if histories else None,
            stack_tables(bonds) if bonds else None,
            series,
            quoted,
            _as_shown(options, tables[: len(tables) - len(quoted)], main),
        )


def _open_ratings(source: Any, options: ReadOptions) -> Table:
    """Open a file of ratings. In a workbook they may be on any sheet."""
    table = open_table(source, options)
    if isinstance(source, Table) or len(table.sheets) < 2 or _has_ratings(table):
        return table
    return next(filter(_has_ratings, open_sheets(source, options)), table)


def _has_ratings(table: Table) -> bool:
    from creditrs.data.ratings.columns import infer_columns
    from creditrs.data.ratings.section import Ratings

    return infer_columns(table.frame, Ratings()).rating is not None


def side_files(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Part a job's options into its side files and the rest."""
    sides = {name: value for name, value in options.items() if name in SIDE_FILES}
    return sides, {name: value for name, value in options.items() if name not in sides}


def as_list(tables: Any) -> list[Any]:
    """Accept one table or path as well as several."""
    return list(tables) if isinstance(tables, list | tuple) else [] if tables is None else [tables]


def _as_shown(options: ReadOptions, tables: list[Table], main: list[Table]) -> ReadOptions:
    """Add the headers of the `main` tables, and what `tables` showed and none contradicts."""
    readings = [table.reading for table in tables]
    for name in ("decimal", "day_first"):
        values = {getattr(reading, name) for reading in readings} - {None}
        shown = [reading.evidence[name] for reading in readings if name in reading.evidence]
        if shown and len(values) == 1:
            options = options.found(name, values.pop(), shown[0])
    for reading in readings:
        for column, codes in reading.placeholders.items():
            entry = f"placeholders.{column}"
            options = options.found(entry, codes, reading.evidence.get(entry, ""))
    columns = {str(name): values for table in main for name, values in table.frame.items()}
    flags = [name for name, values in columns.items() if is_flag(values) and values.count()]
    flags = list(dict.fromkeys([*options.flags, *flags]))
    options = replace(options, headers=(), flags=()).found("flags", tuple(flags), "their values")
    return options.found("headers", tuple(columns), "as read")


def _same_layout(headers: tuple[str, ...], trained_on: tuple[str, ...]) -> bool:
    """Tell whether most of the fewer headers are shared. Early models kept none, and fit any."""
    ours, theirs = (
        {key(name) for name in names if not vendors.firm_column([name])} - _COMMON_HEADERS
        for names in (headers, trained_on)
    )
    return not theirs or 2 * len(ours & theirs) > min(len(ours), len(theirs))


def renamed(table: Table, names: Mapping[str, str], strict: bool) -> Table:
    """Rename columns. Unless `strict`, a table that has the new name counts as renamed already."""
    columns = table.frame.columns
    new_names = {
        named_column(columns, old, "to rename"): new
        for old, new in names.items()
        if first_of(columns, [old]) is not None and (strict or new in names or new not in columns)
    }
    if not new_names:
        return table
    frame = table.frame.copy(deep=False)
    frame.columns = pd.Index(kept_apart(new_names.get(name, name) for name in columns))
    long_names = {new_names.get(name, name): label for name, label in table.long_names.items()}
    return replace(table, frame=frame, long_names=long_names)
