"""Charts of the two papers' methods: the selection of inputs, and Isomap."""

from creditrs.report.charts import canvas
from creditrs.report.charts.canvas import (
    BLUE,
    GREY,
    ORANGE,
    SKY,
    Axis,
    Drawing,
    as_percent,
    bars,
    dots,
    guide,
    line,
)
from creditrs.report.charts.inputs import readable
from creditrs.report.study import Study

# The most points of the commoner class, and the fewest of the rarer. More would only add weight.
_MOST_POINTS, _FEWEST_POINTS = 1000, 100


def importance(result: Study, count: int = 20) -> Drawing:
    """Draw the highest importance scores against those of refits on shuffled ratings."""
    selection = result.needed("selection")
    table = selection.head(count)
    nulls, kept = result.needed("null_scores")[table["feature"]], table["null"].to_numpy(bool)
    marks = [
        bars(nulls.min(), nulls.max(), GREY, 0.7),
        bars(nulls.quantile(0.05), nulls.quantile(0.95), "#c5ced8", 6, "by chance"),
        dots(table["score"].where(kept), color=BLUE, width=6.5, name="passes"),
        dots(table["score"].mask(kept), color=ORANGE, width=4, name="fails"),
        guide(max(selection["score"].mean(), 0), color=ORANGE, name="mean score"),
    ]
    return canvas.listing(readable(result, table["feature"]), marks, Axis("Importance score"))


def stability(result: Study, count: int = 20) -> Drawing:
    """Draw the share of folds in which each of the most important inputs was selected."""
    table = result.needed("stability").head(count)
    marks = []
    for test, color, shift in (("null", BLUE, -0.17), ("permutation", SKY, 0.17)):
        shares = bars(0, table[test], color, 4.6, f"{test} test")
        marks.append(shares._replace(y=shares.y + shift))
    axis = Axis("Share of folds that kept it", as_percent, start=0, end=1.02)
    return canvas.listing(readable(result, table["feature"]), marks, axis)


def residual_variance(result: Study) -> Drawing:
    """Draw what Isomap leaves unexplained at each number of dimensions."""
    table = result.needed("residual_variance")
    points, chosen = table[["dimensions", "residual_variance"]].to_numpy(), table["chosen"]
    marks = [line(*points.T), dots(points[:, 0], points[:, 1], width=3.5)]
    marks += [dots([x], [y], ORANGE, 7, f"{x:g} chosen") for x, y in points[chosen]]
    return canvas.plot(marks, Axis("Dimensions", scale="whole"), Axis("Residual variance", start=0))


def embedding(result: Study) -> Drawing:
    """Draw the firms in Isomap's first two dimensions."""
    table, marks = result.needed("embedding"), []
    share = _MOST_POINTS / table["actual"].value_counts().max()
    for name, color in zip(result.classes, (SKY, ORANGE), strict=True):
        rows = table[table["actual"] == name]
        count = min(len(rows), max(round(share * len(rows)), _FEWEST_POINTS))
        rows = rows.sample(count, random_state=0)
        marks.append(dots(rows["x"], rows["y"], color, 3.2, name))
    return canvas.plot(marks, Axis("First dimension"), Axis("Second dimension"))
