import pandas as pd
import pytest

from creditrs.credit.agencies import agency_column, agency_name


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Standard & Poor's Ratings Services", "S&P"),
        ("SPR", "S&P"),
        ("Moody's Investors Service", "Moody's"),
        ("穆迪", "Moody's"),
        ("S&P 500", "s p 500"),
        ("Health Care", "health care"),
    ],
)
def test_names(text, name):
    assert agency_name(text) == name


@pytest.mark.parametrize(
    ("header", "values", "found"),
    [
        ("Source", ["S&P", "Moody's"], True),
        ("x", ["Fitch Ratings", "Fitch Ratings"], True),
        ("来源", ["中诚信国际", "联合资信", "远东", "远东", "远东"], True),
        ("rating_type", ["MR", "MR"], True),
        ("Ratingagentur", ["Creditreform", "Euler"], True),
        ("rating_type", ["Long term", "Short term"], False),
        ("Country", ["FR", "FR", "DE"], False),
        ("Agency rating", ["BBB", "Baa1"], False),
        ("Agency debt", [0.5, 0.25], False),
        ("Company", ["Moody's Corp", "Ford", "Apple"], False),
    ],
)
def test_the_column_is_found_by_header_or_values(header, values, found):
    assert agency_column(pd.DataFrame({header: values})) == (header if found else None)
