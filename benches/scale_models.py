"""Print the credit models' time and extra memory as a simulated panel grows to a million rows."""

import time
import tracemalloc
from collections.abc import Callable

from creditrs import ChangeModel, HistoryRanker, RatingModel
from creditrs.datasets import make_rating_panel


def measure(work: Callable, *arguments: object) -> str:
    """Time a call, then repeat it for its peak of NumPy and Python memory, which slows it."""
    start = time.perf_counter()
    work(*arguments)
    seconds = time.perf_counter() - start
    tracemalloc.start()
    work(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{seconds:.2f} | {peak / 1e6:.0f}"


if __name__ == "__main__":
    print("| Rows | Table, MB | Work | Seconds | Extra memory, MB |\n" + "|---" * 5 + "|")
    for firms in (375, 3750, 37_500):
        panel = make_rating_panel(firms, 40)
        frame, ratings = panel.drop(columns="rating"), panel["rating"]
        rating = RatingModel("firm", "date", random_state=0)
        change = ChangeModel("firm", "date", "rating", random_state=0)
        for name, call in {
            "RatingModel.fit": (rating.fit, frame, ratings),
            "RatingModel.predict": (rating.predict, frame),
            "ChangeModel.fit": (change.fit, panel),
            "ChangeModel.predict": (change.predict, panel),
            "HistoryRanker": (HistoryRanker("firm", "date").fit_transform, frame),
        }.items():
            size = panel.memory_usage(deep=True).sum() / 1e6
            print(f"| {len(panel):,} | {size:.0f} | `{name}` | {measure(*call)} |", flush=True)
