"""A verdict for each question of a validation, the most important first."""

from collections.abc import Iterator

from creditrs.models.profile import MODERATE_PSI
from creditrs.report import wording as w
from creditrs.report.study import Finding, Verdict
from creditrs.studies.result import StudyResult
from creditrs.studies.validation import default_findings, rating_findings, verdicts
from creditrs.studies.validation.phrases import failing, ruling
from creditrs.studies.validation.saved import changed_since_training
from creditrs.studies.validation.view import View, views

# Each paired test: the metric that it compares, and that metric's name.
_PAIRED = {
    "delong": ("auc", "AUC"),
    "paired_error": ("mean_notch_error", "mean error in notches"),
    "paired_tau": ("kendall_tau", "Kendall's tau"),
}
_METRIC_NAMES = dict(_PAIRED.values())
# The report lists the rest.
_INPUTS_NAMED = 5
# A model may leave this share of the rows, and of the defaults, without an answer.
_MOST_UNANSWERED = 0.05


def find(result: StudyResult) -> Iterator[Finding]:
    """Yield the comparisons of the models, and then each model's own verdicts."""
    yield from _comparisons(result)
    for view in views(result):
        for finding in _of_model(view):
            yield finding if view.is_alone else _under_name(finding, view.name)


def _under_name(finding: Finding, name: str) -> Finding:
    topic = f"{name}: {finding.topic}"
    if isinstance(finding, Verdict):
        return Verdict(topic, finding.text, finding.ruling)
    return finding._replace(topic=topic)


def _of_model(view: View) -> Iterator[Finding]:
    yield from (default_findings if view.event else rating_findings).find(view)
    questions = _coverage, _new_rows, _development, _each_year, _stability, _concentration, _drift
    for question in questions:
        yield from question(view)


def _comparisons(result: StudyResult) -> Iterator[Finding]:
    for pair in result.details["paired"].itertuples() if "paired" in result.details else ():
        metric, name = _PAIRED[pair.test]
        ours, theirs = (
            View(result, each).metric(metric).value for each in (pair.model, pair.against)
        )
        beats = "is nearer to the ratings" if pair.test == "paired_error" else "ranks firms better"
        lead = {
            verdicts.BETTER: f"{pair.model} {beats} than {pair.against}.",
            verdicts.WORSE: f"{pair.against} {beats} than {pair.model}.",
            verdicts.NO_CLEAR_GAP: f"{pair.model} and {pair.against} do not differ beyond chance.",
        }.get(pair.verdict)
        if lead is None:
            text = f"There are {pair.verdict} to tell {pair.model} from {pair.against}."
            yield Verdict("Which is better?", text, "cannot tell")
            continue
        text = f"{lead} On the same rows, the {name} of {pair.model} is {w.fine(ours)} and that of "
        text += f"{pair.against} {w.fine(theirs)}; {w.p_is(pair.p_value)}."
        yield Finding("Which is better?", text)


def _coverage(view: View) -> Iterator[Finding]:
    """Say if so many rows have no answer that the others may flatter the model."""
    blank = view.result.settings["without_answer"].get(view.name)
    if blank is None:
        return
    grades = view.table("grades")
    share = blank["rows"] / (blank["rows"] + grades["rows"].sum())
    text = f"It has no answer for {w.counted(blank['rows'], 'row')}"
    if view.event and blank["events"]:
        share = max(share, blank["events"] / (blank["events"] + grades["defaults"].sum()))
        text += f", of which {blank['events']:,} saw a {view.event}"
    if share > _MOST_UNANSWERED:
        text = f"No. {text}. They are left out, so every result here is about the others alone."
        yield Verdict("Does it cover the firms?", text, "failed")


def _new_rows(view: View) -> Iterator[Finding]:
    counts, topic = view.result.settings["training_rows_left_out"], "Are the rows new to it?"
    if view.name not in counts:
        return
    if counts[view.name] is None:
        text = (
            "The model cannot recognise its training rows: creditrs 0.1.0 saved it, or its inputs "
            "have too few values. If any of them are in this file, every result here is too good."
        )
        yield Verdict(topic, text, "cannot tell")
    elif _may_have_missed(view):
        text = (
            f"It recognised {w.counted(counts[view.name], 'row')} as its own, many of them rounded "
            "or restated since. It misses some such rows, so those that remain may not be new. "
            "Pass only rows of other firms or of later dates."
        )
        yield Verdict(topic, text, "cannot tell")
    elif counts[view.name]:
        text = (
            f"Yes, after leaving out {w.counted(counts[view.name], 'row')} that it was trained on."
        )
        yield Verdict(topic, text, "passed")
    else:
        yield Verdict(topic, "Yes: it recognises none as a row that it was trained on.", "passed")


def _may_have_missed(view: View) -> bool:
    changed = view.result.excluded["reason"].eq(changed_since_training(view.name)).sum()
    return bool(changed > view.result.settings["rows"] / 2)


