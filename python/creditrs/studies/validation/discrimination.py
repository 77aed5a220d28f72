"""How well a measure of risk ranks the firms that defaulted above those that did not."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from creditrs.studies.validation.calibration import Tested

# A 95% interval reaches this many standard errors to each side.
NORMAL_95 = 1.96
# Enough points for a smooth curve on a page.
_CAP_POINTS = 200


@dataclass(frozen=True, eq=False)
class Placements:
    """DeLong's view of an AUC, from which its variance follows.

    Attributes
    ----------
    values : ndarray
        For a row that defaulted, the share of survivors that rank as safer. For a survivor, the
        share of defaults that rank as riskier. Ties count half. Either mean is the AUC.
    defaulted : ndarray of bool
    firms : ndarray
        A number for each row's firm, from 0.
    """

    values: np.ndarray
    defaulted: np.ndarray
    firms: np.ndarray

    @classmethod
    def of(cls, risk: np.ndarray, defaulted: np.ndarray, firms: np.ndarray) -> Self:
        """Place each row among those of the other outcome. Both outcomes must occur."""
        levels, defaults, survivors = _counts_by_risk(risk, defaulted)
        safer_survivors = (survivors.cumsum() - survivors / 2) / survivors.sum()
        riskier_defaults = 1 - (defaults.cumsum() - defaults / 2) / defaults.sum()
        values = np.where(defaulted, safer_survivors[levels], riskier_defaults[levels])
        return cls(values, defaulted, firms)

    def __sub__(self, other: Self) -> "Placements":
        """Pair two rankings of the same rows. The `auc` of the result is their difference."""
        return Placements(self.values - other.values, self.defaulted, self.firms)

    @property
    def auc(self) -> float:
        """The chance that a firm which defaulted ranks as riskier than one which did not."""
        return float(self.values[self.defaulted].mean())

    @property
    def standard_error(self) -> float:
        """DeLong's standard error, with a firm's rows counted together (Obuchowski 1997)."""
        deviations = self.values - self.auc
        variance, by_outcome = 0.0, []
        for rows in (self.defaulted, ~self.defaulted):
            by_outcome.append(np.bincount(self.firms, deviations * rows) / rows.sum())
            variance += _unbiased(self.firms[rows]) * (by_outcome[-1] ** 2).sum()
        variance += 2 * _unbiased(self.firms) * (by_outcome[0] @ by_outcome[1])
        return float(np.sqrt(np.maximum(variance, 0)))

    def test(self, expected: float) -> Tested:
        """Test, on both sides, whether the AUC differs from `expected`."""
        return z_test(self.auc - expected, self.standard_error)


def z_test(difference: float, standard_error: float) -> Tested:
    """Test on both sides whether a difference that is about normal is 0."""
    with np.errstate(divide="ignore"):
        z = np.divide(difference, standard_error) if difference else 0.0
    return Tested(float(z), float(2 * special.ndtr(-abs(z))))


def cap_curve(risk: np.ndarray, defaulted: np.ndarray) -> pd.DataFrame:
    """Return the share of ``defaults`` found in each share of ``rows``, the riskiest first."""
    _, defaults, survivors = _counts_by_risk(-risk, defaulted)
    listed = np.r_[0, (defaults + survivors).cumsum()] / len(risk)
    found = np.r_[0, defaults.cumsum()] / defaults.sum()
    shown = listed if len(listed) <= _CAP_POINTS else np.linspace(0, 1, _CAP_POINTS + 1)
    return pd.DataFrame({"rows": shown, "defaults": np.interp(shown, listed, found)})


def _counts_by_risk(
    risk: np.ndarray, defaulted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the distinct values from the lowest, and count the defaults and survivors at each."""
    _, levels, rows = np.unique(risk, return_inverse=True, return_counts=True)
    defaults = np.bincount(levels, defaulted)
    return levels, defaults, rows - defaults


def _unbiased(firms: np.ndarray) -> float:
    """Return the factor n / (n - 1) of a variance among these firms; NaN for one firm."""
    count = np.count_nonzero(np.bincount(firms))
    return count / (count - 1) if count > 1 else np.nan
