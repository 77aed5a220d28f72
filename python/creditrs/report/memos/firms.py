"""What one firm's page says."""

from dataclasses import dataclass

import pandas as pd

from creditrs.models.scoring.assessment import Assessment
from creditrs.report import wording
from creditrs.report.memos.advice import firm_advice
from creditrs.report.memos.cautions import firm_cautions
from creditrs.report.memos.decision import MainFigure, Step, steps
from creditrs.report.memos.drivers import Drivers, firm_drivers
from creditrs.report.memos.shares import Share, firm_shares
from creditrs.report.memos.statements import FigureTables, FirmFigures


@dataclass(frozen=True)
class Memo:
    """One firm's page.

    Attributes
    ----------
    labels : list of str
        The firm's name, if known, and its code.
    steps : list of Step
        From the model's grade to the final one, if the model gives notches.
    is_rated, is_limited, is_overridden : bool
        Whether the model rates the firm, a limit binds its grade, and an analyst overrode it.
    better, worse : list of tuple, or None
        Other results, with the nearest moves that give them. None if there is no such result.
    """

    labels: list[str]
    date: str
    scale: str
    headline: MainFigure
    stressed: MainFigure | None
    steps: list[Step]
    is_rated: bool
    is_limited: bool
    is_overridden: bool
    cautions: list[str]
    drivers: Drivers
    share: Share | None
    figures: FirmFigures
    better: list[tuple[str, str]] | None
    worse: list[tuple[str, str]] | None
    moves_last: bool


def firm_memos(assessment: Assessment) -> list[Memo]:
    """Gather the page of each firm, in the table's order."""
    dates, answers, decision = assessment.period_ends, assessment.answers, assessment.decision
    headlines = MainFigure.of_firms(assessment)
    stressed = MainFigure.of_firms(assessment, stressed=True) if assessment.shocks else None
    drivers, moves = firm_drivers(assessment), firm_advice(assessment)
    cautions, tables = firm_cautions(assessment), FigureTables(assessment)
    scales, depths = assessment.source.scales, assessment.rows.timeline.depth
    shares = firm_shares(assessment)
    is_rated = answers.rated if answers else [True] * len(depths)
    return [
        Memo(
            labels=assessment.firm_labels[firm],
            date="" if dates is None else wording.day(pd.Timestamp(dates[row])),
            scale="" if scales is None else scales[row],
            headline=headlines[firm],
            stressed=stressed[firm] if stressed else None,
            steps=steps(decision, row) if decision else [],
            is_rated=is_rated[row],
            is_limited=bool(answers and is_rated[row] and answers.floored[row]),
            is_overridden=row in (assessment.overrides or ()),
            cautions=cautions[firm],
            drivers=drivers[firm],
            share=shares[firm],
            figures=tables.of(row, [driver.position for driver in drivers[firm].main]),
            better=moves.get((row, False)),
            worse=moves.get((row, True)),
            moves_last=assessment.model.needs_lasting_moves and depths[row] > 0,
        )
        for firm, row in enumerate(assessment.latest)
    ]
