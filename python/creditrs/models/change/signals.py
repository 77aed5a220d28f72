"""What the change models see: the ratios and their past, the rating's past, and the gap."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from creditrs import _core
from creditrs.data.ratings.later import NO_CHANGE
from creditrs.models.change.rating_past import RATING_SIGNALS, RatingPast
from creditrs.models.components.curves import Linear
from creditrs.models.components.ridge import Ridge
from creditrs.models.features.encoder import CURRENT, LASTING, TEXT, TYPICAL, Features, rewritten
from creditrs.models.features.levels import by_input
from creditrs.models.features.screening import MAX_RATIOS, narrowed
from creditrs.models.features.signs import Signs
from creditrs.models.rows import Rows
from creditrs.models.training import Training, firm_weights
from creditrs.runtime import job

# The signals that come from the deserved grade: its gap to the rating, and its three moves.
GAPS = 4
# The prior deviation of the deserved grade's slopes: of all ratios together, and of each level.
# With the penalty, they trade the fit to the training firms against that to new ones.
_RATIOS_DEVIATION, _LEVEL_DEVIATION, _PENALTY = 0.5, 0.3, 0.5
# A signal that hardly varies is not blown up beyond this.
_LEAST_SIZE = 0.02


@dataclass(frozen=True)
class Signals:
    """The map from rows to standardised signals.

    A linear model of the rating on the ratios gives each row a deserved grade. The first signals
    are its gap to the actual rating, and its moves against the firm's recent past, its whole past
    and the time since the rating last changed. Those of the rating's own past follow, then each
    ratio's rank within the firm's past, each ratio's normal score, and the flags of the levels.

    A worse value of a ratio makes its rank and its moves worse too, so these keep its sign.

    Attributes
    ----------
    rating, agency : int
        Their positions among the inputs; -1 without an agency.
    slopes : ndarray
        The notches that each normal score and flag adds to the deserved grade.
    usual : Linear
        The scores and flags to be expected of a firm with a given notch.
    means, sizes : ndarray
        What is taken from each signal, and what it is then divided by.
    rating_signals : int
        How many signals of `RatingPast` it takes. A model of release 0.1.0 has the first eight.
    every_trend : bool
        False for a model with signs of release 0.2.0. There a ratio with a sign has no rank and no
        moves, and the second signal is the gap of the firm's usual ratios.
    """

    features: Features
    rating: int
    agency: int
    slopes: np.ndarray
    usual: Linear
    means: np.ndarray
    sizes: np.ndarray
    rating_signals: int
    every_trend: bool = True
    history = True

    @classmethod
    def fit(
        cls, learned: Training, rating: int, agency: int, signs: Signs | None
    ) -> tuple[Self, np.ndarray]:
        """Learn from the rated rows, which are sorted by firm. Also return all rows' signals."""
        rows = learned.rows
        rated = np.flatnonzero(~np.isnan(rows.values[:, rating]))
        training = rows.take(rated)
        weights, notches = firm_weights(training.firms), training.values[:, rating]
        features = _choose_features(learned.take(rated), rating, weights, signs)
        levels = features.of_rows(rows, rated)[:, np.isin(features.kinds, [CURRENT, TEXT])]
        slopes, usual = _deserved_grade(levels, notches, weights, _ratio_signs(features))

        unscaled = cls(
            features, rating, agency, slopes, usual, np.zeros(1), np.ones(1), RATING_SIGNALS
        )
        X = rows.map(unscaled, None, history=True)
        means, sizes = X[rated].mean(axis=0), X[rated].std(axis=0).clip(_LEAST_SIZE)
        # A rare level's flag would be blown up by its small deviation.
        sizes[len(sizes) - features.texts.shape[1] :] = 1
        return replace(unscaled, means=means, sizes=sizes), (X - means) / sizes

    def __call__(self, rows: Rows, at: np.ndarray) -> np.ndarray:
        """Return the signals of the rows `at`, for which the others are history."""
        return self._with_terms(rows, at)[0]

    @property
    def leading(self) -> int:
        """The number of gaps and rating signals. They are few and strong, and the others many."""
        return GAPS + self.rating_signals

    @property
    def sources(self) -> np.ndarray:
        """The input behind each signal after the gaps."""
        return np.r_[
            [self.rating] * self.rating_signals, self._trending_inputs, self._level_sources
        ]

    @property
    def directions(self) -> np.ndarray:
        """Each signal's sign: +1 if more must favour an upgrade, -1 a downgrade, or else 0."""
        directions = np.zeros(GAPS + len(self.sources), int)
        if self.features.signs:
            # A wider gap is a worse deserved grade.
            directions[:GAPS] = -1
            directions[self.leading :] = -self.features.input_signs[self.sources][RATING_SIGNALS:]
        return directions

    @property
    def own_values(self) -> dict[int, int]:
        """For each input that is used as a number, the position of its normal score."""
        first = self.leading + len(self._trending_inputs)
        return {source: first + j for j, source in enumerate(self.features.numbers.tolist())}

    def to_inputs(
        self, effects: np.ndarray, X: np.ndarray, rows: Rows, at: np.ndarray
    ) -> np.ndarray:
        """Credit the signals' `effects` to the inputs. A gap's goes to the terms that widen it."""
        terms, n_inputs = self._with_terms(rows, at)[1], rows.values.shape[1]
        result = by_input(effects[:, GAPS:], self.sources, n_inputs)
        for part, term in zip(effects[:, :GAPS].T, terms, strict=True):
            widening = (term * np.sign(term.sum(axis=1, keepdims=True))).clip(0)
            shares = by_input(widening, self._level_sources[: term.shape[1]], n_inputs)
            shares[~shares.any(axis=1), self.rating] = 1
            result += shares * (part / shares.sum(axis=1))[:, None]
        return result

    def _with_terms(self, rows: Rows, at: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """Return the signals of the rows `at`, and for each gap the terms that add up to it."""
        X, kinds = self.features(rows, np.arange(len(rows))), self.features.kinds
        current, typical, lasting, flags = (
            X[np.ix_(at, kinds == kind)] for kind in (CURRENT, TYPICAL, LASTING, TEXT)
        )
        past = RatingPast.of(rows, self.rating, self.agency)
        in_spell = past.mean_in_spell(X[:, kinds == CURRENT])[at]
        levels, usual = np.hstack([current, flags]), self.usual(rows.values[at][:, [self.rating]])
        if self.features.signs and not self.every_trend:
            second = _known(np.hstack([typical, flags]) - usual)
        else:
            recent = 2 * typical - lasting
            second = current - recent
        moves = [(current - before) * self._has_trend for before in (lasting, in_spell)]
        surpluses = _known(levels - usual), second, *moves
        terms = [surplus * self.slopes[: surplus.shape[1]] for surplus in surpluses]
        gaps = [np.ascontiguousarray(term).sum(axis=1) for term in terms]
        values = rewritten(rows.values, self.features.signs) if self.every_trend else rows.values
        ranks = _core.past_ranks(values[:, self._trending_inputs], rows.timeline, job(None))[at]
        rating_past = past.signals[at, : self.rating_signals]
        signals = np.column_stack([*gaps, rating_past, _known(ranks - 0.5), levels])
        return _known((signals - self.means) / self.sizes), terms

    @property
    def _has_trend(self) -> np.ndarray:
        return self.every_trend | (_ratio_signs(self.features) == 0)

    @property
    def _trending_inputs(self) -> np.ndarray:
        return self.features.numbers[self._has_trend]

    @property
    def _level_sources(self) -> np.ndarray:
        return np.r_[self.features.numbers, self.features.texts[0]]


def _choose_features(
    training: Training, rating: int, weights: np.ndarray, signs: Signs | None
) -> Features:
    """Take the ratios that follow the rating or its changes best, and every other text's levels."""
    schema, rows = training.schema, training.rows
    features = Features.fit(schema, rows, schema.numeric, history=True, signs=signs)
    others, shares = features.texts[0] != rating, features.level_shares
    shares = None if shares is None else shares[others]
    features = replace(features, texts=features.texts[:, others], varying=0, level_shares=shares)
    if features.n_ratios <= MAX_RATIOS:
        return features
    values = rewritten(rows.values, signs)
    targets = rows.values[:, rating], np.where(training.classes < 0, NO_CHANGE, training.classes)
    best = [narrowed(features, values, y, weights, MAX_RATIOS // 2).numbers for y in targets]
    kept = np.flatnonzero(np.isin(features.numbers, best))
    return features.with_ratios(kept, features.pairs, values)


def _deserved_grade(
    levels: np.ndarray, notches: np.ndarray, weights: np.ndarray, signs: np.ndarray
) -> tuple[np.ndarray, Linear]:
    """Regress the notch on the ratios' scores and the flags, and each of those on the notch."""
    middle, n_ratios = np.average(notches, weights=weights), len(signs)
    ridge = Ridge.of(levels, notches - middle, weights)
    deviations = np.full(levels.shape[1], _LEVEL_DEVIATION)
    deviations[:n_ratios] = _RATIOS_DEVIATION / max(1, n_ratios) ** 0.5
    per_notch = ridge.moments / max(weights @ (notches - middle) ** 2, 1e-9)
    usual = Linear(per_notch[None], ridge.means - middle * per_notch)
    # A higher notch is a worse grade.
    return ridge.solve(
        deviations, _PENALTY, np.r_[signs, np.zeros(levels.shape[1] - n_ratios)]
    ), usual


def _ratio_signs(features: Features) -> np.ndarray:
    """For each ratio, +1 if more is never better, -1 if it is never worse, and 0 if it is free."""
    return features.input_signs[features.numbers]


def _known(values: np.ndarray) -> np.ndarray:
    """Put 0 in the gaps, in place."""
    values[np.isnan(values)] = 0
    return values
