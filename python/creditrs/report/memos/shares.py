"""The part of a listed firm's memo that shows its share, and what the market adds to its result."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from creditrs.credit.ratios.market import DISTANCE_TO_DEFAULT, SHARE_RETURN
from creditrs.data.prices.listing import Listing
from creditrs.data.prices.quotes import QUOTED
from creditrs.models.limits import answer
from creditrs.models.scoring.assessment import Assessment
from creditrs.report import wording
from creditrs.report.memos import figures

# The line shows three years, a point a week, in a box of 100 by 100.
_WEEKS = 157
_SHOWN = {
    SHARE_RETURN: ("Return in a year", wording.percent),
    "drawdown_3y": ("Below its 3-year high", wording.percent),
    "volatility_1y": ("Volatility", wording.percent),
    DISTANCE_TO_DEFAULT: ("Distance to default", lambda distance: wording.fixed(distance, 1)),
}


@dataclass(frozen=True)
class Share:
    """One firm's share, as of the day on which its figures became public.

    Attributes
    ----------
    facts : list of tuple
        A label and a figure each, beginning with the price if that is known.
    line : str
        The points of an SVG line of the share's value, or nothing.
    verdict : str
        What the model gives with the share's signals, and without.
    """

    facts: list[tuple[str, str]]
    line: str
    verdict: str


def firm_shares(assessment: Assessment) -> list[Share | None]:
    """Describe the share of each firm, or give None where the model used no prices."""
    latest, unlisted = assessment.latest, getattr(assessment.model, "unlisted_", None)
    if unlisted is None:
        return [None] * len(latest)
    frame, listing = assessment.table.frame, assessment.source.listing
    lacks, verdicts = unlisted.among(assessment.rows), _verdicts(assessment)
    paths = None if listing is None else _paths(listing, frame.index[latest])
    shares: list[Share | None] = []
    for firm, row in enumerate(latest):
        known = frame.iloc[row].filter(_SHOWN).dropna()
        facts = [(_SHOWN[name][0], _SHOWN[name][1](value)) for name, value in known.items()]
        path = None if paths is None else paths.iloc[firm * _WEEKS : (firm + 1) * _WEEKS]
        if path is not None and pd.notna((last := path.iloc[-1])["price"]):
            facts.insert(0, (f"Price, {wording.day(last[QUOTED])}", f"{last['price']:,.2f}"))
        line = "" if path is None else _line(path["growth"].to_numpy())
        shares.append(None if lacks[row] else Share(facts, line, verdicts[firm]))
    return shares


def _verdicts(assessment: Assessment) -> list[str]:
    """Compare each firm's result with the one that it would get as an unlisted firm."""
    model, latest = assessment.model, assessment.latest
    rows = model.unlisted_.without_prices(assessment.rows)  # type: ignore[attr-defined]
    without = model.probabilities(rows)
    if model.risk_outcome is not None:
        pairs = (each[latest, model.risk_outcome] for each in (assessment.probabilities, without))
        return [
            f"With its share prices the chance is {figures.chance(listed)}. On its figures alone "
            f"it would be {figures.chance(alone)}."
            for listed, alone in zip(*pairs, strict=True)
        ]
    graded, answers = assessment.graded, assessment.answers
    if answers is None or not graded.gives_notches:
        return [""] * len(latest)
    frame, scale = assessment.table.frame, assessment.master_scale
    alone = answer(graded, frame, scale, assessment.limits, rows=rows, probabilities=without).notch
    return [_notch_verdict(graded.notch_labels, answers.notch[row], alone[row]) for row in latest]


def _notch_verdict(labels: list[str], listed: int, alone: int) -> str:
    if listed == alone:
        # A limit may set both, so this is no sign that the market agrees with the figures.
        return f"The market changes nothing: the figures alone would also give {labels[alone]}."
    notches = wording.counted(abs(listed - alone), "notch")
    move = f"takes {notches} off" if listed > alone else f"adds {notches}"
    return f"The figures alone would give {labels[alone]}. The market {move}, to {labels[listed]}."


def _paths(listing: Listing, labels: pd.Index) -> pd.DataFrame:
    """Read the prices of these rows' firms, each for `_WEEKS` weeks up to its row's day."""
    rows = listing.rows.loc[labels]
    back = np.arange(_WEEKS)[::-1] * np.timedelta64(7, "D")
    days = rows["public"].to_numpy()[:, None] - back
    return listing.quotes.read(rows["code"].repeat(_WEEKS), days.ravel())[0]


def _line(growth: np.ndarray) -> str:
    """Draw from zero at the foot of the box, so that a small move looks small."""
    weeks = np.flatnonzero(~np.isnan(growth))
    heights = 100 - 100 * growth[weeks] / growth[weeks].max(initial=0)
    points = zip(100 * weeks / (_WEEKS - 1), heights, strict=True)
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
