"""What one firm's page says."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from creditrs.models.medians import letter_groups
from creditrs.models.scoring.assessment import Assessment
from creditrs.report.memos import figures
from creditrs.report.memos.advice import firm_advice
from creditrs.report.memos.drivers import Drivers, firm_drivers
from creditrs.report.memos.figures import Headline
from creditrs.studies.presentation import wording

# These counts are what fits on one page.
_RATIOS, _YEARS = 9, 4
# An analyst looks for these first, whatever the model makes of them.
_CUSTOMARY = ("debt_ebitda", "intcov_ratio", "opmbd", "ocf_debt")
# Two rows count as different years if they lie this far apart, allowing for 52-week years.
_YEAR = np.timedelta64(340, "D")
# Figures are stale if they are this much older than the portfolio's latest.
_STALE = np.timedelta64(548, "D")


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
    better, worse : list of str
        The nearest moves that change the grade.
    """

    labels: list[str]
    date: str
    scale: str
    headline: Headline
    stressed: Headline | None
    flags: list[str]
    drivers: Drivers
    periods: list[str]
    ratios: list[RatioLine]
    peers: int | None
    better: list[str]
    worse: list[str]
    moves_last: bool


def firm_memos(assessment: Assessment) -> list[Memo]:
    """Gather the page of each firm, in the table's order."""
    latest, dates = assessment.latest, assessment.period_ends
    headlines = Headline.of_firms(assessment)
    stressed = Headline.of_firms(assessment, stressed=True) if assessment.shocks else None
    drivers, moves, flags = firm_drivers(assessment), firm_advice(assessment), _flags(assessment)
    medians, peers = benchmark_medians(assessment), _peer_groups(assessment)
    scales, depths = assessment.source.scales, assessment.rows.timeline.depth
    memos = []
    for firm, row in enumerate(latest):
        years = _yearly_rows(assessment, row)
        shown = _shown_ratios(assessment, drivers[firm], years)
        days = [pd.NaT if dates is None else pd.Timestamp(dates[year]) for year in years]
        memo = Memo(
            labels=assessment.firm_labels[firm],
            date=wording.day(days[-1]),
            scale="" if scales is None else scales[row],
            headline=headlines[firm],
            stressed=stressed[firm] if stressed else None,
            flags=flags[firm],
            drivers=drivers[firm],
            periods=["Value" if pd.isna(day) else f"{day:%b %Y}" for day in days],
            ratios=[_ratio_line(assessment, j, years, medians) for j in shown],
            peers=peers[firm],
            better=moves[row, False],
            worse=moves[row, True],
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


def _shown_ratios(assessment: Assessment, drivers: Drivers, years: list[int]) -> list[int]:
    """Choose the customary ratios, then those behind this firm's grade, then the model's main."""
    sense, numeric = assessment.sense, assessment.model.schema_.numeric
    names = [ratio and ratio.name for ratio in sense.ratios]
    customary = [names.index(name) for name in _CUSTOMARY if name in names]
    behind = [driver.position for driver in drivers.main]
    wanted = dict.fromkeys([*customary, *behind, *sense.main.tolist()])
    known = ~np.isnan(assessment.rows.values[years]).all(axis=0)
    return [j for j in wanted if numeric[j] and known[j]][:_RATIOS]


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


def _flags(assessment: Assessment) -> list[list[str]]:
    """List what should make a reader doubt each firm's result."""
    sense, latest, dates = assessment.sense, assessment.latest, assessment.period_ends
    names = assessment.model.inputs_
    causes = assessment.model.profile_.causes(
        assessment.inputs.iloc[latest],
        assessment.main_inputs,
        name_of=lambda name: sense.label(names.index(name)),
        spell=lambda name, number: figures.value(sense, names.index(name), number),
    )
    flags = [causes.get(firm, []) for firm in range(len(latest))]
    if dates is not None:
        for firm in np.flatnonzero(dates[latest] < pd.Series(dates).max().to_numpy() - _STALE):
            flags[firm].insert(0, "its figures are over 18 months older than the latest here")
    notches = assessment.graded.notches_ if assessment.model.gives_notches else None
    if notches is not None and notches.lacks_weak_firms(assessment.graded.rating_classes_.scale):
        worst = assessment.results["worst_notch"].cat.codes.to_numpy()[latest]
        for firm in np.flatnonzero(worst >= notches.span[1]):
            flags[firm].insert(0, "few training firms were this weak, so the grade may be too kind")
    return [[*map(wording.sentence_case, own)] for own in flags]
