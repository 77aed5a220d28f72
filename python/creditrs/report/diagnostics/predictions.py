"""Tables of a study's held-out predictions: where the model errs."""

import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from creditrs.distributions import student_quantile
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.report.study import Study
from creditrs.report.wording import SPLITS

_SECTOR = Pattern("sector|industr|branche|secteur|行业|업종|산업|業種", re.IGNORECASE)
# A column with more levels is no way to group errors.
_MAX_SEGMENTS = 100
# With fewer, a margin would be too unsteady to show.
_MIN_FIRMS = 5


def splits(result: Study) -> list[str]:
    """List the splits that the study has. The first is the one that it is judged on."""
    present = set(_folds(result)["split"])
    return [split for split in SPLITS if split in present]


def held_out(result: Study, split: str | None = None, model: str | None = None) -> pd.DataFrame:
    """Select one model's predictions on one split, for the rows that were rated."""
    result.require_single()
    split, model = split or splits(result)[0], model or result.settings["model"]
    table = result.predictions
    rows = table[(table["split"] == split) & (table["model"] == model) & table["rated"]]
    if rows.empty:
        raise InputError(
            f"This study did not test {model!r} on {split!r}. Its `metrics` list what it tested."
        )
    return rows.reset_index(drop=True)


def confusion(result: Study, split: str | None = None, model: str | None = None) -> pd.DataFrame:
    """Count rows by actual class (down) and predicted class (across), in the classes' order."""
    rows, size = held_out(result, split, model), len(result.classes)
    cells = _codes(rows["actual"]) * size + _codes(rows["predicted"])
    return pd.DataFrame(
        np.bincount(cells, minlength=size * size).reshape(size, size),
        pd.Index(result.classes, name="actual"),
        pd.Index(result.classes, name="predicted"),
    )


def segments(result: Study) -> list[Any]:
    """List the inputs that divide the rows into groups, such as sector and agency, sector first."""
    frame = result.data.frame
    names = [
        name
        for name in result.data.inputs
        if (_SECTOR.search(str(name)) or not is_numeric_dtype(frame[name]))
        and 2 <= frame[name].nunique() <= _MAX_SEGMENTS
    ]
    return sorted(names, key=lambda name: not _SECTOR.search(str(name)))


def errors_by(
    result: Study, column: Any = None, split: str | None = None, model: str | None = None
) -> pd.DataFrame:
    """Sum up the held-out errors by the levels of `column`, or by year without one.

    Returns
    -------
    DataFrame
        ``level, rows, firms``; `error`, the mean class error for ratings and else the share of
        wrong calls, with its 95% `margin` over firms (NaN below five firms); and the mean
        `actual` and `predicted` class position or, for events, their observed and predicted rate.
    """
    rows = held_out(result, split, model)
    if column is not None:
        levels = result.data.frame[column].loc[rows["row"]].astype(object)
    elif result.data.date is not None:
        levels = rows["date"].dt.year
    else:
        raise InputError("This study has no dates. Name a column to group the errors by.")
    actual, predicted = _codes(rows["actual"]), _codes(rows["predicted"])
    subject = result.contest.subject
    table = pd.DataFrame(
        {
            "level": levels.fillna("missing").astype(str).to_numpy(),
            "firm": firms_of(result, rows),
            "error": subject.error(actual, predicted).astype(float),
            "actual": subject.observed(actual),
            "predicted": subject.forecast(predicted, _probabilities(result, rows)),
        }
    )
    groups = table.groupby("level")
    summary = groups.agg(
        rows=("firm", "size"),
        firms=("firm", "nunique"),
        **{name: (name, "mean") for name in ("error", "actual", "predicted")},
    )
    margins = [margin(part["error"].to_numpy(), part["firm"].to_numpy()) for _, part in groups]
    summary.insert(3, "margin", margins)
    return summary.reset_index()


def firms_of(result: Study, rows: pd.DataFrame) -> np.ndarray:
    """Number the firms of these predictions."""
    return pd.factorize(rows["row" if result.data.firm is None else "firm"])[0]


def margin(values: np.ndarray, firms: np.ndarray) -> float:
    """Return the 95% margin of a mean whose rows err together by firm; NaN below five firms."""
    totals = np.bincount(pd.factorize(firms)[0], values - values.mean())
    if len(totals) < _MIN_FIRMS:
        return np.nan
    error = np.sqrt(len(totals) * totals.var(ddof=1)) / len(values)
    return float(student_quantile(len(totals) - 1, 0.975) * error)


def expectations(result: Study, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return what happened and what was expected: a class's position, or an event's chance."""
    subject = result.contest.subject
    return subject.observed(_codes(rows["actual"])), subject.expected(_probabilities(result, rows))


def chance_of(result: Study, rows: pd.DataFrame, column: str) -> np.ndarray:
    """Return the probability that predictions gave to their ``actual`` or ``predicted`` class."""
    return _probabilities(result, rows)[np.arange(len(rows)), _codes(rows[column])]


def largest_misses(
    result: Study, split: str | None = None, model: str | None = None, count: int = 10
) -> pd.DataFrame:
    """List the worst held-out predictions, one a firm.

    For ratings they are the furthest from the actual class; otherwise they are the downgrades or
    distressed firms that were given the lowest probability.

    Returns
    -------
    DataFrame
        ``row, firm, date, actual, predicted``; `miss`, in classes, above 0 where the model was
        too harsh; and `chance`, the probability that it gave to what happened.
    """
    rows = held_out(result, split, model)
    actual, predicted = _codes(rows["actual"]), _codes(rows["predicted"])
    miss, chance = predicted - actual, chance_of(result, rows, "actual")
    order = result.contest.subject.misses(actual, predicted, chance)
    order = order[~pd.Index(firms_of(result, rows)[order]).duplicated()][:count]
    table = rows[["row", "firm", "date", "actual", "predicted"]].assign(miss=miss, chance=chance)
    return table.iloc[order].reset_index(drop=True)


def cut(result: Study) -> pd.Timestamp | None:
    """Return the first date of the test period, if the study tested on later dates."""
    cuts = _folds(result)["cut"].dropna()
    return pd.Timestamp(cuts.iloc[0]) if len(cuts) else None


def _folds(result: Study) -> pd.DataFrame:
    if result.folds is None:
        raise InputError(f"A {result.kind} study holds no rows out, so it has no splits.")
    return result.folds


def _probabilities(result: Study, rows: pd.DataFrame) -> np.ndarray:
    return rows[[f"p_{name}" for name in result.classes]].to_numpy()


def _codes(classes: pd.Series) -> np.ndarray:
    return classes.cat.codes.to_numpy(np.intp)
