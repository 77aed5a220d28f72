"""A study's arguments: checking them, and turning its table or files into usable rows."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import pandas as pd

from creditrs.data.dataset import Dataset, prepare
from creditrs.data.sources import load
from creditrs.errors import InputError
from creditrs.parameters import check_choice
from creditrs.reading.headers import require

Table: TypeAlias = pd.DataFrame | str | PathLike[str]

_TABLES = ("issues", "market")
_PANEL_OPTIONS = (
    *_TABLES,
    *("agency", "lag", "market_value", "sector", "rename", "sheet", "encoding", "decimal"),
)


class StudyData(NamedTuple):
    """The usable rows, the column `by`, the settings so far, and the whole table as it was read."""

    data: Dataset
    groups: pd.Series | None
    settings: dict[str, Any]
    table: pd.DataFrame


def study_data(
    table: Table,
    target: str | None,
    *,
    kind: Literal["rating", "distress"],
    firm: str | None,
    date: str | None,
    by: str | None,
    ratings: Table | None = None,
    panel: Mapping[str, Any] | None = None,
    horizon: int | None = None,
    scale: Sequence[Any] | None = None,
    day_first: bool | None = None,
    **options: Any,
) -> StudyData:
    """Read the table, join `ratings` if they are given, and choose the rows and inputs.

    `panel` goes to `load`, and `options` to `prepare`.
    """
    panel = dict(panel or {})
    for name in panel:
        check_choice("An option in panel", name, _PANEL_OPTIONS)
    if target is None and ratings is None:
        raise InputError("Name the column to predict, or pass a history of ratings.")
    reading: dict[str, Any] = {"scale": scale, "day_first": day_first}
    named = target if kind == "rating" else None
    source = load(
        table,
        ratings=ratings,
        rating=named,
        firm=firm,
        date=date,
        horizon=horizon,
        **reading,
        **panel,
    )
    frame = source.frame
    groups = None if by is None else frame[require(frame.columns, by, "named by --by")]
    roles: dict[str, Any] = {"firm": source.firm, "date": source.date, "horizon": source.horizon}
    column: Any = target if source.rating is None else source.rating
    data = prepare(frame, column, kind=kind, **roles, **reading, **options)
    settings = {
        "file": _described(table) if isinstance(table, str | PathLike) else frame.attrs.get("file"),
        "target": target if ratings is not None and target else data.target.name,
        "firm": data.firm,
        "date": data.date,
        "ratings": _described(ratings),
        "panel": {name: _described(v) if name in _TABLES else v for name, v in panel.items()},
        "horizon": horizon,
    }
    return StudyData(data, groups, settings | reading | options, frame)


def _described(table: Any) -> Any:
    """Name a table for the settings, without its contents or the folder that it came from."""
    if isinstance(table, list | tuple):
        return [_described(each) for each in table]
    if isinstance(table, str | PathLike):
        return Path(table).name
    return None if table is None else f"a table of {len(table):,} rows"
