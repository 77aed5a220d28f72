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
from creditrs.models.development import Development
from creditrs.models.profile import Profile
from creditrs.report import summarize
from creditrs.studies.validation import against_defaults, calibration, saved, stability, verdicts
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


def test_a_grade_of_letters_may_be_off_by_under_half_a_letter():
    notches = np.random.default_rng(1).normal(10, 3, 1500).clip(3, 18)
    letters = 3 * np.round(notches / 3).astype(int)
    grades = pd.Categorical.from_codes(letters, range(30), ordered=True)

    def ratings(rng):
        actual = 3 * np.round((10 + 0.96 * (notches - 10) + rng.normal(0, 1.5, 1500)) / 3)
        return Outcomes(actual.astype(int), np.arange(1500), notches=actual)

    answers = Answers(risk=notches, notches=letters, grades=grades)
    given = {"scale": grades.categories, "years": None, "sectors": None}
    assert failures(ratings, answers, 5, **given)["Does each grade hold?"] >= 4
    assert failures(ratings, answers, 5, in_letters=True, **given)["Does each grade hold?"] == 0


def test_no_verdict_often_fails_grades_that_are_right_but_for_noise():
    notches = np.random.default_rng(1).integers(3, 15, 400)
    grades = pd.Categorical.from_codes(notches, range(30), ordered=True)

    def ratings(rng):
        actual = (notches + rng.normal(0, 2, 400).round().astype(int)).clip(0)
        return Outcomes(actual, np.arange(400), notches=actual)

    answers = Answers(risk=notches.astype(float), notches=notches, grades=grades)
    failed = failures(ratings, answers, 60, scale=grades.categories)
    assert max(failed.values(), default=0) <= 8, failed


def panel(rng, firms, rows, inputs=1):
    """Each firm's rows are near copies."""
    own = rng.normal(size=(firms, inputs)).repeat(rows, axis=0)
    return own + 0.3 * rng.normal(size=own.shape)


@pytest.mark.parametrize(
    ("before", "now"), [((60, 20), (500, 1)), ((600, 4), (100, 1)), ((150, 1), (150, 1))]
)
def test_one_population_is_seldom_found_shifted_and_another_nearly_always(before, now):
    rng = np.random.default_rng(0)

    def is_shifted(by):
        scores = panel(rng, *before), panel(rng, *now) + by
        counts = (np.histogram(each.clip(-3, 3), 7, (-3, 3))[0] for each in scores)
        return stability.shift("psi", "all", *counts, before[0], now[0]).failed

    assert sum(is_shifted(0) for _ in range(RUNS)) <= MOST_FAILURES
    assert sum(is_shifted(0.8) for _ in range(20)) >= 18


@pytest.mark.parametrize(("before", "now"), [((40, 20), (400, 1)), ((600, 4), (80, 1))])
def test_nor_are_its_inputs_found_to_drift(before, now):
    rng, inputs, drifted = np.random.default_rng(0), 6, 0
    for _ in range(RUNS // 2):
        training = pd.DataFrame(panel(rng, *before, inputs))
        profile = Profile.fit(training, np.arange(before[0]).repeat(before[1]))
        table = profile.drift(pd.DataFrame(panel(rng, *now, inputs)), now[0], 0.05 / inputs)
        drifted += (table["drift"] != "none").any()
    assert drifted <= 11


def test_a_model_that_was_built_on_few_defaults_is_seldom_found_worse_unless_it_is():
    rng = np.random.default_rng(0)
    drawn = {rows: Resamples.draw(np.arange(rows) % 200, 0) for rows in (400, 3000)}

    def trial(rows, separation):
        outcomes = defaults(np.full(rows, 0.04), rng)
        risk = rng.normal(size=rows) + separation * outcomes.actual
        return Trial(outcomes, Answers(risk=risk), drawn[rows])

    def is_worse(separation):
        built, now = trial(400, 1.8).estimate("auc"), trial(3000, separation)
        past = Development("new_firms", {"auc": list(built[:3])}, np.ones(2), 0, None)
        [reply] = saved.as_good_as_built(past, now, against_defaults.ranking_check(now))
        return reply.ruling == "failed"

    assert sum(is_worse(1.8) for _ in range(RUNS)) <= MOST_FAILURES
    assert sum(is_worse(0.5) for _ in range(20)) >= 18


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


@pytest.mark.parametrize("word", ["Total", "Sub-total", "2020 total", "All"])
def test_each_years_total_is_no_grade(word):
    total = pd.DataFrame([{"grade": word, "obligors": 4020, "defaults": 88, "pd": 0.016}])
    years = [pd.concat([COUNTS, total]).assign(year=year, book="All") for year in (2020, 2021)]
    assert by_count(pd.concat(years, ignore_index=True)).settings["rows"] == 2 * 4020


@pytest.mark.parametrize(
    ("times", "opening"),
    [
        (1, "Not fit for use as it stands. The PD is too low by a factor of about 1.4."),
        (2.5, "Fit for use, with reservations. The PD is too high, and overstates the risk."),
        (8, "Not fit for use as it stands. The PD is too high, and overstates the risk."),
    ],
)
def test_a_prudent_pd_is_fit_for_use_and_each_fault_is_said_once(times, opening):
    text = summarize(by_count(COUNTS.assign(pd=times * COUNTS["pd"])))[0].text
    assert text.partition(" It passes on")[0] == opening


def test_the_opinion_says_if_a_pd_may_be_in_percent():
    safe = COUNTS.head(2).assign(pd=[0.2, 0.6])
    assert "may be in percent" in summarize(by_count(safe))[0].text


@pytest.mark.parametrize(
    ("doubts", "ruling"), [((0.03, 0.9), "cannot tell"), ((0.03, 0.04), "failed")]
)
def test_two_weak_faults_make_a_model_unfit_and_one_does_not(doubts, ruling):
    checks = [verdicts.Check("test", "all", 0, doubt, "pass", "weak", doubt) for doubt in doubts]
    replies = [
        verdicts.Reply("?", "", "", c.ruling, [c], role=verdicts.Role.NEEDED) for c in checks
    ]
    assert opinion(replies).ruling == ruling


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
