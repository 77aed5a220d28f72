"""The recommended distress model: a blend whose weights are learned on held-out training firms."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from creditrs.models.distress_base import Blend, DistressClassifier, Part
from creditrs.models.distress_baselines import LinearPart
from creditrs.models.distress_embedding import Embedding
from creditrs.models.distress_kernel import KernelPart, Machines
from creditrs.models.distress_training import Training, calibrate
from creditrs.models.distress_trees import BoostedPart, ForestPart, TreeInputs

# Each part's weight before any validation. A few dozen events cannot move it far.
PRIOR = {"boosting": 0.3, "forest": 0.4, "logistic": 0.1, "svm": 0.3, "rvm": 0.1, "isomap-rvm": 0.0}
STIFFNESS = 30.0
# A part with a smaller share of the blend is not worth its time and its place in the file.
LEAST_SHARE = 0.05
MAX_KERNEL_ROWS = 2000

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
        scores, prior = np.column_stack(columns), np.array([PRIOR[name] for name in names])
        known = ~np.isnan(scores).any(axis=1)
        spreads = scores[known].std(axis=0) + 1e-9 if known.any() else np.ones(len(names))
        weigh = partial(
            calibrate, distressed=training.distressed, stiffness=STIFFNESS / training.worth
        )

        shares = spreads * (weigh(scores, prior=prior, least=0.0)[0] + 1e-9)
        kept = np.flatnonzero(shares >= LEAST_SHARE * shares.sum())
        weights = weigh(scores[:, kept], prior=prior[kept], least=0.01)[0]
        # The mix is held near its prior, but its overall confidence follows the data.
        blended = scores[:, kept] @ weights
        slope, bias = calibrate(blended[:, None], training.distressed, np.ones(1))
        weights = slope * weights
        shares, chosen = spreads[kept] * weights, [names[index] for index in kept]
        self.shares_ = dict(zip(chosen, (shares / shares.sum()).tolist(), strict=True))
        parts = {names[index]: fits[index]() for index in kept}
        return Blend(parts, dict(zip(chosen, weights.tolist(), strict=True)), bias)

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
        isomap = Embedding.fit(training.take(training.sample(MAX_KERNEL_ROWS // 2)[0]), "isomap")
        yield kernel("isomap-rvm", isomap, replace(machines, points=isomap(training.values)), 0.15)
