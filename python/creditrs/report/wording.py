"""The report's names for splits, and its ways of writing numbers, dates and lists."""

import json
import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

SPLITS = {
    "new_firms": "unseen firms",
    "later_dates": "later dates",
    "new_firms_later_dates": "unseen firms at later dates",
    "random_rows": "a random split",
}
SPLIT_METHODS = {
    "new_firms": "Each firm is predicted by models trained on other firms.",
    "later_dates": "Trained on the past and tested on what followed.",
    "new_firms_later_dates": "Trained on the past of other firms.",
    "random_rows": "Rows held out at random, whatever their firm and date.",
}

RISKS = {
    "business": "business risk",
    "financial": "financial risk",
    "modifier": "modifiers",
    "other": "other inputs",
}
UNDEFINED = "n/a"


def percent(value: float) -> str:
    """Write a share in whole percent, never rounding to 0% or 100% what is not."""
    if 0 < value < 0.0005 or 0.9995 < value < 1:
        return "<0.1%" if value < 0.5 else ">99.9%"
    return _written(value, ".1%" if 0 < value < 0.095 or 0.99 < value < 1 else ".0%")


def fine_percent(value: float) -> str:
    """Write a share to a tenth of a percent."""
    return _written(value, ".1%")


def chance(value: float) -> str:
    """Write a probability in percent, to two or three digits however small it is."""
    if not value > 0:
        return _written(value, ".0%")
    # Rounded first, so that 0.0998% is 0.10%.
    leading_digit = math.floor(math.log10(float(f"{100 * value:.2g}")))
    decimals = min(max(1 - leading_digit, 1), 4)
    return _written(value, f".{decimals}%")


def fixed(value: float, digits: int = 2) -> str:
    """Write a number with a fixed count of decimals."""
    return _written(value, f"z.{digits}f")


def fine(value: float) -> str:
    """Write a number with three decimals."""
    return fixed(value, 3)


def signed(value: float) -> str:
    """Write a difference."""
    return _written(value, "+z.3f")


def whole(value: float) -> str:
    """Write a count."""
    return _written(value, ",.0f")


def short(value: float) -> str:
    """Write a value of any size in three digits or so."""
    for size, suffix in ((1e12, "tn"), (1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if 0.9995 * size <= abs(value) < 999.5 * size:
            return _written(value / size, ".3g") + suffix
    return _written(value, "z.3g")


def choice(value: float) -> str:
    """Write what a model chose, or nothing where it has no such choice."""
    return "" if math.isnan(value) else whole(value) if value >= 100 else short(value)


def p_value(value: float) -> str:
    """Write a p-value."""
    return "<0.001" if value < 0.001 else fine(value)


def p_is(value: float) -> str:
    """Write a p-value in a sentence, as in "p = 0.020" or "p < 0.001"."""
    return "p < 0.001" if value < 0.001 else f"p = {fine(value)}"


def day(value: Any) -> str:
    """Write a date so that day and month cannot be confused."""
    return "" if pd.isna(value) else f"{value.day} {value:%b %Y}"


def kept(flag: bool) -> str:
    """Write whether a scenario keeps an input."""
    return "kept" if flag else ""


def miss(steps: int) -> str:
    """Write how far a predicted grade lies below the actual one."""
    return f"{abs(steps)} too {'harsh' if steps > 0 else 'kind'}"


def setting(value: Any) -> str:
    """Write one of a study's settings."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def plural(noun: str) -> str:
    """Give the plural of a regular noun."""
    return noun + ("es" if noun.endswith(("s", "ch")) else "s")


def counted(count: int, noun: str) -> str:
    """Write "1 row" or "2,029 rows"."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def listed(items: Iterable[object], link: str = "and", most: int | None = None) -> str:
    """Write "a, b and c" or, with more than `most` items, "a, b and 7 more"."""
    words = [str(item) for item in items]
    if most is not None and len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return f" {link} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def sentence_case(text: str) -> str:
    """Capitalise the first letter and leave the rest."""
    return text[:1].upper() + text[1:]


def _written(value: float, form: str) -> str:
    return UNDEFINED if math.isnan(value) else format(value, form).replace("-", "\N{MINUS SIGN}")
