"""Signs, and the credit sense that `RatingModel` owes to them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from creditrs import InputError, RatingModel
from creditrs.credit.scales import NOTCHES
from creditrs.datasets import make_rating_panel
from creditrs.models.features.schema import Schema
from creditrs.models.features.signs import Signs
from creditrs.models.rating import model as rating_model

SIGNED = {
    "debt_at": -1,
    "de_ratio": -1,
    "debt_ebitda": -1,
    "npm": 1,
    "roe": 1,
    "quick_ratio": 1,
}
FREE = ["at_turn", "bm"]
NAN, INF = np.nan, np.inf


def rewrite(columns, monotonic="auto", fill=False):
    """Fit signs to the columns, and return them by name with the rewritten table."""
    frame = pd.DataFrame(columns, dtype=float)
    schema = Schema.fit(frame, np.arange(len(frame)))
    signs = Signs.fit(monotonic, schema, schema.values(frame))
    values = schema.values(frame)
    table = pd.DataFrame(signs(values, values if fill else None), columns=frame.columns)
    return signs.by_name(schema), table


def test_a_dict_adjusts_the_automatic_signs_and_none_has_none():
    columns = {"Debt/EBITDA": [1, 2, -3], "Quick Ratio": [1, 2, 3], "x": [1, 2, 3]}
    assert rewrite(columns)[0] == {"Debt/EBITDA": -1, "Quick Ratio": 1}
    signs, table = rewrite(columns, {"debt/ebitda": 0, "x": -1})
    assert signs == {"Quick Ratio": 1, "x": -1}
    assert table["Debt/EBITDA"].tolist() == [1, 2, -3]
    assert rewrite(columns, None)[0] == {}


def test_a_banks_leverage_ratio_is_not_taken_for_debt():
    columns = {"Leverage Ratio": [4, 5, 6], "CET1 Ratio": [11, 12, 13]}
    assert rewrite(columns)[0] == {"CET1 Ratio": 1}
    assert rewrite(columns, {"Leverage Ratio": 1})[0] == {"Leverage Ratio": 1, "CET1 Ratio": 1}


def test_a_column_can_be_named_as_a_known_ratio():
    signs, table = rewrite({"X7": [1, 2, -3]}, {"X7": "Debt/EBITDA"})
    assert signs == {"X7": -1}
    assert table["X7"].tolist() == [1, 2, INF]


@pytest.mark.parametrize(
    ("monotonic", "message"),
    [("yes", "'auto', None"), ({"x": 2}, "gives 2 for 'x'"), ({"y": 1}, "'y'")],
)
def test_a_wrong_sign_is_named(monotonic, message):
    with pytest.raises(InputError, match=message):
        rewrite({"x": [1, 2]}, monotonic)


def test_a_negative_denominator_is_worst_unless_the_column_was_centred():
    _, table = rewrite({"de_ratio": [1, 9, 0, -13, NAN], "debt_ebitda": [-2, -1, -0.5, 1, 2]})
    assert_array_equal(table["de_ratio"], [1, 9, 0, INF, NAN])
    assert_array_equal(table["debt_ebitda"], [-2, -1, -0.5, 1, 2])


def test_negative_net_debt_is_read_by_the_sign_of_earnings():
    net_debt = {"Net Debt/EBITDA": [1, 2, 3, 4, -1, -1, -1]}
    margins = {"EBITDA Margin": [1, 1, 1, 1, 0.2, -0.2, NAN]}
    assert_array_equal(rewrite(net_debt | margins)[1].iloc[4:, 0], [-1, INF, NAN])
    assert rewrite(net_debt)[1].iloc[4:, 0].isna().all()


def test_net_cash_of_a_firm_without_debt_is_no_negative_denominator():
    columns = {"Net Debt/EBITDA": [1, 2, 3, -1, -1], "Debt/EBITDA": [2, 3, 4, 0, -2]}
    assert_array_equal(rewrite(columns)[1].iloc[3:, 0], [-1, INF])


def test_plain_leverage_is_read_as_net_debt_is_unless_it_was_centred():
    margins = {"EBITDA Margin": [1, 1, 1, 1, -0.2]}
    assert rewrite({"Leverage": [1, 2, 3, 4, -1]} | margins)[1].iloc[4, 0] == INF
    assert rewrite({"Leverage": [1, 2, 3, -1, -1]} | margins)[1].iloc[4, 0] == -1


def test_net_debt_keeps_its_reading_where_most_firms_have_net_cash():
    columns = {"Net Debt/EBITDA": [1, -2, -3, -1], "EBITDA Margin": [1, 1, 1, -0.2]}
    assert_array_equal(rewrite(columns)[1].iloc[:, 0], [1, -2, -3, INF])


@pytest.mark.parametrize("unit", [1, 100])
@pytest.mark.parametrize("gearing", ["Debt/Equity", "Equity Multiplier", "Debt Ratio"])
def test_return_on_equity_earns_nothing_from_debt_or_from_a_loss_on_negative_equity(gearing, unit):
    equity, income = np.array([80, 50, 40, 20, 50, -10]), np.array([5, 5, 5, 5, -5, -5])
    ratios = {
        "Debt/Equity": (100 - equity) / equity,
        "Equity Multiplier": 100 / equity,
        "Debt Ratio": 1 - equity / 100,
    }
    signs, table = rewrite({"ROE": income / equity, gearing: unit * ratios[gearing]})
    assert signs["ROE"] == 1
    assert_allclose(table["ROE"], [0.05, 0.05, 0.05, 0.05, -0.1, -INF])


def test_two_faced_ratios_that_cannot_be_cleared_of_leverage_earn_nothing():
    signs, table = rewrite({"roe": [-1, 1, 9], "sale_equity": [1, 2, 3], "npm": [1, 2, 3]})
    assert signs == {"npm": 1}
    assert not table[["roe", "sale_equity"]].to_numpy().any()
    assert rewrite({"roe": [-1, 1, 9]})[1]["roe"].tolist() == [-1, 0, 0]
    assert rewrite({"roe": [-1, 1, 9]}, {"roe": 0})[1]["roe"].tolist() == [-1, 1, 9]


def test_a_gap_is_estimated_from_the_closest_input_and_leans_to_the_bad_side():
    rng = np.random.default_rng(0)
    margin, cash, price = rng.normal(5, 1, (3, 2000))
    columns = {"npm": margin, "opmad": margin + rng.normal(0, 0.1, 2000), "cash_ratio": cash}
    frame = pd.DataFrame(columns | {"market_value": price, "x": cash})
    frame.iloc[:2] = [[NAN, 4, NAN, NAN, NAN], [NAN, 6, NAN, NAN, NAN]]
    table = rewrite(frame, fill=True)[1][:2]
    # No estimate passes the median. Nothing goes with cash, and a market value is no secret.
    assert table.to_numpy() == pytest.approx(
        np.array([[3.8, 4, 3, 5, 5], [5, 6, 3, 5, 5]]), abs=0.15
    )


def test_a_cover_of_nothing_is_the_worst_however_negative():
    table = rewrite({"intcov_ratio": [1, 2, 3, 4, 5, 0, -1, -9]})[1]
    assert table["intcov_ratio"].tolist() == [1, 2, 3, 4, 5, *[-np.inf] * 3]


@pytest.fixture(scope="module", params=[1, 6], ids=["one row a firm", "with history"])
def contrary(request):
    """A model of ratings that go against its signs, and reward gaps, with every part awake."""
    quarters = request.param
    rng = np.random.default_rng(quarters)
    frame = make_rating_panel(300 // quarters, quarters)[["firm", "date", "sector", *SIGNED, *FREE]]
    frame.loc[rng.random(len(frame)) < 0.1, ["de_ratio", "debt_ebitda"]] *= -1
    ranks = frame[[*SIGNED, *FREE]].rank(pct=True).fillna(0.5)
    for name in ranks:
        frame[name] = frame[name].mask(rng.random(len(frame)) < 0.15)
    risk = np.sin(7 * ranks.debt_at) + 2 * ranks.debt_at * (frame.sector == "Energy")
    risk += ranks.quick_ratio + ranks.de_ratio + ranks.debt_ebitda - ranks.roe
    risk -= 2 * ranks.npm * ranks.at_turn + frame.npm.isna() + frame.bm.isna()
    ratings = np.take(NOTCHES, (16 * risk.rank(pct=True)).astype(int))
    with pytest.MonkeyPatch.context() as patch:
        count = len(rating_model.SMOOTH_NAMES) + 1
        patch.setattr(rating_model, "blend_shares", lambda *_: np.full(count, 1 / count))
        patch.setattr(rating_model.BlendSearch, "mostly_free", True)
        model = RatingModel("firm", "date", "bands", random_state=0, n_estimators=24)
        model.fit(frame, ratings)
    model.check_units = False
    return model, frame, ratings


def or_better(model, frame):
    return model.predict_proba(frame).cumsum(axis=1)


@pytest.mark.parametrize("name", SIGNED)
def test_worsening_a_signed_input_improves_no_row(contrary, name):
    model, frame, _ = contrary
    scorer = model.scorer_
    assert model.signs_ == SIGNED
    curves, _kernel, _forest = scorer.parts
    assert (curves.terms.gates >= 0).any()
    assert scorer.features.pairs.directions(scorer.features.input_signs).any()

    grid = [0, *frame[name].abs().quantile(np.linspace(0, 1, 9)), 1e200, INF]
    if SIGNED[name] > 0:
        grid = [*grid[::-1], -0.01, -5, -INF]
    elif name != "debt_at":
        grid.append(-1.5)
    # Sweeping only some rows changes the history of the others, and what fills their gaps.
    some = np.random.default_rng(0).random(len(frame)) < 0.4
    tables = (frame.assign(**{name: frame[name].mask(some, value)}) for value in grid)
    steps = np.diff([or_better(model, table) for table in tables], axis=0)
    assert steps.max() < 1e-12
    assert steps.min() < -1e-3 or name == "quick_ratio"


def test_without_signs_the_same_ratings_reward_less_liquidity(contrary):
    _, frame, ratings = contrary
    model = RatingModel("firm", "date", "bands", None, 0, n_estimators=8).fit(frame, ratings)
    halved = frame.assign(quick_ratio=frame.quick_ratio / 2)
    assert model.signs_ == {}
    assert (or_better(model, halved) - or_better(model, frame)).max() > 0.01


@pytest.mark.parametrize("name", [*SIGNED, *FREE])
def test_a_gap_is_never_better_than_the_last_known_value(contrary, name):
    model, frame, _ = contrary
    # An input that is known also serves to estimate the others, so those have no gaps here.
    frame = frame.fillna(frame[[*SIGNED, *FREE]].median())
    blank = frame[name].mask(np.random.default_rng(0).random(len(frame)) < 0.4)
    median = model.scorer_.features.signs.neutral[model.inputs_.index(name)]
    assert 0.4 < (frame[name].dropna() < median).mean() + 0.05 < 0.75
    # Without one, a free input counts as its median, and a signed one is estimated.
    neutral = blank.groupby(frame.firm).ffill()
    neutral = neutral.fillna(median) if name in FREE else neutral
    with_gaps, filled = (or_better(model, frame.assign(**{name: x})) for x in (blank, neutral))
    assert (with_gaps - filled).max() < 1e-12
    if model.inputs_.index(name) in model.scorer_.features.signs.weakness.columns:
        gains = (with_gaps - or_better(model, frame)).max(axis=1)[blank.isna()] > 0.01
        assert gains.mean() < 0.1


def test_an_unknown_sector_lies_among_the_known_ones(contrary):
    model, frame, _ = contrary
    unknown, *known = (
        model.expected_class(frame.assign(sector=sector)).mean()
        for sector in (None, "Energy", "Airlines")
    )
    assert min(known) < unknown < max(known)


def test_the_parts_of_a_signed_model_add_up(contrary):
    model, frame, _ = contrary
    assert_allclose(model.explain(frame).sum(axis=1), model.expected_class(frame), atol=1e-10)


def test_a_signed_ratio_may_matter_in_one_sector_alone():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"debt_at": rng.random(600), "sector": rng.choice(["a", "b"], 600)})
    risk = np.where(frame.sector == "a", frame.debt_at, 0.5) + 0.1 * rng.random(600)
    model = RatingModel(classes="notches", random_state=0, n_estimators=8)
    model.fit(frame, np.take(NOTCHES, (14 * risk).astype(int)))
    cases = pd.DataFrame({"debt_at": [0.1, 0.9] * 2, "sector": [*"aabb"]})
    in_a, in_b = np.diff(model.expected_class(cases))[::2]
    assert in_a > 9 and 0 <= in_b < 2


def test_a_signed_ratio_still_combines_with_a_free_one():
    rng = np.random.default_rng(0)
    cost = np.exp(rng.normal(size=900))
    cushion = rng.uniform(0, 0.02, 900)
    frame = pd.DataFrame({"npm": cost + cushion, "x": cost})
    notches = (16 - 800 * cushion).astype(int)
    model = RatingModel(classes="notches", random_state=0, n_estimators=8)
    model.fit(frame[:300], np.take(NOTCHES, notches[:300]))
    assert np.abs(model.predict(frame[300:]).cat.codes - notches[300:]).mean() < 1
