"""A study's arguments: checking them, and turning its table or files into usable rows."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from creditrs.data.dataset import Dataset, load_dataset
from creditrs.data.labels import Target
from creditrs.data.sources import SIDE_FILES, as_list
from creditrs.data.spec.record import SpecOrFile
from creditrs.errors import InputError
from creditrs.reading.headers import named_column

_File: TypeAlias = pd.DataFrame | str | PathLike[str]
TableOrFiles: TypeAlias = _File | Sequence[_File]


def study_data(
    table: TableOrFiles,
    target: Target,
    *,
    spec: SpecOrFile | None = None,
    ratings: TableOrFiles | None = None,
    panel: Mapping[str, Any] | None = None,
    monotonic: Any = "auto",
    **options: Any,
) -> tuple[Dataset, dict[str, Any]]:
    """Load a study's data, and describe it for the study's settings.

    `ratings`, the contents of `panel` and `options` all go to `load_dataset`. The settings give
    `monotonic`, `categories`, `match` and the target's fields as they stand beside the `spec`.
    """
    given = {"spec": spec, "ratings": ratings} | options
    given |= {"monotonic": monotonic} if isinstance(monotonic, Mapping) else {}
    data = load_dataset(table, target, **with_panel(given, panel))
    roles, columns = data.spec.roles, data.spec.columns
    headers = data.table.columns
    asked = asdict(target.filled(data.spec))
    column = asked.pop("column")
    found = {
        "file": data.name,
        "target": column if ratings is not None and column else data.target.name,
        "firm": data.firm,
        "date": data.date,
        "ratings": described(ratings),
        "panel": described_panel(panel),
        "by": roles.by and named_column(headers, roles.by, "named by `by`"),
        "match": roles.match and named_column(headers, roles.match, "named by `match`"),
        "categories": columns.categories or None,
        "monotonic": monotonic and (columns.monotonic or monotonic),
    }
    return data, asked | described_panel(options) | found


def with_panel(arguments: Mapping[str, Any], panel: Mapping[str, Any] | None) -> dict[str, Any]:
    """Put a study's `panel` among its other arguments, and drop those that were not given."""
    given = {name: each for name, each in arguments.items() if as_list(each)}
    if twice := sorted(given.keys() & dict(panel or {}).keys()):
        raise InputError(f"`{twice[0]}` is given twice: by itself, and in `panel`. Keep one.")
    return given | dict(panel or {})


def described_panel(panel: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return `panel` for the settings, with its tables `described`."""
    options = {name: each for name, each in (panel or {}).items() if name != "spec"}
    return {name: described(each) if name in SIDE_FILES else each for name, each in options.items()}


def described(table: Any) -> Any:
    """Name a table for the settings, without its contents or the folder that it came from."""
    if isinstance(table, list | tuple):
        return [described(each) for each in table]
    if isinstance(table, str | PathLike):
        return Path(table).name
    return None if table is None else f"a table of {len(table):,} rows"
