"""Telling what a validation's outcome is: defaults, actual ratings, or downgrades."""

from dataclasses import dataclass

import pandas as pd

from creditrs.credit.scales import parse_ratings
from creditrs.data.excluded import Exclusions
from creditrs.data.labels import ChangeTarget, FirmDates, Labels, RatingTarget, Target
from creditrs.data.outcome_words import asks_for_distress, means_distress, means_yes
from creditrs.data.outcomes import DistressTarget
from creditrs.data.statuses import as_values
from creditrs.errors import InputError
from creditrs.reading.cells import holds_dates
from creditrs.reading.codes import code
from creditrs.reading.headers import require
from creditrs.studies.validation.candidates import holds_agency_ratings
from creditrs.studies.validation.request import Request

DEFAULT, DOWNGRADE = "default", "downgrade"
# A PD is for one year unless its model says otherwise.
_PD_MONTHS = 12


@dataclass(frozen=True)
class NoDefaults(Target):
    """An outcome that says of every firm that it survived. That still bounds the PD."""

    def labels(
        self,
        frame: pd.DataFrame,
        column: str,
        timeline: FirmDates,
        reasons: Exclusions,
        day_first: bool | None,
    ) -> Labels:
        """Label every row that has an outcome as a survivor."""
        reasons.add(frame[column].isna(), "no label")
        nobody = pd.Series(False, frame.index, name=column)
        return Labels(nobody, nobody, notes=[f"By {column!r}, no firm defaulted."])


def find_target(
    frame: pd.DataFrame, name: str | None, request: Request
) -> tuple[Target, str | None]:
    """Return how to label the rows, and the event that the labels mark; None for ratings."""
    if name is None:
        raise InputError("Name the column of defaults or of actual ratings with `outcome`.")
    column = require(frame.columns, name, "the outcome")
    values = frame[column]
    sides_named = as_values(request.distressed) or as_values(request.healthy)
    on_own_scale = _is_on_scale(values, request)
    if sides_named or not (on_own_scale or holds_agency_ratings(values)):
        return _default_target(values, request, bool(sides_named)), DEFAULT
    scale = request.scale if on_own_scale else None
    for model in request.models.values():
        # Only a model of rating changes has a horizon of its own.
        if months := getattr(model, "horizon", None):
            return ChangeTarget(column, request.horizon or months, scale), DOWNGRADE
    return RatingTarget(column, request.horizon, scale), None


def _is_on_scale(values: pd.Series, request: Request) -> bool:
    """Tell grades of an internal scale from flags, which may be two of its numbers."""
    if request.scale is None or values.nunique() <= 2:
        return False
    return parse_ratings(values.dropna(), request.scale)["rating"].notna().mean() > 0.5


def _default_target(values: pd.Series, request: Request, sides_named: bool) -> Target:
    column, horizon = str(values.name), request.horizon
    if not sides_named and values.nunique() <= 1 and not holds_dates(values):
        if _says_survived(values):
            return NoDefaults(column)
        raise InputError(
            f"Column {column!r} holds {'one value' if values.count() else 'no value'}, so there is "
            "nothing to test against. Add the firms with the other outcome or, if a blank means "
            "that a firm survived, name the value for default with `distressed`."
        )
    if horizon is None:
        horizon = _distress_horizon(request, holds_dates(values))
    return DistressTarget(column, horizon, request.distressed, request.healthy)


def _says_survived(values: pd.Series) -> bool:
    if not values.count():
        return False
    value = code(values.dropna().iloc[0])
    answer, asked = means_yes(value), asks_for_distress(values.name)
    return means_distress(value) is False if answer is None else answer == (asked is False)


def _distress_horizon(request: Request, is_dated: bool) -> int | None:
    """Look as far past dates of default as a saved distress model did, or else for a year."""
    if not is_dated:
        return None
    for model in request.models.values():
        if model.risk_outcome is not None and model.development_ is not None:
            return model.development_.horizon or _PD_MONTHS
    return _PD_MONTHS
