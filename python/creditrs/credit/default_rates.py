"""Master scales: the default probabilities that go with each grade."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.ratios import in_percent
from creditrs.credit.scales import NOTCHES, parse_ratings
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.headers import first_of, words
from creditrs.reading.numbers import as_numbers
from creditrs.reading.table import open_table

# A smooth, rising curve through S&P's average one-year default rates for 1981 to 2024, in percent.
# That study reports 0 for the best two grades and pools CCC+ to C, so both ends are judgement.
_INDICATIVE_PERCENTS = {
    "AAA": 0.005, "AA+": 0.01, "AA": 0.016, "AA-": 0.024, "A+": 0.034, "A": 0.047, "A-": 0.063,
    "BBB+": 0.09, "BBB": 0.13, "BBB-": 0.2, "BB+": 0.3, "BB": 0.48, "BB-": 0.87,
    "B+": 1.65, "B": 2.85, "B-": 5.5, "CCC+": 15, "CCC": 28, "CCC-": 42, "CC": 55, "C": 65,
    "D": 100,
}  # fmt: skip
_GRADE_HEADERS = ("grade", "rating", "notch")
_RATE_HEADERS = ("pd", "pd_1y", "default rate", "default probability", "probability of default")
# The optional columns of cumulative rates, and their years.
LONGER = {"pd_3y": 3, "pd_5y": 5}
_BASIS_POINTS = Pattern(r"\b(bps?|basis points?)\b")
# No scale has a median rate this high, so such figures under a percent sign may be bare percents.
_IMPLAUSIBLE_MEDIAN = 0.05
# Published tables pool some grades, as in "CCC/C" or "CCC to C".
_POOLED = Pattern(r"\s*(\S+?)\s*(?:/|\bto\b|-)\s*(\w\S*)\s*")


@dataclass(frozen=True, eq=False)
class MasterScale:
    """A one-year default probability for each grade of a rating scale.

    Attributes
    ----------
    rates : Series
        By grade, best first, and never falling. It is missing for a grade that was not given.
    name : str
        How results refer to the scale.
    longer : dict
        The scales of cumulative rates over more years, under those names of `LONGER` that it has.
    """

    rates: pd.Series
    name: str
    longer: dict[str, "MasterScale"] = field(default_factory=dict)

    def average(self, probabilities: np.ndarray) -> np.ndarray:
        """Average the rates over each row of `probabilities`, which has a column for each grade."""
        unrated = self.rates.isna().to_numpy() & probabilities.any(axis=0)
        if unrated.any():
            grades = ", ".join(map(str, self.rates.index[unrated]))
            raise InputError(f"There is no pd for {grades} in {self.name}. Add a row for each.")
        return (probabilities * self.rates.fillna(0).to_numpy()).sum(axis=1)


INDICATIVE = MasterScale(pd.Series(_INDICATIVE_PERCENTS) / 100, "the indicative master scale")


def read_master_scale(source: Any = None, scale: Sequence[Any] | None = None) -> MasterScale | None:
    """Read a user's master scale, or choose the default.

    Parameters
    ----------
    source : path, DataFrame, Series, dict or None
        A table with the columns ``grade`` and ``pd``, or any two in that order, or a map from grade
        to probability. Agency grades may be in any spelling. A notch that is not listed takes the
        rate of its letter. The table may add cumulative rates as ``pd_3y`` and ``pd_5y``.
    scale : sequence, optional
        The grades of an internal scale, best first.

    Returns
    -------
    MasterScale or None
        Without a `source`, this is `INDICATIVE` for the agencies' scale and None for another.
    """
    if source is None:
        return INDICATIVE if scale is None else None
    if isinstance(source, MasterScale):
        return source
    if isinstance(source, Mapping | pd.Series):
        source = pd.DataFrame(list(source.items()), columns=["grade", "pd"])
    table = open_table(source)
    name = f"the master scale {table.name}" if table.name else "the given master scale"
    grade, rate = _columns(table.frame, name)
    shorter = one_year = _rates(table.frame[grade], table.frame[rate], scale, name)
    longer = {}
    for key, years in LONGER.items():
        titled = re.compile(rf"\b{years} ?(y|yrs?|years?)\b")
        for column in [c for c in table.frame if c != rate and titled.search(words(c))][:1]:
            own_name = f"column {column!r} of {name}"
            rates = _rates(table.frame[grade], table.frame[column], scale, own_name)
            if len(falls := rates.index[rates < shorter]):
                raise InputError(
                    f"In {own_name}, {falls[0]} has a lower rate than over fewer years. Give the "
                    "cumulative rate, of default at any time within those years."
                )
            shorter, longer[key] = rates, MasterScale(rates, own_name)
    return MasterScale(one_year, name, longer)


def _rates(
    grades: pd.Series, column: pd.Series, scale: Sequence[Any] | None, name: str
) -> pd.Series:
    """Give each grade of the scale its rate from one column of a user's table."""
    given = _as_shares(as_numbers(column), column.name, name)
    rates = pd.Series(np.nan, list(scale or NOTCHES))
    for grade, rate in zip(grades, given, strict=True):
        # Published tables end with a row for unrated firms.
        if np.isnan(rate) and parse_ratings([grade], scale)["rating"].isna().all():
            continue
        if not 0 <= rate <= 1:
            written = "missing" if np.isnan(rate) else f"{rate:g}, which is no probability"
            raise InputError(
                f"The pd of {grade} in {name} is {written}. "
                "Write each as a share, such as 0.025, or with its sign, such as 2.5%."
            )
        span = _span(grade, scale, name)
        if (rates.iloc[span].dropna() != rate).any():
            raise InputError(f"There are two rates for {grade} in {name}. Keep one row a grade.")
        rates.iloc[span] = rate
    if scale is None:
        rates = _with_unlisted_notches(rates)
    _check_rising(rates.dropna(), name)
    return rates


