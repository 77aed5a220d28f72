"""What is judged: a model's answers for each row, read from a file's own columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.credit.default_rates import read_master_scale
from creditrs.credit.scales import (
    MAX_UNREADABLE,
    NOTCHES,
    is_short_term,
    own_scale,
    parse_ratings,
    read_ratings,
)
from creditrs.data.excluded import Exclusions
from creditrs.errors import InputError, setting
from creditrs.reading.codes import as_codes
from creditrs.reading.numbers import as_numbers

# The position of each notch's plain letter.
LETTER_OF = np.array([NOTCHES.index(notch.rstrip("+-")) for notch in NOTCHES])
# A model without grades is judged in this many bands of equal size.
N_BANDS = 10
# A PD or score with no more values than this is a grade in all but name.
_FEW_VALUES = 25
# More than this many labels are no scale of grades.
MAX_GRADES = 100
# If this share of PDs passes 1, they are in percent. Fewer look like slips, and are refused.
_SHARE_IN_PERCENT = 0.05
# A PD that is this many times the default rate may be prudent; beyond the second, a header in
# percent is believed; beyond the third, what was read as percent may as well be basis points.
_PRUDENT, _LIKE_PERCENT, _LIKE_BASIS_POINTS = 3, 10, 20
# A mean PD below this is an ordinary one, however few firms defaulted.
_USUAL_MEAN_PD = 0.02
_UNITS = {
    "percent": (re.compile(r"%|(?<![a-z])(pct|percent(age)?)(?![a-z])", re.IGNORECASE), 100),
    "basis points": (re.compile(r"(?<![a-z])(bps?|basis.?points?)(?![a-z])", re.IGNORECASE), 1e4),
}


@dataclass(frozen=True, eq=False)
class Candidate:
    """One model's answers, a row each. What it does not give is None.

    Attributes
    ----------
    name : str
    risk : ndarray
        Higher is riskier, and NaN is no answer.
    directed : bool
        False for a score or a grade whose riskier end must be read off the outcomes.
    chances : ndarray or None
        The probability of default.
    grades : Categorical or None
        The grades, best first.
    notches : ndarray or None
        Each grade's position on the scale of the actual ratings, if it is on that scale.
    notes : list of str
        How the answers were read.
    unit_guessed : str or None
        The unit of a PD that its header does not bear out: ``"percent"`` under a plain header, or
        ``"shares"`` under one in percent.
    """

    name: str
    risk: np.ndarray
    directed: bool = True
    chances: np.ndarray | None = None
    grades: pd.Categorical | None = None
    notches: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    unit_guessed: str | None = None

    @cached_property
    def bands(self) -> pd.Categorical:
        """The grades or, without any, bands of `risk` that are numbered from the safest."""
        if self.grades is not None:
            return self.grades
        values, bands = np.unique(self.risk, return_inverse=True)
        if len(values) > _FEW_VALUES:
            edges = np.quantile(self.risk, np.arange(1, N_BANDS) / N_BANDS, method="lower")
            values, bands = np.unique(edges.searchsorted(self.risk), return_inverse=True)
        names = [f"band {number + 1}" for number in range(len(values))]
        return pd.Categorical.from_codes(bands, names, ordered=True)

    @property
    def in_default(self) -> np.ndarray:
        """A mask of the rows that the model holds to be in default: by a PD of 1, or the grade."""
        marked = np.zeros(len(self.risk), bool) if self.chances is None else self.chances == 1
        if self.grades is not None and tuple(self.grades.categories) == NOTCHES:
            marked |= self.grades.codes == len(NOTCHES) - 1
        return marked

    def in_letters(self) -> Self:
        """Round notches to their letters, for actual ratings that have no plus or minus."""
        if self.notches is None or self.grades is None:
            return self
        notches = LETTER_OF[self.notches]
        grades = pd.Categorical.from_codes(notches, dtype=self.grades.dtype)
        return replace(self, notches=notches, grades=grades)

    def take(self, rows: np.ndarray) -> Self:
        """Keep the answers for these rows."""
        answers = {name: getattr(self, name) for name in ("risk", "chances", "grades", "notches")}
        return replace(self, **{k: v[rows] for k, v in answers.items() if v is not None})

    def directed_by(self, harm: np.ndarray) -> Self:
        """Turn a score of unknown direction so that it rises with `harm`, and say which way."""
        if self.directed:
            return self
        ranks = pd.Series(self.risk).rank().to_numpy()
        if (ranks - ranks.mean()) @ harm >= 0:
            note = f"A higher {self.name!r} is read as riskier, as the outcomes suggest."
            return replace(self, directed=True, notes=[*self.notes, note])
        note = f"A higher {self.name!r} is read as safer, as the outcomes suggest."
        grades = self.grades
        if grades is not None:
            grades = grades.reorder_categories(grades.categories[::-1])
        return replace(
            self, risk=-self.risk, grades=grades, directed=True, notes=[*self.notes, note]
        )


def from_score(column: pd.Series) -> Candidate:
    """Read a score, which may run either way."""
    return Candidate(str(column.name), as_numbers(column), directed=False)


def from_pd(column: pd.Series) -> Candidate:
    """Read probabilities of default as shares, percents or basis points."""
    values, name = as_numbers(column), str(column.name)
    unit = _unit_of(name, values)
    chances = values if unit is None else values / _UNITS[unit][1]
    wrong = np.flatnonzero((chances < 0) | (chances > 1))
    if len(wrong):
        could_be = unit is None and 0 <= np.nanmin(values) <= np.nanmax(values) <= 100
        if_percent = f" If it is in percent, pass {_renaming(name, f'{name} %')}." * bool(could_be)
        raise InputError(
            f"Column {name!r} holds {values[wrong[0]]:g} in row {column.index[wrong[0]]}, which is "
            f"no probability ({len(wrong):,} such in all). Correct the cells, or if the column is "
            f"a score, pass {setting('score', name)} in place of `pd`.{if_percent}"
        )
    notes = [] if unit is None else [f"Column {name!r} is read as {unit}."]
    guessed = {("percent", False): "percent", (None, True): "shares"}.get(
        (unit, bool(_UNITS["percent"][0].search(name)))
    )
    return Candidate(name, chances, chances=chances, notes=notes, unit_guessed=guessed)


def with_unit_checked(candidate: Candidate, happened: np.ndarray) -> Candidate:
    """Hold a PD's guessed unit against the defaults, and correct it or refuse if they differ."""
    if candidate.unit_guessed is None:
        return candidate
    name, mean = candidate.name, candidate.risk.mean()
    excess = mean * len(happened) / (happened.sum() + 1)
    if candidate.unit_guessed == "percent":
        if excess > _LIKE_BASIS_POINTS:
            raise InputError(
                f"Column {name!r} has values above 1, and may be in basis points or in percent. "
                f"Say which in its name, as with {_renaming(name, f'{name} bps')}."
            )
        return candidate
    if mean < _USUAL_MEAN_PD or excess <= _PRUDENT:
        return candidate
    if excess <= _LIKE_PERCENT:
        raise InputError(
            f"Column {name!r} is headed as percent and has no value above 1, so 0.5 may mean 0.5% "
            f"or 50%. If it holds shares, pass {_renaming(name, 'pd share')}. If it holds "
            "percents, write their sign in each cell."
        )
    chances, note = candidate.risk / 100, f"Column {name!r} is read as percent."
    return replace(candidate, risk=chances, chances=chances, notes=[*candidate.notes, note])


