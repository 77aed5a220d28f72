"""Laying out a chart as strokes and texts, which become SVG in a page.

A chart is described by its marks and two axes. Sizes and positions are in points from the top left.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup
from rich.cells import cell_len, set_cell_size

INK, MUTED, RULE = "#1c2733", "#5b6875", "#e3e8ed"
BLUE, SKY, GREY, ORANGE, TEAL = "#1d4f91", "#7fa8d6", "#9aa5b1", "#c8571b", "#1b8a7d"
SERIES = (BLUE, ORANGE, TEAL, "#8456a8", "#b8930c", SKY, GREY, "#b03a63", INK, "#6b8e23", "#e0a080")

# Two charts fit side by side on a page, and one is still legible on a phone.
WIDTH, _HEIGHT = 330, 235
# The size of text, the height of a line of it, and the width of a letter as a share of the size.
_TEXT, _LINE, _LETTER = 9.0, 15.5, 0.56
_GAP, _BAR, _MOST_TICKS = 6, 9.5, 6
# An axis reaches this share of its length beyond the marks.
_MARGIN = 0.05
# These take half as much room again as other letters.
_WIDE_LETTERS = "mwMW%"

Style = Literal["solid", "dashed", "dots"]


class Marks(NamedTuple):
    """Strokes of one kind. `x` and `y` hold a row of points for each, and NaN leaves one out.

    `color` and `width` hold one value, or one for each stroke. A `name` goes into the legend.
    """

    x: Any
    y: Any
    color: Any = BLUE
    width: Any = 1.6
    style: Style = "solid"
    name: str = ""


def line(x: Any, y: Any, color: str = BLUE, **look: Any) -> Marks:
    """Join points by a line."""
    return Marks([x], [y], color, **look)


def guide(x: Any, y: Any = (-np.inf, np.inf), color: str = GREY, name: str = "") -> Marks:
    """Draw a dashed line to compare with: through points, or upright at one `x`."""
    return line(x, y, color, width=0.9, style="dashed", name=name)


def dots(x: Any, y: Any = None, color: Any = BLUE, width: Any = 5.5, name: str = "") -> Marks:
    """Mark points, by default one on each line of a `listing`."""
    return Marks(np.c_[x], np.c_[range(len(x)) if y is None else y], color, width, "dots", name)


def bars(low: Any, high: Any, color: Any = BLUE, width: float = _BAR, name: str = "") -> Marks:
    """Span each line of a `listing` from `low` to `high`. A thin bar shows an interval."""
    ends = np.column_stack(np.broadcast_arrays(low, high))
    return Marks(ends, np.c_[range(len(ends))], color, width, name=name)


def as_percent(share: float) -> str:
    """Write a tick of an axis of shares."""
    return f"{round(100 * share, 6):zg}%"


class Axis(NamedTuple):
    """An axis. Unless they are given, its ends and its `ticks` follow from the marks."""

    title: str = ""
    write: Callable[[float], str] = "{:zg}".format
    start: float | None = None
    end: float | None = None
    ticks: Mapping[Any, str] | None = None
    scale: Literal["linear", "whole", "log", "names"] = "linear"

    def around(self, values: np.ndarray) -> "Axis":
        """Settle the ends and the ticks for marks at these values."""
        finite = values[np.isfinite(values)]
        low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)
        margin = _MARGIN * (high - low or abs(high) or 1)
        start = low - margin if self.start is None else self.start
        end = high + margin if self.end is None else self.end
        ticks = self.ticks or {tick: self.write(tick) for tick in self._round_values(start, end)}
        return self._replace(start=start, end=end, ticks=ticks)

    def place(self, values: Any, first: float, last: float) -> np.ndarray:
        """Return the positions of `values`, where the axis runs from `first` to `last`."""
        values, ends = np.asarray(values, float), np.array([self.start, self.end], float)
        values = values.clip(*sorted(ends))
        if self.scale == "log":
            values, ends = np.log(values), np.log(ends)
        return first + (last - first) * (values - ends[0]) / (ends[1] - ends[0])

    def _round_values(self, low: float, high: float) -> np.ndarray:
        if self.scale == "log":
            decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
            choices = [np.outer(decades, steps).ravel() for steps in ((1, 2, 5), (1, 3), (1,))]
        else:
            unit = 10.0 ** np.floor(np.log10((high - low) / _MOST_TICKS))
            steps = (max(unit * each, self.scale == "whole") for each in (1, 2, 5, 10, 20))
            choices = [step * np.arange(low // step, high // step + 2) for step in steps]
        choices = [ticks[(low <= ticks) & (ticks <= high)] for ticks in choices]
        return next((ticks for ticks in choices if len(ticks) <= _MOST_TICKS), choices[-1])


class Stroke(NamedTuple):
    """A line through `points`, or a dot at the only one."""

    points: np.ndarray
    color: str
    width: float
    style: Style = "solid"


class Text(NamedTuple):
    """Words whose start, middle or end is at a point. `angle` turns them anticlockwise."""

    words: str
    x: float
    y: float
    anchor: Literal["start", "middle", "end"] = "middle"
    color: str = MUTED
    size: float = _TEXT
    angle: float = 0
    weight: str = "normal"


@dataclass
class Drawing:
    """A chart, laid out."""

    width: float
    height: float
    strokes: list[Stroke] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)

    def join(self, start: tuple[float, float], end: tuple[float, float], *look: Any) -> None:
        """Add a straight stroke."""
        self.strokes.append(Stroke(np.array([start, end]), *look))

    def paste(self, other: "Drawing", x: float, y: float) -> None:
        """Add another drawing, with its corner at a point."""
        self.strokes += [
            each._replace(points=np.add(each.points, (x, y))) for each in other.strokes
        ]
        self.texts += [each._replace(x=each.x + x, y=each.y + y) for each in other.texts]

    def svg(self, description: str = "Chart") -> Markup:
        """Write an `<svg>` element that scales with the page and keeps text as text."""
        box = f"0 0 {self.width:g} {self.height:g}"
        parts = [f'<svg role="img" aria-label="{escape(description)}" viewBox="{box}">']
        for points, color, width, style in self.strokes:
            path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())
            look = f'fill="none" stroke="{color}" stroke-width="{width:.3g}"{_SVG_STYLES[style]}'
            parts.append(f'<path d="M{path}h0" {look}/>')
        for words, x, y, anchor, color, size, angle, weight in self.texts:
            place = f'transform="translate({x:.1f} {y:.1f}) rotate({-angle})" dy=".35em"'
            look = f'fill="{color}" font-size="{size:.3g}" font-weight="{weight}"'
            parts.append(f'<text {place} text-anchor="{anchor}" {look}>{escape(words)}</text>')
        return Markup("".join(parts) + "</svg>")


_SVG_STYLES = {"solid": "", "dashed": ' stroke-dasharray="4 2"', "dots": ' stroke-linecap="round"'}


def plot(
    marks: Sequence[Marks],
    x: Axis,
    y: Axis,
    size: tuple[float, float] = (WIDTH, _HEIGHT),
    notes: Sequence[str] = (),
) -> Drawing:
    """Lay out marks between two axes, under their legend. `notes` stand right of the ticks of y."""
    shapes = [
        np.broadcast_arrays(np.array(each.x, float), np.array(each.y, float)) for each in marks
    ]
    x, y = (
        axis.around(np.concatenate([shape[side].ravel() for shape in shapes]))
        for side, axis in enumerate((x, y))
    )
    assert x.ticks is not None and y.ticks is not None
    chart = _legend(marks, size[0])
    top, chart.height = chart.height + _GAP, chart.height + size[1]
    bottom = chart.height - _LINE * (2 if x.title else 1) - _GAP / 2
    left = _LINE * bool(y.title) + _widest(y.ticks.values()) + 2 * _GAP
    right = chart.width - _widest(notes) - 2 * _GAP

    for words, at in zip(x.ticks.values(), x.place(list(x.ticks), left, right), strict=True):
        chart.join((at, top), (at, bottom), RULE, 0.8)
        chart.texts.append(Text(words, at, bottom + _TEXT))
    heights = y.place(list(y.ticks), bottom, top)
    for words, at in zip(y.ticks.values(), heights, strict=True):
        if y.scale != "names":
            chart.join((left, at), (right, at), RULE, 0.8)
        chart.texts.append(
            Text(words, left - _GAP, at, "end", INK if y.scale == "names" else MUTED)
        )
    chart.join((left, bottom), (right, bottom), GREY, 0.8)
    chart.texts += [Text(*each, "start") for each in _beside(notes, right + _GAP, heights)]
    chart.texts.append(_under(x.title, (left + right) / 2, chart))
    chart.texts.append(Text(y.title, _GAP, (top + bottom) / 2, angle=90))

    for each, (across, up) in zip(marks, shapes, strict=True):
        placed = np.stack([x.place(across, left, right), y.place(up, bottom, top)], axis=-1)
        looks = (np.broadcast_to(look, len(placed)) for look in (each.color, each.width))
        for points, color, width in zip(placed, *looks, strict=True):
            if len(known := points[~np.isnan(points).any(axis=1)]):
                chart.strokes.append(Stroke(known, color, width, each.style))
    return chart


def listing(
    names: Iterable[object], marks: Sequence[Marks], x: Axis, notes: Sequence[str] = ()
) -> Drawing:
    """Lay out a chart with one line for each name, the first at the top and at y = 0."""
    ticks = dict(enumerate(map(label, names)))
    y = Axis(start=len(ticks) - 0.4, end=-0.6, ticks=ticks, scale="names")
    return plot(marks, x, y, (WIDTH, _LINE * (max(len(ticks), 3) + 3)), notes)


def matrix(
    shares: pd.DataFrame, cells: np.ndarray, across: str, down: str, notes: Sequence[str] = ()
) -> Drawing:
    """Shade a table of grades by `shares`, and write `cells` wherever the share is above 0."""
    rows, columns = ([label(name, 14) for name in names] for names in shares.axes)
    width, left = WIDTH * (2 if len(columns) > 10 else 1), _LINE + _widest(rows) + 2 * _GAP
    wide = (width - left - _widest(notes) - _GAP) / len(columns)
    high = max(_LINE, (_HEIGHT - 3 * _LINE) / len(rows))
    bottom, slanted = high * len(rows), _widest(columns) > wide
    chart = Drawing(width, bottom + 2 * _LINE + (0.7 * _widest(columns) if slanted else _GAP))
    xs, ys = left + wide * (np.arange(len(columns)) + 0.5), high * (np.arange(len(rows)) + 0.5)

    size = _TEXT * min(1, (wide - 1) / (_widest(cells.ravel()) or 1))
    values = shares.to_numpy(float)
    for row, column in product(range(len(rows)), range(len(columns))):
        share = values[row, column]
        x, y, reach = xs[column], ys[row], (wide - 1) / 2
        chart.join((x - reach, y), (x + reach, y), shade(share, "#f6f8fb", SKY, BLUE), high - 1)
        if share > 0:
            weight = "bold" if shares.index[row] == shares.columns[column] else "normal"
            color = "white" if share > 0.65 else INK
            chart.texts.append(Text(cells[row, column], x, y, "middle", color, size, 0, weight))
    for words, x in zip(columns, xs, strict=True):
        chart.texts.append(
            Text(words, x, bottom + _TEXT, "end" if slanted else "middle", INK, angle=45 * slanted)
        )
    chart.texts += [Text(*each, "end", INK) for each in _beside(rows, left - _GAP, ys)]
    chart.texts += [Text(*each, "start") for each in _beside(notes, xs[-1] + wide / 2 + _GAP, ys)]
    chart.texts += [_under(across, xs.mean(), chart), Text(down, _GAP, bottom / 2, angle=90)]
    return chart


def shade(share: float, *colors: str) -> str:
    """Return the colour that lies this share of the way through `colors`."""
    channels = np.transpose([list(bytes.fromhex(color[1:])) for color in colors])
    stops = np.linspace(0, 1, len(colors))
    return "#" + bytes(round(np.interp(np.nan_to_num(share), stops, c)) for c in channels).hex()


def label(name: object, width: int = 30) -> str:
    """Fit a user's name on one line of `width` cells."""
    text = "".join(c for c in " ".join(str(name).split()) if c.isprintable())
    if cell_len(text) <= width:
        return text
    # Long headers often differ only at the end, so the middle goes.
    tail = set_cell_size(text[::-1], width // 3).rstrip()[::-1]
    return f"{set_cell_size(text, width - width // 3 - 1).rstrip()}…{tail}"


def _legend(marks: Sequence[Marks], width: float) -> Drawing:
    """Start a drawing with a key to the marks that have names, on as many lines as it takes."""
    chart, x = Drawing(width, 0), np.inf
    for each in (each for each in marks if each.name):
        words = label(each.name, 24)
        length = _widest([words]) + 5 * _GAP
        if x + length > width:
            x, chart.height = 0, chart.height + _LINE - 3
        y, reach = chart.height - _GAP, 0 if each.style == "dots" else _GAP
        look = np.ravel(each.color)[0], min(np.max(each.width), _GAP), each.style
        chart.join((x + _GAP - reach, y), (x + _GAP + reach, y), *look)
        chart.texts.append(Text(words, x + 2.5 * _GAP, y, "start", INK))
        x += length
    return chart


def _beside(texts: Sequence[str], x: float, ys: np.ndarray) -> Iterator[tuple[str, float, float]]:
    return ((words, x, y) for words, y in zip(texts, ys, strict=False))


def _under(title: str, middle: float, chart: Drawing) -> Text:
    """Centre a title at the foot of a chart, as far as it fits."""
    return Text(title, min(middle, chart.width - _widest([title]) / 2), chart.height - _TEXT)


def _widest(texts: Iterable[str]) -> float:
    """Estimate the width of the longest text. The reader's browser chooses the font."""
    letters = (cell_len(text) + sum(map(text.count, _WIDE_LETTERS)) / 2 for text in texts)
    return _TEXT * _LETTER * max(letters, default=0)
