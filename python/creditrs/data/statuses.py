"""Which values of a column mean distress: one of two, several statuses, or a threshold."""

import operator
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from creditrs.data.outcome_words import asks_for_distress, means_distress, means_unknown, means_yes
from creditrs.errors import InputError, setting
from creditrs.patterns import Pattern
from creditrs.reading.codes import code, fold, map_distinct
from creditrs.reading.numbers import as_numbers, is_number

# Where no word tells, the rarer value means distress only if its share is at most this.
_CLEAR_MINORITY = 0.4
# A column of numbers with more values than this is a measure, and no list of statuses.
_MAX_STATUSES = 12
_LISTED = 12
_THRESHOLD = Pattern(r"\s*(<=|>=|<|>|≤|≥)\s*(\S.*?)\s*")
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
    bad, good, why = as_values(distressed), as_values(healthy), None
    values = _Values(column)
    cells = values.cells
    if any(_THRESHOLD.fullmatch(str(each)) and _key(each) not in values.spellings for each in bad):
        return _by_threshold(column, bad, good)

    bad, good = values.find(bad, "distressed"), values.find(good, "healthy")
    if both := [value for value in bad if value in good]:
        raise InputError(f"{_listed(both)} cannot be both `distressed` and `healthy`.")
    if not bad and not good:
        bad, good, why = values.infer()
    elif not good and len(bad) == len(values.counts):
        note = f"{column.name} = {' or '.join(bad)} means distress, and a blank health."
        return Statuses(cells.notna(), pd.Series(True, cells.index), " or ".join(bad), note)
    good = good or values.the_rest(bad, are_distress=False)
    bad = bad or values.the_rest(good, are_distress=True)

    meant = " or ".join(bad)
    note = f"{column.name} = {meant} means distress ({why or 'as given'}; see `distressed`)."
    if unknown := [value for value in values.counts.index if value not in bad + good]:
        note += f" Rows with {_listed(unknown)} are left out, as their outcome is unknown."
    return Statuses(cells.isin(bad), cells.isin(bad + good), meant, note, why)


def as_values(given: Any) -> list[Any]:
    """Accept one value as well as several."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


class _Values:
    """A target with one spelling for each value. `outcomes` lists those that tell, by frequency."""

    def __init__(self, column: pd.Series) -> None:
        self.name = column.name
        self.spellings = {_key(value): code(value) for value in column.dropna().unique()[::-1]}
        self.cells = map_distinct(column, lambda value: self.spellings[_key(value)])
        self.counts = self.cells.value_counts()
        self.outcomes = [value for value in self.counts.index if not means_unknown(value)]

    def find(self, named: list[Any], option: str) -> list[str]:
        """Spell the values that the user named as the column does. A path may name a file."""
        found = []
        for value in named:
            key = _key(value) if _key(value) in self.spellings else _key(PurePath(str(value)).name)
            if key not in self.spellings:
                raise InputError(
                    f"Column {self.name!r} has no value {value!r}. "
                    f"Give `{option}` one of {_listed(self.counts.index)}."
                )
            found.append(self.spellings[key])
        return list(dict.fromkeys(found))

    def infer(self) -> tuple[list[str], list[str], str]:
        """Tell which of two values means distress and which health, and say how that is known."""
        if len(self.outcomes) != 2:
            raise self._too_many() if len(self.outcomes) > 2 else self._one_class()
        common, rare = self.outcomes
        answers = [means_yes(common), means_yes(rare)]
        meanings = [means_distress(common), means_distress(rare)]
        asked = asks_for_distress(self.name)
        if None not in answers and answers[0] != answers[1] and asked is not None:
            rare_is_distress, why = answers[1] == asked, "by the column's name"
        elif None in answers and meanings[0] != meanings[1]:
            rare_is_distress, why = meanings[1] is True or meanings[0] is False, "by its wording"
        elif self.counts[rare] <= _CLEAR_MINORITY * (self.counts[rare] + self.counts[common]):
            rare_is_distress, why = True, "the rarer value"
        else:
            choices = " or ".join(setting("distressed", value) for value in self.outcomes)
            raise InputError(
                f"The values {_listed(self.outcomes)} are about equally common in column "
                f"{self.name!r}, and no word tells which means distress. Pass {choices}."
            )
        return ([rare], [common], why) if rare_is_distress else ([common], [rare], why)

    def the_rest(self, named: list[str], are_distress: bool) -> list[str]:
        """Return the values on the other side from those `named`, if each is plainly so."""
        rest = [value for value in self.outcomes if value not in named]
        if not rest:
            raise self._one_class()
        unplaced = [value for value in rest if means_distress(value) is not are_distress]
        if len(rest) == 1 or not unplaced:
            return rest
        raise InputError(
            f"Column {self.name!r} also has {_listed(unplaced)}, which may mean distress or "
            f"health. {self._advice(dict.fromkeys(named, not are_distress))}"
        )

    def _advice(self, placed: dict[str, bool]) -> str:
        """Advise settings that place every value, going by its words where the user has not."""
        sides = {value: placed.get(value, means_distress(value)) for value in self.outcomes}
        # With no word to go by, offer the commonest value as health and the rarest as distress.
        for side, values in ((False, self.outcomes), (True, self.outcomes[::-1])):
            if side not in sides.values():
                free = [value for value in values if sides[value] is None]
                sides[(free or values)[0]] = side
        bad, good = ([value for value in sides if sides[value] is side] for side in (True, False))
        return (
            f"Name both sides, such as {setting('distressed', bad[:_LISTED])} "
            f"{setting('healthy', good[:_LISTED])}. Rows with any other value are left out."
        )

    def _one_class(self) -> InputError:
        blanks = ""
        if len(self.counts) == 1:
            only = setting("distressed", self.counts.index[0])
            blanks = f" If it marks distress and a blank means health, pass {only}."
        return InputError(
            f"Column {self.name!r} holds only one class ({_listed(self.outcomes) or 'none'}). "
            f"A model needs both healthy and distressed firms: check the target column.{blanks}"
        )

    def _too_many(self) -> InputError:
        advice = self._advice({})
        if len(self.outcomes) > _MAX_STATUSES and all(map(is_number, self.outcomes)):
            # An example that divides the rows, so that it works when pasted.
            numbers = as_numbers(pd.Series(self.outcomes))
            cut = 0 if numbers.min() <= 0 < numbers.max() else np.quantile(numbers, 0.2)
            advice = f"Give a threshold, such as {setting('distressed', f'<={cut:.6g}')}."
        return InputError(
            f"Column {self.name!r} has {len(self.outcomes):,} values, such as "
            f"{_listed(self.outcomes[:6])}, where two are expected. {advice}"
        )


def _listed(values: Iterable[str]) -> str:
    texts = list(map(repr, values))
    return ", ".join(texts[:_LISTED]) + (", ..." if texts[_LISTED:] else "")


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