def _renaming(old: str, new: str) -> str:
    return f"{setting('rename', {old: new})} and {setting('pd', new)} in place of {old!r}"


def _unit_of(header: str, values: np.ndarray) -> str | None:
    if _UNITS["basis points"][0].search(header):
        return "basis points"
    # Under a header in percent, cells that carry the sign have been read as shares already.
    least = 0 if _UNITS["percent"][0].search(header) else _SHARE_IN_PERCENT
    known = values[~np.isnan(values)]
    return "percent" if len(known) and (known > 1).mean() > least else None


def with_grades(candidate: Candidate, column: pd.Series, scale: Sequence[Any] | None) -> Candidate:
    """Group a PD by the grades that come with it. Without a known order, the PD gives one."""
    grades = _on_scale(column, scale)
    if grades is None:
        labels = _labels(column)
        order = pd.Series(candidate.risk).groupby(labels.to_numpy()).mean().sort_values().index
        grades = pd.Categorical(labels, order, ordered=True)
    risk = np.where(grades.codes < 0, np.nan, candidate.risk)
    return replace(candidate, risk=risk, grades=grades, notches=_notches(column, scale))


def from_grades(column: pd.Series, scale: Sequence[Any] | None, master_scale: Any) -> Candidate:
    """Read grades that stand alone. A master scale, if given, makes a PD of each."""
    grades = _on_scale(column, scale)
    directed, chances = grades is not None, None
    if grades is None:
        grades = _in_natural_order(column)
    risk = np.where(grades.codes < 0, np.nan, grades.codes)
    if master_scale is not None:
        if not directed:
            raise InputError(
                f"To use a master scale, list the grades of {column.name!r}, best first, with "
                f"{setting('scale', grades.categories.tolist())}."
            )
        master = read_master_scale(master_scale, own_scale(column, scale))
        assert master is not None
        used = np.isin(np.arange(len(grades.categories)), grades.codes)
        chances = np.r_[master.average(np.diag(used.astype(float))), np.nan][grades.codes]
    return Candidate(str(column.name), risk, directed, chances, grades, _notches(column, scale))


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


def _notches(column: pd.Series, scale: Sequence[Any] | None) -> np.ndarray | None:
    grades = _on_scale(column, scale)
    return None if grades is None else grades.codes.astype(np.intp)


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
    """Order numbers, single letters, or one stem with numbers, such as R1 to R10; else None."""
    numbered = [re.fullmatch(r"(\D*?)(-?\d+(?:\.\d+)?)", name) for name in names]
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
