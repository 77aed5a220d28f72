import shlex
import sys

import pytest

from creditrs.cli import main
from creditrs.cli.flags import with_flags
from creditrs.errors import setting

RATE = main.commands["rate"]


@pytest.mark.skipif(sys.platform == "win32", reason="splits words as a POSIX shell does")
@pytest.mark.parametrize(
    ("name", "value", "parsed"),
    [
        ("firm", "Ticker Symbol", None),
        ("firm", 'it\'s `odd` $HOME "x" \\', None),
        ("firm", "-code", None),
        ("day_first", False, None),
        ("day_first", True, None),
        ("quick", True, None),
        ("keep", ["a b", "c"], ("a b", "c")),
        ("scale", ["A 1", "B"], None),
        ("rename", {"old name": "new", "a=b": "c"}, None),
        ("monotonic", {"Debt/Equity (%)": -1, "free": 0, "X12": "Debt/EBITDA"}, None),
        ("random_state", 7, None),
    ],
)
def test_advice_works_when_pasted(name, value, parsed):
    words = shlex.split(with_flags(setting(name, value), RATE))
    with RATE.make_context("rate", [__file__, *words]) as context:
        assert context.params[name] == (parsed or value)


def test_a_setting_without_a_value_is_its_flag_and_others_stay():
    text = "Pass `n_jobs`, `day_first`, `lag=0`, `monotonic=None` or `firm=x y`."
    assert with_flags(text, RATE) == (
        "Pass --jobs, --day-first or --month-first, --lag 0, --no-signs or `firm=x y`."
    )


def test_a_key_that_has_no_flag_is_spelt_for_a_spec():
    advice = with_flags(setting("rating_date", "Tag"), RATE)
    assert advice == 'rating_date = "Tag" under [ratings] of a --spec file'
