"""The charts of a validation."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from creditrs.report.charts import canvas
from creditrs.report.charts.canvas import BLUE, GREY, ORANGE, SERIES, chart
from creditrs.report.study import Study

Tables = dict[str, pd.DataFrame]


def models(result: Study) -> dict[str, Tables]:
    """Return each model's rows of the tables that have any."""
    found: dict[str, Tables] = {name: {} for name in result.settings["models"]}
    for title, table in result.details.items():
        for name, tables in found.items():
            if len(own := table[table["model"] == name] if "model" in table else table):
                tables[title] = own
    return found


@chart
def cap(models: dict[str, Tables], event: str) -> Figure:
    """Draw the share of defaults that each model finds among its riskiest rows."""
    grades = next(iter(models.values()))["grades"]
    rate = grades["defaults"].sum() / grades["rows"].sum()
    figure, axes = canvas.plot("Rows, from the riskiest", f"{event}s found".capitalize())
    axes.plot([0, rate, 1], [0, 1, 1], color=GREY, linewidth=1, label="perfect")
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle="--", label="chance")
    for number, (name, tables) in enumerate(models.items()):
        curve, color = tables["cap"], SERIES[number % len(SERIES)]
        (line,) = axes.plot(curve["rows"], curve["defaults"], color=color)
        # A label that starts with an underscore would be left out of the legend.
        line.set_label(f" {canvas.label(name, 20)}")
    canvas.in_percent(axes.xaxis, axes.yaxis)
    canvas.add_legend(figure)
    return figure


@chart
def calibration(grades: pd.DataFrame, event: str) -> Figure:
    """Draw each grade's default rate with its interval, beside its PD."""
    figure, axes = canvas.listing(grades["grade"], f"{event} rate".capitalize(), legend=True)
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
def pairs(tables: Tables) -> Figure:
    """Draw how many rows of each actual rating got each grade."""
    counts = tables["pairs"].pivot_table("rows", "actual", "grade", fill_value=0, observed=True)
    counts = counts.rename(index=str, columns=str).reindex(columns=tables["grades"]["grade"])
    return _counts(counts, "The model's grade", "Actual rating")


@chart
def moves(tables: Tables) -> Figure:
    """Draw how many firms went from each grade to each in a year."""
    grades = tables["grades"]["grade"]
    counts = tables["moves"].pivot_table("firms", "from", "to", fill_value=0)
    starts = grades[grades.isin(counts.index)]
    return _counts(counts.reindex(starts, columns=grades, fill_value=0), "A year later", "Grade")


@chart
def years(table: pd.DataFrame, value: str, title: str) -> Figure:
    """Draw the ranking, the bias or the default rate year by year. A rate has its PD too."""
    figure, axes = canvas.plot("Year", title, height=2.8)
    low, high = ("ranking_low", "ranking_high") if value == "ranking" else ("low", "high")
    axes.vlines(table["year"], table[low], table[high], color=BLUE, linewidth=1)
    axes.plot(table["year"], table[value], "o-", color=BLUE, label="observed")
    if value == "default_rate":
        canvas.in_percent(axes.yaxis)
        if table["mean_pd"].notna().any():
            axes.plot(table["year"], table["mean_pd"], "D-", color=ORANGE, label="PD")
            axes.set_ylim(0, 1.05 * table[[high, "mean_pd"]].max(axis=None))
            canvas.add_legend(figure)
    axes.locator_params(axis="x", integer=True, nbins=8)
    return figure


def _counts(counts: pd.DataFrame, across: str, down: str) -> Figure:
    cells = np.char.mod("%d", counts.to_numpy(int))
    return canvas.matrix(counts.div(counts.sum(axis=1), axis=0), cells, across, down)
