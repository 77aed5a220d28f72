"""A model's results under shocks, which no firm gains from if they are adverse."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.ratios import find_ratio, same_ratio
from creditrs.credit.shocks import ITEM_SIGNS
from creditrs.errors import InputError
from creditrs.models.rows import Rows
from creditrs.models.scoring.sense import HIGHEST, LOWEST, InputSense
from creditrs.reading.headers import hint, match_columns


def input_shocks(sense: InputSense, shocks: Mapping[Any, float]) -> dict[int, float]:
    """Key shocks to the model's own inputs by position. Any other name is refused."""
    names = sense.model.profile_.numeric
    found = match_columns(names, list(shocks), same_ratio)
    # A column that was declared to hold a ratio goes by that ratio's names too.
    columns = zip(sense.ratios, sense.model.inputs_, strict=True)
    declared = {ratio: name for ratio, name in columns if ratio and not find_ratio(name)}
    for name in shocks.keys() - found.keys():
        if (ratio := find_ratio(name)) in declared:
            found[name] = declared[ratio]
            continue
        why = " A shock to an item needs a table of statements." if name in ITEM_SIGNS else ""
        raise InputError(
            f"{name!r} cannot be shocked: it is not among the model's numeric inputs.{why} "
            f"{hint(names, name)}"
        )
    return {sense.model.inputs_.index(found[name]): share for name, share in shocks.items()}


def shock_inputs(sense: InputSense, rows: Rows, shocks: Mapping[int, float]) -> Rows:
    """Move each input by a share of its absolute value. One that ranks worst already stays."""
    values = rows.values.copy()
    for j, share in shocks.items():
        movable = np.isfinite(sense.in_order(values[:, j], j))
        moved = values[movable, j] + share * np.abs(values[movable, j])
        # Such a ratio must not fall through 0, which would take it from the best to the worst.
        values[movable, j] = moved.clip(0) if sense.negative_is_worst[j] else moved
    return replace(rows, values=values)


def is_adverse(sense: InputSense, items: Mapping[str, float], inputs: Mapping[int, float]) -> bool:
    """Tell whether some shock is known to do harm, and none is known to help."""
    gains = [ITEM_SIGNS.get(name, 0) * share for name, share in items.items()]
    gains += [sense.signs[j] * share for j, share in inputs.items()]
    return min(gains, default=0) < 0 and max(gains) <= 0


def adverse_probabilities(
    sense: InputSense, rows: Rows, shocked: Rows, before: np.ndarray
) -> np.ndarray:
    """Return the probabilities under an adverse shock, given those `before` it.

    Arithmetic alone can reward such a shock: more interest brings a loss's interest cover nearer
    to 0, and a loss on negative equity is a high return. So the worst of three readings counts:
    every ratio as shocked, only the signed ratios that worsen, and no shock at all.
    """
    model, order = sense.model, 1 if sense.model.wording.harm > 0 else -1
    worsened = replace(rows, values=_only_worsened(sense, rows.values, shocked.values))
    readings = np.stack([before, model.probabilities(shocked), model.probabilities(worsened)])
    or_better = readings[:, :, ::order].cumsum(axis=2)[:, :, :-1].min(axis=0)
    worst = np.diff(or_better, prepend=0, append=1).clip(0)[:, ::order]
    # Rows that the shock leaves alone keep their figures to the last digit.
    unmoved = (or_better == before[:, ::order].cumsum(axis=1)[:, :-1]).all(axis=1)
    return np.where(unmoved[:, None], before, worst)


def _only_worsened(sense: InputSense, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Keep the changes that go against a sign. A ratio that loses its meaning takes its worst."""
    worst = np.where(sense.signs > 0, sense.quantiles[:, LOWEST], sense.quantiles[:, HIGHEST])
    after = np.where(np.isnan(after), worst, after)
    old, new = sense.in_order(before), sense.in_order(after)
    return np.where(
        np.where(sense.signs > 0, new < old, (sense.signs < 0) & (new > old)), after, before
    )


def migration(before: pd.Series, after: pd.Series) -> pd.DataFrame:
    """Count firms by their result before the shock (down) and under it (across)."""
    counts = pd.crosstab(before.array, after.array, dropna=True)
    counts = counts.loc[counts.any(axis=1), counts.any(axis=0)]
    table = pd.DataFrame(counts.to_numpy(), columns=[str(label) for label in counts.columns])
    table.insert(0, "from", [str(label) for label in counts.index])
    table.insert(1, "firms", counts.sum(axis=1).to_numpy())
    return table
