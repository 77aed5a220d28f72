"""Which values of a column mean distress: one of two, several statuses, or a threshold."""

import operator
import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from creditrs.data.outcome_words import asks_for_distress, means_distress, means_unknown, means_yes
from creditrs.errors import InputError, setting
from creditrs.reading.codes import code, fold, map_distinct
from creditrs.reading.numbers import as_numbers, is_number

# Where no word tells, the rarer value means distress only if its share is at most this.
_CLEAR_MINORITY = 0.4
# A column of numbers with more values than this is a measure, and no list of statuses.
_MAX_STATUSES = 12
_LISTED = 12
_THRESHOLD = re.compile(r"\s*(<=|>=|<|>|≤|≥)\s*(\S.*?)\s*")
_COMPARISONS = {
    "<": operator.lt, "<=": operator.le, "≤": operator.le,
    ">": operator.gt, ">=": operator.ge, "≥": operator.ge,
}  # fmt: skip
_TRUTH = {"true": "1", "false": "0"}


class Statuses(NamedTuple):
    """Each row's state, and how it was read.

    `distressed` and `known` are masks of the rows. `value` spells what means distress, and `note`
    says so to the user. `evidence` is None if the user said it.
    """

    distressed: pd.Series
    known: pd.Series
    value: str
    note: str
    evidence: str | None = None


def read_statuses(column: pd.Series, distressed: object, healthy: object) -> Statuses:
    """Divide a column's rows into the distressed, the healthy and the unknown, or refuse.

    `distressed` and `healthy` are what the user named: None, a value or several.
    """
    bad, good = as_values(distressed), as_values(healthy)
    keys = map_distinct(column, _key)
    values = _Values(column, keys)
    if any(_THRESHOLD.fullmatch(str(value)) and _key(value) not in values.shown for value in bad):
        return _by_threshold(column, bad, good)

    bad_keys, good_keys = values.find(bad, "distressed"), values.find(good, "healthy")
    if both := [key for key in bad_keys if key in good_keys]:
        raise InputError(f"{values.listed(both)} cannot be both `distressed` and `healthy`.")
    why = None
    if not bad and not good:
        bad_keys, good_keys, why = values.guess()
    elif not good and len(bad_keys) == len(values.shown):
        # Only the distressed are marked.
        note = f"{column.name} = {values.spelled(bad_keys)} means distress, and a blank health."
        return Statuses(keys.notna(), pd.Series(True, keys.index), values.spelled(bad_keys), note)
    elif not good:
        good_keys = values.the_rest(bad_keys, are_distress=False)
    elif not bad:
        bad_keys = values.the_rest(good_keys, are_distress=True)

    value = values.spelled(bad_keys)
    note = f"{column.name} = {value} means distress ({why or 'as given'}; see `distressed`)."
    if unknown := [key for key in values.shown if key not in bad_keys + good_keys]:
        note += f" Rows with {values.listed(unknown)} are left out, as their outcome is unknown."
    return Statuses(keys.isin(bad_keys), keys.isin(bad_keys + good_keys), value, note, why)


