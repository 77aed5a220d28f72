"""One study a sector: dividing the rows, and stacking the results."""

from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data.dataset import Dataset
from creditrs.data.excluded import combine, listing
from creditrs.errors import InputError
from creditrs.reading.codes import as_codes
from creditrs.studies.engine.sample import data_hash, take
from creditrs.studies.result import StudyResult

MAX_GROUPS = 500


def divide(data: Dataset, by: pd.Series) -> dict[str, Dataset]:
    """Give each group its rows. `by` is a column of the table that `data` was prepared from."""
    names = as_codes(by.loc[data.frame.index])
    if names.nunique() > MAX_GROUPS:
        raise InputError(
            f"Column {by.name!r} has {names.nunique():,} values, and the limit is {MAX_GROUPS} "
            "studies. Give `by` a coarser column, such as the sector."
        )
    groups = sorted(names.groupby(names.to_numpy()).indices.items())
    return {name: _without_constants(take(data, rows)) for name, rows in groups}


def _without_constants(part: Dataset) -> Dataset:
    constant = [name for name in part.inputs if part.frame[name].nunique(dropna=False) < 2]
    left_out = listing("column", dict.fromkeys(constant, "constant within the group"))
    return replace(
        part,
        frame=part.frame.drop(columns=constant),
        inputs=[name for name in part.inputs if name not in constant],
        excluded=combine([part.excluded[part.excluded["kind"] == "column"], left_out]),
        n_rows=len(part.frame),
    )


def stack_groups(
    results: dict[str, StudyResult],
    lost: dict[str, str],
    data: Dataset,
    by: pd.Series,
    settings: dict[str, Any],
) -> StudyResult:
    """Put the groups' tables one under another, and account for the groups that were `lost`."""
    notes = [f"{by.name} {name} was not studied. {cause}" for name, cause in sorted(lost.items())]
    if not results:
        raise InputError(
            f"No group of column {by.name!r} can be studied: leave out `by`, or give it a coarser "
            f"column. {' '.join(notes[:1])}"
        )
    names = as_codes(by.loc[data.frame.index])
    studied = names.isin(results).to_numpy()
    reasons = np.where(
        names.isna(), f"no value in {by.name}", f"its {by.name} could not be studied"
    )
    excluded = combine([data.excluded, listing("row", pd.Series(reasons, names.index)[~studied])])
    data = replace(take(data, np.flatnonzero(studied)), excluded=excluded)

    def stack(name: str) -> pd.DataFrame:
        found = {group: result.table(name) for group, result in results.items()}
        tables = {group: table for group, table in found.items() if table is not None}
        table = pd.concat(tables.values(), ignore_index=True)
        groups = pd.Index(list(tables)).repeat([len(each) for each in tables.values()])
        table.insert(0, "group", groups, allow_duplicates=True)
        return table

    first = next(iter(results.values()))
    shared = [each.name for each in fields(first) if each.type is pd.DataFrame]
    details = dict.fromkeys(name for result in results.values() for name in result.details)
    return StudyResult(
        record=first.record,
        settings=settings | {"data_hash": data_hash(data)},
        data=data,
        spec=data.spec,
        notes=[*data.notes, *notes],
        entrants=first.entrants,
        details={name: stack(name) for name in details},
        groups=results,
        excluded=excluded,
        **{name: stack(name) for name in shared if name != "excluded"},
    )
