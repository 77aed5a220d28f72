"""The plain challengers of the distress study. Neither has signs."""

from creditrs.models.distress.base import DistressClassifier
from creditrs.models.distress.blend import Blend, calibrate
from creditrs.models.distress.linear import LinearPart
from creditrs.models.distress.rows import DistressRows
from creditrs.models.distress.trees import ForestPart, TreeInputs

_TREES, _QUICK_TREES = 500, 100


class LogisticDistressModel(DistressClassifier):
    """Logistic regression on percentile ranks."""

    def _fit_blend(self, rows: DistressRows) -> Blend:
        return Blend({"logistic": LinearPart.fit(rows, row_weight=1.0)}, {"logistic": 1.0}, 0.0)


class ForestDistressModel(DistressClassifier):
    """The curvature forest, calibrated out of bag."""

    def _fit_blend(self, rows: DistressRows) -> Blend:
        inputs = TreeInputs.fit(rows, pairing=None)
        trees = _QUICK_TREES if self.quick else _TREES
        part, scores = ForestPart.fit(rows, inputs, inputs(rows.values), trees)
        slope, bias = calibrate(scores, rows.distressed)
        return Blend({"forest": part}, {"forest": slope}, bias)
