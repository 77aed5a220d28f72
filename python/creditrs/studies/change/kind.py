"""The record of the change study: its metrics, models, tables, findings and report."""

from collections.abc import Iterator

from creditrs.judge.answers import Subject
from creditrs.report import frame
from creditrs.report.contest import Contest, Metric
from creditrs.report.study import FINDINGS, Headline, Kind, Section
from creditrs.report.wording import fine, fine_percent, percent
from creditrs.studies.change import findings
from creditrs.studies.engine.classic import CLASSIC_MODELS
from creditrs.studies.result import StudyResult


def _headlines(result: StudyResult) -> Iterator[Headline]:
    figures = [
        ("downgrade_auc", fine, "downgrade AUC"),
        ("top_tenth_capture", percent, "of downgrades in the top tenth"),
    ]
    return frame.headlines(result, figures)


CONTEST = Contest(
    subject=Subject(0, "a downgrade", "downgrade", "Downgrades", seldom_likeliest=True),
    models={
        **frame.RECOMMENDED_MODELS,
        "forest": "the forest on all inputs",
        "svm": "a support vector machine",
        "no-change": "a constant forecast of no change",
        "migration": "the migration matrix alone",
        **CLASSIC_MODELS,
    },
    recommended="a model of the ratios, their history, and the gap between rating and model grade",
    baselines=("no-change", "migration", *CLASSIC_MODELS),
    measured=(
        *("accuracy", "within_one", "mean_class_error", "kappa", "downgrade_auc", "upgrade_auc"),
        *("top_tenth_capture", "brier", "calibration_error"),
    ),
    metrics={
        "downgrade_auc": Metric(
            "Downgrade AUC", fine, 1, "the chance that a downgraded row is ranked above another"
        ),
        "top_tenth_capture": Metric(
            "Caught in top tenth", fine_percent, 1, "the share of downgrades in the riskiest tenth"
        ),
        "upgrade_auc": Metric("Upgrade AUC", fine, 1, "the same for upgrades"),
        "brier": frame.BRIER,
        "accuracy": frame.ACCURACY,
    },
    measure_name="downgrade AUC",
)

CHANGE = Kind(
    name="change",
    title="Rating-change study",
    package="creditrs.studies.change",
    scope=frame.scope,
    findings=findings.find,
    sections=(
        FINDINGS,
        Section("watchlist", "Watchlist"),
        frame.MODELS,
        frame.INPUTS,
        frame.SENSE,
        *frame.CLOSING,
    ),
    headlines=_headlines,
    console_topics=frame.CONSOLE_TOPICS | {"Watchlist"},
    contest=CONTEST,
)
