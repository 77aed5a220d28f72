import numpy as np
import pandas as pd
import pytest

from creditrs import InputError
from creditrs.credit.shocks import read_change, shock_items

FIRM = {
    "revenue": 1000, "cost_of_sales": 600, "ebitda": 200, "ebit": 150, "interest": 20,
    "pretax_income": 130, "net_income": 100, "operating_cash_flow": 160, "debt": 400,
    "short_term_debt": 100, "long_term_debt": 300, "current_liabilities": 250,
    "total_liabilities": 700, "equity": 500, "cash": 80, "current_assets": 400,
    "total_assets": 1200, "retained_earnings": 300,
}  # fmt: skip
AFTER_INTEREST = ["pretax_income", "net_income", "operating_cash_flow"]
EARNINGS = ["ebitda", "ebit", *AFTER_INTEREST]


def changes(shocks, **items):
    before = pd.DataFrame([FIRM | items], dtype=float)
    moved = (shock_items(before, shocks) - before).iloc[0].dropna()
    return moved[moved != 0].to_dict()


def paid(amount):
    """What a loss of `amount` takes from the balance sheet, where the cash is enough."""
    lines = ["cash", "current_assets", "total_assets", "equity", "retained_earnings"]
    return dict.fromkeys(lines, -amount)


def test_each_shock_carries_through():
    assert changes({"ebitda": -0.2}) == dict.fromkeys(EARNINGS, -40) | paid(40)
    interest = {"interest": 10} | dict.fromkeys(AFTER_INTEREST, -10) | paid(10)
    assert changes({"interest": 0.5}) == interest
    sales = {"revenue": -100, "cost_of_sales": -60}
    assert changes({"revenue": -0.1}) == sales | dict.fromkeys(EARNINGS, -40) | paid(40)
    borrowed = {"debt": 200, "short_term_debt": 50, "long_term_debt": 150, "equity": -210}
    owed = {"current_liabilities": 50, "total_liabilities": 200}
    assert changes({"debt": 0.5}) == interest | borrowed | owed
    assert changes({"cash": -0.5}) == paid(40)
    assert changes({"net_income": -0.5}) == {"net_income": -50}


def test_a_loss_beyond_the_cash_is_borrowed_short():
    moved = changes({"ebitda": -1})
    assert (moved["cash"], moved["short_term_debt"], moved["current_liabilities"]) == (
        -80,
        120,
        120,
    )
    assert moved["total_assets"] == moved["total_liabilities"] + moved["equity"] == -80
    assert changes({"ebitda": -1}, cash=np.nan)["debt"] == 200


def test_a_fall_deepens_a_loss_and_selling_less_never_helps():
    assert changes({"ebitda": -0.2}, ebitda=-50)["ebitda"] == -10
    assert "ebitda" not in changes({"revenue": -0.1}, cost_of_sales=1200)
    assert changes({"revenue": -0.1}, cost_of_sales=np.nan)["ebitda"] == -20


def test_shocks_compound_whatever_their_order():
    both = changes({"interest": 1, "debt": 0.5})
    assert both == changes({"debt": 0.5, "interest": 1})
    assert both["interest"] == 40


def test_sizes_are_read_and_slips_refused():
    assert [read_change("ebitda", x) for x in ("-20%", "+30 %", -0.2, "-150%")] == [
        -0.2,
        0.3,
        -0.2,
        -1.5,
    ]
    for name, slip in (("ebitda", -20), ("ebitda", "a lot"), ("ebitda", "nan%"), ("debt", "-120%")):
        with pytest.raises(InputError, match=name):
            read_change(name, slip)
    with pytest.raises(InputError, match="give no capex"):
        changes({"capex": 0.1})
