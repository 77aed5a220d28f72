"""The tree parts of the distress models, and the pairs of ratios that they may split on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit

from creditrs import _core
from creditrs.estimators.ranks import PercentileRanker
from creditrs.models.components.boosting import BoosterSettings, boost_by_fold
from creditrs.models.components.forest import Forest
from creditrs.models.distress.rows import DistressRows
from creditrs.models.features.levels import by_input, every_level, one_hot
from creditrs.models.features.pairs import DIFFERENCE, QUOTIENT, Pairs
from creditrs.models.features.schema import Schema
from creditrs.runtime import job

# More pairs find more derived ratios, but each is two more columns of noise for the trees.
_MOST_PAIRS = 128
# Ratios whose ranks are more related than this, or which are equal in this share of the healthy or
# of the distressed rows, are one figure twice. What little they differ by tells how the table was
# put together, and where the two classes come from different sources, it gives the class away.
_MOST_CORRELATION, _MOST_TIES = 0.95, 0.05
# Pairs are chosen on this many rows, which settle a correlation to about 0.01.
_PAIRING_ROWS = 20_000
# Infinities are cut to this, which orders as they do.
_LARGEST = 1e300
# A forest's probability stays this far from 0 and 1, so that its log-odds are finite.
_MARGIN = 0.004

# A booster takes this many whole Newton steps in all, in shares no larger than the second number.
_TOTAL_STEPS, _LARGEST_RATE = 10, 0.2
# The range of a tree's leaves, which otherwise number the root of the rarer class's rows.
_LEAVES = (4, 31)
# A leaf has at least this share of the rows, within this range of counts.
_LEAF_SHARE, _LEAF_ROWS = 0.05, (2, 20)
# A node looks at this share of the columns, which makes the trees differ. Its tree draws no more
# than that, to save summing the rest, unless that would leave too few to find an interaction.
_COLUMN_SHARE, _LEAST_TREE_COLUMNS = 0.3, 24
# Coarse bins are faster and smoother. Fine ones pay only on many rows.
_COARSE_BINS, _FINE_BINS, _FINE_BINS_ROWS = 63, 255, 25_000


@dataclass(frozen=True)
class Pairing:
    """How many partners a ratio gets, among those whose ranks follow it this closely."""

    partners: int
    least_correlation: float


# Less related ratios hardly share an item. But a ratio cannot pair with one of its own sign, which
# rules out most of its close relatives, so where many have signs the search is wide.
CLOSE, WIDE = Pairing(2, 0.3), Pairing(5, 0.05)


@dataclass(frozen=True)
class TreeInputs:
    """The numbers, then quotients and differences of related ones, then each text's levels.

    Ratios that move together mostly share an item, so their quotient or difference is another
    ratio: net over operating margin is the burden of interest and tax. Trees cannot cut along it.
    Where the inputs are `gapless`, so are the pairs: the quotient of two zeros is that of equals.
    """

    schema: Schema
    pairs: Pairs
    gapless: bool = False

    @classmethod
    def fit(cls, rows: DistressRows, pairing: Pairing | None) -> Self:
        """Pair each number with those whose ranks follow it most closely, or make no pairs."""
        numeric = np.flatnonzero(rows.schema.numeric)
        left = right = numeric[:0]
        if pairing and len(numeric) > 1:
            few = rows.take(np.arange(0, len(rows), 1 + len(rows) // _PAIRING_ROWS))
            left, right = numeric[
                _related_pairs(few.with_inputs(numeric), pairing)[:, :_MOST_PAIRS]
            ]
        kinds = np.repeat([QUOTIENT, DIFFERENCE], len(left))
        units = np.ones(len(rows.schema.names))
        pairs = Pairs(kinds, np.tile(left, 2), np.tile(right, 2), units)
        return cls(rows.schema, pairs, gapless=bool(rows.signs.any()))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return rows x columns, of finite numbers and NaN."""
        flags = one_hot(values, every_level(self.schema.levels))
        derived = self.pairs(values)
        if self.gapless:
            derived[np.isnan(derived)] = 0
        columns = np.hstack([values[:, self.schema.numeric], derived, flags], dtype=np.float64)
        return columns.clip(-_LARGEST, _LARGEST, out=columns)

    def signs(self, of_inputs: np.ndarray) -> np.ndarray:
        """Give each column its sign. A level has none."""
        of_pairs = self.pairs.directions(of_inputs)
        of_levels = np.zeros(every_level(self.schema.levels).shape[1], int)
        return np.r_[of_inputs[self.schema.numeric], of_pairs, of_levels]

    def by_input(self, shares: np.ndarray) -> np.ndarray:
        """Carry the columns' shares back to the inputs, halving each pair's between its two."""
        numbers, texts = np.flatnonzero(self.schema.numeric), every_level(self.schema.levels)[0]
        halves = (
            by_input(shares, np.r_[numbers, side, texts], len(self.schema.names))
            for side in (self.pairs.left, self.pairs.right)
        )
        return np.add(*halves) / 2


