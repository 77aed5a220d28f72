import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from creditrs import ChangeModel, InputError, rating_changes
from creditrs.datasets import make_rating_panel
from creditrs.models.base import fit_together
from creditrs.models.change.baselines import (
    ForestChangeModel,
    MigrationModel,
    NoChangeModel,
    SVMChangeModel,
)
from creditrs.models.change.signals import GAPS

ROLES = ("firm", "date", "rating")
KINDS = [ChangeModel, ForestChangeModel, SVMChangeModel, MigrationModel, NoChangeModel]
RATIOS = ["debt_at", "de_ratio", "debt_ebitda", "intcov", "cash_debt", "npm", "opmad", "roa", "bm"]


def simulate(firms, quarters, seed=0):
    return make_rating_panel(firms, quarters, seed)[[*ROLES, "sector", *RATIOS]]


@pytest.fixture(scope="module")
def panel():
    """Two agencies, of which the second is always two grades harsher and rates on the same days."""
    first = simulate(24, 16).assign(agency="S&P")
    harsher = first.rating.replace({"A": "BBB+", "BBB": "BB+", "BB": "B+", "BBB-": "BB"})
    return pd.concat([first, first.assign(agency="Fitch", rating=harsher)], ignore_index=True)


@pytest.fixture(scope="module", params=KINDS)
def model(request, panel):
    return request.param(*ROLES, random_state=0, n_estimators=20).fit(panel)


def history(*rows, agency="Rating Agency"):
    table = pd.DataFrame(rows, columns=["date", "rating", agency]).assign(firm="x")
    return rating_changes(table, *ROLES)["change"].astype(object).fillna("?").tolist()


def test_changes_match_a_plain_look_ahead():
    table = simulate(12, 14).sample(frac=1, random_state=0)
    notch = rating_changes(table, *ROLES)["next_rating"].cat.categories.get_loc
    for row, found in zip(table.itertuples(), rating_changes(table, *ROLES, 6).change, strict=True):
        own, then = table[table.firm == row.firm], row.date + pd.offsets.MonthEnd(6)
        step = notch(own[own.date <= then].sort_values("date").rating.iloc[-1]) - notch(row.rating)
        if own.date.max() < then:
            assert pd.isna(found)
        else:
            assert found == ["none", "downgrade", "upgrade"][np.sign(step)]


@pytest.mark.parametrize("header", ["Rating Agency", "agency_code", "source"])
def test_another_agency_is_no_change(header):
    rows = [
        ("2010-01-15", "A", "S&P"),
        ("2010-06-15", "Ba1", "Moody's"),
        ("2011-02-15", "A", "Standard & Poor's"),
        ("2011-06-30", "Baa3", "Moody's"),
    ]
    assert history(*rows, agency=header) == ["none", "upgrade", "?", "?"]


def test_defaults_withdrawals_and_conflicts():
    start = ("2010-01-15", "B", "S&P")
    cured = [start, ("2010-03-01", "D", "S&P"), ("2010-09-01", "B", "S&P")]
    assert history(*cured, ("2012-01-01", "B", "S&P"))[0] == "downgrade"
    # The table ends within the horizon, where a firm that survived would have no label either.
    assert history(*cured)[0] == "?"
    assert history(start, ("2010-09-01", "NR", "S&P"), ("2012-01-01", "B", "S&P"))[0] == "?"
    torn = [("2010-09-01", "B", "S&P"), ("2010-09-01", "BB", "S&P"), ("2012-01-01", "B", "S&P")]
    assert history(start, *torn) == history(start, *torn[::-1]) == ["none", "?", "?", "?"]


