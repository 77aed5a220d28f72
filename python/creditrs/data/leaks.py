"""Columns that restate the target.

A ratio takes many values and is never flagged, however well it predicts. What is flagged is
another rating, or a column of few values that the target fixes or that fixes the target.
"""

import re

import numpy as np
import pandas as pd

from creditrs.credit.agencies import AGENCIES, agency_name
from creditrs.credit.scales import is_short_term, parse_ratings
from creditrs.data.roles import is_group, is_whole
from creditrs.reading.headers import words
from creditrs.reading.numbers import as_numbers

_RESTATES = "restates the target"
_RATING = f"{_RESTATES}: another rating of the same firm"
_SAMPLE = 20_000
_MAX_LEVELS = 40
_RATING_HEADER = re.compile(
    r"\b(ratings?|rtg|grade|notch|ig|junk|speculative|high yield|sp(lt|st|sd)icrm|spsdrm)\b"
    r"|评级|등급"
)


def why_leak(values: pd.Series, target: pd.Series, n_firms: int) -> str | None:
    """Say how a column gives the target away, if it does. The target is a rating or a flag."""
    if len(target) > _SAMPLE:
        # A fixed draw: a stride could fall in step with a panel's quarters.
        rows = np.random.default_rng(0).integers(len(target), size=_SAMPLE)
        values, target = values.iloc[rows], target.iloc[rows]
    rated = isinstance(target.dtype, pd.CategoricalDtype)
    classes = (target.cat.codes if rated else target).to_numpy(np.int64)
    values, classes = values[classes >= 0], classes[classes >= 0]
    if rated and _is_rating(values, classes, target.cat.categories):
        return _RATING if values.nunique() > 2 else _RESTATES
    if is_group(values.name):
        return None

    levels, distinct = pd.factorize(values)
    known = levels >= 0
    if not known.all() and _explained(classes, known.astype(np.int64), n_firms) >= 0.98:
        return "restates the target: it is filled for some of its values only"
    if len(distinct) > _MAX_LEVELS:
        return None
    numeric = values.dtype.kind in "fiub"
    discrete = not numeric or is_whole(values)
    # With its gaps as a value, then without them: a flag is often known for only some rows.
    for level, of in ((levels + 1, classes), (levels[known], classes[known])):
        follows = _explained(of, level, n_firms) >= (0.9 if discrete else 0.98)
        fixes = (discrete or rated) and _explained(level, of, n_firms) >= 0.98
        if follows or fixes:
            return _RESTATES
    if not rated:
        return None
    # Bands of the scale, such as investment grade, show even among few firms.
    spans = pd.Series(classes[known]).groupby(levels[known]).agg(["min", "max"]).sort_values("min")
    apart = spans["max"].to_numpy()[:-1] < spans["min"].to_numpy()[1:]
    if len(apart) and apart.all() and min(n_firms, known.sum()) >= max(10, 3 * len(spans)):
        return _RESTATES
    if numeric and 5 <= len(distinct) <= len(target.cat.categories) + 3:
        close = _association(as_numbers(values), classes) >= (0.95 if discrete else 0.9999)
        return _RATING if close else None
    return None


def _is_rating(values: pd.Series, classes: np.ndarray, grades: pd.Index) -> bool:
    """Tell ratings by their symbols or header. One for ESG, say, does not follow the target."""
    header = words(values.name)
    titled = bool(_RATING_HEADER.search(header)) and not is_group(header)
    if values.dtype.kind in "fiub":
        by_agency = agency_name(header) in AGENCIES and is_whole(values)
        return (titled or by_agency) and _association(as_numbers(values), classes) >= 0.5
    known = values.dropna()
    if known.map(is_short_term).astype(bool).mean() > 0.5:
        return True
    for scale in (None, grades):
        parsed = parse_ratings(values, scale)
        if parsed["rating"].count() > 4 * (parsed["status"] == "unreadable").sum():
            notches = parsed["rating"].cat.codes.where(parsed["rating"].notna()).to_numpy(float)
            return _association(notches, classes) >= 0.5 or (titled and "esg" not in header)
    if titled and known.nunique() <= _MAX_LEVELS:
        means = pd.Series(classes).groupby(pd.factorize(values)[0]).transform("mean")
        return _association(means.to_numpy(), classes) >= 0.6
    return False


def _association(values: np.ndarray, classes: np.ndarray) -> float:
    """Return the size of the rank correlation, or 0 if it is not defined."""
    pairs = pd.DataFrame({"values": values, "classes": classes}).dropna()
    return float(np.nan_to_num(abs(pairs.corr("spearman").iloc[0, 1])))


def _explained(given: np.ndarray, guessed: np.ndarray, n_firms: int) -> float:
    """Return the share of wrong guesses of `guessed` that knowing `given` prevents.

    This is Goodman and Kruskal's lambda, without the values of `given` that occur once. It is 0
    if there are too few firms or wrong guesses to tell: any trait of a firm that never changes
    goes with its rating.
    """
    if not len(given):
        return 0.0
    table = np.zeros((given.max() + 1, guessed.max() + 1), dtype=np.int64)
    np.add.at(table, (given, guessed), 1)
    table = table[table.sum(axis=1) > 1]
    errors = table.sum() - table.sum(axis=0).max(initial=0)
    if errors < 3 or min(table.sum(), n_firms) < 3 * len(table):
        return 0.0
    return float(1 - (table.sum() - table.max(axis=1).sum()) / errors)
