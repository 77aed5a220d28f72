"""The AUC by time to the event: distress that is near is far easier to see than the rest."""

import numpy as np
import pandas as pd

from creditrs.judge.metrics import auc
from creditrs.judge.resamples import Resamples
from creditrs.judge.tables import summarise
from creditrs.studies.engine.runner import FoldResults, pool
from creditrs.studies.engine.sample import Sample

_COLUMNS = ["split", "model", "year", "events", "auc", "low", "high"]


def auc_by_year(sample: Sample, outcomes: FoldResults, seed: int) -> pd.DataFrame | None:
    """Rank the events of each year ahead against all healthy rows; None if all share a year."""
    months = sample.data.months_to_event
    if months is None:
        return None
    years = np.ceil(months.loc[sample.data.frame.index].to_numpy(float) / 12)
    ahead = np.unique(years[years > 0]).astype(int)
    if len(ahead) < 2:
        return None
    records = []
    for split, (rows, forecasts) in pool(outcomes).items():
        for year in ahead:
            events, healthy = years[rows] == year, sample.codes[rows] == 0
            if not (events.any() and healthy.any()):
                continue
            kept = events | healthy
            resamples = Resamples.draw(sample.groups[rows[kept]], seed)
            with np.errstate(invalid="ignore", divide="ignore"):
                aucs = [
                    auc(each.probabilities[kept, 1], events[kept], resamples)
                    for each in forecasts.values()
                ]
            for model, found in zip(forecasts, summarise(aucs), strict=True):
                records.append((split, model, year, events.sum(), *found[:3]))
    return pd.DataFrame(records, columns=_COLUMNS)
