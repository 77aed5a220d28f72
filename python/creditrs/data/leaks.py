"""Columns that give the target away.

A leak is another rating or a near copy of this one, a column of few values that goes one to one
with the target, or a column that is filled for one class alone. A recognised ratio is never left
out for predicting well.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from creditrs.credit.agencies import AGENCIES, agency_name
from creditrs.credit.scales import is_short_term, parse_ratings
from creditrs.data.hindsight import names_the_outcome
from creditrs.data.roles import is_group, is_whole
from creditrs.patterns import Pattern
from creditrs.reading.codes import map_distinct
from creditrs.reading.headers import plain
from creditrs.reading.numbers import as_numbers

_RESTATES = "restates the target"
_RATING = f"{_RESTATES}: another rating of the same firm"
_FILLED = f"{_RESTATES}: it is filled for some of its values only"

# Larger tables are judged on about this many rows, and on up to as many distressed ones again.
_SAMPLE = 20_000
# A column with more values than this is a measure, and no restatement of a few classes.
_MAX_LEVELS = 40
# The share of wrong guesses that one column must prevent to fix another, and to follow from it if
# it has whole values. The second is lower, since a flag may be kept carelessly.
_EXACT, _NEARLY_EXACT = 0.98, 0.9
# Rank correlations with the rating. Other ratings reach the last two, and no ratio the first.
_NEAR_COPY, _LIKE_A_RATING, _LIKE_A_WORDED_RATING = 0.95, 0.5, 0.6
# A number that only changes the unit of the one which a threshold divides.
_SAME_NUMBER = 0.9995
# With fewer firms than these, chance alone makes any trait of a firm go with its rating.
_FEW_FIRMS, _FIRMS_PER_VALUE = 10, 3
# A column is filled for one class if the other's rate of filling is at most this share of its own.
# A recognised ratio, such as a dividend yield, may well be rare among the distressed.
_RARELY_FILLED, _RARELY_FILLED_RATIO = 0.1, 0.02
# The filled rows must then be nearly all of that class, and the other must lack this many firms.
_PURITY, _PURITY_IF_TITLED, _LACKING_FIRMS = 0.9, 0.8, 6
# The most of the other firms that a mark of fate may cover too: those that merged, or failed later.
_OTHER_FATES = 0.25

_RATING_HEADER = Pattern(
    r"\b(ratings?|rtg|grade|notch|ig|junk|speculative|high yield|sp(lt|st|sd)icrm|spsdrm)\b"
    r"|rating(klasse|note|stufe)|(emittenten|kredit)rating|bonitat|\b(notation|calificacion)\b"
    r"|评级|信用等级|格付|등급|рейтинг"
)
# Firms in trouble stop paying these, which is a fair warning.
_PAYOUT = Pattern(r"divid|ausschutt|buyback|repurchase|股利|股息|分红|配当|배당")


@dataclass(frozen=True)
class Outcome:
    """Something that inputs must not give away, at the rows on which they are judged.

    `classes` are the target's codes at the positions `rows`, and `firms` number the firms there.
    `grades` names the classes of a rating, and is None for distress.
    """

    rows: np.ndarray
    classes: np.ndarray
    firms: np.ndarray
    n_firms: int
    grades: pd.Index | None

    @classmethod
    def of(cls, target: pd.Series, firms: np.ndarray | None) -> Self:
        """Take ratings as a categorical, or distress as flags."""
        rated = isinstance(target.dtype, pd.CategoricalDtype)
        classes = (target.cat.codes if rated else target).to_numpy(np.int64)
        rows = np.flatnonzero(classes >= 0)
        if len(rows) > _SAMPLE:
            # A fixed draw: a stride could fall in step with a panel's quarters.
            drawn = np.random.default_rng(0).permutation(rows)
            events = drawn[:0] if rated else drawn[classes[drawn] == 1][:_SAMPLE]
            rows = np.union1d(drawn[:_SAMPLE], events)
        owners = rows if firms is None else firms[rows]
        grades = target.cat.categories if rated else None
        return cls(rows, classes[rows], owners, len(np.unique(owners)), grades)

    def count_firms(self, marked: np.ndarray) -> int:
        """Count the firms that have a marked row."""
        return len(pd.unique(self.firms[marked]))


def why_leak(values: pd.Series, outcome: Outcome, is_ratio: bool) -> str | None:
    """Say how a column gives an outcome away, if it does. `is_ratio` tells a recognised ratio."""
    values = values.iloc[outcome.rows]
    is_ratio = is_ratio and values.dtype.kind in "fiu"
    if outcome.grades is None:
        if _filled_for_one_class(values, outcome, is_ratio):
            return _FILLED
        tests = (_one_to_one, _is_fate, _is_definition)
        return _RESTATES if not is_ratio and any(test(values, outcome) for test in tests) else None
    if is_ratio:
        return None
    if _is_rating(values, outcome):
        return _RATING if values.nunique() > 2 else _RESTATES
    if is_group(values.name):
        return None
    if _one_to_one(values.notna(), outcome):
        return _FILLED
    if _one_to_one(values, outcome) or _is_band(values, outcome):
        return _RESTATES
    return _RATING if _is_near_copy(values, outcome) else None


def is_same_number(values: pd.Series, measure: pd.Series) -> bool:
    """Tell a column that orders the rows just as the number does which a threshold divides."""
    if not {values.dtype.kind, measure.dtype.kind} <= set("fiu"):
        return False
    ours, theirs = (as_numbers(each)[:: len(each) // _SAMPLE + 1] for each in (values, measure))
    return len(pd.unique(theirs)) > _FEW_FIRMS and _association(ours, theirs) >= _SAME_NUMBER


def _filled_for_one_class(values: pd.Series, outcome: Outcome, is_ratio: bool) -> bool:
    """Tell a column, such as a recovery rate, that exists only after one of the two outcomes."""
    filled = values.notna().to_numpy()
    is_ratio = is_ratio or bool(_PAYOUT.search(plain(values.name)))
    if _only_in_one_class(filled, outcome, _RARELY_FILLED_RATIO if is_ratio else _RARELY_FILLED):
        return True
    # Some files write 0, -1 or "none" for a blank. Warning signs, which have few values, are often
    # 0 too. So only a header that speaks of the outcome allows few values, or a slip.
    titled = names_the_outcome(values.name)
    few = _FEW_FIRMS if values.dtype.kind in "fiu" else 2
    if is_ratio or values.nunique() <= (1 if titled else few):
        return False
    unusual = filled & ~values.isin(values.mode()[:1]).to_numpy()
    if titled:
        return _only_in_one_class(unusual, outcome, _RARELY_FILLED, _PURITY_IF_TITLED)
    return _only_in_one_class(unusual, outcome, 0)


def _only_in_one_class(
    marked: np.ndarray, outcome: Outcome, rate_elsewhere: float, purity: float = _PURITY
) -> bool:
    distressed = outcome.classes == 1
    if marked.all() or not marked.any() or distressed.all() or not distressed.any():
        return False
    for inside in (distressed, ~distressed):
        rate, other_rate = marked[inside].mean(), marked[~inside].mean()
        if other_rate > rate_elsewhere * rate or inside[marked].mean() < purity:
            continue
        # How many of the other class's firms would be marked, if the class made no difference.
        lacking = (rate - other_rate) * outcome.count_firms(~inside)
        complete = rate >= _EXACT and not other_rate
        needed = _FIRMS_PER_VALUE - 1 if complete else _LACKING_FIRMS
        if min(lacking, outcome.count_firms(marked)) > needed:
            return True
    return False


def _one_to_one(values: pd.Series, outcome: Outcome) -> bool:
    """Tell a column of few values that follows from the target, or that fixes it."""
    levels, distinct = pd.factorize(values)
    if len(distinct) > _MAX_LEVELS:
        return False
    discrete = values.dtype.kind not in "fiub" or is_whole(values)
    known = levels >= 0
    # With its gaps as a value, then without them: a flag is often known for only some rows.
    for level, classes in ((levels + 1, outcome.classes), (levels[known], outcome.classes[known])):
        if _explained(classes, level, outcome.n_firms) >= (_NEARLY_EXACT if discrete else _EXACT):
            return True
        if outcome.grades is None and not discrete:
            continue
        needed = _NEARLY_EXACT if outcome.grades is None else _EXACT
        if _explained(level, classes, outcome.n_firms) >= needed:
            return True
    return False


def _is_fate(values: pd.Series, outcome: Outcome) -> bool:
    """Tell a mark that never changes within a firm, borne by every failed firm and few others."""
    by_firm = pd.Series(pd.factorize(values)[0]).groupby(outcome.firms)
    if 2 * outcome.n_firms > len(values) or (by_firm.min() != by_firm.max()).any():
        return False
    marks, failed = by_firm.first(), pd.Series(outcome.classes == 1).groupby(outcome.firms).any()
    is_shared = failed.sum() >= _FEW_FIRMS * marks[failed].nunique()
    return bool(is_shared and marks[~failed].isin(marks[failed]).mean() <= _OTHER_FATES)


def _is_definition(values: pd.Series, outcome: Outcome) -> bool:
    """Tell a count, such as days past due, at which a cut parts the classes without a fault."""
    known = values.notna().to_numpy()
    fewest = min(outcome.count_firms(known & (outcome.classes == side)) for side in (0, 1))
    is_count = values.dtype.kind in "fiu" and is_whole(values)
    return is_count and fewest >= _FEW_FIRMS and _are_apart(as_numbers(values), outcome.classes)


def _is_band(values: pd.Series, outcome: Outcome) -> bool:
    """Tell bands of the scale, such as investment grade, which show even among few firms."""
    most = min(outcome.n_firms, values.count())
    enough = most >= _FEW_FIRMS and 2 <= values.nunique() <= most / _FIRMS_PER_VALUE
    return enough and _are_apart(outcome.classes, values.to_numpy())


def _are_apart(numbers: np.ndarray, groups: np.ndarray) -> bool:
    """Tell whether no two groups' ranges of numbers overlap."""
    spans = pd.Series(numbers).groupby(groups, sort=False).agg(["min", "max"]).sort_values("min")
    return bool((spans["max"].to_numpy()[:-1] < spans["min"].to_numpy()[1:]).all())


