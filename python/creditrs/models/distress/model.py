"""The recommended distress model: a blend whose weights are learned on held-out training firms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import log_expit, logit

from creditrs.models.components.blend import weigh
from creditrs.models.components.ordered_logit import SlopePrior
from creditrs.models.distress.base import DistressClassifier
from creditrs.models.distress.blend import Blend, Part, calibrate, fit_weights
from creditrs.models.distress.curves import CurvePart
from creditrs.models.distress.embedding import Embedding, embed
from creditrs.models.distress.linear import LinearPart
from creditrs.models.distress.machines import KernelPart, Machines
from creditrs.models.distress.rows import DistressRows
from creditrs.models.distress.signed import GapPart, SignedInputs
from creditrs.models.distress.trees import CLOSE, WIDE, BoostedPart, ForestPart, TreeInputs
from creditrs.models.features.signs import Monotonic, Signs

# Guesses at the parts' weights: a mix, the smooth parts, and the trees. Each has a prior chance,
# and is made once for mostly free inputs and once for mostly signed ones.
_GUESSES = [
    {"boosting": 0.3, "forest": 0.4, "logistic": 0.1, "svm": 0.3, "rvm": 0.1, "gaps": 0.5},
    {"logistic": 1.0, "svm": 0.3, "gaps": 0.5},
    {"boosting": 0.6, "forest": 0.5, "gaps": 0.5},
]
_SIGNED_GUESSES = [
    {"boosting": 0.4, "logistic": 0.2, "curves": 0.4, "gaps": 0.5},
    {"logistic": 0.7, "curves": 0.4, "gaps": 0.5},
    {"boosting": 0.9, "gaps": 0.5},
]
_CHANCES = [0.7, 0.15, 0.15]
# Gaps that fall at random would only add noise. So their part is tried only if its held-out
# log-likelihood beats the base rate's by this much.
_GAP_EVIDENCE = 2.0
# The prior precision of a weight around a guess. A few dozen events cannot move it far.
_STIFFNESS = 60.0
# A part with a smaller share of the blend is not worth its time and its place in the file.
_LEAST_SHARE = 0.05
# The kernels are wide and untuned, since the trees supply the detail. Each gamma is in units of
# one over the embedding's spread. Being smooth, they gain little from more rows than these.
_SVM_GAMMA, _RVM_GAMMA = 0.3, 0.15
_KERNEL_ROWS, _ISOMAP_ROWS = 2000, 1000
# A kernel cannot keep a sign, so it sees only the free inputs, and a forest's deep trees lose much
# by keeping many. With a smaller share of free inputs than this, curves take the place of both.
_LEAST_FREE_SHARE = 0.5
# With more rows than this, a quick fit's few folds weigh the parts well enough.
_MANY_ROWS = 20_000
# Even useless scores keep this trace of weight, so that a blend is never empty.
_LEAST_WEIGHT = 1e-6


@dataclass(frozen=True)
class _Effort:
    """How many inner folds, boosting rounds and trees of the forest a fit uses."""

    folds: int
    rounds: int
    trees: int


_FULL, _QUICK = _Effort(5, 100, 300), _Effort(3, 40, 100)


@dataclass(frozen=True)
class _Trial:
    """A candidate part: its held-out scores, and how to get it fitted on all rows."""

    name: str
    scores: np.ndarray
    finish: Callable[[], Part]


class DistressModel(DistressClassifier):
    """Calibrated probabilities of distress, from a blend that is chosen inside the training rows.

    The candidates are histogram boosting, logistic regression, the curvature forest, an SVM, and
    the RVM with and without Isomap. Where most inputs have signs, a sum of curves takes the place
    of the forest and the kernels. With signs, one more reads which inputs are missing. Each scores
    training firms that it has not seen, and a logistic regression on those scores weighs and
    calibrates them. A row's prediction depends on that row alone.

    Parameters
    ----------
    firm : str, optional
        The column that names the firm, so that validation keeps a firm's rows together.
    date : str, optional
        The column of dates, which is no input.
    base_rate : float, optional
        The share of distress among the firms to be scored, if it is not that of the training rows.
    random_state : int, RandomState or None
    cost_ratio : float or "balanced", default=1.0
        The cost of a missed distress over that of a false alarm. `predict` says distressed above
        a probability of ``1 / (1 + cost_ratio)``; "balanced" makes that the base rate.
    quick : bool, default=False
        Fewer folds and trees.
    monotonic : "auto", dict or None, default="auto"
        The signs. With "auto", a recognised ratio moves the result only in the direction that
        credit sense gives it, and a missing number never scores better than a middling one. A dict
        adjusts those signs: +1 if more is never worse, -1 if more is never better, and 0 to leave
        a column free. None has no such limits.

    Attributes
    ----------
    signs_ : dict
        The sign of each input that has one.
    shares_ : dict of str to float
        How much of the score's spread each kept part gives.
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

    def __init__(
        self,
        firm: Any = None,
        date: Any = None,
        base_rate: float | None = None,
        random_state: Any = None,
        *,
        cost_ratio: float | str = 1.0,
        quick: bool = False,
        monotonic: Monotonic = "auto",
    ) -> None:
        super().__init__(firm, date, base_rate, random_state, cost_ratio=cost_ratio, quick=quick)
        self.monotonic = monotonic

    def _fit_blend(self, rows: DistressRows) -> Blend:
        signs, inputs = Signs.fit(self.monotonic, rows.schema, rows.values), None
        self.signs_ = signs.by_name(rows.schema)
        if self.monotonic is not None:
            inputs, rows = SignedInputs.fit(signs, rows)
        effort = _QUICK if self.quick else _FULL
        folds = rows.folds(_QUICK.folds if len(rows) > _MANY_ROWS else effort.folds)
        mostly_free = np.mean(signs.directions == 0) >= _LEAST_FREE_SHARE
        guesses = _GUESSES if mostly_free else _SIGNED_GUESSES
        trials = [
            *_trials(rows, folds, effort, mostly_free),
            *_gap_trials(rows, len(rows.signs) - len(signs.directions), folds),
        ]
        if mostly_free:
            kernels = _kernel_trials(rows, folds)
            trials.append(next(kernels))
            # The RVMs take the longest, and add nothing where the SVM before them has no share.
            if _shares(trials, rows, guesses)[1][-1] >= _LEAST_SHARE:
                trials += kernels

        weights, shares = _shares(trials, rows, guesses)
        kept = np.flatnonzero(shares >= _LEAST_SHARE)
        # The mix is held near the guesses, but its overall confidence follows the data.
        mixed = sum(weights[j] * trials[j].scores for j in kept)
        slope, bias = calibrate(np.asarray(mixed), rows.distressed)
        self.shares_ = {trials[j].name: float(shares[j] / shares[kept].sum()) for j in kept}
        parts = {trials[j].name: trials[j].finish() for j in kept}
        final_weights = {trials[j].name: float(slope * weights[j]) for j in kept}
        return Blend(parts, final_weights, bias, inputs)


