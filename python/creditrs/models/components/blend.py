"""Choosing among settings without chasing chance differences between them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax


def weigh(options: ArrayLike, evidence: ArrayLike, prior: ArrayLike) -> np.ndarray:
    """Average the rows of `options`, each by its `prior` chance times its likelihood.

    `evidence` is each option's log-likelihood on held-out firms. With little of it the result
    stays near the prior's mean, and with much it becomes the best option.
    """
    return softmax(np.add(evidence, np.log(prior))) @ np.asarray(options)
