"""The recommended distress model: a blend whose weights are learned on held-out training firms."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np

from creditrs.estimators.growth import Growth
from creditrs.models.blending.candidates import SMOOTH, SMOOTH_NAMES, TREND, Candidates, Design
from creditrs.models.blending.search import BlendSearch, blend_shares
from creditrs.models.components.ordered_logit import SlopePrior, expit, fit_logistic
from creditrs.models.components.trees import BoosterSettings, Forest, ForestOdds
from creditrs.models.distress.base import DistressClassifier, calibrate
from creditrs.models.features.encoder import GAP, GAP_COUNT, Features
from creditrs.models.features.screening import Screener
from creditrs.models.features.signs import Monotonic, Signs
from creditrs.models.scorer import Part, Scorer
from creditrs.models.training import MAX_TRAINING_ROWS, Training
from creditrs.models.unlisted import ForListedAndUnlisted

# Beyond this many rows of the commoner class for each of the rarer, more teach next to nothing.
# The pair bounds their number: so few cost no time, and so many are ample, unless the rarer class
# has more.
_ROWS_PER_EVENT, _COMMON_ROWS = 20, (6000, 15_000)
# The curves have few weights, which this many rows settle.
_SMOOTH_ROWS = 12_000
# A forest is steadier than boosting with fewer events than this. With more it earns nothing.
_FOREST_EVENTS = 150
# Further folds are skipped once this many rows of the rarer class have been held out.
_ENOUGH_EVENTS = 250
# Failures lie far out, so ranks reach further into the tails than those of a rating model.
_TAIL = 0.005
# An input gets a flag for its gaps if it has this many, and this share. Fewer tell nothing.
_LEAST_GAPS, _LEAST_GAP_SHARE = 3, 0.005
# A gap in an input that is missing less often than this is unusual. Such gaps are also counted
# together, since a small sample shows too few of each.
_USUAL_GAP_SHARE = 0.25

# The priors of `SMOOTH` are in units of the target's deviation, which in log-odds is about this.
_LOG_ODDS_SCALE = 3.0
# The prior deviation of what one gap adds to the log-odds.
_GAP_DEVIATION = 1.0
# No row counts as surer than this in a step of Newton's method, which keeps the step short.
_LEAST_VARIANCE = 0.002
# The odds, before the data, that trees have none of the score, a fifth of it, and so on.
_TREE_ODDS = np.array([1, 2, 3, 4, 3, 1])
# The ways in which boosting and the forest may divide that share.
_TREE_SPLITS = np.array([[1, 0], [0.6, 0.4], [0.3, 0.7]])

# A booster takes this many whole Newton steps in all, in shares no larger than the second number.
_TOTAL_STEPS, _LARGEST_RATE = 10, 0.2
# The range of a tree's leaves, which otherwise number the root of the rarer class's rows.
_LEAVES = (4, 16)
# A leaf has at least this share of the rows, within this range of counts.
_LEAF_SHARE, _LEAF_ROWS = 0.05, (2, 20)
# A node looks at this share of the columns, which makes the trees differ. Its tree draws no more
# than that, to save summing the rest, unless that would leave too few to find an interaction.
_COLUMN_SHARE, _LEAST_TREE_COLUMNS = 0.5, 16
# Coarse bins are faster and smoother.
_BINS = 63


@dataclass(frozen=True)
class _Effort:
    """How many inner folds, boosting rounds and trees of the forest a fit uses."""

    folds: int
    rounds: int
    trees: int


_FULL, _QUICK = _Effort(4, 120, 300), _Effort(3, 50, 100)
# A fold's trees only have to be weighed, for which this share of them does as well.
_FOLD_SHARE = 1 / 3


@dataclass(eq=False, repr=False, kw_only=True)
class DistressModel(ForListedAndUnlisted, DistressClassifier):
    """Calibrated probabilities of distress, from a blend that is chosen inside the training rows.

    The candidates are those of `RatingModel`, fitted to log-odds: curves of the ranked ratios and
    of ratios derived from them, and boosted trees. Where events and signs are both few, the
    curvature forest joins them. Each scores training firms that it has not seen, which weighs and
    calibrates them. A row's prediction depends on that row alone.

    Parameters
    ----------
    firm : str, optional
        The column that names the firm, so that validation keeps a firm's rows together.
    date : str, optional
        The column of dates, which is no input.
    base_rate : float, optional
        The share of distress among the firms to be scored, if it is not that of the training rows.
    random_state : int, optional
        The seed.
    cost_ratio : float or "balanced", default=1.0
        The cost of a missed distress over that of a false alarm. `predict` says distressed above
        a probability of ``1 / (1 + cost_ratio)``; "balanced" makes that the base rate.
    quick : bool, default=False
        Fewer folds and trees.
    monotonic : "auto", dict or None, default="auto"
        The signs. With "auto", a recognised ratio moves the result only in the direction that
        credit sense gives it, and a missing number never scores better than a middling one. A dict
        adjusts those signs: +1 if more is never worse, -1 if more is never better, and 0 to leave
        a column free. None gives no signs.

    Attributes
    ----------
    signs_ : dict
        The sign of each input that has one.
    shares_ : dict of str to float
        The share of the score that validation gave to each kept candidate.
    cutoff_ : float
        The probability above which `predict` says distressed.

    Examples
    --------
    >>> from creditrs.datasets import make_distress_sample
    >>> frame = make_distress_sample(200)
    >>> model = DistressModel("firm", "date", base_rate=0.03, quick=True)
    >>> model.fit(frame, frame["distressed"]).predict_proba(frame).shape
    (200, 2)
    """

    monotonic: Monotonic = "auto"

    def decision_function(self, frame: Any) -> np.ndarray:
        """Return each row's score: the log-odds of distress."""
        return self._by_listing(self._log_odds, "_log_odds", self.read_rows(frame), None)

    def _fit_scorer(self, training: Training) -> Scorer:
        schema, values, signs = self.schema_, training.rows.values, None
        if self.monotonic is not None:
            signs = Signs.fit(self.monotonic, schema, values)
        rare = _rarer_count(training.events)
        common = max(rare, int(np.clip(_ROWS_PER_EVENT * rare, *_COMMON_ROWS)))
        drawn, offset = training.sample(min(rare + common, MAX_TRAINING_ROWS))
        training, usable = training.take(drawn), np.arange(len(drawn))
        plain = Features.fit(schema, training.rows, schema.numeric, False, signs, _TAIL)
        screener = Screener.of(_with_rare_gaps(plain, training), training.rows, usable, True)
        effort = _QUICK if self.quick else _FULL
        search = _DistressSearch(training, usable, screener, effort)
        blend = search.run(_test_folds(training, effort.folds))

        slope, bias = calibrate(blend.scores, training.events[blend.held])
        self.signs_ = signs.by_name(schema) if signs else {}
        self.shares_ = {
            name: share for name, share in search.by_name(blend.shares).items() if share
        }
        return blend.candidates.blend(slope * blend.shares, bias + offset)