def as_values(given: Any) -> list[Any]:
    """Accept one value as well as several."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


class _Values:
    """The distinct values of a target, from the commonest, under keys that ignore spelling."""

    def __init__(self, column: pd.Series, keys: pd.Series) -> None:
        self.name = column.name
        self.counts = keys.value_counts()
        spellings = {_key(value): code(value) for value in column.dropna().unique()[::-1]}
        self.shown = {key: spellings[key] for key in self.counts.index}
        self.outcomes = [key for key, text in self.shown.items() if not means_unknown(text)]

    def spelled(self, keys: list[str]) -> str:
        return " or ".join(self.shown[key] for key in keys)

    def listed(self, keys: Iterable[str]) -> str:
        texts = [repr(self.shown[key]) for key in keys]
        return ", ".join(texts[:_LISTED]) + (", ..." if texts[_LISTED:] else "")

    def find(self, named: list[Any], option: str) -> list[str]:
        """Return the keys of the values that the user named. A file may be named by its path."""
        found = []
        for value in named:
            keys = [
                key for key in map(_key, (value, PurePath(str(value)).name)) if key in self.shown
            ]
            if not keys:
                raise InputError(
                    f"Column {self.name!r} has no value {value!r}. "
                    f"Give `{option}` one of {self.listed(self.shown)}."
                )
            found.append(keys[0])
        return list(dict.fromkeys(found))

    def guess(self) -> tuple[list[str], list[str], str]:
        """Tell which of two values means distress and which health, and say how that is known."""
        if len(self.outcomes) < 2:
            self._refuse_one_class()
        if len(self.outcomes) > 2:
            self._refuse_many()
        common, rare = self.outcomes
        answers = [means_yes(self.shown[key]) for key in (common, rare)]
        meanings = [means_distress(self.shown[key]) for key in (common, rare)]
        asked = asks_for_distress(self.name)
        if None not in answers and answers[0] != answers[1] and asked is not None:
            rare_is_distress, why = answers[1] == asked, "by the column's name"
        elif None in answers and meanings[0] != meanings[1]:
            rare_is_distress, why = meanings[1] is True or meanings[0] is False, "by its wording"
        elif self.counts[rare] <= _CLEAR_MINORITY * (self.counts[rare] + self.counts[common]):
            rare_is_distress, why = True, "the rarer value"
        else:
            choices = " or ".join(setting("distressed", self.shown[key]) for key in self.outcomes)
            raise InputError(
                f"The values {self.listed(self.outcomes)} are about equally common in column "
                f"{self.name!r}, and no word tells which means distress. Pass {choices}."
            )
        return ([rare], [common], why) if rare_is_distress else ([common], [rare], why)

    def the_rest(self, named: list[str], are_distress: bool) -> list[str]:
        """Return the values on the other side from those `named`, if each is plainly so."""
        rest = [key for key in self.outcomes if key not in named]
        if not rest:
            self._refuse_one_class()
        unplaced = [key for key in rest if means_distress(self.shown[key]) is not are_distress]
        if len(rest) == 1 or not unplaced:
            return rest
        placed = dict.fromkeys(named, not are_distress)
        raise InputError(
            f"Column {self.name!r} also has {self.listed(unplaced)}, which may mean distress or "
            f"health. {self._advice(placed)}"
        )

    def _advice(self, placed: dict[str, bool]) -> str:
        """Advise settings that place every value, going by its words where the user has not."""
        sides = {key: placed.get(key, means_distress(self.shown[key])) for key in self.outcomes}
        # With no word to go by, offer the commonest value as health and the rarest as distress.
        for side, keys in ((False, self.outcomes), (True, self.outcomes[::-1])):
            if side not in sides.values():
                free = [key for key in keys if sides[key] is None]
                sides[(free or keys)[0]] = side
        bad, good = ([self.shown[k] for k in sides if sides[k] is side] for side in (True, False))
        return (
            f"Name both sides, such as {setting('distressed', bad[:_LISTED])} "
            f"{setting('healthy', good[:_LISTED])}. Rows with any other value are left out."
        )

    def _refuse_one_class(self) -> None:
        blanks = ""
        if len(self.shown) == 1:
            only = setting("distressed", *self.shown.values())
            blanks = f" If it marks distress and a blank means health, pass {only}."
        raise InputError(
            f"Column {self.name!r} holds only one class ({self.listed(self.outcomes) or 'none'}). "
            f"A model needs both healthy and distressed firms: check the target column.{blanks}"
        )

    def _refuse_many(self) -> None:
        advice = self._advice({})
        if len(self.outcomes) > _MAX_STATUSES and all(map(is_number, self.outcomes)):
            # An example that divides the rows, so that it works when pasted.
            numbers = as_numbers(pd.Series(self.outcomes))
            cut = 0 if numbers.min() <= 0 < numbers.max() else np.quantile(numbers, 0.2)
            advice = f"Give a threshold, such as {setting('distressed', f'<={cut:.6g}')}."
        raise InputError(
            f"Column {self.name!r} has {len(self.outcomes):,} values, such as "
            f"{self.listed(self.outcomes[:6])}, where two are expected. {advice}"
        )


def _by_threshold(column: pd.Series, bad: list[Any], good: list[Any]) -> Statuses:
    numbers = pd.Series(as_numbers(column), column.index)
    distressed = _meeting(numbers, bad)
    known = distressed | _meeting(numbers, good) if good else numbers.notna()
    value = " or ".join(str(rule).strip() for rule in bad)
    if not distressed.any() or distressed[known].all():
        raise InputError(
            f"{'Every' if distressed.any() else 'No'} value of column {column.name!r} is {value}: "
            f"they run from {numbers.min():.6g} to {numbers.max():.6g}. Choose another threshold."
        )
    return Statuses(distressed, known, value, f"{column.name} {value} means distress.")


def _meeting(numbers: pd.Series, rules: list[Any]) -> pd.Series:
    """Mark the numbers that meet any rule, such as ``<=0``. A bare number asks for equality."""
    marks = pd.Series(False, numbers.index)
    for rule in map(str, rules):
        parts = _THRESHOLD.fullmatch(rule)
        compare, bound = (_COMPARISONS[parts[1]], parts[2]) if parts else (operator.eq, rule)
        if not is_number(bound):
            raise InputError(f"{rule!r} is no threshold. Write one as '<=0' or '>90'.")
        marks |= compare(numbers, as_numbers(pd.Series([bound]))[0])
    return marks


def _key(value: object) -> str:
    text = fold(value)
    return _TRUTH.get(text, text)
