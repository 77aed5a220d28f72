"""Tables of a study's inputs: which move the saved model, how, and which have drifted."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from creditrs.credit.ratios import OTHER, RISK, categorize, find_ratio
from creditrs.errors import InputError
from creditrs.models.profile import Profile
from creditrs.report.diagnostics.predictions import cut
from creditrs.report.study import Study, remembered

_PERCENTILES = (5, 15, 30, 50, 70, 85, 95)
# Enough rows for a steady average, and few enough to keep the report quick.
_SAMPLE_ROWS = 100
# They are drawn, at most this many of a firm, from a pool in which most firms have several rows.
_ROWS_A_FIRM, _POOL_ROWS = 4, 200 * _SAMPLE_ROWS


@remembered
def drift(result: Study) -> pd.DataFrame:
    """Compare each input in the test period with the period before, as `Profile.drift` does."""
    result.require_single()
    if (first := cut(result)) is None:
        raise InputError("This study has no test on later dates, so no periods to compare.")
    frame = result.data.frame
    inputs, later = frame[result.data.inputs], frame[result.data.date] >= first
    return Profile.fit(inputs[~later]).drift(inputs[later])


@remembered
def drivers(result: Study) -> pd.DataFrame:
    """Rank the saved model's inputs by how much they move its results, on a sample of rows.

    Returns
    -------
    DataFrame
        ``feature, category, risk``, and `share`: the input's part of the mean absolute
        contributions in ``model.explain``. All shares are 0 for a model that uses no input.
    """
    result.needed("folds")
    sizes = result.model.explain(_sample(result)).iloc[:, 1:].abs().mean()
    known = categorize(sizes.index, result.settings.get("categories"), result.data.long_names)
    table = pd.DataFrame({"feature": sizes.index, "category": list(known.values())})
    table["risk"] = [RISK.get(category, OTHER) for category in table["category"]]
    table["share"] = sizes.to_numpy() / (sizes.sum() or 1)
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def category_weights(result: Study, level: str = "category") -> pd.DataFrame:
    """Weigh each ``"category"`` of ratios, or each kind of ``"risk"``, heaviest first.

    Returns
    -------
    DataFrame
        `level`, ``risk, features``, and `weight`: the share of the group's inputs in `drivers`.
    """
    shares = drivers(result).groupby(list(dict.fromkeys([level, "risk"])), as_index=False)["share"]
    table = shares.agg(features="size", weight="sum")
    return table.sort_values("weight", ascending=False, kind="stable", ignore_index=True)


def main_ratios(result: Study, count: int = 6) -> list[Any]:
    """List the numeric inputs that move the saved model most."""
    return list(islice(varying_numbers(result, drivers(result)["feature"]), count))


def varying_numbers(result: Study, names: Iterable[Any]) -> Iterator[Any]:
    """Keep the names of the saved model's numeric inputs that vary among most rows."""
    frame, used = result.data.frame, set(result.model.inputs_) & set(result.data.inputs)
    for name in names:
        numeric = name in used and is_numeric_dtype(frame[name]) and not is_bool_dtype(frame[name])
        if numeric and np.ptp(percentiles(frame[name], _PERCENTILES)) > 0:
            yield name


@remembered
def labels(result: Study) -> dict[Any, str]:
    """Give each input a name for readers.

    A code such as ``intcov`` gets its ratio's name, or the file's own long name. A header that is
    in words already stays, as do two that would get the same name.
    """
    names = {}
    for name in result.data.inputs:
        header, long_name = str(name), result.data.long_names.get(name, "")
        ratio = find_ratio(header, long_name)
        in_words = " " in header or not header.isascii()
        names[name] = header if in_words else (ratio.label if ratio else long_name) or header
    uses = Counter(names.values())
    return {name: label if uses[label] == 1 else str(name) for name, label in names.items()}


def response(result: Study, features: list[Any] | None = None) -> pd.DataFrame:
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
    values = [percentiles(result.data.frame[name], _PERCENTILES) for name in features]
    table = pd.MultiIndex.from_product([features, _PERCENTILES], names=["feature", "percentile"])
    table = table.to_frame(index=False).assign(value=np.ravel(values))
    settings = list(zip(table["feature"], table["value"], strict=True))
    return table.assign(result=mean_results(result, settings))


def mean_results(result: Study, settings: list[tuple[Any, float]]) -> np.ndarray:
    """Score a sample of rows once for each (input, value), and return the mean results."""
    if not settings:
        return np.empty(0)
    sample = result.data.frame.sample(min(len(result.data.frame), _SAMPLE_ROWS), random_state=0)
    copies = sample.iloc[np.tile(np.arange(len(sample)), len(settings))].reset_index(drop=True)
    varied = {name: copies[name].to_numpy(float, True, np.nan) for name, _ in settings}
    for trial, (name, value) in enumerate(settings):
        varied[name][trial * len(sample) : (trial + 1) * len(sample)] = value
    copies[list(varied)] = np.transpose(list(varied.values()))
    if result.data.firm is not None:
        copies[result.data.firm] = np.arange(len(copies))
    chances = np.asarray(result.model.predict_proba(copies))
    return result.contest.subject.expected(chances).reshape(len(settings), -1).mean(axis=1)


def percentiles(column: pd.Series, wanted: Sequence[int]) -> np.ndarray:
    """Return the values that stand at these percentiles among a column's finite ones."""
    values = column.to_numpy(float, na_value=np.nan)
    finite = values[np.isfinite(values)]
    return np.percentile(finite if len(finite) else [0.0], wanted, method="nearest")


def _sample(result: Study) -> pd.DataFrame:
    """Draw rows, a few of each drawn firm, so that models of a firm's history have some."""
    frame, firm = result.data.frame, result.data.firm
    shuffled = frame.sample(min(len(frame), _POOL_ROWS), random_state=0)
    if firm is not None:
        few = shuffled.groupby(firm, observed=True, dropna=False).head(_ROWS_A_FIRM)
        shuffled = few.iloc[np.argsort(pd.factorize(few[firm])[0], kind="stable")]
    return shuffled.head(_SAMPLE_ROWS)
