"""Each opening verdict against its stated rate on simulated portfolios, and on small cases."""

from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from creditrs import InputError, validation_study
from creditrs.cli import main
from creditrs.judge.answers import Answers, Outcomes, Subject
from creditrs.judge.resamples import Resamples
from creditrs.report import summarize
from creditrs.studies.validation import calibration, verdicts
from creditrs.studies.validation.examination import questions
from creditrs.studies.validation.opinion import opinion
from creditrs.studies.validation.trial import Trial

SAMPLES = Path(__file__).parent / "samples"
RUNS = 200
# A verdict that fails 5% of sound models stays under this count 199 times in 200.
MOST_FAILURES = 19
# Each grade's borrowers and true PD.
SCALES = {
    "even": (np.full(5, 300), np.geomspace(0.01, 0.2, 5)),
    "sparse": (np.full(15, 100), np.geomspace(0.0001, 0.2, 15)),
}


def failures(outcomes_of, answers, runs=RUNS, **given):
    """Count the runs in which each verdict fails, and check that it agrees with its tests."""
    rng, failed, n_rows = np.random.default_rng(0), Counter(), len(answers.risk)
    drawn = Resamples.draw(np.arange(n_rows) % 100, 0)
    resamples = Resamples(drawn.blocks, drawn.weights[:201])
    groups = {
        "sectors": pd.Categorical(rng.integers(5, size=n_rows)),
        "years": pd.Categorical(2020 + 2 * rng.integers(3, size=n_rows)),
    }
    for _ in range(runs):
        replies = list(questions(Trial(outcomes_of(rng), answers, resamples, **groups | given)))
        for reply in replies:
            if checks := [*reply.checks, *reply.other_checks]:
                assert (reply.ruling == "failed") == any(each.failed for each in checks)
        failed.update(r.topic for r in [opinion(replies), *replies] if r.ruling == "failed")
    return failed


def graded_pds(scale):
    borrowers, chances = SCALES[scale]
    grades = np.arange(len(borrowers)).repeat(borrowers)
    chance = chances[grades]
    return Answers(risk=chance, chance=chance, grades=pd.Categorical(grades, ordered=True))


def defaults(chance, rng):
    happened = rng.random(len(chance)) < chance
    return Outcomes(happened.astype(int), np.arange(len(chance)), Subject(1, case="default"))


@pytest.mark.parametrize("scale", ["even", "sparse"])
def test_no_verdict_fails_a_true_pd_more_often_than_it_says(scale):
    answers = graded_pds(scale)
    failed = failures(lambda rng: defaults(answers.chance, rng), answers)
    assert max(failed.values()) <= MOST_FAILURES, failed


def test_nor_when_defaults_move_together_as_was_stated():
    from scipy.special import ndtr, ndtri

    answers = graded_pds("even")

    def in_one_economy(rng):
        return defaults(ndtr((ndtri(answers.chance) - 0.1**0.5 * rng.normal()) / 0.9**0.5), rng)

    failed = failures(in_one_economy, answers, 60, years=None, sectors=None, correlation=0.1)
    assert max(failed.values(), default=0) <= 8, failed


def test_nor_grades_that_are_right_but_for_noise():
    notches = np.random.default_rng(1).integers(3, 15, 400)
    grades = pd.Categorical.from_codes(notches, range(30), ordered=True)

    def ratings(rng):
        actual = (notches + rng.normal(0, 2, 400).round().astype(int)).clip(0)
        return Outcomes(actual, np.arange(400), notches=actual)

    answers = Answers(risk=notches.astype(float), notches=notches, grades=grades)
    failed = failures(ratings, answers, 60, scale=grades.categories)
    assert max(failed.values(), default=0) <= 8, failed


def test_a_pd_that_is_a_third_too_low_is_caught():
    answers = graded_pds("even")
    failed = failures(lambda rng: defaults(1.5 * answers.chance, rng), answers, 20)
    assert failed["Is the PD high enough?"] == failed["Overall opinion"] == 20


@pytest.mark.parametrize(("borrowers", "chance"), [(5000, 0.05), (300, 0.01), (100, 0.002)])
def test_grades_of_one_rate_are_seldom_found_out_of_order(borrowers, chance):
    rng, firms = np.random.default_rng(0), np.full(6, borrowers)
    tests = [calibration.order_of_grades(firms, rng.binomial(firms, chance)) for _ in range(1000)]
    assert sum(tested.p_value < verdicts.LEVEL for tested, _ in tests) <= 68


@cache
def sample(name, **options):
    result = validation_study(SAMPLES / f"{name}.csv", "default", pd="pd", **options)
    return result, {each.topic: each for each in summarize(result)}


