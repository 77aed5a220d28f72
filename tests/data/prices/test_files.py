"""Every layout of one set of made-up prices gives the same signals."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from creditrs import InputError, infer_spec
from creditrs.credit.ratios.market import SHARE_SIGNALS
from creditrs.data.spec.steps import load_table
from creditrs.reading import limits
from reference import prices as plain

DAYS = pd.bdate_range("2018-01-01", "2019-12-31", unit="us", name="Date")
STEPS = np.random.default_rng(0).normal(0, 0.012, (len(DAYS), 2))
CLOSE = pd.DataFrame(50 * np.exp(STEPS.cumsum(axis=0)), DAYS, ["ALD", "BRK-B"])
VOLUME = 1000
ROWS = pd.DataFrame(
    {
        "ticker": ["ALD", "BRK.B", "PRIV"],
        "permno": [10001, 10002, 10003],
        "date": pd.to_datetime(["2019-06-14", "2019-12-31", "2019-12-31"]),
    }
)
LONG = CLOSE.melt(ignore_index=False, var_name="Ticker", value_name="Close").reset_index()
LONG["Volume"] = VOLUME
IS_SPLIT = (LONG["Ticker"] == "ALD") & (LONG["Date"] >= "2019-03-01")
UNADJUSTED = LONG.assign(Close=LONG["Close"] / (1 + IS_SPLIT), Volume=VOLUME * (1 + IS_SPLIT))


def signals(prices, rows=ROWS, **options):
    return load_table(rows, prices=prices, **options).table.frame[SHARE_SIGNALS].to_numpy()


def expected(close=CLOSE):
    pairs = zip(close, ROWS["date"], strict=False)
    listed = [plain.signals(close[name], close[name] * VOLUME, day) for name, day in pairs]
    return np.array([*listed, np.full(8, np.nan)])


def crsp():
    by_firm = LONG.groupby("Ticker")["Close"]
    return pd.DataFrame(
        {
            "PERMNO": 10001 + (LONG["Ticker"] != "ALD"),
            "date": LONG["Date"].dt.strftime("%Y%m%d"),
            "PRC": UNADJUSTED["Close"] * np.where(LONG.index % 7, 1, -1),
            "VOL": UNADJUSTED["Volume"],
            "RET": by_firm.pct_change().astype(object).fillna("C"),
        }
    )


def two_headers():
    return pd.concat(
        {"Close": CLOSE, "Volume": CLOSE * 0 + VOLUME}, axis=1, names=["Price", "Ticker"]
    )


LAYOUTS = {
    "long": lambda: LONG,
    "newest first": lambda: LONG[::-1],
    "repeated days": lambda: pd.concat([LONG, LONG[::5]]),
    "unadjusted": lambda: UNADJUSTED,
    "Yahoo": lambda: UNADJUSTED.assign(**{"Adj Close": LONG["Close"] * 0.9}),
    "CRSP": crsp,
    "Stooq": lambda: (
        LONG.assign(Ticker=LONG["Ticker"] + ".US", OPENINT=0)
        .rename(columns={"Volume": "VOL"})
        .rename(columns=lambda name: f"<{name.upper()}>")
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_long_tables(layout, tmp_path):
    LAYOUTS[layout]().to_csv(tmp_path / "prices.csv", index=False)
    assert_allclose(signals(tmp_path / "prices.csv"), expected(), atol=1e-9)


@pytest.mark.parametrize("swapped", [False, True])
def test_two_rows_of_headers(swapped, tmp_path):
    frame = two_headers().swaplevel(axis=1) if swapped else two_headers()
    frame.to_csv(tmp_path / "prices.csv")
    frame.to_excel(tmp_path / "prices.xlsx")
    frame.to_parquet(tmp_path / "prices.parquet")
    frame.reset_index().to_csv(tmp_path / "reset.csv", index=False)
    for source in (frame, frame.reset_index(), *tmp_path.iterdir()):
        assert_allclose(signals(source), expected(), atol=1e-9)


def test_a_wide_table_has_no_volumes():
    found = signals(CLOSE.rename_axis(None).assign(VOL=-3.0, CIK=4.0))
    assert_allclose(found[:, :-1], expected()[:, :-1], atol=1e-9)
    assert np.isnan(found[:, -1]).all()


def test_a_folder_of_one_file_a_ticker_in_two_layouts(tmp_path):
    first, second = (rows.drop(columns="Ticker") for _, rows in LONG.groupby("Ticker"))
    first.to_csv(tmp_path / "ALD (1).csv", index=False)
    second.set_axis(["Data", "Zamkniecie", "Wolumen"], axis=1).to_csv(
        tmp_path / "brk-b_us_d.csv", index=False
    )
    (tmp_path / "dead.us.txt").touch()
    assert_allclose(signals(tmp_path), expected(), atol=1e-9)


def test_csmar_months_by_their_returns():
    monthly = CLOSE.resample("ME").last()
    returns = monthly.pct_change().fillna(0).set_axis(["000001", "600000"], axis=1)
    table = returns.melt(ignore_index=False, var_name="Stkcd", value_name="Mretwd")
    table = table.assign(Trdmnt=table.index.strftime("%Y-%m")).reset_index(drop=True)
    rows = pd.DataFrame({"Symbol": ["000001.SZ", "600000", "600001"], "date": ROWS["date"]})
    assert_allclose(signals(table, rows)[:, :-1], expected(monthly)[:, :-1], atol=1e-9)


@pytest.mark.parametrize(
    ("start", "end"), [("MS", "ME"), ("BMS", "ME"), ("W-MON", "W-FRI"), ("W-SUN", "W-FRI")]
)
def test_a_period_dated_by_its_first_day_counts_from_its_last(start, end):
    early = CLOSE.resample(start, closed="left", label="left").last()
    rows = ROWS.assign(date=pd.Timestamp("2019-06-12"))
    assert_allclose(signals(early, rows), signals(CLOSE.resample(end).last(), rows))
    assert not np.allclose(
        signals(early, rows)[0, 3], signals(early, rows, dated_at_start=False)[0, 3]
    )


def test_a_quarter_dated_by_its_first_day_counts_from_its_last():
    rows = ROWS.assign(date=pd.Timestamp("2019-05-15"))
    early, late = (signals(CLOSE.resample(rule).last(), rows) for rule in ("QS", "QE"))
    assert_allclose(early, late)
    assert not np.isnan(early[0, 3])


def test_other_firms_daily_prices_hide_no_early_dates():
    monthly = CLOSE[["ALD"]].resample("MS").last()
    assert_allclose(signals(monthly.join(CLOSE["BRK-B"], how="outer"))[0], signals(monthly)[0])
    assert infer_spec(ROWS, prices=monthly).prices.dated_at_start


@pytest.mark.parametrize("today", ["2019-12-03", "2019-12-16"])
def test_yahoo_adds_the_day_of_the_download_to_its_months(today):
    monthly = CLOSE[:today].iloc[:-1].resample("MS").last()
    assert_allclose(signals(pd.concat([monthly, CLOSE.loc[[today]]]))[0], signals(monthly)[0])


@pytest.mark.parametrize("later", ["2020-06-30", "2091-01-04"])
def test_another_firms_later_price_leaves_the_latest_signals(later):
    def latest(prices):
        return load_table(ROWS, prices=prices).listing.latest()["share_return"]

    plain, longer = (
        latest(LONG),
        latest(pd.concat([LONG, LONG[-1:].assign(Date=pd.Timestamp(later))])),
    )
    assert longer.iloc[0] == plain.iloc[0]
    assert later < "2091" or longer.equals(plain)


def test_a_share_is_followed_through_a_change_of_ticker():
    prices = crsp().assign(TICKER=LONG["Ticker"].mask(LONG["Date"] < "2019", "OLD"))
    rows = ROWS.drop(columns="permno")
    assert_allclose(signals(prices, rows), expected(), atol=1e-9)
    # Two shares have held this ticker, so it cannot say which is meant.
    assert np.isnan(signals(prices, rows.replace("ALD", "OLD"))[0]).all()


def test_a_move_that_may_be_a_split_is_asked_about():
    prices = UNADJUSTED.drop(columns="Volume")
    assert "ALD on 2019-03-01 (2 for 1)" in infer_spec(ROWS, prices=prices).questions["adjusted"]
    assert_allclose(signals(prices, adjusted=False)[:, :-1], expected()[:, :-1], atol=1e-9)
    assert not infer_spec(ROWS.assign(date=pd.Timestamp("2019-02-28")), prices=prices).questions
    assert signals(prices, adjusted=True)[0, 5] > 0.45


def test_the_spec_reads_the_same_and_can_name_a_column(tmp_path):
    prices = LONG.rename(columns={"Close": "Kurs"})
    with pytest.raises(InputError, match="price_columns"):
        signals(prices)
    infer_spec(ROWS, prices=prices, price_columns={"Kurs": "price"}).write(tmp_path / "spec.toml")
    assert_allclose(signals(prices, spec=tmp_path / "spec.toml"), expected(), atol=1e-9)


@pytest.mark.parametrize(
    ("prices", "message"),
    [
        (
            pd.concat([LONG, LONG[5:6].assign(Close=1.0)]),
            "ALD has two different prices on 2018-01-08",
        ),
        (LONG.assign(Close=LONG["Close"].mask(LONG.index == 9, -2)), "'Close' has -2 in row 9"),
        (CLOSE.assign(ALD="about 3"), "'ALD' should hold numbers"),
        (crsp().assign(RET=-3.5), "not in percent"),
        (LONG.assign(Ticker=LONG["Ticker"] + "X"), "No firm has prices.*ALDX"),
        (LONG.drop(columns="Date"), "recognised as its dates"),
    ],
)
def test_faults_are_named(prices, message):
    with pytest.raises(InputError, match=message):
        signals(prices)


def test_a_gvkey_is_no_permno():
    with pytest.raises(InputError, match="No firm has prices"):
        signals(crsp(), ROWS.drop(columns="ticker").rename(columns={"permno": "gvkey"}))


def test_the_limit_on_rows_is_for_all_files(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", len(LONG) + 1)
    with pytest.raises(InputError, match="which is the limit"):
        signals([LONG, LONG])
