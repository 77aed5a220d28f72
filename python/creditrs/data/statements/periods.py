"""Each row's place in its firm's history, and flows of quarters turned into trailing years."""

from functools import cached_property

import numpy as np

from creditrs.data.moments import DAYS_A_MONTH
from creditrs.data.statements.headers import QUARTER, TO_DATE, YEAR

# How far a period may end from its nominal day: retailers' quarters have 12 to 16 weeks.
_SLACK_DAYS = 24
# Annual figures that are repeated until the next ones come stay the same in a share of the steps
# between these. A column that stays the same still more often is merely constant.
_FEWEST_REPEATS, _MOST_REPEATS = 0.5, 0.9
# A running total grows by a third or more three times, and then falls to a quarter. By halves it
# doubles and halves. Growth above and below these factors counts as such a rise and such a fall.
_QUARTERLY_STEPS, _HALF_YEARLY_STEPS = (1.2, 0.45), (1.7, 0.62)
# Seasons seldom move a flow that much in this share of the steps, of which it takes this many.
_RUNNING_SHARE, _FEWEST_STEPS = 0.7, 3
# A running total falls once a year, and so in little more than half of the steps at most.
_MOST_FALLS = 0.6
# A firm's days lie in a range of their own within one sorted key.
_DAYS_A_FIRM = 2**20


class Periods:
    """The firm and the period's end of each row.

    Parameters
    ----------
    firms : ndarray of int
        A number for each firm, or -1 where the row has none.
    ends : ndarray of datetime64
        The end of each row's period, or NaT.
    """

    def __init__(self, firms: np.ndarray, ends: np.ndarray) -> None:
        self.firms, self.ends = firms, ends.astype("datetime64[D]")
        is_placed = (firms >= 0) & ~np.isnat(self.ends)
        keys = firms.astype(np.int64) * _DAYS_A_FIRM + self.ends.view(np.int64) + _DAYS_A_FIRM // 2
        rows = np.flatnonzero(is_placed)
        self.order = rows[np.argsort(keys[rows], kind="stable")]
        self._keys = keys[self.order]
        self._before: dict[int, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.firms)

    def before(self, months: int) -> np.ndarray:
        """Give each row its firm's row of some months earlier, or -1."""
        if months not in self._before:
            wanted = self._keys - round(months * DAYS_A_MONTH)
            found = np.searchsorted(self._keys, wanted - _SLACK_DAYS)
            is_near = self._keys[found] <= wanted + _SLACK_DAYS
            self._before[months] = np.full(len(self), -1)
            self._before[months][self.order] = np.where(is_near, self.order[found], -1)
        return self._before[months]

    def repeats(self) -> tuple[np.ndarray, np.ndarray]:
        """List the rows that repeat a firm and period, and for each the row before it."""
        again = np.flatnonzero(self._keys[1:] == self._keys[:-1])
        return self.order[again + 1], self.order[again]

    @cached_property
    def months_apart(self) -> int:
        """The months between a firm's rows, if most are 3 or 6 apart, and otherwise 12."""
        gaps = np.diff(self._keys)
        gaps = gaps[(gaps > 0) & (gaps < _DAYS_A_FIRM // 2)]
        for months in (3, 6):
            is_usual = np.abs(gaps - months * DAYS_A_MONTH) <= _SLACK_DAYS
            if 2 * is_usual.sum() > len(gaps):
                return months
        return 12

    @cached_property
    def by_frequency(self) -> list["Periods"]:
        """Split the rows into those of firms that report by quarters, by halves, and otherwise."""
        firms, gaps = self.firms[self.order][1:], np.diff(self._keys)
        is_gap = (gaps > 0) & (gaps < _DAYS_A_FIRM // 2)
        firms, gaps, n_firms = firms[is_gap], gaps[is_gap], self.firms.max(initial=0) + 1
        n_gaps = np.bincount(firms, minlength=n_firms)
        # One odd gap may be a change of fiscal year, and so it takes two to depart from the table.
        usual = np.full(n_firms, self.months_apart)
        for months in (3, 6, 12):
            is_near = np.abs(gaps - months * DAYS_A_MONTH) <= _SLACK_DAYS
            n_near = np.bincount(firms[is_near], minlength=n_firms)
            usual[(2 * n_near > n_gaps) & (n_near >= (1 if months == 12 else 2))] = months
        if (usual == self.months_apart).all():
            return [self]
        of_rows = usual[self.firms]
        return [Periods(np.where(of_rows == m, self.firms, -1), self.ends) for m in set(usual)]

    @cached_property
    def months(self) -> np.ndarray:
        """The month in which each period ends, from 1. A first week counts to the one before."""
        return (self.ends - 7).astype("datetime64[M]").view(np.int64) % 12 + 1

    def earlier(self, values: np.ndarray, months: int) -> np.ndarray:
        """Give each row its firm's value of some months earlier."""
        return np.append(values, np.nan)[self.before(months)]

    def year_from_parts(self, values: np.ndarray) -> np.ndarray:
        """Add up the quarters, or the halves, of the year to each row."""
        step = 6 if self.months_apart == 6 else 3
        return values + sum(self.earlier(values, months) for months in range(step, 12, step))

    def year_from_running_totals(self, values: np.ndarray, months_run: np.ndarray) -> np.ndarray:
        """Add the last full year to a year to date, less the same part of the year before."""
        last_year = np.full(len(self), np.nan)
        for months in (3, 6, 9):
            last_year = np.where(months_run == months, self.earlier(values, months), last_year)
        # After a change of fiscal year, the earlier totals are of other months.
        last_year[self.earlier(months_run, 12) != months_run] = np.nan
        return np.where(months_run == 12, values, values + last_year - self.earlier(values, 12))

    def months_since(self, year_ends: np.ndarray | int) -> np.ndarray:
        """Count the months of the fiscal year that have run, given the month in which it ends."""
        return (self.months - year_ends - 1) % 12 + 1

    def year_ends_shown_by(self, totals: np.ndarray) -> np.ndarray:
        """Find each firm's last fiscal month as the one in which its running totals are largest."""
        rows = self.order[~np.isnan(totals[self.order])]
        cells, size = self.firms[rows] * 12 + self.months[rows] - 1, 12 * (self.firms.max() + 1)
        sums = np.bincount(cells, np.abs(totals[rows]), size)
        means = sums / np.maximum(np.bincount(cells, minlength=size), 1)
        return means.reshape(-1, 12).argmax(axis=1)[self.firms] + 1

    def period_shown_by(self, flows: np.ndarray) -> str:
        """Tell what a column of flows covers, where its header does not say."""
        if self.months_apart == 12:
            return YEAR
        earlier = self.earlier(flows, self.months_apart)
        is_pair = (flows > 0) & (earlier > 0)
        growth = flows[is_pair] / earlier[is_pair]
        if len(growth) and _FEWEST_REPEATS < np.mean(growth == 1) < _MOST_REPEATS:
            return YEAR
        if len(growth) < _FEWEST_STEPS:
            return QUARTER
        rises, falls = _QUARTERLY_STEPS if self.months_apart == 3 else _HALF_YEARLY_STEPS
        fit = (growth > rises) | (growth < falls)
        is_running = fit.mean() > _RUNNING_SHARE and 0 < np.mean(growth < falls) <= _MOST_FALLS
        return TO_DATE if is_running else QUARTER
