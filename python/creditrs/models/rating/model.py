"""The recommended rating model."""

from collections.abc import Sequence
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from creditrs.errors import InputError
from creditrs.models.components.blend import weigh
from creditrs.models.components.folds import deal_firms
from creditrs.models.components.sampling import firm_weights, normal_scores, shuffled_firms, thinned
from creditrs.models.features.signs import Monotonic, read_choices
from creditrs.models.graded import Classes, GradeModel, Grades, HeldOut
from creditrs.models.notches import fit_link
from creditrs.models.ranges import held_out_centralities
from creditrs.models.rating.candidates import NAMES, Candidates, TrainingFirms
from creditrs.models.rows import Rows
from creditrs.parameters import check_count, draw_seed
from creditrs.threads import map_threads, one_blas_thread

MIN_FIRMS = 4
# More folds would learn from a little more of the firms each, and take longer in proportion.
FOLDS = 4
# Further folds are skipped once this many firms have been held out.
_ENOUGH_FIRMS = 1500
# A fold's trees only have to be weighed, for which this many, with larger steps, do as well.
_FOLD_TREES = 60
# The forest's possible shares of the score, and how likely each is before the data.
_FOREST_SHARES = np.linspace(0, 1, 6)
_FOREST_PRIOR = np.array([1, 2, 4, 3, 1, 0.5])
# A candidate with less of the blend is dropped, so that predictions need not compute it.
_LEAST_SHARE = 0.01


class RatingModel(GradeModel):
    """Predict a firm's rating class from its ratios, its sector and agency, and its earlier rows.

    One score blends curves of the ranked ratios, a radial kernel and boosted trees, and an
    ordered logit turns it into probabilities. The blend, the penalties, whether inputs are
    selected, the probabilities and the range all come from firms held out inside the training
    rows. `predict` gives the median class.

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
    training row. Two columns share the part of a ratio derived from them, by how unusual and how
    relevant each is. A row's parts are then multiplied by one positive number, so that they add up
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

    def __init__(
        self,
        firm: Any = None,
        date: Any = None,
        classes: Classes = 5,
        monotonic: Monotonic = "auto",
        random_state: int | None = None,
        *,
        scale: Sequence[Any] | None = None,
        n_estimators: int = 100,
    ) -> None:
        self.firm = firm
        self.date = date
        self.classes = classes
        self.monotonic = monotonic
        self.random_state = random_state
        self.scale = scale
        self.n_estimators = n_estimators

    @property
    def uses_history(self) -> bool:
        """Whether some firm had earlier rows in training, so that predictions look for them."""
        check_is_fitted(self)
        return self.scorer_.features.history

    @property
    def signs_(self) -> dict[Any, int]:
        """Each input that has a sign: +1 if more is never worse, -1 if more is never better."""
        check_is_fitted(self)
        if signs := self.scorer_.features.signs:
            return signs.by_name(self.schema_)
        # A model of release 0.1.0 keeps its signs in its parameter alone.
        choices = read_choices(self.monotonic, self.schema_).items()
        return {self.inputs_[j]: sign for j, sign in choices if isinstance(sign, int) and sign}

    def _fit(self, rows: Rows, grades: Grades) -> HeldOut:
        seed = draw_seed(self.random_state)
        check_count("n_estimators", self.n_estimators)
        rows, places = shuffled_firms(rows, grades.notches, seed)
        notches, classes = grades.notches[places], grades.classes[places]
        usable = thinned(rows.firms, notches >= 0)
        tests = _test_folds(rows.firms[usable])

        def fit_all() -> Candidates:
            return Candidates.fit(training, np.ones(len(usable), bool), self.n_estimators, seed)

        def score_unseen(test: np.ndarray) -> np.ndarray:
            trees = min(_FOLD_TREES, self.n_estimators)
            return Candidates.fit(training, ~test, trees, seed).scores(rows, usable[test])

        with one_blas_thread():
            training = TrainingFirms.of(self.schema_, self.monotonic, rows, usable, notches)
            fits = [fit_all, *(partial(score_unseen, test) for test in tests)]
            final, *tested = map_threads(lambda fit: fit(), fits)
            held = np.concatenate([usable[test] for test in tests])
            scores, weights = np.vstack(tested), firm_weights(rows.firms[held])
            shares = _blend(scores, normal_scores(notches[held], weights), weights)
            seen = np.isin(np.arange(grades.n_classes), grades.classes)
            self.link_, slope = fit_link(scores @ shares, classes[held], weights, seen)
            chances = self.link_.probabilities(slope * (scores @ shares))
            self.centralities_ = held_out_centralities(chances, classes[held], weights)
            self.scorer_ = final.blend(slope * shares)
        self.blend_ = {name: float(shares @ np.equal(NAMES, name)) for name in dict.fromkeys(NAMES)}
        chosen = self.scorer_.features.numbers[final.screening.sparse > 0]
        self.selected_ = [self.inputs_[j] for j in chosen]
        return HeldOut(places[held], chances, weights)

    def _of_wanted(self, rows: Rows, wanted: np.ndarray) -> np.ndarray:
        return self.link_.probabilities(self.scorer_(rows, wanted))

    def _probabilities(self, rows: Rows) -> np.ndarray:
        return self.link_.probabilities(self.scorer_(rows))

    def _split(self, rows: Rows) -> tuple[Any, np.ndarray]:
        return self.link_.rescale(*self.scorer_.attribute(rows))


def _test_folds(firms: np.ndarray) -> list[np.ndarray]:
    """Return a mask of the rows to hold out, for as many folds as validation needs."""
    n_firms = len(np.unique(firms))
    if n_firms < MIN_FIRMS:
        raise InputError(
            f"Only {n_firms} firms have a rating, and the model needs {MIN_FIRMS} to validate "
            "on. Add firms, or check the firm column."
        )
    folds = deal_firms(firms, FOLDS)
    needed = min(FOLDS, n_firms, ceil(FOLDS * _ENOUGH_FIRMS / n_firms))
    return [folds == fold for fold in range(needed)]


def _blend(scores: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weigh the candidates by their held-out `scores`.

    Each mix of one smooth candidate with some of the forest counts by its likelihood, as if every
    firm were one observation. Unlike taking the best, this does not chase chance differences.
    """
    smooth, forest = np.eye(len(NAMES))[:-1], np.eye(len(NAMES))[-1]
    mixes = np.vstack([(1 - share) * smooth + share * forest for share in _FOREST_SHARES])
    covariance = np.cov(scores.T, y, aweights=weights, ddof=0)
    variance = ((mixes @ covariance[:-1, :-1]) * mixes).sum(axis=1)
    explained = (mixes @ covariance[:-1, -1]).clip(0) ** 2 / (variance + 1e-12)
    evidence = -weights.sum() / 2 * np.log((1 - explained).clip(1e-9))
    shares = weigh(mixes, evidence, np.repeat(_FOREST_PRIOR, len(smooth)))
    shares[shares < _LEAST_SHARE] = 0
    return shares / shares.sum()
