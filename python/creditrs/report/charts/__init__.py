"""The report's charts. Each takes a `StudyResult` and returns a matplotlib `Figure`.

`split` and `model` default to the test on unseen firms and to the model that was saved.
"""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, ParamSpec

from creditrs.report.charts import accuracy, inputs, papers
from creditrs.report.charts.canvas import Drawing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

P = ParamSpec("P")


def _as_figure(draw: Callable[P, Drawing]) -> Callable[P, "Figure"]:
    @wraps(draw, assigned=("__name__", "__doc__"))
    def figure(*args: P.args, **kwargs: P.kwargs) -> "Figure":
        # matplotlib takes longer to import than a report takes to draw without it.
        from creditrs.report.charts.figure import Chart

        return Chart(draw(*args, **kwargs))

    return figure


calibration = _as_figure(accuracy.calibration)
confusion = _as_figure(accuracy.confusion)
errors = _as_figure(accuracy.errors)
groups = _as_figure(accuracy.groups)
migration = _as_figure(accuracy.migration)
models = _as_figure(accuracy.models)
roc = _as_figure(accuracy.roc)
categories = _as_figure(inputs.categories)
drift = _as_figure(inputs.drift)
drivers = _as_figure(inputs.drivers)
response = _as_figure(inputs.response)
risks = _as_figure(inputs.risks)
embedding = _as_figure(papers.embedding)
importance = _as_figure(papers.importance)
residual_variance = _as_figure(papers.residual_variance)
stability = _as_figure(papers.stability)
