"""From files to the rows that are judged: each with an outcome, and every model's answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.scales import NOTCHES
from creditrs.data import vendors
from creditrs.data.excluded import combine, listing, skipped_rows
from creditrs.data.labelling import LabelledRows
from creditrs.data.spec.record import Spec
from creditrs.errors import InputError, setting
from creditrs.judge.answers import Answers, Outcomes, Subject
from creditrs.judge.resamples import Resamples
from creditrs.models.scoring.assessment import Assessment, assess
from creditrs.reading.codes import as_codes
from creditrs.reading.headers import first_of, kept_apart, named_column
from creditrs.report import wording as w
from creditrs.studies.validation import saved
from creditrs.studies.validation.against_ratings import ENOUGH_FIRMS
from creditrs.studies.validation.columns import AnswerReader, mark_unknown_grades
from creditrs.studies.validation.new_rows import leave_out_training
from creditrs.studies.validation.outcome_table import read_outcomes
from creditrs.studies.validation.request import Request
from creditrs.studies.validation.trial import Trial
from creditrs.studies.validation.verdicts import DEFAULT, Reply
from creditrs.studies.validation.yearly_rows import keep_one_row_a_year

# The position of each notch's plain letter.
_LETTER_OF = np.array([NOTCHES.index(notch.rstrip("+-")) for notch in NOTCHES])
# A model may leave this share of the rows, and of the defaults, without an answer.
_MOST_UNANSWERED = 0.05


@dataclass(frozen=True, eq=False)
class Portfolio:
    """The rows that are judged. Each mapping is by the name of a model.

    Attributes
    ----------
    trials : dict of Trial
    scored : dict of Assessment
        Each saved model's results for the whole table, in which `rows` are those that are judged.
    remarks : dict of list of Reply
        The replies about the rows that were left out.
    settings : dict
        What was found in the files, for the study's settings.
    """

    trials: dict[str, Trial]
    scored: dict[str, Assessment]
    rows: np.ndarray
    remarks: dict[str, list[Reply]]
    excluded: pd.DataFrame
    notes: list[str]
    settings: dict[str, Any]
    spec: Spec


def load_portfolio(files: Any, request: Request, options: dict[str, Any], seed: int) -> Portfolio:
    """Read and label the rows, and let every model answer. `options` are those of reading."""
    table, labelled, event, horizon = read_outcomes(files, request, options)
    left_out, notes = labelled.reasons, list(labelled.notes)
    actual, scale = _actual(labelled, event)
    scored = {}
    for name, model in request.models.items():
        master_scale = request.master_scale if model.gives_notches else None
        scored[name] = assess(model, table, None, master_scale, request.check_units, request.limits)
        if event and (master := scored[name].master_scale) is not None:
            notes.append(f"The PD of {name} comes from {master.name} (`master_scale`).")
    with_outcome = left_out.used
    given = [(name, saved.answers_of(each, event)) for name, each in scored.items()]
    given += _from_columns(labelled, request, actual, event, notes)
    answers = dict(zip(kept_apart(n for n, _ in given), (each for _, each in given), strict=True))

    remarks: dict[str, list[Reply]] = {}
    unanswered, trained_on, numbers = {}, {}, labelled.timeline.firms
    for name, each in answers.items():
        blank = np.isnan(each.risk[with_outcome])
        happened = (actual[with_outcome] > 0) & bool(event)
        left_out.add(
            np.isnan(each.risk),
            f"not rated by {name}" if name in scored else f"no answer from {name}",
        )
        if blank.any():
            unanswered[name] = {"rows": blank.sum(), "events": (blank & happened).sum()}
        firms = np.flatnonzero(with_outcome) if numbers is None else numbers[with_outcome]
        remarks[name] = [_coverage(blank, happened, firms, event)] if blank.any() else []
        if event == DEFAULT:
            left_out.add(_in_default(each) & (actual > 0), "in default already")
    for name, assessment in scored.items():
        trained_on[name], reply = leave_out_training(name, assessment, left_out)
        remarks[name].append(reply)
    if event:
        keep_one_row_a_year(labelled, actual > 0, given[0][1].risk, horizon)

    rows = np.flatnonzero(left_out.used)
    if not len(rows):
        ahead = f" If the outcomes lie ahead of their rows already, pass {setting('horizon', 0)}."
        advice = ahead * bool(horizon and not event)
        raise InputError(f"No row is left to judge: {left_out.tally()}.{advice}")
    outcomes = _outcomes(labelled, actual[rows], rows, event)
    in_letters = _are_letters(outcomes.actual, scale)
    if in_letters:
        notes.append(
            "The ratings have no plus or minus, so letters are compared, each three notches wide."
        )
    dates = labelled.timeline.dates
    shared: dict[str, Any] = {
        "resamples": Resamples.draw(outcomes.firms, seed),
        "scale": scale,
        "in_letters": in_letters,
        "years": None if dates is None else _if_several(dates.iloc[rows].dt.year.astype(int)),
        "sectors": _sectors(labelled.frame, request.sector, rows),
        "correlation": request.correlation,
    }
    trials = {
        name: Trial(outcomes, _with_notches(each.take(rows), scale, in_letters), **shared)
        for name, each in answers.items()
    }
    settings = {
        "file": table.name,
        "target": labelled.column,
        "in_letters": in_letters,
        "firm": labelled.firm,
        "date": labelled.date,
        "models": list(trials),
        "event": event,
        "rows": len(rows),
        "firms": outcomes.firms.max() + 1,
        "without_answer": unanswered,
        "training_rows_left_out": trained_on,
        "horizon": horizon,
    }
    unused = listing("row", left_out.series(labelled.frame.index))
    if request.count is not None:
        unused = unused.drop_duplicates()
    excluded = combine([skipped_rows(table), unused])
    return Portfolio(trials, scored, rows, remarks, excluded, notes, settings, labelled.spec)


def _actual(labelled: LabelledRows, event: str | None) -> tuple[np.ndarray, pd.Index | None]:
    """Return each row's outcome as a number, higher being worse, and the scale of any ratings."""
    changes, values = labelled.labels.changes, labelled.labels.values
    if changes is not None:
        labelled.reasons.add(changes["change"].isna(), "the later rating is not known")
        values = changes["change"] == event
    if event:
        return values.to_numpy(bool).astype(np.intp), None
    return values.cat.codes.to_numpy(np.intp), values.cat.categories


