"""The models of Tong and Li (2015): Isomap or PCA, then an RVM or SVM tuned by a genetic search."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.svm import SVC

from creditrs.errors import InputError
from creditrs.estimators.genetic import Candidate, evolve
from creditrs.estimators.rvm import RVMClassifier
from creditrs.models.components.expansions import KernelExpansion, add_up_to
from creditrs.models.distress.base import Blend, DistressClassifier
from creditrs.models.distress.embedding import Embedding
from creditrs.models.distress.training import Training, auc, calibrate
from creditrs.models.features.schema import as_frame
from creditrs.threads import map_threads, one_blas_thread

# A kernel machine's time grows with the square of its rows, so beyond these it gets a sample.
MAX_FIT_ROWS = 3000
MAX_TUNING_ROWS = 1000
# gamma is in units of one over the embedding's spread, so the same range suits any data.
BOUNDS = {"rvm": {"gamma": (0.02, 5.0)}, "svm": {"gamma": (0.02, 5.0), "C": (0.1, 100.0)}}
_FOLDS = 3


@dataclass(frozen=True)
class KernelPart:
    """An RBF machine on an embedding."""

    embedding: Embedding
    expansion: KernelExpansion

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Score each row."""
        return self.expansion(self.embedding(values))

    def attribute(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Take integrated gradients from the mean row, and carry them back through `slopes`."""
        space = self.embedding
        encoded = space.encode(values)
        points, origin = space.reduce(encoded), space.reduce(space.reference[None])
        shares = self.expansion.attribute(points, origin[0])
        if space.slopes is not None:
            steps = points - origin
            gradients = np.divide(shares, steps, out=np.zeros_like(shares), where=steps != 0)
            carried = (encoded - space.reference) * (gradients @ space.slopes.T)
            shares = add_up_to(carried, shares.sum(axis=1))
        return float(self.expansion(origin)[0]), space.encode.by_input(shares)


@dataclass(frozen=True)
class Machines:
    """Fits RVMs or, given `C`, SVMs to embedded training rows, on at most `size` of them."""

    training: Training
    points: np.ndarray
    size: int
    # Unweighted, an SVM ignores a rare class, and its scores hardly rank the firms.
    class_weight: str | None = "balanced"

    def fit(
        self, among: np.ndarray | None, gamma: float, C: float | None = None
    ) -> tuple[KernelExpansion, bool]:
        """Fit to a mask of the rows, or to all. Also return whether the machine converged."""
        rows, offset = self.training.sample(self.size, among)
        points, labels = self.points[rows], self.training.distressed[rows]
        if C is not None:
            svm = SVC(C=C, gamma=gamma, class_weight=self.class_weight, random_state=0)
            return KernelExpansion.from_svc(svm.fit(points, labels)), True
        rvm = RVMClassifier(gamma=gamma, tol=0.1)
        rvm.fit(points, labels, np.full(len(rows), self.training.worth))
        bias = float(rvm.intercept_[0]) + offset
        return KernelExpansion(
            rvm.relevance_vectors_, rvm.dual_coef_[0], bias, gamma
        ), rvm.converged_

    def held_out(self, folds: int, **settings: float) -> np.ndarray:
        """Score each row by a machine that has not seen its firm."""
        return self.training.held_out(
            folds, lambda train, test: self.fit(train, **settings)[0](self.points[test])
        )


class KernelDistressModel(DistressClassifier):
    """Isomap-RVM, Isomap-SVM, PCA-RVM, or either machine with no reduction.

    The genetic search tunes the kernel's width, and an SVM's C, by AUC on folds of the training
    firms. It works on at most 1,000 rows and the machine on 3,000, drawn to spare the rarer class.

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
    embedding_ : Embedding
    tuned_ : dict
        ``dimensions``, ``vectors``, ``gamma``, ``width`` (its inverse root), and an SVM's ``C``.
    converged_ : bool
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
        reduction: str | None = "isomap",
        machine: str = "rvm",
        n_neighbors: int = 7,
        as_published: bool = False,
    ) -> None:
        super().__init__(firm, date, base_rate, random_state, cost_ratio=cost_ratio, quick=quick)
        self.reduction = reduction
        self.machine = machine
        self.n_neighbors = n_neighbors
        self.as_published = as_published

    @property
    def embedding_(self) -> Embedding:
        """The fitted scaling and reduction."""
        part = self.blend_.parts[self.machine]
        assert isinstance(part, KernelPart)
        return part.embedding

    @one_blas_thread()
    def fit(
        self,
        frame: Any,
        distressed: Any,
        *,
        embedding: Embedding | None = None,
        unlabelled: Any = None,
    ) -> Self:
        """Learn from a frame, and a value for each of its rows that is true for distress.

        `embedding` is that of another model fitted on the same rows, to save the time. A frame of
        `unlabelled` rows is scaled and embedded along with the training rows, as published.
        """
        if self.machine not in BOUNDS or self.reduction not in ("isomap", "pca", None):
            raise InputError(
                "machine must be 'rvm' or 'svm', and reduction 'isomap', 'pca' or None."
            )
        training = self._training(frame, distressed)
        if embedding is None:
            others = None if unlabelled is None else self.schema_.values(as_frame(unlabelled))
            scaling = "range" if self.as_published else "rank"
            embedding = Embedding.fit(training, self.reduction, scaling, self.n_neighbors, others)
        points = embedding(training.values)
        size = MAX_FIT_ROWS // (2 if self.quick else 1)
        machines = Machines(training, points, size, None if self.as_published else "balanced")
        settings = self._tune(machines, embedding.spread)
        expansion, self.converged_ = machines.fit(None, **settings)
        weights, bias = np.ones(1), 0.0
        if not self.as_published:
            scores = machines.held_out(_FOLDS, **settings)
            weights, bias = calibrate(scores[:, None], training.distressed, weights)
        self.tuned_ = settings | {
            "width": settings["gamma"] ** -0.5,
            "dimensions": points.shape[1],
            "vectors": len(expansion.vectors),
        }
        part = KernelPart(embedding, expansion)
        blend = Blend({self.machine: part}, {self.machine: float(weights[0])}, bias)
        return self._keep(blend, training)

    def _tune(self, machines: Machines, spread: float) -> Candidate:
        rows, _ = machines.training.sample(MAX_TUNING_ROWS // (2 if self.quick else 1))
        training, points = machines.training.take(rows), machines.points[rows]
        trials = replace(machines, training=training, points=points)
        folds = list(training.folds(_FOLDS))
        bounds = dict(BOUNDS[self.machine])
        bounds["gamma"] = tuple(np.divide(bounds["gamma"], spread))
        if not folds:
            return {name: float(np.sqrt(np.prod(ends))) for name, ends in bounds.items()}

        def fitness(settings: Candidate) -> float:
            return sum(
                auc(trials.fit(train, **settings)[0](points[test]), training.distressed[test])
                for train, test in folds
            )

        return evolve(
            lambda candidates: map_threads(fitness, candidates),
            bounds,
            population=(4 if self.quick else 6) + 2 * (len(bounds) - 1),
            generations=2 if self.quick else 6,
            patience=3,
            steps=30,
            seed=training.seed,
        )
