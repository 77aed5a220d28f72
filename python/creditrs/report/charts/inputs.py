"""Charts of the inputs: which matter, how the result moves with them, and how they drift."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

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
    chart,
    label,
)
from creditrs.report.study import Study

_RISK_COLORS = {"business": TEAL, "financial": BLUE, "modifier": SKY, "other": GREY}
_RISE = "Rise in out-of-bag error when shuffled"
_SHARE = "Share of all contributions"


@chart
def drivers(result: Study, count: int = 15) -> Figure:
    """Draw the inputs that move the saved model's results most."""
    table = diagnostics.drivers(result).head(count)
    return _bars_by_risk(
        canvas.readable(result, table["feature"]), table["share"], table["risk"], _SHARE
    )


@chart
def categories(result: Study) -> Figure:
    """Draw the importance of each category of ratios."""
    table = diagnostics.category_weights(result, "category")
    names = [f"{row.category} ({row.features})" for row in table.itertuples()]
    return _bars_by_risk(names, table["weight"], table["risk"], _weight_name(result))


@chart
def risks(result: Study) -> Figure:
    """Draw the importance of business risk against financial risk."""
    table = diagnostics.category_weights(result, "risk")
    names = [f"{wording.RISKS[row.risk]} ({row.features})" for row in table.itertuples()]
    return _bars_by_risk(names, table["weight"], table["risk"], _weight_name(result), legend=False)


def _weight_name(result: Study) -> str:
    return _SHARE if result.category_importance is None else _RISE


def _bars_by_risk(
    names: Any, values: pd.Series, risk: pd.Series, xlabel: str, legend: bool = True
) -> Figure:
    legend = legend and risk.nunique() > 1
    figure, axes = canvas.listing(names, xlabel, legend)
    for name, color in _RISK_COLORS.items():
        if len(lines := np.flatnonzero(risk == name)):
            fill = color if risk.nunique() > 1 else BLUE
            axes.barh(lines, values.iloc[lines], 0.62, color=fill, label=name)
    canvas.in_percent(axes.xaxis)
    if legend:
        canvas.add_legend(figure, 4)
    return figure


@chart
def response(result: Study, features: list[Any] | None = None) -> Figure:
    """Draw how the saved model's result moves with each ratio, by default the six main ones."""
    table = diagnostics.response(result, features)
    if table.empty:
        raise InputError("The saved model uses no numeric input, so there is nothing to draw.")
    curves = list(table.groupby("feature", sort=False))
    n_rows = (len(curves) + 1) // 2
    figure = canvas.blank(0.25 + 1.4 * n_rows)
    panels = figure.subplots(n_rows, min(2, len(curves)), sharey=True, squeeze=False).ravel()
    for (name, curve), axes in zip(curves, panels, strict=False):
        axes.plot(curve["percentile"], curve["result"], color=BLUE, marker="o", markersize=3)
        ticks = curve.iloc[::3]
        axes.set_xticks(ticks["percentile"], map(wording.short, ticks["value"]))
        axes.set_title(label(canvas.readable(result, [name])[0], 26), color=INK, y=1)
        axes.set_xlim(-5, 105)
        axes.grid(axis="y")
    for spare in panels[len(curves) :]:
        spare.remove()
    if not result.contest.subject.is_share:
        best = int(table["result"].min())
        worst = max(int(np.ceil(table["result"].max())), best + 1)
        marks = range(best, min(worst + 1, len(result.classes)), (worst - best) // 5 + 1)
        panels[0].set_yticks(marks, [label(result.classes[mark], 14) for mark in marks])
        panels[0].set_ylim(worst + 0.05, best - 0.05)
    else:
        canvas.in_percent(panels[0].yaxis)
        panels[0].locator_params(axis="y", nbins=4)
        panels[0].set_ylim(0, 1.15 * table["result"].max() or 1)
    return figure


@chart
def drift(result: Study, count: int = 12) -> Figure:
    """Draw the inputs that moved most between the training period and the test period."""
    table = diagnostics.drift(result).head(count)
    figure, axes = canvas.listing(
        canvas.readable(result, table["feature"]), "Population stability index"
    )
    colors = table["drift"].map({"none": GREY, "moderate": SKY, "large": ORANGE})
    axes.barh(range(len(table)), table["psi"], 0.62, color=colors)
    for limit in (MODERATE_PSI, LARGE_PSI):
        axes.axvline(limit, color=INK, linestyle="--", linewidth=0.8)
    return figure
