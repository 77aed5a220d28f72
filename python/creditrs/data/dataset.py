"""From files to what a study needs: usable rows, a target and the input columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions, combine, listing, skipped_rows
from creditrs.data.join import RATING
from creditrs.data.label_dates import label_dates, panel_roles
from creditrs.data.labels import FirmDates, Labels, Target
from creditrs.data.leaks import why_leak
from creditrs.data.links import number_codes
from creditrs.data.preparation import Preparation, load_table
from creditrs.data.roles import as_input, why_not_input
from creditrs.errors import InputError, setting
from creditrs.reading.dates import add_months, check_months, parse_dates
from creditrs.reading.headers import require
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
    joins = options.get("ratings") is not None
    if target.column is None and not joins:
        raise InputError("Name the column to predict, or pass a history of ratings.")
    table, preparation = load_table(files, **options | target.join_options())
    target = target.joined(RATING) if joins else target
    return _choose(table, preparation, target, drop, keep, options.get("day_first"))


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
    column = require(frame.columns, target.column or RATING, target.role)
    firm, date = _roles(frame, column, preparation, target)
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
    left_out = _choose_columns(rows, [column, *roles], firms, labels, used, drop, keep)
    inputs = [name for name in rows if name not in (column, *roles) and name not in left_out]
    if not inputs:
        raise InputError(
            f"No column is left as an input: {len(left_out)} are identifiers, dates, constant or "
            "dropped. Add columns of ratios, or insist on one with `keep`."
        )
    columns = {name: rows[name] for name in roles} | {name: as_input(rows[name]) for name in inputs}
    known = None if date is None else label_dates(rows, rows[date], day_first)
    earlier = skipped_rows(table)
    rating_input = column if target.is_input else None
    preparation = replace(preparation, firm=firm, date=date, rating_input=rating_input)
    return Dataset(
        frame=pd.DataFrame(columns, copy=False),
        target=labels.values[used],
        inputs=inputs,
        excluded=combine(
            [earlier, listing("row", reasons.series(frame.index)), listing("column", left_out)]
        ),
        n_rows=len(frame) + len(earlier),
        firm=firm,
        date=date,
        distressed=labels.distressed,
        label_dates=None if known is None else add_months(known, labels.months),
        notes=[*table.notes, *labels.notes, *_unnamed_firm(rows, firm)],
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
        table[date] = dates = parse_dates(table[date], day_first)
        reasons.add(dates.isna(), "no valid date")
    return FirmDates(firms, dates)


def _choose_columns(
    rows: pd.DataFrame,
    taken: list[str],
    firms: np.ndarray | None,
    labels: Labels,
    used: np.ndarray,
    drop: Sequence[str],
    keep: Sequence[str],
) -> dict[str, str]:
    """Return the columns that are no inputs, with reasons."""
    dropped, kept = (
        {
            require(rows.columns, name, role)
            for name in ([names] if isinstance(names, str) else names)
        }
        for names, role in ((drop, "to drop"), (keep, "to keep"))
    )
    if clash := sorted(kept & {*dropped, *taken}):
        raise InputError(
            f"Column {clash[0]!r} cannot be kept as an input: it is dropped, or it is the target, "
            "the firm or the date. Remove it from `keep`."
        )
    target, n_firms = labels.now[used], len(rows) if firms is None else firms.max() + 1
    reasons = {
        name: "dropped on request"
        if name in dropped
        else why_not_input(values, firms) or why_leak(values, target, n_firms)
        for name, values in rows.items()
        if name not in taken and name not in kept
    }
    return {name: reason for name, reason in reasons.items() if reason}


def _unnamed_firm(rows: pd.DataFrame, firm: str | None) -> list[str]:
    likely = vendors.firm_column(rows.columns)
    if firm is not None or likely is None or rows[likely].nunique() > 0.9 * rows[likely].count():
        return []
    return [
        f"Each row counts as its own firm, yet values of {likely!r} repeat. If it names the firm, "
        f"pass {setting('firm', likely)}: without it, results on unseen firms are too good."
    ]
