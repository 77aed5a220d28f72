"""The report's charts. Each takes a `StudyResult` and returns a matplotlib `Figure`.

`split` and `model` default to the test on unseen firms and to the model that was saved.
"""

from creditrs.report.charts.accuracy import (
    calibration,
    confusion,
    errors,
    groups,
    models,
    roc,
)
from creditrs.report.charts.inputs import categories, drift, drivers, response, risks
from creditrs.report.charts.isomap import embedding, residual_variance
from creditrs.report.charts.moves import migration
from creditrs.report.charts.selection import importance, stability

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
