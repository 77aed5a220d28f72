"""`ScorecardModel`, and the two kinds of model that it becomes when it is fitted."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from creditrs.credit.agencies import names_agencies
from creditrs.credit.scales import parse_ratings
from creditrs.errors import InputError
from creditrs.models.base import CreditModel, fit_together
from creditrs.models.components.ordered_logit import SlopePrior, expit, fit_logistic
from creditrs.models.distress.base import DistressClassifier
from creditrs.models.features.signs import Monotonic, Signs
from creditrs.models.graded import Classes, GradeModel, HeldOut
from creditrs.models.notches import fit_link
from creditrs.models.ranges import held_out_centralities
from creditrs.models.rows import Rows
from creditrs.models.scorecard.candidates import RatioCandidate, TextCandidate
from creditrs.models.scorecard.card import POINTS_A_LOG_ODDS, Card
from creditrs.models.scorecard.selection import Candidate, Design, Selection
from creditrs.models.scorer import Scorer
from creditrs.models.training import Training, firm_weights, held_out, normal_scores, thinned
from creditrs.reading.codes import as_series

# The card is chosen again on so many folds of firms, to learn how far to trust its points.
_FOLDS = 3
# A few dozen weights are settled by so many rows.
_ENOUGH_ROWS = 12_000
# The log-odds of distress vary about this many times as much as a target with a deviation of 1.
_LOG_ODDS_SPREAD = 2.0
# These are models of several ratios themselves, which would hide those from a committee.
_SCORES = ("altman_z", "zmijewski")


@dataclass(eq=False, repr=False)
class ScorecardModel(CreditModel):
    """A page of points that a committee can approve, for ratings or for distress.

    The page has the sector, the agency if there are several, and up to ten ratios of one period.
    Each ratio has a broken line from its value to whole points, which runs one way only. The page
    takes no two near copies or sizes, and covers size, leverage, cover, profit and liquidity where
    the data supports them. A missing ratio gets no points, unless it needs a share price. Twenty
    more points halve the odds of distress, or of any grade or worse.

    `fit` makes it a model of distress if the target has two values that are no ratings. It then
    has the methods of `DistressModel`, and otherwise those of `RatingModel`.

    Parameters
    ----------
    firm, date : str, optional
        The columns that name the firm and give the date. A score depends on its own row alone.
    classes, scale
        As in `RatingModel`.
    monotonic : "auto", dict or None, default="auto"
        As in `RatingModel`. A ratio without a sign runs the way that it does by itself in training.
    random_state : int, optional
        The seed.
    base_rate, cost_ratio
        As in `DistressModel`.
    exclude : sequence of str
        Inputs that stay off the page.

    Attributes
    ----------
    table_ : DataFrame
        The page: ``input, value, points``. Points run straight between the values listed.

    Examples
    --------
    >>> from creditrs.datasets import make_rating_panel
    >>> panel = make_rating_panel(60, 8)
    >>> model = ScorecardModel("firm", "date", random_state=0).fit(panel, panel["rating"])
    >>> model.table_.columns.tolist()
    ['input', 'value', 'points']
    """

    firm: Any = None
    date: Any = None
    classes: Classes = 5
    monotonic: Monotonic = "auto"
    random_state: Any = None
    _: KW_ONLY
    scale: Sequence[Any] | None = None
    base_rate: float | None = None
    cost_ratio: float | str = 1.0
    exclude: Sequence[Any] = ()

    def fit(self, frame: Any, target: Any) -> Self:
        """Learn from a table, and each row's rating or a value that is true for distress."""
        distinct = as_series(target).dropna().drop_duplicates()
        is_distress = len(distinct) <= 2 and self.scale is None and not _are_ratings(distinct)
        for learned in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, learned)
        # Scoring, memos and validation go by a model's family, which only the target tells.
        self.__class__ = cast(type[Self], DistressScorecard if is_distress else RatingScorecard)
        fit_together([self], frame, target)
        return self

    @property
    def card(self) -> Card:
        """The fitted page."""
        self.check_fitted()
        return cast(Card, self.scorer_.parts[0])

    @property
    def table_(self) -> pd.DataFrame:
        """The page: ``input, value, points``."""
        return self.card.table(self.inputs_)

    @property
    def used_inputs(self) -> list[Any]:
        """The inputs that are on the page."""
        return [self.inputs_[entry.column] for entry in self.card.entries]

    @property
    def signs_(self) -> dict[Any, int]:
        """Each ratio on the page: +1 if more is never worse, -1 if more is never better."""
        lines = self.card.lines
        return {self.inputs_[line.column]: -1 if line.points[0] else 1 for line in lines}

    def _scores_by_total(self) -> np.ndarray:
        """Return the score of each total of points from 0, which is higher for a worse credit."""
        return self.scorer_.bias - self.scorer_.weights[0] * np.arange(self.card.most + 1)

    def summarise(self, rows: Rows, probabilities: np.ndarray, *coverage: float) -> pd.DataFrame:
        """Lay out the `probabilities` of `rows` as the model's family does, after the points."""
        table = super().summarise(rows, probabilities, *coverage)
        table.insert(0, "points", self.card.points(rows.values).sum(axis=1).astype(int))
        return table

    def _design(self, values: np.ndarray, target: np.ndarray, weights: np.ndarray) -> Design:
        candidates = list(self._candidates(values, target, weights))
        if not any(isinstance(each, RatioCandidate) for each in candidates):
            raise InputError("A scorecard needs a ratio whose values differ. Add such a column.")
        return Design.of(candidates, values)

    def _candidates(
        self, values: np.ndarray, target: np.ndarray, weights: np.ndarray
    ) -> Iterator[Candidate]:
        schema = self.schema_
        signs = Signs.fit(self.monotonic, schema, values)
        ratios = self.input_ratios
        # A return on equity rises with debt, which one line cannot tell from a rise in profit.
        unfit = {*signs.on_equity, *signs.ignored}
        turning = {*signs.negative_worst, *signs.ambiguous[0]}
        for j, (name, levels) in enumerate(zip(schema.names, schema.levels, strict=True)):
            if name in self.exclude or j in unfit or getattr(ratios[j], "name", "") in _SCORES:
                continue
            if levels is not None:
                yield TextCandidate(j, levels, names_agencies(name, *levels))
                continue
            direction = int(signs.directions[j]) or _own_direction(values[:, j], target, weights)
            facts = ratios[j], direction, j in turning
            if candidate := RatioCandidate.of(j, values[:, j], weights, *facts):
                yield candidate


