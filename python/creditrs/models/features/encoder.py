"""What the parts of a model see: the ranks of the inputs and of each firm's past, and flags."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from creditrs import _core
from creditrs.models.features.levels import by_input, common_levels, every_level, one_hot
from creditrs.models.features.pairs import Pairs
from creditrs.models.features.ranking import TAIL, GapFiller, Ranking
from creditrs.models.features.schema import Schema
from creditrs.models.features.signs import Signs
from creditrs.models.features.weakness import LARGEST
from creditrs.models.rows import Rows
from creditrs.runtime import job

# The kinds of feature, in their order. With history, a ratio gives the first four: LASTING is its
# mean so far and TYPICAL lies halfway between that and its recent mean. Without, it gives TYPICAL
# alone, which is then the row's own score. GAP flags a missing number, and GAP_COUNT counts the
# unusual gaps. TEXT flags a level, and PAST_TEXT is the share of the firm's rows so far at it.
TYPICAL, CURRENT, LASTING, SPREAD, GAP, GAP_COUNT, TEXT, PAST_TEXT = range(8)

# The recent past is long enough to hold an annual report besides the row's own.
RECENT_DAYS = 550
# An input gets a gap flag if at least this share of its rows is missing, and as much is not.
_LEAST_GAPS = 0.03
# Trees take no infinities. Unranked ones are cut to this, which orders as they do.
_FINITE = 1e300
# Flags are cut to whole multiples of this, so that their running sums are exact.
_STEP = 2.0**-16


def _no_inputs() -> np.ndarray:
    return np.empty(0, np.intp)


@dataclass(frozen=True)
class Features:
    """The map from rows to features: signs, derived ratios, ranks, gaps, history and then flags.

    Attributes
    ----------
    numbers : ndarray
        The inputs that are used as numbers. With the derived `pairs`, they are the ratios.
    ranking : Ranking or None
        Scores the ratios. Without it, they stay as they are.
    texts : ndarray of shape (2, n)
        The input and the level of each flag. The first `varying` change within a firm.
    gaps, counted : ndarray
        The inputs whose gaps have a flag each, and those whose gaps are counted together.
    history : bool
        Whether earlier rows are used.
    signs : Signs or None
        Rewrites the inputs first and fills their gaps, so that derived ratios have none.
    filler : GapFiller or None
        Estimates a ratio of which the firm has had no value yet.
    gap_score : float or ndarray
        What such a ratio scores without a `filler`.
    level_shares : ndarray or None
        What each flag is when its text is missing or unknown. Without them, it is 0.
    """

    numbers: np.ndarray
    pairs: Pairs
    ranking: Ranking | None
    texts: np.ndarray
    gaps: np.ndarray = field(default_factory=_no_inputs)
    counted: np.ndarray = field(default_factory=_no_inputs)
    varying: int = 0
    history: bool = False
    signs: Signs | None = None
    filler: GapFiller | None = None
    gap_score: np.ndarray | float = 0.0
    level_shares: np.ndarray | None = None

    @classmethod
    def fit(
        cls,
        schema: Schema,
        training: Rows,
        ranked: np.ndarray,
        history: bool,
        signs: Signs | None = None,
        tail: float = TAIL,
    ) -> Self:
        """Take every input that varies in the `training` rows, which are sorted by firm.

        `ranked` marks the inputs to use as numbers, which text in a meaningful order may be too.
        """
        values = rewritten(training.values, signs)
        numbers = np.flatnonzero(ranked & (np.fmin.reduce(values) < np.fmax.reduce(values)))
        missing = np.isnan(values).mean(axis=0)
        texts, varying = common_levels(values, ~schema.numeric, training.firms if history else None)
        shares = one_hot(values, texts).mean(axis=0) / (1 - missing[texts[0]])
        ranking = Ranking.fit(values[:, numbers], tail)
        return cls(
            numbers,
            Pairs.none(values.shape[1]),
            signs.weakness.with_tails(ranking, numbers) if signs and signs.weakness else ranking,
            texts,
            np.flatnonzero(schema.numeric & (np.minimum(missing, 1 - missing) > _LEAST_GAPS)),
            varying=varying,
            history=history,
            signs=signs,
            level_shares=shares if signs else None,
        )

    @classmethod
    def plain(cls, schema: Schema, ranking: Ranking | None, gap_score: np.ndarray | float) -> Self:
        """Take every number and every level as it comes, as the models without signs do."""
        numbers, pairs = np.flatnonzero(schema.numeric), Pairs.none(len(schema.names))
        return cls(numbers, pairs, ranking, every_level(schema.levels), gap_score=gap_score)

    @classmethod
    def percentiles(cls, schema: Schema, values: np.ndarray) -> Self:
        """Do so with each number as its rank among the training `values`, and 0.5 for a gap."""
        return cls.plain(schema, Ranking.fit(values[:, schema.numeric], tail=None), 0.5)

    def with_ratios(self, kept: np.ndarray, pairs: Pairs, values: np.ndarray) -> Self:
        """Keep these positions of `numbers`, and add `pairs`, ranked among rewritten `values`."""
        assert self.ranking
        chosen = replace(self, numbers=self.numbers[kept], pairs=pairs)
        return replace(chosen, ranking=self.ranking.extended(kept, chosen._derived(values)))

    @property
    def n_ratios(self) -> int:
        """The number of inputs that are used as numbers, and of ratios derived from them."""
        return len(self.numbers) + len(self.pairs)

    @cached_property
    def kinds(self) -> np.ndarray:
        """Each feature's kind."""
        return np.repeat(list(self._layout), [len(inputs) for inputs in self._layout.values()])

    @cached_property
    def input_signs(self) -> np.ndarray:
        """For each input, +1 if more may only raise the risk, -1 if only lower it, and else 0."""
        return -self.signs.directions if self.signs else np.zeros(len(self.pairs.units), np.int64)

    @cached_property
    def risk_signs(self) -> np.ndarray:
        """The same for each feature. With signs, a gap may only raise the risk."""
        of_pairs = self.pairs.directions(self.input_signs)
        signs = self.by_ratio(self.input_signs[self.numbers], of_pairs, of_flags=0).astype(int)
        signs[np.isin(self.kinds, [GAP, GAP_COUNT])] = bool(self.signs)
        return signs

    @cached_property
    def allowed(self) -> np.ndarray:
        """A mask of the features that may have an effect. A spread cannot keep its ratio's sign."""
        return (self.risk_signs == 0) | (self.kinds != SPREAD)

    def by_ratio(
        self, of_numbers: np.ndarray, of_pairs: np.ndarray | float, of_flags: float = 1
    ) -> np.ndarray:
        """Give each feature the value of its ratio, or `of_flags` if it has none."""
        ratios = np.r_[of_numbers, np.broadcast_to(of_pairs, len(self.pairs))]
        values = np.full(len(self.kinds), of_flags, float)
        values[self.kinds < GAP] = np.resize(ratios, np.count_nonzero(self.kinds < GAP))
        return values

    def __call__(self, rows: Rows, at: np.ndarray) -> np.ndarray:
        """Return the features of the rows `at`, for which the others are history."""
        if not self.history:
            values = rows.values_of(at)
            scores = self._filled(self.scores(rewritten(values, self.signs, earlier=values)))
            return np.hstack([scores, *self._gap_flags(values), self._level_flags(values)])

        X = self._summaries(rows, at)
        levels, timeline = self._level_flags(rows.values), rows.timeline
        flags = [*self._gap_flags(rows.values_of(at)), levels[at]]
        if self.varying:
            steps = np.trunc(levels[:, : self.varying] / _STEP)
            so_far = (timeline.past_sum(steps) + steps) * _STEP / (timeline.depth[:, None] + 1)
            flags.append(so_far[at])
        np.concatenate(flags, axis=1, out=X[:, self.kinds.searchsorted(GAP) :])
        return X

    def of_rows(self, rows: Rows, wanted: np.ndarray | None = None) -> np.ndarray:
        """Do the same for a table of any size, or for its `wanted` rows."""
        return rows.map(self, wanted, self.history)

    def scores(self, values: np.ndarray) -> np.ndarray:
        """Return the ratios' scores of rewritten `values`, NaN where one is missing."""
        ratios = np.hstack([values[:, self.numbers], self._derived(values)])
        return self.ranking(ratios) if self.ranking else ratios.clip(-_FINITE, _FINITE)

    def to_inputs(
        self, effects: np.ndarray, X: np.ndarray, rows: Rows, at: np.ndarray
    ) -> np.ndarray:
        """Credit the `effects` of the features `X` of the rows `at` to the inputs.

        The two inputs of a derived ratio share its effect by how unusual their scores are. The
        count of gaps goes to the inputs that are missing or, if none is, to all that it counts.
        """
        n_inputs, is_count = rows.values.shape[1], self.kinds == GAP_COUNT
        unusual = np.full((len(X), n_inputs), 1e-9)
        if self.ranking:
            unusual[:, self.numbers] += np.abs(X[:, : len(self.numbers)])
        left, right = np.vstack(list(self._layout.values()))[~is_count].T
        shared = effects[:, ~is_count]
        of_left = shared * unusual[:, left] / (unusual[:, left] + unusual[:, right])
        result = by_input(of_left, left, n_inputs) + by_input(shared - of_left, right, n_inputs)
        if is_count.any():
            gaps = np.isnan(rows.values[np.ix_(at, self.counted)])
            gaps[~gaps.any(axis=1)] = True
            result[:, self.counted] += effects[:, is_count] * gaps / gaps.sum(axis=1, keepdims=True)
        return result

    @cached_property
    def _layout(self) -> dict[int, np.ndarray]:
        """For each kind in turn, the two inputs of each feature. Only a derived ratio's differ."""
        numbers, pairs = self.numbers, self.pairs
        ratios: np.ndarray = np.c_[np.r_[numbers, pairs.left], np.r_[numbers, pairs.right]]
        summaries = [TYPICAL, CURRENT, LASTING, SPREAD] if self.history else [TYPICAL]
        layout = dict.fromkeys(summaries, ratios)
        flags = {
            GAP: self.gaps,
            GAP_COUNT: self.counted[:1],
            TEXT: self.texts[0],
            PAST_TEXT: self.texts[0, : self.varying],
        }
        return layout | {kind: np.c_[j, j] for kind, j in flags.items()}

    def _derived(self, values: np.ndarray) -> np.ndarray:
        if not len(self.pairs):
            return np.empty((len(values), 0))
        derived = self.pairs(values)
        if self.signs and (undefined := np.isnan(derived)).any():
            # Zero over zero lies between its neighbours, and must not pass for a gap.
            both_zero = (values[:, self.pairs.left] == 0) & (values[:, self.pairs.right] == 0)
            derived[undefined & both_zero] = 0
        return derived

    def _summaries(self, rows: Rows, at: np.ndarray) -> np.ndarray:
        """Return the four summaries of each ratio's past, and room for the flags."""
        values, timeline, kinds = rows.values, rows.timeline, self.kinds
        earlier = values
        if self.signs and np.isnan(values).any():
            earlier = _core.carry_forward(values, timeline, job(None))
        scores = self.scores(rewritten(values, self.signs, earlier))
        n_flags = int(np.sum(kinds >= GAP))
        X = _core.past_summaries(scores, timeline, at, RECENT_DAYS, n_flags, job(None))
        # Until a firm has a value of a ratio, one estimate stands for all three of its means.
        if (unknown := np.isnan(X[:, : self.n_ratios])).any():
            estimates = self._filled(X[:, kinds == LASTING])
            for kind in (TYPICAL, CURRENT, LASTING):
                X[:, kinds == kind] = np.where(unknown, estimates, X[:, kinds == kind])
        return X

    def _filled(self, scores: np.ndarray) -> np.ndarray:
        if self.filler:
            return self.filler(scores)
        np.copyto(scores, self.gap_score, where=np.isnan(scores))
        return scores

    def _gap_flags(self, values: np.ndarray) -> list[np.ndarray]:
        """Return the columns that flag gaps and, if any inputs are counted, the count of those."""
        flags = np.isnan(values[:, self.gaps])
        if not len(self.counted):
            return [flags]
        return [flags, np.isnan(values[:, self.counted]).sum(axis=1, keepdims=True)]

    def _level_flags(self, values: np.ndarray) -> np.ndarray:
        flags = one_hot(values, self.texts)
        if self.level_shares is None:
            return flags
        return np.where(np.isnan(values[:, self.texts[0]]), self.level_shares, flags)


def rewritten(
    values: np.ndarray, signs: Signs | None, earlier: np.ndarray | None = None
) -> np.ndarray:
    """Apply the `signs`, if there are any, with a large number in place of infinity."""
    if not signs:
        return values
    result = signs(values, earlier)
    return result.clip(-LARGEST, LARGEST, out=result)
