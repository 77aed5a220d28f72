"""A distress model's training rows, and validation inside them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from creditrs.models.features.schema import Schema


@dataclass(frozen=True)
class Training:
    """Rows sorted by their values, so that the order in which they came never matters."""

    schema: Schema
    values: np.ndarray
    distressed: np.ndarray
    firms: np.ndarray
    seed: int

    @classmethod
    def of(
        cls,
        schema: Schema,
        values: np.ndarray,
        distressed: np.ndarray,
        firms: np.ndarray | None,
        seed: int,
    ) -> Self:
        """Sort the rows. Without `firms`, copies of a row count as one firm."""
        order = np.lexsort([distressed, *values.T[::-1]])
        values = values[order]
        if firms is None:
            same = (values[1:] == values[:-1]) | (np.isnan(values[1:]) & np.isnan(values[:-1]))
            firms = np.r_[0, np.cumsum(~same.all(axis=1))]
            # With a few coarse inputs, equal rows are different firms.
            if firms[-1] < len(values) / 5:
                firms = np.arange(len(values))
        else:
            firms = pd.factorize(firms[order])[0]
        return cls(schema, values, distressed[order], firms, seed)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def worth(self) -> float:
        """The evidence in one row: less than 1 on a panel, where a firm's rows are much alike."""
        firms = self.firms[self.distressed == (self.distressed.mean() < 0.5)]
        return 2 / (1 + len(firms) / len(np.unique(firms)))

    def sample(self, size: int, among: np.ndarray | None = None) -> tuple[np.ndarray, float]:
        """Draw at most `size` rows, perhaps from a mask, sparing the rarer class.

        Also return what to add to log-odds that were learned from them.
        """
        rows = np.arange(len(self)) if among is None else np.flatnonzero(among)
        if len(rows) <= size:
            return rows, 0.0
        rare, common = sorted((rows[self.distressed[rows] == c] for c in (0, 1)), key=len)
        rng = np.random.default_rng(self.seed)
        rare = rng.permutation(rare)[: size // 2]
        drawn = np.sort(np.r_[rare, rng.permutation(common)[: size - len(rare)]])
        before, after = logit([self.distressed[rows].mean(), self.distressed[drawn].mean()])
        return drawn, float(before - after)

    def take(self, rows: np.ndarray) -> Self:
        """Keep some rows."""
        return replace(
            self, values=self.values[rows], distressed=self.distressed[rows], firms=self.firms[rows]
        )

    def folds(self, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield training and test masks of whole firms, each with both classes, or else none."""
        firms = pd.factorize(self.firms)[0]
        share = np.bincount(firms, self.distressed) / np.bincount(firms)
        count = min(count, int((share > 0).sum()), int((share < 1).sum()))
        dealt = np.lexsort([np.random.default_rng(self.seed).random(len(share)), share]).argsort()
        for fold in range(count if count > 1 else 0):
            held_out = dealt[firms] % count == fold
            yield ~held_out, held_out

    def held_out(
        self, count: int, score: Callable[[np.ndarray, np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Collect ``score(train, test)`` over the folds: NaN if there are none."""
        scores = np.full(len(self), np.nan)
        for train, test in self.folds(count):
            scores[test] = score(train, test)
        return scores


def calibrate(
    scores: np.ndarray,
    distressed: np.ndarray,
    prior: np.ndarray,
    stiffness: float = 2.0,
    least: float = 0.05,
) -> tuple[np.ndarray, float]:
    """Fit weights and a bias that turn columns of held-out scores into log-odds.

    The weights are at least `least`, so no ranking is turned over, and a normal prior draws them
    to `prior`. Rows with a missing score are passed over.
    """
    known = ~np.isnan(scores).any(axis=1)
    if len(set(distressed[known])) < 2:
        return prior, 0.0
    centre, target = scores[known].mean(axis=0), distressed[known]
    design = np.column_stack([scores[known] - centre, np.ones(len(target))])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds, gap = design @ weights, weights[:-1] - prior
        value = stiffness * gap @ gap / 2 - log_expit(np.where(target, log_odds, -log_odds)).sum()
        return value, (expit(log_odds) - target) @ design + np.r_[stiffness * gap, 0]

    bounds = [(least, None)] * len(prior) + [(None, None)]
    found = minimize(loss, np.r_[prior, logit(target.mean())], jac=True, bounds=bounds).x
    return found[:-1], float(found[-1] - centre @ found[:-1])


def auc(scores: np.ndarray, distressed: np.ndarray) -> float:
    """Return the chance that a distressed row outscores a healthy one, without any checks."""
    healthy, others = np.sort(scores[~distressed]), scores[distressed]
    wins = healthy.searchsorted(others, "left") + healthy.searchsorted(others, "right")
    return float(wins.mean() / (2 * len(healthy)))
