"""The charts that only a distress study has."""

from matplotlib.figure import Figure

from creditrs.report.charts import canvas
from creditrs.report.charts.canvas import BLUE, ORANGE, SKY, chart, table_of
from creditrs.report.study import Study

# Of each class. More would add weight to the page and nothing to the picture.
_MAX_POINTS = 1000


@chart
def residual_variance(result: Study) -> Figure:
    """Draw what Isomap leaves unexplained at each number of dimensions."""
    table = table_of(result, "residual_variance")
    figure, axes = canvas.plot("Dimensions", "Residual variance")
    axes.plot(table["dimensions"], table["residual_variance"], color=BLUE, marker="o", ms=3)
    for row in table[table["chosen"]].itertuples():
        name = f"{row.dimensions} chosen"
        axes.scatter(row.dimensions, row.residual_variance, 50, ORANGE, zorder=3, label=name)
        axes.legend()
    axes.locator_params(axis="x", integer=True)
    axes.set_ylim(bottom=0)
    return figure


@chart
def embedding(result: Study) -> Figure:
    """Draw the firms in Isomap's first two dimensions."""
    table = table_of(result, "embedding")
    figure, axes = canvas.plot("First dimension", "Second dimension")
    share = min(1, _MAX_POINTS / table["actual"].value_counts().max())
    for name, color, marker in zip(result.classes, (SKY, ORANGE), "o^", strict=True):
        rows = table[table["actual"] == name]
        rows = rows.sample(max(round(share * len(rows)), min(len(rows), 100)), random_state=0)
        axes.plot(rows["x"], rows["y"], marker, color=color, ms=3.4, mew=0, alpha=0.8, label=name)
    canvas.add_legend(figure)
    return figure
