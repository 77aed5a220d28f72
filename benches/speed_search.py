"""The genetic search, beside sklearn-genetic-opt."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from creditrs import GeneticSearchCV, RVMClassifier
from harness import Row, optional, race
from speed_rvm import fastrvm, sample

genetic = optional("sklearn_genetic")


def search(name: str, ours: Any, theirs: Any, bounds: dict[str, tuple[float, float]]) -> Row:
    X, y, new_X, new_y = sample(320)
    common = {"cv": 3, "scoring": "roc_auc", "population_size": 8}
    mine = GeneticSearchCV(ours, bounds, n_generations=5, patience=None, random_state=0, **common)
    peer = None
    if genetic and theirs is not None:
        space = {
            key: genetic.space.Continuous(*ends, "log-uniform") for key, ends in bounds.items()
        }
        peer = genetic.GASearchCV(
            theirs, param_grid=space, generations=5, n_jobs=-1, verbose=False, **common
        )
    work = f"Genetic search, {name}, 320 x 12, 8 candidates by 5 generations"
    rival = None if peer is None else partial(peer.fit, X, y)
    row = race(work, partial(mine.fit, X, y), {"sklearn-genetic-opt": rival})
    # Judged on new rows, since the best of many cross-validation scores is partly luck.
    found = [roc_auc_score(new_y, s.decision_function(new_X)) for s in (mine, peer or mine)]
    assert found[0] > found[1] - 0.02, found
    return row


def run() -> Iterator[Row]:
    # fastrvm cannot score a candidate that keeps no vector, which scikit-learn reports at length.
    warnings.filterwarnings("ignore", module="sklearn")
    peer_rvm = fastrvm and fastrvm.RVC(fit_intercept=True)
    yield search("RVM against fastrvm", RVMClassifier(), peer_rvm, {"gamma": (0.003, 0.3)})
    yield search("the same SVM", SVC(), SVC(), {"gamma": (0.003, 0.3), "C": (0.1, 100.0)})
