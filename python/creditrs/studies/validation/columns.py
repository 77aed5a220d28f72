"""A model's answers, read from a file's own columns: PDs, grades and scores."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.default_rates import read_master_scale
from creditrs.credit.scales import (
    MAX_UNREADABLE,
    is_short_term,
    own_scale,
    parse_ratings,
    read_ratings,
)
from creditrs.data.excluded import Exclusions
from creditrs.errors import InputError, setting
from creditrs.judge.answers import Answers
from creditrs.patterns import Pattern
from creditrs.reading.codes import as_codes
from creditrs.reading.numbers import as_numbers
from creditrs.studies.validation.calibration import PRUDENT

# More than this many labels are no scale of grades.
MAX_GRADES = 100
# If this share of PDs passes 1, they are in percent. Fewer look like slips, and are refused.
_SHARE_IN_PERCENT = 0.05
# If a PD is this many times the default rate, a header in percent is believed; beyond the second,
# what was read as percent may as well be basis points.
_LIKE_PERCENT, _LIKE_BASIS_POINTS = 10, 20
# A mean PD below this is an ordinary one, however few firms defaulted.
_USUAL_MEAN_PD = 0.02
_PERCENT = Pattern(r"%|(?<![a-z])(pct|percent(age)?)(?![a-z])", re.IGNORECASE)
_BASIS_POINTS = Pattern(r"(?<![a-z])(bps?|basis.?points?)(?![a-z])", re.IGNORECASE)
_PER_ONE = {"shares": 1, "percent": 100, "basis points": 10_000}


@dataclass(frozen=True, eq=False)
class AnswerReader:
    """Reads columns as `Answers`, whose `risk` is NaN where there is none.

    Attributes
    ----------
    outcomes : ndarray
        Higher is worse, and NaN is unknown. They show which way a score runs.
    default_rate : float or None
        The share of rows with the event, against which a PD's unit is checked.
    notes : list of str
        It adds here how each column was read.
    """

    outcomes: np.ndarray
    default_rate: float | None
    scale: Sequence[Any] | None
    master_scale: Any
    notes: list[str]

    def score(self, column: pd.Series) -> Answers:
        """Read a score, which may run either way."""
        values = as_numbers(column)
        return Answers(risk=values if self._rises_with_risk(column.name, values) else -values)

    def chances(self, column: pd.Series, grades: pd.Series | None) -> Answers:
        """Read probabilities of default. Grades of no known order are ordered by them."""
        values, name = as_numbers(column), str(column.name)
        unit = self._unit(name, values)
        chances = values / _PER_ONE[unit]
        wrong = np.flatnonzero((chances < 0) | (chances > 1))
        if len(wrong):
            could_be = unit == "shares" and 0 <= np.nanmin(values) <= np.nanmax(values) <= 100
            if_percent = f" If it is in percent, pass {_renaming(name, f'{name} %')}."
            raise InputError(
                f"Column {name!r} holds {values[wrong[0]]:g} in row {column.index[wrong[0]]}, "
                f"which is no probability ({len(wrong):,} such in all). Correct the cells, or if "
                f"the column is a score, pass {setting('score', name)} in place of `pd`."
                + if_percent
                * bool(could_be)
            )
        if unit != "shares":
            self.notes.append(f"Column {name!r} is read as {unit}.")
        if grades is None:
            return Answers(risk=chances, chance=chances)
        ordered = _on_scale(grades, self.scale)
        if ordered is None:
            labels = _labels(grades)
            order = pd.Series(chances).groupby(labels.to_numpy()).mean().sort_values().index
            ordered = pd.Categorical(labels, order, ordered=True)
        risk = np.where(ordered.codes < 0, np.nan, chances)
        return Answers(risk=risk, chance=chances, grades=ordered)

    def grades(self, column: pd.Series) -> Answers:
        """Read grades that stand alone. A master scale, if given, makes a PD of each."""
        grades, chances = _on_scale(column, self.scale), None
        if grades is None:
            grades = _in_natural_order(column)
            if self.master_scale is not None:
                raise InputError(
                    f"To use a master scale, list the grades of {column.name!r}, best first, with "
                    f"{setting('scale', grades.categories.tolist())}."
                )
            if not self._rises_with_risk(column.name, _positions(grades)):
                grades = grades.reorder_categories(grades.categories[::-1])
        elif self.master_scale is not None:
            master = read_master_scale(self.master_scale, own_scale(column, self.scale))
            assert master is not None
            used = np.isin(np.arange(len(grades.categories)), grades.codes)
            chances = np.r_[master.average(np.diag(used.astype(float))), np.nan][grades.codes]
        return Answers(risk=_positions(grades), chance=chances, grades=grades)

    def _rises_with_risk(self, name: object, values: np.ndarray) -> bool:
        known = ~np.isnan(values + self.outcomes)
        ranks = pd.Series(values[known]).rank()
        rises = (ranks - ranks.mean()) @ self.outcomes[known] >= 0
        meaning = "riskier" if rises else "safer"
        self.notes.append(f"A higher {name!r} is read as {meaning}, as the outcomes suggest.")
        return rises

    def _unit(self, name: str, values: np.ndarray) -> str:
        """Take a PD's unit from its header or values. If they differ, the defaults decide."""
        if _BASIS_POINTS.search(name):
            return "basis points"
        known = pd.Series(values).dropna()
        share_above_one = (known > 1).mean()
        times_the_rate = known.mean() / self.default_rate if self.default_rate else 0
        if not _PERCENT.search(name):
            if not share_above_one > _SHARE_IN_PERCENT:
                return "shares"
            if known.max() <= 100 and times_the_rate / 100 > _LIKE_BASIS_POINTS:
                raise InputError(
                    f"Column {name!r} has values above 1, and may be in basis points or in "
                    "percent. Say which in its name, by bps or %, as with "
                    f"{_renaming(name, f'{name} bps')}."
                )
            return "percent"
        if share_above_one > 0:
            return "percent"
        # Cells that carry the percent sign have been read as shares already.
        if known.mean() < _USUAL_MEAN_PD or times_the_rate <= PRUDENT:
            return "shares"
        if times_the_rate <= _LIKE_PERCENT:
            raise InputError(
                f"Column {name!r} is headed as percent and has no value above 1, so 0.5 may mean "
                f"0.5% or 50%. If it holds shares, pass {_renaming(name, 'pd share')}. If it holds "
                "percents, write their sign in each cell."
            )
        return "percent"


