"""Parameters that estimators, models and studies share, and their checks."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from creditrs.errors import InputError

# The ways to select features: by permutation importance, by the null test, by either, or by both.
SCENARIOS = ("permutation", "null", "union", "intersection")


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    """Refuse a value that is not one of `choices`."""
    if np.ndim(value) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}.")


def check_count(name: str, value: Any, least: int = 1) -> int:
    """Return `value` if it is a whole number from `least` up."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def draw_seed(random_state: Any) -> int:
    """Settle on the one number that reproduces a fit. An integer is its own seed."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int((random_state or np.random).randint(2**31))
    if not isinstance(random_state, Integral) or not 0 <= int(random_state) < 2**32:
        raise InputError(
            f"The seed (random_state) must be a whole number from 0 to {2**32 - 1}, "
            f"not {random_state!r}."
        )
    return int(random_state)
