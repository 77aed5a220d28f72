"""The tables and notes that only a distress study has."""

from typing import Any

import numpy as np
import pandas as pd

from creditrs.estimators.isomap import Isomap
from creditrs.models.distress.embedding import Embedding
from creditrs.models.features.schema import Schema
from creditrs.studies.distress.timing import auc_by_year
from creditrs.studies.engine.runner import FoldResults
from creditrs.studies.engine.sample import Sample

_TUNED = ["dimensions", "vectors", "width", "gamma", "C", "cutoff"]


def tuning(name: str, model: Any) -> dict[str, Any]:
    """Record what a model chose on one fold."""
    choices = {
        "model": name,
        "cutoff": model.cutoff_,
        "converged": getattr(model, "converged_", True),
    }
    return choices | getattr(model, "tuned_", {})


def isomap_tables(sample: Sample, as_published: bool) -> dict[str, Any]:
    """Embed all rows, for the charts alone."""
    inputs = sample.data.frame[sample.data.inputs]
    schema = Schema.fit(inputs, sample.firms)
    scaling = "range" if as_published else "rank"
    isomap = Embedding.fit(schema, schema.values(inputs), "isomap", scaling).reducer
    assert isinstance(isomap, Isomap)
    dimensions = np.arange(len(isomap.residual_variance_)) + 1
    curve = {
        "dimensions": dimensions,
        "residual_variance": isomap.residual_variance_,
        "chosen": dimensions == isomap.n_components_,
    }
    x, y = np.pad(isomap.embedding_, ((0, 0), (0, 1))).T[:2]
    points = {"row": inputs.index, "x": x, "y": y, "actual": sample.data.target.array}
    return {
        "parts": isomap.n_connected_components_,
        "tables": {"residual_variance": pd.DataFrame(curve), "embedding": pd.DataFrame(points)},
    }


def cutoff_note(cost_ratio: float | str, base_rate: float | None) -> str:
    """Say what the type I and type II errors were counted at."""
    if isinstance(cost_ratio, str):
        rule = "the base rate, which weighs type I and type II error alike (see `cost_ratio`)"
    else:
        rule = f"{1 / (1 + cost_ratio):.3g}, for a cost ratio of {cost_ratio:g}"
    note = f"A firm is called distressed when its probability is above {rule}."
    if base_rate is not None:
        note += f" The saved model's probabilities are corrected to a base rate of {base_rate:.2%}."
    return note


def finish(
    sample: Sample, seed: int, outcomes: FoldResults, final: dict[str, Any]
) -> dict[str, Any]:
    """Gather the folds' choices and the final fits."""
    records = [
        {"split": fold.split, "fold": fold.number} | record
        for fold, outcome in outcomes
        for record in outcome.found
    ]
    table = pd.DataFrame(records, columns=["split", "fold", "model", *_TUNED, "converged"])
    converged = table.pop("converged")
    first = table[table["split"] == table["split"].iloc[0]]
    medians = first.groupby("model", sort=False)[_TUNED].median().reset_index()
    details = {"models": medians, "tuning": table} | final["isomap"]["tables"]
    if (timing := auc_by_year(sample, outcomes, seed)) is not None:
        details["time_to_event"] = timing
    if shares := getattr(final["model"], "shares_", None):
        details["blend"] = pd.DataFrame(shares.items(), columns=["part", "share"])
    notes = [
        f"The RVM of {name} did not converge in {count} of its folds."
        for name, count in table["model"][~converged].value_counts().items()
    ]
    if (parts := final["isomap"]["parts"]) > 1:
        notes.append(f"Isomap's graph fell into {parts} parts, joined by their closest rows.")
    return {"details": details, "notes": notes}
