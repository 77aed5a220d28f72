"""The recommended distress model: a blend whose weights are learned on held-out training firms."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import log_expit, softmax

from creditrs.models.distress.base import Blend, DistressClassifier, Part
from creditrs.models.distress.baselines import LinearPart
from creditrs.models.distress.embedding import Embedding
from creditrs.models.distress.kernel import KernelPart, Machines
from creditrs.models.distress.training import Training, calibrate
from creditrs.models.distress.trees import BoostedPart, ForestPart, TreeInputs

# Guesses at the parts' weights, each with its prior chance: a mix, the smooth parts, or the trees.
GUESSES = [
    (0.7, {"boosting": 0.3, "forest": 0.4, "logistic": 0.1, "svm": 0.3, "rvm": 0.1}),
    (0.15, {"logistic": 1.0, "svm": 0.3}),
    (0.15, {"boosting": 0.6, "forest": 0.5}),
]
# The prior precision of a weight around a guess. A few dozen events cannot move it far.
STIFFNESS = 60.0
# A part with a smaller share of the blend is not worth its time and its place in the file.
LEAST_SHARE = 0.05
MAX_KERNEL_ROWS = 2000
MAX_ISOMAP_ROWS = 1000

# Held-out scores, and how to get the part that is fitted on all rows.
Trial = tuple[str, np.ndarray, Callable[[], Part]]


class DistressModel(DistressClassifier):
    """Calibrated probabilities of distress, from a blend that is chosen inside the training rows.

    The candidates are histogram boosting, the curvature forest, logistic regression, an SVM, and
    the RVM with and without Isomap. Each scores training firms that it has not seen, and a logistic
    regression on those scores weighs and calibrates them. A row's prediction depends on that row
    alone.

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

    Attributes
    ----------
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

    def _fit_blend(self, training: Training) -> Blend:
        names, columns, fits = zip(*self._trials(training), strict=True)
        scores, labels = np.column_stack(columns), training.distressed
        known = ~np.isnan(scores).any(axis=1)
        scores, labels = scores[known], labels[known]
        weights = _weigh(names, scores, labels, training.worth)
        shares = weights * (scores.std(axis=0) + 1e-9 if known.any() else 1)
        kept = np.flatnonzero(shares >= LEAST_SHARE * shares.sum())
        # The mix is held near the guesses, but its overall confidence follows the data.
        slope, bias = calibrate(scores[:, kept] @ weights[kept, None], labels, np.ones(1))
        self.shares_ = {names[j]: float(shares[j] / shares[kept].sum()) for j in kept}
        parts = {names[j]: fits[j]() for j in kept}
        return Blend(parts, {names[j]: float(slope[0] * weights[j]) for j in kept}, bias)

    def _trials(self, training: Training) -> Iterator[Trial]:
        folds = 3 if self.quick or len(training) > 20_000 else 5
        inputs = TreeInputs.fit(training)
        boosted, scores = BoostedPart.fit(training, inputs, folds, 40 if self.quick else 100)
        yield "boosting", scores, lambda: boosted
        forest, scores = ForestPart.fit(training, inputs, 100 if self.quick else 300)
        yield "forest", scores, lambda: forest

        ranks, labels = Embedding.fit(training), training.distressed
        points = ranks(training.values)

        def logistic(rows: np.ndarray | slice = slice(None)) -> LinearPart:
            return LinearPart.fit(ranks, points[rows], labels[rows], C=training.worth)

        scores = training.held_out(folds, lambda train, test: logistic(train).linear(points[test]))
        yield "logistic", scores, logistic

        def kernel(
            name: str, space: Embedding, machines: Machines, gamma: float, **svm: float
        ) -> Trial:
            gamma /= space.spread
            scores = machines.held_out(folds, gamma=gamma, **svm)
            return name, scores, lambda: KernelPart(space, machines.fit(None, gamma, **svm)[0])

        # The kernels are wide and untuned: the trees supply the detail.
        machines = Machines(training, points, MAX_KERNEL_ROWS)
        yield kernel("svm", ranks, machines, 0.3, C=training.worth)
        yield kernel("rvm", ranks, machines, 0.15)
        # Rows of the graph are placed unlike new ones, so the target must not choose them.
        spaced = np.arange(0, len(training), 1 + len(training) // MAX_ISOMAP_ROWS)
        isomap = Embedding.fit(training.take(spaced), "isomap")
        yield kernel("isomap-rvm", isomap, replace(machines, points=isomap(training.values)), 0.15)


def _weigh(
    names: Sequence[str], scores: np.ndarray, labels: np.ndarray, worth: float
) -> np.ndarray:
    """Fit weights near each guess, and average them by how well each then explains the labels."""
    fitted, merits = [], []
    for chance, guess in GUESSES:
        prior = np.array([guess.get(name, 0.0) for name in names])
        weights, bias = calibrate(scores, labels, prior, STIFFNESS / worth, least=1e-6)
        fit = log_expit(np.where(labels, 1, -1) * (scores @ weights + bias)).sum()
        fitted.append(weights)
        merits.append(np.log(chance) + worth * fit - STIFFNESS * ((weights - prior) ** 2).sum() / 2)
    return softmax(merits) @ np.array(fitted)
