"""The recommended model of rating changes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from creditrs.models.blending.search import weigh
from creditrs.models.change.odds import Odds
from creditrs.models.change.signal_model import SignalClassifier, SignalRows
from creditrs.models.change.signals import Signals
from creditrs.models.components.ordered_logit import SlopePrior
from creditrs.models.features.signs import Monotonic, Signs
from creditrs.models.rows import Rows
from creditrs.models.training import held_out
from creditrs.models.unlisted import ForListedAndUnlisted

# The blend is chosen on folds of this many rows, which settle its few numbers.
_FOLDS, _VALIDATION_ROWS = 4, 20_000
# Options for the prior deviation of a leading signal's slope, and of all other slopes together.
_DEVIATIONS = [(0.06, 0.06), (0.3, 0.1), (0.2, 0.5)]
# A signal stands out from the many weak ones if it alone foretells changes by this many standard
# errors. Its slope then has room for what it shows.
_STANDS_OUT = 3.0
# Shares are known to fall before a downgrade, but a few years of changes measure that poorly. So
# these signals' slopes are expected near this size, give or take the second number.
_FALLS = ("share_return", "share_return_3y", "drawdown_1y", "drawdown_3y")
_FALL_SLOPE, _FALL_DEVIATION = 0.25, 0.05
# Options for the forest's share, with their prior odds. With few changes to go by, the regression
# is the safer part.
_FOREST_SHARES = {0.1: 8, 0.3: 4, 0.5: 2, 0.7: 1, 0.9: 0.5}
# Neighbouring rows of a firm share most of their horizon, so several count as one observation.
_ROWS_PER_OBSERVATION = 6
# Changes are rare and noisy. So the forest tries many signals at a node, to find the few strong
# ones, and its leaves hold enough rows, and a large enough share of them, to estimate a rate.
_SIGNAL_SHARE, _LEAF_ROWS, _LEAF_SHARE = 0.3, 8, 0.001


@dataclass(eq=False, repr=False, kw_only=True)
class ChangeModel(ForListedAndUnlisted, SignalClassifier):
    """Predict whether a rating goes down, stays or goes up within a horizon.

    It sees the ratios and their trends, the current rating and its past, the other agencies' recent
    ratings, and the gap between the rating and the grade that the ratios deserve. It blends
    logistic regression with a forest, weighed on held-out firms.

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
        The signs. With "auto", a worse value of a recognised ratio in a row never makes that row's
        downgrade less likely, or its upgrade more likely. Earlier rows are free, so that a fall
        counts. A dict adjusts the signs: +1 if more is never worse, -1 if more is never better, and
        0 to leave a column free. None gives no signs.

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
        directions = rows.signals.directions
        forest, out_of_bag = rows.grow_forest(
            directions,
            n_estimators=self.n_estimators,
            split="curvature",
            alpha=1,
            max_features=_SIGNAL_SHARE,
            min_samples_leaf=max(_LEAF_ROWS, int(_LEAF_SHARE * len(rows.X))),
            ordinal=bool(directions.any()),
        )
        regress = partial(_regression, rows, self._falls(rows.signals))
        share, deviations = _choose_blend(rows, regress, out_of_bag)
        return [regress(deviations.tolist(), slice(None)), forest], np.array([1 - share, share])

    def _falls(self, signals: Signals) -> list[int]:
        """Find the signals that measure a fall of the share."""
        ratios = {at: self.input_ratios[source] for source, at in signals.own_values.items()}
        return [at for at, ratio in ratios.items() if ratio and ratio.name in _FALLS]


def _regression(
    rows: SignalRows, falls: list[int], deviations: Sequence[float], train: Any
) -> Odds:
    """Fit the odds on some rows. `deviations` are those of a leading signal, and of all others."""
    X, changes, signals = rows.X[train], rows.changes[train], rows.signals
    leading, others = deviations
    deviation = np.full(X.shape[1], others / max(1, X.shape[1] - signals.leading) ** 0.5)
    deviation[: signals.leading], deviation[falls] = leading, _FALL_DEVIATION
    mean = np.zeros(X.shape[1])
    mean[falls] = _FALL_SLOPE * signals.directions[falls]
    deviation = np.hypot(deviation, _clear_slopes(X, changes))
    return Odds.fit(X, changes, SlopePrior(deviation, signals.directions, mean))


def _clear_slopes(X: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """Estimate the size of each signal's slope when it is alone, less what chance could give."""
    moves = changes - changes.mean()
    information = max(moves @ moves, 1e-9)
    chance = _STANDS_OUT * (_ROWS_PER_OBSERVATION / information) ** 0.5
    return np.sqrt(((moves @ X / information) ** 2 - chance**2).clip(0))


def _choose_blend(
    rows: SignalRows, regress: Callable[[Sequence[float], Any], Odds], by_forest: np.ndarray
) -> tuple[float, np.ndarray]:
    """Weigh the options on held-out firms: return the forest's share, and the two deviations."""
    few = np.arange(min(_VALIDATION_ROWS, len(rows.X)))
    folds = rows.firms[few] % _FOLDS

    def of_actual(probabilities: np.ndarray) -> np.ndarray:
        """Give the chance of what happened. With one firm, nothing is held out to tell."""
        return probabilities[few, rows.changes[few]] if folds.any() else np.ones(1)

    def by_regression(deviations: Sequence[float]) -> np.ndarray:
        return held_out(
            folds, lambda train, test: regress(deviations, few[train])(rows.X[few[test]])
        )

    forest = of_actual(by_forest)
    regressions = {option: of_actual(by_regression(option)) for option in _DEVIATIONS}
    options, evidence, odds = [], [], []
    for share, deviations in product(_FOREST_SHARES, _DEVIATIONS):
        chances = (1 - share) * regressions[deviations] + share * forest
        options.append([share, *np.log(deviations)])
        evidence.append(np.nansum(np.log(chances)) / _ROWS_PER_OBSERVATION)
        odds.append(_FOREST_SHARES[share])
    chosen = weigh(options, evidence, odds)
    return chosen[0], np.exp(chosen[1:])
