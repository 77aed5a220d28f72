"""The forest's definitions in plain NumPy, one node and one row at a time."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.integrate import quad
from scipy.stats import chi2

MISSING = 255


def log_p_value(statistic, df):
    """ln P(X >= statistic); far in the tail, by integrating the density relative to its value."""
    if df == 0 or statistic <= 0:
        return 0.0
    if chi2.logsf(statistic, df) > -600:
        return chi2.logsf(statistic, df)
    relative = quad(lambda t: (1 + t / statistic) ** (df / 2 - 1) * math.exp(-t / 2), 0, np.inf)
    return chi2.logpdf(statistic, df) + math.log(relative[0])


def bins_for_test(values, categorical):
    """One bin a level, or quartile bins in which a value that fills a quarter starts a bin."""
    if categorical:
        return values
    seen = np.sort(values[values != MISSING])
    marks = [seen[math.ceil(len(seen) * quarter / 4) - 1] for quarter in (1, 2, 3, 4)]
    bins = sum(
        values >= marks[i] if marks[i] == marks[i + 1] else values > marks[i] for i in range(3)
    )
    return np.where(values == MISSING, 4, bins)


def association(bins, y, ordinal):
    """ln p of Pearson's test or, for ordered classes, of the test of equal mean positions."""
    table = np.array([[np.sum(y[bins == b] == k) for k in np.unique(y)] for b in np.unique(bins)])
    if ordinal:
        means = table @ np.unique(y) / table.sum(axis=1)
        between = table.sum(axis=1) @ (means - y.mean()) ** 2
        return log_p_value(between / y.var(ddof=1), len(table) - 1)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(y)
    df = (table.shape[0] - 1) * (table.shape[1] - 1)
    return log_p_value(((table - expected) ** 2 / expected).sum(), df)


def node_tests(x, y, categorical, pairs, ordinal):
    """ln p for each column that varies, and for each pair of them."""
    varying = [j for j in range(x.shape[1]) if len(np.unique(x[:, j])) > 1]
    bins = {j: bins_for_test(x[:, j], categorical[j]) for j in varying}
    found = {(j,): association(bins[j], y, ordinal) for j in varying}
    for a, b in combinations(varying, 2) if pairs else ():
        found[a, b] = association(bins[a] * 256 + bins[b], y, ordinal)
    return found


def gini_gain(goes_right, y, weights, ordinal):
    classes = np.arange(y.max() + 1)
    indicators = y[:, None] <= classes if ordinal else y[:, None] == classes

    def impurity(rows):
        shares = np.average(indicators[rows], axis=0, weights=weights[rows])
        return weights[rows].sum() * (shares * (1 - shares)).sum()

    return impurity(slice(None)) - impurity(goes_right) - impurity(~goes_right)


def best_gain(values, y, weights, categorical, ordinal, min_leaf=1):
    """The best gain of any cut, or any subset, trying missing values on both sides."""
    levels = np.unique(values)
    if categorical:
        subsets = (s for size in range(1, len(levels)) for s in combinations(levels, size))
        sides = [np.isin(values, subset) for subset in subsets]
    else:
        sides = [(values > cut) & keep for cut in levels for keep in (True, values != MISSING)]
    allowed = [side for side in sides if min_leaf <= side.sum() <= len(y) - min_leaf]
    return max((gini_gain(side, y, weights, ordinal) for side in allowed), default=-np.inf)


@dataclass
class Node:
    cover: float
    value: np.ndarray | None = None
    column: int = -1
    right_bytes: np.ndarray | None = None
    children: tuple = ()


def unpack(trees):
    """Each column's edges and each tree's root, from the saved form."""
    arrays = trees.to_arrays()
    edges = np.split(arrays["edges"], np.cumsum(arrays["edge_counts"].astype(int))[:-1])
    values = arrays["values"].reshape(len(arrays["covers"]), -1).astype(float)
    subsets = np.unpackbits(arrays["subsets"].view(np.uint8), bitorder="little").reshape(-1, 256)
    subset_of = np.cumsum(arrays["kinds"] == 2) - 1

    def node(number, first_split, first_leaf):
        if number < 0:
            return Node(float(arrays["covers"][first_leaf + ~number]), values[first_leaf + ~number])
        at = first_split + number
        right = np.arange(256) >= arrays["left_bins"][at]
        right[MISSING] = arrays["kinds"][at] == 0
        if arrays["kinds"][at] == 2:
            right = subsets[subset_of[at]] == 1
        pair = arrays["children"][2 * at : 2 * at + 2].tolist()
        children = tuple(node(child, first_split, first_leaf) for child in pair)
        return Node(sum(c.cover for c in children), None, arrays["columns"][at], right, children)

    counts = arrays["split_counts"].tolist()
    firsts = np.cumsum([0, *counts]).tolist()
    return edges, [node(0 if n else -1, firsts[t], firsts[t] + t) for t, n in enumerate(counts)]


def to_bytes(X, edges):
    columns = [np.searchsorted(e, column) for e, column in zip(edges, X.T, strict=True)]
    return np.where(np.isnan(X), MISSING, np.column_stack(columns))


def visit(node, x, rows):
    """Every node, with the rows that reach it and which of them go right."""
    right = node.right_bytes[x[rows, node.column]] if node.children else None
    yield node, rows, right
    if node.children:
        yield from visit(node.children[0], x, rows[~right])
        yield from visit(node.children[1], x, rows[right])


def predict(root, x):
    leaves = [(n, rows) for n, rows, _ in visit(root, x, np.arange(len(x))) if not n.children]
    out = np.empty((len(x), len(leaves[0][0].value)))
    for leaf, rows in leaves:
        out[rows] = leaf.value
    return out


def permutation_rise(root, x, y, columns, rng, ordinal=False):
    """The rise in a tree's error when these columns are shuffled together."""

    def error(inputs):
        probabilities = predict(root, inputs)
        if ordinal:
            return np.abs((probabilities.cumsum(axis=1) < 0.5).sum(axis=1) - y).mean()
        return (probabilities.argmax(axis=1) != y).mean()

    shuffled = x.copy()
    shuffled[:, columns] = x[rng.permutation(len(x))][:, columns]
    return error(shuffled) - error(x)


def shapley_values(root, row, weights):
    """By the definition: every coalition, with absent columns averaged by training weight."""

    def worth(node, present):
        if not node.children:
            return node.value @ weights
        if node.column in present:
            return worth(node.children[int(node.right_bytes[row[node.column]])], present)
        return sum(child.cover * worth(child, present) for child in node.children) / node.cover

    width = len(row)
    worths = {
        frozenset(coalition): worth(root, coalition)
        for size in range(width + 1)
        for coalition in combinations(range(width), size)
    }
    values = np.zeros(width)
    for coalition, without in worths.items():
        for column in set(range(width)) - coalition:
            share = 1 / (width * math.comb(width - 1, len(coalition)))
            values[column] += share * (worths[coalition | {column}] - without)
    return worths[frozenset()], values
