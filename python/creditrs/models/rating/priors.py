"""What `RatingModel` expects of each part of a score before it sees the ratings.

The target has a variance of 1, so a prior deviation of 0.3 is an effect of 0.3 deviations of the
ratings. Larger values follow the training firms more closely, and chance with them.
"""

from typing import NamedTuple

import numpy as np

from creditrs.models.components.terms import PIECES
from creditrs.models.features.ranked import TYPICAL
from creditrs.models.features.screening import Screening


class Prior(NamedTuple):
    """How much a smooth candidate may lean on each of its parts.

    Attributes
    ----------
    relevance : str
        The opinion of `Screening` that shares the prior variance among the inputs.
    penalties : tuple of float
        Each gives one candidate.
    derived : float
        The relevance of a derived ratio, where an input's is 1 on average.
    pieces, by_level : float
        The deviation of a piece of a ratio's curve, and of its further slope within one level.
    kernel : float
        The deviation of the kernel's part of the score.
    """

    relevance: str
    penalties: tuple[float, ...]
    derived: float = 0
    pieces: float = 0
    by_level: float = 0
    kernel: float = 0


SMOOTH = {
    "all": Prior("mixed", (3, 1, 0.35, 0.1), derived=0.4, pieces=0.35, by_level=0.45, kernel=1),
    "selected": Prior("sparse", (2, 0.5, 0.1), derived=0.3, pieces=0.22),
    "linear": Prior("broad", (4, 1, 0.2), pieces=0.08),
}
# The straight lines under the forest.
TREND = Prior("mixed", (1.5,), derived=0.3)

# The deviation of a slope, for each kind of feature in the order of `KINDS`.
_SLOPES = np.array([0.3, 0.25, 0.25, 0.3, 0.1, 0.3, 0.1])
# Without history, one feature stands for the three means, and may be this much steeper.
_ALONE = 1.5


def deviations(screening: Screening, prior: Prior, gated: np.ndarray) -> np.ndarray:
    """Return the prior deviation of each term's weight, in the order of `Terms.of`."""
    features = screening.features
    kinds, count = features.kinds, max(1, len(features.numbers))
    relevance = getattr(screening, prior.relevance)
    sizes = np.sqrt(features.by_ratio(relevance / count, prior.derived / count))
    alone = np.where((kinds == TYPICAL) & (not features.history), _ALONE, 1)
    pieces = np.tile(prior.pieces * sizes[: features.n_ratios], PIECES)
    return np.r_[sizes * _SLOPES[kinds] * alone, pieces, prior.by_level * sizes[gated[1]]]
