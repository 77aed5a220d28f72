import pytest

from creditrs.credit.categories import WRDS, categorize


def test_wrds_names_in_any_case_and_labels():
    for category, ratios in WRDS.items():
        headers = [*ratios, *map(str.upper, ratios), *ratios.values()]
        assert set(categorize(headers).values()) == {category}


@pytest.mark.parametrize(
    ("header", "category"),
    [
        ("netProfitMargin", "margin"),
        ("EBIT/Total Assets", "return"),
        ("daysOfSalesOutstanding", "efficiency"),
        ("TOT_DEBT_TO_TOT_EQY", "leverage"),
        ("Net Debt / EBITDA", "leverage"),
        ("FFO/Debt", "coverage"),
        ("Short-term debt to total debt", "debt profile"),
        ("CUR_RATIO", "liquidity"),
        ("P/E", "valuation"),
        ("资产负债率", "leverage"),
        ("유동비율", "liquidity"),
        ("Sales growth", "other"),
        ("Attr1", "other"),
    ],
)
def test_plain_names(header, category):
    assert categorize([header]) == {header: category}


def test_mapping_and_long_names():
    found = categorize(["roa", "F010101A"], {"roa": "mine"}, {"F010101A": "流动比率"})
    assert found == {"roa": "mine", "F010101A": "liquidity"}