def _trials(
    rows: DistressRows, folds: np.ndarray, effort: _Effort, mostly_free: bool
) -> Iterator[_Trial]:
    inputs = TreeInputs.fit(rows, CLOSE if mostly_free else WIDE)
    columns = inputs(rows.values)
    boosted, scores = BoostedPart.fit(rows, inputs, columns, folds, effort.rounds)
    yield _Trial("boosting", scores, lambda: boosted)
    scores = LinearPart.held_out(rows, rows.worth, folds)
    yield _Trial("logistic", scores, partial(LinearPart.fit, rows, rows.worth))
    if mostly_free:
        forest, scores = ForestPart.fit(rows, inputs, columns, effort.trees)
        yield _Trial("forest", scores, lambda: forest)
    else:
        curves, scores = CurvePart.fit(rows, folds)
        yield _Trial("curves", scores, lambda: curves)


def _gap_trials(rows: DistressRows, gap_columns: int, folds: np.ndarray) -> Iterator[_Trial]:
    if gap_columns:
        gaps, scores = GapPart.fit(rows, gap_columns, folds)
        by_chance = _likelihood(logit(rows.distressed.mean()), rows.distressed)
        if rows.worth * (_likelihood(scores, rows.distressed) - by_chance) > _GAP_EVIDENCE:
            yield _Trial("gaps", scores, lambda: gaps)


def _kernel_trials(all_inputs: DistressRows, folds: np.ndarray) -> Iterator[_Trial]:
    free = np.flatnonzero(all_inputs.signs == 0)
    rows = all_inputs.with_inputs(free)

    def trial(
        name: str, space: Embedding, points: np.ndarray, gamma: float, **svm: float
    ) -> _Trial:
        machines = Machines(rows, points, _KERNEL_ROWS)
        settings = {"gamma": gamma / space.spread, **svm}
        scores = machines.held_out(folds, **settings)
        return _Trial(
            name, scores, lambda: KernelPart(space, machines.fit(None, **settings)[0], free)
        )

    yield trial("svm", *embed(rows), _SVM_GAMMA, C=rows.worth)
    yield trial("rvm", *embed(rows), _RVM_GAMMA)
    # Rows of the graph are placed unlike new ones, so the target must not choose them.
    spaced = rows.take(np.arange(0, len(rows), 1 + len(rows) // _ISOMAP_ROWS))
    isomap, points = embed(spaced, "isomap")
    yield trial("isomap-rvm", isomap, points if spaced is rows else isomap(rows.values), _RVM_GAMMA)


def _shares(
    trials: list[_Trial], rows: DistressRows, guesses: list[dict[str, float]]
) -> tuple[np.ndarray, np.ndarray]:
    """Return each part's weight, and the share of the blend's spread that it then gives."""
    scores = np.column_stack([trial.scores for trial in trials])
    known = ~np.isnan(scores).any(axis=1)
    expected = np.array([[guess.get(trial.name, 0.0) for trial in trials] for guess in guesses])
    weights = _mix(expected, scores[known], rows.distressed[known], rows.worth)
    sizes = weights * (scores[known].std(axis=0) + 1e-9 if known.any() else 1)
    return weights, sizes / sizes.sum()


def _mix(guesses: np.ndarray, scores: np.ndarray, labels: np.ndarray, worth: float) -> np.ndarray:
    """Fit weights near each guess, and average them by how well each then explains the labels."""
    options, evidence = [], []
    for expected in guesses:
        prior = SlopePrior((worth / _STIFFNESS) ** 0.5, signs=1, mean=expected)
        fitted = fit_weights(scores, labels, prior)
        strain = _STIFFNESS * ((fitted.weights - expected) ** 2).sum() / 2
        options.append(fitted.weights)
        evidence.append(worth * _likelihood(fitted(scores), labels) - strain)
    return weigh(options, evidence, _CHANCES) + _LEAST_WEIGHT


def _likelihood(log_odds: np.ndarray | float, labels: np.ndarray) -> float:
    """Return the logarithm of the chance that these log-odds give the labels."""
    return float(log_expit(np.where(labels, 1, -1) * log_odds).sum())
