"""What a row's rating, and the firm's earlier ratings, say about the next move."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from creditrs.data.panel import Panel
from creditrs.models.features.encoder import RECENT_DAYS
from creditrs.models.rows import Rows

RATING_SIGNALS = 10
_DAYS_A_YEAR = 365
# Scores are summed as whole multiples of this, so that their order leaves no rounding.
_STEP = 2.0**-16


@dataclass(frozen=True)
class RatingPast:
    """Each row's place among the earlier ratings of its firm.

    Attributes
    ----------
    signals : ndarray
        Rows x `RATING_SIGNALS`: the notch; how fresh a downgrade and an upgrade are, fading over a
        year; the years since the last change, on a log scale; whether this agency has rated the
        firm before; by how many notches the firm was rated worse by this agency lately, by the
        others lately, and by all so far; how much this agency's ratings of it have varied; and
        how many it has given lately. The last two tell that a move is due, in either direction.
    own : Panel
        Each row's past with its agency.
    spell_starts : ndarray
        For each row, the first with that agency since the rating last changed.
    """

    signals: np.ndarray
    own: Panel
    spell_starts: np.ndarray

    @classmethod
    def of(cls, rows: Rows, rating: int, agency: int) -> Self:
        """Read the inputs at the positions `rating` and `agency`, which is -1 without one."""
        notches = rows.values[:, rating]
        rated, whole = ~np.isnan(notches), np.nan_to_num(notches).astype(np.int64)
        own = _by_agency(rows, rated, agency)
        starts, last_step = _spells(own, whole)
        years = own.unsort(own.days - own.days[starts]) / _DAYS_A_YEAR
        freshness = np.exp(-years)
        signals = [
            notches,
            (last_step > 0) * freshness,
            (last_step < 0) * freshness,
            np.log1p(years),
            own.depth > 0,
            *_leads(rows.timeline, own, whole, rated),
            np.log1p(_spread_so_far(own, whole)),
            np.log1p(own.within(RECENT_DAYS).depth),
        ]
        return cls(np.column_stack(signals), own, own.unsort(own.order[starts]))

    def mean_in_spell(self, scores: np.ndarray) -> np.ndarray:
        """Average some scores over each row and its earlier ones since the rating last changed."""
        steps = np.column_stack([np.round(scores / _STEP), np.ones(len(scores))])
        past = self.own.past_sum(steps)
        sums = past - past[self.spell_starts] + steps
        return sums[:, :-1] / sums[:, -1:] * _STEP


def _by_agency(rows: Rows, rated: np.ndarray, agency: int) -> Panel:
    """Follow each agency's ratings of each firm apart."""
    agencies = np.zeros(len(rows)) if agency < 0 else rows.values[:, agency]
    streams = rows.firms * (np.nanmax(agencies, initial=0) + 1) + agencies
    # A row with no rating, or of an agency that training never saw, stands alone.
    streams = np.where(rated & ~np.isnan(streams), streams, -1)
    return Panel(streams, rows.timeline.dates)


def _spells(own: Panel, notches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find where each rating began, by sorted position, and each row's last step in notches.

    Rows of one day count by their mean notch, so that their order does not matter.
    """
    notches = notches[own.order]
    has_past, previous = own.today > own.first, own.today - 1
    day_mean = (np.bincount(own.today, notches) / np.bincount(own.today).clip(1))[own.today]
    day_step = (day_mean - day_mean[previous]) * has_past
    latest_change = np.maximum.accumulate(own.today * ((day_step != 0) | ~has_past))

    step = (notches - day_mean[previous]) * has_past
    unchanged = has_past & (step == 0)
    starts = np.where(unchanged, latest_change[previous], own.today)
    return starts, own.unsort(np.where(unchanged, day_step[starts], step))


def _spread_so_far(own: Panel, notches: np.ndarray) -> np.ndarray:
    """Return the standard deviation of each row's notch and the earlier ones."""
    powers, count = np.column_stack([notches, notches**2]), own.depth + 1
    total, squares = (own.past_sum(powers) + powers).T
    return np.sqrt(count * squares - total**2) / count


def _leads(firm: Panel, own: Panel, notches: np.ndarray, rated: np.ndarray) -> list[np.ndarray]:
    """Compare each notch with the mean of the agency's recent ones, the others', and all earlier.

    The inverse hyperbolic sine keeps a gap of many notches from dwarfing the usual one or two.
    """
    cells = np.column_stack([notches, rated])
    own_lately = own.within(RECENT_DAYS).past_sum(cells)
    others_lately = firm.within(RECENT_DAYS).past_sum(cells) - own_lately
    return [
        np.arcsinh(rated * (total - count * notches) / count.clip(1))
        for total, count in (own_lately.T, others_lately.T, firm.past_sum(cells).T)
    ]
