"""The verdicts on a model that was tested against actual ratings, in plain words."""

from collections.abc import Iterator

import pandas as pd

from creditrs.report import wording as w
from creditrs.report.study import Finding, Verdict
from creditrs.studies.validation import verdicts
from creditrs.studies.validation.phrases import MOST_NAMED, RANKINGS, failing, notches, ruling
from creditrs.studies.validation.view import View


def find(view: View) -> Iterator[Finding]:
    """Yield the verdicts on bias and ranking, and on whether the bias differs between groups."""
    has_notches = view.test("bias") is not None
    if has_notches:
        yield _bias(view)
    yield _ranking(view)
    if not has_notches:
        text = (
            "It gives no grades on the scale of the ratings, so only its ranking is tested. If "
            "both are on an internal scale, list its grades with `scale`."
        )
        yield Finding("Error in notches", text)
        return
    yield _closeness(view)
    yield _even(view.table("grades"), "grade")
    if len(view.table("sectors")) > 1:
        yield _even(view.table("sectors"), "sector")


def _bias(view: View) -> Verdict:
    test, bias = view.test("bias"), view.metric("bias")
    assert test is not None
    facts = f"The mean gap is {w.fixed(bias.value)} notches ({bias.span(w.fixed)})"
    facts += ", where less than 0 is too kind."
    lead = {
        verdicts.PASS: "Yes: any bias is under half a notch, or within chance.",
        verdicts.TOO_FEW_FIRMS: "There are too few firms to tell.",
    }.get(test.verdict, f"No: it is about {notches(bias.value)} {test.verdict}.")
    return Verdict("Is it unbiased?", f"{lead} {facts}", ruling(test.verdict))


def _ranking(view: View) -> Verdict:
    test, tau = view.test("kendall_tau"), view.metric("kendall_tau")
    assert test is not None
    text = (
        f"{RANKINGS[test.verdict]} Kendall's tau with the ratings is {w.fixed(tau.value)} "
        f"({tau.span(w.fixed)}), where 0 is chance, 1 is the same order and "
        f"{verdicts.ADEQUATE_RANKING} is adequate."
    )
    return Verdict("Does it rank firms?", text, ruling(test.verdict))


def _closeness(view: View) -> Finding:
    error = view.metric("mean_notch_error")
    shares = (w.percent(view.metric(n).value) for n in ("same_notch", "within_one", "within_two"))
    text = f"It misses by {w.fixed(error.value)} notches on average ({error.span(w.fixed)}). "
    if view.result.settings["in_letters"]:
        text += "The ratings have no plus or minus, so letters are compared, each three notches "
        return Finding("How close is it?", f"{text}wide. It hits {next(shares)} of them.")
    text += "It hits {} of ratings exactly, {} within one notch and {} within two.".format(*shares)
    return Finding("How close is it?", text)


def _even(groups: pd.DataFrame, noun: str) -> Verdict:
    topic = f"Does each {noun} hold?"
    biased = failing(groups)
    if len(biased):
        worst = biased.loc[biased["bias"].abs().nlargest(MOST_NAMED).index]
        named = [f"{g[noun]} ({notches(g['bias'])} {g['verdict']})" for _, g in worst.iterrows()]
        where = f"{len(biased)} of {len(groups)}, most in " if len(biased) > MOST_NAMED else ""
        return Verdict(topic, f"No. It is biased in {where}{w.listed(named)}.", "failed")
    tested = (groups["verdict"] != verdicts.TOO_FEW_FIRMS).sum()
    text = f"{tested} of {w.counted(len(groups), noun)} have enough firms to tell"
    if 2 * tested < len(groups):
        return Verdict(topic, f"{'Only ' * bool(tested)}{text}.", "cannot tell")
    return Verdict(topic, f"Yes: {text}, and none is biased beyond chance.", "passed")
