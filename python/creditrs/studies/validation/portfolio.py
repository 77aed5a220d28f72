"""From files to the rows that are judged: each with an outcome, and every model's answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions, combine, listing, skipped_rows
from creditrs.data.labelling import LabelledRows
from creditrs.errors import InputError, setting
from creditrs.models.base import CreditModel
from creditrs.models.scoring.assessment import assess
from creditrs.reading.codes import as_codes
from creditrs.reading.headers import first_of, kept_apart, named_column
from creditrs.reading.table import Table
from creditrs.studies.validation import candidates as read
from creditrs.studies.validation.against_defaults import Defaults
from creditrs.studies.validation.against_ratings import Ratings
from creditrs.studies.validation.candidates import Candidate
from creditrs.studies.validation.outcome_table import read_outcomes
from creditrs.studies.validation.request import Request
from creditrs.studies.validation.saved import SavedModel, changed_since_training
from creditrs.studies.validation.verdicts import DEFAULT
from creditrs.studies.validation.yearly_rows import keep_one_row_a_year


@dataclass(frozen=True, eq=False)
class Portfolio:
    """The rows that are judged.

    Attributes
    ----------
    outcomes : Defaults or Ratings
    event : str or None
        What `Defaults` are: ``"default"``, or ``"downgrade"`` for a model of rating changes.
    candidates : list of Candidate
    saved : dict
        The saved models among them, by name.
    rows : ndarray
        Each row's position in the table that the saved models scored.
    years : ndarray or None
    horizon : int
        The months by which the outcomes were taken ahead of their rows.
    unanswered : dict
        For each model that left rows with an outcome blank, those ``rows`` and their ``events``.
    trained_on : dict
        For each saved model, the number of its training rows that were left out; None if it cannot
        tell them.
    found : dict
        The file's name and the columns that were used, for the study's settings.
    """

    outcomes: Defaults | Ratings
    event: str | None
    candidates: list[Candidate]
    saved: dict[str, SavedModel]
    rows: np.ndarray
    years: np.ndarray | None
    horizon: int
    unanswered: dict[str, dict[str, int]]
    trained_on: dict[str, int | None]
    excluded: pd.DataFrame
    notes: list[str]
    found: dict[str, Any]


def load_portfolio(files: Any, request: Request, options: dict[str, Any]) -> Portfolio:
    """Read and label the rows, and let every model answer. `options` are those of reading."""
    table, labelled, event, horizon = read_outcomes(files, request, options)
    left_out, values = labelled.reasons, _outcome_values(labelled, event)

    saved = {name: _score(name, model, table, request) for name, model in request.models.items()}
    scale = [] if event else list(values.cat.categories)
    candidates = [each.candidate(scale, event) for each in saved.values()]
    labelled_rows = left_out.used
    candidates += _from_columns(labelled, request, scale)
    names = kept_apart(each.name for each in candidates)
    candidates = [replace(each, name=name) for each, name in zip(candidates, names, strict=True)]
    unanswered = {}
    for each in candidates:
        blank = np.isnan(each.risk) & labelled_rows
        left_out.add(blank, f"no answer from {each.name}")
        if blank.any():
            harmed = int(values[blank].sum()) if event else 0
            unanswered[each.name] = {"rows": int(blank.sum()), "events": harmed}
        if event == DEFAULT:
            left_out.add(each.in_default & values.to_numpy(), "in default already")
    trained_on = {name: _leave_out_training(each, left_out) for name, each in saved.items()}
    if event:
        keep_one_row_a_year(labelled, values.to_numpy(bool), candidates[0].risk, horizon)

    rows = np.flatnonzero(left_out.used)
    if not len(rows):
        ahead = f" If the outcomes lie ahead of their rows already, pass {setting('horizon', 0)}."
        advice = ahead * bool(horizon and not event)
        raise InputError(f"No row is left to judge: {left_out.tally()}.{advice}")
    dates = labelled.timeline.dates
    years = None if dates is None else dates.dt.year.to_numpy()[rows].astype(int)
    outcomes = _outcomes(labelled, values, rows, years, request)
    candidates = [each.take(rows).directed_by(outcomes.harm) for each in candidates]
    if isinstance(outcomes, Defaults):
        candidates = [read.with_unit_checked(each, outcomes.happened) for each in candidates]
    elif outcomes.are_letters:
        candidates = [each.in_letters() for each in candidates]
    unused = listing("row", left_out.series(labelled.frame.index))
    found: dict[str, Any] = {"file": table.name, "target": labelled.column}
    found["in_letters"] = isinstance(outcomes, Ratings) and outcomes.are_letters
    return Portfolio(
        outcomes=outcomes,
        event=event,
        candidates=candidates,
        saved=saved,
        rows=rows,
        years=years,
        horizon=horizon,
        unanswered=unanswered,
        trained_on=trained_on,
        excluded=combine([skipped_rows(table), unused]),
        notes=[*labelled.notes, *(note for each in candidates for note in each.notes)],
        found=found | {"firm": labelled.firm, "date": labelled.date},
    )


def _outcome_values(labelled: LabelledRows, event: str | None) -> pd.Series:
    """Return each row's rating, or whether the event happened."""
    changes = labelled.labels.changes
    if changes is None:
        return labelled.labels.values
    labelled.reasons.add(changes["change"].isna(), "the later rating is not known")
    return changes["change"] == event


