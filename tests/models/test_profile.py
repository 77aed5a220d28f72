import numpy as np
import pandas as pd
import pytest
from scipy.special import chdtrc

from creditrs.distributions import chi_square_tail
from creditrs.models.profile import Profile


def table(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 20))).add_prefix("r")
    frame.loc[rng.random(rows) < 0.1, "r1"] = np.nan
    return frame.assign(sector=rng.choice(["air", "oil"], rows), empty=np.nan, flat=1.0)


@pytest.fixture(scope="module")
def profile():
    return Profile.fit(table(1000, 0))


def test_ordinary_rows_are_inside(profile):
    assert not profile.outside(table(1000, 0))["outside"].any()
    assert profile.outside(table(1000, 1))["outside"].mean() < 0.01


def test_each_cause_is_named(profile):
    frame = table(1000, 0).head(6).set_axis(list("abcdef"))
    frame.loc["a", "r3"] = 50
    frame.loc["b", "sector"] = "{rail}"
    frame.loc["c", "r4":"r15"] = 2.8
    frame.loc["d", "r4":"r15"] = np.nan
    frame.loc["e", "r0"] = -np.inf
    flags = profile.outside(frame)
    assert flags["outside"].tolist() == [True] * 5 + [False]
    causes = ["r3 is 50", "sector '{rail}' was not seen", "are extreme", "are missing", "-inf"]
    for why, cause in zip(flags["why"], causes, strict=False):
        assert cause in why


def test_drift_finds_the_inputs_that_moved(profile):
    frame = table(1000, 2)
    drift = profile.drift(frame.assign(r5=frame["r5"] + 1, sector="rail")).set_index("feature")
    assert drift.query("drift != 'none'").index.tolist() == ["sector", "r5"]
    # A shift of one deviation in a normal variable has an index of one, a little less in bins.
    assert drift.loc["r5", "psi"] == pytest.approx(0.95, abs=0.15)


@pytest.mark.parametrize("rows", [0, 1, 5, 30])
def test_few_rows_are_not_called_drift(profile, rows):
    assert (profile.drift(table(rows, 3))["drift"] == "none").all()


def test_gaps_that_close_are_no_drift_and_gaps_that_open_are():
    whole = table(1000, 0)
    gappy = table(1000, 1).assign(r0=lambda frame: frame["r0"].mask(frame.index < 300))
    assert (Profile.fit(gappy).drift(whole)["drift"] == "none").all()
    assert Profile.fit(whole).drift(gappy).query("drift != 'none'")["feature"].tolist() == ["r0"]


@pytest.mark.parametrize("degrees", [1, 2, 3, 10, 61])
def test_the_chi_square_tail_is_scipys(degrees):
    statistics = [0, 1e-9, 0.5, 7, 90, 3000]
    tails = [chi_square_tail(statistic, degrees) for statistic in statistics]
    assert tails == pytest.approx(chdtrc(degrees, statistics), rel=1e-10)
