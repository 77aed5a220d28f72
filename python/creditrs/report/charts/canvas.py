"""The look that all charts share, and their conversion to inline SVG."""

import io
import re
import warnings
from collections.abc import Callable, Iterable
from functools import cache, wraps
from typing import Any, ParamSpec

import matplotlib as mpl
import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import LogLocator, NullLocator
from rich.cells import cell_len, set_cell_size

from creditrs.errors import InputError
from creditrs.report.diagnostics import labels, require_single
from creditrs.report.study import Study

INK, MUTED, RULE = "#1c2733", "#5b6875", "#e3e8ed"
BLUE, SKY, GREY, ORANGE, TEAL = "#1d4f91", "#7fa8d6", "#9aa5b1", "#c8571b", "#1b8a7d"
SERIES = (BLUE, ORANGE, TEAL, "#8456a8", "#b8930c", SKY, GREY, "#b03a63")
_SHADES = LinearSegmentedColormap.from_list("shades", ["#f6f8fb", SKY, BLUE])

# Inches. Two charts fit side by side on a page, and one is still legible on a phone.
WIDTH = 4.6

_CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei"),
    *("Apple SD Gothic Neo", "Malgun Gothic"),
)

P = ParamSpec("P")


@cache
def _style() -> dict[Any, Any]:
    installed = set(fontManager.get_font_names())
    return {
        "font.family": ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed)],
        "font.size": 9,
        "text.color": INK,
        "text.usetex": False,
        "text.parse_math": True,
        "figure.facecolor": "white",
        "axes.facecolor": "white",
        "axes.edgecolor": GREY,
        "axes.labelcolor": MUTED,
        "axes.labelsize": 9,
        "axes.titlesize": 9,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.grid": False,
        "axes.formatter.useoffset": False,
        "grid.color": RULE,
        "xtick.color": GREY,
        "ytick.color": GREY,
        "xtick.labelcolor": MUTED,
        "ytick.labelcolor": MUTED,
        "legend.frameon": False,
        "legend.fontsize": 8.5,
        "legend.handlelength": 1.3,
        "legend.handletextpad": 0.5,
        "legend.columnspacing": 1.2,
        "lines.linewidth": 1.6,
        "lines.markersize": 5,
        "svg.fonttype": "none",
        "svg.image_inline": True,
    }


def chart(draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Draw in the report's style, leaving the user's matplotlib settings as they were."""

    @wraps(draw)
    def styled(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with mpl.rc_context(_style()):
            return draw(*args, **kwargs)

    return styled


def table_of(result: Study, name: str) -> pd.DataFrame:
    """Fetch a table that only some kinds of study have."""
    require_single(result)
    table = result.table(name)
    if table is None:
        raise InputError(f"This {result.kind} study has no {name.replace('_', ' ')} to draw.")
    return table


def readable(result: Study, features: Iterable[object]) -> list[str]:
    """Name these inputs for readers."""
    names = labels(result)
    return [names.get(feature, str(feature)) for feature in features]


class _Chart(Figure):
    """A figure that a notebook shows although pyplot was never imported."""

    def _repr_html_(self) -> str:
        return f'<div style="max-width:{self.get_figwidth():g}in">{to_svg(self, "Chart")}</div>'


def blank(height: float, wide: bool = False) -> Figure:
    """Start a figure that takes half the page's width, or all of it."""
    return _Chart((WIDTH * (2 if wide else 1), height), layout="constrained")


def plot(xlabel: str, ylabel: str, height: float = 3.3) -> tuple[Figure, Axes]:
    """Start a chart with two numeric axes."""
    figure = blank(height)
    axes = figure.subplots()
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.grid()
    return figure, axes


def listing(names: Iterable[object], xlabel: str, legend: bool = False) -> tuple[Figure, Axes]:
    """Start a chart with one line for each name, the first at the top and at y = 0."""
    lines = [label(name) for name in names]
    figure = blank(0.62 + 0.3 * legend + 0.215 * max(len(lines), 3))
    axes = figure.subplots()
    axes.set_yticks(range(len(lines)), lines, color=INK)
    axes.set(xlabel=xlabel, ylim=(len(lines) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=5, steps=[1, 2, 2.5, 5, 10])
    axes.grid(axis="x")
    return figure, axes


def in_percent(*axes: Axis) -> None:
    """Label shares as percentages."""
    for axis in axes:
        axis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):zg}%")


