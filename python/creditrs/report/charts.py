"""The report's charts. Each takes a `StudyResult` and returns a matplotlib `Figure`.

`split` and `model` default to the test on unseen firms and to the model that was saved.
"""

from creditrs.studies.distress.charts import embedding, residual_variance
from creditrs.studies.presentation.accuracy_charts import (
    calibration,
    confusion,
    errors,
    groups,
    models,
    roc,
)
from creditrs.studies.presentation.input_charts import categories, drift, drivers, response, risks
from creditrs.studies.presentation.move_charts import migration
from creditrs.studies.rating.charts import importance, stability

__all__ = [
    "calibration",
    "categories",
    "confusion",
    "drift",
    "drivers",
    "embedding",
    "errors",
    "groups",
    "importance",
    "migration",
    "models",
    "residual_variance",
    "response",
    "risks",
    "roc",
    "stability",
]
