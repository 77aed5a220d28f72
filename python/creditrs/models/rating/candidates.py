"""The scores that `RatingModel` chooses among, all fitted at once on one set of rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import solve_triangular

from creditrs.models.base import Rows
from creditrs.models.components.expansions import KernelExpansion, Linear, rbf_kernel
from creditrs.models.components.forest import Forest
from creditrs.models.components.ridge import Ridge
from creditrs.models.components.sampling import firm_weights, normal_scores, spread_over_firms
from creditrs.models.features.ranked import CURRENT, LASTING, SPREAD, TYPICAL, Features
from creditrs.models.features.schema import Schema
from creditrs.models.features.screening import Screening
from creditrs.models.rating.scorer import PIECES, Scorer, bend, bent_from, stretched


class Prior(NamedTuple):
    """How much a smooth candidate may lean on each of its parts."""

    relevance: str
    derived: float
    pieces: float
    kernel: float
    penalties: tuple[float, ...]


SMOOTH = {
    "all": Prior("mixed", derived=0.4, pieces=0.22, kernel=1, penalties=(0.1, 0.35, 1, 3)),
    "selected": Prior("sparse", derived=0.3, pieces=0.22, kernel=0, penalties=(0.1, 0.5, 2)),
    "linear": Prior("broad", derived=0, pieces=0.08, kernel=0, penalties=(0.2, 1, 4)),
}
NAMES = [name for name, prior in SMOOTH.items() for _ in prior.penalties] + ["forest"]

# The forest learns what is left after this share of a straight trend, which trees draw badly.
_TREND, _TREND_SHARE = Prior("mixed", derived=0.3, pieces=0, kernel=0, penalties=(1.5,)), 0.7
_RESIDUAL_CLASSES = 10
_LANDMARKS = 400
_GAMMA = 1.4
_SPREAD_ROWS = 20_000

# For each kind of feature: the prior deviation of its slope, and its stretch in the kernel.
_SLOPES = np.array([0.3, 0.25, 0.25, 0.3, 0.1, 0.3, 0.1])
_STRETCH = np.array([0.9, 0.35, 0, 1, 1, 2.3, 1.5])
_DERIVED_STRETCH = 0.4


@dataclass(frozen=True)
class Candidates:
    """Scores on shared features, in the order of `NAMES`.

    Each has a column of `curves`, of `pulls` on the kernel's `landmarks`, and an offset. The last
    adds the `forest` to them.
    """

    screening: Screening
    centre: np.ndarray
    stretch: np.ndarray
    landmarks: np.ndarray
    curves: np.ndarray
    pulls: np.ndarray
    offsets: np.ndarray
    forest: Forest | None

    @classmethod
    def fit(
        cls,
        schema: Schema,
        rows: Rows,
        notches: np.ndarray,
        train: np.ndarray,
        signs: np.ndarray,
        trees: int,
        seed: int,
    ) -> Self:
        """Fit on the `train` rows. An input's sign is +1 if more may only raise the score."""
        firms = rows.firms[train]
        weights = firm_weights(firms)
        y = normal_scores(notches[train], weights)
        screening = Screening.fit(schema, rows, train, y, weights, signs)
        features = screening.features
        X = features(rows, train)
        kinds, curved = features.kinds, features.n_ratios

        # Means rise with each value in them, but a spread does not and a kernel need not.
        source_signs = signs[features.sources[0]]
        allowed = (source_signs == 0) | (kinds != SPREAD)
        directions = source_signs * (kinds < SPREAD)
        relevance = np.sqrt(features.by_ratio(screening.mixed, _DERIVED_STRETCH))
        stretch = relevance * _STRETCH[kinds] * (source_signs == 0)
        stretch /= np.sqrt(2 * X[:_SPREAD_ROWS].var(axis=0) @ stretch**2) or 1
        landmarks = stretched(X[spread_over_firms(firms, _LANDMARKS)], stretch)
        whiten = _whitener(landmarks)

        def design(batch: np.ndarray) -> np.ndarray:
            kernel = rbf_kernel(stretched(batch, stretch), landmarks, _GAMMA)
            return np.hstack([bend(batch, curved), kernel @ whiten])

        ridge = Ridge.of(X, y, weights, design)
        origin = bent_from(len(kinds), curved)
        bounds = np.r_[directions[origin], np.zeros(len(landmarks))]

        def solve(prior: Prior) -> list[np.ndarray]:
            kernel = np.full(len(landmarks), prior.kernel * stretch.any())
            scales = np.r_[_scales(screening, prior) * allowed[origin], kernel]
            return [ridge.solve(scales, penalty, bounds) for penalty in prior.penalties]

        trend = _TREND_SHARE * solve(_TREND)[0]
        solutions = np.array([*(c for prior in SMOOTH.values() for c in solve(prior)), trend]).T
        offsets = -ridge.means @ solutions
        residual = y - X @ trend[: len(kinds)] - offsets[-1]
        columns = np.flatnonzero(allowed & (kinds != CURRENT) & (kinds != LASTING))
        forest = _forest(X, columns, residual, firms, directions, trees, seed)
        curves, pulls = solutions[: len(origin)], whiten @ solutions[len(origin) :]
        centre = ridge.means[: len(kinds)]
        return cls(screening, centre, stretch, landmarks, curves, pulls, offsets, forest)

    @property
    def features(self) -> Features:
        """What all the candidates see."""
        return self.screening.features

    def scores(self, rows: Rows, wanted: np.ndarray) -> np.ndarray:
        """Return `wanted` rows x candidates."""
        X = self.features(rows, wanted)
        kernel = rbf_kernel(stretched(X, self.stretch), self.landmarks, _GAMMA)
        scores = bend(X, self.features.n_ratios) @ self.curves + kernel @ self.pulls + self.offsets
        scores[:, -1] += self.forest(X) if self.forest else 0
        return scores

    def blend(self, shares: np.ndarray) -> Scorer:
        """Fold a weighted sum of the candidates into one score."""
        curves = Linear(self.curves @ shares, float(self.offsets @ shares))
        pulls, forest = self.pulls @ shares, None
        kernel = KernelExpansion(self.landmarks, pulls, 0.0, _GAMMA) if pulls.any() else None
        if self.forest and shares[-1]:
            forest = replace(self.forest, values=shares[-1] * self.forest.values)
        return Scorer(self.features, curves, self.stretch, kernel, forest, self.centre)


