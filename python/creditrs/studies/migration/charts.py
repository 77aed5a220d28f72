"""The charts of a migration study."""

from creditrs.report.charts import canvas
from creditrs.report.charts.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    TEAL,
    Axis,
    Drawing,
    as_percent,
    dots,
    line,
    shade,
)
from creditrs.report.study import Study

_FATES = {"upgraded": BLUE, "downgraded": ORANGE, "defaulted": INK, "withdrawn": GREY}


def cumulative(result: Study) -> Drawing:
    """Draw each grade's share of defaults against the years since it was held."""
    grades, marks = result.details["default_rates"].groupby("grade", sort=False, observed=True), []
    for number, (grade, own) in enumerate(grades):
        color = shade(number / max(len(grades) - 1, 1), BLUE, TEAL, "#d9b310", ORANGE, "#7a1030")
        marks.append(line([0, *own["years"]], [0, *own["rate"]], color, name=str(grade)))
    return canvas.plot(marks, Axis("Years", scale="whole"), Axis("Defaulted", as_percent))


def cohorts(result: Study) -> Drawing:
    """Draw the share of each year's cohort that met each fate."""
    table, marks = result.details["cohorts"], []
    for fate, color in _FATES.items():
        points = table["year"], table[fate]
        marks += [line(*points, color, name=fate), dots(*points, color, 3.5)]
    across = Axis("Cohort of 1 January", scale="whole")
    return canvas.plot(marks, across, Axis("Share of the cohort", as_percent, start=0))
