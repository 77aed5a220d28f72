"""Logistic regression for ordered classes, of which two are the usual case."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from creditrs import _core
from creditrs.models.components.curves import Linear
from creditrs.runtime import job

# With this many columns a row, rewriting a regression on fewer columns saves time.
_WIDE = 1.5
# A mean slope is measured over a step of at least this.
_LEAST_STEP = 1e-7


@dataclass(frozen=True)
class SlopePrior:
    """What is believed of the slopes before the data: each field is one number, or one a slope.

    A slope is normal around its `mean` with this `deviation`, which is 0 to hold it there. With a
    sign of +1 it is at least `least`, and with -1 at most ``-least``.
    """

    deviation: np.ndarray | float
    signs: np.ndarray | int = 0
    mean: np.ndarray | float = 0.0
    least: float = 0.0


def fit_logistic(
    X: np.ndarray, happened: np.ndarray, prior: SlopePrior, weights: np.ndarray | float = 1.0
) -> Linear:
    """Fit the log-odds that something `happened`, with a free intercept."""
    if happened.all() or not happened.any():
        # Half a case on each side keeps the odds finite.
        odds = (happened.sum() + 0.5) / ((~happened).sum() + 0.5)
        return Linear(np.zeros(X.shape[1]), float(np.log(odds)))
    slopes, cuts = _fit(X, happened.astype(np.intp), np.broadcast_to(weights, len(X)), prior)
    return Linear(slopes, -float(cuts[0]))


@dataclass(frozen=True)
class OrderedLink:
    """The chance of class k or better is ``expit(cuts[k] - score)``: a higher score is worse.

    A class that training never saw lies between equal or infinite cuts, and has no chance.
    """

    cuts: np.ndarray

    @classmethod
    def fit(
        cls, X: np.ndarray, y: np.ndarray, n_classes: int, weights: np.ndarray, penalty: float
    ) -> tuple[Self, np.ndarray]:
        """Fit by Newton's method, and return the link with the slopes: the score is ``X @ slopes``.

        The weighted log-likelihood loses ``penalty * |slopes|² / 2``.
        """
        seen = np.bincount(y, minlength=n_classes) > 0
        slopes, cuts = _fit(X, (seen.cumsum() - 1)[y], weights, SlopePrior(penalty**-0.5))
        return cls(np.r_[-np.inf, cuts, np.inf][seen.cumsum()[:-1]]), slopes

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Return rows x classes."""
        return np.diff(expit(self.cuts - scores[:, None]), prepend=0, append=1)

    def expected(self, scores: np.ndarray) -> np.ndarray:
        """Return the probability-weighted class position."""
        return expit(scores[:, None] - self.cuts).sum(axis=1)


def rescaled(
    link: Callable[[np.ndarray], np.ndarray], base: float, effects: np.ndarray
) -> tuple[float, np.ndarray]:
    """Turn a split of each row's score into a split of a rising function of it.

    All of a row's `effects` are multiplied by one positive number, the mean slope of `link` between
    the base and the row's score, so they keep their signs and proportions.
    """
    start = float(link(np.array([base]))[0])
    step = effects.sum(axis=1)
    step[np.abs(step) < _LEAST_STEP] = _LEAST_STEP
    return start, effects * ((link(base + step) - start) / step)[:, None]


def expit(log_odds: ArrayLike) -> np.ndarray:
    """Turn log-odds into probabilities. SciPy does the same, but is slow to import."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(np.negative(log_odds)))


def logit(probabilities: ArrayLike) -> np.ndarray:
    """Turn probabilities into log-odds, which are infinite at 0 and 1."""
    with np.errstate(divide="ignore"):
        return np.log(np.divide(probabilities, np.subtract(1, probabilities)))


def softmax(logs: ArrayLike) -> np.ndarray:
    """Turn the logarithms of some odds into shares that add up to 1, along the last axis."""
    odds = np.exp(np.subtract(logs, np.max(logs, axis=-1, keepdims=True)))
    return odds / odds.sum(axis=-1, keepdims=True)


def _fit(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, prior: SlopePrior
) -> tuple[np.ndarray, np.ndarray]:
    """Return the likeliest slopes and cuts, for classes that all occur."""
    deviation, signs, mean = np.broadcast_arrays(prior.deviation, prior.signs, prior.mean, X[0])[:3]
    plain = (signs == 0) & (mean == 0)
    if plain.sum() > _WIDE * len(X):
        return _fit_wide(X, y, weights, SlopePrior(deviation, signs, mean, prior.least), plain)
    # Each slope is measured from its bound, in units of its prior deviation.
    origin = np.where(deviation > 0, signs * prior.least, mean)
    centre = (mean - origin) / np.where(deviation > 0, deviation, 1)
    fitted = _core.fit_ordered_logit(
        np.ascontiguousarray(X, float),
        X @ origin if origin.any() else np.zeros(len(X)),
        y.astype(np.uintp),
        np.array(weights, float),
        (deviation.tolist(), centre.tolist(), signs.astype(int).tolist()),
        job(None),
    )
    slopes, cuts = np.split(fitted, [X.shape[1]])
    return origin + slopes * deviation, cuts


def _fit_wide(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, prior: SlopePrior, plain: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Do the same where there are more `plain` columns, with no sign or prior mean, than rows.

    Their best slopes are a mix of the rows, so one column a row can stand for them all. A step's
    time grows with the cube of the columns.
    """
    deviation, signs, mean = map(np.asarray, (prior.deviation, prior.signs, prior.mean))
    basis, coordinates = np.linalg.qr((X[:, plain] * deviation[plain]).T)
    ones, zeros = np.ones(len(X)), np.zeros(len(X))
    narrow = SlopePrior(
        np.r_[ones, deviation[~plain]],
        np.r_[zeros, signs[~plain]],
        np.r_[zeros, mean[~plain]],
        prior.least,
    )
    found, cuts = _fit(np.c_[coordinates.T, X[:, ~plain]], y, weights, narrow)
    slopes = np.empty(X.shape[1])
    slopes[plain], slopes[~plain] = deviation[plain] * (basis @ found[: len(X)]), found[len(X) :]
    return slopes, cuts
