import numpy as np
import pytest

from creditrs import InputError
from creditrs.credit.formulas import BOUND, Program, names_in, parse, quoted
from creditrs.runtime import thread_limit

NAN = np.nan


def evaluate(formula):
    program = Program(np.array([-1, 0, 1, -1]))
    program.add_column("a", np.array([2.0, 4.0, -8.0, NAN]))
    program.add_column("b c", np.array([1.0, 0.0, NAN, 5.0]))
    return program.run(["x"])[0] if program.define("x", formula) else None


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("-a + 2 * 3 ^ 2", [16, 14, 26, NAN]),
        ("a / 'b c'", [2, NAN, NAN, NAN]),
        ("[b c] + `b c`", [2, 0, NAN, 10]),
        ("abs(a)", [2, 4, 8, NAN]),
        ("log(a) + sqrt(a)", [np.log(2) + 2**0.5, np.log(4) + 2, NAN, NAN]),
        ("a ^ 0", [1, 1, 1, NAN]),
        ("9 ^ 9 ^ 9 ^ 9", [NAN] * 4),
        ("exp(a)", np.exp([2, 4, -8, NAN])),
        ("round(a / 8)", [0, 1, -1, NAN]),
        ("nil('b c')", [NAN, 0, NAN, NAN]),
        ("missing(a, 'b c', absent) + missing(a)", [1, 1, 2, 3]),
        ("bounded(a, 'b c')", [2, BOUND, NAN, NAN]),
        ("bounded(-a, -1 * 'b c')", [2, -BOUND, NAN, NAN]),
        ("bounded(a, 1e-9)", [BOUND, BOUND, -BOUND, NAN]),
        ("bounded(0, 'b c')", [0, 0, NAN, 0]),
        ("positive(a)", [2, 4, NAN, NAN]),
        ("min(a, 3, 'b c')", [1, 0, NAN, NAN]),
        ("max('b c', a)", [2, 4, NAN, NAN]),
        ("first(absent, a, 'b c')", [2, 4, -8, 5]),
        ("total(a, 'b c', absent)", [3, 4, -8, 5]),
        ("optional(a) + optional(absent)", [2, 4, -8, 0]),
        ("previous(a + 1)", [NAN, 3, 5, NAN]),
        ("previous(previous(a))", [NAN, NAN, 2, NAN]),
        ("average(a)", [2, 3, -2, NAN]),
    ],
)
def test_worked_formulas(formula, expected):
    np.testing.assert_allclose(evaluate(formula), expected)


@pytest.mark.parametrize("name", ["a b", "it's `x`", "[x] `y` ^2", 7])
def test_any_name_can_be_quoted(name):
    assert names_in(f"1 + {quoted(name)}") == [str(name)]


def test_a_formula_on_an_absent_name_is_not_allowed():
    assert evaluate("a + absent") is None
    assert names_in("max(debt, 'Net cash') / debt") == ["debt", "Net cash"]


@pytest.mark.parametrize(
    "formula",
    [
        *("__import__('os').getcwd()", "a.real", "open('x')", "lambda: 1", "a if a else 1"),
        *(
            "a < 1",
            "a % 2",
            "abs(a, a)",
            "bounded(a)",
            "missing()",
            "min(*a)",
            "abs(x=a)",
            "True",
            "1j",
            "",
            "a +",
            "(a := 1)",
        ),
        *("(" * 240 + "a" + ")" * 240, "a+" * 300 + "a", "1" * 400, "f'{a}'", "a; a"),
    ],
    ids=lambda formula: formula[:20],
)
def test_anything_but_arithmetic_is_refused(formula):
    with pytest.raises(InputError, match="formula"):
        parse(formula)


@pytest.mark.parametrize("threads", [1, 3])
def test_blocks_agree_with_numpy(threads):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 40_001))
    before = rng.integers(-1, len(a), len(a))
    program = Program(before)
    program.add_column("a", a)
    program.add_column("b", b)
    program.define("x", "(a - previous(b)) / b")
    with thread_limit(threads):
        found = program.run(["x", "a"])
    np.testing.assert_array_equal(found, [(a - np.append(b, NAN)[before]) / b, a])
