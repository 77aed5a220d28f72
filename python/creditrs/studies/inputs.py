"""A study's arguments: checking them, and turning its table or files into usable rows."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from creditrs.data.headers import require
from creditrs.data.prepare import Prepared, prepare
from creditrs.data.table import read_table
from creditrs.errors import InputError

Table: TypeAlias = pd.DataFrame | str | PathLike[str]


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
    **options: Any,
) -> tuple[Prepared, pd.Series | None, dict[str, Any]]:
    """Return the usable rows, their values of `by`, and the settings so far.

    `options` go to `prepare`.
    """
    if not isinstance(table, pd.DataFrame | str | PathLike):
        raise InputError(f"A study takes a DataFrame or a file's path, not {type(table).__name__}.")
    frame = table if isinstance(table, pd.DataFrame) else read_table(table)
    name = table.attrs.get("file") if isinstance(table, pd.DataFrame) else Path(table).name
    if not frame.index.is_unique:
        frame = frame.reset_index(drop=True)
    groups = None if by is None else frame[require(frame.columns, by, "named by --by")]
    data = prepare(frame, target, kind=kind, firm=firm, date=date, **options)
    settings = {"file": name, "target": target, "firm": data.firm, "date": data.date}
    return data, groups, settings | options
