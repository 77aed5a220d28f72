"""One model's answers beside the outcomes, for all rows of a validation or for a group of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.judge.answers import Answers, Outcomes
from creditrs.judge.metrics import Metrics, measure
from creditrs.judge.resamples import Resamples
from creditrs.judge.tables import summarise
from creditrs.report.scores import Estimate
from creditrs.studies.validation.verdicts import ALL, DEFAULT, NORMAL_95

# A model without grades is judged in this many bands of equal size.
_N_BANDS = 10
# A PD or score with no more values than this is a grade in all but name.
_FEW_VALUES = 25
_METRICS = (
    *("auc", "accuracy_ratio", "default_rate", "mean_pd", "brier"),
    *("mean_notch_error", "bias", "same_notch", "within_one", "within_two", "kendall_tau"),
)


@dataclass(frozen=True, eq=False)
class Trial:
    """What the questions of a validation are put to.

    Attributes
    ----------
    outcomes : Outcomes
        Whether an event happened, or the positions of actual ratings in `scale`.
    years, sectors : Categorical or None
        Each row's, if the rows have several.
    correlation : float
        The asset correlation within one year.
    in_letters : bool
        Whether the ratings have no plus or minus, so that the model's notches became letters.
    group : str
        The grade, sector or year that the rows share, or `ALL`.
    """

    outcomes: Outcomes
    answers: Answers
    resamples: Resamples
    scale: pd.Index | None = None
    years: Any = None
    sectors: Any = None
    correlation: float = 0.0
    in_letters: bool = False
    group: str = ALL

    @property
    def event(self) -> str | None:
        """What the model is tested against, such as ``"default"``; None for ratings."""
        return self.outcomes.subject.case if self.outcomes.subject.is_share else None

    @property
    def chance_name(self) -> str:
        """What the model's probability of the event is called."""
        return "PD" if self.event == DEFAULT else "probability"

    @property
    def n_firms(self) -> int:
        """The number of firms."""
        return len(pd.unique(self.outcomes.firms))

    @cached_property
    def metrics(self) -> Metrics:
        """Each metric that the answers allow, one value a resample."""
        return measure(self.outcomes, self.answers, _METRICS, self.resamples)

    def estimate(self, metric: str) -> Estimate:
        """Return a metric with its interval."""
        return Estimate(*summarise([self.metrics[metric]])[0])

    def standard_error(self, metric: str) -> float:
        """Return a metric's standard error, by the width of its interval."""
        found = self.estimate(metric)
        return (found.high - found.low) / (2 * NORMAL_95)

    @cached_property
    def bands(self) -> pd.Categorical:
        """The model's grades or, without any, bands of its risk, numbered from the safest."""
        if self.answers.grades is not None:
            return self.answers.grades
        risk = self.answers.risk
        values, bands = np.unique(risk, return_inverse=True)
        if len(values) > _FEW_VALUES:
            edges = np.quantile(risk, np.arange(1, _N_BANDS) / _N_BANDS, method="lower")
            values, bands = np.unique(edges.searchsorted(risk), return_inverse=True)
        names = [f"band {number + 1}" for number in range(len(values))]
        return pd.Categorical.from_codes(bands, names, ordered=True)

    @cached_property
    def by_year(self) -> list[Self]:
        """The trial of each year, if there are several."""
        return [] if self.years is None else self.split(self.years)

    def split(self, groups: pd.Categorical) -> list[Self]:
        """Return the trial of each group that has rows, in the order of the groups."""
        members = pd.Series(groups.codes).groupby(groups.codes).indices
        return [
            replace(
                self,
                outcomes=self.outcomes.take(rows),
                answers=self.answers.take(rows),
                resamples=self.resamples.take(rows),
                years=None if self.years is None else self.years[rows],
                sectors=None,
                group=str(groups.categories[code]),
            )
            for code, rows in members.items()
            if code >= 0
        ]
