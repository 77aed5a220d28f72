"""The way from a model's grade to the final one, which a committee signs."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from creditrs.credit.default_rates import LONGER
from creditrs.models.scoring.assessment import STRESSED, Assessment
from creditrs.models.scoring.overrides import CAP, GRADE, NOT_RATED, Decision, Override
from creditrs.report import wording
from creditrs.report.memos import figures


@dataclass(frozen=True)
class MainFigure:
    """What a memo says first about a firm.

    Attributes
    ----------
    grade : str
        The final notch, or else the predicted class.
    span : str
        The 90% range, if the model gives one.
    chance : float
        The probability that `figures.CHANCE_NAMES` describes, or NaN.
    longer : dict
        The probability of default within more years than one, by their number.
    """

    grade: str
    span: str
    chance: float
    longer: dict[int, float]

    @classmethod
    def of_firms(cls, assessment: Assessment, stressed: bool = False) -> list[Self]:
        """Read each firm's headline, with or without the shocks."""
        latest, prefix, decision = assessment.latest, STRESSED * stressed, assessment.decision
        results, column = assessment.results, figures.chance_column(assessment)
        chances = (
            np.full(len(results), np.nan) if column is None else results[prefix + column].array
        )
        grades, longer = results[prefix + assessment.grade_column].array, {}
        if decision is not None:
            final = before = decision.columns()
            if stressed and assessment.stressed_answers is not None:
                final = decision.under(assessment.stressed_answers).columns()
            if assessment.is_adverse and "final_pd" in final:
                # A cap takes fewer notches off a stressed firm, which must not show as a gain.
                final["final_pd"] = np.maximum(final["final_pd"], before["final_pd"])
            grades, chances = final["final_notch"], final.get("final_pd", chances)
            longer = decision.longer_chances()
        return [
            cls(
                figures.outcome(grades[row]),
                _span(assessment, row),
                chances[row],
                {LONGER[name]: each[row] for name, each in longer.items()},
            )
            for row in latest
        ]


def _span(assessment: Assessment, row: int) -> str:
    """Write a row's range, which moves with its overrides. Of classes, only the ends count."""
    results, decision = assessment.results, assessment.decision
    if decision is not None:
        ends = [results[name].array.codes[row] for name in ("best_notch", "worst_notch")]
        labels = [assessment.graded.notch_labels[end] for end in decision.moved(row, ends)]
    elif "best" in results:
        labels = [results[name].array[row] for name in ("best", "worst")]
    else:
        return ""
    if assessment.answers is not None and not assessment.answers.rated[row]:
        return ""
    first, last = str(labels[0]).split(" to ")[0], str(labels[1]).split(" to ")[-1]
    return " to ".join(dict.fromkeys([first, last]))


class Step(NamedTuple):
    """A line of the decision: what was done, the grade after it, why, and who approved it."""

    name: str
    grade: str
    reason: str = ""
    approver: str = ""


def steps(decision: Decision, row: int) -> list[Step]:
    """List a row's model grade, its limit, its overrides and its final grade."""
    answers, labels = decision.answers, decision.answers.model.notch_labels

    def grade(notch: int) -> str:
        return figures.NOT_RATED if notch == NOT_RATED else str(labels[notch])

    if answers.rated[row]:
        limit = answers.limit[row] or "No limit binds."
        found = [Step("Model grade", grade(answers.model_notch[row]))]
        found.append(Step("Limit", grade(answers.notch[row]), limit))
    else:
        # The model's own grade of a firm that it cannot rate would only anchor the reader.
        reason = wording.sentence_case(answers.limit[row].removeprefix("Not rated: "))
        found = [Step("Model grade", figures.NOT_RATED, reason)]
    for override, notch in decision.path(row):
        name = f"Override: {_in_words(override, labels)}"
        found.append(Step(name, grade(notch), override.reason, override.approver))
    return [*found, Step("Final grade", grade(decision.notch[row]))]


def _in_words(override: Override, labels: list) -> str:
    if override.kind in (GRADE, CAP):
        return f"{'set to' if override.kind == GRADE else 'cap at'} {labels[override.value]}"
    notches = wording.counted(abs(override.value), "notch")
    return f"{notches} {'up' if override.value > 0 else 'down'}" if override.value else "affirmed"