def _scales(screening: Screening, prior: Prior) -> np.ndarray:
    """Return the prior deviation of each column of `bend`'s result."""
    features = screening.features
    kinds, count = features.kinds, max(1, len(features.numbers))
    relevance = getattr(screening, prior.relevance)
    sizes = np.sqrt(features.by_ratio(relevance / count, prior.derived / count))
    # Without history, one feature stands for the three means.
    alone = np.where((kinds == TYPICAL) & (not features.history), 1.5, 1)
    pieces = np.tile(prior.pieces * sizes[: features.n_ratios], PIECES)
    return np.r_[sizes * _SLOPES[kinds] * alone, pieces]


def _whitener(landmarks: np.ndarray) -> np.ndarray:
    """Return the matrix after which a plain ridge penalty is the kernel's own (Nyström)."""
    identity = np.eye(len(landmarks))
    lower = np.linalg.cholesky(rbf_kernel(landmarks, landmarks, _GAMMA) + 1e-4 * identity)
    return solve_triangular(lower.T, identity, check_finite=False)


def _forest(
    X: np.ndarray,
    columns: np.ndarray,
    residual: np.ndarray,
    firms: np.ndarray,
    directions: np.ndarray,
    trees: int,
    seed: int,
) -> Forest | None:
    """Grow an ordinal forest on the residual's deciles."""
    cuts = np.quantile(residual, np.arange(1, _RESIDUAL_CLASSES) / _RESIDUAL_CLASSES)
    present, classes = np.unique(cuts.searchsorted(residual), return_inverse=True)
    if len(present) < 2 or not len(columns):
        return None
    return Forest.fit(
        X,
        classes,
        firms,
        np.bincount(classes, residual) / np.bincount(classes),
        columns,
        n_estimators=trees,
        split="curvature",
        alpha=1,
        max_features=min(0.3, 20 / len(columns)),
        min_samples_leaf=max(3, len(X) // 2000),
        ordinal=True,
        monotonic_cst=directions[columns] if directions.any() else None,
        random_state=seed,
        max_rows_per_group=4,
    )[0]
