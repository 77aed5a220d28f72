"""The charts of a migration study."""

from matplotlib import colormaps
from matplotlib.figure import Figure

from creditrs.report import wording
from creditrs.report.charts import canvas
from creditrs.report.charts.canvas import BLUE, GREY, INK, ORANGE, chart
from creditrs.report.charts.moves import migration, shares_matrix
from creditrs.studies.result import StudyResult

__all__ = ["cohorts", "cumulative", "duration", "migration"]


@chart
def duration(result: StudyResult) -> Figure:
    """Draw the matrix of the duration method."""
    shares = result.details["duration"].set_index("from")
    years = shares.pop("firm_years")
    return shares_matrix(shares, [wording.counted(round(each), "year") for each in years])


@chart
def cumulative(result: StudyResult) -> Figure:
    """Draw each grade's share of defaults against the years since it was held."""
    figure, axes = canvas.plot("Years", "Defaulted")
    rates = result.details["default_rates"]
    grades = rates["grade"].unique()
    shades = colormaps["viridis"].resampled(len(grades) + 1)
    for number, grade in enumerate(grades):
        own = rates[rates["grade"] == grade]
        name = f" {canvas.label(grade, 12)}"
        axes.plot([0, *own["years"]], [0, *own["rate"]], color=shades(number), label=name)
    axes.locator_params(axis="x", integer=True)
    canvas.in_percent(axes.yaxis)
    figure.legend(loc="outside right upper", ncols=1 + len(grades) // 15, reverse=True)
    return figure


@chart
def cohorts(result: StudyResult) -> Figure:
    """Draw the share of each year's cohort that met each fate."""
    figure, axes = canvas.plot("Cohort of 1 January", "Share of the cohort")
    table = result.details["cohorts"]
    colors = {"upgraded": BLUE, "downgraded": ORANGE, "defaulted": INK, "withdrawn": GREY}
    for fate, color in colors.items():
        axes.plot(table["year"], table[fate], "o-", color=color, label=fate, markersize=3)
    axes.set_ylim(bottom=0)
    axes.locator_params(axis="x", integer=True, nbins=8)
    canvas.in_percent(axes.yaxis)
    canvas.add_legend(figure, columns=4)
    return figure
