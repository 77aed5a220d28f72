"""Charts of migration matrices."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from creditrs.report import wording
from creditrs.report.charts import canvas
from creditrs.report.charts.canvas import chart, table_of
from creditrs.report.study import Study


@chart
def migration(result: Study) -> Figure:
    """Draw the migration matrix: the percentage of each grade that ended in each grade."""
    shares = table_of(result, "migration").set_index("from")
    rows = shares.pop("rows")
    return shares_matrix(shares, [wording.counted(count, "row") for count in rows])


def shares_matrix(shares: pd.DataFrame, notes: Iterable[str]) -> Figure:
    """Draw grades before against grades afterwards, with a note beside each row."""
    percents = 100 * shares.to_numpy(float)
    cells = np.where(percents < 0.5, "<1", np.char.mod("%.0f", percents))
    figure = canvas.matrix(shares, cells, "Rating afterwards", "Rating before")
    canvas.margin_notes(figure.axes[0], notes)
    return figure