def in_percent_on_log_scale(axis: Axis) -> None:
    """Label shares as percentages on an axis that is logarithmic, however few decades it spans."""
    low, high = axis.get_view_interval()
    steps = (1,) if high > 300 * low else (1, 3) if high > 30 * low else (1, 2, 5)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_minor_locator(NullLocator())
    in_percent(axis)


def margin_notes(axes: Axes, notes: Iterable[str]) -> None:
    """Write a note to the right of each line of a `listing` or a `matrix`."""
    for line, note in enumerate(notes):
        axes.text(1.02, line, note, transform=axes.get_yaxis_transform(), va="center", color=MUTED)


def matrix(shares: pd.DataFrame, cells: np.ndarray, xlabel: str, ylabel: str) -> Figure:
    """Shade a table of grades by `shares`, and write `cells` wherever the share is above 0."""
    values, (height, width) = shares.to_numpy(float), shares.shape
    wide = width > 10
    figure = blank(max(3.3, 0.7 + 0.21 * min(height, 30)), wide)
    room = width / (2.2 if wide else 1)
    axes = figure.subplots()
    edges = (np.arange(size + 1) - 0.5 for size in (width, height))
    axes.pcolormesh(*edges, values, cmap=_SHADES, vmin=0, vmax=1, edgecolors="white", lw=0.6)
    filled = np.argwhere(values > 0)
    longest = max((len(cells[row, column]) for row, column in filled), default=1)
    points = min(9, 330 / height, 370 / room / longest)
    for row, column in filled:
        style: dict[str, Any] = {
            "color": "white" if values[row, column] > 0.65 else INK,
            "weight": "bold" if shares.index[row] == shares.columns[column] else "normal",
            "size": points,
            "in_layout": False,
        }
        axes.text(column, row, cells[row, column], ha="center", va="center", **style)
    across = [label(name, 14) for name in shares.columns]
    slant: dict[str, Any] = {
        "rotation": 50,
        "ha": "right",
        "va": "center",
        "rotation_mode": "anchor",
    }
    axes.set_xticks(range(width), across, **(slant if room * max(map(len, across)) > 44 else {}))
    axes.set_yticks(range(height), [label(name, 14) for name in shares.index])
    axes.tick_params(length=0, pad=5, labelcolor=INK, labelsize=min(8.5, 330 / height))
    axes.set(xlabel=xlabel, ylabel=ylabel, ylim=(height - 0.5, -0.5))
    axes.spines[:].set_visible(False)
    return figure


def add_legend(figure: Figure, columns: int = 3) -> None:
    """Put the legend above the chart, where it hides nothing."""
    figure.legend(loc="outside upper right", ncols=columns, borderaxespad=0, borderpad=0.2)


def label(name: object, width: int = 30) -> str:
    """Fit a user's name on one line of `width` cells, and keep its `$` from starting a formula."""
    text = "".join(c for c in " ".join(str(name).split()) if c.isprintable())
    if cell_len(text) > width:
        # Long headers often differ only at the end, so the middle goes.
        tail = set_cell_size(text[::-1], width // 3).rstrip()[::-1]
        text = f"{set_cell_size(text, width - width // 3 - 1).rstrip()}…{tail}"
    return text.replace("$", r"\$")


def to_svg(figure: Figure, description: str) -> Markup:
    """Convert a figure to an `<svg>` element that scales with the page and keeps text as text."""
    buffer = io.StringIO()
    # A fixed salt makes the file reproducible.
    with mpl.rc_context(_style() | {"svg.hashsalt": description}), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        # `savefig` would draw the figure twice. This leaves it at the resolution of SVG instead.
        resolution = figure.dpi
        FigureCanvasSVG(figure).print_svg(buffer, metadata=metadata)
        figure.set_dpi(resolution)
    body = buffer.getvalue().partition("<svg ")[2].partition(">")[2]
    # Group ids would repeat from chart to chart, and the style sheet would reach the whole page.
    body = re.sub(r'(?<=<g) id="[^"]*"|<style.*?</style>|(?<=>)\n *(?=<)', "", body)
    width, height = figure.get_size_inches() * 72
    opening = Markup('<svg role="img" aria-label="{}" viewBox="0 0 {:g} {:g}">')
    return opening.format(description, width, height) + Markup(body)
