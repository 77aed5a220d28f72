"""How a test ends: its verdict in words, once the number of tests beside it is allowed for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from creditrs.report import wording as w
from creditrs.report.study import Ruling

LEVEL = 0.05
# A 95% interval reaches this many standard errors to each side.
NORMAL_95 = 1.96
ALL = "all"
# The events that a probability can be of.
DEFAULT, DOWNGRADE = "default", "downgrade"

PASS = "pass"
TOO_FEW_DEFAULTS, TOO_FEW_FIRMS = "too few defaults", "too few firms"
TOO_LOW, TOO_HIGH, MISFIT = "too low", "too high", "misfit"
TOO_KIND, TOO_HARSH = "too kind", "too harsh"
WEAK, CHANCE, REVERSED = "weak", "no better than chance", "reversed"
CONCENTRATED, SHIFTED, INVERTED = "concentrated", "shifted", "inverted"
BETTER, NO_CLEAR_GAP, WORSE = "better", "no clear gap", "worse"
BORDERLINE, TOO_GOOD = "borderline", "too good"
TOO_FEW = (TOO_FEW_DEFAULTS, TOO_FEW_FIRMS)
UNDECIDED = (*TOO_FEW, BORDERLINE, TOO_GOOD)

# A ranking is weak below an accuracy ratio (an AUC of 0.7) or a Kendall's tau of this size.
ADEQUATE_RANKING = 0.4
# A verdict names no more groups than this. The tables have the rest.
MOST_NAMED = 4
_SMALL_NUMBERS = ("half a", "one", "two", "three", "four", "five")

METRIC_NAMES = {
    "auc": "AUC",
    "mean_notch_error": "mean error in notches",
    "kendall_tau": "Kendall's tau",
}
RANKING_TOPIC = "Does it rank firms?"
RANKINGS = {
    PASS: "Yes.",
    WEAK: "No: it ranks firms only weakly.",
    BORDERLINE: "Better than chance, but short of adequate, by a gap that may be chance.",
    CHANCE: "No: it ranks firms no better than chance.",
    REVERSED: "No: it ranks firms the wrong way round. Check that higher means riskier.",
    TOO_FEW_DEFAULTS: "There are too few defaults to tell whether it ranks well enough.",
    TOO_FEW_FIRMS: "There are too few firms to tell whether it ranks well enough.",
}


class Check(NamedTuple):
    """One test of one group of rows: a grade, a sector, a year or `ALL`.

    Attributes
    ----------
    fault, otherwise : str
        The verdict if it fails, and if it does not.
    doubt : float
        The chance that a sound model does this badly, which decides. It differs from the `p_value`
        that is shown where a gap must also be large enough to matter, and after `together`.
    jeffreys : float or None
        The p-value of Jeffreys' test, which is shown beside the binomial one.
    """

    test: str
    group: str
    statistic: float
    p_value: float
    otherwise: str
    fault: str = ""
    doubt: float = 1.0
    jeffreys: float | None = None

    @property
    def failed(self) -> bool:
        """Whether a sound model would seldom do this badly."""
        return bool(self.doubt < LEVEL)

    @property
    def verdict(self) -> str:
        """The verdict in words."""
        return self.fault if self.failed else self.otherwise

    @property
    def described(self) -> str:
        """The fault with its rough size or subject, as in "two notches too kind"."""
        if self.test == "bias":
            size = 0 if abs(self.statistic) < 0.75 else round(abs(self.statistic))
            number = _SMALL_NUMBERS[size] if size < len(_SMALL_NUMBERS) else size
            return f"{number} {'notch' if size <= 1 else 'notches'} {self.fault}"
        return self.fault if self.test == "binomial" else f"{self.fault} at ranking"

    @property
    def ruling(self) -> Ruling:
        """The verdict as the mark of a finding."""
        if self.failed:
            return "failed"
        return "cannot tell" if self.otherwise in UNDECIDED else "passed"


class Role(Enum):
    """A question's part in the overall opinion."""

    # It must pass, if the model is to be found fit.
    NEEDED = auto()
    # It must not fail.
    DECIDES = auto()
    # If it fails, the opinion has a reservation.
    QUALIFIES = auto()


class Reply(NamedTuple):
    """The answer to one question of a validation, with the tests and tables that it rests on.

    `lead` answers in a sentence, and `facts` gives the figures. A reply with no `ruling` only
    informs. `checks` go into tests.csv, so that no verdict can differ from its table.
    `other_checks` are those of sectors and years, which have tables of their own.
    """

    topic: str
    lead: str
    facts: str
    ruling: Ruling | None = None
    checks: Sequence[Check] = ()
    tables: Mapping[str, pd.DataFrame] = {}
    role: Role = Role.QUALIFIES
    other_checks: Sequence[Check] = ()

    @property
    def doubt(self) -> float:
        """The chance that a sound model does this badly. It is 0 if no test is involved."""
        return min((each.doubt for each in (*self.checks, *self.other_checks)), default=0.0)


