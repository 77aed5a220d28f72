"""Charts of held-out predictions."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from creditrs.errors import InputError
from creditrs.report import diagnostics, wording
from creditrs.report.charts import canvas
from creditrs.report.charts.canvas import BLUE, GREY, INK, ORANGE, RULE, SKY, chart
from creditrs.report.contest import Metric
from creditrs.report.scores import Estimate, Scores
from creditrs.report.study import Study

_MAX_LEVELS = 20


@chart
def models(result: Study, split: str = "", metric: str = "") -> Figure:
    """Draw each model's score on a split, with its 95% interval."""
    scores = Scores(result)
    diagnostics.held_out(result, split, next(iter(scores.models(split)), None))
    names = scores.models(split)
    colors = [
        BLUE if name == scores.model else GREY if name in scores.contest.baselines else SKY
        for name in names
    ]
    estimates = [scores.get(metric, split, name) for name in names]
    return _intervals(names, estimates, colors, _shown(result, metric))


@chart
def groups(result: Study, split: str = "", metric: str = "") -> Figure:
    """Draw the saved model's score in each group of a study with ``by``."""
    if not result.groups:
        raise InputError("This study has no groups. Run it with `by`.")
    split = split or diagnostics.splits(result)[0]
    estimates = [Scores(group).get(metric, split) for group in result.groups.values()]
    return _intervals(
        list(result.groups), estimates, [BLUE] * len(estimates), _shown(result, metric)
    )


def _shown(result: Study, metric: str) -> Metric:
    metric = metric or result.contest.metric
    return result.contest.metrics.get(metric) or Metric(metric, wording.fine, 0, "")


def _intervals(
    names: list[str], estimates: list[Estimate], colors: list[str], shown: Metric
) -> Figure:
    direction = {1: " (higher is better)", -1: " (lower is better)", 0: ""}[shown.sign]
    figure, axes = canvas.listing(names, shown.name + direction)
    value, low, high, _ = np.array(estimates).T
    axes.hlines(range(len(names)), low, high, colors, linewidth=2.2)
    axes.scatter(value, range(len(names)), 34, colors, edgecolors="white", zorder=3)
    if shown.write is wording.fine_percent:
        canvas.in_percent(axes.xaxis)
    canvas.margin_notes(axes, [shown.write(each) for each in value])
    return figure


@chart
def confusion(result: Study, split: str = "", model: str = "") -> Figure:
    """Draw the confusion matrix in the classes' order, shaded by the share of each actual class."""
    table = diagnostics.confusion(result, split, model)
    occurs = np.flatnonzero(table.sum(axis=0).to_numpy() + table.sum(axis=1).to_numpy())
    shown = slice(occurs[0], occurs[-1] + 1)
    counts = table.iloc[shown, shown]
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
    return canvas.matrix(shares, counts.to_numpy().astype(str), "Predicted", "Actual")


@chart
def calibration(result: Study, split: str = "", model: str = "") -> Figure:
    """Draw how often outcomes happened against the probability that was given to them."""
    first = diagnostics.held_out(result, split, model).iloc[0]
    table = result.calibration
    bins = table[(table["split"] == first["split"]) & (table["model"] == first["model"])]
    event = result.contest.subject.noun
    figure, axes = canvas.plot(f"Probability given to {event}", "How often it happened")
    top = min(1.0, 1.1 * bins[["predicted", "observed"]].to_numpy().max() + 0.01)
    axes.plot([0, top], [0, top], color=GREY, linestyle="--", linewidth=1)
    axes.plot(bins["predicted"], bins["observed"], color=BLUE)
    areas = 8 + 55 * np.sqrt(bins["count"] / bins["count"].max())
    axes.scatter(bins["predicted"], bins["observed"], areas, BLUE, edgecolors="white", zorder=3)
    canvas.in_percent(axes.xaxis, axes.yaxis)
    return figure


@chart
def roc(result: Study, split: str = "") -> Figure:
    """Draw each model's ROC curve for distress or downgrades."""
    event = result.contest.subject
    if event.position is None:
        raise InputError("ROC curves are drawn for change and distress studies.")
    scores = Scores(result)
    figure, axes = canvas.plot("False alarms among the others", f"{event.cases} caught")
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)
    for place, name in enumerate(scores.models(split)):
        if scores.get(split=split, model=name).known:
            rows = diagnostics.held_out(result, split, name)
            alarms, hits = _roc_points(*diagnostics.expectations(result, rows))
            points = np.unique(np.linspace(0, len(hits) - 1, 200).astype(int))
            color = canvas.SERIES[place % len(canvas.SERIES)]
            style: dict[str, Any] = {"linewidth": 1.1} if place else {"linewidth": 2.2, "zorder": 3}
            axes.plot(alarms[points], hits[points], color=color, label=name, **style)
    if len(axes.lines) > 1:
        axes.legend(loc="lower right")
    canvas.in_percent(axes.xaxis, axes.yaxis)
    return figure


def _roc_points(events: np.ndarray, chances: np.ndarray) -> list[np.ndarray]:
    """Return the shares of others and of events that each cut-off catches, the highest first."""
    ranks = np.unique(-chances, return_inverse=True)[1] + 1
    caught = (np.bincount(ranks, events == side).cumsum() for side in (0, 1))
    return [counts / counts[-1] for counts in caught]


@chart
def errors(result: Study, column: Any = None, split: str = "", model: str = "") -> Figure:
    """Draw the errors by the levels of `column`, or by year: the twenty with the most rows."""
    table = diagnostics.errors_by(result, column, split, model)
    table = table.nlargest(_MAX_LEVELS, "rows").sort_index()
    subject = result.contest.subject
    if column is not None:
        table = table.sort_values(
            "actual" if subject.seldom_likeliest else "error", ascending=False
        )
    lines = np.arange(len(table))
    if subject.seldom_likeliest:
        figure, axes = canvas.listing(
            table["level"], f"Share of rows with {subject.noun}", legend=True
        )
        axes.barh(lines, table["actual"], 0.62, color=SKY, label="observed")
        axes.scatter(table["predicted"], lines, 26, ORANGE, marker="D", label="predicted", zorder=3)
        canvas.add_legend(figure)
    else:
        figure, axes = canvas.listing(table["level"], subject.error_name)
        axes.barh(lines, table["error"], 0.62, color=np.where(table["margin"].isna(), RULE, SKY))
        low, high = table["error"] - table["margin"], table["error"] + table["margin"]
        top = 1 if subject.is_share else None
        axes.hlines(lines, low.clip(lower=0), high.clip(upper=top), BLUE, linewidth=1.2)
        axes.axvline(np.average(table["error"], weights=table["rows"]), color=INK, ls="--", lw=0.8)
    axes.set_xlim(left=0)
    if subject.is_share:
        canvas.in_percent(axes.xaxis)
    canvas.margin_notes(axes, [wording.counted(count, "firm") for count in table["firms"]])
    return figure
