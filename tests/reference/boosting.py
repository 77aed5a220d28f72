"""Gradient boosting of two classes, by trying every cut of every leaf."""

import numpy as np
from scipy.special import expit, logit


def training_scores(X, y, rounds, learning_rate, max_leaves, min_leaf, l2):
    scores = np.full(len(y), logit(y.mean()))
    for _ in range(rounds):
        chance = expit(scores)
        gradient, curvature = chance - y, chance * (1 - chance)
        for leaf in grow(X, gradient, curvature, max_leaves, min_leaf, l2):
            scores[leaf] -= learning_rate * gradient[leaf].sum() / (curvature[leaf].sum() + l2)
    return scores


def grow(X, gradient, curvature, max_leaves, min_leaf, l2):
    def merit(rows):
        return gradient[rows].sum() ** 2 / (curvature[rows].sum() + l2)

    leaves = [np.ones(len(X), bool)]
    while len(leaves) < max_leaves:
        splits = [
            (merit(leaf & left) + merit(leaf & ~left) - merit(leaf), place, left)
            for place, leaf in enumerate(leaves)
            for left in cuts(X)
            if min((leaf & left).sum(), (leaf & ~left).sum()) >= min_leaf
        ]
        gain, place, left = max(splits, key=lambda split: split[0], default=(0, 0, None))
        if gain <= 0:
            break
        leaves[place : place + 1] = [leaves[place] & left, leaves[place] & ~left]
    return leaves


def cuts(X):
    for column in X.T:
        for value in np.unique(column[~np.isnan(column)]):
            yield column <= value
            yield (column <= value) | np.isnan(column)
