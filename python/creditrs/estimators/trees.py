"""scikit-learn's histogram boosting as the core's trees, which save safely and explain exactly."""

import os
import threading
from collections import defaultdict
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from creditrs import _core

# One lock a process, since a forked child must not inherit a held one.
_binning: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)


class Booster(HistGradientBoostingClassifier):
    """scikit-learn's booster, safe to fit on several threads at once.

    Its binning clears and refills the process's warning filters, so two threads that bin together
    can leave the user with none.
    """

    def _bin_data(self, *arguments: Any, **options: Any) -> Any:
        with _binning[os.getpid()]:
            return super()._bin_data(*arguments, **options)


def from_boosting(booster: Any) -> _core.Trees:
    """Convert a fitted booster with one output and numeric columns.

    The trees predict its raw score, to single precision: for two classes, the log odds.
    """
    if booster.n_trees_per_iteration_ != 1 or booster.is_categorical_ is not None:
        raise ValueError("Only a booster with one output and numeric columns can be converted.")
    # scikit-learn has no public view of these trees; a test compares the predictions.
    trees = [predictor.nodes for (predictor,) in booster._predictors]
    children = []
    for tree in trees:
        is_leaf = tree["is_leaf"] == 1
        number = np.where(is_leaf, -np.cumsum(is_leaf), np.cumsum(~is_leaf) - 1)
        children.append(number[np.column_stack([tree["left"], tree["right"]])[~is_leaf]].ravel())
    nodes = np.concatenate(trees)
    splits, leaves = nodes[nodes["is_leaf"] == 0], nodes[nodes["is_leaf"] == 1]

    edges, left_bins = [], np.empty(len(splits), np.uint8)
    for column in range(booster.n_features_in_):
        here = splits["feature_idx"] == column
        thresholds = splits["num_threshold"][here]
        # An infinite threshold sends every observed value left, which takes no edge.
        edges.append(np.unique(thresholds[thresholds < np.inf]))
        left_bins[here] = np.searchsorted(edges[-1], thresholds) + 1
    # The core averages its trees, where a booster adds them to a baseline.
    values = leaves["value"] * len(trees) + booster._baseline_prediction.item()
    return _core.Trees.from_arrays(
        {
            "edge_counts": np.array([len(column) for column in edges], np.uint8),
            "edges": np.concatenate(edges),
            "split_counts": np.array([len(tree) // 2 for tree in trees], np.uint32),
            "children": np.concatenate(children).astype(np.int32),
            "columns": splits["feature_idx"].astype(np.uint16),
            "kinds": splits["missing_go_to_left"].astype(np.uint8),
            "left_bins": left_bins,
            "subsets": np.empty(0, np.uint64),
            "values": values.astype(np.float32),
            "covers": leaves["count"].astype(np.float32),
        }
    )
