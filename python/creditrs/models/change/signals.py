"""What the change models see: the ratios and their past, the rating's past, and the gap."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from creditrs.models.base import Rows
from creditrs.models.change.rating_past import RATING_SIGNALS, RatingPast
from creditrs.models.components.expansions import Linear
from creditrs.models.components.ridge import Ridge
from creditrs.models.components.sampling import firm_weights
from creditrs.models.features.history import past_ranks
from creditrs.models.features.levels import by_input
from creditrs.models.features.ranked import CURRENT, LASTING, TEXT, TYPICAL, Features
from creditrs.models.features.schema import Schema
from creditrs.models.features.screening import MAX_RATIOS, narrowed
from creditrs.models.features.signs import Signs
from creditrs.models.features.timeline import Timeline

# The gaps and the rating's signals come first. They are few and strong, and the others are many.
GAPS = 4
LEADING = GAPS + RATING_SIGNALS
# The prior deviation of the deserved grade's slopes: of all ratios together, and of each level.
# With the penalty, they trade the fit to the training firms against that to new ones.
_RATIOS_DEVIATION, _LEVEL_DEVIATION, _PENALTY = 0.5, 0.3, 0.5
# A signal that hardly varies is not blown up beyond this.
_LEAST_SIZE = 0.02
# Scores are summed as whole multiples of this, so that other firms' rows leave no rounding.
_STEP = 2.0**-16


@dataclass(frozen=True)
class Signals:
    """The map from rows to standardised signals.

    A linear model of the rating on the ratios gives each row a deserved grade. The first signals
    are its gap to the actual rating, and its moves against the firm's recent past, its whole past
    and the time since the rating last changed. Those of the rating's own past follow, then each
    ratio's rank within the firm's past, each ratio's normal score, and the flags of the levels.

    A worse past makes the present look like an improvement, which a sign forbids. So a ratio with
    a sign has no rank and no moves, and the second signal is then the gap of the firm's usual
    ratios, in the place of the move against its recent ones.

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
    signs : Signs or None
        None if no input has a sign.
    """

    features: Features
    rating: int
    agency: int
    slopes: np.ndarray
    usual: Linear
    means: np.ndarray
    sizes: np.ndarray
    signs: Signs | None = None

    @classmethod
    def fit(
        cls, schema: Schema, rows: Rows, rating: int, agency: int, signs: Signs | None
    ) -> tuple[Self, np.ndarray]:
        """Learn from the rated `rows`, which are sorted by firm. Also return all rows' signals."""
        rated = np.flatnonzero(~np.isnan(rows.values[:, rating]))
        rewritten = _rewritten(rows, signs)
        training = rewritten.take(rated)
        weights, notches = firm_weights(training.firms), training.values[:, rating]
        features = _choose_features(schema, training, rating, weights)
        levels = features(rewritten, rated)[:, np.isin(features.kinds, [CURRENT, TEXT])]
        slopes, usual = _deserved_grade(levels, notches, weights, _ratio_signs(features, signs))

        unscaled = cls(features, rating, agency, slopes, usual, np.zeros(1), np.ones(1), signs)
        X = unscaled(rows)
        means, sizes = X[rated].mean(axis=0), X[rated].std(axis=0).clip(_LEAST_SIZE)
        # A rare level's flag would be blown up by its small deviation.
        sizes[len(sizes) - features.texts.shape[1] :] = 1
        return replace(unscaled, means=means, sizes=sizes), (X - means) / sizes

    def __call__(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return rows x signals, or the `wanted` rows alone, for which the others are history."""
        X = np.empty((len(rows) if wanted is None else len(wanted), len(self.sources) + GAPS))
        for batch, at, places in batches_of(rows, wanted):
            X[places] = self.with_terms(batch, at)[0]
        return X

    @property
    def sources(self) -> np.ndarray:
        """The input behind each signal after the gaps."""
        return np.r_[[self.rating] * RATING_SIGNALS, self._free_ratios, self._level_sources]

    @property
    def directions(self) -> np.ndarray:
        """Each signal's sign: +1 if more must favour an upgrade, -1 a downgrade, or else 0."""
        directions = np.zeros(GAPS + len(self.sources), int)
        if self.signs:
            # A wider gap is a worse deserved grade.
            directions[:2] = -1
            first_ratio = LEADING + len(self._free_ratios)
            directions[first_ratio:][: self.features.n_ratios] = _ratio_signs(
                self.features, self.signs
            )
        return directions

    def with_terms(self, rows: Rows, at: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """Return the signals of the rows `at`, and for each gap the terms that add up to it."""
        features, rows = self.features, _rewritten(rows, self.signs)
        X, kinds = features(rows), features.kinds
        typical, current, lasting, flags = (
            X.compress(kinds == kind, axis=1) for kind in (TYPICAL, CURRENT, LASTING, TEXT)
        )
        past = RatingPast.of(rows, self.rating, self.agency)
        in_spell = _mean_so_far(current, past.spell)[at]
        typical, current, lasting = typical[at], current[at], lasting[at]

        levels = np.hstack([current, flags[at]])
        usual = self.usual(rows.values[at, self.rating, None])
        free = _ratio_signs(features, self.signs) == 0
        recent = 2 * typical - lasting
        moves = [(current - before) * free for before in (recent, lasting, in_spell)]
        if self.signs:
            moves[0] = _known(np.hstack([typical, flags[at]]) - usual)
        terms = [part * self.slopes[: part.shape[1]] for part in (_known(levels - usual), *moves)]
        gaps = [np.ascontiguousarray(part).sum(axis=1) for part in terms]
        ranks = past_ranks(rows.values[:, self._free_ratios], rows.timeline)[at] - 0.5
        signals = np.column_stack([*gaps, past.signals[at], _known(ranks), levels])
        return _known((signals - self.means) / self.sizes), terms

    def to_inputs(self, parts: np.ndarray, terms: list[np.ndarray], n_inputs: int) -> np.ndarray:
        """Credit the signals' `parts` to the inputs. A gap's goes to the terms that widen it."""
        result = by_input(parts[:, GAPS:], self.sources, n_inputs)
        for part, term in zip(parts[:, :GAPS].T, terms, strict=True):
            widening = (term * np.sign(term.sum(axis=1, keepdims=True))).clip(0)
            shares = by_input(widening, self._level_sources[: term.shape[1]], n_inputs)
            shares[~shares.any(axis=1), self.rating] = 1
            result += shares * (part / shares.sum(axis=1))[:, None]
        return result

    @property
    def _free_ratios(self) -> np.ndarray:
        return self.features.numbers[_ratio_signs(self.features, self.signs) == 0]

    @property
    def _level_sources(self) -> np.ndarray:
        return np.r_[self.features.numbers, self.features.texts[0]]


def batches_of(rows: Rows, wanted: np.ndarray | None) -> list[tuple[Rows, np.ndarray, np.ndarray]]:
    """Split the firms of the `wanted` rows, or all, into batches that fit in the cache.

    Each batch comes with the positions of its wanted rows: in the batch, and in `wanted`.
    """
    wanted = np.arange(len(rows)) if wanted is None else wanted
    places = np.full(len(rows), -1)
    places[wanted] = np.arange(len(wanted))
    batches = []
    for batch in rows.batches(np.isin(rows.firms, rows.firms[wanted])):
        at = np.flatnonzero(places[batch] >= 0)
        batches.append((rows.take(batch), at, places[batch[at]]))
    return batches


def _rewritten(rows: Rows, signs: Signs | None) -> Rows:
    return replace(rows, values=signs(rows.values)) if signs else rows


def _ratio_signs(features: Features, signs: Signs | None) -> np.ndarray:
    return signs.directions[features.numbers] if signs else np.zeros(features.n_ratios, int)


def _choose_features(schema: Schema, training: Rows, rating: int, weights: np.ndarray) -> Features:
    """Take the ratios that follow the rating best, and the levels of every other text."""
    features = Features.fit(schema, training, schema.numeric, history=True)
    features = replace(features, texts=features.texts[:, features.texts[0] != rating], varying=0)
    return narrowed(features, training.values, training.values[:, rating], weights, MAX_RATIOS)


def _deserved_grade(
    levels: np.ndarray, notches: np.ndarray, weights: np.ndarray, ratio_signs: np.ndarray
) -> tuple[np.ndarray, Linear]:
    """Regress the notch on the ratios' scores and the flags, and each of those on the notch."""
    middle, n_ratios = np.average(notches, weights=weights), len(ratio_signs)
    ridge = Ridge.of(levels, notches - middle, weights)
    deviations = np.full(levels.shape[1], _LEVEL_DEVIATION)
    deviations[:n_ratios] = _RATIOS_DEVIATION / max(1, n_ratios) ** 0.5
    per_notch = ridge.moments / max(weights @ (notches - middle) ** 2, 1e-9)
    usual = Linear(per_notch[None], ridge.means - middle * per_notch)
    # A higher notch is a worse grade.
    signs = np.r_[-ratio_signs, np.zeros(levels.shape[1] - n_ratios)]
    return ridge.solve(deviations, _PENALTY, signs), usual


def _mean_so_far(scores: np.ndarray, timeline: Timeline) -> np.ndarray:
    steps = np.round(scores / _STEP).astype(np.int64)
    return (timeline.past_sum(steps) + steps) / (timeline.depth[:, None] + 1) * _STEP


def _known(values: np.ndarray) -> np.ndarray:
    """Put 0 in the gaps, in place."""
    values[np.isnan(values)] = 0
    return values
