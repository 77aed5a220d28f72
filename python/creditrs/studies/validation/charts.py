"""The charts of a validation."""

import numpy as np
import pandas as pd

from creditrs.report.charts import canvas
from creditrs.report.charts.accuracy import counts_matrix
from creditrs.report.charts.canvas import (
    GREY,
    ORANGE,
    SERIES,
    Axis,
    Drawing,
    Marks,
    as_percent,
    bars,
    dots,
    guide,
    line,
)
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


def cap(models: dict[str, Tables], event: str) -> Drawing:
    """Draw the share of defaults that each model finds among its riskiest rows."""
    grades = next(iter(models.values()))["grades"]
    rate = grades["defaults"].sum() / grades["rows"].sum()
    perfect = line([0, rate, 1], [0, 1, 1], GREY, width=1, name="perfect")
    marks = [perfect, guide((0, 1), (0, 1), name="chance")]
    for number, (name, tables) in enumerate(models.items()):
        curve, color = tables["cap"], SERIES[number % len(SERIES)]
        marks.append(line(curve["rows"], curve["defaults"], color, name=name))
    found = Axis(f"{event}s found".capitalize(), as_percent)
    return canvas.plot(marks, Axis("Rows, from the riskiest", as_percent), found)


def calibration(grades: pd.DataFrame, event: str) -> Drawing:
    """Draw each grade's default rate with its interval, beside its PD."""
    seen = grades["default_rate"].where(grades["defaults"] > 0)
    shown = pd.concat([seen, grades["mean_pd"], grades["high"]])
    marks = [bars(grades["low"], grades["high"], width=1), dots(seen, name="observed")]
    if grades["mean_pd"].notna().any():
        marks.append(dots(grades["mean_pd"], color=ORANGE, width=4.5, name="PD"))
    ends = shown[shown > 0].min() / 2, min(1.0, 1.5 * shown.max())
    axis = Axis(f"{event} rate".capitalize(), as_percent, *ends, scale="log")
    return canvas.listing(grades["grade"], marks, axis)


def bias(groups: pd.DataFrame, name: str) -> Drawing:
    """Draw each grade's or sector's mean gap to the ratings, with its interval."""
    reach = groups["bias"].abs().max() + 1.5
    axis = Axis("Notches: too kind to the left, too harsh to the right", start=-reach, end=reach)
    marks = [guide(0), bars(groups["low"], groups["high"], width=1), dots(groups["bias"])]
    return canvas.listing(groups[name], marks, axis)


def pairs(tables: Tables) -> Drawing:
    """Draw how many rows of each actual rating got each grade."""
    counts = tables["pairs"].pivot_table("rows", "actual", "grade", fill_value=0, observed=True)
    counts = counts.rename(index=str, columns=str).reindex(columns=tables["grades"]["grade"])
    return counts_matrix(counts, "The model's grade", "Actual rating")


def moves(tables: Tables) -> Drawing:
    """Draw how many firms went from each grade to each in a year."""
    grades = tables["grades"]["grade"]
    counts = tables["moves"].pivot_table("firms", "from", "to", fill_value=0)
    counts = counts.reindex(grades[grades.isin(counts.index)], columns=grades, fill_value=0)
    return counts_matrix(counts, "A year later", "Grade")


def years(table: pd.DataFrame, value: str, title: str) -> Drawing:
    """Draw the ranking, the bias or the default rate year by year. A rate has its PD too."""
    year, is_rate = table["year"], value == "default_rate"
    ends = ["ranking_low", "ranking_high"] if value == "ranking" else ["low", "high"]
    has_pd = is_rate and table["mean_pd"].notna().any()
    marks = [Marks(np.c_[year], table[ends], width=1), dots(year, table[value])]
    marks.append(line(year, table[value], name="observed" if has_pd else ""))
    if has_pd:
        expected = year, table["mean_pd"], ORANGE
        marks += [line(*expected, name="PD"), dots(*expected)]
    up = Axis(title, as_percent, start=0) if is_rate else Axis(title)
    return canvas.plot(marks, Axis("Year", scale="whole"), up)
