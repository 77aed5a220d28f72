"""Each node of a default tree against the plain twin of its rule."""

from collections import Counter

import numpy as np
import pytest

from creditrs import CurvatureForestClassifier
from reference import forest as reference
from reference.forest_rule import Lead, Rule

WIDTH = 5


def table(kind, rows):
    rng = np.random.default_rng(rows)
    X = rng.random((rows, WIDTH))
    X[:, 4] = rng.integers(3, size=rows)
    signal = {
        "trend": 3 * X[:, 0] + np.abs(4 * X[:, 1] - 2) + X[:, 4] / 3,
        "checkerboard": 2.0 * ((X[:, 0] > 0.5) ^ (X[:, 1] > 0.5)),
        "hidden": 2.0 * ((X[:, 0] > 0.5) ^ (X[:, 1] > 0.5) ^ (X[:, 2] > 0.3)) + 4 * X[:, 3],
        "noise": 0,
    }[kind]
    score = signal + rng.normal(size=rows)
    return X, (score > np.median(score)).astype(int)


def follows(decision, node, x, y, right):
    """Tell whether the node did what was decided: it is a leaf, or has the best of those cuts."""
    if not (node.children and decision.columns):
        return not node.children and not decision.columns
    if node.column not in decision.columns:
        return False
    # These two try only some of the cuts, or judge them a level further down.
    if decision.step in ("twig", "look ahead"):
        return True
    ones = np.ones(len(y))
    best = max(best_gain(x[:, j], y) for j in decision.columns)
    return reference.gini_gain(right, y, ones, False) == pytest.approx(best, rel=1e-3, abs=1e-5)


def best_gain(values, y):
    """The best Gini gain of any cut, for two classes."""
    rows, ones = np.bincount(values).cumsum()[:-1], np.bincount(values, y).cumsum()[:-1]
    rows, ones = rows[rows > 0], ones[rows > 0]
    return (2 * len(y) * (ones - rows * y.mean()) ** 2 / (rows * (len(y) - rows))).max()


def steps_taken(X, y, seed, max_features, alpha):
    """Follow one tree, and count the nodes that only one step of the rule explains."""
    forest = CurvatureForestClassifier(1, alpha=alpha, max_features=max_features, random_state=seed)
    edges, (root,) = reference.unpack(forest.fit(X, y).trees_)
    x = reference.to_bytes(X, edges)
    rule = Rule(x, y, edges, [False] * WIDTH, alpha, max_features)
    # The draws are not known, so each node inherits every lead that fits the splits above it.
    leads, steps = {id(root): {Lead()}}, Counter()
    sample = np.flatnonzero(np.isnan(forest.oob_decision_function_[:, 0]))
    for node, rows, right in reference.visit(root, x, sample):
        possible = {each for lead in leads[id(node)] for each in rule.decisions(rows, lead)}
        fitting = [each for each in possible if follows(each, node, x[rows], y[rows], right)]
        assert fitting, f"{len(rows)} rows are split by {node.column}, but allow {possible}"
        leads |= {id(child): {each.lead for each in fitting} for child in node.children}
        if len({each.step for each in fitting}) == 1:
            steps[fitting[0].step] += 1
    return steps


@pytest.mark.parametrize(
    ("kind", "rows", "max_features", "alpha", "expected"),
    [
        ("trend", 900, WIDTH, 0.05, {"clear column", "unclear", "twig", "leaf"}),
        ("trend", 900, 1, 0.05, {"twig", "leaf"}),
        ("trend", 300, WIDTH, 0.01, {"clear column", "screen", "unclear"}),
        ("checkerboard", 900, 2, 0.05, {"look ahead"}),
        ("hidden", 1200, WIDTH, 0.05, {"look ahead", "clear column", "unclear"}),
        ("noise", 900, WIDTH, 0.05, {"no test"}),
        ("noise", 250, 2, 0.05, {"unclear", "twig"}),
    ],
)
def test_each_node_follows_the_default_rule(kind, rows, max_features, alpha, expected):
    X, y = table(kind, rows)
    steps = sum((steps_taken(X, y, seed, max_features, alpha) for seed in range(3)), Counter())
    assert expected <= set(steps)
