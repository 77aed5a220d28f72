"""The findings must follow the figures, so these tests change the figures."""

from dataclasses import replace

import numpy as np
import pytest

import small_studies as studies
from creditrs.report import summarize, wording
from creditrs.report.findings import models as common
from creditrs.report.scores import Scores
from creditrs.studies import diagnostics


def finding(result, topic):
    return next(each for each in summarize(result) if each.topic == topic)


def with_values(result, table, where, **values):
    changed = getattr(result, table).copy()
    rows = changed.eval(where)
    assert rows.any()
    changed.loc[rows, list(values)] = list(values.values())
    return replace(result, **{table: changed})


def with_gap(result, where, low, high, p_value=0.002):
    gap = {"difference": (low + high) / 2, "low": low, "high": high, "p_value": p_value}
    return with_values(result, "comparisons", where, **gap)


def test_the_first_finding_quotes_the_metrics_of_the_saved_model():
    result = studies.rating()
    where = "split == 'new_firms' and model == 'forest' and metric == 'accuracy'"
    result = with_values(result, "metrics", where, value=0.123, low=0.1, high=0.15)
    result = replace(result, settings=result.settings | {"model": "forest", "step": "notch"})
    assert "right notch for 12% of rows (95% interval 10% to 15%)" in summarize(result)[0].text


@pytest.mark.parametrize(
    ("gap", "opening"),
    [
        ((-0.2, -0.1), "Selecting inputs helped."),
        ((-0.2, -0.001, 0.04), "Selecting inputs may have helped."),
        ((-0.2, 0.01), "Selecting inputs did not clearly help."),
        ((0.1, 0.2), "Selecting inputs did not help."),
    ],
)
def test_selection_is_judged_by_the_paired_interval(gap, opening):
    result = with_gap(studies.rating(), "against == 'forest'", -0.1, 0.1, 1)
    result = with_gap(result, "against == 'forest' and model == 'forest+null'", *gap)
    assert finding(result, "Selection").text.startswith(opening)


def test_the_papers_stopping_rule_is_blamed_only_as_published():
    result = studies.rating()
    assert "stopping rule" not in finding(result, "Selection").text
    published = replace(result, settings=result.settings | {"as_published": True})
    assert "stopping rule can make selection look helpful" in finding(published, "Selection").text


def test_equal_and_empty_selections_are_told():
    result = studies.rating()
    two = np.arange(len(result.selection)) < 2
    sets = {"permutation": two, "union": two, "null": False, "intersection": False}
    result = replace(
        result, details=result.details | {"selection": result.selection.assign(**sets)}
    )
    text = finding(result, "Selection").text
    assert "permutation and union keep the same 2 inputs" in text
    assert "null and intersection keep no input" in text
    assert "none proved more important than" in finding(result, "Important inputs").text


@pytest.mark.parametrize(
    ("study", "above_zero", "below_zero"),
    [(studies.rating, "lost to", "beat"), (studies.distress, "beat", "lost to")],
)
def test_baselines_are_judged_in_the_metrics_direction(study, above_zero, below_zero):
    for gap, verdict in (((0.1, 0.2), above_zero), ((-0.2, -0.1), below_zero)):
        found = finding(with_gap(study(), "model == 'recommended'", *gap), "Against baselines")
        assert f"clearly {verdict}" in found.text
        assert ("clearly beat" in found.text) != found.caution == (verdict == "lost to")


def test_a_random_split_flatters_only_beyond_noise():
    def told(value):
        result = with_values(
            studies.rating(), "metrics", "split == 'new_firms'", value=0.4, low=0.35, high=0.45
        )
        figures = {"value": value, "low": value - 0.05, "high": value + 0.05}
        result = with_values(result, "metrics", "split == 'random_rows'", **figures)
        return finding(result, "Random split").text

    assert "flatters by 30 points" in told(0.7)
    assert "may be chance" in told(0.44)
    assert "does not flatter" in told(0.1)


def test_a_range_that_covers_too_little_is_a_caution():
    where = "metric == 'range_coverage'"
    result = with_values(studies.rating(), "metrics", where, value=0.8, low=0.75, high=0.85)
    found = finding(result, "Certainty")
    assert found.caution
    assert "80% of rows (75% to 85%), short of an aim of 90%" in found.text


def test_grades_no_better_than_chance_are_a_caution_even_if_a_baseline_is_beaten():
    assert "No clear skill" not in [each.topic for each in summarize(studies.rating())]
    where = "metric == 'kappa'"
    result = with_values(studies.rating(), "metrics", where, value=0.02, low=-0.05, high=0.1)
    assert finding(result, "No clear skill").caution
    assert "was ahead of a constant guess" in finding(result, "Against baselines").text


def test_missing_firm_and_date_columns_are_told():
    assert "`firm`" in finding(studies.distress(), "Firms not named").text
    assert "`date`" in finding(studies.distress(), "Not tested").text


def test_an_auc_that_is_undefined_or_no_better_than_chance_is_told():
    result, where = studies.change(), "metric == 'downgrade_auc'"
    weak = with_values(result, "metrics", where, value=0.55, low=0.45, high=0.65)
    assert finding(weak, "No clear skill").caution
    assert "not clearly better than a coin" in finding(weak, "Later dates").text
    undefined = with_values(result, "metrics", where, value=np.nan, low=np.nan, high=np.nan)
    assert "cannot be judged" in finding(undefined, "Later dates").text


def test_a_risk_that_is_understated_is_a_caution():
    result = studies.distress()
    assert not finding(result, "Certainty").caution
    too_low = with_values(result, "predictions", "model == 'recommended'", p_distressed=0.01)
    assert "clearly understated the risk" in finding(too_low, "Certainty").text


def test_gaps_between_the_papers_models_follow_mcnemar():
    result = with_values(studies.distress(), "mcnemar", "p_value >= 0", p_value=0.5)
    assert "no more than noise" in finding(result, "Isomap and the RVM").text
    where = "model == 'isomap-rvm' and against == 'pca-rvm'"
    result = with_values(
        result, "mcnemar", where, only_model_wrong=20, only_against_wrong=2, p_value=0.001
    )
    assert "PCA-RVM made fewer than Isomap-RVM" in finding(result, "Isomap and the RVM").text


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (0.0001, "<0.1%"), (0.034, "3.4%"), (0.996, "99.6%"), (1, "100%"), (np.nan, "n/a")],
)
def test_percentages_never_round_to_all_or_nothing(share, text):
    assert wording.percent(share) == text


def test_a_new_mix_of_agencies_is_no_drift_of_the_firms():
    result = studies.rating()
    frame = result.data.frame.assign(**{studies.KOREAN: 1.0})
    later = frame[result.data.date] >= diagnostics.cut(result)
    inputs = [studies.KOREAN, "origin"]

    def drift(before, after):
        rated = frame.assign(origin=np.where(later, after, before))
        changed = replace(result, data=replace(result.data, frame=rated, inputs=inputs))
        return next(common.drift(Scores(changed)))

    assert drift("retail", "mining").caution
    agencies = drift("Moody's", "Fitch")
    assert not agencies.caution
    assert "mix of agencies" in agencies.text
