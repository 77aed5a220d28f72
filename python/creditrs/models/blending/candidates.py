"""The scores that a blend chooses among, all fitted at once on one set of rows.

The priors say what is expected of each part before the data. They are in units of the target's
deviation: a prior deviation of 0.3 is an effect of 0.3 deviations of the ratings. Larger values
follow the training firms more closely, and chance with them.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from creditrs.models.components.curves import PIECES, Curves, Terms
from creditrs.models.components.kernels import Kernel, Landmarks
from creditrs.models.components.ridge import Ridge
from creditrs.models.features.encoder import TEXT, TYPICAL, Features
from creditrs.models.features.screening import Screening
from creditrs.models.scorer import Part, Scorer
from creditrs.models.training import spread_over_firms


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
SMOOTH_NAMES = [name for name, prior in SMOOTH.items() for _ in prior.penalties]
# Straight lines alone, from which trees or a further fit start.
TREND = Prior("mixed", (1.5,), derived=0.3)

# For each kind of feature in its order: the deviation of a slope, and how far apart the kernel
# sets two rows that differ in it.
_SLOPES = np.array([0.3, 0.25, 0.25, 0.3, 0.1, 0.1, 0.3, 0.1])
_STRETCH = np.array([0.9, 0.35, 0, 1, 1, 1, 2.3, 1.5])
# Without history, one feature stands for the three means, and may be this much steeper.
_ALONE = 1.5
# The relevance that the kernel gives a derived ratio.
_DERIVED_RELEVANCE = 0.4
# The kernel of two typical rows is exp(-_GAMMA). A larger value makes it more local.
_GAMMA = 1.4
# A firm's rows lie close together, so more landmarks than this for each add nothing.
_LANDMARKS_A_FIRM, _FEWEST_LANDMARKS = 2, 100
# The features' variances are taken from this many rows.
_VARIANCE_ROWS = 20_000
# This many signed ratios get a slope of their own in each of this many levels, such as sectors. A
# level needs this share of the rows, or its slopes would follow a few firms.
_GATED_RATIOS, _GATES, _LEAST_GATE = 8, 32, 0.03


@dataclass(frozen=True)
class Candidates:
    """Several scores on shared `features`.

    The `curves` and the `kernel` have a column of weights for each candidate. `trees` maps the
    position of a candidate to the trees that belong to it alone.
    """

    features: Features
    curves: Curves
    kernel: Kernel | None
    trees: dict[int, Part]

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Return rows x candidates."""
        scores = self.curves(X) + (self.kernel(X) if self.kernel else 0)
        for position, trees in self.trees.items():
            scores[:, position] += trees(X)
        return scores

    def scaled(self, factors: np.ndarray) -> "Candidates":
        """Multiply each candidate's curves by one of the `factors`."""
        weights, bias = self.curves.weights * factors, self.curves.bias * factors
        return replace(self, curves=replace(self.curves, weights=weights, bias=bias))

    def blend(self, weights: np.ndarray, bias: float) -> Scorer:
        """Fold a weighted sum of the candidates into one score, without the parts that it lacks."""
        curves, kernel = self.curves, self.kernel
        summed = replace(curves, weights=curves.weights @ weights, bias=curves.bias @ weights)
        parts: list[Part] = [summed]
        if kernel and (of_vectors := kernel.expansion.weights @ weights).any():
            parts.append(replace(kernel, expansion=replace(kernel.expansion, weights=of_vectors)))
        kept = [position for position in self.trees if weights[position]]
        of_parts = np.r_[np.ones(len(parts)), weights[kept]]
        return Scorer(self.features, [*parts, *(self.trees[j] for j in kept)], of_parts, bias)


