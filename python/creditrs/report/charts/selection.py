"""The charts that only a rating study has."""

import numpy as np
from matplotlib.figure import Figure

from creditrs.report.charts import canvas
from creditrs.report.charts.canvas import BLUE, GREY, ORANGE, SKY, chart, table_of
from creditrs.report.study import Study


@chart
def importance(result: Study, count: int = 20) -> Figure:
    """Draw the highest importance scores against those of refits on shuffled ratings."""
    table = table_of(result, "selection").head(count)
    nulls = table_of(result, "null_scores")[table["feature"]].to_numpy()
    figure, axes = canvas.listing(
        canvas.readable(result, table["feature"]), "Importance score", legend=True
    )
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
def stability(result: Study, count: int = 20) -> Figure:
    """Draw the share of folds in which each of the most important inputs was selected."""
    names = table_of(result, "selection")["feature"].head(count)
    table = table_of(result, "stability").set_index("feature").reindex(names)
    figure, axes = canvas.listing(
        canvas.readable(result, names), "Share of folds that kept it", legend=True
    )
    lines = np.arange(len(table))
    axes.hlines(lines - 0.17, 0, table["null"], BLUE, linewidth=4.6, label="null test")
    axes.hlines(lines + 0.17, 0, table["permutation"], SKY, linewidth=4.6, label="permutation test")
    axes.set_xlim(0, 1.02)
    canvas.in_percent(axes.xaxis)
    canvas.add_legend(figure)
    return figure
