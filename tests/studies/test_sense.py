"""Credit sense and suspect results, on simulated firms whose true directions are known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from creditrs import distress_study
from creditrs.report import summarize
from creditrs.report.findings import summary
from creditrs.studies import diagnostics


def firms(count=600):
    """Debt harms, as it should. So does liquidity, against its sign, and `mystery` helps."""
    rng = np.random.default_rng(0)
    names = ["debt_at", "curr_ratio", "mystery", "npm"]
    frame = pd.DataFrame(rng.uniform(0.1, 0.9, (count, len(names))), columns=names)
    risk = frame["debt_at"] + 0.8 * frame["curr_ratio"] - 0.7 * frame["mystery"]
    risk += rng.normal(0, 0.3, count)
    return frame.assign(failed=risk > risk.quantile(0.7))


def study(frame, **options):
    return distress_study(frame, "failed", quick=True, n_jobs=1, **options)


def findings(result):
    return {each.topic: each for each in summarize(result)}


@pytest.fixture(scope="module")
def signed():
    return study(firms())


def test_a_contradicted_sign_is_found_with_its_cost(signed):
    table = diagnostics.credit_sense(signed).set_index("feature")
    assert table.index[table["contradicted"]].tolist() == ["curr_ratio"]
    assert 0.03 < table.loc["curr_ratio", "cost"] < 0.3
    directions = table[["expected", "imposed", "fitted"]]
    assert directions.loc["debt_at"].tolist() == [-1, True, "worse"]
    assert directions.loc["mystery"].tolist() == [0, False, "better"]
    found = findings(signed)
    assert "`monotonic={'curr_ratio': 0}`" in found["Contradicted signs"].text
    assert "`monotonic={'mystery': 1}`" in found["Inputs without a sign"].text
    assert "clearly cost accuracy" in found["Credit sense"].text


def test_the_console_prints_every_caution(signed):
    printed = "\n".join(passage.text for passage in summary(signed))
    cautions = [each.text for each in summarize(signed) if each.caution]
    assert len(cautions) >= 3
    assert all(text in printed for text in cautions)
    assert findings(signed)["What matters"].text not in printed


def test_no_signs_is_the_model_that_signs_were_compared_with(signed):
    free = study(firms(), monotonic=None)
    assert "no-signs" not in set(free.metrics["model"])
    np.testing.assert_array_equal(
        diagnostics.held_out(free)["p_distressed"],
        diagnostics.held_out(signed, model="no-signs")["p_distressed"],
    )
    wrong = findings(free)["Wrong direction"]
    assert wrong.caution
    assert diagnostics.labels(free)["curr_ratio"] in wrong.text
    assert diagnostics.labels(free)["debt_at"] not in wrong.text


@pytest.mark.parametrize("leak", ["number", "level"])
def test_a_result_that_is_too_good_names_its_input(signed, leak):
    assert "Unusually good" not in findings(signed)
    frame = firms(200)
    noise = np.random.default_rng(1).random(len(frame))
    frame["later"] = frame["failed"] + 1.1 * noise
    if leak == "level":
        frame["later"] = np.where(frame["failed"], "x", "y").astype(object)
        frame["later"] += (noise > 0.5).astype(str).astype(object)
    result = study(frame, keep=["later"])
    assert "`drop=['later']`" in findings(result)["Unusually good"].text
    alone = diagnostics.strength_alone(result).set_index("feature")["concordance"]
    assert alone["later"] > 0.98
    assert alone["debt_at"] == pytest.approx(
        roc_auc_score(frame["failed"], frame["debt_at"]), abs=0.07
    )


def test_the_auc_is_split_by_the_year_of_the_event():
    """The one input warns in the last year before a failure, and no earlier."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"firm": np.arange(360), "date": pd.Timestamp("2010-12-31")})
    year = np.resize([1, 2, 0, 0, 0, 0], len(frame))
    frame["signal"] = rng.normal(size=len(frame)) + 2.5 * (year == 1)
    ends = [pd.NaT, pd.Timestamp("2011-06-30"), pd.Timestamp("2012-06-30")]
    frame["failed"] = [ends[each] for each in year]
    # Later rows show that the other firms lived through the two years.
    lived = frame[year == 0].assign(date=pd.Timestamp("2013-12-31"))
    result = study(pd.concat([frame, lived], ignore_index=True), firm="firm", date="date")

    table = result.details["time_to_event"].query("split == 'new_firms' and model == 'recommended'")
    assert table[["year", "events"]].to_numpy().tolist() == [[1, 60], [2, 60]]
    rows = diagnostics.held_out(result)
    rows = rows[year[rows["row"]] != 1]
    expected = roc_auc_score(rows["actual"] == "distressed", rows["p_distressed"])
    assert table["auc"].iloc[1] == pytest.approx(expected)
    assert "`min_horizon=12`" in findings(result)["Time to the event"].text
