"""Whether a study's model makes credit sense, and which input lies behind a suspect result."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from creditrs.credit.ratios import Ratio, find_ratio
from creditrs.distributions import student_quantile
from creditrs.models.features.schema import Schema
from creditrs.models.features.signs import Signs
from creditrs.ranking import auc
from creditrs.report.diagnostics.inputs import drivers, mean_results, percentiles, varying_numbers
from creditrs.report.diagnostics.predictions import expectations, firms_of, held_out
from creditrs.report.study import Study, remembered

# An input is a main one if it is among so many, and has this share of all contributions.
_MAIN_INPUTS, _MAIN_SHARE = 10, 0.02
# An input's direction is read between these percentiles, where most firms lie.
_SPAN = (15, 50, 85)
# A move below this share of the largest one counts as none.
_NEGLIGIBLE = 0.05
# The chance that luck alone makes any of the inputs seem to go clearly against its sign.
_LEVEL = 0.05
# So many rows tell an input's strength well enough, in bins of at least so many.
_STRENGTH_ROWS, _BIN_ROWS, _MAX_BINS = 20_000, 10, 50


@remembered
def credit_sense(result: Study) -> pd.DataFrame:
    """Set the direction that each main input should have against the one that it has.

    Returns
    -------
    DataFrame
        One row for each main numeric input of the saved model, and for each other whose sign the
        data contradicts: `feature`; `share`, as in `drivers`; `expected`, +1 if more should never
        be worse, -1 if never better, and else 0; `imposed`, whether the model is held to that;
        `fitted`, which is ``better``, ``worse``, ``mixed`` or ``flat`` as the input rises;
        `contradicted`; and `cost`, the share of the held-out squared error that a contradicted
        sign accounts for.
    """
    imposed = getattr(result.model, "signs_", None) or {}
    shares = drivers(result).set_index("feature")["share"]
    numbers = list(varying_numbers(result, shares.index))
    main = [name for name in numbers if shares[name] >= _MAIN_SHARE][:_MAIN_INPUTS]
    against = _pulls_against(result, {name: imposed[name] for name in numbers if name in imposed})
    names = [name for name in numbers if name in main or name in against.index]

    steps = _steps(result, names)
    table = pd.DataFrame({"feature": pd.Series(names, dtype=object)})
    table["share"] = shares[names].to_numpy()
    table["expected"] = [imposed.get(name) or _expected(result, name)[1] for name in names]
    table["imposed"] = np.array([name in imposed for name in names], bool)
    table["fitted"] = [_direction(each, np.abs(steps).max()) for each in steps]
    # Errors also pull against a sign that is right but overdone. So the pull must outweigh the fit.
    pull = against["pull"].reindex(names).to_numpy() * (_SPAN[-1] - _SPAN[0]) / 100
    table["contradicted"] = pull > np.abs(steps.sum(axis=1))
    table["cost"] = against["cost"].reindex(names).where(table["contradicted"].array).to_numpy()
    return table[table["feature"].isin(main) | table["contradicted"]].reset_index(drop=True)


def _expected(result: Study, name: Any) -> tuple[Ratio | None, int]:
    """Return an input's ratio and sign: as the user gave them, or as its names tell."""
    given = result.settings.get("monotonic")
    called = given.get(name) if isinstance(given, dict) else None
    ratio = find_ratio(
        called if isinstance(called, str) else name, result.data.long_names.get(name, "")
    )
    return ratio, called if isinstance(called, int) else ratio.sign if ratio else 0


def _steps(result: Study, names: list[Any]) -> np.ndarray:
    """Return inputs x 2: the rise in risk from each percentile of `_SPAN` to the next."""
    settings = []
    for name in names:
        values, ratio = result.data.frame[name], _expected(result, name)[0]
        if ratio and (ratio.negative_is_worst or ratio.negative_is_ambiguous):
            # A negative denominator does not make a low value.
            values = values[values >= 0]
        settings += [(name, value) for value in percentiles(values, _SPAN)]
    return np.diff(mean_results(result, settings).reshape(len(names), len(_SPAN)))


def _direction(steps: np.ndarray, largest: float) -> str:
    rises, falls = (bool((side * steps > _NEGLIGIBLE * largest).any()) for side in (1, -1))
    if rises == falls:
        return "mixed" if rises else "flat"
    return "worse" if rises else "better"


