"""From files to the rows that are judged: each with an outcome, and every model's answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions, combine, listing, skipped_rows
from creditrs.data.join import RATING
from creditrs.data.labelling import LabelledRows, label_rows
from creditrs.data.labels import Target
from creditrs.data.preparation import Preparation, load_table
from creditrs.errors import InputError, setting
from creditrs.models.base import CreditModel
from creditrs.models.scoring.assessment import assess
from creditrs.models.scoring.source import Source
from creditrs.reading.codes import as_codes
from creditrs.reading.headers import first_of, kept_apart, require
from creditrs.reading.table import Table
from creditrs.studies.validation import candidates as read
from creditrs.studies.validation.against_defaults import Defaults
from creditrs.studies.validation.against_ratings import Ratings
from creditrs.studies.validation.candidates import Candidate
from creditrs.studies.validation.outcome import find_target
from creditrs.studies.validation.request import Request
from creditrs.studies.validation.saved import SavedModel

# If the PDs that were read as percents are this many times the default rate, they may as well be
# basis points.
_IMPLAUSIBLE = 20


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
    trained_on: dict[str, int | None]
    excluded: pd.DataFrame
    notes: list[str]
    found: dict[str, Any]


def load_portfolio(files: Any, request: Request, options: dict[str, Any]) -> Portfolio:
    """Read and label the rows, and let every model answer. `options` are those of reading."""
    table, steps = _read(files, request, options)
    joined = options.get("ratings") is not None
    target, event = find_target(table.frame, RATING if joined else request.outcome, request)
    steps = _with_roles(steps, table.frame, target, request)
    labelled = label_rows(table, steps, target, options.get("day_first"))
    left_out, values = labelled.reasons, _outcome_values(labelled, event)

    saved = {name: _score(name, model, table, request) for name, model in request.models.items()}
    scale = [] if event else list(values.cat.categories)
    candidates = [each.candidate(scale) for each in saved.values()]
    candidates += _from_columns(labelled, request, scale)
    names = kept_apart(each.name for each in candidates)
    candidates = [replace(each, name=name) for each, name in zip(candidates, names, strict=True)]
    for each in candidates:
        left_out.add(np.isnan(each.risk), f"no answer from {each.name}")
        if event and each.chances is not None:
            left_out.add((each.chances == 1) & values.to_numpy(), "in default already")
    trained_on = {name: _leave_out_training(each, left_out) for name, each in saved.items()}
    if event:
        _keep_one_row_a_year(labelled, left_out)

    rows = np.flatnonzero(left_out.used)
    if not len(rows):
        raise InputError(f"No row is left to judge: {left_out.tally()}.")
    dates = labelled.timeline.dates
    years = None if dates is None else dates.dt.year.to_numpy()[rows].astype(int)
    outcomes = _outcomes(labelled, values, rows, years, request)
    candidates = [each.take(rows).directed_by(outcomes.harm) for each in candidates]
    if isinstance(outcomes, Defaults):
        _check_units(candidates, outcomes)
    unused = listing("row", left_out.series(labelled.frame.index))
    found = {"file": table.name, "target": labelled.column}
    return Portfolio(
        outcomes=outcomes,
        event=event,
        candidates=candidates,
        saved=saved,
        rows=rows,
        years=years,
        trained_on=trained_on,
        excluded=combine([skipped_rows(table), unused]),
        notes=[*labelled.notes, *(note for each in candidates for note in each.notes)],
        found=found | {"firm": labelled.firm, "date": labelled.date},
    )


def _read(files: Any, request: Request, options: dict[str, Any]) -> tuple[Table, Preparation]:
    """Prepare the files as the first saved model's study did or, without one, as they are."""
    options = dict(options)
    if options.get("ratings") is not None:
        options |= {"rating": request.outcome, "scale": request.scale}
    if request.models:
        source = Source.open(next(iter(request.models.values())), files, **options)
        return source.table, source.steps
    named: dict[str, Any] = {"firm": request.firm, "date": request.date, "derive": False}
    loaded = load_table(files, horizon=0, **named | options)
    return loaded.table, loaded.preparation


def _with_roles(
    steps: Preparation, frame: pd.DataFrame, target: Target, request: Request
) -> Preparation:
    """Settle the firm and the date: as named, as the model has them, or by their usual names."""
    answers = [str(target.column), *request.pds, *request.grades, *request.scores]
    others = frame.drop(columns=[first_of(frame.columns, [c]) for c in answers], errors="ignore")

    def column(named: str | None, known: str | None, usual: str | None, role: str) -> str | None:
        if named is not None:
            return require(frame.columns, named, role)
        return first_of(others.columns, [] if known is None else [known]) or usual

    return replace(
        steps,
        firm=column(request.firm, steps.firm, vendors.firm_column(others.columns), "the firm"),
        date=column(request.date, steps.date, vendors.usual_date(others), "the date"),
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
        found = [require(frame.columns, name, role) for name in names]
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
    seen = model.trained_on()
    if seen is None:
        return None
    seen = seen & left_out.used
    if seen.any() and seen.sum() == left_out.used.sum():
        raise InputError(
            f"{model.name} was trained on all {seen.sum():,} rows, so they cannot test it. Pass "
            "rows of other firms or of later dates. Its study's report has the held-out figures."
        )
    left_out.add(seen, f"{model.name} was trained on it")
    return int(seen.sum())


def _keep_one_row_a_year(labelled: LabelledRows, left_out: Exclusions) -> None:
    """Keep each firm's first row of a year, since one default would else count several times."""
    firms, dates = labelled.timeline.firms, labelled.timeline.dates
    if firms is None:
        return
    rows = pd.DataFrame({"firm": firms, "date": 0 if dates is None else dates.to_numpy()})
    rows = rows[left_out.used].sort_values("date", kind="stable")
    outcomes = labelled.labels.values.to_numpy()[rows.index]
    # Several agencies may rate a firm on one day. Otherwise such rows leave its outcome open.
    is_open = labelled.labels.changes is None and (dates is None or _disagree(rows, outcomes))
    if is_open and (repeats := rows.duplicated()).any():
        firm = labelled.frame[labelled.firm].iloc[rows.index[repeats][0]]
        raise InputError(
            f"The firm {str(firm)!r} in {labelled.firm!r} has several rows of one date, and the "
            "tests count each firm once a year. Date the rows with `date`, keep one row a firm, "
            "or name a finer code, such as that of the loan, with `firm`."
        )
    if dates is not None:
        later = rows.assign(date=rows["date"].dt.year).duplicated()
        left_out.add(np.isin(np.arange(len(firms)), rows.index[later]), "the firm's year has a row")


def _disagree(rows: pd.DataFrame, outcomes: np.ndarray) -> bool:
    return bool((rows.duplicated() != rows.assign(outcome=outcomes).duplicated()).any())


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
    column = usual if named is None else require(frame.columns, named, "the sector")
    return None if column is None else pd.Categorical(as_codes(frame[column].iloc[rows]))


def _check_units(candidates: list[Candidate], outcomes: Defaults) -> None:
    """Refuse a PD whose unit was guessed, if the defaults make another as likely."""
    rate = (outcomes.happened.sum() + 1) / len(outcomes.happened)
    for each in candidates:
        if each.unit_guessed and each.risk.mean() > _IMPLAUSIBLE * rate:
            names = [{each.name: f"{each.name} {unit}"} for unit in ("bps", "%")]
            raise InputError(
                f"Column {each.name!r} has values above 1, and may be in basis points or in "
                f"percent. Say which in its name, as with {setting('rename', names[0])} "
                f"{setting('pd', names[0][each.name])}."
            )
