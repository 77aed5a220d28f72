"""The record of the distress study: its metrics, models, tables, findings and report."""

from collections.abc import Iterator

from creditrs.judge.answers import Subject
from creditrs.report import frame
from creditrs.report.contest import Contest, Metric
from creditrs.report.study import FINDINGS, Headline, Kind, Section
from creditrs.report.wording import fine, fine_percent, percent
from creditrs.studies.distress import findings
from creditrs.studies.engine.classic import CLASSIC_MODELS
from creditrs.studies.result import StudyResult


def _headlines(result: StudyResult) -> Iterator[Headline]:
    figures = [
        ("auc", fine, "AUC"),
        ("type_1_error", percent, "of distress missed"),
        ("type_2_error", percent, "of the healthy flagged"),
    ]
    return frame.headlines(result, figures)


def _has_timing(result: StudyResult) -> bool:
    return "time_to_event" in result.details


CONTEST = Contest(
    subject=Subject(1, "distress", "distressed case", "Distressed firms"),
    models={
        **frame.RECOMMENDED_MODELS,
        "isomap-rvm": "Isomap-RVM",
        "isomap-svm": "Isomap-SVM",
        "pca-rvm": "PCA-RVM",
        "rvm": "an RVM without reduction",
        "logistic": "logistic regression",
        "forest": "the forest on all inputs",
        **CLASSIC_MODELS,
    },
    recommended="the best of several models, or a blend, chosen inside the training rows",
    baselines=("logistic", *CLASSIC_MODELS),
    measured=("auc", "type_1_error", "type_2_error", "total_error", "brier", "calibration_error"),
    metrics={
        "auc": Metric(
            "AUC", fine, 1, "the chance that a distressed firm is ranked above a healthy one"
        ),
        "type_1_error": Metric("Type I error", fine_percent, -1, "distressed firms called healthy"),
        "type_2_error": Metric(
            "Type II error", fine_percent, -1, "healthy firms called distressed"
        ),
        "total_error": Metric("Total error", fine_percent, -1, "all wrong calls"),
        "brier": frame.BRIER,
    },
    measure_name="AUC",
)

DISTRESS = Kind(
    name="distress",
    title="Distress study",
    package="creditrs.studies.distress",
    scope=frame.scope,
    findings=findings.find,
    sections=(
        FINDINGS,
        frame.MODELS,
        Section("timing", "Time to the event", _has_timing),
        frame.INPUTS,
        frame.SENSE,
        Section("isomap", "Isomap and the RVM"),
        *frame.CLOSING,
    ),
    headlines=_headlines,
    console_topics=frame.CONSOLE_TOPICS | {"Time to the event"},
    contest=CONTEST,
)
