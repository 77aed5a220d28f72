"""From files to what a study needs: usable rows, a target and the input columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data.excluded import combine, listing, skipped_rows
from creditrs.data.hindsight import set_afterwards
from creditrs.data.inputs import columns_left_out
from creditrs.data.join_record import JoinRecord
from creditrs.data.label_dates import LABEL_DATE, label_dates
from creditrs.data.labelling import label_rows
from creditrs.data.labels import Labels, Target
from creditrs.data.preparation import Preparation, load_table
from creditrs.data.roles import as_input
from creditrs.errors import InputError
from creditrs.reading.dates import (
    add_months,
    check_months,
)
from creditrs.reading.table import Table


@dataclass(frozen=True)
class Dataset:
    """A table ready for a study.

    Attributes
    ----------
    frame : pandas.DataFrame
        The usable rows under their own labels: the firm, the parsed date, and the inputs.
    target : pandas.Series
        Ratings as an ordered categorical, best first, or true for distress.
    inputs : list of str
        The input columns.
    excluded : pandas.DataFrame
        ``kind``, ``name`` and ``reason`` of every row and column left out since the file was read.
    n_rows : int
        The rows read: those of `frame` and those in `excluded`.
    firm, date : str or None
        The columns that hold them.
    distressed : str or None
        The value of the target that means distress.
    horizon : int
        The months by which the labels were taken from later rows or dates of the same table.
    join_horizon : int or None
        The same for labels that came from a ratings file.
    label_dates : pandas.Series or None
        When each row's target became known.
    months_to_event : pandas.Series or None
        For distress within a horizon, the months until each distressed row's firm fails.
    changes : pandas.DataFrame or None
        For a study of rating changes, the result of `rating_changes` for every row of `table`,
        and ``still_rated``: whether the firm has a rating other than default in the end.
    matches : pandas.DataFrame or None
        With a ratings file, each firm of the table and how it was found there.
    notes : list of str
        What was decided on the user's behalf, in sentences.
    long_names : dict
        The file's second row of column names, if it has one.
    name : str or None
        The name of the file.
    table : pandas.DataFrame
        Every row and column before any were chosen, for options that name another column.
    preparation : Preparation
        The steps from the files to `table`, which the study's model keeps.
    """

    frame: pd.DataFrame
    target: pd.Series
    inputs: list[str]
    excluded: pd.DataFrame
    n_rows: int
    firm: str | None = None
    date: str | None = None
    distressed: str | None = None
    label_dates: pd.Series | None = None
    horizon: int = 0
    join_horizon: int | None = None
    months_to_event: pd.Series | None = None
    changes: pd.DataFrame | None = None
    matches: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)
    long_names: dict[str, str] = field(default_factory=dict)
    name: str | None = None
    table: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    preparation: Preparation = field(default_factory=Preparation)


def load_dataset(
    files: Any,
    target: Target,
    *,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    **options: Any,
) -> Dataset:
    """Read and join files, choose the usable rows and the inputs, and list the rest with reasons.

    Every study starts here.

    Parameters
    ----------
    files : DataFrame, path or a list of them
        The table. It is not changed.
    target : Target
        What the study predicts.
    drop, keep : sequence of str
        Columns that are no inputs, and columns that are, whatever they look like.
    **options
        Those of `load_table`, such as `firm`, `date`, `ratings` and `encoding`.
    """
    check_months(horizon=target.horizon)
    loaded = load_table(files, **options | target.join_options())
    record = JoinRecord.of(files) if loaded.joined is None else None
    table, preparation, join = loaded if record is None else record.restored_to(loaded)
    target = target if join is None else target.after(join)
    data = _choose(table, preparation, target, drop, keep, options.get("day_first"))
    if join is not None:
        return replace(data, matches=join.matches(), join_horizon=join.horizon)
    if record is not None:
        return replace(data, join_horizon=record.horizon + data.horizon)
    if LABEL_DATE in data.table and data.date is not None:
        note = (
            f"The rows were joined to their ratings beforehand. {data.date!r} dates their figures, "
            f"and {LABEL_DATE!r} their labels."
        )
        return replace(data, notes=[*data.notes, note])
    return data


def _choose(
    table: Table,
    preparation: Preparation,
    target: Target,
    drop: Sequence[str],
    keep: Sequence[str],
    day_first: bool | None,
) -> Dataset:
    """Choose the usable rows of a prepared table, and its inputs."""
    frame, column, firm, date, timeline, reasons, labels, notes = label_rows(
        table, preparation, target, day_first, keep
    )
    roles = [name for name in (firm, date) if name is not None]
    used = reasons.used
    if not used.any():
        raise InputError(f"No row can be used: {reasons.tally()}. Check the columns named.")

    rows = frame if used.all() else frame[used]
    firms = None if timeline.firms is None else pd.factorize(timeline.firms[used])[0]
    labels = labels.of_rows(used)
    known = None if date is None else label_dates(rows, rows[date], day_first)
    left_out = columns_left_out(
        rows, labels, target=column, roles=roles, firms=firms, known=known,
        long_names=table.long_names, drop=drop, keep=keep,
        of_statements=preparation.derivation.left_out if preparation.derivation else {},
    )  # fmt: skip
    inputs = [name for name in rows if name not in (column, *roles) and name not in left_out]
    if not inputs:
        raise InputError(
            f"No column is left as an input: {len(left_out)} are identifiers, dates, constant or "
            "dropped. Add columns of ratios, or insist on one with `keep`."
        )
    columns = {name: rows[name] for name in roles} | {name: as_input(rows[name]) for name in inputs}
    if known is not None:
        known = _when_known(rows, labels, firms, known, notes)
    earlier = skipped_rows(table)
    rating_input = column if target.is_input else None
    preparation = replace(preparation, firm=firm, date=date, rating_input=rating_input)
    return Dataset(
        frame=pd.DataFrame(columns, copy=False),
        target=labels.values,
        inputs=inputs,
        excluded=combine(
            [earlier, listing("row", reasons.series(frame.index)), listing("column", left_out)]
        ),
        n_rows=len(frame) + len(earlier),
        firm=firm,
        date=date,
        distressed=labels.distressed,
        label_dates=known,
        horizon=labels.months,
        months_to_event=labels.months_to_event,
        changes=labels.changes,
        notes=notes,
        long_names=table.long_names,
        name=table.name,
        table=frame,
        preparation=preparation.for_inputs(inputs),
    )


def _when_known(
    rows: pd.DataFrame,
    labels: Labels,
    firms: np.ndarray | None,
    dates: pd.Series,
    notes: list[str],
) -> pd.Series:
    """Date the labels. Those that were set afterwards were not known before the file's end."""
    given = labels.months == 0 and LABEL_DATE not in rows
    if not (given and firms is not None and set_afterwards(labels.values, firms, dates)):
        return add_months(dates, labels.months)
    notes.append(
        f"{labels.values.name!r} stays the same on all of a firm's dates, so it seems to have been "
        "set afterwards. No label was then known at an earlier date, and there is no test on later "
        "dates. For one, give each row the label of its own time."
    )
    return pd.Series(dates.max(), dates.index)
