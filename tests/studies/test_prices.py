import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import creditrs
from creditrs import datasets
from creditrs.cli import main
from creditrs.credit.ratios import find_ratio, is_share_signal
from creditrs.credit.ratios.market import SHARE_SIGNALS
from creditrs.data.spec.steps import load_table

ROLES = {"firm": "firm", "date": "date"}
QUICK = ROLES | {"quick": True, "n_jobs": 1}
PANEL = datasets.make_rating_panel(60, 20)[["firm", "date", "rating", "de_ratio", "npm"]]
PRICES = datasets.make_prices(PANEL, listed_share=0.7)
LISTED = PANEL["firm"].isin(PRICES["firm"])
PRICED = load_table(PANEL, prices=PRICES, **ROLES).table.frame


@pytest.fixture(scope="module")
def rated():
    return creditrs.rating_study(PANEL[::3], "rating", panel={"prices": PRICES}, **QUICK)


@pytest.fixture(scope="module")
def watched():
    history = PANEL[PANEL["rating"] != PANEL.groupby("firm")["rating"].shift()]
    return creditrs.change_study(
        history[["firm", "date", "rating"]], panel={"prices": PRICES}, quick=True, n_jobs=1
    )


def scores(model, rows, prices):
    # Only a firm's latest row has advice.
    return creditrs.score_table(model, rows, prices=prices).drop(columns="to_change")


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("Equity Volatility", "volatility_1y"),
        ("VOLATILITY_90D", "volatility_3m"),
        ("Stock return 12m (%)", "share_return"),
        ("Max Drawdown", "drawdown_1y"),
        ("12m return", "share_return"),
        ("1-Year Total Return (%)", "share_return"),
        ("ret_36m", "share_return_3y"),
        ("Annual return", None),
        ("DtD", "distance_to_default"),
        ("ROA volatility", None),
        ("Earnings volatility", None),
        ("Return on equity", None),
    ],
)
def test_own_columns_are_recognised(header, name):
    assert is_share_signal(header) == (name is not None)
    assert name is None or find_ratio(header).name == name


@pytest.mark.parametrize("sign", [1, -1])
def test_a_deeper_drawdown_is_worse_however_it_is_written(sign):
    rows = PRICED[["de_ratio"]].assign(**{"Max Drawdown": sign * PRICED["drawdown_1y"]})
    model = creditrs.RatingModel(random_state=0).fit(rows[::4], PRICED["rating"][::4])
    assert model.signs_["Max Drawdown"] == -sign


def test_prices_do_not_stand_in_for_a_drawdown_of_unknown_sign():
    rows = PANEL.assign(**{"Max Drawdown": -PRICED["drawdown_1y"]})[::7]
    model = creditrs.rating_study(rows, "rating", **QUICK).model
    assert "never worse" in model.spec_.columns.evidence["use.Max Drawdown"]
    with pytest.raises(creditrs.InputError, match="may have the other sign"):
        scores(model, PANEL, PRICES)
    assert_frame_equal(scores(model, rows, PRICES), scores(model, rows, None))


def test_a_study_says_which_firms_have_prices(rated):
    assert rated.data.inputs == ["de_ratio", "npm", *SHARE_SIGNALS]
    assert {rated.model.signs_[name] for name in SHARE_SIGNALS} == {-1, 1}
    priced = rated.listed.set_index("code")["priced_rows"] > 0
    assert set(priced.index[priced]) == set(PRICES["firm"])
    assert any(f"{priced.sum()} of the 60 firms" in note for note in rated.notes)


def test_later_prices_and_other_firms_change_no_score(rated):
    whole, rng = scores(rated.model, PANEL, PRICES), np.random.default_rng(0)
    for label in rng.choice(PANEL.index[LISTED], 3):
        firm, day = PANEL.loc[label, ["firm", "date"]]
        rows, prices = (t[(t["firm"] == firm) & (t["date"] <= day)] for t in (PANEL, PRICES))
        assert_frame_equal(scores(rated.model, rows, prices).loc[[label]], whole.loc[[label]])
    assert (scores(rated.model, PANEL, None)["pd"] != whole["pd"])[LISTED].mean() > 0.5


def test_a_row_of_a_period_sees_prices_until_it_is_public():
    ratios, ratings = PANEL.drop(columns="rating"), PANEL[["firm", "date", "rating"]]
    joined = load_table(ratios, ratings=ratings, prices=PRICES, **ROLES).table.frame
    later = ratios.assign(date=ratios["date"] + pd.offsets.MonthEnd(3)).loc[joined.index]
    expected = load_table(later, prices=PRICES, **ROLES).table.frame
    assert_frame_equal(joined[SHARE_SIGNALS], expected[SHARE_SIGNALS])


MODELS = {
    "rating": (lambda: creditrs.RatingModel("firm", "date", random_state=0), PANEL["rating"]),
    "distress": (
        lambda: creditrs.DistressModel("firm", "date", random_state=0, quick=True),
        PANEL["rating"].str.match("BB[+-]?$|B[+-]?$|C"),
    ),
    "change": (lambda: creditrs.ChangeModel("firm", "date", "rating", 0, n_estimators=20), None),
}