def test_rating_signals_follow_one_agency(panel):
    rows = pd.DataFrame(
        {
            "date": ["2018-01-01", "2018-04-01", "2018-07-01", "2019-07-01"],
            "rating": ["A", "BB", "A-", "A-"],
            "agency": ["S&P", "Fitch", "S&P", "S&P"],
        }
    ).assign(**panel.iloc[0].drop(["date", "rating", "agency"]))
    model = ChangeModel(*ROLES, n_estimators=2).fit(panel)
    signals = model.scorer_.features
    raw = (signals(model.read_rows(rows), np.arange(4)) * signals.sizes + signals.means)[:, GAPS:]
    assert_allclose(raw[:, 1], [0, 0, 1, np.exp(-1)], atol=1e-12)
    assert_allclose(raw[:, 2], 0, atol=1e-12)
    assert_allclose(np.sinh(raw[:, 6]), [0, -6, 5, 5], atol=1e-12)
    assert_allclose(np.expm1(raw[:, 8]), [0, 0, 0.5, np.std([0, 1, 1])], atol=1e-12)
    assert_allclose(np.expm1(raw[:, 9]), [0, 0, 1, 2], atol=1e-12)


def test_explanations_add_up(model, panel):
    rows = panel.iloc[::9].copy()
    rows.iloc[:3, rows.columns.get_loc("rating")] = ["AAA", "D", "NR"]
    chances, parts = model.predict_proba(rows), model.explain(rows)
    assert_allclose(chances.sum(axis=1), 1)
    assert chances[0, 2] == chances[1, 0] == 0
    assert list(parts) == ["base", "rating", "sector", *RATIOS, "agency"]
    assert_allclose(parts.sum(axis=1), model.expected_class(rows), atol=1e-10)
    assert model.predict(rows).cat.categories.tolist() == ["downgrade", "none", "upgrade"]


def test_only_the_firms_earlier_rows_count(model, panel):
    twins = pd.concat([panel, panel.iloc[::7].assign(rating="B", npm=9.0)], ignore_index=True)
    chances = model.predict_proba(twins)
    shuffled = twins.sample(frac=1, random_state=0)
    assert_array_equal(model.predict_proba(shuffled), chances[shuffled.index])
    for at in (5, 8, len(twins) - 3):
        row = twins.loc[at]
        past = twins[((twins.firm == row.firm) & (twins.date < row.date)) | (twins.index == at)]
        assert_array_equal(model.predict_proba(past)[past.index == at][0], chances[at])


def test_training_order_does_not_matter(model, panel):
    refitted = clone(model).fit(panel.sample(frac=1, random_state=1))
    assert_array_equal(refitted.predict_proba(panel), model.predict_proba(panel))


def test_sharing_work_changes_no_answer(model, panel):
    team = [ForestChangeModel(*ROLES, random_state=0, n_estimators=2), clone(model)]
    fit_together(team, panel)
    rows, wanted = model.read_rows(panel), np.array([400, 7, 3])
    expected = model.predict_proba(panel)[wanted]
    assert_array_equal(team[1].probabilities(rows, wanted), expected)
    assert_array_equal(model.probabilities(rows, wanted), expected)


@pytest.fixture(scope="module")
def contrary():
    """A panel with gaps, in which margins go against their sign, and a model of it."""
    table, rng = simulate(30, 16), np.random.default_rng(0)
    table[RATIOS] = table[RATIOS].mask(rng.random((len(table), len(RATIOS))) < 0.15)
    table = table.assign(npm=-table.npm, opmad=-table.opmad, roe=table.roa * 3)
    return table, ChangeModel(*ROLES, random_state=0, n_estimators=20).fit(table)


@pytest.mark.parametrize("quarter", [0, 5, 11])
def test_a_worse_signed_input_never_helps_its_own_row(contrary, quarter):
    (table, model), rng = contrary, np.random.default_rng(0)
    assert set(model.signs_) == {*RATIOS, "roe"} - {"bm"}
    before, rises = model.predict_proba(table), []
    is_worsened = (table.groupby("firm").cumcount() == quarter).to_numpy()
    for name, sign in model.signs_.items():
        step = table[name].abs() * rng.exponential(size=len(table))
        # Negative leverage is the worst already, and rising past 0 would be a recovery.
        step *= is_worsened & ((sign > 0) | (table[name] >= 0))
        after = model.predict_proba(table.assign(**{name: table[name] - sign * step}))
        moves = (after - before)[is_worsened]
        assert moves[:, 0].min() >= -1e-12
        assert moves[:, 2].max() <= 1e-12
        rises.append(moves[:, 0].max())
    assert max(rises) > 0.01


