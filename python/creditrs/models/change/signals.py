"""What the change models see: the ratios and their past, the rating's past, and the gap."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from creditrs.models.base import Rows
from creditrs.models.components.expansions import Linear
from creditrs.models.components.ridge import Ridge
from creditrs.models.components.sampling import firm_weights
from creditrs.models.features.history import past_ranks
from creditrs.models.features.ranked import CURRENT, LASTING, RECENT_DAYS, TEXT, TYPICAL, Features
from creditrs.models.features.schema import Schema
from creditrs.models.features.screening import MAX_RATIOS, narrowed
from creditrs.models.features.timeline import Timeline

# The signals, in their order. The leading ones are few and strong; there are many of the others.
GAPS, RATING_SIGNALS = 4, 8
LEADING = GAPS + RATING_SIGNALS
_EXACT = 2.0**16


@dataclass(frozen=True)
class Signals:
    """The map from rows to standardised signals.

    A linear model of the rating on the ratios gives each row a deserved grade. The first signals
    are its gap to the actual rating, and its moves against the firm's recent past, its whole past
    and the time since the rating last changed. Those of the rating's own past follow, then each
    ratio's rank within the firm's past, each ratio's normal score, and the flags of the levels.

    Attributes
    ----------
    rating, agency : int
        Their positions among the inputs; -1 without an agency.
    slopes : ndarray
        The notches that each normal score and flag adds to the deserved grade.
    usual : Linear
        The scores and flags to be expected of a firm with a given notch.
    """

    features: Features
    rating: int
    agency: int
    slopes: np.ndarray
    usual: Linear
    means: np.ndarray
    sizes: np.ndarray

    @classmethod
    def fit(cls, schema: Schema, rows: Rows, rating: int, agency: int) -> Self:
        """Learn from the rated `rows`, which are sorted by firm."""
        rated = np.flatnonzero(~np.isnan(rows.values[:, rating]))
        training = rows.take(rated)
        weights, notches = firm_weights(training.firms), training.values[:, rating]
        features = Features.fit(schema, training, schema.numeric, history=True)
        features = replace(
            features, texts=features.texts[:, features.texts[0] != rating], varying=0
        )
        needed = np.zeros(len(schema.names), bool)
        features = narrowed(features, training.values, notches, weights, MAX_RATIOS, needed)
        X = features(rows, rated)[:, np.isin(features.kinds, [CURRENT, TEXT])]
        middle = np.average(notches, weights=weights)
        ridge = Ridge.of(X, notches - middle, weights)
        ratios = features.n_ratios
        scales = np.where(np.arange(X.shape[1]) < ratios, 0.5 / max(1, ratios) ** 0.5, 0.3)
        per_notch = ridge.moments / max(weights @ (notches - middle) ** 2, 1e-9)
        usual = Linear(per_notch[None], ridge.means - middle * per_notch)
        raw = cls(
            features, rating, agency, ridge.solve(scales, 0.5), usual, np.zeros(1), np.ones(1)
        )
        signals = raw(rows)[rated]
        # A rare flag would be blown up by its small deviation.
        sizes = signals.std(axis=0).clip(0.02)
        sizes[LEADING + 2 * ratios :] = 1
        return replace(raw, means=signals.mean(axis=0), sizes=sizes)

    def __call__(self, rows: Rows) -> np.ndarray:
        """Return rows x signals."""
        X = np.empty((len(rows), LEADING + self.features.n_ratios + len(self.slopes)))
        for batch in rows.batches():
            X[batch] = self.with_terms(rows.take(batch))[0]
        return X

    def with_terms(self, rows: Rows) -> tuple[np.ndarray, list[np.ndarray]]:
        """Return the signals, and for each gap the terms that add up to it."""
        features, notches = self.features, rows.values[:, self.rating]
        X, kinds = features(rows), features.kinds
        typical, current, lasting, flags = (
            X.compress(kinds == kind, axis=1) for kind in (TYPICAL, CURRENT, LASTING, TEXT)
        )
        rating_signals, spell = _rating_past(rows, self.rating, self.agency)
        steps = np.round(current * _EXACT).astype(np.int64)
        in_spell = (spell.past_sum(steps) + steps) / (spell.depth[:, None] + 1) / _EXACT
        level = np.hstack([current, flags])
        surplus = np.nan_to_num(level - self.usual(notches[:, None]))
        moves = [current - before for before in (2 * typical - lasting, lasting, in_spell)]
        terms = [part * self.slopes[: part.shape[1]] for part in (surplus, *moves)]
        ranks = past_ranks(rows.values[:, features.numbers], rows.timeline) - 0.5
        gaps = [np.ascontiguousarray(part).sum(axis=1) for part in terms]
        signals = np.column_stack([*gaps, *rating_signals, np.nan_to_num(ranks), level])
        return np.nan_to_num((signals - self.means) / self.sizes), terms

    def to_inputs(self, parts: np.ndarray, terms: list[np.ndarray], n_inputs: int) -> np.ndarray:
        """Credit the signals' `parts` to the inputs. A gap's goes to the terms that widen it."""
        inputs = np.eye(n_inputs)
        level = np.r_[self.features.numbers, self.features.texts[0]]
        sources = np.r_[[self.rating] * RATING_SIGNALS, self.features.numbers, level]
        result = parts[:, GAPS:] @ inputs[sources]
        for part, term in zip(parts[:, :GAPS].T, terms, strict=True):
            widening = (term * np.sign(term.sum(axis=1, keepdims=True))).clip(0)
            shares = widening @ inputs[level[: term.shape[1]]]
            shares[~shares.any(axis=1), self.rating] = 1
            result += shares * (part / shares.sum(axis=1))[:, None]
        return result


def _rating_past(rows: Rows, rating: int, agency: int) -> tuple[list[np.ndarray], Timeline]:
    """Return the rating's signals, and a timeline whose past goes back to its last change."""
    notches = rows.values[:, rating]
    rated = ~np.isnan(notches)
    whole = np.nan_to_num(notches).astype(np.int64)
    agencies = np.zeros(len(rows)) if agency < 0 else rows.values[:, agency]
    # A row with no rating, or of an agency that training never saw, stands alone.
    streams = rows.firms * (np.nanmax(agencies, initial=0) + 1) + agencies
    streams = np.where(rated & ~np.isnan(streams), streams, -1 - np.arange(len(rows)))
    own = rows.timeline_of(streams.astype(np.int64))

    mine = whole[own.order]
    followed, before = own.today > own.first, own.today - 1
    of_day = (np.bincount(own.today, mine) / np.bincount(own.today).clip(1))[own.today]
    day_step = (of_day - of_day[before]) * followed
    last_change = np.maximum.accumulate(own.today * ((day_step != 0) | ~followed))
    step = (mine - of_day[before]) * followed
    steady = followed & (step == 0)
    start = np.where(steady, last_change[before], own.today)
    last_step = own.unsort(np.where(steady, day_step[start], step))
    years = own.unsort(own.days - own.days[start]) / 365

    def sums(timeline: Timeline) -> np.ndarray:
        return timeline.past_sum(np.c_[whole, rated]).T

    lately, firm_lately = sums(own.within(RECENT_DAYS)), sums(rows.timeline.within(RECENT_DAYS))
    leads = [
        rated * (total - count * whole) / count.clip(1)
        for total, count in (lately, firm_lately - lately, sums(rows.timeline))
    ]
    fresh = np.exp(-years)
    signals = [
        notches,
        (last_step > 0) * fresh,
        (last_step < 0) * fresh,
        np.log1p(years),
        own.depth > 0,
    ]
    return [*signals, *(np.arcsinh(lead) for lead in leads)], replace(own, first=start)
