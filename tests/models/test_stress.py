import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from creditrs import InputError, RatingModel, derive_ratios, score_table
from creditrs.credit.shocks import ITEM_SIGNS
from creditrs.models.scoring.assessment import assess
from creditrs.models.scoring.notes import stress_summary
from saved_models.make import fitted, panel
from small_models import ROLES, statement_model, statements


def awkward_firms():
    """New firms, among them losses, negative equity, no debt and missing items."""
    new = statements()[1].reset_index(drop=True)
    kind = pd.factorize(new["firm"])[0] % 5
    earnings = ["ebitda", "pretax_income", "net_income", "operating_cash_flow"]
    new.loc[kind == 1, earnings] = new[earnings].sub(2 * new["ebitda"].abs(), axis=0)
    new.loc[kind == 2, "total_liabilities"] = 1.1 * new["total_assets"]
    new.loc[kind == 2, "equity"] = -0.1 * new["total_assets"]
    new.loc[kind == 3, new.filter(regex="debt|interest").columns] = 0.0
    new.loc[kind == 4, ["cost_of_sales", "interest", "depreciation"]] = np.nan
    return new


ITEMS = ["ebitda", "interest", "revenue", "debt", "cash", "equity", "net_income"]


@pytest.mark.parametrize("kind", ["signed", "unsigned", "distress"])
@settings(max_examples=5)
@given(sizes=st.dictionaries(st.sampled_from(ITEMS), st.floats(0.01, 1), min_size=1, max_size=3))
def test_no_firm_gains_from_an_adverse_shock(kind, sizes):
    shocks = {item: -ITEM_SIGNS[item] * size for item, size in sizes.items()}
    scores = score_table(statement_model(kind), awkward_firms(), 0, shocks)
    for name in (
        ["p_distressed", "predicted"] if kind == "distress" else ["notch", "expected_notch", "pd"]
    ):
        before, after = (scores[column] for column in (name, f"stressed_{name}"))
        assert (after >= (before - 1e-12 if before.dtype == float else before)).all()


def test_a_shock_reaches_the_ratios_as_one_made_by_hand_does():
    model, new = statement_model(), statements()[1]
    by_hand, lost = new.copy(), 0.3 * new["ebitda"].abs()
    paid = np.minimum(lost, new["cash"])
    earnings = ["ebitda", "pretax_income", "net_income", "operating_cash_flow"]
    for items, change in (
        ([*earnings, "equity", "retained_earnings"], -lost),
        (["cash", "current_assets", "total_assets"], -paid),
        (["short_term_debt", "current_liabilities", "total_liabilities"], lost - paid),
    ):
        by_hand[items] = by_hand[items].add(change, axis=0)
    stressed = assess(model, new, {"ebitda": "-30%"})
    assert_allclose(
        stressed.shocked_rows.values, assess(model, by_hand).rows.values, rtol=1e-9, atol=1e-9
    )
    results = stressed.results
    assert (results["stressed_expected_notch"] - results["expected_notch"]).mean() > 0.3
    assert results["pd"].equals(score_table(model, new, 0)["pd"])

    migration = stressed.migration().set_index("from")
    assert migration.pop("firms").sum() == migration.to_numpy().sum() == new["firm"].nunique()
    stayed = sum(migration.loc[grade].get(grade, 0) for grade in migration.index)
    moved = new["firm"].nunique() - stayed
    assert moved > 0 and stress_summary(stressed).startswith(f"The shocks move {moved} of")


def test_a_helpful_shock_helps():
    scores = score_table(statement_model(), statements()[1], 0, {"debt": -0.5})
    assert scores["stressed_pd"].mean() < 0.9 * scores["pd"].mean()


def test_items_are_shocked_beside_ratios_that_the_user_derived():
    rated, new = (derive_ratios(table, **ROLES) for table in statements())
    inputs = rated[[*ROLES.values(), "debt_ebitda", "intcov_ratio"]]
    model = RatingModel(**ROLES, n_estimators=4).fit(inputs, statements()[0]["rating"].to_numpy())
    stressed = assess(model, new, {"ebitda": -0.5})
    # These firms need not borrow what they lose.
    profitable = new["ebitda"].between(0, 2 * new["cash"]).to_numpy()
    leverage = stressed.shocked_rows.values[profitable, 0]
    assert_allclose(leverage, 2 * new["debt_ebitda"][profitable])


@pytest.mark.parametrize("kind", ["rating", "forest-rating", "change"])
def test_on_a_model_of_ratios_a_shock_names_one(kind):
    model, frame = fitted(kind), panel()
    signs = fitted("rating").signs_
    ratio = next(iter(signs))
    scores = score_table(model, frame, 0, {ratio.upper(): -0.5 * signs[ratio]})
    risk = "p_downgrade" if kind == "change" else "pd"
    rise = scores[f"stressed_{risk}"] - scores[risk]
    assert rise.min() > -1e-12
    assert rise.max() > 0
    with pytest.raises(InputError, match="needs a table of statements"):
        score_table(model, frame, shocks={"ebitda": -0.2})


def test_notes_say_where_a_shock_does_less_than_it_seems():
    new = awkward_firms()
    lacking = new.groupby("firm").tail(1)["interest"].isna().sum()
    scores = score_table(statement_model(), new, 0, {"interest": 0.3, "cost_of_sales": 0.1})
    notes = " ".join(scores.attrs["notes"])
    assert (
        f"leaves out interest where it is missing: {lacking} of {new['firm'].nunique()} firms"
        in notes
    )
    assert "A shock to cost of sales moves its own ratios" in notes


def test_an_item_is_shocked_under_any_of_its_names():
    model, new = statement_model(), statements()[1]
    typed = assess(model, new, {"Revenue": -0.1, "Total Debt": 0.2, "EBITDA": -0.1, "lt_debt": 0})
    assert typed.item_shocks == {"revenue": -0.1, "debt": 0.2, "ebitda": -0.1}