def _related_pairs(rows: DistressRows, pairing: Pairing) -> np.ndarray:
    """Return 2 x pairs of inputs that share an item but are no copies, the closest first."""
    closeness = _closeness(rows.values)
    # Of two inputs with one sign, more of the second would have to make the pair worse and better.
    closeness[np.outer(rows.signs, rows.signs) > 0] = 0
    chosen = np.zeros(closeness.shape, bool)
    closest = np.argsort(-closeness, kind="stable")[:, : pairing.partners]
    np.put_along_axis(chosen, closest, True, axis=1)
    related = (closeness > pairing.least_correlation) & (closeness < _MOST_CORRELATION)
    left, right = np.triu((chosen | chosen.T) & related).nonzero()

    # Two zeros are no copy: they only share a numerator that the firm lacks.
    ties = (rows.values[:, left] == rows.values[:, right]) & (rows.values[:, left] != 0)
    distinct = np.ones(len(left), bool)
    for of_class in (rows.distressed, ~rows.distressed):
        distinct &= ties[of_class].sum(axis=0) <= _MOST_TIES * of_class.sum()
    left, right = left[distinct], right[distinct]
    return np.array([left, right])[:, np.argsort(-closeness[left, right], kind="stable")]


def _closeness(values: np.ndarray) -> np.ndarray:
    """Return the size of the rank correlation of each two columns, or 0 if one is a mere flag."""
    ranker = PercentileRanker(fill=0.5).fit(values)
    ranks = ranker.rank(values) - 0.5
    ranks *= [len(knots) > 2 for knots in ranker.knots_] / np.linalg.norm(ranks, axis=0).clip(1e-9)
    closeness = np.abs(ranks.T @ ranks)
    np.fill_diagonal(closeness, 0)
    return closeness


@dataclass(frozen=True)
class BoostedPart:
    """The mean log-odds of some boosters."""

    inputs: TreeInputs
    boosters: list[_core.Trees]

    @classmethod
    def fit(
        cls,
        rows: DistressRows,
        inputs: TreeInputs,
        columns: np.ndarray,
        folds: np.ndarray,
        rounds: int,
    ) -> tuple[Self, np.ndarray]:
        """Fit one booster a fold to `columns`, which are ``inputs(rows.values)``.

        Also return each row's score from the booster without its firm.
        """
        settings = _booster_settings(rows, columns.shape[1], rounds)
        signs = inputs.signs(rows.signs)
        trees, held_out = boost_by_fold(columns, rows.distressed, folds, signs, settings)
        return cls(inputs, [trees]), held_out

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Score each row."""
        columns = self.inputs(values)
        return np.mean([trees.predict(columns, job(None))[:, 0] for trees in self.boosters], axis=0)

    def attribute(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Return exact tree Shapley values."""
        columns, weight = self.inputs(values), [1 / len(self.boosters)]
        base, shares = 0.0, np.zeros(columns.shape)
        for trees in self.boosters:
            more_base, more = trees.shap_values(columns, weight, job(None))
            base, shares = base + more_base, shares + more
        return base, self.inputs.by_input(shares)


def _booster_settings(rows: DistressRows, width: int, rounds: int) -> BoosterSettings:
    """Size the trees by the rarer class, whose rows are what limits the detail to be learned.

    On a panel, the rows count for less: a small leaf would only hold one firm's.
    """
    rare = min(rows.distressed.sum(), (~rows.distressed).sum()) * rows.worth**2
    node_columns = int(np.ceil(_COLUMN_SHARE * width))
    return BoosterSettings(
        rounds=rounds,
        learning_rate=min(_LARGEST_RATE, _TOTAL_STEPS / rounds),
        max_leaves=int(np.clip(np.sqrt(rare), *_LEAVES)),
        min_leaf=int(np.clip(_LEAF_SHARE * len(rows) * rows.worth, *_LEAF_ROWS) / rows.worth),
        l2=1 / rows.worth**2,
        bins=_COARSE_BINS if len(rows) < _FINE_BINS_ROWS else _FINE_BINS,
        tree_columns=max(node_columns, min(width, _LEAST_TREE_COLUMNS)),
        node_columns=node_columns,
        seed=rows.seed,
    )


@dataclass(frozen=True)
class ForestPart:
    """The log-odds of a forest's probability of distress."""

    inputs: TreeInputs
    forest: Forest

    @classmethod
    def fit(
        cls, rows: DistressRows, inputs: TreeInputs, columns: np.ndarray, trees: int
    ) -> tuple[Self, np.ndarray]:
        """Fit to `columns`, which are ``inputs(rows.values)``.

        Also return each row's score from the trees that left its firm out.
        """
        signs = inputs.signs(rows.signs)
        forest, held_out = Forest.fit(
            columns,
            rows.distressed,
            rows.firms,
            np.array([0.0, 1.0]),
            n_estimators=trees,
            monotonic_cst=signs if signs.any() else None,
            random_state=rows.seed,
        )
        return cls(inputs, forest), _log_odds(held_out)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Score each row."""
        return _log_odds(self.forest(self.inputs(values)))

    def attribute(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Stretch the probability's exact tree Shapley values to the scale of log-odds."""
        base, shares = self.forest.attribute(self.inputs(values))
        gaps = shares.sum(axis=1)
        gaps[np.abs(gaps) < 1e-9] = 1e-9
        shares *= ((_log_odds(base + gaps) - _log_odds(base)) / gaps)[:, None]
        return float(_log_odds(base)), self.inputs.by_input(shares)


def _log_odds(probability: np.ndarray | float) -> np.ndarray:
    return logit(_MARGIN + (1 - 2 * _MARGIN) * probability)
