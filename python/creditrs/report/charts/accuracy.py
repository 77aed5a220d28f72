"""Charts of outcomes and of held-out predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from creditrs.errors import InputError
from creditrs.report import diagnostics, wording
from creditrs.report.charts import canvas
from creditrs.report.charts.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    RULE,
    SERIES,
    SKY,
    Axis,
    Drawing,
    as_percent,
    bars,
    dots,
    guide,
    line,
)
from creditrs.report.scores import Estimate, Scores
from creditrs.report.study import Study

_MAX_LEVELS = 20
_CURVE_POINTS = 200
_DIRECTIONS = {1: " (higher is better)", -1: " (lower is better)"}


def models(result: Study, split: str = "", metric: str = "", names: Sequence[str] = ()) -> Drawing:
    """Draw the score on a split of each model, or of those in `names`, with its 95% interval."""
    scores = Scores(result)
    names = names or scores.models(split)
    diagnostics.held_out(result, split, next(iter(names), None))
    colors = [
        BLUE if name == scores.model else GREY if result.entrants[name].role == "baseline" else SKY
        for name in names
    ]
    estimates = {name: scores.get(metric, split, name) for name in names}
    return _intervals(result, metric, estimates, colors)


def groups(result: Study, split: str = "", metric: str = "") -> Drawing:
    """Draw the saved model's score in each group of a study with ``by``."""
    if not result.groups:
        raise InputError("This study has no groups. Run it with `by`.")
    split = split or diagnostics.splits(result)[0]
    estimates = {name: Scores(group).get(metric, split) for name, group in result.groups.items()}
    return _intervals(result, metric, estimates, BLUE)


def _intervals(result: Study, metric: str, estimates: dict[str, Estimate], color: Any) -> Drawing:
    shown = result.contest.metrics.get(metric or result.contest.metric)
    write = shown.write if shown else wording.fine
    axis = Axis(shown.name + _DIRECTIONS[shown.sign] if shown else metric)
    if write is wording.fine_percent:
        axis = axis._replace(write=as_percent)
    value, low, high, _ = np.transpose(list(estimates.values()))
    marks = [bars(low, high, color, 2.2), dots(value, color=color, width=6)]
    return canvas.listing(estimates, marks, axis, list(map(write, value)))


def confusion(result: Study, split: str = "", model: str = "") -> Drawing:
    """Draw the confusion matrix in the classes' order, shaded by the share of each actual class."""
    table = diagnostics.confusion(result, split, model)
    occurs = np.flatnonzero(table.sum(axis=0).to_numpy() + table.sum(axis=1).to_numpy())
    shown = slice(occurs[0], occurs[-1] + 1)
    return counts_matrix(table.iloc[shown, shown], "Predicted", "Actual")


def counts_matrix(counts: pd.DataFrame, across: str, down: str) -> Drawing:
    """Draw a table of counts, shaded by their share of each row."""
    shares = counts.div(counts.sum(axis=1), axis=0)
    return canvas.matrix(shares, counts.to_numpy(int).astype(str), across, down)


def migration(result: Study, name: str = "migration") -> Drawing:
    """Draw the migration matrix: the percentage of each grade that ended in each grade."""
    shares = result.needed(name).set_index("from")
    size = shares.pop(shares.columns[0])
    notes = [
        wording.counted(round(each), "row" if size.name == "rows" else "year") for each in size
    ]
    percents = 100 * shares.to_numpy(float)
    cells = np.where(percents < 0.5, "<1", np.char.mod("%.0f", percents))
    return canvas.matrix(shares, cells, "Rating afterwards", "Rating before", notes)


def calibration(result: Study, split: str = "", model: str = "") -> Drawing:
    """Draw how often outcomes happened against the probability that was given to them."""
    first = diagnostics.held_out(result, split, model).iloc[0]
    table = result.calibration
    bins = table[(table["split"] == first["split"]) & (table["model"] == first["model"])]
    points = bins["predicted"], bins["observed"]
    ends = (0, min(1.0, 1.1 * np.max(points) + 0.01))
    sizes = 3 + 5 * (bins["count"] / bins["count"].max()) ** 0.25
    return canvas.plot(
        [guide(ends, ends), line(*points), dots(*points, width=sizes)],
        Axis(f"Probability given to {result.contest.subject.noun}", as_percent),
        Axis("How often it happened", as_percent),
    )


def roc(result: Study, split: str = "", names: Sequence[str] = ()) -> Drawing:
    """Draw the ROC curve of each model, or of those in `names`, for distress or downgrades."""
    event, scores = result.contest.subject, Scores(result)
    if not event.is_share:
        raise InputError("ROC curves are drawn for change and distress studies.")
    marks = [guide((0, 1), (0, 1))]
    for place, name in enumerate(names or scores.models(split)):
        if scores.get(split=split, model=name).known:
            rows = diagnostics.held_out(result, split, name)
            points = _roc_points(*diagnostics.expectations(result, rows))
            color = SERIES[place % len(SERIES)]
            marks.append(line(*points, color, width=1 if place else 2.4, name=name))
    across = Axis("False alarms among the others", as_percent)
    return canvas.plot(marks, across, Axis(f"{event.cases} caught", as_percent))


def _roc_points(events: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the shares of others and of events that each cut-off catches, the highest first."""
    ranks = np.unique(-chances, return_inverse=True)[1] + 1
    others, caught = (np.bincount(ranks, events == side).cumsum() for side in (0, 1))
    shown = np.unique(np.linspace(0, len(caught) - 1, _CURVE_POINTS).astype(int))
    return others[shown] / others[-1], caught[shown] / caught[-1]


def errors(result: Study, column: Any = None, split: str = "", model: str = "") -> Drawing:
    """Draw the errors by the levels of `column`, or by year: the twenty with the most rows."""
    table = diagnostics.errors_by(result, column, split, model)
    table = table.nlargest(_MAX_LEVELS, "rows").sort_index()
    subject = result.contest.subject
    if column is not None:
        shown = "actual" if subject.seldom_likeliest else "error"
        table = table.sort_values(shown, ascending=False)
    if subject.seldom_likeliest:
        axis = Axis(f"Share of rows with {subject.noun}", start=0)
        marks = [
            bars(0, table["actual"], SKY, name="observed"),
            dots(table["predicted"], color=ORANGE, name="predicted"),
        ]
    else:
        axis, error, margin = Axis(subject.error_name, start=0), table["error"], table["margin"]
        marks = [
            bars(0, error, np.where(margin.isna(), RULE, SKY)),
            bars(error - margin, (error + margin).clip(upper=subject.is_share or None), BLUE, 1.2),
            guide(np.average(error, weights=table["rows"]), color=INK),
        ]
    notes = [wording.counted(count, "firm") for count in table["firms"]]
    axis = axis._replace(write=as_percent) if subject.is_share else axis
    return canvas.listing(table["level"], marks, axis, notes)