def _score(name: str, model: CreditModel, table: Table, request: Request) -> SavedModel:
    master_scale = request.master_scale if model.gives_notches else None
    return SavedModel(name, assess(model, table, None, master_scale, request.check_units))


def _from_columns(labelled: LabelledRows, request: Request, scale: list[Any]) -> list[Candidate]:
    """Read the file's own answers. The first grade goes with the first PD, and so on.

    `scale` lists the grades of the actual ratings. Grades on another scale give no notches.
    """
    frame = labelled.frame

    def columns(names: Sequence[str], role: str) -> list[pd.Series]:
        found = [named_column(frame.columns, name, role) for name in names]
        if labelled.column in found:
            raise InputError(f"Column {labelled.column!r} cannot be both the outcome and {role}.")
        return [frame[name] for name in found]

    pds, grades = columns(request.pds, "the PD"), columns(request.grades, "the grade")
    for column in grades:
        read.mark_unknown_grades(column, request.scale, labelled.reasons)
    found = [read.from_pd(column) for column in pds]
    for place, column in enumerate(grades):
        if place < len(pds):
            found[place] = read.with_grades(found[place], column, request.scale)
        else:
            found.append(read.from_grades(column, request.scale, request.master_scale))
    found += [read.from_score(column) for column in columns(request.scores, "the score")]
    return [
        each if each.grades is None or list(each.grades.categories) == scale
        else replace(each, notches=None)
        for each in found
    ]  # fmt: skip


def _leave_out_training(model: SavedModel, left_out: Exclusions) -> int | None:
    """Leave out the rows that a model learned from, and count them."""
    marks = model.trained_on()
    if marks is None:
        return None
    same, changed = (each & left_out.used for each in marks)
    seen = same | changed
    if seen.any() and seen.sum() == left_out.used.sum():
        raise InputError(
            f"{model.name} was trained on all {seen.sum():,} rows, so they cannot test it. Pass "
            "rows of other firms or of later dates. Its study's report has the held-out figures."
        )
    left_out.add(same, f"{model.name} was trained on it")
    left_out.add(changed, changed_since_training(model.name))
    return int(seen.sum())


def _outcomes(
    labelled: LabelledRows,
    values: pd.Series,
    rows: np.ndarray,
    years: np.ndarray | None,
    request: Request,
) -> Defaults | Ratings:
    numbers = labelled.timeline.firms
    firms = np.arange(len(rows)) if numbers is None else pd.factorize(numbers[rows], sort=True)[0]
    if isinstance(values.dtype, pd.CategoricalDtype):
        if values.iloc[rows].nunique() < 2:
            raise InputError(f"All rows have one rating in {labelled.column!r}. Add other firms.")
        return Ratings(values.array[rows], firms, _sectors(labelled.frame, request.sector, rows))
    happened = values.to_numpy(bool)[rows]
    if happened.all():
        raise InputError(
            f"Every row defaulted, by {labelled.column!r}. Add the firms that did not, or name the "
            "value that means default with `distressed`."
        )
    # The years' economies differ, so their sum varies less than that of one year would.
    n_years = 1 if years is None else len(np.unique(years))
    return Defaults(happened, firms, request.correlation / n_years)


def _sectors(frame: pd.DataFrame, named: str | None, rows: np.ndarray) -> pd.Categorical | None:
    usual = first_of(frame.columns, vendors.SECTORS)
    column = usual if named is None else named_column(frame.columns, named, "the sector")
    return None if column is None else pd.Categorical(as_codes(frame[column].iloc[rows]))
