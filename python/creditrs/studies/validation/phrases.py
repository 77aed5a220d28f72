"""The turns of phrase that the verdicts share."""

from collections.abc import Sequence

import pandas as pd

from creditrs.report import wording as w
from creditrs.report.study import Ruling
from creditrs.studies.validation import verdicts

RANKINGS = {
    verdicts.PASS: "Yes.",
    verdicts.WEAK: "Only weakly.",
    verdicts.BORDERLINE: "Better than chance, but short of adequate, by a gap that may be chance.",
    verdicts.CHANCE: "No: it does no better than chance.",
    verdicts.REVERSED: "No: it ranks them the wrong way round. Check that higher means riskier.",
    verdicts.TOO_FEW_DEFAULTS: "There are too few defaults to tell whether it ranks well enough.",
    verdicts.TOO_FEW_FIRMS: "There are too few firms to tell whether it ranks well enough.",
}
# A verdict names no more groups than this. The tables have the rest.
MOST_NAMED = 4
_SMALL_NUMBERS = ("half a", "one", "two", "three", "four", "five")


def ruling(verdict: str) -> Ruling:
    """Turn a test's verdict into the mark of a finding."""
    if verdict in verdicts.UNDECIDED:
        return "cannot tell"
    return "passed" if verdict == verdicts.PASS else "failed"


def failing(tests: pd.DataFrame) -> pd.DataFrame:
    """Keep the tests that fail even allowing for how many there are."""
    failed = ~tests["verdict"].isin([verdicts.PASS, *verdicts.UNDECIDED])
    return tests[failed & verdicts.beyond_chance(tests["p_value"].fillna(1).to_numpy())]


def some_grades(grades: Sequence[str], among: int) -> str:
    """Name a few grades or bands, and count them if there are more."""
    if len(grades) > MOST_NAMED:
        return f"{len(grades)} of {among} grades"
    return w.listed(
        grade if str(grade).startswith("band") else f"grade {grade}" for grade in grades
    )


def notches(gap: float) -> str:
    """Write the size of a gap roughly, as in "two notches"."""
    size = 0 if abs(gap) < 0.75 else round(abs(gap))
    number = _SMALL_NUMBERS[size] if size < len(_SMALL_NUMBERS) else str(size)
    return f"{number} {'notch' if size <= 1 else 'notches'}"
