"""Tables for looking into a finished study: where it errs, what moves it, and what has drifted.

`split` and `model` default to the strictest test of unseen firms and to the model that was saved.
"""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from scipy.special import stdtrit

from creditrs.credit.ratios import OTHER, RISK, categorize
from creditrs.errors import InputError
from creditrs.models.profile import Profile
from creditrs.studies.engine.result import StudyResult
from creditrs.studies.engine.splits import SPLITS

_SECTOR = re.compile("sector|industr|branche|secteur|行业|업종|산업|業種", re.IGNORECASE)
_EVENTS = {"change": "downgrade", "distress": "distressed"}
_PERCENTILES = np.array([5, 15, 30, 50, 70, 85, 95])
# Enough rows for a steady average, and few enough to keep the report quick.
_SAMPLE_ROWS = 100

_Table = Callable[[StudyResult], pd.DataFrame]


def _once(compute: _Table) -> _Table:
    """Keep a costly table for as long as its study lives: findings and charts both ask for it."""
    tables: WeakKeyDictionary[StudyResult, pd.DataFrame] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(result: StudyResult) -> pd.DataFrame:
        require_single(result)
        if result not in tables:
            tables[result] = compute(result)
        return tables[result].copy()

    return remembered


def splits(result: StudyResult) -> list[str]:
    """List the splits that the study has. The first is the one that it is judged on."""
    present = set(result.metrics["split"].unique())
    return [split for split in SPLITS if split in present]


def main_model(result: StudyResult) -> str:
    """Name the model that the study saves."""
    return result.settings["model"]


def held_out(
    result: StudyResult, split: str | None = None, model: str | None = None
) -> pd.DataFrame:
    """Select one model's predictions on one split."""
    require_single(result)
    split, model = split or splits(result)[0], model or main_model(result)
    table = result.predictions
    rows = table[(table["split"] == split) & (table["model"] == model)]
    if rows.empty:
        raise InputError(
            f"This study did not test {model!r} on {split!r}. Its `metrics` list what it tested."
        )
    return rows.reset_index(drop=True)


def require_single(result: StudyResult) -> None:
    """Refuse a study with ``by``, whose groups have their own classes and models."""
    if result.groups:
        first = next(iter(result.groups))
        raise InputError(f"This study has groups. Pass one, such as result.groups[{first!r}].")


def confusion(
    result: StudyResult, split: str | None = None, model: str | None = None
) -> pd.DataFrame:
    """Count rows by actual class (down) and predicted class (across), in the classes' order."""
    rows, size = held_out(result, split, model), len(result.classes)
    cells = _codes(rows["actual"]) * size + _codes(rows["predicted"])
    return pd.DataFrame(
        np.bincount(cells, minlength=size * size).reshape(size, size),
        pd.Index(result.classes, name="actual"),
        pd.Index(result.classes, name="predicted"),
    )


def segments(result: StudyResult) -> list[Any]:
    """List the inputs that divide the rows into groups, such as sector and agency, sector first."""
    frame = result.data.frame
    names = [
        name
        for name in result.data.inputs
        if (_SECTOR.search(str(name)) or not is_numeric_dtype(frame[name]))
        and 2 <= frame[name].nunique() <= 100
    ]
    return sorted(names, key=lambda name: not _SECTOR.search(str(name)))


