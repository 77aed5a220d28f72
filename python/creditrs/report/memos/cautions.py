"""What should make a reader doubt each firm's result."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from creditrs.data.statements import DOUBT
from creditrs.models.scoring.assessment import Assessment
from creditrs.report import wording
from creditrs.report.memos import figures

# Each is a firm's position among the assessment's `latest` rows, and a sentence without its stop.
Cautions = Iterator[tuple[int | np.integer, str]]

# Figures are stale if they are this much older than the portfolio's latest.
_STALE = np.timedelta64(548, "D")
# A PD this many times its grade's rate is that of a grade about three notches worse.
_FAR_ABOVE = 5


def firm_cautions(assessment: Assessment) -> list[list[str]]:
    """List each firm's cautions, the gravest first."""
    cautions: list[list[str]] = [[] for _ in assessment.latest]
    answers, of_any_firm = assessment.answers, (_in_doubt, _failing)
    for find in (*of_any_firm, _too_weak, _stale, _unshocked, _gaps, _unlike_training):
        for firm, caution in find(assessment):
            # The others are doubts about the model's grade, which an unrated firm lacks.
            if find in of_any_firm or answers is None or answers.rated[assessment.latest[firm]]:
                cautions[firm].append(wording.sentence_case(caution))
    return cautions


def _failing(assessment: Assessment) -> Cautions:
    """Find the signs of failure that a firm's grade, or its lack of one, would hide."""
    answers = assessment.answers
    if answers is None or answers.master_scale is None:
        return
    for firm in np.flatnonzero(answers.floored[assessment.latest]):
        row = assessment.latest[firm]
        floor, rates = answers.bounds.floor[row], answers.master_scale.rates
        evidence = (
            f"about {figures.chance(floor)} of large firms with such a loss, liabilities and "
            "liquidity default within a year"
        )
        if not answers.rated[row]:
            yield firm, f"it shows signs of failure: {evidence}"
        elif floor > _FAR_ABOVE * rates.iloc[notch := answers.notch[row]]:
            usual = f"{figures.chance(rates.iloc[notch])} of those at {rates.index[notch]}"
            yield firm, f"do not price by the grade: {evidence}, against {usual}"


def _in_doubt(assessment: Assessment) -> Cautions:
    if DOUBT in assessment.flags:
        doubts = assessment.flags[DOUBT].to_numpy()[assessment.latest]
        for firm in np.flatnonzero(pd.notna(doubts)):
            yield firm, f"check the statement, since {doubts[firm]}"


def _too_weak(assessment: Assessment) -> Cautions:
    """Find the firms whose range reaches the weakest grades of a sample that had no weak firms."""
    notches = assessment.graded.notches_ if assessment.model.gives_notches else None
    if notches is not None and notches.lacks_weak_firms(assessment.graded.rating_classes_.scale):
        worst = assessment.results["worst_notch"].cat.codes.to_numpy()[assessment.latest]
        # The floor comes from real failures, and needs no weak firms in training.
        floored = assessment.answers is not None and assessment.answers.floored[assessment.latest]
        for firm in np.flatnonzero((worst >= notches.span[1]) & ~np.array(floored)):
            yield firm, "few training firms were this weak, so the grade may be too kind"


def _stale(assessment: Assessment) -> Cautions:
    if (dates := assessment.period_ends) is not None:
        newest = pd.Series(dates).max().to_numpy()
        for firm in np.flatnonzero(dates[assessment.latest] < newest - _STALE):
            yield firm, "its figures are over 18 months older than the portfolio's latest"


def _unshocked(assessment: Assessment) -> Cautions:
    for name, lacking in assessment.unshocked.items():
        for firm in np.flatnonzero(lacking):
            yield firm, f"the stress leaves out {name}, which is missing"


def _gaps(assessment: Assessment) -> Cautions:
    """Name the main inputs that a firm lacks."""
    sense = assessment.sense
    lacking = assessment.checked_inputs.iloc[assessment.latest, sense.main].isna().to_numpy()
    for firm in np.flatnonzero(lacking.any(axis=1)):
        labels = wording.listed(sense.label(j) for j in sense.main[lacking[firm]])
        yield firm, f"ask for the figures behind {labels}, on which the result leans"


def _unlike_training(assessment: Assessment) -> Cautions:
    sense, position = assessment.sense, assessment.model.inputs_.index
    causes = assessment.model.profile_.causes(
        assessment.checked_inputs.iloc[assessment.latest],
        name_of=lambda name: sense.label(position(name)),
        spell=lambda name, number: figures.value(sense, position(name), number),
    )
    return ((firm, cause) for firm, own in causes.items() for cause in own)
