"""The plain challengers of the distress study. Neither has signs."""

import numpy as np

from creditrs.estimators.growth import Growth
from creditrs.models.components.curves import Curves
from creditrs.models.components.ordered_logit import SlopePrior, fit_logistic
from creditrs.models.components.trees import Forest, ForestOdds, forest_log_odds
from creditrs.models.distress.base import DistressClassifier, calibrate
from creditrs.models.distress.embedding import embed
from creditrs.models.features.encoder import Features
from creditrs.models.scorer import Scorer
from creditrs.models.training import Training

_TREES, _QUICK_TREES = 200, 100
# Beyond so many rows, further healthy ones only deepen the trees.
_ROWS, _QUICK_ROWS = 20_000, 6000


class LogisticDistressModel(DistressClassifier):
    """Logistic regression on percentile ranks, levels and gaps."""

    def _fit_scorer(self, training: Training) -> Scorer:
        features, space, X, _ = embed(training)
        line = fit_logistic(X, training.events, SlopePrior(space.stretch))
        return Scorer.of(features, Curves.straight(line, space.centre))


class ForestDistressModel(DistressClassifier):
    """The curvature forest, calibrated out of bag."""

    def _fit_scorer(self, training: Training) -> Scorer:
        training, offset = training.at_most(_QUICK_ROWS if self.quick else _ROWS)
        features = Features.plain(self.schema_, ranking=None, gap_score=np.nan)
        forest, out_of_bag = Forest.grow(
            features.of_rows(training.rows),
            training.events,
            training.rows.firms,
            np.array([0.0, 1.0]),
            Growth(_QUICK_TREES if self.quick else _TREES, training.seed),
        )
        slope, bias = calibrate(forest_log_odds(out_of_bag), training.events)
        return Scorer.of(features, ForestOdds(forest), slope, bias + offset)
