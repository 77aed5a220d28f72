"""The models' features and sums, written from their definitions."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtri

from creditrs.models.features import weakness


def derived(kind, a, b, unit_a, unit_b):
    x, y = a / unit_a, b / unit_b
    return [(x - y) / (np.abs(x) + np.abs(y)), a - b, x * y, x * np.maximum(y, 0)][kind]


def normal_scores(values, knots, ranks):
    return ndtri(np.interp(values, knots, ranks).clip(0.025, 0.975))


def past(firms, dates, row):
    """Mark the rows of the same firm with a strictly earlier date."""
    return (firms == firms[row]) & (dates < dates[row])


def carried_forward(values, firms, dates):
    filled = values.copy()
    for row in np.flatnonzero(np.isnan(values)):
        known = past(firms, dates, row) & ~np.isnan(values)
        if known.any():
            filled[row] = values[known & (dates == dates[known].max())].min()
    return filled


def summaries(scores, firms, dates, row, recent_days):
    """Return the typical level, the current one, the mean so far and the spread so far."""
    own = np.arange(len(scores)) == row
    seen = (past(firms, dates, row) | own) & ~np.isnan(scores)
    if not seen.any():
        return np.nan, np.nan, np.nan, np.sqrt(0.2)
    recent = seen & (own | (dates >= dates[row] - np.timedelta64(recent_days, "D")))
    lasting = scores[seen].mean()
    lately = scores[recent].mean() if recent.any() else lasting
    spread = np.sqrt((((scores[seen] - lasting) ** 2).sum() + 0.2) / seen.sum())
    return (lasting + lately) / 2, scores[row] if seen[row] else lately, lasting, spread


def term_columns(X, terms):
    gates = np.where(terms.gates < 0, 1, X[:, terms.gates])
    return X[:, terms.features].clip(terms.lows, terms.highs) * gates


def landmark_columns(X, landmarks):
    seen = (X * landmarks.stretch)[:, landmarks.stretch != 0]
    distances = cdist(seen, landmarks.points, "sqeuclidean")
    return np.exp(-landmarks.gamma * distances) @ landmarks.whitener


def estimated_gaps(scale, values, earlier):
    """`Weakness.fill`, an input at a time."""
    gappy = np.flatnonzero(np.isnan(values)[:, scale.columns].any(axis=1))
    if not len(gappy):
        return earlier
    filled, scores = earlier.copy(), scale._scores(values[gappy][:, scale.columns] * scale.harm)
    known, scores = ~np.isnan(scores), np.nan_to_num(scores)
    for j in np.flatnonzero(~known.all(axis=0)):
        lacking = np.flatnonzero(~known[:, j])
        closeness = known[lacking] * scale.correlations[j]
        closest, correlation = closeness.argmax(axis=1), closeness.max(axis=1)
        error = np.sqrt(1 - correlation**2)
        past = (
            (scores[lacking] - weakness._WITHIN[-1]).clip(0) * (closeness > weakness._RELATED)
        ).max(axis=1)
        expected = correlation * scores[lacking, closest].clip(max=weakness._WITHIN[-1]) + past
        cells = gappy[lacking], scale.columns[j]
        last = earlier[cells] * scale.harm[j]
        lean = np.full(len(lacking), scale.leans[j])
        if j in scale.of_market_value:
            lean *= scale.market_value is not None and known[lacking, scale.market_value]
        first = (expected + lean * error).clip(0)
        score = np.where(np.isnan(last), first, expected + weakness._LATER * lean * error)
        estimate = np.interp(score, weakness._SCORES, scale.levels[j], right=np.inf)
        counts = np.isnan(last) | ((estimate > last) & (lean > 0))
        filled[cells] = np.where(counts, estimate, last) * scale.harm[j]
    return filled
