"""Whether the rows are new to a saved model, since its own training rows would flatter it.

A row is recognised by its figures. Another vendor's figures for the same firm and date are not, so
the rows pass as new only on evidence: their dates, or other firms' codes of the model's kind.
"""

import numpy as np

from creditrs.data.excluded import Exclusions
from creditrs.errors import InputError
from creditrs.models.development import (
    code_styles,
    fingerprints,
    firm_fingerprints,
    rough_fingerprints,
)
from creditrs.models.scoring.assessment import Assessment
from creditrs.report import wording as w
from creditrs.report.study import Ruling
from creditrs.studies.validation.verdicts import Reply, Role

# So small a share of training rows may remain, since it hardly moves a result.
_MOST_OLD = 0.05
# Codes are of the training firms' kind if this share of them have a style that those had.
_ONE_KIND = 0.9
_ADVICE = "Training rows would make every result here too good. Pass rows of later dates."


def leave_out_training(
    name: str, scored: Assessment, left_out: Exclusions
) -> tuple[int | None, Reply]:
    """Leave out the rows that a model recognises. Their number is None if it can recognise none."""
    model, used = scored.model, left_out.used
    seen, same, changed = None, used & False, used & False
    if model.fingerprints_ is not None and model.rough_fingerprints_ is not None:
        numbers = scored.rows.values[:, model.schema_.numeric]
        same = np.isin(fingerprints(numbers), model.fingerprints_) & used
        rough = rough_fingerprints(numbers, scored.by_firm.dates)
        changed = np.isin(rough, model.rough_fingerprints_).any(axis=1) & ~same & used
        seen = int((same | changed).sum())
    if seen and seen == used.sum():
        raise InputError(
            f"{name} was trained on all {seen:,} rows, so they cannot test it. Pass rows of other "
            "firms or of later dates. Its study's report has the held-out figures."
        )
    left_out.add(same, f"{name} was trained on it")
    left_out.add(changed, f"{name} was trained on it, with slightly other figures")
    ruling, lead = _of_the_rest(scored, left_out.used, same.sum(), changed.sum())
    facts = [f"It recognised {w.counted(seen, 'row')} as its own, now left out."] if seen else []
    facts += [] if ruling == "passed" else [_ADVICE]
    return seen, Reply("Are the rows new to it?", lead, " ".join(facts), ruling, role=Role.NEEDED)


def _of_the_rest(
    scored: Assessment, rest: np.ndarray, same: int, changed: int
) -> tuple[Ruling, str]:
    """Judge the rows that remain, given how many were recognised, unchanged and changed."""
    later, (known, alike) = _after_training(scored), _by_code(scored)
    in_question, few = rest if later is None else rest & ~later, _MOST_OLD * rest.sum()
    if in_question.sum() <= few:
        return (
            "passed",
            f"Yes: {'nearly ' * bool(in_question.any())}all are dated after its training rows.",
        )
    if changed > rest.sum() / 2:
        return (
            "cannot tell",
            "Many training rows were rounded or restated, and it misses some such.",
        )
    if (old := (in_question & known).sum()) > few:
        rows = w.counted(old, "row")
        if later is None:
            return "cannot tell", f"It knows the firms of {rows}, which have no date to compare."
        return "failed", f"No: the codes and dates of {rows} are those of its training firms."
    if alike[in_question].mean() >= _ONE_KIND:
        return "passed", "Yes: by their codes and dates, they are of other firms or later."
    if same:
        return "passed", "Yes: these figures come from its training data's source, and differ."
    return "cannot tell", (
        "It cannot match these firms with its own by their codes, so its own firms may be here "
        "with another vendor's figures."
    )


def _after_training(scored: Assessment) -> np.ndarray | None:
    """Mark the rows that are dated after every training row; None without dates on both sides."""
    past, years, dates = (
        scored.model.development_,
        scored.model.profile_.years,
        scored.by_firm.dates,
    )
    last_day = (past and past.last_day) or (years and f"{years[-1]}-12-31")
    return None if dates is None or not last_day else dates > np.datetime64(last_day)


def _by_code(scored: Assessment) -> tuple[np.ndarray, np.ndarray]:
    """Mark the rows whose firm code is a training firm's, and those where it is in such a style."""
    past, firm = scored.model.development_, scored.roles.get("firm")
    if past is None or past.firms is None or past.code_styles is None or firm is None:
        return np.zeros(len(scored.rows), bool), np.zeros(len(scored.rows), bool)
    codes = scored.table.frame[firm]
    return np.isin(firm_fingerprints(codes), past.firms), np.isin(
        code_styles(codes), past.code_styles
    )
