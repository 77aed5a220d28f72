"""One small study of each kind, run once, on simulated data with awkward names."""

from functools import cache

import numpy as np
import pandas as pd

import creditrs

SCRIPT = "<script>alert(1)</script>"
DOLLARS = r"debt $m / cash $m \x^_{"
CHINESE = "资产负债率"
KOREAN = "부채비율"
SECTORS = ['"><img src=x onerror=alert(1)>', "_{{ 7*7 }} & co"]
GRADES = np.array(["AA", "A", "BBB", "BB", "B"])


def panel(n_firms=40, n_dates=8):
    """CHINESE lowers the rating and DOLLARS raises it. The last two dates shift KOREAN."""
    rng = np.random.default_rng(0)
    firm, time = np.divmod(np.arange(n_firms * n_dates), n_dates)
    walks = rng.normal(size=(n_firms, 1, 4)) + 0.35 * rng.normal(size=(n_firms, n_dates, 4)).cumsum(
        1
    )
    frame = pd.DataFrame(walks.reshape(-1, 4), columns=[CHINESE, DOLLARS, SCRIPT, KOREAN])
    risk = frame[CHINESE] - 0.6 * frame[DOLLARS] + 0.4 * rng.normal(size=len(frame))
    frame[KOREAN] += 4 * (time >= n_dates - 2)
    return frame.assign(
        firm=[f"=1+<i>{number}</i>" for number in firm],
        date=pd.date_range("2010-12-31", periods=n_dates, freq="YE")[time],
        sector=np.array(SECTORS)[firm % 2],
        rating=GRADES[pd.qcut(risk, 5, labels=False)],
    )


ROLES = {"firm": "firm", "date": "date", "quick": True, "n_jobs": 1}


@cache
def rating():
    frame = panel()
    frame.loc[[3, 50], "rating"] = "NR"
    return creditrs.rating_study(frame.assign(constant=1), "rating", **ROLES)


@cache
def change():
    return creditrs.change_study(panel(), "rating", **ROLES)


@cache
def distress():
    frame = panel(150, 1).drop(columns=["firm", "date"])
    frame["failed"] = frame.pop("rating") == "B"
    return creditrs.distress_study(frame, "failed", quick=True, n_jobs=1)


@cache
def by_sector():
    frame = panel(40, 2).drop(columns="date")
    return creditrs.rating_study(frame, "rating", firm="firm", by="sector", quick=True, n_jobs=1)


ALL = {study.__name__: study for study in (rating, change, distress, by_sector)}


@cache
def page(name):
    return ALL[name]().to_html()
