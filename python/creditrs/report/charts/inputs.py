"""Charts of the inputs: which matter, how the result moves with them, and how they drift."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from creditrs.errors import InputError
from creditrs.models.profile import LARGE_PSI, MODERATE_PSI
from creditrs.report import diagnostics, wording
from creditrs.report.charts import canvas
from creditrs.report.charts.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    SKY,
    TEAL,
    WIDTH,
    Axis,
    Drawing,
    as_percent,
    bars,
    dots,
    guide,
    label,
    line,
)
from creditrs.report.study import Study

_RISK_COLORS = {"business": TEAL, "financial": BLUE, "modifier": SKY, "other": GREY}
_SHARE = "Share of all contributions"
_PANEL_HEIGHT = 100


def readable(result: Study, features: Iterable[object]) -> list[str]:
    """Name these inputs for readers."""
    names = diagnostics.labels(result)
    return [names.get(feature, str(feature)) for feature in features]


def drivers(result: Study, count: int = 15) -> Drawing:
    """Draw the inputs that move the saved model's results most."""
    table = diagnostics.drivers(result).head(count)
    return by_risk(readable(result, table["feature"]), table["share"], table["risk"], _SHARE)


def categories(result: Study) -> Drawing:
    """Draw how much each category of ratios moves the saved model's results."""
    return sets(diagnostics.category_weights(result, "category"), "weight", _SHARE)


def risks(result: Study) -> Drawing:
    """Draw how much business risk and financial risk move the saved model's results."""
    return sets(diagnostics.category_weights(result, "risk"), "weight", _SHARE)


def sets(table: pd.DataFrame, column: str, title: str) -> Drawing:
    """Draw one column of a table of categories, or of kinds of risk."""
    names = table["category"] if "category" in table else table["risk"].map(wording.RISKS)
    counted = [f"{name} ({count})" for name, count in zip(names, table["features"], strict=True)]
    return by_risk(counted, table[column], table["risk"], title)


def by_risk(names: list[str], values: pd.Series, risk: pd.Series, title: str) -> Drawing:
    """Draw a bar for each name, in the colour of its kind of risk if those differ."""
    marks = [
        bars(0, values.where(risk == name), color, name=name)
        for name, color in _RISK_COLORS.items()
        if (risk == name).any()
    ]
    axis = Axis(title, as_percent, start=min(values.min(), 0))
    return canvas.listing(names, marks if marks[1:] else [bars(0, values)], axis)


def response(result: Study, features: list[Any] | None = None) -> Drawing:
    """Draw how the saved model's result moves with each ratio, by default the six main ones."""
    table = diagnostics.response(result, features)
    if table.empty:
        raise InputError("The saved model uses no numeric input, so there is nothing to draw.")
    up = _result_axis(result, table["result"])
    curves = list(table.groupby("feature", sort=False))
    chart = Drawing(WIDTH, _PANEL_HEIGHT * ((len(curves) + 1) // 2))
    for place, (name, curve) in enumerate(curves):
        points = curve["percentile"], curve["result"]
        ticks = curve.set_index("percentile")["value"].iloc[::3].map(wording.short).to_dict()
        across = Axis(label(readable(result, [name])[0], 28), start=-5, end=105, ticks=ticks)
        marks = [line(*points), dots(*points, width=3.5)]
        panel = canvas.plot(marks, across, up, (WIDTH / 2, _PANEL_HEIGHT))
        chart.paste(panel, place % 2 * WIDTH / 2, place // 2 * _PANEL_HEIGHT)
    return chart


def _result_axis(result: Study, values: pd.Series) -> Axis:
    """Make an axis of probabilities, or of classes with the best at the top."""
    if result.contest.subject.is_share:
        return Axis(write=as_percent, start=0, end=1.15 * values.max() or 1)
    best = int(values.min())
    worst = max(int(np.ceil(values.max())), best + 1)
    shown = range(best, min(worst + 1, len(result.classes)), (worst - best) // 5 + 1)
    ticks = {position: label(result.classes[position], 14) for position in shown}
    return Axis(start=worst + 0.05, end=best - 0.05, ticks=ticks)


def drift(result: Study, count: int = 12) -> Drawing:
    """Draw the inputs that moved most between the training period and the test period."""
    table = diagnostics.drift(result).head(count)
    colors = table["drift"].map({"none": GREY, "moderate": SKY, "large": ORANGE})
    limits = [guide(limit, color=INK) for limit in (MODERATE_PSI, LARGE_PSI)]
    axis = Axis("Population stability index", start=0)
    marks = [bars(0, table["psi"], colors), *limits]
    return canvas.listing(readable(result, table["feature"]), marks, axis)
