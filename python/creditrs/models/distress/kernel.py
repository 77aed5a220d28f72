"""The models of Tong and Li (2015): Isomap or PCA, then an RVM or SVM tuned by a genetic search."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from creditrs.errors import InputError
from creditrs.estimators.genetic import Candidate, evolve
from creditrs.models.components.kernels import Kernel, KernelExpansion, fit_rvm, fit_svm
from creditrs.models.distress.base import DistressClassifier, calibrate
from creditrs.models.distress.embedding import embed
from creditrs.models.scorer import Scorer
from creditrs.models.training import Training, held_out
from creditrs.ranking import auc
from creditrs.threads import map_threads

# gamma is in units of one over the points' mean squared distance from their centre,
# so the same range suits any data.
BOUNDS = {"rvm": {"gamma": (0.02, 5.0)}, "svm": {"gamma": (0.02, 5.0), "C": (0.1, 100.0)}}
_FOLDS = 3
# Each range is searched in this many steps: a finer choice would only follow the folds' noise.
_STEPS = 30
# The search ends after this many generations without a gain.
_PATIENCE = 3
# A second parameter to search adds this many candidates to a generation.
_POPULATION_PER_PARAMETER = 2


@dataclass(frozen=True)
class _Effort:
    """The most rows for the machine and for its search, and the size of that search."""

    fit_rows: int
    tuning_rows: int
    population: int
    generations: int


_FULL, _QUICK = _Effort(2000, 1000, 6, 6), _Effort(1500, 500, 4, 2)


@dataclass(frozen=True)
class _Machines:
    """Fits RVMs or, given `C`, SVMs to the `points` of the `training` rows.

    With `balanced`, an SVM weighs the two classes alike.
    """

    training: Training
    points: np.ndarray
    balanced: bool

    def fit(
        self, among: np.ndarray | None, gamma: float, C: float | None = None
    ) -> tuple[KernelExpansion, bool]:
        """Fit to a mask of the rows, or to all. Also return whether the machine converged."""
        drawn = slice(None) if among is None else among
        points, labels = self.points[drawn], self.training.events[drawn]
        if C is not None:
            weights, bias = fit_svm(points, labels, gamma, C, self.balanced)
            return KernelExpansion.of(points, weights, bias, gamma), True
        weights, bias, converged = fit_rvm(points, labels, gamma, self.training.row_weight)
        return KernelExpansion.of(points, weights, bias, gamma), converged

    def held_out(self, folds: np.ndarray, **settings: float) -> np.ndarray:
        """Score each row by a machine that has not seen its fold."""
        return held_out(
            folds, lambda train, test: self.fit(train, **settings)[0](self.points[test])
        )

    def on_sample(self, size: int) -> Self:
        """Keep at most `size` of the rows, sparing the rarer class."""
        drawn, _ = self.training.sample(size)
        return replace(self, training=self.training.take(drawn), points=self.points[drawn])


@dataclass(eq=False, repr=False, kw_only=True)
class KernelDistressModel(DistressClassifier):
    """Isomap-RVM, Isomap-SVM, PCA-RVM, or either machine with no reduction.

    The genetic search tunes the kernel's width, and an SVM's C, by AUC on folds of the training
    firms. It works on at most 1,000 rows, and the embedding and the machine on 2,000, drawn to
    spare the rarer class.

    Parameters
    ----------
    firm, date, base_rate, random_state, cost_ratio, quick
        As in `DistressModel`.
    reduction : {"isomap", "pca", None}, default="isomap"
        Isomap chooses its dimension by residual variance, and PCA keeps 85% of the variance.
    machine : {"rvm", "svm"}, default="rvm"
    n_neighbors : int, default=7
        For Isomap.
    as_published : bool, default=False
        Scale from the least value to the greatest, not by rank, and take the machine's own
        boundary, not one calibrated on held-out firms. An SVM then has no class weights.

    Attributes
    ----------
    tuned_ : dict
        ``dimensions``, ``vectors``, ``gamma``, ``width`` (its inverse root), and an SVM's ``C``.
    converged_ : bool
    """

    reduction: str | None = "isomap"
    machine: str = "rvm"
    n_neighbors: int = 7
    as_published: bool = False

    def _fit_scorer(self, training: Training) -> Scorer:
        if self.machine not in BOUNDS or self.reduction not in ("isomap", "pca", None):
            raise InputError(
                "`machine` must be 'rvm' or 'svm', and `reduction` 'isomap', 'pca' or None."
            )
        effort = _QUICK if self.quick else _FULL
        scaling = "range" if self.as_published else "rank"
        # A machine takes only so many rows, so it would be idle to embed the others.
        training, offset = training.at_most(effort.fit_rows)
        features, space, _, points = embed(training, self.reduction, scaling, self.n_neighbors)
        machines = _Machines(training, points, balanced=not self.as_published)
        settings, scores = self._tune(machines, float(points.var(axis=0).sum()) or 1.0, effort)
        expansion, self.converged_ = machines.fit(None, **settings)
        slope, bias = 1.0, 0.0
        if self.as_published and self.machine == "svm":
            offset = 0.0  # Its scores are no log-odds.
        if not self.as_published:
            # A search on all the rows has scored them already.
            if len(scores) != len(training):
                scores = machines.held_out(training.even_folds(_FOLDS), **settings)
            slope, bias = calibrate(scores, training.events)
        self.tuned_ = settings | {
            "width": settings["gamma"] ** -0.5,
            "dimensions": points.shape[1],
            "vectors": len(expansion.vectors),
        }
        return Scorer.of(features, Kernel(space, expansion), slope, bias + offset)

    def _tune(
        self, machines: _Machines, spread: float, effort: _Effort
    ) -> tuple[Candidate, np.ndarray]:
        """Return the best settings, and the held-out scores that they gave the search's rows."""
        trials = machines.on_sample(effort.tuning_rows)
        folds, labels = trials.training.even_folds(_FOLDS), trials.training.events
        bounds = dict(BOUNDS[self.machine])
        bounds["gamma"] = tuple(np.divide(bounds["gamma"], spread))
        if not folds.any():
            middle = {name: float(np.sqrt(np.prod(ends))) for name, ends in bounds.items()}
            return middle, np.full(len(folds), np.nan)
        tests = [folds == fold for fold in np.unique(folds)]
        tried: dict[tuple[float, ...], np.ndarray] = {}

        def fitness(settings: Candidate) -> float:
            scores = tried[*settings.values()] = trials.held_out(folds, **settings)
            return sum(auc(scores[test], labels[test]) for test in tests)

        best = evolve(
            lambda candidates: map_threads(fitness, candidates),
            bounds,
            population=effort.population + _POPULATION_PER_PARAMETER * (len(bounds) - 1),
            generations=effort.generations,
            patience=_PATIENCE,
            steps=_STEPS,
            seed=trials.training.seed,
        )
        return best, tried[*best.values()]
