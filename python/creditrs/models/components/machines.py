"""RBF machines as parts of a credit model, fitted by the core on inputs that are known to be sound.

A search fits hundreds of small machines, for which an estimator's checks take longer than the fit.
"""

import numpy as np

from creditrs import _core
from creditrs.models.components.expansions import KernelExpansion
from creditrs.runtime import job

# The RVM's tolerance of log evidence, and its most passes, vectors and bytes of cached kernel.
# The tolerance is ten times `RVMClassifier`'s, since the last small gains change no ranking.
_RVM_LIMITS = (0.1, 300, 1000, 800_000_000)


def fit_svm(
    points: np.ndarray, labels: np.ndarray, gamma: float, C: float = 1.0, balanced: bool = True
) -> tuple[np.ndarray, float]:
    """Return each row's weight in a support vector machine, mostly 0, and the machine's bias.

    With `balanced`, the errors of each class cost the same in all. Without it, a machine ignores
    a rare class, and its scores hardly rank the rows.
    """
    shares = np.bincount(labels) / len(labels) if balanced else np.full(2, 0.5)
    return _core.svm_fit(points, labels, (C / (2 * shares)).tolist(), gamma, job(None))


def expansion_of(
    points: np.ndarray, weights: np.ndarray, bias: float, gamma: float
) -> KernelExpansion:
    """Keep the `points` that have weight, as a scoring function."""
    return KernelExpansion(points[weights != 0], weights[weights != 0], bias, gamma)


def fit_rvm(
    points: np.ndarray, labels: np.ndarray, gamma: float, row_weight: float
) -> tuple[np.ndarray, float, bool]:
    """Return each row's weight in a relevance vector machine, its bias, and if it converged."""
    classes, row_weights = labels.astype(np.uintp), np.full(len(labels), row_weight)
    kernel = ("rbf", gamma, 0, 0.0)
    _, machines = _core.rvm_fit(points, classes, row_weights, kernel, _RVM_LIMITS, job(None))
    vectors, (bias, _precision), _evidence, _passes, converged = machines[0]
    weights = np.zeros(len(points))
    for row, weight, _precision in vectors:
        weights[row] = weight
    return weights, bias, converged