def test_a_fall_counts(contrary):
    table, model = contrary
    is_last = ~table["firm"].duplicated(keep="last")
    fallen = table.assign(
        intcov=table["intcov"].where(is_last, 50), roa=table["roa"].where(is_last, 0.3)
    )
    steady, after = (model.predict_proba(rows)[is_last, 0] for rows in (table, fallen))
    assert after.mean() > steady.mean() + 0.01


def test_a_strong_signal_is_not_drowned_by_weak_ones():
    rng = np.random.default_rng(0)

    def with_spread(table):
        change = rating_changes(table, *ROLES)["change"]
        noise = {f"x{j}": rng.normal(size=len(table)) for j in range(100)}
        spread = (change == "downgrade") * 1.5 + rng.normal(size=len(table))
        return pd.concat([table, pd.DataFrame(noise), spread.rename("spread")], axis=1), change

    (train, _), (test, change) = with_spread(simulate(100, 24)), with_spread(simulate(60, 24, 1))
    model = ChangeModel(*ROLES, random_state=0, n_estimators=20).fit(train)
    known = change.notna().to_numpy()
    alone, ours = (
        roc_auc_score(change[known] == "downgrade", score[known])
        for score in (test["spread"], model.predict_proba(test)[:, 0])
    )
    assert ours > alone - 0.01


def test_a_negative_denominator_is_the_worst_case(contrary):
    table, model = contrary
    loss, heavy, light = (
        model.predict_proba(table.assign(debt_ebitda=value))[:, 0] for value in (-1.5, 1e6, 0.01)
    )
    assert (loss >= heavy).all()
    assert loss.mean() > light.mean()


def test_without_signs_the_model_follows_the_data(contrary):
    table, _ = contrary
    model = ChangeModel(*ROLES, random_state=0, n_estimators=20, monotonic=None).fit(table)
    assert model.signs_ == {}
    worse = table.assign(npm=table.npm - 0.1, opmad=table.opmad - 0.1)
    assert model.predict_proba(worse)[:, 0].mean() < model.predict_proba(table)[:, 0].mean()


def test_downgrades_are_ranked_better_than_by_migration_and_noise_is_not():
    train, test = simulate(70, 24), simulate(120, 24, seed=1)
    actual = rating_changes(test, *ROLES)["change"].dropna()

    def auc(kind, changes=None, **options):
        fitted = kind(*ROLES, random_state=0, n_estimators=40, **options).fit(train, changes)
        return roc_auc_score(actual == "downgrade", fitted.predict_proba(test)[actual.index, 0])

    assert auc(ChangeModel, monotonic=None) > 0.7
    assert auc(ChangeModel) > max(0.68, auc(MigrationModel) + 0.1)
    shuffled = rating_changes(train, *ROLES)["change"].sample(frac=1, random_state=0)
    assert abs(auc(ChangeModel, shuffled) - 0.5) < 0.15


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("firms", [1, 5])
def test_few_firms_and_no_changes_give_probabilities(kind, firms):
    table = simulate(firms, 16)
    for rows in (table, table.assign(rating="BBB"), table[list(ROLES)]):
        chances = kind(*ROLES, n_estimators=5).fit(rows).predict_proba(rows)
        assert_allclose(chances.sum(axis=1), 1)


def test_an_internal_scale(panel):
    grades = panel.rating.str.count("B") + 1
    fitted = MigrationModel(*ROLES, scale=[1, 2, 3, 4]).fit(panel.assign(rating=grades))
    assert fitted.predict_proba(panel.assign(rating=4.0))[0, 0] == 0


def test_bad_input_is_named(panel):
    with pytest.raises(InputError, match="shorter horizon"):
        ChangeModel(*ROLES, horizon=120).fit(panel)
    with pytest.raises(InputError, match="not 'BB"):
        ChangeModel(*ROLES).fit(panel, ["BB"] * len(panel))
    with pytest.raises(InputError, match="no column 'grade'"):
        ChangeModel("firm", "date", "grade").fit(panel)