@pytest.mark.parametrize("kind", MODELS)
def test_unlisted_firms_are_graded_as_by_a_model_without_prices(kind, tmp_path):
    build, target = MODELS[kind]
    frame = PRICED if target is None else PRICED.drop(columns="rating")
    blank = frame.assign(**dict.fromkeys(SHARE_SIGNALS, np.nan))
    build().fit(frame, target).save(tmp_path / "model")
    model, plain = creditrs.load(tmp_path / "model"), build().fit(blank, target)
    chances, without = model.predict_proba(frame), plain.predict_proba(blank)
    assert_array_equal(model.predict_proba(blank)[~LISTED], chances[~LISTED])
    # The two fits deal the firms into other folds.
    assert np.abs(chances - without)[~LISTED].mean() < np.abs(chances - without)[LISTED].mean() / 2

    parts = model.explain(frame)
    total = model.decision_function(frame) if kind == "distress" else model.expected_class(frame)
    assert_allclose(parts.sum(axis=1), total, atol=1e-8)
    assert not parts.loc[~LISTED, SHARE_SIGNALS].any(axis=None)
    assert parts.loc[LISTED, SHARE_SIGNALS].any(axis=None)


def test_a_lack_of_prices_is_no_gap(rated):
    rows = rated.model.read_rows(PRICED[~LISTED].dropna(subset=["de_ratio", "npm"]))
    chances = rated.model.probabilities(rows)
    assert_allclose(rated.model.notch_chances(rows, chances), rated.model.split_classes(chances))
    scored = scores(rated.model, PANEL.loc[rows.index], None)
    assert scored["notch"].notna().all()
    assert not scored["outside_why"].str.contains("missing").any()


def test_only_a_listed_firms_memo_shows_the_market(rated, tmp_path):
    def memo(firm):
        creditrs.write_memos(rated.model, PANEL, tmp_path / "memo.html", prices=PRICES, only=[firm])
        return (tmp_path / "memo.html").read_text(encoding="utf-8")

    firm, day = PANEL[LISTED].iloc[-1][["firm", "date"]]
    price = PRICES[(PRICES["firm"] == firm) & (PRICES["date"] <= day)]["adj_close"].iloc[-1]
    alone = scores(rated.model, PANEL[PANEL["firm"] == firm], None)["notch"].iloc[-1]
    listed, unlisted = memo(firm), memo(PANEL["firm"][~LISTED].iloc[0])
    assert f">{price:,.2f}<" in listed
    assert re.search(rf"alone would (also )?give {re.escape(alone)}\.", listed)
    assert "The market" not in unlisted
    assert "Share volatility" not in unlisted


def test_the_distance_to_default_of_a_worked_case():
    firm = PRICES["firm"].iloc[0]
    amounts = {"total_assets": 900.0, "revenue": 700.0, "market_value": 500.0}
    statements = pd.DataFrame(
        {"firm": firm, "period_end": pd.to_datetime(["2017-12-29", "2018-12-28"])}
    ).assign(**amounts, short_term_debt=[100.0, 0], long_term_debt=[300.0, 0])
    row, free = (r for _, r in creditrs.derive_ratios(statements, prices=PRICES).iterrows())
    price = PRICES[PRICES["firm"] == firm].set_index("date")["adj_close"]
    equity = 500 * price[: row["public_date"]].iloc[-1] / price["2017-12-29"]
    s, debt = row["volatility_1y"], 100 + 300 / 2
    v = (equity * s + debt * (0.05 + 0.25 * s)) / (equity + debt)
    expected = (np.log((equity + debt) / debt) + row["share_return"] - v**2 / 2) / v
    assert row["distance_to_default"] == pytest.approx(expected)
    assert free["distance_to_default"] == 50

    # CRSP counts shares in thousands, and these statements are in millions.
    shares = 500e3 / price["2017-12-29"]
    crsp = price.rename("PRC").reset_index().assign(firm=firm, SHROUT=shares)
    from_crsp = creditrs.derive_ratios(
        statements.drop(columns="market_value"), prices=crsp, unit=1e6
    )
    assert from_crsp["distance_to_default"].iloc[0] == pytest.approx(expected)


def test_a_watch_runs_from_ratings_and_prices_alone(watched):
    later = watched.metrics.query("split == 'later_dates' and metric == 'downgrade_auc'")
    aucs = later.set_index("model")["value"]
    assert min(aucs["recommended"], aucs["share-return"]) > aucs["migration"] + 0.03
    assert len(watched.watchlist) == 60
    assert set(watched.watchlist["price_date"].dropna()) == {PRICES["date"].max()}
    assert "Share, 1 year" in watched.to_html()
    assert watched.watchlist["reason_1"].str.startswith("Share").any()
    assert watched.notes[0].startswith("Share prices give signals")


def test_the_watchlist_is_as_of_the_latest_price():
    firm = PANEL["firm"][LISTED & (PANEL["date"] == PANEL["date"].max())].iloc[0]
    weeks = (PRICES["date"] - PANEL["date"].max()).dt.days.clip(0) / 7 * (PRICES["firm"] == firm)
    crashed = PRICES.assign(adj_close=PRICES["adj_close"] * 0.9**weeks)
    calm, after = (
        creditrs.change_study(PANEL, "rating", panel={"prices": prices}, **QUICK)
        for prices in (PRICES, crashed)
    )
    assert_frame_equal(calm.predictions, after.predictions)
    before, now = (study.watchlist.set_index("firm")["p_downgrade"] for study in (calm, after))
    assert now[firm] > before[firm] + 0.02
    assert_allclose(now[before.index].drop(firm), before.drop(firm))


def test_the_commands_take_prices(rated, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PANEL.to_csv("rows.csv", index=False)
    (tmp_path / "prices").mkdir()
    for firm, own in list(PRICES.groupby("firm"))[:4]:
        own.drop(columns="firm").to_csv(f"prices/{firm}.csv", index=False)
    rated.model.save("model.creditrs")
    commands = [
        "predict model.creditrs rows.csv --out scores.csv",
        "validate rows.csv --model model.creditrs --outcome rating",
    ]
    for command in commands:
        result = CliRunner().invoke(main, [*command.split(), "--prices", "prices"])
        assert "4 of the 60 firms" in " ".join(result.output.split()), result.output
