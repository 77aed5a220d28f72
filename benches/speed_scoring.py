"""Scoring with reasons beside the released version, and shocks and memos at two sizes."""

from collections.abc import Iterator

from harness import Row, public_file
from released import race_call

SIMULATED = """
from creditrs.datasets import make_rating_panel
known, rows = make_rating_panel(150, 12), make_rating_panel({firms}, {quarters}, random_state=1)
model = creditrs.RatingModel("firm", "date", random_state=0).fit(known, known["rating"])
"""
REAL = """
rows = creditrs.read_table({path!r}).drop(columns="Name")
model = creditrs.RatingModel("Symbol", "Date", random_state=0).fit(rows, rows["Rating"])
"""
SCORE = "creditrs.score_table(model, rows)"


def run() -> Iterator[Row]:
    title = "`score_table` with reasons"
    if path := public_file("ratings_gewerc.csv"):
        yield race_call(f"{title}, gewerc, 2,029 rows", REAL.format(path=str(path)), SCORE, 4)
    for firms, quarters in ((100, 20), (2000, 1)):
        setup = SIMULATED.format(firms=firms, quarters=quarters)
        yield race_call(f"{title}, {firms:,} simulated firms, about 2,000 rows", setup, SCORE, 4)
