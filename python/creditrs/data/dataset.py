"""From files to what a study needs: usable rows, a target and the input columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions, combine, listing, skipped_rows
from creditrs.data.hindsight import set_afterwards
from creditrs.data.inputs import columns_left_out
from creditrs.data.label_dates import LABEL_DATE, label_dates, panel_roles
from creditrs.data.labels import FirmDates, Labels, Target
from creditrs.data.links import number_codes
from creditrs.data.preparation import Preparation, load_table
from creditrs.data.roles import as_input, repeated_firm
from creditrs.data.sources import as_list
from creditrs.errors import InputError, setting
from creditrs.reading.dates import (
    add_months,
    are_numbered,
    check_months,
    parse_row_dates,
    period_months,
)
from creditrs.reading.headers import match_columns, require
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
    table, preparation, join = load_table(files, **options | target.join_options())
    target = target if join is None else target.after(join)
    data = _choose(table, preparation, target, drop, keep, options.get("day_first"))
    return data if join is None else replace(data, matches=join.matches())


def _choose(
    table: Table,
    preparation: Preparation,
    target: Target,
    drop: Sequence[str],
    keep: Sequence[str],
    day_first: bool | None,
) -> Dataset:
    """Label the rows of a prepared table, and choose its inputs."""
    frame = table.frame.copy(deep=False)
    if frame.empty:
        raise InputError("The table has no rows. Check the file, or the filter that made it.")
    column = require(frame.columns, target.column or target.default_column(frame), target.role)
    firm, date = _roles(frame, column, preparation, target)
    notes = list(table.notes)
    if firm is None:
        firm = _unnamed_firm(frame.drop(columns=[column, date], errors="ignore"), keep, notes)
    if date is not None and are_numbered(frame[date]):
        notes.append(_numbered_periods(frame, firm, date))
    roles = [name for name in (firm, date) if name is not None]

    reasons = Exclusions(len(frame))
    timeline = _timeline(frame, firm, date, day_first, reasons)
    vendors.mark_duplicate_statements(frame, reasons)
    labels = target.labels(frame, column, timeline, reasons, day_first)
    used = reasons.used
    if not used.any():
        raise InputError(f"No row can be used: {reasons.tally()}. Check the columns named.")

    rows = frame if used.all() else frame[used]
    firms = None if timeline.firms is None else pd.factorize(timeline.firms[used])[0]
    labels = labels.of_rows(used)
    notes += labels.notes
    known = None if date is None else label_dates(rows, rows[date], day_first)
    left_out = columns_left_out(
        rows, labels, target=column, roles=roles, firms=firms, known=known,
        long_names=table.long_names, drop=drop, keep=keep,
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
        months_to_event=labels.months_to_event,
        changes=labels.changes,
        notes=notes,
        long_names=table.long_names,
        name=table.name,
        table=frame,
        preparation=preparation.for_inputs(inputs),
    )


def _roles(
    frame: pd.DataFrame, column: str, preparation: Preparation, target: Target
) -> tuple[str | None, str | None]:
    """Return the firm and the date: as named, as a joined panel shows, or as the target needs."""
    firm, date = preparation.firm, preparation.date
    if firm is None or date is None:
        for usual_firm, usual_date in (panel_roles(frame), target.usual_roles(frame, column)):
            firm, date = firm or usual_firm, date or usual_date
    if column in (firm, date) or (firm is not None and firm == date):
        raise InputError("The target, the firm and the date must be three different columns.")
    return firm, date


def _timeline(
    table: pd.DataFrame,
    firm: str | None,
    date: str | None,
    day_first: bool | None,
    reasons: Exclusions,
) -> FirmDates:
    """Parse the dates in place, and give each firm the first of its spellings."""
    firms = dates = None
    if firm is not None:
        firms = number_codes(table[firm])[0]
        reasons.add(firms < 0, "no firm")
        _, first, inverse = np.unique(firms, return_index=True, return_inverse=True)
        table[firm] = table[firm].array.take(first[inverse])
    if date is not None:
        table[date] = dates = parse_row_dates(table[date], day_first)
        reasons.add(dates.isna(), "no valid date")
    return FirmDates(firms, dates)


def _unnamed_firm(frame: pd.DataFrame, keep: Sequence[str], notes: list[str]) -> str | None:
    """Find a firm that the user did not name: else it would be on both sides of a test."""
    likely = repeated_firm(frame)
    if likely is None or match_columns([likely], as_list(keep)):
        return None
    if frame[likely].hasnans:
        notes.append(
            f"Each row counts as its own firm, yet values of {likely!r} repeat. If it names the "
            f"firm, pass {setting('firm', likely)}: until then, results are too good."
        )
        return None
    notes.append(f"Values of {likely!r} repeat, so it is taken to name the firm (`firm`).")
    return likely


def _numbered_periods(frame: pd.DataFrame, firm: str | None, date: str) -> str:
    """Say how numbered periods are dated, or refuse numbers that begin anew, as quarters do."""
    if firm is not None and frame.duplicated([firm, date]).mean() >= 0.5:
        raise InputError(
            f"Column {date!r} holds numbers that recur within a firm, so they do not order its "
            "rows. Give `date` a column of dates, or of periods such as 2021Q1."
        )
    first = frame[date].dropna().nsmallest(1)
    return (
        f"{date!r} numbers the periods, which are taken to last {period_months(date)} months each. "
        f"Period {first.iloc[0]:.0f} is shown as {parse_row_dates(first).iloc[0]:%Y-%m-%d}."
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
