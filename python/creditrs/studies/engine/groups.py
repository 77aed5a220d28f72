"""One study a sector: dividing the rows, and stacking the results."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data.dataset import Dataset
from creditrs.data.excluded import combine, listing
from creditrs.errors import InputError
from creditrs.reading.codes import as_codes
from creditrs.studies.engine.evaluation import Plan
from creditrs.studies.engine.sample import data_hash, take
from creditrs.studies.result import StudyResult

MAX_GROUPS = 500


def plan_groups(
    data: Dataset, by: pd.Series, plan: Callable[[Dataset], Plan]
) -> tuple[dict[str, Plan], Dataset]:
    """Plan each group that can be studied, and return also the rows that those groups hold.

    `by` is a column of the table that `data` was prepared from.
    """
    names = as_codes(by.loc[data.frame.index])
    if names.nunique() > MAX_GROUPS:
        raise InputError(
            f"Column {by.name!r} has {names.nunique():,} values, and the limit is {MAX_GROUPS} "
            "studies. Give `by` a coarser column, such as the sector."
        )
    reasons = np.full(len(names), f"no value in {by.name}", dtype=object)
    plans, notes = {}, []
    for name, rows in sorted(names.groupby(names.to_numpy()).indices.items()):
        try:
            plans[name] = plan(_group(data, rows))
            reasons[rows] = None
        except InputError as error:
            notes.append(f"{by.name} {name} was not studied. {error}")
            reasons[rows] = f"its {by.name} could not be studied"
    if not plans:
        raise InputError(
            f"No group of column {by.name!r} can be studied: leave out `by`, or give it a coarser "
            f"column. {' '.join(notes[:1])}"
        )
    left_out = listing("row", pd.Series(reasons, names.index).dropna())
    whole = take(data, np.flatnonzero(pd.isna(reasons)))
    excluded = combine([data.excluded, left_out])
    return plans, replace(whole, excluded=excluded, notes=[*data.notes, *notes])


def _group(data: Dataset, rows: np.ndarray) -> Dataset:
    part = take(data, rows)
    constant = [name for name in data.inputs if part.frame[name].nunique(dropna=False) < 2]
    if len(constant) == len(data.inputs):
        raise InputError("None of its inputs varies.")
    columns = data.excluded[data.excluded["kind"] == "column"]
    return replace(
        part,
        frame=part.frame.drop(columns=constant),
        inputs=[name for name in data.inputs if name not in constant],
        excluded=combine([columns, listing("column", dict.fromkeys(constant, _CONSTANT))]),
        n_rows=len(rows),
    )


_CONSTANT = "constant within the group"


def stack_groups(
    results: dict[str, StudyResult], data: Dataset, settings: dict[str, Any]
) -> StudyResult:
    """Put the groups' tables one under another, with a first column ``group``."""

    def stack(tables: list[pd.DataFrame]) -> pd.DataFrame:
        table = pd.concat(tables, ignore_index=True)
        groups = pd.Index(list(results)).repeat([len(each) for each in tables])
        table.insert(0, "group", groups, allow_duplicates=True)
        return table

    first = next(iter(results.values()))
    stacked: dict[str, Any] = {
        field.name: stack([getattr(result, field.name) for result in results.values()])
        for field in fields(first)
        if isinstance(getattr(first, field.name), pd.DataFrame) and field.name != "excluded"
    }
    return StudyResult(
        record=first.record,
        excluded=data.excluded,
        notes=data.notes,
        settings=settings | {"data_hash": data_hash(data)},
        data=data,
        spec=data.spec,
        groups=results,
        **stacked,
    )