def _from_columns(
    labelled: LabelledRows,
    request: Request,
    actual: np.ndarray,
    event: str | None,
    notes: list[str],
) -> Iterator[tuple[str, Answers]]:
    """Read the file's own answers. The first grade goes with the first PD, and so on."""
    frame, used = labelled.frame, labelled.reasons.used

    def columns(names: Sequence[str], role: str) -> list[pd.Series]:
        found = [named_column(frame.columns, name, role) for name in names]
        if labelled.column in found:
            raise InputError(f"Column {labelled.column!r} cannot be both the outcome and {role}.")
        return [frame[name] for name in found]

    # One default more keeps the rate above 0.
    rate = (actual[used].sum() + 1) / max(used.sum(), 1) if event else None
    known = np.where(used, actual, np.nan)
    read = AnswerReader(known, rate, request.scale, request.master_scale, notes)
    pds, grades = columns(request.pds, "the PD"), columns(request.grades, "the grade")
    for chances, grade in zip_longest(pds, grades):
        if grade is not None:
            mark_unknown_grades(grade, request.scale, labelled.reasons)
        if chances is None:
            yield str(grade.name), read.grades(grade)
        else:
            yield str(chances.name), read.chances(chances, grade)
    for score in columns(request.scores, "the score"):
        yield str(score.name), read.score(score)


def _coverage(
    blank: np.ndarray, happened: np.ndarray, firms: np.ndarray, event: str | None
) -> Reply:
    """Count the rows without an answer, and say if they are so many as to flatter the model."""
    count = f"{w.counted(blank.sum(), 'row')} of {w.counted(len(set(firms[blank])), 'firm')}"
    lead, missed = f"it left {count} not rated", blank[happened]
    if missed.any():
        lead += f", of which {missed.sum():,} saw a {event}"
    reply = Reply("Does it cover the firms?", f"Yes, though {lead}.", "", "passed")
    if any(each.sum() > _MOST_UNANSWERED * len(each) for each in (blank, missed)):
        facts = "They are left out, so every result here is about the others alone."
        return reply._replace(lead=f"No: {lead}.", facts=facts, ruling="failed")
    return reply


def _in_default(answers: Answers) -> np.ndarray:
    """Mark the rows that a model holds to be in default: by a PD of 1, or by the grade."""
    marked = np.zeros(len(answers.risk), bool) if answers.chance is None else answers.chance == 1
    if answers.grades is not None and tuple(answers.grades.categories) == NOTCHES:
        marked |= answers.grades.codes == len(NOTCHES) - 1
    return marked


def _outcomes(
    labelled: LabelledRows, actual: np.ndarray, rows: np.ndarray, event: str | None
) -> Outcomes:
    numbers = labelled.timeline.firms
    firms = np.arange(len(rows)) if numbers is None else pd.factorize(numbers[rows], sort=True)[0]
    if event is None:
        if actual.min() == actual.max():
            raise InputError(f"All rows have one rating in {labelled.column!r}. Add other firms.")
        return Outcomes(actual, firms, notches=actual)
    if actual.all():
        raise InputError(
            f"Every row defaulted, by {labelled.column!r}. Add the firms that did not, or name the "
            "value that means default with `distressed`."
        )
    return Outcomes(actual, firms, Subject(1, case=event))


def _are_letters(notches: np.ndarray, scale: pd.Index | None) -> bool:
    """Tell agency ratings with no plus or minus, if there are enough of them to show it."""
    on_scale = scale is not None and tuple(scale) == NOTCHES and len(notches) >= ENOUGH_FIRMS
    return on_scale and bool((_LETTER_OF[notches] == notches).all())


def _with_notches(answers: Answers, scale: pd.Index | None, in_letters: bool) -> Answers:
    """Give notches to grades that are on the `scale` of the actual ratings."""
    grades = answers.grades
    if grades is None or scale is None or [*map(str, grades.categories)] != [*map(str, scale)]:
        return answers
    notches = _LETTER_OF[grades.codes] if in_letters else grades.codes.astype(np.intp)
    grades = pd.Categorical.from_codes(notches, dtype=grades.dtype)
    return replace(answers, notches=notches, grades=grades)


def _sectors(frame: pd.DataFrame, named: str | None, rows: np.ndarray) -> pd.Categorical | None:
    usual = first_of(frame.columns, vendors.SECTORS)
    column = usual if named is None else named_column(frame.columns, named, "the sector")
    return None if column is None else _if_several(as_codes(frame[column].iloc[rows]))


def _if_several(groups: pd.Series) -> pd.Categorical | None:
    return pd.Categorical(groups) if groups.nunique() > 1 else None
