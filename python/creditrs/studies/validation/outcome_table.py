"""From a validation's files to a table in which each row has its firm, date and outcome."""

from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from creditrs.data import vendors
from creditrs.data.labelling import LabelledRows, label_rows
from creditrs.data.labels import Target
from creditrs.data.ratings import own
from creditrs.data.ratings.later import PAST_THE_END
from creditrs.data.roles import usual_roles
from creditrs.data.sources import as_list
from creditrs.data.spec.steps import Prepared, load_table
from creditrs.errors import InputError
from creditrs.models.scoring.source import Source
from creditrs.reading.headers import first_of, named_column
from creditrs.reading.table import Table
from creditrs.studies.validation import outcome
from creditrs.studies.validation.counts import one_row_a_borrower
from creditrs.studies.validation.request import Request
from creditrs.studies.validation.saved import change_horizon
from creditrs.studies.validation.verdicts import DEFAULT


class OutcomeTable(NamedTuple):
    """The prepared table, its labels, the event that they mark, and how far ahead they lie."""

    table: Table
    labelled: LabelledRows
    event: str | None
    horizon: int


def read_outcomes(files: Any, request: Request, options: dict[str, Any]) -> OutcomeTable:
    """Prepare and label the files. `options` holds the stated ``spec``, and the side files."""
    read = _from_ratings_file if as_list(options.get("ratings")) else _beside_the_rows
    (table, spec, joined, *_), target, event = read(files, request, options)
    horizon = target.horizon or 0
    target = target if joined is None else target.after(joined)
    labelled = label_rows(_with_roles(table, target.column, request), spec, target)
    if labelled.labels.changes is not None:
        # Past the end only the defaults are known, which would inflate the rate of downgrades.
        end = labelled.frame[labelled.date].max() if joined is None else joined.source.end
        late = labelled.labels.changes["known_on"] > end + pd.offsets.MonthEnd(0)
        labelled.reasons.add(late, PAST_THE_END)
    return OutcomeTable(table, labelled, event, horizon)


def _from_ratings_file(
    files: Any, request: Request, options: dict[str, Any]
) -> tuple[Prepared, Target, str | None]:
    """Give each row the rating that followed it. Rows past the end of the ratings have none."""
    target, event = outcome.rating_target(request, None, request.scale)
    ahead = 0 if event else target.horizon or 0
    options = options | {"rating": request.outcome, "scale": request.scale}
    if request.models:
        return _source(files, request, options).joined(ahead), target, event
    return _as_they_are(files, options | {"horizon": ahead}), target, event


def _beside_the_rows(
    files: Any, request: Request, options: dict[str, Any]
) -> tuple[Prepared, Target, str | None]:
    """Read the outcome from a column. Of ratings, only the right agency's and kind count."""
    if request.outcome is None:
        raise InputError("Name the column of defaults or of actual ratings with `outcome`.")
    agency = options["spec"].ratings.agency
    if request.models:
        source = _source(files, request, options)
        table, spec = source.table, source.spec
    else:
        table, spec, *_ = _as_they_are(files, options)
    column = named_column(table.frame.columns, request.outcome, "the outcome")
    if request.count is not None:
        table = _with_roles(table, column, request)
        named = [*request.pds, *request.grades, *request.scores, request.sector or ""]
        kept = [first_of(table.frame.columns, names) for names in (*zip(named), vendors.SECTORS)]
        table = one_row_a_borrower(table, request.count, column, [*kept, table.date])
        return Prepared(table, spec), outcome.Flags(column), DEFAULT
    values = table.frame[column]
    if not outcome.holds_ratings(values, request):
        if agency is not None and not request.models:
            raise InputError(f"Column {column!r} holds no ratings. Leave out `agency`.")
        target = outcome.default_target(_with_roles(table, column, request), column, request)
        return Prepared(table, spec), target, DEFAULT
    scale = request.scale if outcome.is_on_scale(values, request) else None
    table, stated = _with_roles(table, column, request), options["spec"].ratings
    section = replace(stated, rating=column, agency=spec.ratings.agency, scale=tuple(scale or ()))
    remembered = section.agency if agency is None or request.models else None
    table = own.apply(table, own.infer(table, section, remembered).answered())
    return Prepared(table, spec), *outcome.rating_target(request, column, scale)


def _source(files: Any, request: Request, options: dict[str, Any]) -> Source:
    """Open the files as a saved model's study did: first of all, one that reads the rating."""
    model = max(request.models.values(), key=lambda each: bool(change_horizon(each)))
    return Source.open(model, files, **options)


def _as_they_are(files: Any, options: dict[str, Any]) -> Prepared:
    """Open files that no saved model is to score. They need ratios only if the user asks."""
    is_asked = options["spec"].statements.facts()
    return load_table(files, **options, derive=None if is_asked else False)


def _with_roles(table: Table, outcome_column: str | None, request: Request) -> Table:
    """Settle the firm and the date, which are none of the columns that are judged."""
    judged = [outcome_column, request.count, *request.pds, *request.grades, *request.scores]
    cleared: dict[str, Any] = {
        role: None for role in ("firm", "date") if getattr(table, role) == outcome_column
    }
    return usual_roles(replace(table, **cleared), judged)
