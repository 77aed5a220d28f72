"""The recommended model of rating changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import ceil
from typing import Any

import numpy as np

from creditrs.models.blending.search import weigh
from creditrs.models.change.odds import Odds
from creditrs.models.change.signal_model import SignalClassifier, SignalRows
from creditrs.models.components.ordered_logit import SlopePrior
from creditrs.models.components.trees import Forest
from creditrs.models.features.signs import Monotonic, Signs
from creditrs.models.rows import Rows
from creditrs.models.training import held_out

# The blend is chosen on folds of this many rows, which settle its few numbers.
_FOLDS, _VALIDATION_ROWS = 4, 20_000
# Options for the prior deviation of a leading signal's slope, and of all other slopes together.
_DEVIATIONS = [(0.06, 0.15), (0.3, 0.1), (0.2, 0.5)]
# A signed ratio's slope may be this much steeper, since it has no trend to share its effect with.
_SIGNED_ROOM = 3
# Options for the forest's share, with their prior odds. With few changes to go by, the regression
# is the safer part.
_FOREST_SHARES = {0.1: 8, 0.3: 4, 0.5: 2, 0.7: 1, 0.9: 0.5}
# Options for how two forests divide that share.
_FOREST_SPLITS = np.array([[1, 0], [0.5, 0.5], [0, 1]])
# Neighbouring rows of a firm share most of their horizon, so several count as one observation.
_ROWS_PER_OBSERVATION = 6
# Changes are rare and noisy. So the forest tries many signals at a node, to find the few strong
# ones, and its leaves hold enough rows, and a large enough share of them, to estimate a rate.
_SIGNAL_SHARE, _LEAF_ROWS, _LEAF_SHARE = 0.3, 8, 0.001


@dataclass(eq=False, repr=False, kw_only=True)
class ChangeModel(SignalClassifier):
    """Predict whether a rating goes down, stays or goes up within a horizon.

    It sees the ratios, the current rating and its past, the other agencies' recent ratings, and
    the gap between the rating and the grade that the ratios deserve. Of a ratio without a sign, it
    also sees the trend. It blends logistic regression with forests, weighed on held-out firms.

    Parameters
    ----------
    firm, date, rating : str
        The columns that name the firm, and give the date and the rating in force on it.
    random_state : int, optional
        The seed.
    horizon : int, default=12
        Months ahead.
    agency : str or None, default="auto"
        The column that names the agency. By default it is found by its header or its values.
    scale : sequence, optional
        The grades of an internal scale, best first.
    n_estimators : int, default=200
        The number of trees.
    monotonic : "auto", dict or None, default="auto"
        The signs. With "auto", a worse value of a recognised ratio, in the row or in the firm's
        earlier ones, never makes a downgrade less likely or an upgrade more likely. A dict adjusts
        those signs: +1 if more is never worse, -1 if more is never better, and 0 to leave a column
        free. None has no such limits.

    Attributes
    ----------
    classes_ : ndarray
        Downgrade, none and upgrade, so `expected_class` is below 1 where a downgrade is the
        likelier move.
    agency_ : str or None
        The agency column in use.
    signs_ : dict
        The sign of each input that has one.

    Notes
    -----
    `explain` uses exact tree Shapley values for the forest, and integrated gradients from the
    average training row for the regression. The gap's part goes to the inputs that widen it.

    Examples
    --------
    >>> from creditrs.datasets import make_rating_panel
    >>> panel = make_rating_panel(40, 16)
    >>> ChangeModel("firm", "date", "rating").fit(panel).predict_proba(panel).shape[1]
    3
    """

    monotonic: Monotonic = "auto"

    def _fit_signs(self, rows: Rows) -> Signs | None:
        signs = Signs.fit(self.monotonic, self.schema_, rows.values)
        self.signs_ = signs.by_name(self.schema_)
        return signs if self.signs_ else None

    def _learn(self, rows: SignalRows) -> tuple[list[Any], np.ndarray]:
        forests, by_forests = zip(*_grow_forests(rows, self.n_estimators), strict=True)
        shares, leading, others = _choose_blend(rows, by_forests)
        regression = Odds.fit(rows.X, rows.changes, _prior(rows, leading, others))
        return [regression, *forests], shares


def _grow_forests(rows: SignalRows, trees: int) -> list[tuple[Forest, np.ndarray]]:
    """Grow one forest or, with signs, two of half the size. Each comes with its chances out of bag.

    Deep trees that must keep signs lose much of what the rating's past tells. So the second forest
    sees only the signals without a sign.
    """
    grow = partial(
        rows.grow_forest,
        split="curvature",
        alpha=1,
        max_features=_SIGNAL_SHARE,
        min_samples_leaf=max(_LEAF_ROWS, int(_LEAF_SHARE * len(rows.X))),
    )
    directions, half = rows.signals.directions, ceil(trees / 2)
    if not directions.any():
        return [grow(n_estimators=trees)]
    return [
        grow(n_estimators=half, ordinal=True, monotonic_cst=directions),
        grow(np.flatnonzero(directions == 0), n_estimators=half),
    ]


def _prior(rows: SignalRows, leading: float, others: float) -> SlopePrior:
    directions, first = rows.signals.directions, rows.signals.leading
    rest = np.where(directions[first:], _SIGNED_ROOM, 1) / max(1, len(directions) - first) ** 0.5
    return SlopePrior(np.r_[np.full(first, leading), others * rest], directions)


def _choose_blend(
    rows: SignalRows, by_forests: Sequence[np.ndarray]
) -> tuple[np.ndarray, float, float]:
    """Weigh the options on held-out firms: return each part's share, and the two deviations."""
    few = slice(_VALIDATION_ROWS)
    X, changes, folds = rows.X[few], rows.changes[few], rows.firms[few] % _FOLDS

    def of_actual(probabilities: np.ndarray) -> np.ndarray:
        """Give the chance of what happened. With one firm, nothing is held out to tell."""
        return probabilities[np.arange(len(changes)), changes] if folds.any() else np.ones(1)

    def by_regression(deviations: tuple[float, float]) -> np.ndarray:
        prior = _prior(rows, *deviations)
        return held_out(
            folds, lambda train, test: Odds.fit(X[train], changes[train], prior)(X[test])
        )

    forests = np.array([of_actual(by_forest[few]) for by_forest in by_forests])
    splits = _FOREST_SPLITS if len(forests) > 1 else np.ones((1, 1))
    regressions = {option: of_actual(by_regression(option)) for option in _DEVIATIONS}
    options, evidence, odds = [], [], []
    for share, split, deviations in product(_FOREST_SHARES, splits, _DEVIATIONS):
        chances = (1 - share) * regressions[deviations] + share * split @ forests
        options.append([1 - share, *share * split, *np.log(deviations)])
        evidence.append(np.nansum(np.log(chances)) / _ROWS_PER_OBSERVATION)
        odds.append(_FOREST_SHARES[share])
    *shares, leading, others = weigh(options, evidence, odds)
    return np.array(shares), np.exp(leading), np.exp(others)
