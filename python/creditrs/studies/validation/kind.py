"""The record of the validation study: its tables, findings and report."""

from collections.abc import Iterator
from functools import partial

from creditrs.report import wording as w
from creditrs.report.scores import Estimate
from creditrs.report.study import (
    EXCLUDED,
    SETTINGS,
    Finding,
    Headline,
    Kind,
    Section,
    Study,
    Verdict,
)
from creditrs.studies.validation.verdicts import ALL, DEFAULT

_HEADLINES = (
    ("mean_pd", w.chance, "mean {chance}"),
    ("default_rate", w.chance, "{event} rate"),
    ("auc", w.fine, "AUC"),
    ("bias", w.fixed, "bias in notches"),
    ("mean_notch_error", w.fixed, "mean error in notches"),
    ("within_two", w.percent, "within two notches"),
    ("kendall_tau", w.fixed, "Kendall's tau"),
)


def _scope(result: Study) -> Iterator[str]:
    settings = result.settings
    yield f"{w.listed(settings['models'])} against {settings['target']}"
    firms = "" if settings["firm"] is None else f" of {w.counted(settings['firms'], 'firm')}"
    yield w.counted(settings["rows"], "row") + firms
    if "years" in result.details:
        years = result.details["years"]["year"]
        yield f"{years.min()} to {years.max()}"


def _headlines(result: Study) -> Iterator[Headline]:
    event, (first, *others) = result.settings["event"], result.settings["models"]
    metrics = result.metrics.set_index(["split", "model", "metric"])
    for metric, write, caption in _HEADLINES:
        key = ALL, first, metric
        if key in metrics.index and (found := Estimate(*metrics.loc[key])).known:
            whose = f" of {first}" if others and metric != "default_rate" else ""
            caption = caption.format(
                event=event, chance="PD" if event == DEFAULT else "probability"
            )
            if metric == "within_two" and result.settings["in_letters"]:
                caption = "with the right letter"
            # Resampling shows no doubt about a rate of 0, which is far from certain.
            span = f"95% interval {found.span(write)}" if found.low < found.high else ""
            yield Headline(write(found.value), caption + whose, span)


def _findings(result: Study) -> Iterator[Finding]:
    for model, topic, text, ruling in result.details["verdicts"].itertuples(index=False):
        whose = f"{model}: " if model and len(result.settings["models"]) > 1 else ""
        yield Verdict(whose + topic, text, ruling) if ruling else Finding(whose + topic, text)


def _has(table: str, result: Study) -> bool:
    return table in result.details


def _against_defaults(result: Study) -> bool:
    return result.settings["event"] is not None


VALIDATION = Kind(
    name="validation",
    title="Validation",
    package="creditrs.studies.validation",
    scope=_scope,
    findings=_findings,
    sections=(
        Section("findings", "Verdicts"),
        Section("defaults", "Ranking and calibration", _against_defaults),
        Section("ratings", "Agreement with the ratings", partial(_has, "pairs")),
        Section("years", "Year by year", partial(_has, "years")),
        Section("input_drift", "Drift of the inputs", partial(_has, "drift")),
        Section("tests", "The tests"),
        EXCLUDED,
        SETTINGS,
    ),
    headlines=_headlines,
)
