"""The verdicts on a model that was tested against defaults, in plain words."""

from collections.abc import Iterator

from creditrs.report import wording as w
from creditrs.report.study import Finding, Verdict
from creditrs.studies.validation import verdicts
from creditrs.studies.validation.against_defaults import BOUND_CONFIDENCE, ENOUGH_TO_RANK
from creditrs.studies.validation.calibration import ENOUGH_DEFAULTS
from creditrs.studies.validation.phrases import RANKINGS, failing, ruling, some_grades
from creditrs.studies.validation.verdicts import LEVEL
from creditrs.studies.validation.view import View

# A PD that is about this many times too high was probably given in percent.
_LIKE_PERCENT = 30
# An AUC above this is seldom reached by a model that did not know the outcome.
_TOO_GOOD = 0.99


def find(view: View) -> Iterator[Finding]:
    """Yield the verdicts on the PD and the ranking, and the bounds for grades with few defaults."""
    if view.test("jeffreys") is not None:
        high_enough = _high_enough(view)
        yield high_enough
        yield _right(view, is_too_low=high_enough.ruling == "failed")
    yield _ranking(view)
    if view.test("jeffreys") is None:
        advice = "Pass its PD with `pd`, or the PD of each grade with `master_scale`."
        text = f"It gives no probability of {view.event}, so only its ranking is tested."
        is_saved = view.name in view.result.settings["training_rows_left_out"]
        yield Finding("Calibration", text if is_saved else f"{text} {advice}")
    yield from _bounds(view)


def _counts(view: View) -> tuple[int, float]:
    """Return the number of events that happened, and the number that the PD expected."""
    grades = view.table("grades")
    return int(grades["defaults"].sum()), float((grades["rows"] * grades["mean_pd"]).sum())


def _high_enough(view: View) -> Verdict:
    topic, test = f"Is the {view.chance_name} high enough?", view.test(view.pd_test)
    assert test is not None and view.event is not None
    happened, expected = _counts(view)
    rates = (w.chance(view.metric(name).value) for name in ("mean_pd", "default_rate"))
    facts = (
        f"It expected {w.fixed(expected, 1)} {view.event}s ({next(rates)}), and there "
        f"{'was' if happened == 1 else 'were'} {happened:,} ({next(rates)})"
    )
    facts += f"; {w.p_is(test.p_value)}."
    by_grade = view.grade_tests(view.pd_test)
    too_low = failing(by_grade)["group"].tolist()
    grades = f" It is too low in {some_grades(too_low, len(by_grade))}." if too_low else ""
    if test.verdict == verdicts.TOO_LOW:
        factor = f" by a factor of about {happened / expected:.2g}" if expected else ""
        lead = f"No: the {view.chance_name} is too low{factor}."
        return Verdict(topic, f"{lead} {facts}{grades}", "failed")
    if too_low:
        return Verdict(topic, f"Not in every grade. {facts}{grades}", "failed")
    if test.verdict == verdicts.TOO_FEW_DEFAULTS:
        need = f"The test needs about {ENOUGH_DEFAULTS} expected ones."
        return Verdict(
            topic, f"There are too few {view.event}s to tell. {facts} {need}", "cannot tell"
        )
    text = f"Yes. {facts}"
    if alone := by_grade["group"][by_grade["verdict"] == verdicts.TOO_LOW].tolist():
        text += (
            f" Taken alone, {some_grades(alone, len(by_grade))} would fail, which among so many "
            "can be chance."
        )
    if untested := (by_grade["verdict"] == verdicts.TOO_FEW_DEFAULTS).sum():
        text += f" Of {len(by_grade)} grades, {untested} expect too few to be tested alone."
    return Verdict(topic, text, "passed")


def _right(view: View, is_too_low: bool) -> Verdict:
    """Judge both two-sided tests together, so that each needs half the level to fail."""
    topic = f"Is the {view.chance_name} right?"
    by_grade, by_firm = view.test("hosmer_lemeshow"), view.test("spiegelhalter")
    assert by_grade is not None and by_firm is not None
    facts = (
        f"Hosmer and Lemeshow's test of all grades gives {w.p_is(by_grade.p_value)}, and "
        f"Spiegelhalter's of all firms {w.p_is(by_firm.p_value)}."
    )
    worst = min(by_grade, by_firm, key=lambda test: (not test.p_value >= 0, test.p_value))
    if worst.verdict == verdicts.TOO_FEW_DEFAULTS:
        return Verdict(topic, f"There are too few {view.event}s to tell.", "cannot tell")
    if not worst.p_value < LEVEL / 2:
        if is_too_low:
            lead = "These two tests find no fault, but the test above, of too low alone, does."
            return Verdict(topic, f"{lead} {facts}", "cannot tell")
        return Verdict(topic, f"Yes, within chance. {facts}", "passed")
    how = {
        verdicts.TOO_LOW: "it is too low",
        verdicts.TOO_HIGH: "it is too high, which is prudent but overstates the risk",
        verdicts.MISFIT: "it is about right on average, but not grade by grade",
    }
    text = f"No: {how[worst.verdict]}. {facts}"
    happened, expected = _counts(view)
    if expected > _LIKE_PERCENT * (happened + 1):
        text += " It is so far too high that it may be in percent: if so, divide it by 100."
    if view.result.settings["correlation"]:
        text += " These two tests take defaults to be independent."
    return Verdict(topic, text, "failed")


def _ranking(view: View) -> Verdict:
    topic, test, auc = "Does it rank firms?", view.test("auc"), view.metric("auc")
    assert test is not None and view.event is not None
    if not test.statistic >= 0:
        text = (
            f"There are too few {view.event}s to tell: {view.table('grades')['defaults'].sum():,}, "
            f"where the test needs {ENOUGH_TO_RANK} rows of each outcome."
        )
        return Verdict(topic, text, "cannot tell")
    lead = RANKINGS[test.verdict].replace("default", view.event)
    text = (
        f"{lead} A firm that saw a {view.event} ranks as riskier than one that did not in "
        f"{w.percent(auc.value)} of pairs: the AUC is {w.fine(auc.value)} ({auc.span(w.fine)}), "
        f"where 0.5 is chance and 0.7 is adequate. "
        f"The accuracy ratio is {w.fixed(2 * auc.value - 1)}."
    )
    if auc.value > _TOO_GOOD:
        text += f" That is too good to trust: check that it was set before the {view.event}s."
        return Verdict(topic, text.replace(lead, "Almost perfectly.", 1), "cannot tell")
    return Verdict(topic, text, ruling(test.verdict))


def _bounds(view: View) -> Iterator[Finding]:
    grades = view.table("grades")
    few = grades[grades["defaults"] < ENOUGH_DEFAULTS]
    if len(few):
        best = few.iloc[0]
        text = (
            f"Of {w.counted(len(grades), 'grade')}, {len(few)} saw fewer than {ENOUGH_DEFAULTS} "
            f"{view.event}s, so their rates say little. With {w.percent(BOUND_CONFIDENCE)} "
            f"confidence the true rate of {some_grades([best['grade']], 1)} is at most "
            f"{w.chance(best['upper_bound'])}, if no worse grade is safer. The table of grades has "
            "such a bound for each."
        )
        yield Finding("How high could it be?", text)