def _positions(grades: pd.Categorical) -> np.ndarray:
    return np.where(grades.codes < 0, np.nan, grades.codes)


def _renaming(old: str, new: str) -> str:
    return f"{setting('rename', {old: new})} and {setting('pd', new)} in place of {old!r}"


def mark_unknown_grades(column: pd.Series, scale: Sequence[Any] | None, left: Exclusions) -> None:
    """Name, among the rows left out, the few whose grade is not on the scale."""
    if _on_scale(column, scale) is not None:
        unknown = parse_ratings(column, scale)["status"] == "unreadable"
        for grade in column[unknown].unique()[:MAX_GRADES]:
            left.add(column.isin([grade]), f"the grade {str(grade)!r} is not on the scale")


def _on_scale(column: pd.Series, scale: Sequence[Any] | None) -> pd.Categorical | None:
    """Read grades of the user's scale or the agencies'. Other labels give None."""
    if own_scale(column, scale) is None and not holds_agency_ratings(column):
        return None
    return read_ratings(column, scale)["rating"].array


def holds_agency_ratings(column: pd.Series) -> bool:
    """Tell the agencies' symbols from a scale of single letters, such as A to D, or of words."""
    counts = column.value_counts()
    if len(counts) > 10 * MAX_GRADES:
        return False
    parsed = parse_ratings(counts.index.astype(str))
    distinctive = parsed["rating"].notna().to_numpy() & (counts.index.astype(str).str.len() > 1)
    long_term = ~counts.index.map(is_short_term).to_numpy(bool)
    unreadable = counts[(parsed["status"] == "unreadable").to_numpy() & long_term].sum()
    return bool(distinctive.any()) and unreadable <= MAX_UNREADABLE * len(column)


def _labels(column: pd.Series) -> pd.Series:
    if column.nunique() > MAX_GRADES:
        raise InputError(
            f"Column {column.name!r} has more than {MAX_GRADES} values, too many for grades. "
            f"If it is a score, pass {setting('score', str(column.name))} in place of `grade`."
        )
    return as_codes(column)


def natural_order(names: list[str]) -> list[str] | None:
    """Order numbers, single letters, or one stem with numbers, such as R1 to R10; else None.

    A word may follow the number, as in "2 fair".
    """
    numbered = [re.fullmatch(r"(\D*?)(-?\d+(?:\.\d+)?)(?:\W+[^\W\d]\D*)?", name) for name in names]
    parts = [(match[1], float(match[2])) for match in numbered if match]
    if len(parts) == len(names) and len({stem for stem, _ in parts}) <= 1:
        return [name for _, name in sorted(zip(parts, names, strict=True))]
    return sorted(names, key=str.casefold) if all(len(name) == 1 for name in names) else None


def _in_natural_order(column: pd.Series) -> pd.Categorical:
    labels = _labels(column)
    names = labels.dropna().unique().tolist()
    if (order := natural_order(names)) is None:
        raise InputError(
            f"The grades in {column.name!r} are not agency ratings, so their order is unknown. "
            f"List them from best to worst, as in {setting('scale', sorted(names))}."
        )
    return pd.Categorical(labels, order, ordered=True)
