"""What one firm's page says."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from creditrs.models.medians import letter_groups
from creditrs.models.scoring.assessment import Assessment
from creditrs.report import wording
from creditrs.report.memos import figures
from creditrs.report.memos.advice import firm_advice
from creditrs.report.memos.cautions import firm_cautions
from creditrs.report.memos.drivers import Drivers, firm_drivers
from creditrs.report.memos.figures import MainFigure

# These counts are what fits on one page.
_RATIOS, _YEARS = 10, 4
# An analyst looks for these first. Failing them, the model's main ratio of the category stands in.
_CUSTOMARY = {
    "leverage": ["debt_ebitda"],
    "coverage": ["intcov_ratio", "ocf_debt"],
    "margin": ["opmbd"],
    "liquidity": ["curr_ratio"],
}
# Two rows count as different years if they lie this far apart, allowing for 52-week years.
_YEAR = np.timedelta64(340, "D")


@dataclass(frozen=True)
class RatioLine:
    """One ratio of a firm: its values over time, under the shocks, and the medians to compare."""

    label: str
    history: list[str]
    stressed: str
    medians: list[str]


@dataclass(frozen=True)
class Memo:
    """One firm's page.

    Attributes
    ----------
    labels : list of str
        The firm's name, if known, and its code.
    periods : list of str
        The headings of each ratio's `history`.
    peers : int or None
        Which of the medians is that of the firm's own grade.
    better, worse : list of tuple, or None
        Other results, with the nearest moves that give them. None if there is no such result.
    """

    labels: list[str]
    date: str
    scale: str
    headline: MainFigure
    stressed: MainFigure | None
    cautions: list[str]
    drivers: Drivers
    periods: list[str]
    ratios: list[RatioLine]
    peers: int | None
    better: list[tuple[str, str]] | None
    worse: list[tuple[str, str]] | None
    moves_last: bool


def firm_memos(assessment: Assessment) -> list[Memo]:
    """Gather the page of each firm, in the table's order."""
    latest, dates = assessment.latest, assessment.period_ends
    headlines = MainFigure.of_firms(assessment)
    stressed = MainFigure.of_firms(assessment, stressed=True) if assessment.shocks else None
    drivers, moves = firm_drivers(assessment), firm_advice(assessment)
    cautions = firm_cautions(assessment)
    key, others = _key_ratios(assessment), _by_influence(assessment)
    medians, peers = benchmark_medians(assessment), _peer_groups(assessment)
    scales, depths = assessment.source.scales, assessment.rows.timeline.depth
    memos = []
    for firm, row in enumerate(latest):
        years = _yearly_rows(assessment, row)
        behind = [driver.position for driver in drivers[firm].main]
        shown = _shown_ratios(assessment, [*key, *behind, *others], years)
        days = [pd.NaT if dates is None else pd.Timestamp(dates[year]) for year in years]
        memo = Memo(
            labels=assessment.firm_labels[firm],
            date=wording.day(days[-1]),
            scale="" if scales is None else scales[row],
            headline=headlines[firm],
            stressed=stressed[firm] if stressed else None,
            cautions=cautions[firm],
            drivers=drivers[firm],
            periods=["Value" if pd.isna(day) else f"{day:%b %Y}" for day in days],
            ratios=[_ratio_line(assessment, j, years, medians) for j in shown],
            peers=peers[firm],
            better=moves.get((row, False)),
            worse=moves.get((row, True)),
            moves_last=assessment.model.needs_lasting_moves and depths[row] > 0,
        )
        memos.append(memo)
    return memos


def benchmark_medians(assessment: Assessment) -> dict[str, np.ndarray]:
    """Return the inputs' training medians: for each grade, or else for all firms together."""
    by_grade = getattr(assessment.model, "grade_medians_", None)
    return by_grade or {"All firms": assessment.sense.quantiles[:, 50]}


def _peer_groups(assessment: Assessment) -> list[int | None]:
    """Find each firm's own grade among those that have medians."""
    known = list(getattr(assessment.model, "grade_medians_", ()))
    if not known:
        return [None] * len(assessment.latest)
    labels, starts = letter_groups(assessment.graded.rating_classes_)
    notches = assessment.results["notch"].cat.codes.to_numpy()[assessment.latest]
    own = (labels[group] for group in np.searchsorted(starts, notches, side="right") - 1)
    return [known.index(label) if label in known else None for label in own]


def _yearly_rows(assessment: Assessment, row: int) -> list[int]:
    """Pick a firm's latest row and those about a year apart before it, oldest first."""
    firms, dates, picked = assessment.by_firm.firms, assessment.period_ends, [row]
    if dates is None:
        return picked
    own = np.flatnonzero(firms == firms[row])
    while len(picked) < _YEARS:
        earlier = own[dates[own] <= dates[picked[0]] - _YEAR]
        if not len(earlier):
            break
        picked.insert(0, earlier[dates[earlier].argmax()])
    return picked


def _key_ratios(assessment: Assessment) -> list[int]:
    """Choose the ratios that every page has: those shocked by name, and the customary ones."""
    sense = assessment.sense
    ratios = {j: ratio for j in _by_influence(assessment) if (ratio := sense.ratios[j])}
    customary = []
    for category, usual in _CUSTOMARY.items():
        kin = [j for j, ratio in ratios.items() if ratio.category == category and ratio.sign]
        customary += [j for j in kin if ratios[j].name in usual] or kin[:1]
    return [*assessment.input_shocks, *customary]


def _by_influence(assessment: Assessment) -> list[int]:
    return np.argsort(-assessment.sense.influence, kind="stable").tolist()


def _shown_ratios(assessment: Assessment, wanted: list[int], years: list[int]) -> list[int]:
    """Keep the first of the `wanted` inputs for which the firm has any figure."""
    known = assessment.model.schema_.numeric & ~np.isnan(assessment.rows.values[years]).all(axis=0)
    return [j for j in dict.fromkeys(wanted) if known[j]][:_RATIOS]


def _ratio_line(
    assessment: Assessment, position: int, years: list[int], medians: dict[str, np.ndarray]
) -> RatioLine:
    write = partial(figures.value, assessment.sense, position)
    return RatioLine(
        assessment.sense.label(position),
        [*map(write, assessment.rows.values[years, position])],
        write(_stressed_value(assessment, years[-1], position)),
        [write(values[position]) for values in medians.values()],
    )


def _stressed_value(assessment: Assessment, row: int, position: int) -> float:
    """Return an input under the shocks. One that seems to gain from harm means nothing."""
    before, after = (r.values[row, position] for r in (assessment.rows, assessment.shocked_rows))
    seems_better = assessment.sense.signs[position] * np.sign(after - before) > 0
    return np.inf if assessment.is_adverse and seems_better else after
