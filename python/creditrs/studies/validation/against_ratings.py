"""Judging a model against an agency's ratings of the same firms."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import stats

from creditrs.credit.scales import NOTCHES
from creditrs.judge.metrics import Metrics, Resamples
from creditrs.judge.tables import summarise
from creditrs.studies.validation import verdicts
from creditrs.studies.validation.candidates import LETTER_OF, Candidate
from creditrs.studies.validation.verdicts import ALL, LEVEL, Test

# With fewer firms than this, resampling them gives too narrow an interval.
ENOUGH_FIRMS = 10
# A large portfolio makes any bias significant. Less than half a notch rounds to the same grade.
MATERIAL_BIAS = 0.5
# A bias that is not found passes only if its interval rules out this many notches.
_RULED_OUT = 1.0
# Resamples of Kendall's tau put a score in this many bins, which bounds their cost.
_SCORE_BINS = 40


@dataclass(frozen=True, eq=False)
class Ratings:
    """Each row's actual rating.

    Attributes
    ----------
    actual : Categorical
        The ratings, best first.
    firms : ndarray
        A number for each row's firm.
    sectors : Categorical or None
    """

    actual: pd.Categorical
    firms: np.ndarray
    sectors: pd.Categorical | None = None

    @property
    def harm(self) -> np.ndarray:
        """The ratings as notches from the best."""
        return self.actual.codes.astype(float)

    @property
    def are_letters(self) -> bool:
        """Whether these are agency ratings with no plus or minus, and enough of them to show it."""
        notches = self.actual.codes
        on_scale = tuple(self.actual.categories) == NOTCHES and len(notches) >= ENOUGH_FIRMS
        return on_scale and bool((LETTER_OF[notches] == notches).all())

    def year(self, rows: np.ndarray, n_years: int) -> Self:
        """Keep one year's rows."""
        return replace(self, actual=self.actual[rows], firms=self.firms[rows], sectors=None)

    def measure(self, candidate: Candidate, resamples: Resamples) -> Metrics:
        """Return each metric that the candidate allows, one value a resample."""
        metrics = {}
        if candidate.notches is not None:
            errors = self._errors(candidate)
            metrics = {
                "mean_notch_error": resamples.mean(np.abs(errors)),
                "bias": resamples.mean(errors),
                "same_notch": resamples.mean(errors == 0),
                "within_one": resamples.mean(np.abs(errors) <= 1),
                "within_two": resamples.mean(np.abs(errors) <= 2),
            }
        return metrics | {"kendall_tau": kendall_tau(candidate.risk, self.actual.codes, resamples)}

    def overall_tests(self, candidate: Candidate, metrics: Metrics) -> Iterator[Test]:
        """Test the ranking, and the bias of all rows together."""
        tau, low, high, p_value = summarise([metrics["kendall_tau"]])[0]
        verdict = verdicts.TOO_FEW_FIRMS
        if len(np.unique(self.firms)) >= ENOUGH_FIRMS:
            verdict = verdicts.ranking_verdict(tau, low, high, undecided=verdict)
        yield Test("kendall_tau", ALL, tau, p_value, verdict)
        if candidate.notches is not None:
            everyone = pd.Categorical.from_codes(np.zeros(len(self.firms), np.int8), [ALL])
            yield from self.further_tests(candidate, self._by(everyone, "grade", candidate))

    def further_tests(self, candidate: Candidate, grades: pd.DataFrame) -> Iterator[Test]:
        """List the test of bias in each grade of `by_grade`."""
        if candidate.notches is not None:
            for row in grades.itertuples():
                yield Test("bias", row.grade, row.bias, row.p_value, row.verdict)

    def by_grade(self, candidate: Candidate) -> pd.DataFrame:
        """Sum up the rows in each of the model's own grades.

        Grouped by the agency's grade, even a perfect model would seem too harsh at the top and too
        kind at the bottom, since it cannot know all that the agency does.
        """
        return self._by(candidate.bands, "grade", candidate)

    def tables(self, candidate: Candidate) -> dict[str, pd.DataFrame]:
        """Count each pair of actual and given grades, and sum up each sector."""
        pairs = pd.DataFrame({"actual": self.actual, "grade": candidate.bands})
        tables = {"pairs": pairs.groupby(["actual", "grade"], observed=True).size()}
        tables["pairs"] = tables["pairs"].reset_index(name="rows")
        if self.sectors is not None and candidate.notches is not None:
            tables["sectors"] = self._by(self.sectors, "sector", candidate)
        return tables

    def paired_test(self, first: Candidate, second: Candidate, metrics: dict[str, Metrics]) -> Test:
        """Compare two models on the same resamples: by their errors if both give notches."""
        ours, theirs = metrics[first.name], metrics[second.name]
        if "mean_notch_error" in ours.keys() & theirs.keys():
            name, lead = "paired_error", theirs["mean_notch_error"] - ours["mean_notch_error"]
        else:
            name, lead = "paired_tau", ours["kendall_tau"] - theirs["kendall_tau"]
        value, _, _, p_value = summarise([lead])[0]
        enough = len(np.unique(self.firms)) >= ENOUGH_FIRMS
        verdict = verdicts.paired_verdict(value, p_value) if enough else verdicts.TOO_FEW_FIRMS
        return Test(name, ALL, value, p_value, verdict)

    def _errors(self, candidate: Candidate) -> np.ndarray:
        """Return the notches by which each grade is too harsh; a negative one is too kind."""
        return candidate.notches - self.harm

    def _by(self, groups: pd.Categorical, name: str, candidate: Candidate) -> pd.DataFrame:
        """Sum up each group's rows. A firm's rows err together, so its errors are added first."""
        rows = pd.DataFrame({name: groups, "firm": self.firms, "actual": self.harm})
        table = rows.groupby(name, observed=True).agg(
            rows=("firm", "size"), firms=("firm", "nunique"), mean_actual_notch=("actual", "mean")
        )
        if candidate.notches is not None:
            errors = pd.Series(self._errors(candidate))
            table["mean_notch_error"] = errors.abs().groupby(groups, observed=True).mean()
            table["within_two"] = (errors.abs() <= 2).groupby(groups, observed=True).mean()
            table = table.join(_bias(errors, rows[name], rows["firm"]))
            table["verdict"] = [_bias_verdict(row) for row in table.itertuples()]
        return table.set_axis(table.index.astype(str)).rename_axis(name).reset_index()


