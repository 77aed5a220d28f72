"""A study's arguments: checking them, and turning its table or files into usable rows."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from creditrs.data.headers import require
from creditrs.data.prepare import Prepared, prepare
from creditrs.data.sources import load
from creditrs.errors import InputError

Table: TypeAlias = pd.DataFrame | str | PathLike[str]

_TABLES = ("issues", "market")
_PANEL_OPTIONS = (
    *_TABLES,
    *("agency", "lag", "market_value", "sector", "rename", "sheet", "encoding", "decimal"),
)


class StudyData(NamedTuple):
    """The usable rows, the column `by`, the settings so far, and the whole table as it was read."""

    data: Prepared
    groups: pd.Series | None
    settings: dict[str, Any]
    table: pd.DataFrame


def check_choice(option: str, value: object, choices: Sequence[str]) -> None:
    """Refuse a value that is not one of `choices`."""
    if value not in choices:
        raise InputError(f"{option} cannot be {value!r}. Choose from: {', '.join(choices)}.")


def check_count(option: str, value: Any, least: int) -> int:
    """Return `value` if it is a whole number from `least` up."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{option} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def study_seed(random_state: Any) -> int:
    """Settle on the one number that reproduces a study."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31))
    if not isinstance(random_state, Integral) or not 0 <= int(random_state) < 2**32:
        raise InputError(
            f"The seed must be a whole number from 0 to {2**32 - 1}, not {random_state!r}."
        )
    return int(random_state)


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
