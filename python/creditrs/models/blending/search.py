"""Fitting candidates without some firms, and weighing them by how they score those firms."""

from dataclasses import dataclass
from functools import partial
from operator import call
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from creditrs.models.blending.candidates import SMOOTH_NAMES, Candidates, Design
from creditrs.models.components.ordered_logit import softmax
from creditrs.models.features.screening import Screener, Screening
from creditrs.models.rows import map_batches
from creditrs.models.training import Training
from creditrs.threads import map_threads

# The trees' possible shares of the score.
_TREE_SHARES = np.linspace(0, 1, 6)
# A candidate with less of the blend is dropped, so that predictions need not compute it.
_LEAST_SHARE = 0.01
# A kernel cannot keep a sign, and a forest's deep trees lose much by keeping many. Neither earns
# anything with a smaller share of free ratios than this.
_LEAST_FREE_SHARE = 2 / 3


class Blend(NamedTuple):
    """What a search found.

    Attributes
    ----------
    screening, candidates : Screening, Candidates
        Those of all the training rows.
    shares : ndarray
        Each candidate's share of the score.
    held, scores : ndarray
        The positions of the training rows that were held out, and the blend's score of each.
    """

    screening: Screening
    candidates: Candidates
    shares: np.ndarray
    held: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True)
class BlendSearch:
    """The steps that ratings and distress share. A subclass gives the loss and the trees.

    It learns from the `usable` positions of the `training` rows; the others are history. There are
    smooth candidates, and then those with trees.
    """

    training: Training
    usable: np.ndarray
    screener: Screener
    # The names of the candidates with trees.
    tree_names: ClassVar[tuple[str, ...]]

    def linear_target(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give some training `rows` a number of variance 1 that rises with risk, and a weight."""
        raise NotImplementedError

    def fit(self, design: Design, rows: np.ndarray, is_final: bool) -> Candidates:
        """Fit the candidates. Those of a fold only have to be weighed, and may be rougher."""
        raise NotImplementedError

    def choose(self, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Weigh the candidates by the `scores` that they gave these held-out `rows`."""
        raise NotImplementedError

    @property
    def mostly_free(self) -> bool:
        """Whether so few ratios have signs that parts which cannot keep one are of use."""
        signs = self.screener.plain.input_signs[self.screener.plain.numbers]
        return bool(np.count_nonzero(signs == 0) >= _LEAST_FREE_SHARE * len(signs))

    def run(self, tests: list[np.ndarray]) -> Blend:
        """Fit on all usable rows, and without each of the `tests`, which are masks of them."""
        rows, usable = self.training.rows, self.usable
        batches = rows.batches(usable, self.screener.plain.history)

        def fit_without(test: np.ndarray) -> tuple[Screening, Candidates, np.ndarray]:
            seen = usable[~test]
            screening = self.screener(~test, *self.linear_target(seen))
            # With the test rows last, neither part has to be copied out.
            places = np.where(test, len(seen) + test.cumsum(), (~test).cumsum()) - 1
            placed = [batch._replace(places=places[batch.places]) for batch in batches]
            X, tested = np.split(map_batches(screening.features, placed), [len(seen)])
            candidates = self.fit(Design(screening, X, rows.firms[seen]), seen, not test.any())
            return screening, candidates, candidates(tested)

        tasks = [partial(fit_without, test) for test in [np.zeros(len(usable), bool), *tests]]
        # The final fit takes longest, so a core that is done with its folds has time to spare.
        *fits, _ = map_threads(call, [*tasks, self.training.describe])
        held = np.concatenate([usable[:0], *(usable[test] for test in tests)])
        scores = np.vstack([scores for _, _, scores in fits])
        shares = self.choose(held, scores)
        screening, candidates, _ = fits[0]
        return Blend(screening, candidates, shares, held, scores @ shares)

    def by_name(self, shares: np.ndarray) -> dict[str, float]:
        """Add up the `shares` of the candidates that differ only in their penalty."""
        names = [*SMOOTH_NAMES, *self.tree_names]
        return {name: float(shares @ np.equal(names, name)) for name in dict.fromkeys(names)}


def blend_shares(
    scores: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    observations: float,
    tree_odds: np.ndarray,
    tree_splits: np.ndarray,
) -> np.ndarray:
    """Weigh the candidates by how well their held-out `scores` follow `y`.

    A mix is one smooth candidate with one of `_TREE_SHARES`, whose prior odds are `tree_odds`,
    divided among the trees by a row of `tree_splits`. Each mix counts by its likelihood, as if
    there were so many independent `observations`.
    """
    smooth = np.eye(len(SMOOTH_NAMES))
    mixes = np.array(
        [
            np.concatenate([(1 - share) * one, share * split])
            for share in _TREE_SHARES
            for split in tree_splits
            for one in smooth
        ]
    )
    evidence = np.zeros(len(mixes))
    if len(y):
        covariance = np.cov(scores.T, y, aweights=weights, ddof=0)
        variance = ((mixes @ covariance[:-1, :-1]) * mixes).sum(axis=1) * covariance[-1, -1]
        explained = (mixes @ covariance[:-1, -1]).clip(0) ** 2 / (variance + 1e-12)
        evidence = -observations / 2 * np.log((1 - explained).clip(1e-9))
    shares = weigh(mixes, evidence, np.repeat(tree_odds, len(mixes) // len(tree_odds)))
    shares[shares < _LEAST_SHARE] = 0
    return shares / shares.sum()


def weigh(options: ArrayLike, evidence: ArrayLike, prior: ArrayLike) -> np.ndarray:
    """Average the rows of `options`, each by its `prior` chance times its likelihood.

    `evidence` is each option's log-likelihood on held-out firms. With little of it the result
    stays near the prior's mean, and with much it becomes the best option. Unlike taking the best,
    this does not chase chance differences.
    """
    return softmax(np.add(evidence, np.log(prior))) @ np.asarray(options)
