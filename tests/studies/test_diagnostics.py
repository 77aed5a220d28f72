from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

import small_studies as studies
from creditrs import InputError
from creditrs.studies import diagnostics


def test_confusion_is_in_rating_order_and_agrees_with_scikit_learn():
    result = studies.rating()
    rows = result.predictions.query("split == 'later_dates' and model == 'forest'")
    table = diagnostics.confusion(result, "later_dates", "forest")
    assert list(table.index) == list(table.columns) == result.classes != sorted(result.classes)
    expected = confusion_matrix(rows["actual"], rows["predicted"], labels=result.classes)
    np.testing.assert_array_equal(table, expected)


@pytest.mark.parametrize("column", ["sector", None])
def test_errors_by_group_add_up_to_the_studys_error(column):
    result = studies.rating()
    table = diagnostics.errors_by(result, column)
    whole = result.metrics.set_index(["split", "model", "metric"])["value"]
    assert table["rows"].sum() == len(result.data.frame)
    assert np.average(table["error"], weights=table["rows"]) == pytest.approx(
        whole["new_firms", "recommended", "mean_class_error"]
    )


def test_margin_matches_a_bootstrap_of_firms():
    result, sector = studies.rating(), studies.SECTORS[0]
    rows = diagnostics.held_out(result)
    rows = rows[result.data.frame["sector"].loc[rows["row"]].to_numpy() == sector]
    error = (rows["predicted"].cat.codes - rows["actual"].cat.codes).abs()
    totals, sizes = error.astype(int).groupby(rows["firm"]).agg(["sum", "size"]).to_numpy().T
    draws = np.random.default_rng(0).integers(len(sizes), size=(4000, len(sizes)))
    spread = (totals[draws].sum(axis=1) / sizes[draws].sum(axis=1)).std()
    margin = diagnostics.errors_by(result, "sector").set_index("level").loc[sector, "margin"]
    # 2.09 is Student's t for twenty firms.
    assert margin == pytest.approx(2.09 * spread, rel=0.05)


def test_largest_misses_are_the_worst_and_one_a_firm():
    result = studies.rating()
    rows, misses = diagnostics.held_out(result), diagnostics.largest_misses(result)
    error = (rows["predicted"].cat.codes - rows["actual"].cat.codes).abs()
    assert misses["firm"].is_unique
    assert misses["miss"].abs().tolist() == error.groupby(rows["firm"]).max().nlargest(10).tolist()


def test_misses_of_an_event_are_events_with_the_lowest_probability():
    misses = diagnostics.largest_misses(studies.change())
    assert set(misses["actual"]) == {"downgrade"}
    assert misses["chance"].is_monotonic_increasing


def test_drift_finds_the_input_that_was_shifted():
    first = diagnostics.drift(studies.rating()).iloc[0]
    assert (first["feature"], first["drift"]) == (studies.KOREAN, "large")


def test_gaps_that_close_are_no_drift_and_gaps_that_open_are():
    result = studies.rating()
    frame = result.data.frame.copy()
    frame.loc[frame["date"].dt.year < 2013, [studies.SCRIPT, studies.KOREAN]] = np.nan
    frame.loc[frame["date"].dt.year == 2017, studies.DOLLARS] = np.nan
    table = diagnostics.drift(replace(result, data=replace(result.data, frame=frame)))
    large = set(table["feature"][table["drift"] == "large"])
    assert large == {studies.KOREAN, studies.DOLLARS}


@pytest.mark.parametrize("study", [studies.rating, studies.distress])
def test_response_follows_the_true_drivers(study):
    assert set(diagnostics.main_ratios(study(), 2)) == {studies.CHINESE, studies.DOLLARS}
    curves = diagnostics.response(study()).groupby("feature")["result"]
    rise = curves.last() - curves.first()
    assert rise[studies.CHINESE] > abs(rise[studies.SCRIPT])
    assert rise[studies.DOLLARS] < -abs(rise[studies.SCRIPT])


def test_response_of_a_change_model_is_the_chance_of_a_downgrade():
    # A rating that is low for the firm's figures tends to rise, so bad figures mean downgrades.
    result = studies.change()
    curve = diagnostics.response(result, [studies.CHINESE])["result"]
    assert curve.iloc[-1] > curve.iloc[0]


def test_what_a_study_lacks_is_named():
    with pytest.raises(InputError, match="did not test 'svm'"):
        diagnostics.confusion(studies.rating(), model="svm")
    with pytest.raises(InputError, match=r"result\.groups\["):
        diagnostics.confusion(studies.by_sector())
    with pytest.raises(InputError, match="no test on later dates"):
        diagnostics.drift(studies.distress())
