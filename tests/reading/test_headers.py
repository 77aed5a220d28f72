import pytest

from creditrs import InputError
from creditrs.reading.headers import match_columns, named_column


def test_columns_match_across_spelling_but_not_across_units():
    columns = ["NPM (%)", "Current_Ratio", "roa", "ROA", "Debt", "DEBT", "sales ($)"]
    names = ["npm", "current ratio", "roa", "debt", "Sales $"]
    assert match_columns(columns, names) == {
        "roa": "roa", "current ratio": "Current_Ratio", "Sales $": "sales ($)",
    }  # fmt: skip


def test_a_column_serves_one_name():
    found = match_columns(["a", "b"], ["a", "A", "c"], same=lambda column, name: True)
    assert found == {"a": "a", "A": "b"}


def test_a_user_may_leave_out_the_unit():
    assert named_column(["npm (%)"], "NPM", "to drop") == "npm (%)"
    assert named_column(["npm (%)", "npm"], "NPM", "to drop") == "npm"
    with pytest.raises(InputError, match=r"Did you mean 'npm \(%\)'"):
        named_column(["npm (%)"], "npmm", "to drop")