@dataclass(frozen=True)
class _DistressSearch(BlendSearch):
    """Fits the log-odds of distress."""

    effort: _Effort
    tree_names = ("boosting", "forest")

    @property
    def _grows_forest(self) -> bool:
        events = _rarer_count(self.training.events) * self.training.row_weight
        return self.mostly_free and events < _FOREST_EVENTS

    def linear_target(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # The two classes weigh alike, and together as much as they tell of their difference.
        events = self.training.events[rows]
        share = events.mean()
        weights = 2 * self.training.row_weight * np.where(events, 1 - share, share)
        return np.where(events, 1.0, -1.0), weights

    def fit(self, design: Design, rows: np.ndarray, is_final: bool) -> Candidates:
        X, events, signs = design.X, self.training.events[rows], design.features.risk_signs
        share = 1 if is_final else _FOLD_SHARE
        candidates = self._fit_smooth(design, events)
        if not X.shape[1]:
            return candidates
        settings = self._booster(events, X.shape[1], round(share * self.effort.rounds))
        trees: list[Part] = [Forest.boost(X, events, signs, settings)]
        if self._grows_forest:
            growth = Growth(round(share * self.effort.trees), self.training.seed)
            second_class = np.array([0.0, 1.0])
            forest, _ = Forest.grow(X, events, design.firms, second_class, growth, signs=signs)
            trees.append(ForestOdds(forest))
        return replace(candidates, trees=dict(enumerate(trees, len(SMOOTH_NAMES))))

    def choose(self, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        splits = _TREE_SPLITS if self._grows_forest else _TREE_SPLITS[:1]
        events = self.training.events[rows]
        rough = (scores[:, : len(SMOOTH_NAMES)].mean(axis=1) + scores[:, len(SMOOTH_NAMES)]) / 2
        slope, bias = calibrate(rough, events)
        y, weights = self._newton_target(slope * rough + bias, events)
        observations = len(rows) * self.training.row_weight
        return blend_shares(scores, y, weights, observations, _TREE_ODDS, splits)

    def _fit_smooth(self, design: Design, events: np.ndarray) -> Candidates:
        """Fit straight lines exactly, and from there take one Newton step for each candidate."""
        features = design.features
        is_gap = np.isin(features.kinds, [GAP, GAP_COUNT])
        few = slice(None, None, ceil(len(events) / _SMOOTH_ROWS))
        least_slopes, events = is_gap * _GAP_DEVIATION / _LOG_ODDS_SCALE, events[few]
        design = Design(design.screening, design.X[few], design.firms[few], least_slopes)
        deviations = _LOG_ODDS_SCALE * design.deviations(TREND)[: design.X.shape[1]]
        prior = SlopePrior(deviations, features.risk_signs)
        line = fit_logistic(design.X, events, prior, self.training.row_weight)
        y, weights = self._newton_target(line(design.X), events)
        # The candidates with trees have no curves.
        priors = [*SMOOTH.values(), *[TREND] * len(self.tree_names)]
        smooth = design.regress(y, weights * _LOG_ODDS_SCALE**2, priors)
        return smooth.scaled(np.r_[np.ones(len(SMOOTH_NAMES)), np.zeros(len(self.tree_names))])

    def _newton_target(
        self, log_odds: np.ndarray, events: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the target and weights whose squared error is the logistic loss near `log_odds`."""
        chances = expit(log_odds)
        variances = (chances * (1 - chances)).clip(_LEAST_VARIANCE)
        return log_odds + (events - chances) / variances, variances * self.training.row_weight

    def _booster(self, events: np.ndarray, width: int, rounds: int) -> BoosterSettings:
        """Size the trees by the rarer class, whose rows are what limits the detail to be learned.

        On a panel, the rows count for less: a small leaf would only hold one firm's.
        """
        weight, node_columns = self.training.row_weight, ceil(_COLUMN_SHARE * width)
        return BoosterSettings(
            rounds=rounds,
            learning_rate=min(_LARGEST_RATE, _TOTAL_STEPS / rounds),
            max_leaves=int(np.clip(np.sqrt(_rarer_count(events)) * weight, *_LEAVES)),
            min_leaf=int(np.clip(_LEAF_SHARE * len(events) * weight, *_LEAF_ROWS) / weight),
            l2=1 / weight**2,
            bins=_BINS,
            tree_columns=max(node_columns, min(width, _LEAST_TREE_COLUMNS)),
            node_columns=node_columns,
            seed=self.training.seed,
        )


def _rarer_count(events: np.ndarray) -> int:
    return int(min(events.sum(), (~events).sum()))


def _test_folds(training: Training, most: int) -> list[np.ndarray]:
    """Return a mask of the rows to hold out, for as many folds as validation needs."""
    folds = training.even_folds(most)
    count, events = folds.max() + 1, _rarer_count(training.events) * training.row_weight
    needed = min(count, ceil(count * _ENOUGH_EVENTS / events))
    return [folds == fold for fold in range(needed)] if count > 1 else []


def _with_rare_gaps(plain: Features, training: Training) -> Features:
    """Flag even rare gaps, and count the unusual ones: failing firms leave figures out."""
    rows, gaps = len(training), np.isnan(training.rows.values).sum(axis=0) * training.schema.numeric
    flagged = np.flatnonzero((gaps >= max(_LEAST_GAPS, _LEAST_GAP_SHARE * rows)) & (gaps < rows))
    unusual = np.flatnonzero((gaps > 0) & (gaps < _USUAL_GAP_SHARE * rows))
    return replace(plain, gaps=flagged, counted=unusual if len(unusual) > 1 else unusual[:0])
