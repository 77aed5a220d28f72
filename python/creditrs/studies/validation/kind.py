"""The record of the validation study: its tables, findings and report."""

from collections.abc import Iterator

from creditrs.report import wording as w
from creditrs.report.study import EXCLUDED, SETTINGS, Headline, Kind, Section
from creditrs.studies.result import StudyResult
from creditrs.studies.validation import findings
from creditrs.studies.validation.view import views

_HEADLINES = (
    ("mean_pd", w.chance, "mean {chance}"),
    ("default_rate", w.chance, "{event} rate"),
    ("auc", w.fine, "AUC"),
    ("bias", w.fixed, "bias in notches"),
    ("mean_notch_error", w.fixed, "mean error in notches"),
    ("within_two", w.percent, "within two notches"),
    ("kendall_tau", w.fixed, "Kendall's tau"),
)


def _scope(result: StudyResult) -> Iterator[str]:
    settings = result.settings
    yield f"{w.listed(settings['models'])} against {settings['target']}"
    firms = "" if settings["firm"] is None else f" of {w.counted(settings['firms'], 'firm')}"
    yield w.counted(settings["rows"], "row") + firms
    if "years" in result.details:
        years = result.details["years"]["year"]
        yield f"{years.min()} to {years.max()}"


def _headlines(result: StudyResult) -> Iterator[Headline]:
    view = views(result)[0]
    for metric, write, caption in _HEADLINES:
        if (found := view.metric(metric)).known:
            whose = "" if view.is_alone or metric == "default_rate" else f" of {view.name}"
            caption = caption.format(event=view.event, chance=view.chance_name) + whose
            # Resampling shows no doubt about a rate of 0, which is far from certain.
            span = f"95% interval {found.span(write)}" if found.low < found.high else ""
            yield Headline(write(found.value), caption, span)


def _against_defaults(result: StudyResult) -> bool:
    return result.settings["event"] is not None


def _against_ratings(result: StudyResult) -> bool:
    return result.settings["event"] is None


def _has_years(result: StudyResult) -> bool:
    return "years" in result.details


def _has_drift(result: StudyResult) -> bool:
    return "drift" in result.details


VALIDATION = Kind(
    name="validation",
    title="Validation",
    package="creditrs.studies.validation",
    scope=_scope,
    findings=findings.find,
    sections=(
        Section("findings", "Verdicts"),
        Section("defaults", "Ranking and calibration", _against_defaults),
        Section("ratings", "Agreement with the ratings", _against_ratings),
        Section("years", "Year by year", _has_years),
        Section("input_drift", "Drift of the inputs", _has_drift),
        Section("tests", "The tests"),
        EXCLUDED,
        SETTINGS,
    ),
    headlines=_headlines,
)