def errors_by(
    result: StudyResult, column: Any = None, split: str | None = None, model: str | None = None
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
    error = np.abs(predicted - actual)
    if result.kind != "rating":
        error, (actual, predicted) = error > 0, events(result, rows)
    table = pd.DataFrame(
        {
            "level": levels.fillna("missing").astype(str).to_numpy(),
            "firm": firms_of(result, rows),
            "error": error.astype(float),
            "actual": actual,
            "predicted": predicted,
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


def firms_of(result: StudyResult, rows: pd.DataFrame) -> np.ndarray:
    """Number the firms of these predictions."""
    return pd.factorize(rows["row" if result.data.firm is None else "firm"])[0]


def margin(values: np.ndarray, firms: np.ndarray) -> float:
    """Return the 95% margin of a mean whose rows err together by firm; NaN below five firms."""
    totals = np.bincount(pd.factorize(firms)[0], values - values.mean())
    if len(totals) < 5:
        return np.nan
    return float(
        stdtrit(len(totals) - 1, 0.975) * np.sqrt(len(totals) * totals.var(ddof=1)) / len(values)
    )


def events(result: StudyResult, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Tell which predictions met a downgrade or distress, and the probability they gave it."""
    event = _EVENTS[result.kind]
    return (rows["actual"] == event).to_numpy(), rows[f"p_{event}"].to_numpy()


def chance_of(result: StudyResult, rows: pd.DataFrame, column: str) -> np.ndarray:
    """Return the probability that predictions gave to their ``actual`` or ``predicted`` class."""
    chances = rows[[f"p_{name}" for name in result.classes]].to_numpy()
    return chances[np.arange(len(rows)), _codes(rows[column])]


def largest_misses(
    result: StudyResult, split: str | None = None, model: str | None = None, count: int = 10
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
    actual = _codes(rows["actual"])
    miss, chance = _codes(rows["predicted"]) - actual, chance_of(result, rows, "actual")
    if result.kind == "rating":
        order = np.lexsort((chance, -np.abs(miss)))
        order = order[miss[order] != 0]
    else:
        order = np.argsort(chance, kind="stable")
        order = order[events(result, rows)[0][order] & (miss[order] != 0)]
    order = order[~pd.Index(firms_of(result, rows)[order]).duplicated()][:count]
    table = rows[["row", "firm", "date", "actual", "predicted"]].assign(miss=miss, chance=chance)
    return table.iloc[order].reset_index(drop=True)


def cut(result: StudyResult) -> pd.Timestamp | None:
    """Return the first date of the test period, if the study tested on later dates."""
    cuts = result.folds["cut"].dropna()
    return pd.Timestamp(cuts.iloc[0]) if len(cuts) else None


@_once
def drift(result: StudyResult) -> pd.DataFrame:
    """Compare each input in the test period with the period before, as `Profile.drift` does."""
    if (first := cut(result)) is None:
        raise InputError("This study has no test on later dates, so no periods to compare.")
    frame = result.data.frame
    inputs, later = frame[result.data.inputs], frame[result.data.date] >= first
    return Profile.fit(inputs[~later]).drift(inputs[later])


@_once
def drivers(result: StudyResult) -> pd.DataFrame:
    """Rank the saved model's inputs by how much they move its results, on a sample of rows.

    Returns
    -------
    DataFrame
        ``feature, category, risk``, and `share`: the input's part of the mean absolute
        contributions in ``model.explain``. All shares are 0 for a model that uses no input.
    """
    sizes = result.model.explain(_sample(result)).iloc[:, 1:].abs().mean()
    known = categorize(sizes.index, result.settings.get("categories"), result.data.long_names)
    table = pd.DataFrame({"feature": sizes.index, "category": list(known.values())})
    table["risk"] = [RISK.get(category, OTHER) for category in table["category"]]
    table["share"] = sizes.to_numpy() / (sizes.sum() or 1)
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def category_weights(result: StudyResult, level: str = "category") -> pd.DataFrame:
    """Weigh each ``"category"`` of ratios, or each kind of ``"risk"``, heaviest first.

    Returns
    -------
    DataFrame
        `level`, ``risk, features, weight``. In a rating study the weight is the rise in out-of-bag
        error when the group's columns are shuffled together; otherwise it is their `drivers` share.
    """
    require_single(result)
    shuffled = result.category_importance if level == "category" else result.risk_importance
    keys = list(dict.fromkeys([level, "risk"]))
    if shuffled is None:
        sums = drivers(result).groupby(keys, as_index=False)["share"]
        table = sums.agg(features="size", weight="sum")
    else:
        table = shuffled[[*keys, "features"]].assign(weight=shuffled["mean"])
    return table.sort_values("weight", ascending=False, kind="stable", ignore_index=True)


def main_ratios(result: StudyResult, count: int = 6) -> list[Any]:
    """List the most important numeric inputs among those that the saved model uses."""
    require_single(result)
    ranked = drivers(result) if result.selection is None else result.selection
    frame, used = result.data.frame, set(result.model.inputs_) & set(result.data.inputs)
    names = (
        name
        for name in ranked["feature"]
        if name in used
        and is_numeric_dtype(frame[name])
        and not is_bool_dtype(frame[name])
        and np.ptp(_grid(frame[name])) > 0
    )
    return [name for name, _ in zip(names, range(count), strict=False)]


def response(result: StudyResult, features: list[Any] | None = None) -> pd.DataFrame:
    """Show how the saved model's result moves with each ratio: its partial dependence.

    A sample of rows is scored with the ratio set to each of its percentiles in turn, and the
    other inputs as they are. Each row stands alone, without its firm's earlier rows.

    Returns
    -------
    DataFrame
        ``feature, percentile, value``, and the mean `result`: the expected class position for
        ratings, else the probability of a downgrade or of distress.
    """
    features = main_ratios(result) if features is None else features
    table = pd.DataFrame(
        [
            (name, percentile, value)
            for name in features
            for percentile, value in zip(_PERCENTILES, _grid(result.data.frame[name]), strict=True)
        ],
        columns=["feature", "percentile", "value"],
    )
    if table.empty:
        return table.assign(result=np.nan)
    frame = result.data.frame
    sample = frame.sample(min(len(frame), _SAMPLE_ROWS), random_state=0)
    trial = np.repeat(np.arange(len(table)), len(sample))
    copies = sample.iloc[np.tile(np.arange(len(sample)), len(table))].reset_index(drop=True)
    for position, name in enumerate(features):
        own = copies[name].to_numpy(float, na_value=np.nan)
        varied = trial // len(_PERCENTILES) == position
        copies[name] = np.where(varied, table["value"].to_numpy()[trial], own)
    if result.data.firm is not None:
        copies[result.data.firm] = np.arange(len(copies))
    chances = np.asarray(result.model.predict_proba(copies))
    if result.kind == "rating":
        outcome = chances @ np.arange(chances.shape[1])
    else:
        outcome = chances[:, result.classes.index(_EVENTS[result.kind])]
    return table.assign(result=outcome.reshape(len(table), -1).mean(axis=1))


def _grid(column: pd.Series) -> np.ndarray:
    values = column.to_numpy(float, na_value=np.nan)
    finite = values[np.isfinite(values)]
    return np.percentile(finite if len(finite) else [0.0], _PERCENTILES, method="nearest")


def _sample(result: StudyResult) -> pd.DataFrame:
    """Draw rows, a few of each drawn firm, so that models of a firm's history have some."""
    frame, firm = result.data.frame, result.data.firm
    shuffled = frame.sample(min(len(frame), 200 * _SAMPLE_ROWS), random_state=0)
    if firm is not None:
        few = shuffled.groupby(firm, observed=True, dropna=False).head(4)
        shuffled = few.iloc[np.argsort(pd.factorize(few[firm])[0], kind="stable")]
    return shuffled.head(_SAMPLE_ROWS)


def _codes(classes: pd.Series) -> np.ndarray:
    return classes.cat.codes.to_numpy(np.intp)