def _development(view: View) -> Iterator[Finding]:
    test = view.test("development")
    if test is None:
        return
    row = view.table("development").iloc[0]
    lead = {verdicts.PASS: "Yes, within chance.", verdicts.WORSE: "No: it does worse."}
    text = (
        f"{lead.get(test.verdict, f'There are {test.verdict} to tell.')} Its "
        f"{_METRIC_NAMES[row['metric']]} is {w.fine(row['now'])} here, and was "
        f"{w.fine(row['before'])} on {w.SPLITS[row['split']]} in its study; {w.p_is(test.p_value)}."
    )
    yield Verdict("As good as when built?", text, ruling(test.verdict))


def _each_year(view: View) -> Iterator[Finding]:
    if not len(view.table("years")):
        return
    checks = [view.pd_test, "auc"] if view.event else ["bias", "kendall_tau"]
    level, ranking = (view.year_tests(name) for name in checks)
    poor = ranking[ranking["verdict"].isin([verdicts.WEAK, verdicts.CHANCE, verdicts.REVERSED])]
    faults = [
        f"{subject} {verdict} in {w.listed(years['year'])}"
        for subject, tests in (
            (f"the {view.chance_name} is" if view.event else "it is", failing(level)),
            ("its ranking is", poor),
        )
        for verdict, years in tests.groupby("verdict")
    ]
    topic, main = "Does each year hold?", level if len(level) else ranking
    if faults:
        text = f"No: {'; '.join(faults)}."
        if view.event and len(failing(level)) and not view.result.settings["correlation"]:
            text += " Defaults cluster in bad years; `correlation` allows for that."
        yield Verdict(topic, text, "failed")
        return
    tested = (~main["verdict"].isin(verdicts.UNDECIDED)).sum()
    text = f"{tested} of {w.counted(len(main), 'year')} have enough {view.event or 'firm'}s to tell"
    if 2 * tested < len(main):
        yield Verdict(topic, f"{'Only ' * bool(tested)}{text}.", "cannot tell")
    else:
        yield Verdict(topic, f"Yes: {text}, and none fails beyond chance.", "passed")


def _stability(view: View) -> Iterator[Finding]:
    yearly, since = view.year_tests("psi"), view.test("psi_development")
    if not len(yearly) and since is None:
        return
    shifts, facts, found = [], [], []
    if since is not None:
        facts.append(f"{w.fixed(since.statistic)} against development")
        shifts += ["since development"] * (since.verdict == verdicts.SHIFTED)
        found.append(since.verdict)
    if len(yearly):
        facts.append(f"at most {w.fixed(yearly['statistic'].max())} from one year to the next")
        shifts += [f"in {year}" for year in failing(yearly)["year"]]
        found += list(yearly["verdict"])
    text = (
        f"The population stability index is {w.listed(facts)}; from {MODERATE_PSI} it counts as a "
        "shift, unless so few firms could give it by chance."
    )
    for moves in view.table("bandwidths").itertuples():
        text += f" From year to year, {w.percent(moves.same_grade)} of firms keep their grade."
    topic = "Is it stable?"
    if shifts:
        yield Verdict(topic, f"No: the mix of grades shifted {w.listed(shifts)}. {text}", "failed")
    elif 2 * found.count(verdicts.PASS) < len(found):
        yield Verdict(topic, f"There are too few firms to tell. {text}", "cannot tell")
    else:
        yield Verdict(topic, f"Yes. {text}", "passed")


def _concentration(view: View) -> Iterator[Finding]:
    test = view.test("concentration")
    if test is None:
        return
    grades = view.table("grades")
    fullest = grades.loc[grades["rows"].idxmax()]
    lead = {verdicts.PASS: "Yes.", verdicts.CONCENTRATED: "No."}
    text = (
        f"{lead.get(test.verdict, 'There are too few firms to tell.')} The fullest of "
        f"{w.counted(len(grades), 'grade')}, {fullest['grade']}, holds "
        f"{w.percent(fullest['rows'] / grades['rows'].sum())} of the rows. The Herfindahl index is "
        f"{w.fixed(test.statistic)}, where 0 is an even spread and 1 a single grade."
    )
    yield Verdict("Are the grades spread?", text, ruling(test.verdict))


def _drift(view: View) -> Iterator[Finding]:
    drift = view.table("drift")
    if not len(drift):
        return
    topic, moved = "Are its inputs as they were?", drift[drift["drift"] != "none"]
    if not len(moved):
        yield Verdict(topic, f"Yes: none of {len(drift)} has drifted beyond chance.", "passed")
        return
    named = [
        f"{row.feature} ({w.fixed(row.psi)})" for row in moved.head(_INPUTS_NAMED).itertuples()
    ]
    text = f"{len(moved)} of {len(drift)} drifted. By stability index: {w.listed(named)}."
    if (moved["drift"] == "large").any():
        yield Verdict(topic, f"No: {text}", "failed")
    else:
        yield Verdict(topic, f"Mostly: {text} None has drifted far.", "passed")
