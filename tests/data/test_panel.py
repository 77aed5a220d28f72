"""The index of firm by time, against plain twins that look at every row."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from creditrs.data.panel import Panel, as_days, take

DAY = np.timedelta64(1, "D")


def drawn(seed, n):
    """Firms and dates in no order, with ties, gaps and blanks, on both sides of 1970."""
    rng = np.random.default_rng(seed)
    dates = np.datetime64("1969-12-01") + rng.integers(0, 60, n) * DAY
    dates[rng.random(n) < 0.05] = "NaT"
    return rng.choice([-1, 0, 1, 3, 4, 6], n), dates


def rows_of(panel, firm):
    """A firm's dated rows, by date and then by their place in the table."""
    rows = [r for r in range(len(panel)) if panel.firms[r] == firm >= 0]
    return sorted((r for r in rows if not np.isnat(panel.dates[r])), key=panel.dates.__getitem__)


@pytest.fixture(params=[0, 1, 8, 150])
def panel(request):
    return Panel(*drawn(request.param, request.param))


def test_searches_find_what_a_look_at_every_row_finds(panel):
    firms, dates = drawn(99, 200)
    firms[:3] = 7
    ends = panel.dates + np.random.default_rng(0).integers(0, 25, len(panel)) * DAY
    ends[::9] = "NaT"
    answers = zip(
        panel.as_of(firms, dates),
        panel.as_of(firms, dates, within=2),
        panel.as_of(firms, dates, until=ends),
        panel.after(firms, dates),
        panel.any_between(firms, dates, dates + 2 * DAY),
        strict=True,
    )
    for firm, date, answer in zip(firms, dates, answers, strict=True):
        begun = [r for r in rows_of(panel, firm) if panel.dates[r] <= date]
        to_come = [r for r in rows_of(panel, firm) if panel.dates[r] > date]
        assert answer == (
            [-1, *begun][-1],
            [-1, *(r for r in begun if date - panel.dates[r] <= 2 * DAY)][-1],
            [-1, *(r for r in begun if not ends[r] <= date)][-1],
            [*to_come, -1][0],
            any(panel.dates[r] <= date + 2 * DAY for r in to_come),
        )


@pytest.mark.parametrize("days", [None, 5])
def test_a_rows_past_is_its_firms_earlier_dates(panel, days):
    values = np.random.default_rng(1).integers(-9, 9, (len(panel), 2)).astype(float)
    values[::7, 0] = np.nan
    seen = panel if days is None else panel.within(days)
    sums, depths = seen.past_sum(values), seen.depth
    for row, date in enumerate(panel.dates):
        past = [r for r in rows_of(panel, panel.firms[row]) if panel.dates[r] < date]
        past = [r for r in past if days is None or date - panel.dates[r] <= days * DAY]
        assert depths[row] == len(past)
        assert_array_equal(sums[row], np.nansum(values[past], axis=0))


def test_neighbours_and_repeats(panel):
    previous, following = np.full((2, len(panel)), -1)
    for firm in range(7):
        rows = rows_of(panel, firm)
        previous[rows[1:]], following[rows[:-1]] = rows[:-1], rows[1:]
        assert_array_equal(
            panel.last_dates(np.array([firm])), take(panel.dates, np.r_[-1, rows][-1:].astype(int))
        )
    assert_array_equal(panel.previous, previous)
    assert_array_equal(panel.following, following)
    again, before = panel.repeats()
    assert sorted(again) == list(np.flatnonzero(panel.gaps == 0))
    assert_array_equal(before, previous[again])
    assert_array_equal(panel.keys[again], panel.keys[before])
    assert len(set(panel.keys[panel.placed])) == panel.placed.sum() - len(again)


def test_lags_allow_for_quarters_of_twelve_to_sixteen_weeks():
    ends = ["2020-02-01", "2020-05-23", "2020-08-15", "2020-11-07", "2021-01-30", "2021-08-14"]
    panel = Panel(np.zeros(6, int), pd.Series(pd.to_datetime(ends)))
    sales = np.array([1.0, 2, 4, 8, 16, 32])
    assert list(panel.lag(12)) == [-1, -1, -1, -1, 0, 2]
    assert list(panel.lag(-3)) == [1, 2, 3, 4, -1, -1]
    assert_array_equal(panel.trailing_sum(sales), [np.nan, np.nan, np.nan, 15, 30, np.nan])
    assert panel.usual_gap == 3
    assert list(panel.where(sales != 1).lag(12)) == [-1, -1, -1, -1, -1, 2]


def test_one_firms_large_values_leave_no_trace_in_anothers_sums():
    panel = Panel(np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1], "datetime64[D]"))
    assert panel.past_sum(np.array([1e30, 1e30, 0.1, 0.2]))[3] == 0.1


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns", "h", "D"])
def test_a_time_belongs_to_its_day_in_any_unit(unit):
    times = ["1969-12-31T23", "1969-12-31T00", "NaT", "1970-01-01T00", "2021-03-04T17"]
    stamps = np.array(times, f"datetime64[{unit}]")
    days = np.array([time[:10] for time in times], "datetime64[D]")
    assert_array_equal(as_days(stamps), days)
    assert_array_equal(as_days(pd.Series(stamps)[::-2]), days[::-2])


def test_keys_sort_the_placed_rows_by_firm_and_date(panel):
    pairs = list(zip(panel.firms[panel.placed], panel.dates[panel.placed], strict=True))
    assert panel.keys[panel.placed].tolist() == list(map(sorted(set(pairs)).index, pairs))
    assert (panel.keys[~panel.placed] == -1).all()