def _pulls_against(result: Study, signs: dict[Any, int]) -> pd.DataFrame:
    """Find the signed inputs along which the held-out errors clearly run against the sign.

    The outcome is regressed on the model's expectation and on one input's rank, with errors
    clustered by firm and a level shared among the inputs. `pull` is the fall in the outcome from
    the input's best value to its worst, and `cost` the share of squared error that it explains.
    """
    rows = held_out(result)
    firms = firms_of(result, rows)
    if not signs or not firms.max():
        return pd.DataFrame(columns=["pull", "cost"], dtype=float)
    observed, expected = expectations(result, rows)
    known = np.column_stack([np.ones(len(rows)), expected])
    both = np.column_stack([observed, _merits(result, signs).loc[rows["row"]]])
    unexplained = both - known @ np.linalg.lstsq(known, both)[0]
    errors, merits = unexplained[:, :1], unexplained[:, 1:]

    by_firm = pd.DataFrame(errors * merits).groupby(firms).sum().to_numpy()
    total = by_firm.sum(axis=0)
    critical = student_quantile(int(firms.max()), 1 - _LEVEL / len(signs))
    clear = total > critical * np.linalg.norm(by_firm, axis=0)
    pull = total[clear] / (merits[:, clear] ** 2).sum(axis=0)
    cost = pull * total[clear] / (errors**2).sum()
    return pd.DataFrame({"pull": pull, "cost": cost}, pd.Index(list(signs), dtype=object)[clear])


def _merits(result: Study, signs: dict[Any, int]) -> pd.DataFrame:
    """Rank the rows on each signed input as the model reads it: the better, the higher."""
    inputs = result.data.frame[list(signs)]
    schema = Schema.fit(inputs, np.arange(len(inputs)))
    values = schema.values(inputs)
    given = result.model.monotonic if isinstance(result.model.monotonic, dict) else {}
    as_given = {name: given.get(name, sign) for name, sign in signs.items()}
    values = Signs.fit(as_given, schema, values)(values, earlier=values)
    return pd.DataFrame(values * list(signs.values()), inputs.index).rank(pct=True).fillna(0.5)


@remembered
def strength_alone(result: Study) -> pd.DataFrame:
    """Measure how well each input orders the outcomes on its own, the strongest first.

    Returns
    -------
    DataFrame
        `feature`, and `concordance`: of two rows with different outcomes, the chance that the
        input's level, range or absence tells which is the worse. For an event it is an AUC.
    """
    target = result.data.target.dropna()
    target = target.sample(min(len(target), _STRENGTH_ROWS), random_state=0)
    observed = result.contest.subject.observed(target.cat.codes.to_numpy(np.intp)).astype(np.intp)
    frame = result.data.frame.loc[target.index]
    strengths = [_concordance(_bins(frame[name]), observed) for name in result.data.inputs]
    table = pd.DataFrame({"feature": result.data.inputs, "concordance": strengths})
    return table.sort_values("concordance", ascending=False, kind="stable", ignore_index=True)


def _bins(column: pd.Series) -> np.ndarray:
    """Number a column's ranges or levels. Gaps get a bin, and rare levels share one."""
    if is_numeric_dtype(column):
        count = np.clip(len(column) // _BIN_ROWS, 2, _MAX_BINS)
        ranks = column.astype(float).rank(pct=True).to_numpy()
        return np.nan_to_num(np.ceil(count * ranks)).astype(np.intp)
    levels = pd.factorize(column, use_na_sentinel=False)[0]
    return np.where(np.bincount(levels)[levels] < _BIN_ROWS, 0, levels + 1)


def _concordance(bins: np.ndarray, observed: np.ndarray) -> float:
    """Order the bins by their mean outcome, and count the pairs of rows that this orders well."""
    risk = pd.Series(observed).groupby(bins).transform("mean").to_numpy()
    sizes = np.bincount(observed)
    pairs = sizes * (sizes.cumsum() - sizes)
    aucs = [auc(risk[observed <= c], observed[observed <= c] == c) for c in np.flatnonzero(pairs)]
    return float(aucs @ pairs[pairs > 0] / max(pairs.sum(), 1))
