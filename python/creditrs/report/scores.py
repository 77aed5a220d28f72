"""A study's metrics and paired comparisons, for looking up by name."""

import math
from collections.abc import Callable, Collection
from typing import Literal, NamedTuple, get_args

from creditrs.report import diagnostics
from creditrs.report.study import Role, Study

Standing = Literal["better", "level", "worse"]


class Estimate(NamedTuple):
    """A value and its 95% interval; for a difference, also its p-value."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan

    @property
    def known(self) -> bool:
        """Whether it was measured, and defined on the rows tested."""
        return not math.isnan(self.value)

    def span(self, write: Callable[[float], str]) -> str:
        """Write the interval."""
        return f"{write(self.low)} to {write(self.high)}"


class Scores:
    """The scores of one study without groups.

    `model`, `split` and `metric` are what it is judged on, and the defaults of each look-up.
    """

    def __init__(self, result: Study) -> None:
        result.require_single()
        self.result = result
        self.contest = result.contest
        self.splits = diagnostics.splits(result)
        self.split = self.splits[0]
        self.model = result.settings["model"]
        self.metric = self.contest.metric
        metrics = result.metrics[["split", "model", "metric", "value", "low", "high"]]
        self._values = {tuple(row[:3]): Estimate(*row[3:]) for row in metrics.to_numpy().tolist()}
        pairs = ["split", "model", "against", "metric", "difference", "low", "high", "p_value"]
        gaps = result.comparisons[pairs].to_numpy().tolist()
        self._gaps = {tuple(row[:4]): Estimate(*row[4:]) for row in gaps}

    def models(self, split: str = "", roles: Collection[Role] = get_args(Role)) -> list[str]:
        """List the models of these `roles` that were tested on a split, after the saved one."""
        tested = {model for each, model, _ in self._values if each == (split or self.split)}
        entrants = self.result.entrants
        names = [name for role in roles for name in entrants if entrants[name].role == role]
        return [name for name in dict.fromkeys([self.model, *names]) if name in tested]

    def named(self, model: str) -> str:
        """Name a model in words."""
        title, role = self.result.entrants[model]
        return model if role == "rival" else title

    def label(self, feature: object) -> str:
        """Name an input for readers."""
        return diagnostics.labels(self.result).get(feature, str(feature))

    def get(self, metric: str = "", split: str = "", model: str = "") -> Estimate:
        """Look up a metric."""
        key = (split or self.split, model or self.model, metric or self.metric)
        return self._values.get(key, Estimate())

    def gap(self, against: str, split: str = "", model: str = "", metric: str = "") -> Estimate:
        """Look up `model` minus `against`, on the same rows."""
        key = (split or self.split, model or self.model, against, metric or self.metric)
        return self._gaps.get(key, Estimate())

    def verdict(self, against: str, split: str = "", model: str = "", metric: str = "") -> Standing:
        """Say how `model` stands to `against`: level unless the paired interval leaves out 0."""
        gap = self.gap(against, split, model, metric)
        sign = self.contest.metrics[metric or self.metric].sign
        if gap.low > 0 or gap.high < 0:
            return "better" if sign * gap.value > 0 else "worse"
        return "level"
