"""From a validation's files to a table in which each row has its firm, date and outcome."""

from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from creditrs.data import vendors
from creditrs.data.labelling import LabelledRows, label_rows
from creditrs.data.labels import Target
from creditrs.data.preparation import Loaded, Preparation, load_table
from creditrs.data.ratings.later import PAST_THE_END
from creditrs.errors import InputError
from creditrs.models.scoring.source import Source
from creditrs.reading.headers import first_of, named_column
from creditrs.reading.table import Table
from creditrs.studies.validation import outcome
from creditrs.studies.validation.request import Request
from creditrs.studies.validation.saved import change_horizon
from creditrs.studies.validation.verdicts import DEFAULT

# A column with more blanks than this share is not taken for the firm or the date unasked: it may
# be the date of default, and would cost the sample its survivors.
_MOST_BLANK = 0.05


class Outcomes(NamedTuple):
    """The prepared table, its labels, the event that they mark, and how far ahead they lie."""

    table: Table
    labelled: LabelledRows
    event: str | None
    horizon: int


def read_outcomes(files: Any, request: Request, options: dict[str, Any]) -> Outcomes:
    """Prepare and label the files. `options` are those of reading."""
    read = _beside_the_rows if options.get("ratings") is None else _from_ratings_file
    (table, steps, joined), target, event = read(files, request, options)
    horizon = target.horizon or 0
    target = target if joined is None else target.after(joined)
    steps = _with_roles(steps, table.frame, str(target.column), request)
    labelled = label_rows(table, steps, target, options.get("day_first"))
    if labelled.labels.changes is not None:
        # Past the end only the defaults are known, which would inflate the rate of downgrades.
        end = labelled.frame[labelled.date].max() if joined is None else joined.source.end
        late = labelled.labels.changes["known_on"] > end + pd.offsets.MonthEnd(0)
        labelled.reasons.add(late, PAST_THE_END)
    return Outcomes(table, labelled, event, horizon)


def _from_ratings_file(
    files: Any, request: Request, options: dict[str, Any]
) -> tuple[Loaded, Target, str | None]:
    """Give each row the rating that followed it. Rows past the end of the ratings have none."""
    target, event = outcome.rating_target(request, None, request.scale)
    ahead = 0 if event else target.horizon or 0
    options = options | {"rating": request.outcome, "scale": request.scale}
    if request.models:
        return _source(files, request, options).joined(ahead), target, event
    return _as_they_are(files, request, options | {"horizon": ahead}), target, event


def _beside_the_rows(
    files: Any, request: Request, options: dict[str, Any]
) -> tuple[Loaded, Target, str | None]:
    """Read the outcome from a column. Of ratings, only the right agency's and kind count."""
    if request.outcome is None:
        raise InputError("Name the column of defaults or of actual ratings with `outcome`.")
    agency = options.get("agency")
    if request.models:
        source = _source(files, request, options)
        table, steps = source.table, source.steps
    else:
        table, steps, _ = _as_they_are(files, request, options | {"agency": None})
    column = named_column(table.frame.columns, request.outcome, "the outcome")
    values = table.frame[column]
    if not outcome.holds_ratings(values, request):
        if agency is not None and not request.models:
            raise InputError(f"Column {column!r} holds no ratings. Leave out `agency`.")
        return Loaded(table, steps), outcome.default_target(values, request), DEFAULT
    scale = request.scale if outcome.is_on_scale(values, request) else None
    steps = replace(steps, agency=agency or steps.agency, scale=None if scale is None else [*scale])
    own = _with_roles(steps, table.frame, column, request)
    table = own.own_ratings(table, column, agency_remembered=agency is None or bool(request.models))
    return Loaded(table, steps), *outcome.rating_target(request, column, scale)


def _source(files: Any, request: Request, options: dict[str, Any]) -> Source:
    """Open the files as a saved model's study did: first of all, one that reads the rating."""
    model = max(request.models.values(), key=lambda each: bool(change_horizon(each)))
    return Source.open(model, files, **options)


def _as_they_are(files: Any, request: Request, options: dict[str, Any]) -> Loaded:
    named: dict[str, Any] = {"firm": request.firm, "date": request.date, "derive": False}
    return load_table(files, **named | options)


def _with_roles(
    steps: Preparation, frame: pd.DataFrame, outcome_column: str, request: Request
) -> Preparation:
    """Settle the firm and the date: as named, as the model has them, or by their usual names."""
    answers = [outcome_column, *request.pds, *request.grades, *request.scores]
    others = frame.drop(columns=[first_of(frame.columns, [c]) for c in answers], errors="ignore")
    filled = others.loc[:, others.isna().mean() <= _MOST_BLANK]

    def column(named: str | None, known: str | None, usual: str | None, role: str) -> str | None:
        if named is not None:
            return named_column(frame.columns, named, role)
        return first_of(others.columns, [] if known is None else [known]) or usual

    return replace(
        steps,
        firm=column(request.firm, steps.firm, vendors.firm_column(filled.columns), "the firm"),
        date=column(request.date, steps.date, vendors.usual_date(filled), "the date"),
    )