def together(checks: Sequence[Check], share: float = 1.0) -> list[Check]:
    """Allow for the number of checks by Holm's rule.

    A sound model then fails any of them with a chance of at most `share` of `LEVEL`.
    """
    doubts = np.nan_to_num([each.doubt for each in checks], nan=1.0)
    order = np.argsort(doubts)
    doubts[order] = np.maximum.accumulate(doubts[order] * np.arange(len(order), 0, -1)) / share
    return [each._replace(doubt=min(d, 1.0)) for each, d in zip(checks, doubts, strict=True)]


def each_holds(noun: str, checks: Sequence[Check], evidence: str) -> Reply:
    """Sum up the checks of each grade, sector or year. They may lack `evidence`, such as firms."""
    topic, faults = f"Does each {noun} hold?", defaultdict(list)
    for each in sorted(checks, key=lambda each: each.doubt):
        if each.failed:
            faults[each.described].append(each.group)
    main = [each for each in checks if each.test == checks[0].test]
    tested = sum(each.verdict not in TOO_FEW for each in main)
    text = f"{tested} of {w.counted(len(main), noun)} have enough {evidence}s to tell"
    ruling: Ruling
    if faults:
        places = [f"{fault} in {_some(groups, noun)}" for fault, groups in faults.items()]
        subject = "the PD" if main[0].test == "binomial" and evidence == DEFAULT else "it"
        lead, ruling = f"No: {subject} is {'; '.join(places[:MOST_NAMED])}.", "failed"
    elif 2 * tested < len(main):
        lead, ruling = f"{'Only ' * bool(tested)}{text}.", "cannot tell"
    else:
        lead, ruling = f"Yes: {text}, and none fails beyond chance.", "passed"
    return Reply(topic, lead, "", ruling, role=Role.DECIDES, other_checks=checks)


def _some(groups: list[str], noun: str) -> str:
    others = len(groups) - MOST_NAMED
    more = [w.counted(others, f"other {noun}")] if others > 0 else []
    return w.listed([*sorted(groups[:MOST_NAMED]), *more])


def with_verdicts(groups: pd.DataFrame, checks: Sequence[Check]) -> pd.DataFrame:
    """Add each group's p-value and verdict to its row."""
    p_values, found = [each.p_value for each in checks], [each.verdict for each in checks]
    return groups.assign(p_value=p_values, verdict=found)


def as_table(checks: Iterable[Check]) -> pd.DataFrame:
    """Lay out checks as tests.csv does."""
    rows = [
        (name, each.group, float(each.statistic), p_value, each.verdict)
        for each in checks
        for name, p_value in (("jeffreys", each.jeffreys), (each.test, each.p_value))
        if p_value is not None
    ]
    return pd.DataFrame(rows, columns=["test", "group", "statistic", "p_value", "verdict"])


def ranking_verdict(value: float, low: float, high: float, undecided: str) -> str:
    """Judge a rank correlation by its interval, which may be too wide to tell: `undecided`."""
    if high < 0:
        return REVERSED
    if high < ADEQUATE_RANKING:
        return WEAK if low > 0 else CHANCE
    if not low > 0:
        return undecided
    return PASS if value >= ADEQUATE_RANKING else BORDERLINE


def ranked(check: Check, value: float, error: float) -> Check:
    """Decide a check that is undecided so far by a rank correlation and its standard error."""
    margin = NORMAL_95 * error
    verdict = ranking_verdict(value, value - margin, value + margin, check.otherwise)
    if verdict not in (REVERSED, WEAK, CHANCE):
        return check._replace(otherwise=verdict)
    doubt = two_sided(value - ADEQUATE_RANKING, error)[1]
    return check._replace(otherwise=BORDERLINE, fault=verdict, doubt=doubt)


def paired(test: str, lead: float, p_value: float) -> Check:
    """Say whether the first of two models is the better, given its `lead` over the second."""
    return Check(test, ALL, lead, p_value, NO_CLEAR_GAP, BETTER if lead > 0 else WORSE, p_value)


def two_sided(difference: float, standard_error: float) -> tuple[float, float]:
    """Test whether a difference that is about normal is 0: return z and its p-value."""
    with np.errstate(divide="ignore"):
        z = np.divide(difference, standard_error) if difference else 0.0
    return float(z), float(2 * special.ndtr(-abs(z)))
