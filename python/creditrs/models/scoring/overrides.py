"""An analyst's overrides, and the final grade and default probability that they lead to.

An override moves the grade, and the whole distribution of notches moves with it. So a final default
probability keeps the model's doubt about the firm, and a downgrade never lowers it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from creditrs.credit.default_rates import MasterScale
from creditrs.credit.scales import parse_ratings
from creditrs.errors import InputError
from creditrs.models.limits import Answers
from creditrs.reading.codes import code
from creditrs.reading.headers import first_of
from creditrs.reading.numbers import as_numbers
from creditrs.reading.table import open_table

# The kinds of override, in the order in which a firm's apply. So nothing breaks through a cap.
GRADE, NOTCHES, CAP = KINDS = ("grade", "notches", "cap")
_NEEDED = ("firm", "reason", "approver")
NOT_RATED = -1


class Override(NamedTuple):
    """One line of a file of overrides. `value` is a position on the scale, or the notches up."""

    kind: str
    value: int
    reason: str
    approver: str

    def applied(self, notch: int, worst: int) -> int:
        """Return the notch after it. Notches down stop at `worst`, which is short of default."""
        if self.kind == GRADE:
            return self.value
        if notch == NOT_RATED:
            return notch
        if self.kind == CAP:
            return max(notch, self.value)
        return min(max(int(notch) - self.value, 0), max(worst, notch))


# Each row's overrides in the order in which they apply, by the row's position.
Overrides = Mapping[int, Sequence[Override]]


def read_overrides(
    source: Any, scale: Sequence[Any] | None, rows_of: Callable[[Any], Sequence[int]]
) -> Overrides:
    """Read and check a table of overrides.

    `scale` lists the grades of an internal scale. `rows_of` gives the rows that a firm's overrides
    apply to, and raises `InputError` for a firm that it does not know.
    """
    table = open_table(source)
    frame, name = table.frame, table.name or "the overrides"
    columns = {key: first_of(frame.columns, [key]) for key in (*_NEEDED, *KINDS)}
    if not all(map(columns.get, _NEEDED)) or not any(map(columns.get, KINDS)):
        raise InputError(
            f"Give {name} the columns firm, reason and approver, and at least one of notches "
            f"(negative is down), grade and cap. It has {', '.join(map(repr, frame.columns))}."
        )
    found: dict[int, list[Override]] = {}
    for label, cells in zip(frame.index, frame.to_dict("records"), strict=True):
        given = {key: cells[column] for key, column in columns.items() if column is not None}
        given = {key: cell for key, cell in given.items() if pd.notna(cell) and str(cell).strip()}
        try:
            override = _read_line(given, scale)
            for row in rows_of(given["firm"]):
                own = found.setdefault(row, [])
                if override in own or (override.kind == GRADE and GRADE in (o.kind for o in own)):
                    raise InputError("An earlier row has this override, or the firm's grade.")
                own.append(override)
        except InputError as error:
            raise InputError(f"Row {label} of {name} cannot be used. {error}") from None
    return {row: sorted(own, key=lambda o: KINDS.index(o.kind)) for row, own in found.items()}


def _read_line(given: dict[str, Any], scale: Sequence[Any] | None) -> Override:
    if lacking := [key for key in _NEEDED if key not in given]:
        raise InputError(f"It has no {' and no '.join(lacking)}, which every override needs.")
    kinds = [kind for kind in KINDS if kind in given]
    if len(kinds) != 1:
        raise InputError(
            "Fill in just one of notches, grade and cap. A firm may have several rows."
        )
    kind, cell = kinds[0], given[kinds[0]]
    if kind == NOTCHES:
        value = as_numbers(pd.Series([cell], name=NOTCHES))[0]
        if not value.is_integer():
            raise InputError(f"Its notches must be a whole number, such as -2, not {cell!r}.")
    else:
        grades = parse_ratings([code(cell)], scale)["rating"].cat
        if (value := grades.codes.iloc[0]) < 0:
            known = ", ".join(map(str, grades.categories))
            raise InputError(f"Its {kind} {code(cell)!r} is not on the model's scale: {known}.")
    return Override(kind, int(value), str(given["reason"]).strip(), str(given["approver"]).strip())


@dataclass(frozen=True)
class Decision:
    """A rating model's answers after the overrides.

    Attributes
    ----------
    notch : ndarray
        The position of each row's final grade on the scale, or `NOT_RATED`.
    """

    answers: Answers
    overrides: Overrides
    notch: np.ndarray

    @classmethod
    def of(cls, answers: Answers, overrides: Overrides) -> Self:
        """Apply each row's overrides in turn."""
        notch = np.where(answers.rated, answers.notch, NOT_RATED)
        for row, own in overrides.items():
            *_, notch[row] = _path(answers, row, own)
        return cls(answers, overrides, notch)

    def path(self, row: int) -> list[tuple[Override, int]]:
        """List a row's overrides, each with the notch that it leads to."""
        own = self.overrides.get(row, ())
        return list(zip(own, _path(self.answers, row, own), strict=True))

    def under(self, stressed: Answers) -> Self:
        """Carry the decision over to the answers under a stress.

        A grade that was set by judgement moves as far as the model's does. A cap stays put.
        """
        moves, worst = stressed.notch - self.answers.notch, _worst_short_of_default(stressed)

        def carried(row: int, override: Override) -> Override:
            if override.kind != GRADE or override.value > worst:
                return override
            return override._replace(value=int(np.clip(override.value + moves[row], 0, worst)))

        overrides = {row: [carried(row, o) for o in own] for row, own in self.overrides.items()}
        return self.of(stressed, overrides)

    def chance(self, scale: MasterScale, before: np.ndarray) -> np.ndarray:
        """Return the final probability of default on a scale, given that `before` the overrides."""
        final = np.where(self.notch == NOT_RATED, np.nan, before)
        shifts = self.notch - self.answers.notch
        for row in np.flatnonzero((shifts != 0) & (self.notch != NOT_RATED)).tolist():
            chances = self.answers.notch_chances[row]
            shifted = np.bincount(self.moved(row, np.arange(len(chances))), chances, len(chances))
            # The floor and the ends of the scale must not turn a move the other way.
            final[row] = (max if shifts[row] > 0 else min)(
                scale.average(shifted[None])[0], before[row]
            )
        return final

    def moved(self, row: int, notches: Any) -> np.ndarray:
        """Move the notches of a row's distribution as far as its grade moved, within the scale."""
        worst = _worst_short_of_default(self.answers)
        if self.notch[row] > max(worst, self.answers.notch[row]):
            return np.full(len(notches), self.notch[row])
        shifted = np.add(notches, self.notch[row] - self.answers.notch[row])
        return shifted.clip(0, np.maximum(notches, worst))

    def longer_chances(self) -> dict[str, np.ndarray]:
        """Return the final probabilities of default over more years, under their columns' names."""
        answers, found = self.answers, {}
        if answers.master_scale is not None and answers.pd is not None:
            least = self.chance(answers.master_scale, answers.pd)
            for name, scale in answers.master_scale.longer.items():
                own = self.chance(scale, answers.longer_pds[name])
                found[name] = least = np.maximum(least, own)
        return found

    def columns(self) -> dict[str, Any]:
        """Return ``final_notch`` and, if the model gives a default probability, ``final_pd``."""
        answers = self.answers
        grades = answers.table["notch"].dtype
        columns = {"final_notch": pd.Categorical.from_codes(self.notch, dtype=grades)}
        if answers.master_scale is not None and answers.pd is not None:
            columns["final_pd"] = self.chance(answers.master_scale, answers.pd)
        return columns


def _path(answers: Answers, row: int, overrides: Sequence[Override]) -> Iterator[int]:
    """Yield a row's notch after each of its overrides."""
    notch = answers.notch[row] if answers.rated[row] else NOT_RATED
    for override in overrides:
        yield (notch := override.applied(notch, _worst_short_of_default(answers)))


def _worst_short_of_default(answers: Answers) -> int:
    """Return the last notch that is no default. Only a `grade` or a `cap` can give one."""
    last, scale = len(answers.model.notch_labels) - 1, answers.master_scale
    return last - (scale is not None and scale.rates.iloc[-1] == 1)
