"""Telling what a validation's outcome is: defaults, actual ratings, or downgrades."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from creditrs.credit.scales import parse_ratings
from creditrs.data.excluded import Exclusions
from creditrs.data.labels import ChangeTarget, FirmDates, Labels, RatingTarget, Target
from creditrs.data.outcome_words import asks_for_distress, means_distress, means_yes
from creditrs.data.outcomes import DistressTarget
from creditrs.data.statuses import as_values
from creditrs.errors import InputError, setting
from creditrs.reading.codes import code
from creditrs.reading.headers import first_of, named_column
from creditrs.reading.table import Table
from creditrs.studies.validation.columns import MAX_GRADES, holds_agency_ratings, natural_order
from creditrs.studies.validation.counts import count_column
from creditrs.studies.validation.request import Request
from creditrs.studies.validation.saved import change_horizon
from creditrs.studies.validation.verdicts import DOWNGRADE

# A PD is for one year unless its model says otherwise.
_PD_MONTHS = 12


@dataclass(frozen=True)
class NoDefaults(Target):
    """An outcome that says of every firm that it survived. That still bounds the PD."""

    def labels(
        self, frame: pd.DataFrame, column: str, timeline: FirmDates, reasons: Exclusions
    ) -> Labels:
        """Label every row that has an outcome as a survivor."""
        reasons.add(frame[column].isna(), "no label")
        nobody = pd.Series(False, frame.index, name=column)
        return Labels(nobody, nobody, notes=[f"By {column!r}, no firm defaulted."])


@dataclass(frozen=True)
class Flags(Target):
    """An outcome that is already true for a default and false for a survivor."""

    def labels(
        self, frame: pd.DataFrame, column: str, timeline: FirmDates, reasons: Exclusions
    ) -> Labels:
        """Take the flags as they are."""
        return Labels(frame[column], frame[column])


def holds_ratings(values: pd.Series, request: Request) -> bool:
    """Tell an outcome of actual ratings from one of defaults."""
    sides_named = as_values(request.distressed) or as_values(request.healthy)
    return not sides_named and (is_on_scale(values, request) or holds_agency_ratings(values))


def is_on_scale(values: pd.Series, request: Request) -> bool:
    """Tell grades of an internal scale from flags, which may be two of its numbers."""
    if request.scale is None or values.nunique() <= 2:
        return False
    return parse_ratings(values.dropna(), request.scale)["rating"].notna().mean() > 0.5


def rating_target(
    request: Request, column: str | None, scale: Sequence[Any] | None
) -> tuple[RatingTarget, str | None]:
    """Return how to label rows by ratings, and the event that the labels mark, if any.

    `column` is None for a ratings file.
    """
    for model in request.models.values():
        if months := change_horizon(model):
            return ChangeTarget(column, request.horizon or months, scale), DOWNGRADE
    horizon = request.horizon
    if horizon is None:
        horizon = _developed_horizon(request, column, of_ratings=True)
    return RatingTarget(column, horizon or 0, scale), None


def default_target(table: Table, column: str, request: Request) -> Target:
    """Return how to label rows by flags, statuses or dates of default."""
    values = table.frame[column]
    target = DistressTarget(column, request.horizon, request.distressed, request.healthy)
    sides_named = as_values(request.distressed) or as_values(request.healthy)
    is_status = target.kind(values) == "statuses"
    if is_status and not sides_named:
        if values.nunique() <= 1 and _says_survived(values):
            return NoDefaults(column)
        _refuse_other_than_defaults(table, values, request)
    if request.horizon is not None:
        return target
    horizon = _developed_horizon(request, column if is_status else None, of_ratings=False)
    return replace(target, horizon=horizon or (None if is_status else _PD_MONTHS))


def _refuse_other_than_defaults(table: Table, values: pd.Series, request: Request) -> None:
    """Refuse an outcome of one value, and one that looks like counts or like unknown grades."""
    if values.nunique() <= 1:
        raise InputError(
            f"Column {values.name!r} holds {'one value' if values.count() else 'no value'}, so "
            "there is nothing to test against. Add the firms with the other outcome or, if a blank "
            "means that a firm survived, name the value for default with `distressed`."
        )
    if values.nunique() == 2:
        return
    frame = table.frame
    graded = [named_column(frame.columns, name, "the grade") for name in request.grades]
    count = count_column(frame, values.name, [table.firm, table.date, *graded])
    has_a_row_a_grade = any(frame[name].is_unique for name in graded)
    if count is not None and (request.pds or has_a_row_a_grade):
        raise InputError(
            f"Column {values.name!r} seems to count defaults. Name the column that counts the "
            f"borrowers, as in {setting('count', count)}."
        )
    labels = [code(value) for value in values.dropna().unique()[: MAX_GRADES + 1]]
    given = {code(cell) for name in graded for cell in frame[name].dropna().unique()}
    if given & set(labels):
        labels = sorted(given | set(labels))
        grades = natural_order(labels) or labels
    else:
        # Statuses may be numbered too, as in "1 active" and "2 bankrupt".
        grades = [] if any(map(means_distress, labels)) else natural_order(labels) or []
    if 2 < len(grades) <= MAX_GRADES:
        raise InputError(
            f"Column {values.name!r} has {len(grades)} values. If they are grades, list them from "
            f"best to worst, as in {setting('scale', grades)}. Otherwise name those that mean "
            "default with `distressed`."
        )


def _developed_horizon(request: Request, column: str | None, of_ratings: bool) -> int | None:
    """Return how far ahead a saved model of this kind of outcome looked in its study.

    A `column` of another name than the study's may lie ahead of its rows already.
    """
    for model in request.models.values():
        past = model.development_
        if past is None or change_horizon(model) or of_ratings != (model.risk_outcome is None):
            continue
        if column is None or first_of([column], [past.outcome or ""]):
            return past.horizon
    return None


def _says_survived(values: pd.Series) -> bool:
    if not values.count():
        return False
    value = code(values.dropna().iloc[0])
    answer, asked = means_yes(value), asks_for_distress(values.name)
    return means_distress(value) is False if answer is None else answer == (asked is False)