class RatingScorecard(ScorecardModel, GradeModel):
    """A `ScorecardModel` of ratings."""

    def chances_by_total(self) -> np.ndarray:
        """Return the chance of each notch, in one row for each total of points from 0."""
        return self.split_classes(self.link_.probabilities(self._scores_by_total()))

    def _fit_classes(self, training: Training) -> HeldOut:
        seen = np.isin(np.arange(len(self.classes_)), training.classes)
        training, places = training.once("shuffled", training.shuffled)
        usable = thinned(training.rows.firms, training.notches >= 0)[:_ENOUGH_ROWS]
        values, firms = training.rows.values[usable], training.rows.firms[usable]
        classes, weights = training.classes[usable], firm_weights(firms)
        quality = -normal_scores(training.notches[usable], weights)
        design = self._design(values, quality, weights)

        def select(rows: np.ndarray) -> Selection:
            return Selection(design, rows, quality, weights).choose()

        risks = -held_out(firms % _FOLDS, lambda train, test: select(train).scores(test))
        self.link_, slope = fit_link(np.nan_to_num(risks), classes, weights, seen)
        points = select(np.ones(len(usable), bool)).weights * slope * POINTS_A_LOG_ODDS
        card = design.card(points, values, weights)
        # The link expects a score of 0 for the usual firm.
        bias = float(card.usual.sum() / POINTS_A_LOG_ODDS)
        self.scorer_ = Scorer.of(None, card, 1 / POINTS_A_LOG_ODDS, bias)
        chances = self.link_.probabilities(slope * np.nan_to_num(risks))
        self.centralities_ = held_out_centralities(chances, classes, weights)
        return HeldOut(places[usable], chances, weights)

    def _fit(self, training: Training) -> None:
        # The page itself charges for gaps, so that the points alone settle the grade.
        self._needs_ranges = False
        super()._fit(training)


class DistressScorecard(ScorecardModel, DistressClassifier):
    """A `ScorecardModel` of distress."""

    def chances_by_total(self) -> np.ndarray:
        """Return the chance of distress for each total of points from 0."""
        return expit(self._scores_by_total() + self.shift_)

    def _fit_scorer(self, training: Training) -> Scorer:
        drawn, shift = training.sample(_ENOUGH_ROWS)
        values, events = training.rows.values[drawn], training.events[drawn]
        # Both classes count alike in placing knots and choosing ratios, each as the rarer one does.
        counts = np.bincount(events)
        weights = training.row_weight * (counts.min() / counts)[events.astype(int)]
        quality = np.where(events, -1.0, 1.0)
        design = self._design(values, quality, weights)
        chosen = Selection(design, np.ones(len(drawn), bool), quality, weights).choose().chosen

        used = np.isin(design.owners, chosen)
        prior = SlopePrior(_LOG_ODDS_SPREAD * design.deviations[used], design.signs[used])
        health = fit_logistic(design.columns[:, used], ~events, prior, training.row_weight)
        points = np.zeros(len(used))
        points[used] = health.weights * POINTS_A_LOG_ODDS
        card = design.card(points, values, np.ones(len(drawn)))
        usual_risk = -health(design.columns[:, used]).mean() + shift
        bias = float(usual_risk + card.usual.sum() / POINTS_A_LOG_ODDS)
        return Scorer.of(None, card, 1 / POINTS_A_LOG_ODDS, bias)


def _are_ratings(values: pd.Series) -> bool:
    return bool(parse_ratings(values.astype(str))["rating"].notna().all())


def _own_direction(values: np.ndarray, quality: np.ndarray, weights: np.ndarray) -> int:
    """Return +1 if credit quality rises with a ratio's rank, and else -1."""
    ranks = pd.Series(values).rank(pct=True)
    return 1 if (weights * quality) @ (ranks - ranks.mean()).fillna(0) >= 0 else -1
