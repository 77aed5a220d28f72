"""Each ratio of one firm's second year, worked by hand from its published definition."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from creditrs import derive_ratios
from creditrs.credit.ratios import RATIOS

TWO_YEARS = {
    "gvkey": ["1", "1"], "datadate": ["2020-12-31", "2021-12-31"],
    "at": [800, 1000], "act": [300, 400], "che": [50, 70], "rect": [90, 130], "invt": [110, 150],
    "ppent": [350, 450], "lt": [500, 610], "lct": [180, 250], "ap": [60, 100], "dlc": [30, 40],
    "dltt": [220, 280], "seq": [290, 370], "ceq": [280, 355], "pstk": [10, 15], "mib": [10, 20],
    "txditc": [25, 35], "re": [120, 170], "prcc_f": [20, 30], "csho": [20, 20],
    "sale": [900, 1200], "cogs": [560, 730], "oibdp": [150, 210], "dp": [40, 50],
    "oiadp": [110, 160], "xint": [15, 21], "pi": [90, 135], "txt": [20, 33], "ib": [68, 99],
    "oancf": [100, 140], "capx": [55, 65], "dvc": [20, 27],
}  # fmt: skip
# Book equity is 305 and then 390. Invested capital is 520 and then 670. Debt is 250 and then 320.
WORKED = {
    "gpm": 470 / 1200, "npm": 99 / 1200, "opmad": 160 / 1200, "opmbd": 210 / 1200,
    "ptpm": 135 / 1200, "cfm": 149 / 1200,
    "roa": 210 / 900, "roe": 99 / 347.5, "roce": 160 / 602.5, "aftret_eq": 99 / 317.5,
    "aftret_equity": 99 / 330, "aftret_invcapx": 120 / 535, "pretret_noa": 160 / 535,
    "pretret_earnat": 160 / 750, "gprof": 0.47, "ni_at": 0.099, "ebit_at": 0.16,
    "ebit_noncash": 160 / 930,
    "at_turn": 1200 / 900, "inv_turn": 730 / 130, "pay_turn": 770 / 80, "rect_turn": 1200 / 110,
    "sale_equity": 1200 / 370, "sale_invcap": 1200 / 670, "sale_nwc": 8,
    "de_ratio": 610 / 370, "debt_assets": 0.61, "debt_at": 0.32, "debt_capital": 420 / 790,
    "debt_ebitda": 320 / 210, "capital_ratio": 280 / 650, "debt_invcap": 280 / 670,
    "totdebt_invcap": 320 / 670, "equity_invcap": 355 / 670, "dltt_be": 280 / 390,
    "lt_ppent": 610 / 450, "re_at": 0.17, "equity_at": 0.37, "lt_market": 610 / 600,
    "intcov": 120 / 21, "intcov_ratio": 160 / 21, "cash_debt": 140 / 610, "ocf_lct": 0.56,
    "profit_lct": 0.84, "fcf_ocf": 75 / 140, "ebitda_int": 10, "ocf_debt": 140 / 320,
    "fcf_debt": 75 / 320, "int_sale": 21 / 1200,
    "short_debt": 0.125, "curr_debt": 250 / 610, "lt_debt": 280 / 610, "int_debt": 21 / 250,
    "int_totdebt": 21 / 285,
    "cash_ratio": 0.28, "curr_ratio": 1.6, "quick_ratio": 1, "cash_lt": 70 / 610, "nwc_at": 0.15,
    "cash_conversion": 130 / 2 + 110 * 365 / 1200 - 80 / 2,
    "bm": 0.65, "ptb": 600 / 390, "ps": 0.5, "pcf": 600 / 140, "pe_exi": 600 / 99,
    "evm": 955 / 210, "dpr": 27 / 99, "divyield": 0.045,
    "efftax": 33 / 135, "accrual": 41 / 900, "invt_act": 0.375, "rect_act": 0.325,
    "revenue_growth": 1 / 3, "asset_growth": 0.25,
    "altman_z": 6.56 * 0.15 + 3.26 * 0.17 + 6.72 * 0.16 + 1.05 * 370 / 610,
    "zmijewski": -4.336 - 4.513 * 0.099 + 5.679 * 0.61 + 0.004 * 1.6,
    "total_assets": 1000, "revenue": 1200, "market_value": 600,
}  # fmt: skip


@cache
def derived():
    return derive_ratios(pd.DataFrame(TWO_YEARS))


@pytest.mark.parametrize("name", [name for name, ratio in RATIOS.items() if ratio.formula])
def test_worked_value(name):
    assert derived()[name].iloc[1] == pytest.approx(WORKED[name])


def test_a_first_year_uses_its_closing_balances_and_has_no_growth():
    first = derived().iloc[0]
    assert first["roa"] == 150 / 800
    assert np.isnan(first["revenue_growth"])
    after_a_gap = derive_ratios(
        pd.DataFrame(TWO_YEARS | {"datadate": ["2019-12-31", "2021-12-31"]})
    )
    assert after_a_gap["roa"].iloc[1] == 0.21


def test_a_loss_on_negative_equity_is_no_return():
    broke = TWO_YEARS | {"seq": [-90, -200], "ceq": [-100, -215], "ib": [-50, -110]}
    both = pd.concat([pd.DataFrame(TWO_YEARS), pd.DataFrame(broke).assign(gvkey="2")])
    last = derive_ratios(both).iloc[-1]
    assert last[["roe", "aftret_eq", "aftret_equity", "sale_equity"]].isna().all()
    assert last["de_ratio"] == 610 / -200
