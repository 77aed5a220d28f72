from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from creditrs import InputError, parse_ratings
from creditrs.credit.scales import NOTCHES, is_short_term, read_ratings


def reading(text, scale=None):
    return tuple(parse_ratings([text], scale).astype(object).fillna("").iloc[0])


def test_sample_strings():
    sample = pd.read_csv(Path(__file__).parent / "samples/rating_strings.csv", na_filter=False)
    parsed = parse_ratings(sample["text"]).astype(object).fillna("")
    assert parsed.to_numpy().tolist() == sample[["rating", "status", "watch"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("BB+/Watch Neg/B", ("BB+", "rated", "negative")),
        ("A+ /*-", ("A+", "rated", "negative")),
        ("BBB RWP", ("BBB", "rated", "positive")),
        ("Ba2 RUR-Down", ("BB", "rated", "negative")),
        ("A (high) UR-Dev.", ("A+", "rated", "developing")),
        ("BBB (Negative)", ("BBB", "rated", "")),
        ("Baa", ("BBB", "rated", "")),
        ("AL", ("A-", "rated", "")),
        ("CC (low)", ("CC", "rated", "")),
        ("B-/RR4", ("B-", "rated", "")),
        ("Caa2-PD", ("CCC", "rated", "")),
        ("\uff21\uff21\uff0b", ("AA+", "rated", "")),
        ("Caa2-PD/LD", ("D", "default", "")),
        ("SD/--/SD", ("D", "default", "")),
        ("D(sf)", ("D", "default", "")),
        ("prelim BBB+", ("BBB+", "rated", "")),
        ("Ba1 (LGD3)", ("BB+", "rated", "")),
        ("B1 (LGD4, 55%)", ("B+", "rated", "")),
        ("Moody's: Baa1", ("BBB+", "rated", "")),
        ("CRISIL AA+/Stable/CRISIL A1+", ("AA+", "rated", "")),
        ("[ICRA]BB (Stable)", ("BB", "rated", "")),
        ("CARE D", ("D", "default", "")),
        ("CARE A1", ("", "unreadable", "")),
        ("Discontinued-Repaid", ("", "withdrawn", "")),
        ("Suspended", ("", "withdrawn", "")),
        ("NR/NR", ("", "not rated", "")),
        ("N.M.", ("", "not rated", "")),
        ("#N/A N/A", ("", "not rated", "")),
        (None, ("", "not rated", "")),
        *[
            (text, ("", "unreadable", ""))
            for text in ("CC+", "AAAA", "F2", "A-2", "R-1 (low)", "twAA", "AA(mex)", "BBB/BB+", 7)
        ],
    ],
)
def test_forms(text, expected):
    assert reading(text) == expected


def test_keeps_argument_and_index_and_orders_grades():
    values = pd.Series([" baa1", "AAA", np.nan], index=[7, 7, 3])
    before = values.copy()
    parsed = parse_ratings(values)
    pd.testing.assert_series_equal(values, before)
    assert parsed.index.equals(values.index)
    assert parsed["rating"].min() == "AAA"


@pytest.mark.parametrize("wrap", [list, tuple, iter, np.array, pd.Categorical, pl.Series, pd.Index])
def test_containers(wrap):
    assert parse_ratings(wrap(["Aa1", "B"]))["rating"].tolist() == ["AA+", "B"]


@pytest.mark.parametrize(
    "text",
    ["A-2 *-", "F1+u", "(P)P-2", "Prime-1", "R-1 (middle)", "CRISIL A1+", "mxA-1+", "F2(EXP)"],
)
def test_short_term_symbols_with_marks(text):
    assert is_short_term(text)
    assert not any(map(is_short_term, ["A-", "A1", "B", "BBB/A-2", "A- *-"]))


def test_one_national_scale_is_read_and_never_mixed():
    def notches(*values):
        return parse_ratings(values)["rating"].astype(object).fillna("?").tolist()

    assert notches("brAA", "A1.br", "BBB(bra)", "mxAA", "D") == ["AA", "A+", "BBB", "?", "D"]
    assert notches("CRISIL AA", "IND A", "BBB") == ["?", "?", "BBB"]


def test_no_values():
    assert parse_ratings([]).shape == (0, 3)


def test_own_scale():
    parsed = parse_ratings([10, "2", 1.0, "NR", 11, "BBB"], scale=[10, 2, 1])
    assert parsed["rating"].cat.codes.tolist() == [0, 1, 2, -1, -1, -1]
    assert parsed["status"].tolist()[3:] == ["not rated", "unreadable", "unreadable"]
    assert reading(" pass", ["Pass", "Watch", "D"]) == ("Pass", "rated", "")
    assert reading("D", ["Pass", "Watch", "D"]) == ("D", "default", "")


def test_ordered_categorical_is_its_own_scale():
    values = pd.Categorical(["weak", "strong"], ["strong", "weak"], ordered=True)
    assert parse_ratings(values)["rating"].cat.codes.tolist() == [1, 0]


@pytest.mark.parametrize("scale", ["ABC", [1], [1, 1.0]])
def test_bad_scale(scale):
    with pytest.raises(InputError, match="two or more different grades"):
        parse_ratings([1], scale)


def test_refuses_past_a_twentieth():
    assert len(read_ratings(pd.Series(["A"] * 19 + ["A-1"]))) == 20
    with pytest.raises(InputError, match=r"2 of 20 .*'A-1'.*`scale`"):
        read_ratings(pd.Series(["A"] * 18 + ["A-1"] * 2))


PIECES = [*NOTCHES, "Baa", "(P)", "*", "/", "(", ")", "high", "u", "Watch", "Neg", "NR", "1", " "]


@settings(max_examples=300)
@given(
    st.lists(
        st.one_of(
            st.text(), st.lists(st.sampled_from(PIECES)).map("".join), st.floats(), st.binary(),
            st.integers(), st.none(), st.dates(),
        )
    )
)  # fmt: skip
def test_fuzz(values):
    parsed = parse_ratings(values)
    assert len(parsed) == len(values)
    assert parsed["rating"].notna().equals(parsed["status"].isin(["rated", "default"]))
    assert (parsed["rating"] == "D").equals(parsed["status"] == "default")
    assert parse_ratings(parsed["rating"])["rating"].equals(parsed["rating"])


@given(
    st.sampled_from(["", "(P)", " "]),
    st.sampled_from(NOTCHES),
    st.sampled_from(["", "u", "pi", "(sf)", " (EXP)", "/Stable", "/Negative/A-2", " (hyb)"]),
    st.sampled_from(["", " *-", "*+", " *"]),
)
def test_marks_never_move_the_notch(prefix, notch, suffix, watch):
    assert reading(prefix + notch + suffix + watch)[0] == notch
