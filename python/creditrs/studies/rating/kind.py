"""The record of the rating study: its metrics, models, tables, findings and report."""

from collections.abc import Iterator

from creditrs.judge.answers import Subject
from creditrs.report import frame
from creditrs.report.contest import Contest, Metric
from creditrs.report.study import FINDINGS, Headline, Kind
from creditrs.report.wording import fine, fine_percent, fixed, percent
from creditrs.studies.engine.classic import CLASSIC_MODELS
from creditrs.studies.rating import findings
from creditrs.studies.result import StudyResult


def _headlines(result: StudyResult) -> Iterator[Headline]:
    step = result.settings["step"]
    figures = [
        ("accuracy", percent, f"right {step}"),
        ("within_one", percent, f"within one {step}"),
        ("mean_notch_error", fixed, "mean error in notches"),
    ]
    return frame.headlines(result, figures)


CONTEST = Contest(
    subject=Subject(),
    models={
        **frame.RECOMMENDED_MODELS,
        "forest": "the forest on all inputs",
        "forest+permutation": "the forest on inputs that pass the permutation test",
        "forest+null": "the forest on inputs that pass the null test",
        "forest+union": "the forest on inputs that pass either test",
        "forest+intersection": "the forest on inputs that pass both tests",
        "majority": "a guess of the commonest class",
        "ordered-logit": "an ordered logit",
        "last-rating": "the firm's last rating",
        **CLASSIC_MODELS,
    },
    recommended="a blend of curves of the ratios, a kernel model and boosted trees",
    baselines=("majority", "ordered-logit", "last-rating", *CLASSIC_MODELS),
    measured=(
        *("accuracy", "within_one", "mean_class_error", "kappa", "ranked_probability_score"),
        *("range_coverage", "range_width", "mean_notch_error", "notch_coverage"),
        *("notch_range_width", "calibration_error"),
    ),
    metrics={
        "mean_class_error": Metric("Mean error", fine, -1, "the mean number of steps off"),
        "mean_notch_error": Metric("Notch error", fixed, -1, "the mean number of notches off"),
        "accuracy": frame.ACCURACY,
        "within_one": Metric("Within one", fine_percent, 1, "the share at most one step off"),
        "kappa": Metric("Kappa", fine, 1, "agreement beyond chance, with quadratic weights"),
    },
    measure_name="mean error",
)

RATING = Kind(
    name="rating",
    title="Rating study",
    package="creditrs.studies.rating",
    scope=frame.scope,
    findings=findings.find,
    sections=(FINDINGS, frame.MODELS, frame.INPUTS, frame.SENSE, *frame.CLOSING),
    headlines=_headlines,
    console_topics=frame.CONSOLE_TOPICS,
    contest=CONTEST,
)
