"""Charts of the inputs: which matter, how the result moves with them, and how they drift."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from creditrs.errors import InputError
from creditrs.models.profile import LARGE_PSI, MODERATE_PSI
from creditrs.report import wording
from creditrs.report.charts import canvas
from creditrs.report.charts.canvas import BLUE, GREY, INK, ORANGE, SKY, TEAL, chart, label, table_of
from creditrs.studies import diagnostics
from creditrs.studies.engine.result import StudyResult

_RISK_COLORS = {"business": TEAL, "financial": BLUE, "modifier": SKY, "other": GREY}
_RISE = "Rise in out-of-bag error when shuffled"
_SHARE = "Share of all contributions"


@chart
def importance(result: StudyResult, count: int = 20) -> Figure:
    """Draw the highest importance scores against those of refits on shuffled ratings."""
    table = table_of(result, "selection").head(count)
    nulls = table_of(result, "null_scores")[table["feature"]].to_numpy()
    figure, axes = canvas.listing(table["feature"], "Importance score", legend=True)
    lines, kept = np.arange(len(table)), table["null"].to_numpy(bool)
    low, high = np.percentile(nulls, [5, 95], axis=0)
    axes.hlines(lines, nulls.min(axis=0), nulls.max(axis=0), GREY, linewidth=0.7)
    axes.hlines(lines, low, high, "#c5ced8", linewidth=6, label="by chance")
    for rows, face, name in ((kept, BLUE, "passes"), (~kept, "white", "fails")):
        axes.scatter(table["score"][rows], lines[rows], 28, face, ec=BLUE, label=name, zorder=3)
    threshold = max(table_of(result, "selection")["score"].mean(), 0)
    axes.axvline(threshold, color=ORANGE, linestyle="--", linewidth=1, label="mean score")
    canvas.add_legend(figure, 4)
    return figure


@chart
def stability(result: StudyResult, count: int = 20) -> Figure:
    """Draw the share of folds in which each of the most important inputs was selected."""
    names = table_of(result, "selection")["feature"].head(count)
    table = table_of(result, "stability").set_index("feature").reindex(names)
    figure, axes = canvas.listing(names, "Share of folds that kept it", legend=True)
    lines = np.arange(len(table))
    axes.hlines(lines - 0.17, 0, table["null"], BLUE, linewidth=4.6, label="null test")
    axes.hlines(lines + 0.17, 0, table["permutation"], SKY, linewidth=4.6, label="permutation test")
    axes.set_xlim(0, 1.02)
    canvas.in_percent(axes.xaxis)
    canvas.add_legend(figure)
    return figure


@chart
def drivers(result: StudyResult, count: int = 15) -> Figure:
    """Draw the inputs that move the saved model's results most."""
    table = diagnostics.drivers(result).head(count)
    return _bars_by_risk(table["feature"], table["share"], table["risk"], _SHARE)


@chart
def categories(result: StudyResult) -> Figure:
    """Draw the importance of each category of ratios."""
    table = diagnostics.category_weights(result, "category")
    names = [f"{row.category} ({row.features})" for row in table.itertuples()]
    return _bars_by_risk(names, table["weight"], table["risk"], _weight_name(result))


@chart
def risks(result: StudyResult) -> Figure:
    """Draw the importance of business risk against financial risk."""
    table = diagnostics.category_weights(result, "risk")
    names = [f"{wording.RISKS[row.risk]} ({row.features})" for row in table.itertuples()]
    return _bars_by_risk(names, table["weight"], table["risk"], _weight_name(result), legend=False)


def _weight_name(result: StudyResult) -> str:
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
def response(result: StudyResult, features: list[Any] | None = None) -> Figure:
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
        axes.set_title(label(name, 26), color=INK, y=1)
        axes.set_xlim(-5, 105)
        axes.grid(axis="y")
    for spare in panels[len(curves) :]:
        spare.remove()
    if result.kind == "rating":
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
def drift(result: StudyResult, count: int = 12) -> Figure:
    """Draw the inputs that moved most between the training period and the test period."""
    table = diagnostics.drift(result).head(count)
    figure, axes = canvas.listing(table["feature"], "Population stability index")
    colors = table["drift"].map({"none": GREY, "moderate": SKY, "large": ORANGE})
    axes.barh(range(len(table)), table["psi"], 0.62, color=colors)
    for limit in (MODERATE_PSI, LARGE_PSI):
        axes.axvline(limit, color=INK, linestyle="--", linewidth=0.8)
    return figure
