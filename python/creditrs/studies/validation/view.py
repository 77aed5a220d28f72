"""One model's part of a validation, for the findings and the report to look things up in."""

from dataclasses import dataclass

import pandas as pd

from creditrs.report.scores import Estimate
from creditrs.studies.result import StudyResult
from creditrs.studies.validation.verdicts import ALL, DEFAULT, Test


@dataclass(frozen=True)
class View:
    """The results of the model called `name`."""

    result: StudyResult
    name: str

    @property
    def event(self) -> str | None:
        """What the model was tested against, such as ``"default"``; None for ratings."""
        return self.result.settings["event"]

    @property
    def chance_name(self) -> str:
        """What the model's probability of the event is called."""
        return "PD" if self.event == DEFAULT else "probability"

    @property
    def is_alone(self) -> bool:
        """Whether the study judged no other model."""
        return len(self.result.settings["models"]) == 1

    def table(self, name: str) -> pd.DataFrame:
        """Return the model's rows of a table of `details`, which are none if it does not apply."""
        table = self.result.details.get(name, pd.DataFrame())
        return table[table["model"] == self.name] if "model" in table else table

    def metric(self, name: str, period: str = ALL) -> Estimate:
        """Return a metric over all rows or in one year. It is not `known` if it does not apply."""
        metrics = self._metrics(period)
        return Estimate(*metrics.loc[name]) if name in metrics.index else Estimate()

    def test(self, name: str) -> Test | None:
        """Return a test of all rows, if it was run."""
        tests = self.table("tests")
        found = tests[(tests["test"] == name) & (tests["group"] == ALL)]
        return Test(*found[list(Test._fields)].iloc[0]) if len(found) else None

    def grade_tests(self, name: str) -> pd.DataFrame:
        """Return one test's row for each grade."""
        tests = self.table("tests")
        return tests[(tests["test"] == name) & (tests["group"] != ALL)]

    def year_tests(self, name: str) -> pd.DataFrame:
        """Return one test's row for each year."""
        years = self.table("years")
        return years[years["test"] == name] if len(years) else years

    @property
    def pd_test(self) -> str:
        """The test that decides whether the PD is too low. Only one allows for correlation."""
        return "binomial" if self.result.settings["correlation"] else "jeffreys"

    def grades(self) -> pd.DataFrame:
        """Return the table of grades, with the p-value and verdict of each one's PD."""
        tests = self.grade_tests(self.pd_test).set_index("group")[["p_value", "verdict"]]
        return self.table("grades").join(tests, on="grade") if len(tests) else self.table("grades")

    def years(self) -> list[dict[str, object]]:
        """Return a record for each year: its rows, each metric's value, and each test's verdict."""
        records = []
        for year, tests in self.table("years").groupby("year"):
            values = self._metrics(str(year))["value"].to_dict()
            verdicts = dict(zip(tests["test"] + "_verdict", tests["verdict"], strict=True))
            psi = tests["statistic"][tests["test"] == "psi"].sum(min_count=1)
            records.append(
                {"year": year, "rows": tests["rows"].iloc[0], "psi": psi} | values | verdicts
            )
        return records

    def _metrics(self, period: str) -> pd.DataFrame:
        metrics = self.result.metrics
        own = metrics[(metrics["split"] == period) & (metrics["model"] == self.name)]
        return own.set_index("metric")[["value", "low", "high"]]


def views(result: StudyResult) -> list[View]:
    """Return a view of each model that was judged."""
    return [View(result, name) for name in result.settings["models"]]
