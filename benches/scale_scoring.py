"""Time to save, load and score with the recommended models, at two sizes of table."""

import tempfile
from functools import partial
from pathlib import Path

import creditrs
from harness import seconds

if __name__ == "__main__":
    panel = creditrs.datasets.make_rating_panel()
    sample = creditrs.datasets.make_distress_sample()
    for model, table in (
        (
            creditrs.RatingModel("firm", "date").fit(panel, panel["rating"]),
            creditrs.datasets.make_rating_panel(4000, random_state=1),
        ),
        (
            creditrs.DistressModel("firm", "date").fit(sample, sample["distressed"]),
            creditrs.datasets.make_distress_sample(100_000, random_state=1),
        ),
    ):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.creditrs")
            saving, loading = (seconds(partial(step, path)) for step in (model.save, creditrs.load))
            size = path.stat().st_size / 1e6
        print(f"{type(model).__name__}: {size:.1f} MB, save {saving:.3f} s, load {loading:.3f} s")
        for rows in (table[: len(table) // 10], table):
            bare, full = (seconds(partial(creditrs.score_table, model, rows, n)) for n in (0, 3))
            print(f"  {len(rows):,} rows: {bare:.2f} s, with reasons and moves {full:.2f} s")
