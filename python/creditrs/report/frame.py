"""What the records of the studies that fit models have in common."""

from collections.abc import Callable, Iterator, Sequence

from creditrs.report import diagnostics
from creditrs.report.contest import Metric
from creditrs.report.scores import Scores
from creditrs.report.study import EXCLUDED, SETTINGS, UNSIGNED, Headline, Section, Study
from creditrs.report.wording import SPLITS, counted, day, fine, fine_percent

RECOMMENDED_MODELS = {
    "recommended": "the recommended model",
    UNSIGNED: "the recommended model without signs",
}
CONSOLE_TOPICS = frozenset(
    {"Groups", "Unseen firms", "Later dates", "Random split", "Credit sense", "Contradicted signs"}
)


def _from_statements(result: Study) -> bool:
    return bool(result.data.spec.statements.items)


def _has_main_numbers(result: Study) -> bool:
    return not diagnostics.credit_sense(result).empty


MODELS = Section("models", "Models")
INPUTS = Section("inputs", "What matters")
SENSE = Section("sense", "Credit sense", _has_main_numbers)
CLOSING = (
    Section("errors", "Errors and calibration"),
    Section("drift", "Drift", diagnostics.cut),
    Section("items", "Statement items", _from_statements),
    EXCLUDED,
    SETTINGS,
)

ACCURACY = Metric("Accuracy", fine_percent, 1, "the share of rows given the right class")
BRIER = Metric("Brier score", fine, -1, "the mean squared error of the probability")

# As many as fit side by side on a page.
_HEADLINES = 4


def scope(result: Study) -> Iterator[str]:
    """Count the rows, firms and inputs that a study used, and give its period."""
    data = result.data
    rows = counted(len(data.frame), "row")
    if data.firm is not None:
        rows += f" of {counted(data.frame[data.firm].nunique(), 'firm')}"
    yield rows
    yield counted(len(data.inputs), "input")
    if data.date is not None:
        yield f"{day(data.frame[data.date].min())} to {day(data.frame[data.date].max())}"


def headlines(
    result: Study, figures: Sequence[tuple[str, Callable[[float], str], str]]
) -> Iterator[Headline]:
    """Give each (metric, how to write it, caption) on the main split, and fill up from the next."""
    scores = Scores(result)
    second = "later_dates" if scores.split == "new_firms" else "new_firms_later_dates"
    wanted = [(split, *figure) for split in (scores.split, second) for figure in figures]
    for split, metric, write, caption in wanted[:_HEADLINES]:
        if (found := scores.get(metric, split)).known:
            interval = f"95% interval {found.span(write)}"
            yield Headline(write(found.value), f"{caption} on {SPLITS[split]}", interval)
