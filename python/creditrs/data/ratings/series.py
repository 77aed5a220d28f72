"""Noticing two series of ratings that a column tells apart by codes which we do not know."""

import numpy as np
import pandas as pd

from creditrs.data.panel import Panel, pair_numbers
from creditrs.data.ratings.meanings import ACTION_HEADER, has_few_values
from creditrs.data.ratings.section import Ratings
from creditrs.data.roles import SOURCE
from creditrs.errors import setting
from creditrs.patterns import Pattern
from creditrs.reading.headers import plain

_MAX_SERIES = 4
# A column restates the rating, as its number or its band, if that fixes this share of its cells.
_RESTATED = 0.9
# A rating that goes to and fro makes series of its upgrades and downgrades, too.
_ABOUT_MOVES = Pattern(rf"{ACTION_HEADER.pattern}|outlook|watch|change|grade|\bup\b|negati|调")
# Series run side by side if a firm's rows switch between them this often, and following each apart
# leaves at most this share of the rating's moves. With fewer steps, chance could explain it.
_SWITCHES, _MOVES_LEFT, _LEAST_STEPS = 0.3, 0.5, 20


def ask_about_series(
    others: pd.DataFrame, section: Ratings, streams: Panel, notches: np.ndarray
) -> Ratings:
    """Ask if one of the `others` parts two sources or types, whose gap would pass for moves."""
    streams = streams.where(notches >= 0)
    rated = streams.placed
    for name, values in others.items():
        if (
            name in section.columns
            or values.dtype.kind not in "Oiu"
            or not has_few_values(values, _MAX_SERIES)
        ):
            continue
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        moves, switches = _steps(streams, notches), np.count_nonzero(_steps(streams, codes))
        if switches < max(_SWITCHES * len(moves), _LEAST_STEPS):
            continue
        restating = pd.crosstab(notches[rated], codes[rated]).max(axis=1).sum()
        if restating >= _RESTATED * rated.sum() or _ABOUT_MOVES.search(plain([name, *distinct])):
            continue
        series = Panel(pair_numbers(streams.firms, codes), streams.dates).where(rated)
        apart = _steps(series, notches)
        if len(apart) >= _LEAST_STEPS and apart.mean() < _MOVES_LEFT * moves.mean():
            counts = values[rated].astype(str).value_counts().sort_index()
            choice = f"{setting('rename', {name: 'agency'})} {setting('agency', counts.idxmax())}"
            advice = (
                "add a column that names the agency"
                if name == SOURCE
                else f"choose it with {choice}"
            )
            return section.asking(
                "agency_column",
                f"Column {name!r} divides each firm's ratings into series that disagree: "
                f"{', '.join(map(repr, counts.index))}. Keep the rows of one, or {advice}.",
            )
    return section


def _steps(panel: Panel, values: np.ndarray) -> np.ndarray:
    """Return how far the value of each row lies from that of the row before it."""
    return np.abs(values.astype(np.int64) - values[panel.previous])[panel.previous >= 0]