def test_one_default_in_a_safe_grade_does_not_fail_a_true_scale():
    result, found = sample("one_aa_default", grade="grade")
    assert found["Is the PD high enough?"].ruling == found["Overall opinion"].ruling == "passed"
    assert set(result.details["tests"]["verdict"]) == {"pass", "too few defaults"}


def test_a_sector_with_three_times_its_defaults_fails():
    result, found = sample("sector_pd", sector="sector")
    failed = result.details["sectors"].query("verdict == 'too low'")
    assert failed["defaults"].tolist() == [101]
    for topic in ("Does each sector hold?", "Overall opinion"):
        assert found[topic].ruling == "failed"
        assert f"too low in {failed['sector'].item()}" in found[topic].text
    assert "number of sectors" in result.to_html()


def test_grades_out_of_order_are_named_and_the_table_agrees():
    result, found = sample("inverted_grades", grade="grade")
    order, tests = found["Are the grades in order?"], result.details["tests"].set_index("test")
    assert order.ruling == "failed"
    assert "3.2% in BB (19 of 600) to 1.0% in B (4 of 400)" in order.text
    assert tests["verdict"]["grade_order"] == "inverted"
    assert found["Is the PD right?"].ruling == "passed"
    assert tests["verdict"]["hosmer_lemeshow"] == "pass"
    assert found["Overall opinion"].ruling != "passed"


def test_a_pd_that_does_not_rank_is_unfit_however_well_it_is_calibrated():
    rng = np.random.default_rng(2)
    table = pd.DataFrame(
        {"pd": rng.uniform(0.045, 0.055, 4000), "default": rng.random(4000) < 0.05}
    )
    first = summarize(validation_study(table, "default", pd="pd"))[0]
    assert (first.topic, first.ruling) == ("Overall opinion", "failed")
    assert first.text == "Not fit for use as it stands. It ranks firms no better than chance."


COUNTS = pd.read_csv(SAMPLES / "grade_counts.csv")


def by_count(table, **options):
    return validation_study(table, "defaults", pd="pd", grade="grade", count="obligors", **options)


def test_a_table_of_counts_gives_what_its_borrowers_would(tmp_path):
    listed = COUNTS.loc[COUNTS.index.repeat(COUNTS["obligors"])].reset_index(drop=True)
    listed["defaults"] = listed.groupby("grade").cumcount() < listed["defaults"]
    expected = validation_study(listed, "defaults", pd="pd", grade="grade").details["tests"]
    total = {"grade": "Total", "obligors": 4020, "defaults": 88, "pd": 0.016}
    extra = pd.DataFrame([{"grade": "G6", "obligors": 0, "pd": 0.3}, total])
    result = by_count(pd.concat([COUNTS, extra], ignore_index=True))
    pd.testing.assert_frame_equal(result.details["tests"], expected)
    assert len(result.excluded) == 2

    command = ["validate", str(SAMPLES / "grade_counts.csv"), "--outcome=defaults", "--pd=pd"]
    command += ["--grade=grade", f"--out={tmp_path}"]
    assert "--count obligors" in CliRunner().invoke(main, command).output
    assert CliRunner().invoke(main, [*command, "--count", "obligors"]).exit_code == 0
    assert pd.read_csv(tmp_path / "grades.csv")["defaults"].tolist() == [1, 9, 24, 33, 21]


def test_counts_by_year_and_with_no_default_are_tested_too():
    years = pd.concat([COUNTS.assign(year=2020), COUNTS.assign(year=2021, defaults=0)])
    found = by_count(years.reset_index(drop=True)).details["by_year"]
    assert found[["rows", "defaults"]].to_numpy().tolist() == [[4020, 88], [4020, 0]]
    assert by_count(COUNTS.assign(defaults=0)).details["grades"]["upper_bound"].notna().all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"defaults": 0.02}, "0.02 in row 0"),
        ({"defaults": 200}, "120 borrowers"),
        ({"defaults": np.nan}, "number of defaults"),
        ({"obligors": -5}, "-5 in row 0"),
        ({"obligors": 1e9}, "not their exposure"),
    ],
)
def test_counts_that_cannot_be_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        by_count(COUNTS.assign(**change))


def test_grades_in_words_get_advice_that_works():
    file, scale = SAMPLES / "text_grades.csv", ["1 low", "2 fair", "3 weak", "4 poor"]
    with pytest.raises(InputError) as refusal:
        validation_study(file, "external", grade="internal")
    assert f"scale={scale}" in str(refusal.value)
    assert "bias" in set(
        validation_study(file, "external", grade="internal", scale=scale).metrics["metric"]
    )
