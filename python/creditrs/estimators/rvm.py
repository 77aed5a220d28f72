"""The relevance vector machine as a scikit-learn classifier."""

import warnings
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

from creditrs import _core
from creditrs.errors import InputError
from creditrs.estimators.weights import check_row_weights
from creditrs.runtime import job


class RVMClassifier(ClassifierMixin, BaseEstimator):
    """Relevance vector machine: a sparse Bayesian kernel classifier.

    The score is a bias plus a weighted sum of kernels, and the probability is its sigmoid. Each
    weight has a normal prior of its own precision, chosen to maximise the evidence by the
    sequential solver of Tipping and Faul (2003). More than two classes are fitted one against the
    rest. The fit depends neither on the order of the rows nor on `n_jobs`.

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly", "sigmoid"}, default="rbf"
        As in scikit-learn's `SVC`.
    gamma : float, "scale" or "auto", default="scale"
        The kernel's coefficient, as in `SVC`. An RBF width r is ``gamma = 1 / r**2``.
    n_jobs : int, optional
        Threads. By default, every core that the process may use.
    degree : int, default=3
        The degree of the polynomial kernel.
    coef0 : float, default=0.0
        The constant in the polynomial and sigmoid kernels.
    tol : float, default=0.01
        The search ends when it can no longer raise the log evidence by this much.
    max_iter : int, default=300
        The most passes over the candidate vectors. Each is followed by many moves.
    max_vectors : int, default=1000
        The most vectors in one machine, up to 2,000. Only a very narrow kernel asks for so many.
    cache_size : float, default=800
        Megabytes of kernel values to keep. The others are computed again on each pass.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    relevance_ : ndarray of shape (n_vectors,)
        The training rows that were kept, ascending.
    relevance_vectors_ : ndarray of shape (n_vectors, n_features)
    order_ : ndarray of shape (n_vectors,)
        The order in which they are summed: by value, so that rounding ignores the rows' order.
    dual_coef_, alpha_ : ndarray of shape (n_machines, n_vectors)
        Weights and their prior precisions: 0 and infinity where a machine does not use a vector.
        Two classes have one machine, and more have one each.
    coef_ : ndarray of shape (n_machines, n_features)
        The slope of each feature. Only a linear kernel has it.
    intercept_, intercept_alpha_ : ndarray of shape (n_machines,)
        The same for the bias.
    log_evidence_ : float
        Laplace's approximation of the log marginal likelihood, summed over the machines.
    gamma_ : float
    n_iter_ : int
    converged_ : bool
        False, with a `ConvergenceWarning`, if the search met `max_iter` or `max_vectors`.
    """

    def __init__(
        self,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        n_jobs: int | None = None,
        *,
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = 0.01,
        max_iter: int = 300,
        max_vectors: int = 1000,
        cache_size: float = 800,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.n_jobs = n_jobs
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
        self.max_iter = max_iter
        self.max_vectors = max_vectors
        self.cache_size = cache_size

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Choose the relevance vectors and their weights.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite numbers, on like scales.
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            A weight of 2 counts as two copies of the row.
        """
        self._check_parameters()
        rows, target = validate_data(
            self, X, y, skip_check_array=_is_ready(X, y), dtype=np.float64, order="C"
        )
        if target.dtype.kind not in "biu":
            check_classification_targets(target)
        classes, labels = np.unique(target, return_inverse=True)
        weights = check_row_weights(sample_weight, len(rows))
        if np.count_nonzero(np.bincount(labels, weights)) < 2:
            raise InputError("y has only one class with weight; an RVM needs rows of two classes.")
        named = {"scale": None, "auto": 1 / rows.shape[1]}
        gamma = named[self.gamma] if isinstance(self.gamma, str) else self.gamma
        self.gamma_, machines = _core.rvm_fit(
            rows,
            labels.astype(np.uintp),
            weights,
            (self.kernel, gamma, self.degree, self.coef0),
            (self.tol, self.max_iter, self.max_vectors, int(self.cache_size * 1e6)),
            job(self.n_jobs),
        )
        self.classes_ = classes
        self._keep(rows, machines)
        if not self.converged_:
            warnings.warn(
                f"The RVM has not converged within max_iter={self.max_iter} and "
                f"max_vectors={self.max_vectors}. Scale the inputs, lower gamma, or raise those.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    @property
    def coef_(self) -> np.ndarray:
        """The slopes of a linear machine, whose score is ``X @ coef_.T + intercept_``."""
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        check_is_fitted(self, "dual_coef_")
        return self.dual_coef_[:, self.order_] @ self.relevance_vectors_[self.order_]

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return log-odds: of the second class, or with more classes of each against the rest."""
        check_is_fitted(self, "dual_coef_")
        rows = validate_data(self, X, dtype=np.float64, order="C", reset=False)
        scores = self.intercept_ + _core.kernel_sums(
            rows,
            self.relevance_vectors_[self.order_],
            self.dual_coef_.T[self.order_],
            (self.kernel, self.gamma_, self.degree, self.coef0),
            job(self.n_jobs),
        )
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the probability of each class, in the order of `classes_`."""
        scores = self.decision_function(X)
        if scores.ndim == 1:
            return expit(np.column_stack([-scores, scores]))
        return softmax(log_expit(scores), axis=1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the likeliest class."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    def _check_parameters(self) -> None:
        if self.kernel not in ("rbf", "linear", "poly", "sigmoid"):
            raise InputError(f"kernel must be rbf, linear, poly or sigmoid, not {self.kernel!r}.")
        if not isinstance(self.gamma, Real) and self.gamma not in ("scale", "auto"):
            raise InputError(f"gamma must be 'scale', 'auto' or a number, not {self.gamma!r}.")
        check_scalar(self.degree, "degree", Integral, min_val=0, max_val=1000)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1, max_val=10**9)
        check_scalar(self.max_vectors, "max_vectors", Integral, min_val=1, max_val=2000)
        check_scalar(self.cache_size, "cache_size", Real, min_val=0, max_val=1e9)

    def _keep(self, rows: np.ndarray, machines: list[Any]) -> None:
        vectors, biases, evidence, passes, converged = zip(*machines, strict=True)
        kept = sorted({row for machine in vectors for row, _, _ in machine})
        self.relevance_ = np.array(kept, dtype=np.intp)
        self.relevance_vectors_ = rows[self.relevance_]
        self.order_ = np.lexsort(self.relevance_vectors_.T)
        self.dual_coef_ = np.zeros((len(machines), len(kept)))
        self.alpha_ = np.full_like(self.dual_coef_, np.inf)
        for index, machine in enumerate(vectors):
            origins, weights, precisions = np.reshape(machine, (-1, 3)).T
            places = self.relevance_.searchsorted(origins)
            self.dual_coef_[index, places], self.alpha_[index, places] = weights, precisions
        self.intercept_, self.intercept_alpha_ = np.array(biases).T.copy()
        self.log_evidence_ = sum(evidence)
        self.n_iter_ = max(passes)
        self.converged_ = all(converged)


def _is_ready(X: Any, y: Any) -> bool:
    """Tell arrays that scikit-learn would pass unchanged. Its checks would slow a small fit."""
    if type(X) is not np.ndarray or type(y) is not np.ndarray:
        return False
    is_matrix = X.ndim == 2 and X.size > 0 and X.dtype == np.float64 and X.flags.c_contiguous
    is_target = y.shape == X.shape[:1] and y.dtype.kind in "biu"
    return is_matrix and is_target and bool(np.isfinite(X).all())
