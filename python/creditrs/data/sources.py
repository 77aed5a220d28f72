"""The files of one job, opened: the main table, and what is joined to it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import pandas as pd

from creditrs.data.combine import combine_tables
from creditrs.data.stacking import stack_tables
from creditrs.data.statements import open_files
from creditrs.errors import InputError
from creditrs.reading.headers import first_of, kept_apart, named_column
from creditrs.reading.table import ReadOptions, Table, open_table

READ_OPTIONS = tuple(option.name for option in fields(ReadOptions))
SIDE_FILES = ("ratings", "issues", "market")
# What a study takes in its `panel` argument. It has arguments of its own for the rest.
PANEL_OPTIONS = (
    *("issues", "market", "agency", "lag", "market_value", "sector", "rename"),
    *("items", "define", "unit", "derive"),
    *(name for name in READ_OPTIONS if name != "day_first"),
)


@dataclass(frozen=True)
class Sources:
    """The tables of one job, and how they were read."""

    files: list[Table]
    options: ReadOptions
    ratings: Table | None
    issues: Table | None
    market: list[Table]

    @classmethod
    def open(
        cls,
        files: Any,
        options: ReadOptions,
        *,
        ratings: Any = None,
        issues: Any = None,
        market: Any = (),
    ) -> Self:
        """Read paths and take frames. The option `sheet` is that of `files` alone."""
        any_sheet = replace(options, sheet=None)
        histories = [open_table(history, any_sheet) for history in as_list(ratings)]
        if not as_list(files):
            raise InputError("There is no table to work on. Pass a DataFrame or a file.")
        return cls(
            open_files(as_list(files), options),
            options,
            stack_tables(histories) if histories else None,
            None if issues is None else open_table(issues, any_sheet),
            [open_table(series, any_sheet) for series in as_list(market)],
        )

    def combined(self, firm: str | None, date: str | None) -> Table:
        """Return the main files as one table. `firm` and `date` name columns of unusual header."""
        return combine_tables(self.files, firm, date, self.options.day_first)

    def renamed(self, names: Mapping[str, str], strict: bool) -> Self:
        """Rename columns in every table.

        If `strict`, a name that no table has is refused. Otherwise a table that has the new name
        counts as renamed already.
        """
        if not names:
            return self
        tables = [*self.files, self.ratings, self.issues, *self.market]
        headers = [name for table in tables if table is not None for name in table.frame.columns]
        for old in names if strict else ():
            if first_of(headers, [old]) is None:
                named_column(headers, old, "to rename")

        def rename(table: Any) -> Any:
            return None if table is None else _renamed(table, names, strict)

        return replace(
            self,
            files=[rename(table) for table in self.files],
            ratings=rename(self.ratings),
            issues=rename(self.issues),
            market=[rename(table) for table in self.market],
        )


def split_options(**options: Any) -> tuple[ReadOptions, dict[str, Any], dict[str, Any]]:
    """Sort a job's options into those of reading, the side files, and a Preparation's settings."""
    given = {name: value for name, value in options.items() if value is not None}
    reading = {name: given.pop(name) for name in READ_OPTIONS if name in given}
    side_files = {name: given.pop(name) for name in SIDE_FILES if name in given}
    return ReadOptions(**reading), side_files, given


def as_list(tables: Any) -> list[Any]:
    """Accept one table or path as well as several."""
    return list(tables) if isinstance(tables, list | tuple) else [] if tables is None else [tables]


def _renamed(table: Table, names: Mapping[str, str], strict: bool) -> Table:
    columns = table.frame.columns
    new_names = {
        named_column(columns, old, "to rename"): new
        for old, new in names.items()
        if first_of(columns, [old]) is not None and (strict or new in names or new not in columns)
    }
    frame = table.frame.copy(deep=False)
    frame.columns = pd.Index(kept_apart(new_names.get(name, name) for name in columns))
    long_names = {new_names.get(name, name): label for name, label in table.long_names.items()}
    return replace(table, frame=frame, long_names=long_names)