def _bias(errors: pd.Series, groups: pd.Series, firms: pd.Series) -> pd.DataFrame:
    """Return each group's mean error, with a t interval and test that take firms as clusters."""
    grouped = errors.groupby(groups, observed=True)
    by_firm = (errors - grouped.transform("mean")).groupby([groups, firms], observed=True).sum()
    squares = (by_firm**2).groupby(level=0, observed=True)
    n_firms, bias = squares.size(), grouped.mean()
    error = np.sqrt(squares.sum() * n_firms / (n_firms - 1)) / grouped.size()
    margin = stats.t.isf(LEVEL / 2, n_firms - 1) * error
    p_values = np.where(bias == 0, 1.0, 2 * stats.t.sf((bias / error).abs(), n_firms - 1))
    columns = {"bias": bias, "low": bias - margin, "high": bias + margin, "p_value": p_values}
    return pd.DataFrame(columns)


def _bias_verdict(group: Any) -> str:
    if group.firms < ENOUGH_FIRMS:
        return verdicts.TOO_FEW_FIRMS
    if group.p_value < LEVEL and abs(group.bias) >= MATERIAL_BIAS:
        return verdicts.TOO_KIND if group.bias < 0 else verdicts.TOO_HARSH
    narrow = max(abs(group.low), abs(group.high)) < _RULED_OUT
    return verdicts.PASS if narrow else verdicts.TOO_FEW_FIRMS


def kendall_tau(risk: np.ndarray, notches: np.ndarray, resamples: Resamples) -> np.ndarray:
    """Return Kendall's tau-b in each resample. Only resamples bin the scores."""
    values, levels = np.unique(risk, return_inverse=True)
    if len(values) == 1:
        return np.zeros(len(resamples.weights))
    if len(values) > _SCORE_BINS:
        levels = np.quantile(risk, np.arange(1, _SCORE_BINS) / _SCORE_BINS).searchsorted(risk)
    grades = np.unique(notches, return_inverse=True)[1]
    shape = levels.max() + 1, grades.max() + 1
    counts = resamples.totals(levels * shape[1] + grades, np.prod(shape)).reshape(-1, *shape)

    # Among the rows of lower risk than a cell's: those with a better rating, less the worse.
    safer = counts.cumsum(axis=1) - counts
    up_to = safer.cumsum(axis=2)
    agreement = (counts * ((up_to - safer) - (up_to[:, :, -1:] - up_to))).sum(axis=(1, 2))
    all_pairs = counts.sum(axis=(1, 2)) ** 2
    untied = [(all_pairs - (counts.sum(axis=axis) ** 2).sum(axis=1)) / 2 for axis in (1, 2)]
    with np.errstate(invalid="ignore"):
        taus = agreement / np.sqrt(untied[0] * untied[1])
    if len(values) > _SCORE_BINS:
        taus += stats.kendalltau(risk, notches).statistic - taus[0]
    return taus.clip(-1, 1)
