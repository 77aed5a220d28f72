"""The recommended rating model."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from math import ceil
from typing import Any

import numpy as np

from creditrs.errors import InputError
from creditrs.models.blending.candidates import SMOOTH, SMOOTH_NAMES, TREND, Candidates, Design
from creditrs.models.blending.search import BlendSearch, blend_shares
from creditrs.models.components.trees import BoosterSettings, Forest
from creditrs.models.features.encoder import CURRENT, LASTING, Features
from creditrs.models.features.screening import Screener
from creditrs.models.features.signs import Monotonic, Signs, read_choices
from creditrs.models.graded import Classes, GradeModel, HeldOut
from creditrs.models.notches import fit_link
from creditrs.models.ranges import held_out_centralities
from creditrs.models.rows import Rows
from creditrs.models.training import Training, firm_weights, normal_scores, thinned
from creditrs.models.unlisted import ForListedAndUnlisted
from creditrs.parameters import check_count

MIN_FIRMS = 4
# More folds would learn from a little more of the firms each, and take longer in proportion.
FOLDS = 3
# Further folds are skipped once this many firms have been held out.
_ENOUGH_FIRMS = 1500
# A fold's trees only have to be weighed, for which this many, with larger steps, do as well.
_FOLD_TREES = 25
# The kernel's landmarks if it sees every feature, and a fold's. More are slower and no better.
_LANDMARKS, _FOLD_LANDMARKS = 400, 150
# The odds, before the data, that the trees have none of the score, a fifth of it, and so on.
_TREE_ODDS = np.array([1, 2, 4, 3, 1, 0.5])

# The trees learn what is left after this share of a straight trend, which they draw badly.
_TREND_SHARE = 0.35
# The trees' steps add up to this, and none is larger than the second. More would fit chance.
_TOTAL_STEPS, _LARGEST_STEP = 7, 0.3
# A tree's leaves, the rows in each unless the table is tiny, and the cuts that a feature offers.
_LEAVES, _LEAF_ROWS, _BINS = 12, 20, 31
# A leaf's step is shrunk as if it held this many more firms with nothing to learn.
_LEAF_PENALTY = 5.0
# A tree sees this share of the features, which makes the trees differ.
_TREE_SHARE = 0.18


@dataclass(eq=False, repr=False)
class RatingModel(ForListedAndUnlisted, GradeModel):
    """Predict a firm's rating class from its ratios, its sector and agency, and its earlier rows.

    One score blends curves of the ranked ratios, boosted trees and, where few ratios have signs, a
    radial kernel. An ordered logit turns it into probabilities. The blend, the probabilities and
    the range all come from firms held out inside the training rows. `predict` gives the median
    class of every row; `score_table` adds the floor for weak firms, and "not rated".

    Parameters
    ----------
    firm, date : str, optional
        The columns that name the firm and give the date. Without `firm`, each row is its own firm.
        With both, a prediction also uses the firm's strictly earlier rows in the table passed.
    classes : int, "bands", "notches" or list, default=5
        A number of balanced classes, the five letter bands, every notch, or the worst rating of
        each class.
    monotonic : "auto", dict or None, default="auto"
        The inputs' signs: +1 if more is never worse, and -1 if more is never better. They hold for
        the chance of every grade or better, in the row itself and in the firm's later rows. "auto"
        gives each known ratio its usual sign, and makes sure that a gap is never a merit. A dict
        adjusts those signs, 0 freeing a column, or names the ratio that a column holds. None leaves
        everything to the data.
    random_state : int, optional
        The seed.
    scale : sequence, optional
        The grades of an internal scale, best first.
    n_estimators : int, default=100
        The number of trees.

    Attributes
    ----------
    classes_ : ndarray
        The labels of the classes, best first.
    inputs_ : list
        The input columns: all others, except dates and text that only tells firms apart.
    blend_ : dict
        The shares of the score that validation gave to the smooth model on ``all`` inputs, the one
        on ``selected`` inputs, the nearly ``linear`` one, and the ``forest``.
    selected_ : list
        The numeric inputs of the ``selected`` model.

    Notes
    -----
    `explain` splits the score by exact tree Shapley values for the forest, exact Shapley values
    for the curves, and integrated gradients for the kernel, the last two against the average
    training row. Two columns share the part of a ratio derived from them, by how unusual
    each is. A row's parts are then multiplied by one positive number, so that they add up
    to `expected_class`.

    Examples
    --------
    >>> from creditrs.datasets import make_rating_panel
    >>> panel = make_rating_panel(60, 8)
    >>> model = RatingModel("firm", "date", "bands", random_state=0)
    >>> model.fit(panel.drop(columns="rating"), panel["rating"]).classes_.tolist()
    ['AAA-AA', 'A', 'BBB', 'BB', 'B-D']
    >>> model.signs_["debt_at"]
    -1
    """

    firm: Any = None
    date: Any = None
    classes: Classes = 5
    monotonic: Monotonic = "auto"
    random_state: int | None = None
    _: KW_ONLY
    scale: Sequence[Any] | None = None
    n_estimators: int = 100

    @property
    def signs_(self) -> dict[Any, int]:
        """Each input that has a sign: +1 if more is never worse, -1 if more is never better."""
        self.check_fitted()
        if signs := getattr(self.scorer_.features, "signs", None):
            return signs.by_name(self.schema_)
        # A model of release 0.1.0 keeps its signs in its parameter alone.
        choices = read_choices(self.monotonic, self.schema_).items()
        return {self.inputs_[j]: sign for j, sign in choices if isinstance(sign, int) and sign}

    def _doubt(self, rows: Rows) -> np.ndarray:
        own, unlisted = super()._doubt(rows), self.unlisted_
        if unlisted is None:
            return own
        return np.where(unlisted.among(rows), unlisted.model._doubt(rows), own)

    def _fit_classes(self, training: Training) -> HeldOut:
        check_count("n_estimators", self.n_estimators)
        seen = np.isin(np.arange(len(self.classes_)), training.classes)
        training, places = training.once("shuffled", training.shuffled)
        rows, schema = training.rows, self.schema_
        usable = thinned(rows.firms, training.notches >= 0)
        tests, rated = _test_folds(rows.firms[usable]), rows.take(usable)
        signs = None if self.monotonic is None else Signs.fit(self.monotonic, schema, rated.values)
        history = bool(rows.timeline.depth[usable].any())
        plain = Features.fit(schema, rated, schema.numeric | schema.graded, history, signs)
        search = _RatingSearch(
            training, usable, Screener.of(plain, rows, usable), self.n_estimators
        )
        blend = search.run(tests)

        classes, weights = training.classes[blend.held], firm_weights(rows.firms[blend.held])
        self.link_, slope = fit_link(blend.scores, classes, weights, seen)
        self.scorer_ = blend.candidates.blend(slope * blend.shares, 0.0)
        chances = self.link_.probabilities(slope * blend.scores)
        self.centralities_ = held_out_centralities(chances, classes, weights)
        self.blend_ = search.by_name(blend.shares)
        chosen = blend.screening.features.numbers[blend.screening.sparse > 0]
        self.selected_ = [self.inputs_[j] for j in chosen]
        return HeldOut(places[blend.held], chances, weights)


@dataclass(frozen=True)
class _RatingSearch(BlendSearch):
    """Fits the notches' normal scores by squared error, with so many `trees`."""

    trees: int
    tree_names = ("forest",)

    def linear_target(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights = firm_weights(self.training.rows.firms[rows])
        return normal_scores(self.training.notches[rows], weights), weights

    def fit(self, design: Design, rows: np.ndarray, is_final: bool) -> Candidates:
        y, weights = self.linear_target(rows)
        landmarks = (_LANDMARKS if is_final else _FOLD_LANDMARKS) if self.mostly_free else 0
        smooth = design.regress(y, weights, [*SMOOTH.values(), TREND], landmarks)
        candidates = smooth.scaled(np.r_[np.ones(len(SMOOTH_NAMES)), _TREND_SHARE])
        features, curves = design.features, candidates.curves
        # The typical level says nearly all that the current one and the mean so far do.
        columns = np.flatnonzero(features.allowed & ~np.isin(features.kinds, [CURRENT, LASTING]))
        if not len(columns):
            return candidates
        residual = y - curves.terms.sums(design.X, curves.weights[:, -1]) - curves.bias[-1]
        settings = self._booster(len(rows), len(columns), is_final)
        forest = Forest.boost(design.X, (residual, weights), features.risk_signs, settings, columns)
        return replace(candidates, trees={len(SMOOTH_NAMES): forest})

    def choose(self, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        # Every firm counts as one observation.
        y, weights = self.linear_target(rows)
        return blend_shares(scores, y, weights, weights.sum(), _TREE_ODDS, np.ones((1, 1)))

    def _booster(self, n_rows: int, n_columns: int, is_final: bool) -> BoosterSettings:
        rounds = self.trees if is_final else min(_FOLD_TREES, self.trees)
        seen = ceil(_TREE_SHARE * n_columns)
        return BoosterSettings(
            rounds=rounds,
            learning_rate=min(_LARGEST_STEP, _TOTAL_STEPS / rounds),
            max_leaves=_LEAVES,
            min_leaf=min(_LEAF_ROWS, 1 + n_rows // _LEAVES),
            l2=_LEAF_PENALTY,
            bins=_BINS,
            tree_columns=seen,
            node_columns=seen,
            seed=self.training.seed,
        )


def _test_folds(firms: np.ndarray) -> list[np.ndarray]:
    """Return a mask of the rows to hold out, for as many folds as validation needs."""
    n_firms = len(np.unique(firms))
    if n_firms < MIN_FIRMS:
        raise InputError(
            f"Only {n_firms} firms have a rating, and the model needs {MIN_FIRMS} to validate "
            "on. Add firms, or check the firm column."
        )
    needed = min(FOLDS, n_firms, ceil(FOLDS * _ENOUGH_FIRMS / n_firms))
    return [firms % FOLDS == fold for fold in range(needed)]
