"""The genetic search and the distress study, beside the same work put together from peers."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import loguniform
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import Isomap
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RandomizedSearchCV, StratifiedKFold
from sklearn.preprocessing import QuantileTransformer
from sklearn.svm import SVC

from creditrs import GeneticSearchCV, RVMClassifier, datasets, distress_study
from harness import Row, optional, race
from speed_rvm import fastrvm, sample

genetic = optional("sklearn_genetic")


def search(name: str, ours: Any, theirs: Any, bounds: dict[str, tuple[float, float]]) -> Row:
    X, y, _, _ = sample(320)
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
    assert peer is None or mine.best_score_ > peer.best_score_ - 0.01
    return row


def peer_study(X: np.ndarray, y: np.ndarray) -> float:
    """Run the quick study's folds and models, with a plain booster for our blend. Return an AUC."""
    scores = np.empty(len(y))
    rvm = fastrvm.RVC(fit_intercept=True)
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        ranks = np.nan_to_num(
            QuantileTransformer(n_quantiles=256).fit(X[train]).transform(X), nan=0.5
        )
        isomap = Isomap(n_neighbors=7, n_components=12, eigen_solver="arpack").fit(ranks[train])
        embedded, components = isomap.transform(ranks), PCA(0.85).fit(ranks[train]).transform(ranks)
        # About as many candidates as our quick search scores, without a genetic library's overhead.
        for points, machine, tries in [
            (ranks, rvm, 6),
            (components, rvm, 6),
            (embedded, SVC(), 12),
            (embedded, rvm, 6),
        ]:
            spread = points[train].var(axis=0).sum()
            ranges = {"gamma": loguniform(0.02 / spread, 5 / spread)}
            ranges |= {} if machine is rvm else {"C": loguniform(0.1, 100)}
            tuned = RandomizedSearchCV(
                clone(machine),
                ranges,
                n_iter=tries,
                cv=3,
                scoring="roc_auc",
                n_jobs=-1,
                random_state=0,
            )
            scores[test] = tuned.fit(points[train], y[train]).decision_function(points[test])
        for model in (
            LogisticRegression(),
            RandomForestClassifier(n_jobs=-1),
            HistGradientBoostingClassifier(),
        ):
            model.fit(ranks[train], y[train]).predict_proba(ranks[test])
    return roc_auc_score(y, scores)


def run() -> Iterator[Row]:
    # fastrvm cannot score a candidate that keeps no vector, which scikit-learn reports at length.
    warnings.filterwarnings("ignore", module="sklearn")
    peer_rvm = fastrvm and fastrvm.RVC(fit_intercept=True)
    yield search("RVM against fastrvm", RVMClassifier(), peer_rvm, {"gamma": (0.003, 0.3)})
    yield search("the same SVM", SVC(), SVC(), {"gamma": (0.003, 0.3), "C": (0.1, 100.0)})

    frame = datasets.make_distress_sample(200).select_dtypes("number")
    X, y = frame.drop(columns="distressed").to_numpy(), frame["distressed"].to_numpy()
    found: dict[str, Any] = {}
    row = race(
        "Quick distress study, 200 x 24",
        lambda: found.update(ours=distress_study(frame, "distressed", quick=True).metrics),
        {"scikit-learn and fastrvm": fastrvm and (lambda: found.update(peer=peer_study(X, y)))},
    )
    ours = found["ours"].query("model == 'isomap-rvm' and metric == 'auc'")["value"].item()
    assert ours > found.get("peer", 0) - 0.02
    yield row
