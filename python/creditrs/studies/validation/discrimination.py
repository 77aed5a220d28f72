"""DeLong's variance of an AUC, and the CAP curve."""

import numpy as np
import pandas as pd

# Enough points for a smooth curve on a page.
_CAP_POINTS = 200


def delong(places: np.ndarray, happened: np.ndarray, firms: np.ndarray) -> tuple[float, float]:
    """Return the AUC and its standard error, with a firm's rows counted together.

    The method is Obuchowski's (1997). `places` are the rows' `placements` or, to compare two
    rankings, the differences of theirs. `firms` numbers each row's firm, from 0.
    """
    auc = places[happened].mean()
    variance, by_outcome = 0.0, []
    for rows in (happened, ~happened):
        by_outcome.append(np.bincount(firms, (places - auc) * rows) / rows.sum())
        variance += _unbiased(firms[rows]) * (by_outcome[-1] ** 2).sum()
    variance += 2 * _unbiased(firms) * (by_outcome[0] @ by_outcome[1])
    return float(auc), float(np.sqrt(np.maximum(variance, 0)))


def _unbiased(firms: np.ndarray) -> float:
    """Return the factor n / (n - 1) of a variance among these firms; NaN for one firm."""
    count = np.count_nonzero(np.bincount(firms))
    return count / (count - 1) if count > 1 else np.nan


def cap_curve(risk: np.ndarray, defaulted: np.ndarray) -> pd.DataFrame:
    """Return the share of ``defaults`` found in each share of ``rows``, the riskiest first."""
    _, levels, rows = np.unique(-risk, return_inverse=True, return_counts=True)
    listed = np.r_[0, rows.cumsum()] / len(risk)
    found = np.r_[0, np.bincount(levels, defaulted).cumsum()] / defaulted.sum()
    shown = listed if len(listed) <= _CAP_POINTS else np.linspace(0, 1, _CAP_POINTS + 1)
    return pd.DataFrame({"rows": shown, "defaults": np.interp(shown, listed, found)})
