"""From a table to what a study needs: usable rows, a target and the input columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions, combine, listing, recorded
from creditrs.data.labels import FirmDates, Labels, rating_labels
from creditrs.data.leaks import why_leak
from creditrs.data.links import number_codes
from creditrs.data.outcomes import distress_kind, distress_labels
from creditrs.data.roles import as_input, why_not_input
from creditrs.errors import InputError
from creditrs.reading.dates import add_months, check_months, parse_dates
from creditrs.reading.headers import first_of, require
from creditrs.reading.table import as_table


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


def prepare(
    frame: pd.DataFrame,
    target: str,
    *,
    kind: Literal["rating", "distress"] = "rating",
    firm: str | None = None,
    date: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    scale: Sequence[Any] | None = None,
    day_first: bool | None = None,
    horizon: int | None = None,
    distressed: object = None,
) -> Dataset:
    """Choose the usable rows and the input columns of a table, and list the rest with reasons.

    Parameters
    ----------
    frame : pandas.DataFrame
        The table. It is not changed.
    target : str
        The column of ratings; or of distress flags, names with ST marks, or dates of distress.
    kind : {"rating", "distress"}
        Which of the two the target is.
    firm, date : str, optional
        Their columns. The rows of `build_panel` and a CSMAR table with ST labels bring their own.
    drop, keep : sequence of str
        Columns that are no inputs, and columns that are, whatever they look like.
    scale : sequence, optional
        The grades of an internal scale, best first.
    day_first : bool, optional
        The order of day and month, where the dates do not show it.
    horizon : int, optional
        Months by which the target moves ahead. For ST names and dates it is 24 by default.
    distressed : optional
        The value that means distress. By default it is the rarer of two.
    """
    check_months(horizon=horizon)
    table = as_table(frame)
    earlier, attrs, table.attrs = recorded(table), table.attrs, {}
    if table.empty:
        raise InputError("The table has no rows. Check the file, or the filter that made it.")
    target = require(table.columns, target, "the rating" if kind == "rating" else "the target")
    panel = attrs.get("panel", {})
    firm = firm or first_of(table.columns, [panel["firm"]] if panel else [])
    date = date or first_of(table.columns, [panel["date"]] if panel else [])
    if kind == "distress" and distressed is None and distress_kind(table[target]) != "flags":
        others = table.columns.drop(target)
        firm = firm or vendors.firm_column(others)
        date = date or first_of(others, ["date", *vendors.PERIOD_ENDS, "year"])
    firm = None if firm is None else require(table.columns, firm, "the firm")
    date = None if date is None else require(table.columns, date, "the date")
    roles = [name for name in (firm, date) if name is not None]
    if len({target, *roles}) <= len(roles):
        raise InputError("The target, the firm and the date must be three different columns.")

    reasons = Exclusions(len(table))
    timeline = _timeline(table, firm, date, day_first, reasons)
    vendors.mark_duplicate_statements(table, reasons)
    if kind == "rating":
        ahead = _by_agency(table, timeline) if horizon else timeline
        labels = rating_labels(table[target], ahead, reasons, scale, horizon)
    else:
        labels = distress_labels(table[target], timeline, reasons, distressed, horizon, day_first)
    used = reasons.used
    if not used.any():
        raise InputError(f"No row can be used: {reasons.tally()}. Check the columns named.")

    rows = table if used.all() else table[used]
    firms = None if timeline.firms is None else pd.factorize(timeline.firms[used])[0]
    left_out = _choose_columns(rows, [target, *roles], firms, labels, used, drop, keep)
    inputs = [name for name in rows if name not in (target, *roles) and name not in left_out]
    if not inputs:
        raise InputError(
            f"No column is left as an input: {len(left_out)} are identifiers, dates, constant or "
            "dropped. Add columns of ratios, or insist on one with --keep."
        )
    columns = {name: rows[name] for name in roles} | {name: as_input(rows[name]) for name in inputs}
    months = labels.months + panel.get("months", 0)
    notes = [*attrs.get("notes", []), *labels.notes, *_unnamed_firm(rows, firm)]
    return Dataset(
        frame=pd.DataFrame(columns, copy=False),
        target=labels.values[used],
        inputs=inputs,
        excluded=combine(
            [earlier, listing("row", reasons.series(table.index)), listing("column", left_out)]
        ),
        n_rows=len(table) + len(earlier),
        firm=firm,
        date=date,
        distressed=labels.distressed,
        label_dates=None if date is None else add_months(rows[date], months),
        notes=notes,
        long_names=attrs.get("labels", {}),
    )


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


def _by_agency(table: pd.DataFrame, timeline: FirmDates) -> FirmDates:
    """Follow each agency's ratings of a firm apart."""
    agencies = vendors.agencies(table)
    if agencies is None or timeline.firms is None:
        return timeline
    numbers, names = pd.factorize(agencies, use_na_sentinel=False)
    return FirmDates(pd.factorize(timeline.firms * len(names) + numbers)[0], timeline.dates)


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
            "the firm or the date. Remove it from --keep."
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
        f"pass --firm {likely}: without it, results on unseen firms are too good."
    ]
