"""A study's arguments: checking them, and turning its table or files into usable rows."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from creditrs.data.dataset import Dataset, load_dataset
from creditrs.data.labels import Target
from creditrs.data.sources import PANEL_OPTIONS, SIDE_FILES
from creditrs.parameters import check_choice
from creditrs.reading.headers import named_column

_File: TypeAlias = pd.DataFrame | str | PathLike[str]
TableOrFiles: TypeAlias = _File | Sequence[_File]


class StudyData(NamedTuple):
    """The usable rows, the column `by`, the settings so far, and the whole table as it was read."""

    data: Dataset
    groups: pd.Series | None
    settings: dict[str, Any]
    table: pd.DataFrame


def study_data(
    table: TableOrFiles,
    target: Target,
    *,
    by: str | None,
    ratings: TableOrFiles | None = None,
    panel: Mapping[str, Any] | None = None,
    **options: Any,
) -> StudyData:
    """Load a study's data, and describe it for the study's settings.

    `ratings`, the contents of `panel` and `options` all go to `load_dataset`.
    """
    panel = checked_panel(panel)
    data = load_dataset(table, target, ratings=ratings, **panel, **options)
    groups = (
        None if by is None else data.table[named_column(data.table.columns, by, "named by `by`")]
    )
    asked = asdict(target)
    column = asked.pop("column")
    found = {
        "file": data.name,
        "target": column if ratings is not None and column else data.target.name,
        "firm": data.firm,
        "date": data.date,
        "ratings": described(ratings),
        "panel": described_panel(panel),
    }
    return StudyData(data, groups, asked | options | found, data.table)


def checked_panel(panel: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return a study's `panel` argument as a dict, or refuse an option that it cannot hold."""
    for name in panel or {}:
        check_choice("An option in panel", name, PANEL_OPTIONS)
    return dict(panel or {})


def described_panel(panel: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return `panel` for the settings, with its tables `described`."""
    return {name: described(v) if name in SIDE_FILES else v for name, v in (panel or {}).items()}


def described(table: Any) -> Any:
    """Name a table for the settings, without its contents or the folder that it came from."""
    if isinstance(table, list | tuple):
        return [described(each) for each in table]
    if isinstance(table, str | PathLike):
        return Path(table).name
    return None if table is None else f"a table of {len(table):,} rows"
