"""The relevance vector machine as the paper states it: every weight at once, in plain NumPy."""

import numpy as np
from scipy.special import expit, log_expit


def laplace(design, target, alpha, weights=None):
    """Return the most probable weights, their covariance, and the log evidence."""

    def height(w):
        return log_expit((2 * target - 1) * (design @ w)).sum() - alpha @ w**2 / 2

    w = np.zeros(len(alpha)) if weights is None else weights
    for _ in range(100):
        p = expit(design @ w)
        hessian = design.T * (p * (1 - p)) @ design + np.diag(alpha)
        gradient = design.T @ (target - p) - alpha * w
        step = np.linalg.solve(hessian, gradient)
        if step @ gradient < 1e-12:
            break
        while height(w + step) < height(w):
            step /= 2
        w = w + step
    evidence = height(w) + (np.log(alpha).sum() - np.linalg.slogdet(hessian)[1]) / 2
    return w, np.linalg.inv(hessian), evidence


def with_bias(kernel):
    return np.column_stack([np.ones(len(kernel)), kernel])


def fit(kernel, target, rounds=400):
    """Repeat a <- (1 - a * cov) / w**2. Return every weight, the bias first, and the evidence."""
    design = with_bias(kernel)
    alpha, weights = np.full(design.shape[1], 1.0), np.zeros(design.shape[1])
    for _ in range(rounds):
        kept = alpha < 1e6
        w, covariance, evidence = laplace(design[:, kept], target, alpha[kept], weights[kept])
        weights[~kept], weights[kept] = 0, w
        alpha[kept] = (1 - alpha[kept] * np.diag(covariance)) / w**2
    return weights, evidence


def gains(candidates, design, target, alpha):
    """Return what adding each candidate column at its best precision would gain."""
    w, covariance, _ = laplace(design, target, alpha)
    p = expit(design @ w)
    b = p * (1 - p)
    cross = candidates.T * b @ design
    s = b @ candidates**2 - np.sum(cross @ covariance * cross, axis=1)
    ratio = np.maximum((candidates.T @ (target - p)) ** 2 / s, 1)
    return (ratio - 1 - np.log(ratio)) / 2
