"""Fitting `DistressModel` and `ChangeModel` with their defaults, beside the released version."""

from collections.abc import Iterator

from harness import Row, public_file
from released import race_call

SAMPLE = "frame = creditrs.datasets.make_distress_sample({firms}); y = frame['distressed']"
POLISH = "frame = creditrs.read_table({path!r}); y = frame.pop('class').astype(int)"
PANEL = "panel = creditrs.datasets.make_rating_panel(200, 32)"
DISTRESS_FIT = "creditrs.DistressModel({roles}random_state=0).fit(frame, y)"
CHANGE_FIT = "creditrs.ChangeModel('firm', 'date', 'rating', random_state=0).fit(panel)"


def run() -> Iterator[Row]:
    for firms in (464, 5000):
        title = f"`DistressModel` fit, simulated, {firms:,} rows"
        work = DISTRESS_FIT.format(roles="'firm', 'date', ")
        yield race_call(title, SAMPLE.format(firms=firms), work, target=2)
    if path := public_file("polish_5year.arff"):
        setup, work = POLISH.format(path=str(path)), DISTRESS_FIT.format(roles="")
        yield race_call("`DistressModel` fit, Polish, 5,910 rows", setup, work, target=2)
    yield race_call("`ChangeModel` fit, simulated, 200 firms", PANEL, CHANGE_FIT)
