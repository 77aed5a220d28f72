"""What the training inputs looked like, to tell when new rows are unlike them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from creditrs.distributions import chi_square_tail
from creditrs.reading.codes import as_codes, level_positions

PERCENTS = np.arange(101)
# A value counts as outside once it passes the training range by this share of the 5-95% spread.
# Without a margin, a third of ordinary rows would set some record among fifty ratios.
MARGIN = 0.5
# The customary readings of the population stability index.
MODERATE_PSI, LARGE_PSI = 0.1, 0.25
# Many inputs are looked at, so each is tested for drift at a strict level.
_DRIFT_LEVEL = 0.01
MAX_NAMED = 3
MAX_LEVELS = 1000
# A positive value is outside if it is a record low, and this many times below the 5th percentile.
FAR_BELOW = 10
_UNSEEN = -2


@dataclass(frozen=True, eq=False)
class Profile:
    """A summary of the training inputs that holds no training row.

    Attributes
    ----------
    numeric : list
        The names of the numeric inputs.
    quantiles : ndarray of shape (n_numeric, 101)
        Percentiles 0 to 100 of their finite values; NaN for an input that had none.
    shares : ndarray of shape (n_numeric, 11)
        The share of rows in each decile bin, which ties make uneven, then the share missing.
    levels : dict
        For each other input, its commonest levels as text.
    level_shares : dict
        For each other input, the share of rows at each level, missing, and at any other level.
    most_extreme, most_missing : int
        The most values that one training row had beyond percentiles 1 and 99, and missing.
    n_rows : int
        The number of training rows.
    n_firms : int or None
        The number of firms, where the rows named them.
    years : tuple of int or None
        The first and the last year, where the rows had dates.
    """

    numeric: list[str]
    quantiles: np.ndarray
    shares: np.ndarray
    levels: dict[str, list[str]]
    level_shares: dict[str, np.ndarray]
    most_extreme: int
    most_missing: int
    n_rows: int
    n_firms: int | None = None
    years: tuple[int, int] | None = None

    @classmethod
    def fit(
        cls, inputs: pd.DataFrame, firms: np.ndarray | None = None, dates: np.ndarray | None = None
    ) -> Self:
        """Summarise a model's `inputs`, whose rows may come with their firms' numbers and dates."""
        numeric = [name for name, dtype in inputs.dtypes.items() if is_numeric_dtype(dtype)]
        values = _numbers(inputs, numeric)
        quantiles = np.array([_percentiles(column) for column in values]).reshape(-1, len(PERCENTS))
        shares = np.array(list(map(_decile_shares, values, quantiles))).reshape(-1, 11)
        levels = {
            name: sorted(as_codes(inputs[name]).value_counts().index[:MAX_LEVELS])
            for name in inputs.columns.difference(numeric, sort=False)
        }
        level_shares = {name: _level_shares(inputs[name], levels[name]) for name in levels}
        return cls(
            numeric,
            quantiles,
            shares,
            levels,
            level_shares,
            most_extreme=int(_count_extreme(values, quantiles).max(initial=0)),
            most_missing=int(np.isnan(values).sum(axis=0).max(initial=0)),
            n_rows=len(inputs),
            n_firms=None if firms is None else len(pd.unique(firms)),
            years=None if dates is None else _years(dates),
        )

    def outside(self, frame: pd.DataFrame, main: Collection[Any] = ()) -> pd.DataFrame:
        """Flag the rows that lie outside what the model was trained on.

        A row is outside if a value is well beyond the training range, if it has a level that
        training never saw, if it lacks one of the `main` inputs, or if it has more extreme or
        missing values than any training row.

        Returns
        -------
        DataFrame
            With the index of `frame`: `outside`, and `why` in words (empty when inside).
        """
        why = np.full(len(frame), "", dtype=object)
        for row, found in self.causes(frame, main).items():
            more = [f"and {len(found) - MAX_NAMED} more"] if len(found) > MAX_NAMED else []
            why[row] = "; ".join(found[:MAX_NAMED] + more)
        return pd.DataFrame({"outside": why != "", "why": why}, index=frame.index)

    def causes(
        self,
        frame: pd.DataFrame,
        main: Collection[Any] = (),
        name_of: Callable[[Any], str] = str,
        spell: Callable[[Any, float], str] = lambda _, value: number(value),
    ) -> dict[int, list[str]]:
        """List why each row is `outside`, by its position.

        `name_of` and `spell` take an input's name, and write that and its values.
        """
        values = _numbers(frame, self.numeric)
        causes: dict[int, list[str]] = {}

        def blame(row: np.integer, cause: str) -> None:
            causes.setdefault(int(row), []).append(cause)

        for name in main:
            for row in np.flatnonzero(frame[name].isna()):
                blame(row, f"{name_of(name)}, a main input, is missing")
        for name, levels in self.levels.items():
            texts = frame[name].to_numpy()
            for row in np.flatnonzero(level_positions(frame[name], levels) == _UNSEEN):
                blame(row, f"{name_of(name)} '{texts[row]}' was not seen in training")
        for name, column, quantiles in zip(self.numeric, values, self.quantiles, strict=True):
            low, high = quantiles[[0, -1]]
            margin = MARGIN * quantiles[95] - MARGIN * quantiles[5]
            beyond = (column < low - margin) | (column > high + margin)
            tiny = (column > 0) & (column < _least_plausible(quantiles))
            for row in np.flatnonzero(beyond | tiny):
                seen = f"where training had {spell(name, low)} to {spell(name, high)}"
                unit = ": check its unit" if 0 < column[row] < quantiles[5] / FAR_BELOW**2 else ""
                blame(row, f"{name_of(name)} is {spell(name, column[row])}, {seen}{unit}")
        for counts, most, kind in [
            (_count_extreme(values, self.quantiles), self.most_extreme, "extreme"),
            (np.isnan(values).sum(axis=0), self.most_missing, "missing"),
        ]:
            # One or two such values are common enough in new rows.
            for row in np.flatnonzero(counts > max(most, 2)):
                blame(row, f"{counts[row]} values are {kind}, more than in any training row")
        return causes

    def drift(
        self, frame: pd.DataFrame, n_firms: int | None = None, level: float = _DRIFT_LEVEL
    ) -> pd.DataFrame:
        """Compare each input's distribution in `frame` with that in training.

        A firm's rows are near copies, so chance is judged by `n_firms` if that is given. Gaps that
        close are no drift: a growth rate is missing in each firm's first year alone. An index
        is beyond chance if its p-value is at most `level`.

        Returns
        -------
        DataFrame
            One row an input, largest drift first: `feature`; `psi`, the population stability
            index over training deciles or levels; `drift`, which is ``"large"`` from 0.25,
            ``"moderate"`` from 0.1, and ``"none"`` below that or where so few rows could give
            the index by chance; and the shares `missing_before` and `missing_now`.
        """
        values = _numbers(frame, self.numeric)
        pairs = [
            (before, _decile_shares(column, quantiles), -1)
            for before, column, quantiles in zip(self.shares, values, self.quantiles, strict=True)
        ] + [
            (self.level_shares[name], _level_shares(frame[name], levels), -2)
            for name, levels in self.levels.items()
        ]
        n_rows = max(len(frame), 1)
        records = []
        for name, (before, now, gap) in zip([*self.numeric, *self.levels], pairs, strict=True):
            expected = _with_gaps_closed(before, gap, now[gap])
            psi = stability_index(expected, now, min(self.n_rows, n_rows))
            p_value = chance_of_shift(expected, now, self.n_firms or self.n_rows, n_firms or n_rows)
            size = "large" if psi >= LARGE_PSI else "moderate"
            drift = size if psi >= MODERATE_PSI and p_value <= level else "none"
            records.append((name, psi, drift, before[gap], now[gap]))
        columns = ["feature", "psi", "drift", "missing_before", "missing_now"]
        table = pd.DataFrame(records, columns=columns)
        return table.sort_values("psi", ascending=False, kind="stable", ignore_index=True)


def stability_index(before: np.ndarray, now: np.ndarray, rows: int) -> float:
    """Return the population stability index of two sets of shares, the smaller of `rows` rows."""
    used = (before > 0) | (now > 0)
    # Half a row in each bin keeps the logarithm finite.
    floor = 0.5 / rows
    old, new = ((share[used] + floor) / (1 + floor * used.sum()) for share in (before, now))
    return float((new - old) @ np.log(new / old))


def chance_of_shift(
    before: np.ndarray, now: np.ndarray, firms_before: int, firms_now: int
) -> float:
    """Return the p-value of Pearson's test that two sets of shares come from one population.

    A firm's rows are near copies, so each side counts its firms.
    """
    pooled = np.average([before, now], axis=0, weights=[firms_before, firms_now])
    # Half a firm more in each bin keeps one firm in a rare bin from deciding the test.
    variances = (pooled + 0.5 / min(firms_before, firms_now)) * (1 / firms_before + 1 / firms_now)
    statistic = ((now - before) ** 2 / variances).sum()
    return chi_square_tail(statistic, max(int(np.count_nonzero(pooled)) - 1, 1))


def number(value: float) -> str:
    """Spell a value to four significant digits."""
    return f"{float(f'{value:.4g}'):,.12g}"


def percentile(values: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Return each value's whole percentile; among equal quantiles, the middle one."""
    below, through = quantiles.searchsorted(values, "left"), quantiles.searchsorted(values, "right")
    return ((below + through) // 2).clip(0, 100)


def _with_gaps_closed(shares: np.ndarray, gap: int, missing_now: float) -> np.ndarray:
    """Cut the share of missing values, at position `gap`, to today's, and scale up the others."""
    if not missing_now < shares[gap] < 1:
        return shares
    closed = shares * (1 - missing_now) / (1 - shares[gap])
    closed[gap] = missing_now
    return closed


def _least_plausible(quantiles: np.ndarray) -> float:
    """Return the value below which a mostly positive input, such as a size, is in another unit."""
    if not quantiles[5] > 0:
        return 0.0
    # Where 0 or less occurred too, the least positive value is known only roughly.
    least = quantiles[0] if quantiles[0] > 0 else quantiles[quantiles > 0][0] / FAR_BELOW**2
    return float(min(least, quantiles[5] / FAR_BELOW))


def _years(dates: np.ndarray) -> tuple[int, int] | None:
    years = pd.DatetimeIndex(dates).year.dropna()
    return (int(years.min()), int(years.max())) if len(years) else None


def _numbers(frame: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Return the named columns as the rows of a float array."""
    return frame[names].to_numpy(dtype=float, na_value=np.nan).T


def _percentiles(column: np.ndarray) -> np.ndarray:
    finite = np.sort(column[np.isfinite(column)])
    if not len(finite):
        return np.full(len(PERCENTS), np.nan)
    return finite[(PERCENTS * (len(finite) - 1) + 50) // 100]


def _count_extreme(values: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    return ((values < quantiles[:, [1]]) | (values > quantiles[:, [99]])).sum(axis=0)


def _decile_shares(column: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    present = np.count_nonzero(~np.isnan(column))
    up_to = [np.count_nonzero(column <= edge) for edge in quantiles[10:100:10]]
    return np.diff([0, *up_to, present, len(column)]) / max(len(column), 1)


def _level_shares(column: pd.Series, levels: list[str]) -> np.ndarray:
    positions = level_positions(column, levels)
    bins = np.where(positions < 0, len(levels) - 1 - positions, positions)
    return np.bincount(bins, minlength=len(levels) + 2) / max(len(column), 1)
