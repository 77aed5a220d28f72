"""A drawing as a matplotlib figure, for saving in any format."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from creditrs.report.charts.canvas import Drawing

_POINTS_AN_INCH = 72
_ALIGNMENT = {"start": "left", "middle": "center", "end": "right"}
_LINES: dict[str, dict[str, Any]] = {
    "solid": {"ls": "-"},
    "dashed": {"ls": "--"},
    "dots": {"marker": "o", "mew": 0},
}
# The first has no Chinese, Japanese or Korean letters.
_FONTS = (
    *("DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei"),
    *("Apple SD Gothic Neo", "Malgun Gothic"),
)


class Chart(Figure):
    """A figure that a notebook shows although pyplot was never imported."""

    def __init__(self, drawing: Drawing) -> None:
        super().__init__((drawing.width / _POINTS_AN_INCH, drawing.height / _POINTS_AN_INCH))
        self.drawing = drawing
        axes = self.add_axes((0, 0, 1, 1), xlim=(0, drawing.width), ylim=(drawing.height, 0))
        axes.set_axis_off()
        for points, color, width, style in drawing.strokes:
            look: dict[str, Any] = {
                "color": color,
                "lw": width,
                "ms": width,
                "solid_capstyle": "butt",
            }
            axes.plot(*points.T, **look | _LINES[style])
        fonts = [name for name in _FONTS if name in fontManager.get_font_names()]
        plain = {"family": fonts, "usetex": False, "parse_math": False, "rotation_mode": "anchor"}
        for words, x, y, anchor, color, size, angle, weight in drawing.texts:
            # DejaVu Sans is wider than the fonts that the layout allows for.
            look = {"color": color, "size": 0.92 * size, "rotation": angle, "weight": weight}
            axes.text(x, y, words, plain | look, ha=_ALIGNMENT[anchor], va="center")

    def _repr_html_(self) -> str:
        return f'<div style="max-width:{self.drawing.width}pt">{self.drawing.svg()}</div>'