@dataclass(frozen=True)
class Design:
    """The features `X` of some training rows of these `firms`, as their `screening` chose them.

    No feature's slope has a smaller prior deviation than `least_slopes`.
    """

    screening: Screening
    X: np.ndarray
    firms: np.ndarray
    least_slopes: np.ndarray | float = 0.0

    @property
    def features(self) -> Features:
        """The map that gave `X`."""
        return self.screening.features

    @cached_property
    def terms(self) -> Terms:
        """Each feature, the pieces of each ratio, and the main signed ratios within each level."""
        return Terms.of(self.X.shape[1], self.features.n_ratios, self._gated)

    def deviations(self, prior: Prior) -> np.ndarray:
        """Return the prior deviation of the weight of each of the `terms`."""
        features = self.features
        kinds, count = features.kinds, max(1, len(features.numbers))
        relevance = getattr(self.screening, prior.relevance)
        sizes = np.sqrt(features.by_ratio(relevance / count, prior.derived / count))
        alone = np.where((kinds == TYPICAL) & (not features.history), _ALONE, 1)
        slopes = np.maximum(sizes * _SLOPES[kinds] * alone, self.least_slopes) * features.allowed
        pieces = np.tile(prior.pieces * sizes[: features.n_ratios], PIECES)
        return np.r_[slopes, pieces, prior.by_level * sizes[self._gated[1]]]

    def regress(
        self, y: np.ndarray, weights: np.ndarray, priors: list[Prior], most_landmarks: int = 0
    ) -> Candidates:
        """Fit `y` by weighted squared error, once for each penalty of each of the `priors`.

        With `most_landmarks`, the candidates have a kernel.
        """
        landmarks, kernel_size = self._landmarks(most_landmarks) if most_landmarks else (None, 0)
        mean = np.average(y, weights=weights)
        ridge = Ridge.of(self.X, y - mean, weights, self.terms, landmarks)
        of_terms = self.features.risk_signs[self.terms.features]
        of_kernel = np.zeros(len(ridge.means) - len(of_terms))

        def solve(prior: Prior) -> np.ndarray:
            scales = np.r_[self.deviations(prior), of_kernel + prior.kernel * kernel_size]
            return ridge.path(scales, prior.penalties, np.r_[of_terms, of_kernel])

        solutions = np.vstack([solve(prior) for prior in priors]).T
        centre, (slopes, rest) = (
            ridge.means[: self.X.shape[1]],
            np.split(solutions, [len(of_terms)]),
        )
        curves = Curves(self.terms, slopes, mean - ridge.means @ solutions, centre)
        kernel = landmarks.kernel(rest, centre) if landmarks else None
        return Candidates(self.features, curves, kernel, {})

    @cached_property
    def _gated(self) -> np.ndarray:
        """Pair the common levels with the main signed ratios, as `Terms.of` takes them.

        A kernel would let such a ratio matter more in one sector than in another, but keeps no
        sign. These products do the same, and keep it.
        """
        by_relevance = np.argsort(-self.screening.mixed, kind="stable")
        ratios = by_relevance[self.features.risk_signs[by_relevance] != 0][:_GATED_RATIOS]
        flags = np.flatnonzero(self.features.kinds == TEXT)
        shares = self.X[:, flags].mean(axis=0)
        common = np.argsort(-shares, kind="stable")[:_GATES]
        gates = flags[common[(shares[common] > _LEAST_GATE) & (shares[common] < 1)]]
        return np.array([np.repeat(gates, len(ratios)), np.tile(ratios, len(gates))])

    def _landmarks(self, most: int) -> tuple[Landmarks | None, float]:
        """Set up the kernel on the features that have no sign, if they vary.

        Also return its size: 1 if it sees every feature, and less as signs keep more from it.
        """
        features, X = self.features, self.X
        relevance = features.by_ratio(self.screening.mixed, _DERIVED_RELEVANCE)
        stretch, free = np.sqrt(relevance) * _STRETCH[features.kinds], features.risk_signs == 0
        # Each feature's part in the mean squared distance between two rows.
        distances = 2 * X[:_VARIANCE_ROWS].var(axis=0) * stretch**2
        if not (seen := distances[free].sum()):
            return None, 0
        share = seen / distances.sum()
        wanted = min(round(most * share**2), _LANDMARKS_A_FIRM * len(np.unique(self.firms)))
        points = X[spread_over_firms(self.firms, max(_FEWEST_LANDMARKS, wanted))]
        return Landmarks.at(points, stretch * free / np.sqrt(seen), _GAMMA), np.sqrt(share)
