"""The duration method of Lando and Skødeberg (2002), which uses every move and its exact date."""

import numpy as np
from scipy.linalg import expm

from creditrs.studies.engine.metrics import Resamples
from creditrs.studies.migration.paths import DAYS_A_YEAR, Paths


def intensities(paths: Paths, resamples: Resamples) -> tuple[np.ndarray, np.ndarray]:
    """Return each resample's generator, and the years that firms spent in each grade.

    A move's intensity is its count over the years spent in the grade that it leaves. The generator
    has a row and a column for each grade and for default, which absorbs. A withdrawal only ends
    the time in a grade.
    """
    n_states = paths.default + 1
    rated = np.flatnonzero(paths.states < paths.default)
    spent = (np.minimum(paths.until, paths.ends[paths.paths]) - paths.days)[rated] / DAYS_A_YEAR
    years = resamples.take(paths.firms[rated]).totals(paths.states[rated], n_states, spent)

    left = rated[paths.goes_on[rated]]
    moved = left[paths.states[left + 1] != paths.withdrawn]
    cells = paths.states[moved] * n_states + paths.states[moved + 1]
    moves = resamples.take(paths.firms[moved]).totals(cells, n_states**2)
    moves = moves.reshape(-1, n_states, n_states)

    generators = moves / np.where(years > 0, years, np.inf)[:, :, None]
    diagonal = np.arange(n_states)
    generators[:, diagonal, diagonal] = -generators.sum(axis=2)
    return generators, years[:, :-1]


def transitions(generators: np.ndarray, years: float) -> np.ndarray:
    """Return the chance of going from each grade to each grade or to default in that time."""
    return expm(generators * years)[:, :-1].clip(0, 1)