def _is_near_copy(values: pd.Series, outcome: Outcome) -> bool:
    """Tell a score, such as the mean of several agencies' notches, that ranks as the rating."""
    if values.dtype.kind not in "fiu":
        return False
    numbers = as_numbers(values)
    known = ~np.isnan(numbers)
    numbers, classes = numbers[known], outcome.classes[known]
    close = _association(numbers, classes)
    if close < _LIKE_A_RATING or outcome.count_firms(known) < _FEW_FIRMS:
        return False
    # Ties lower a rank correlation, so it is compared with the highest that these values allow.
    highest = _association(np.sort(numbers), np.sort(classes))
    return len(np.unique(classes)) > 2 and close >= _NEAR_COPY * highest


def _is_rating(values: pd.Series, outcome: Outcome) -> bool:
    """Tell ratings by their symbols or header. One for ESG, say, does not follow the target."""
    header, classes = plain(values.name), outcome.classes
    titled = bool(_RATING_HEADER.search(header)) and not is_group(header)
    if values.dtype.kind in "fiub":
        by_agency = agency_name(header) in AGENCIES and is_whole(values)
        return (titled or by_agency) and _association(as_numbers(values), classes) >= _LIKE_A_RATING
    known = values.dropna()
    if map_distinct(known, is_short_term).astype(bool).mean() > 0.5:
        return True
    for scale in (None, outcome.grades):
        parsed = parse_ratings(values, scale)
        if parsed["rating"].count() > 4 * (parsed["status"] == "unreadable").sum():
            notches = parsed["rating"].cat.codes.where(parsed["rating"].notna()).to_numpy(float)
            follows = _association(notches, classes) >= _LIKE_A_RATING
            return follows or (titled and "esg" not in header)
    if titled and known.nunique() <= _MAX_LEVELS:
        means = pd.Series(classes).groupby(pd.factorize(values)[0]).transform("mean")
        return _association(means.to_numpy(), classes) >= _LIKE_A_WORDED_RATING
    return False


def _association(values: np.ndarray, others: np.ndarray) -> float:
    """Return the size of the rank correlation, or 0 if it is not defined."""
    pairs = pd.DataFrame({"values": values, "others": others})
    return float(np.nan_to_num(abs(pairs.corr("spearman").iloc[0, 1])))


def _explained(given: np.ndarray, guessed: np.ndarray, n_firms: int) -> float:
    """Return the share of wrong guesses of `guessed` that knowing `given` prevents.

    This is Goodman and Kruskal's lambda, without the values of `given` that occur once. It is 0
    if there are too few firms or wrong guesses to tell.
    """
    if not len(given):
        return 0.0
    table = np.zeros((given.max() + 1, guessed.max() + 1), dtype=np.int64)
    np.add.at(table, (given, guessed), 1)
    table = table[table.sum(axis=1) > 1]
    errors = table.sum() - table.sum(axis=0).max(initial=0)
    if errors < _FIRMS_PER_VALUE or min(table.sum(), n_firms) < _FIRMS_PER_VALUE * len(table):
        return 0.0
    return float(1 - (table.sum() - table.max(axis=1).sum()) / errors)
