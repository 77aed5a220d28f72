"""The reasons for each firm's grade, as the bars of a chart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from creditrs.models.components.ordered_logit import expit, logit
from creditrs.models.graded import GradeModel
from creditrs.models.ordered import expected
from creditrs.models.profile import percentile
from creditrs.models.scoring.assessment import Assessment
from creditrs.models.scoring.reasons import largest
from creditrs.report.memos import figures

_BARS = 5
# A bar shorter than this would be labelled 0.0.
_LEAST_BAR = 0.05
# The search for an average firm's probabilities spans this many log-odds, and halves it so often.
_WIDEST_SHIFT, _HALVINGS = 30.0, 30


@dataclass(frozen=True)
class Driver:
    """One input's part in a firm's result. `place` is its rank among the training rows."""

    position: int
    label: str
    value: str
    place: str
    harm: float


@dataclass(frozen=True)
class Drivers:
    """A firm's largest effects, the sum of all others, and the longest bar's size."""

    main: list[Driver]
    others: float
    longest: float


def firm_drivers(assessment: Assessment) -> list[Drivers]:
    """Give each firm's latest row its main effects, in notches if the model has them."""
    latest, reasons = assessment.latest, assessment.reasons
    harms, told = reasons.harms[latest], reasons.told[latest]
    if assessment.model.gives_notches:
        notches = _notches_per_class(assessment.graded, assessment.probabilities[latest], harms)
        harms, told = harms * notches[:, None], told * notches[:, None]
    # The agency is no reason, but among the other inputs it would pass for a fault of the firm's.
    named, scales = assessment.model.agency_input, assessment.source.scales
    agency = None if named is None else assessment.model.inputs_.index(named.column)
    drivers = []
    for row, every, own, chosen in zip(latest, harms, told, largest(abs(told), _BARS), strict=True):
        main = [_driver(assessment, row, j, own[j]) for j in chosen if abs(own[j]) >= _LEAST_BAR]
        if agency is not None and scales is not None and abs(every[agency]) >= _LEAST_BAR:
            main.append(Driver(agency, "The agency's scale", scales[row], "", every[agency]))
        others = every.sum() - sum(driver.harm for driver in main)
        longest = max(abs(others), _LEAST_BAR, *(abs(driver.harm) for driver in main))
        drivers.append(Drivers(main, others, longest))
    return drivers


def _driver(assessment: Assessment, row: int, position: int, harm: float) -> Driver:
    sense, number = assessment.sense, assessment.rows.values[row, position]
    value, place = figures.value(sense, position, number), ""
    if not assessment.model.schema_.numeric[position]:
        text = assessment.inputs.iloc[row, position]
        value = figures.MISSING if pd.isna(text) else str(text)
    elif np.isnan(number):
        place = "missing"
    elif number < 0 and sense.negative_is_worst[position]:
        place = "ranks worst"
    else:
        rank = int(percentile(number, sense.quantiles[position]).clip(1, 99))
        place = f"higher than {rank}%" if rank >= 50 else f"lower than {100 - rank}%"
    return Driver(position, sense.label(position), value, place, harm)


def _notches_per_class(model: GradeModel, chances: np.ndarray, harms: np.ndarray) -> np.ndarray:
    """Say for each row how many notches a class is, between the average firm and that row.

    The average firm's probabilities are the row's, shifted in log-odds until its effects are gone.
    """
    odds = logit(chances.cumsum(axis=1)[:, :-1].clip(0, 1))
    # A row that is exactly average takes the rate just beside it.
    classes = np.where(np.abs(harms.sum(axis=1)) < 1e-3, 1e-3, harms.sum(axis=1))
    low, high = np.full((2, len(chances)), [[-_WIDEST_SHIFT], [_WIDEST_SHIFT]])
    for _ in range(_HALVINGS):
        shift = (low + high) / 2
        average = np.diff(expit(odds + shift[:, None]), prepend=0, append=1)
        too_harsh = expected(average) > expected(chances) - classes
        low, high = np.where(too_harsh, shift, low), np.where(too_harsh, high, shift)
    notches = expected(model.split_classes(chances)) - expected(model.split_classes(average))
    return np.abs(notches / classes)
