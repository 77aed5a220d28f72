import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from creditrs import _core
from reference import prices as plain

DAYS = pd.bdate_range("2015-01-01", "2019-06-30", unit="us")
COLUMNS = ("returns", "adjusted", "close", "traded", "shares")


def walk(seed=0, days=DAYS, firm=0):
    rng = np.random.default_rng(seed)
    spread = 0.012 * np.sqrt(len(DAYS) / len(days))
    close = 40 * np.exp(rng.normal(0, spread, len(days)).cumsum())
    traded = 1e6 * rng.lognormal(0, 0.2, len(days))
    return pd.DataFrame({"firm": firm, "date": days, "close": close, "traded": traded})


def read(quotes, days=DAYS[-1:], firms=0, threads=1):
    days = np.asarray(days, "M8[D]").astype(np.int64)
    signals, splits, conflicts = _core.price_signals(
        quotes["firm"].to_numpy(np.int32),
        np.ascontiguousarray(quotes["date"], "M8[us]").view(np.int64),
        [np.ascontiguousarray(quotes.get(name, []), float) for name in COLUMNS],
        np.broadcast_to(firms, len(days)).astype(np.int32),
        days,
        _core.Job(threads),
    )
    return signals[:, :8], splits, conflicts


def divided(quotes, row, ratio, column="close"):
    return quotes.assign(**{column: quotes[column] / np.where(quotes.index >= row, ratio, 1)})


@pytest.mark.parametrize("step", [1, 5, 21])
def test_signals_match_their_definitions(step):
    rng = np.random.default_rng(step)
    # The series start late, have gaps, and stop early.
    series = [walk(firm, DAYS[firm * 150 :: step], firm) for firm in range(4)]
    series = [each.sample(frac=0.9, random_state=0).sort_index() for each in series]
    series[1] = series[1][~series[1]["date"].between("2017-01-01", "2017-09-01")]
    series[2] = series[2][series[2]["date"] < "2018-09-01"]
    firms, days = rng.integers(0, 4, 150), pd.DatetimeIndex(rng.choice(DAYS, 150))
    quotes = pd.concat(series).sample(frac=1, random_state=0).rename(columns={"close": "adjusted"})
    indexed = [each.set_index("date") for each in series]
    expected = [
        plain.signals(indexed[firm]["close"], indexed[firm]["traded"], day)
        for firm, day in zip(firms, days, strict=True)
    ]
    assert 0.3 < np.isfinite(expected).mean() < 0.9
    assert_allclose(read(quotes, days, firms, threads=2)[0], expected, rtol=1e-9, atol=1e-12)


def test_returns_give_what_their_prices_give():
    quotes = walk()
    returns = quotes.assign(returns=quotes["close"].pct_change().fillna(0)).drop(columns="close")
    assert_allclose(read(returns)[0], read(quotes)[0])


def test_later_prices_and_other_firms_change_nothing():
    quotes = divided(walk(), 700, 2)
    quotes.loc[800, "close"] /= 100
    crowd = pd.concat([walk(1, firm=1), quotes, walk(2, firm=2)]).sample(frac=1, random_state=0)
    rows = [300, 699, 700, 701, 799, 800, 801, 1000]
    together = read(crowd, DAYS[rows], threads=2)[0]
    assert np.isfinite(together).all()
    for signals, row in zip(together, rows, strict=True):
        assert_array_equal(read(quotes[: row + 1], DAYS[[row]])[0][0], signals)


@pytest.mark.parametrize("ratio", [1.5, 2, 7, 0.1])
def test_a_split_is_no_crash(ratio):
    quotes = walk()
    split = divided(quotes, 1150, ratio)
    with_shares = divided(split.assign(shares=1e6), 1150, 1 / ratio, "shares")
    cases = {"trading": split, "shares": with_shares, "size": split.drop(columns="traded")}
    for evidence, case in cases.items():
        signals, splits, _ = read(case)
        assert splits == [(1150, pytest.approx(ratio), evidence)]
        assert_allclose(signals[:, :7], read(quotes)[0][:, :7], atol=1e-12)


def test_a_jump_on_the_first_day_of_trading_is_no_split():
    quotes = divided(walk(), 1, 0.5)
    quotes.loc[0, "traded"] = 0
    assert read(quotes)[1] == []


def test_a_fall_in_a_collapse_is_no_split():
    quotes = divided(divided(divided(walk(), 1140, 1.2), 1145, 1.25), 1150, 3)
    assert read(quotes)[1] == []


def test_a_crash_is_no_split():
    crash = divided(walk(), 1150, 2)
    busy = crash.assign(traded=crash["traded"].mask(crash.index == 1150, 6e6))
    no_new_shares = crash.drop(columns="traded").assign(shares=1e6)
    for case in (busy, no_new_shares, crash.rename(columns={"close": "adjusted"})):
        signals, splits, _ = read(case)
        assert splits == []
        assert signals[0, 5] > 0.45


@pytest.mark.parametrize("price", [0.0, -3.0, np.nan, np.inf, 0.4, 4000.0])
def test_a_price_that_is_none_or_a_misprint_is_passed_over(price):
    quotes = walk()
    faulty = quotes.assign(close=quotes["close"].mask(quotes.index == 1150, price))
    signals, splits, _ = read(faulty)
    assert_allclose(signals, read(quotes.drop(1150))[0])
    assert splits == []


def test_a_repeated_day_counts_once_and_a_contradiction_is_reported():
    quotes = walk()
    signals, _, conflicts = read(pd.concat([quotes, quotes[-90:]]))
    assert_array_equal(signals, read(quotes)[0])
    assert conflicts == []
    assert read(pd.concat([quotes, quotes[5:6].assign(close=1.0)]))[2] == [len(quotes)]


def test_a_price_that_is_carried_forward_goes_stale():
    quotes = walk()
    quotes.loc[1000:, "close"] = quotes["close"][1000]
    fresh, stale = read(quotes, DAYS[[1040, 1050]])[0]
    assert np.isfinite(fresh).all()
    assert np.isnan(stale).all()