def _columns(frame: pd.DataFrame, name: str) -> tuple[str, str]:
    """Find the columns of the grades and of their one-year rates."""
    grade, rate = (first_of(frame, names) for names in (_GRADE_HEADERS, _RATE_HEADERS))
    if frame.shape[1] == 2:
        # Two columns are a grade and its rate, under whatever names and in whatever language.
        grade, rate = sorted(frame, key=lambda column: (column == rate) - (column == grade))
    if grade is None or rate is None or frame.empty:
        raise InputError(
            f"Give {name} the columns grade and pd, and one row a grade, as in the "
            "master_scale.csv that a study of migration writes."
        )
    return grade, rate


def _as_shares(rates: np.ndarray, header: Any, name: str) -> np.ndarray:
    """Convert rates from the unit that their header states."""
    if _BASIS_POINTS.search(words(header)):
        return rates / 10_000
    if not in_percent(header) or np.isnan(rates).all():
        return rates
    # Under "pd (%)" the cells may be bare percents, or carry the sign and be shares already.
    if np.nanmax(rates) > 1:
        return rates / 100
    if np.nanmedian(rates) >= _IMPLAUSIBLE_MEDIAN:
        raise InputError(
            f"The rates under {header!r} in {name} could be shares or percents. Head the column "
            "pd, and write each as a share, such as 0.005, or with its sign, such as 0.5%."
        )
    return rates


def _span(grade: Any, scale: Sequence[Any] | None, name: str) -> slice:
    """Locate one grade, or a pool of grades, on the scale."""
    pooled = _POOLED.fullmatch(str(grade))
    for ends in ([list(pooled.groups())] if pooled else []) + [[grade, grade]]:
        first, last = parse_ratings(ends, scale)["rating"].cat.codes.tolist()
        if 0 <= first <= last:
            return slice(first, last + 1)
    known = ", ".join(map(str, scale or NOTCHES))
    raise InputError(f"{grade!r} in {name} is not a grade of the model's scale: {known}.")


def _with_unlisted_notches(rates: pd.Series) -> pd.Series:
    """Give each notch that has no rate that of its letter. CC and C follow CCC, and D is 1."""
    letters = rates.index.str.rstrip("+-")
    filled = rates.fillna(pd.Series(rates[letters].to_numpy(), rates.index))
    filled.loc["CCC":"C"] = filled.loc["CCC":"C"].ffill()
    return filled.fillna({"D": 1.0})


def _check_rising(rates: pd.Series, name: str) -> None:
    falls = np.flatnonzero(np.diff(rates) < 0)
    if len(falls):
        better, worse = rates.index[falls[0] : falls[0] + 2]
        raise InputError(
            f"In {name}, {worse} has a lower pd than {better}, so a downgrade would look like a "
            "gain. Smooth the rates so that they never fall from one grade to the next."
        )
