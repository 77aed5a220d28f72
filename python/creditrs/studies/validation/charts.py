"""The charts of a validation."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from creditrs.report.charts import canvas
from creditrs.report.charts.canvas import BLUE, GREY, ORANGE, SERIES, chart
from creditrs.studies.validation.view import View, views

__all__ = ["bias", "calibration", "cap", "moves", "pairs", "views", "years"]


@chart
def cap(models: list[View]) -> Figure:
    """Draw the share of defaults that each model finds among its riskiest rows."""
    event, rate = models[0].event, models[0].metric("default_rate").value
    figure, axes = canvas.plot("Rows, from the riskiest", f"{event}s found".capitalize())
    axes.plot([0, rate, 1], [0, 1, 1], color=GREY, linewidth=1, label="perfect")
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle="--", label="chance")
    for number, view in enumerate(models):
        curve, color = view.table("cap"), SERIES[number % len(SERIES)]
        (line,) = axes.plot(curve["rows"], curve["defaults"], color=color)
        # A label that starts with an underscore would be left out of the legend.
        line.set_label(f" {canvas.label(view.name, 20)}")
    canvas.in_percent(axes.xaxis, axes.yaxis)
    canvas.add_legend(figure)
    return figure


@chart
def calibration(view: View) -> Figure:
    """Draw each grade's default rate with its interval, beside its PD."""
    grades = view.table("grades")
    figure, axes = canvas.listing(grades["grade"], f"{view.event} rate".capitalize(), legend=True)
    lines, seen = np.arange(len(grades)), grades["default_rate"].where(grades["defaults"] > 0)
    shown = pd.concat([seen, grades["mean_pd"], grades["high"]])
    floor = shown[shown > 0].min() / 2
    axes.hlines(lines, grades["low"].clip(lower=floor), grades["high"], color=BLUE, linewidth=1)
    axes.plot(seen, lines, "o", color=BLUE, label="observed")
    if grades["mean_pd"].notna().any():
        axes.plot(grades["mean_pd"].clip(lower=floor), lines, "D", color=ORANGE, label="PD")
    axes.set(xscale="log", xlim=(floor, min(1.0, 1.5 * shown.max())))
    canvas.in_percent_on_log_scale(axes.xaxis)
    canvas.add_legend(figure)
    return figure


@chart
def bias(groups: pd.DataFrame, name: str) -> Figure:
    """Draw each grade's or sector's mean gap to the ratings, with its interval."""
    figure, axes = canvas.listing(
        groups[name], "Notches: too kind to the left, too harsh to the right"
    )
    lines, reach = np.arange(len(groups)), groups["bias"].abs().max() + 1.5
    axes.axvline(0, color=GREY, linewidth=1)
    axes.hlines(lines, groups["low"], groups["high"], color=BLUE, linewidth=1)
    axes.plot(groups["bias"], lines, "o", color=BLUE)
    axes.set_xlim(-reach, reach)
    return figure


@chart
def pairs(view: View) -> Figure:
    """Draw how many rows of each actual rating got each grade."""
    counts = view.table("pairs").pivot_table("rows", "actual", "grade", fill_value=0, observed=True)
    counts = counts.rename(index=str, columns=str).reindex(columns=view.table("grades")["grade"])
    return _counts(counts, "The model's grade", "Actual rating")


@chart
def moves(view: View) -> Figure:
    """Draw how many firms went from each grade to each in a year."""
    grades = view.table("grades")["grade"]
    counts = view.table("moves").pivot_table("firms", "from", "to", fill_value=0)
    starts = grades[grades.isin(counts.index)]
    return _counts(counts.reindex(starts, columns=grades, fill_value=0), "A year later", "Grade")


@chart
def years(view: View, metric: str, title: str, beside: str | None = None) -> Figure:
    """Draw a metric and its interval year by year, and perhaps the PD `beside` it."""
    figure, axes = canvas.plot("Year", title, height=2.8)
    periods = view.table("years")["year"].unique()
    value, low, high, _ = np.transpose([view.metric(metric, str(year)) for year in periods])
    axes.vlines(periods, low, high, color=BLUE, linewidth=1)
    axes.plot(periods, value, "o-", color=BLUE, label="observed")
    if beside is not None:
        canvas.in_percent(axes.yaxis)
        if view.metric(beside).known:
            expected = [view.metric(beside, str(year)).value for year in periods]
            axes.plot(periods, expected, "D-", color=ORANGE, label="PD")
            axes.set_ylim(0, 1.05 * max(np.nanmax(high), *expected))
            canvas.add_legend(figure)
    axes.locator_params(axis="x", integer=True, nbins=8)
    return figure


def _counts(counts: pd.DataFrame, across: str, down: str) -> Figure:
    cells = np.char.mod("%d", counts.to_numpy(int))
    return canvas.matrix(counts.div(counts.sum(axis=1), axis=0), cells, across, down)
