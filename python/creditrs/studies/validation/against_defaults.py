"""Judging a model against the defaults that followed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from creditrs.judge.metrics import Metrics, Resamples
from creditrs.judge.metrics import auc as resampled_auc
from creditrs.studies.validation import calibration, verdicts
from creditrs.studies.validation.calibration import ENOUGH_DEFAULTS, Tested
from creditrs.studies.validation.candidates import Candidate
from creditrs.studies.validation.discrimination import NORMAL_95, Placements, cap_curve
from creditrs.studies.validation.verdicts import ALL, LEVEL, Test

# With fewer defaults than this, or fewer survivors, the interval of an AUC is not to be trusted.
ENOUGH_TO_RANK = 10
# The confidence of the upper bounds, as in Pluto and Tasche's own tables.
BOUND_CONFIDENCE = 0.9


@dataclass(frozen=True, eq=False)
class Defaults:
    """Whether each row's firm defaulted.

    Attributes
    ----------
    happened : ndarray of bool
    firms : ndarray
        A number for each row's firm.
    correlation : float
        The asset correlation that the binomial test allows for, over the whole of these rows.
    """

    happened: np.ndarray
    firms: np.ndarray
    correlation: float = 0.0

    @property
    def harm(self) -> np.ndarray:
        """The outcomes as numbers, higher being worse."""
        return self.happened.astype(float)

    def year(self, rows: np.ndarray, n_years: int) -> Self:
        """Keep one year's rows. It has one state of the economy, where all have `n_years`."""
        correlation = self.correlation * n_years
        return replace(
            self, happened=self.happened[rows], firms=self.firms[rows], correlation=correlation
        )

    def measure(self, candidate: Candidate, resamples: Resamples) -> Metrics:
        """Return each metric that the candidate allows, one value a resample."""
        auc = resampled_auc(candidate.risk, self.happened, resamples)
        metrics = {"auc": auc, "accuracy_ratio": 2 * auc - 1}
        metrics["default_rate"] = resamples.mean(self.harm)
        if candidate.chances is not None:
            metrics["mean_pd"] = resamples.mean(candidate.chances)
            metrics["brier"] = resamples.mean((candidate.chances - self.harm) ** 2)
        return metrics

    def overall_tests(self, candidate: Candidate, metrics: Metrics) -> Iterator[Test]:
        """Test the ranking, and the PD of all rows together."""
        yield self._ranking_test(candidate)
        if candidate.chances is not None:
            counts = len(self.happened), self.happened.sum(), candidate.chances.mean()
            yield from self._underestimation_tests(ALL, *counts)

    def further_tests(self, candidate: Candidate, grades: pd.DataFrame) -> Iterator[Test]:
        """Test the PD for errors in either direction, and then each grade of `by_grade`."""
        if candidate.chances is None:
            return
        counts = [grades[name].to_numpy() for name in ("rows", "defaults", "mean_pd")]
        two_sided = {
            "hosmer_lemeshow": calibration.hosmer_lemeshow(*counts),
            "spiegelhalter": calibration.spiegelhalter(self.harm, candidate.chances),
        }
        for name, tested in two_sided.items():
            yield Test(name, ALL, *tested, self._two_sided_verdict(tested, candidate.chances))
        for grade, *of_grade in zip(grades["grade"], *counts, strict=True):
            yield from self._underestimation_tests(grade, *of_grade)

    def by_grade(self, candidate: Candidate) -> pd.DataFrame:
        """Count each grade's rows and defaults, and bound its default rate from above."""
        rows = pd.DataFrame({"grade": candidate.bands, "defaults": self.happened})
        rows["mean_pd"] = np.nan if candidate.chances is None else candidate.chances
        table = rows.groupby("grade", observed=True, as_index=False).agg(
            rows=("defaults", "size"), defaults=("defaults", "sum"), mean_pd=("mean_pd", "mean")
        )
        counts = table["rows"].to_numpy(), table["defaults"].to_numpy()
        low, high = calibration.rate_interval(*counts)
        return table.assign(
            grade=table["grade"].astype(str),
            default_rate=table["defaults"] / table["rows"],
            low=low,
            high=high,
            upper_bound=calibration.prudent_bounds(*counts, BOUND_CONFIDENCE),
        )

    def tables(self, candidate: Candidate) -> dict[str, pd.DataFrame]:
        """Return the CAP curve, if there is a default to find."""
        return {"cap": cap_curve(candidate.risk, self.happened)} if self.happened.any() else {}

    def paired_test(self, first: Candidate, second: Candidate, metrics: dict[str, Metrics]) -> Test:
        """Compare two rankings of the same rows by DeLong's test."""
        if not self._can_rank():
            return Test("delong", ALL, np.nan, np.nan, verdicts.TOO_FEW_DEFAULTS)
        tested = (self._placements(first) - self._placements(second)).test(0)
        return Test("delong", ALL, *tested, verdicts.paired_verdict(*tested))

    def _can_rank(self) -> bool:
        return min(self.happened.sum(), (~self.happened).sum()) >= ENOUGH_TO_RANK

    def _placements(self, candidate: Candidate) -> Placements:
        return Placements.of(candidate.risk, self.happened, self.firms)

    def _ranking_test(self, candidate: Candidate) -> Test:
        if not self._can_rank():
            return Test("auc", ALL, np.nan, np.nan, verdicts.TOO_FEW_DEFAULTS)
        placements = self._placements(candidate)
        auc, margin = placements.auc, NORMAL_95 * placements.standard_error
        ratio, low, high = (2 * each - 1 for each in (auc, auc - margin, auc + margin))
        verdict = verdicts.ranking_verdict(ratio, low, high, undecided=verdicts.TOO_FEW_DEFAULTS)
        return Test("auc", ALL, auc, placements.test(0.5).p_value, verdict)

    def _underestimation_tests(
        self, group: str, firms: int, defaults: int, chance: float
    ) -> Iterator[Test]:
        """Run Jeffreys' test and the binomial one. The statistic is the number of defaults."""
        enough = firms * chance >= ENOUGH_DEFAULTS
        otherwise = verdicts.PASS if enough else verdicts.TOO_FEW_DEFAULTS
        p_value = float(calibration.jeffreys(firms, defaults, chance))
        # Where few defaults are expected, Jeffreys' test rejects too often: the exact one decides.
        too_low = p_value < LEVEL and (
            enough or calibration.binomial(firms, defaults, chance) < LEVEL
        )
        yield Test("jeffreys", group, defaults, p_value, verdicts.TOO_LOW if too_low else otherwise)
        p_value = float(calibration.binomial(firms, defaults, chance, self.correlation))
        verdict = verdicts.TOO_LOW if p_value < LEVEL else otherwise
        yield Test("binomial", group, defaults, p_value, verdict)

    def _two_sided_verdict(self, tested: Tested, chances: np.ndarray) -> str:
        """Say which way a PD that fails is wrong, if the count of all defaults shows it."""
        firms, defaults, chance = len(chances), self.happened.sum(), chances.mean()
        too_low = calibration.binomial(firms, defaults, chance) < LEVEL / 2
        too_high = calibration.binomial(firms, firms - defaults, 1 - chance) < LEVEL / 2
        enough, fails = firms * chance >= ENOUGH_DEFAULTS, tested.p_value < LEVEL
        if fails and (too_low or too_high):
            return verdicts.TOO_LOW if too_low else verdicts.TOO_HIGH
        if not enough:
            return verdicts.TOO_FEW_DEFAULTS
        return verdicts.MISFIT if fails else verdicts.PASS
