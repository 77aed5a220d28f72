"""The duration method of Lando and Skødeberg (2002), which uses every move and its exact date."""

import numpy as np
from scipy.linalg import expm

from creditrs.data.panel import take
from creditrs.judge.resamples import Resamples
from creditrs.studies.migration.paths import DAYS_A_YEAR, Paths


def intensities(paths: Paths, resamples: Resamples) -> tuple[np.ndarray, np.ndarray]:
    """Return each resample's generator, and the years that firms spent in each grade.

    A move's intensity is its count over the years spent in the grade that it leaves. The generator
    has a row and a column for each grade and for default, which absorbs. A withdrawal only ends
    the time in a grade.
    """
    n_states = paths.default + 1
    rated = np.flatnonzero(paths.states < paths.default)
    changes, following = paths.changes, paths.changes.following[rated]
    until = np.fmin(take(changes.dates, following), paths.ends[changes.firms[rated]])
    spent = (until - changes.dates[rated]) / np.timedelta64(1, "D") / DAYS_A_YEAR
    # A firm that is missing from a snapshot left, on average, half a step before it.
    arrivals = take(paths.states, following)
    spent = (spent - (arrivals == paths.withdrawn) * paths.step / 2).clip(0)
    years = resamples.take(paths.firms[rated]).totals(paths.states[rated], n_states, spent)

    is_move = (arrivals >= 0) & (arrivals != paths.withdrawn)
    moved = rated[is_move]
    cells = paths.states[moved] * n_states + arrivals[is_move]
    moves = resamples.take(paths.firms[moved]).totals(cells, n_states**2)
    moves = moves.reshape(-1, n_states, n_states)

    generators = moves / np.where(years > 0, years, np.inf)[:, :, None]
    diagonal = np.arange(n_states)
    generators[:, diagonal, diagonal] = -generators.sum(axis=2)
    return generators, years[:, :-1]


def transitions(generators: np.ndarray, years: float, step: float = 0.0) -> np.ndarray:
    """Return the chance of going from each grade to each grade or to default in that time.

    Snapshots `step` years apart show one move a step, which may stand for several. Compounding
    those by the day would understate them, so they are compounded by the step.
    """
    if not step:
        return expm(generators * years)[:, :-1].clip(0, 1)
    n_states = generators.shape[1]
    moves = (generators * step).clip(0)
    moves /= moves.sum(axis=2, keepdims=True).clip(1)
    one_step = moves + np.eye(n_states) * (1 - moves.sum(axis=2, keepdims=True))
    return np.linalg.matrix_power(one_step, round(years / step))[:, :-1].clip(0, 1)
