"""The protocols of the three quick studies, put together from peers as an analyst would.

Each gets the folds that our study used and spreads them over all cores. Each does somewhat less
than ours: one default booster stands for `recommended`, and only one metric gets an interval.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import loguniform
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import Isomap
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from creditrs.studies.engine.splits import Fold
from harness import optional

Answers = dict[str, np.ndarray]
TREES, SELECTION_TREES = 100, 100

# Raised by the peers' defaults, in every fold.
warnings.filterwarnings("ignore", module="sklearn|scipy")


def forest() -> Any:
    intel = optional("sklearnex.ensemble")
    kind = intel.RandomForestClassifier if intel else RandomForestClassifier
    return kind(TREES, n_jobs=1, random_state=0)


def ranks() -> Any:
    return make_pipeline(QuantileTransformer(n_quantiles=50), SimpleImputer(strategy="median"))


def evaluate(
    trial: Callable[[np.ndarray, np.ndarray, str], Answers],
    folds: list[Fold],
    y: np.ndarray,
    firms: np.ndarray,
    metric: Callable[[np.ndarray, np.ndarray, np.ndarray], float],
) -> dict[tuple[str, str], np.ndarray]:
    """Run `trial` on each fold and on all rows; return a value and interval a split and model."""
    rows = np.flatnonzero(y >= 0)
    jobs = [(fold.train, fold.test, fold.split) for fold in folds]
    *answers, _ = Parallel(-1)(delayed(trial)(*job) for job in [*jobs, (rows, rows[:5], "final")])
    rng, scores = np.random.default_rng(0), {}
    for split in {fold.split for fold in folds}:
        chosen = [at for at, fold in enumerate(folds) if fold.split == split]
        test = np.concatenate([folds[at].test for at in chosen])
        codes, distinct = pd.factorize(firms[test])
        weights = rng.multinomial(len(distinct), np.full(len(distinct), 1 / len(distinct)), 1000)
        weights = np.vstack([np.ones(len(distinct)), weights])[:, codes]
        for model in answers[chosen[0]]:
            values = metric(y[test], np.concatenate([answers[at][model] for at in chosen]), weights)
            scores[split, model] = np.r_[values[0], np.nanquantile(values[1:], [0.025, 0.975])]
    return scores


def class_error(actual: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ np.abs(actual - predicted) / weights.sum(axis=1)


def auc(events: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """scikit-learn's AUC, and resamples in NumPy, since a thousand of its calls would be unfair."""
    order = np.argsort(scores)
    hits, others = (weights[:, order] * (events[order] == side) for side in (1, 0))
    values = (hits * others.cumsum(axis=1)).sum(axis=1) / (hits.sum(axis=1) * others.sum(axis=1))
    return np.r_[roc_auc_score(events, scores), values[1:]]


def importance(X: np.ndarray, y: np.ndarray, firms: np.ndarray, seed: int) -> np.ndarray:
    """Out-of-bag permutation importance of trees on drawn firms, two rows of each at most."""
    rng, width = np.random.default_rng(seed), X.shape[1]
    rises = np.zeros((SELECTION_TREES, width))
    starts = np.searchsorted(firms, firms)
    if pyfru := optional("pyfru"):
        # Faster, but it cannot draw whole firms, so it gets one draw of two rows each.
        few = np.lexsort((rng.random(len(y)), firms))[np.arange(len(y)) - starts < 2]
        peer = pyfru.RandomForestClassifier(
            trees=SELECTION_TREES, threads=1, seed=seed, calculate_importance=True
        )
        classes = pd.Series(y[few].astype(str), dtype="category")
        peer.fit(pd.DataFrame(X[few].astype(float)).rename(columns=str), classes)
        return np.nan_to_num(peer.importance(scale=True))
    for rise in rises:
        drawn = (rng.random(firms.max() + 1) < 0.632)[firms]
        few = np.lexsort((rng.random(len(y)), firms))[np.arange(len(y)) - starts < 2]
        train, held = few[drawn[few]], few[~drawn[few]]
        tree = DecisionTreeClassifier(max_features="sqrt", random_state=rng.integers(2**31))
        tree.fit(X[train], y[train], check_input=False)
        copies = np.tile(X[held], (width + 1, 1, 1))
        copies[np.arange(width), :, np.arange(width)] = X[rng.permutation(held)].T
        guesses = tree.predict(copies.reshape(-1, width), check_input=False)
        errors = (guesses.reshape(width + 1, -1) != y[held]).mean(axis=1)
        rise[:] = errors[:-1] - errors[-1]
    return rises.mean(axis=0) / np.maximum(rises.std(axis=0), 1e-12)


def rating(
    X: np.ndarray, y: np.ndarray, firms: np.ndarray, folds: list[Fold], shuffles: int
) -> Any:
    def trial(train: np.ndarray, test: np.ndarray, split: str) -> Answers:
        inputs = ranks().fit(X[train]).transform(X).astype(np.float32)
        known, labels, owners = inputs[train], y[train], firms[train]
        sets = {"forest": np.ones(X.shape[1], bool)}
        if split != "random_rows":
            real, rng = importance(known, labels, owners, 0), np.random.default_rng(0)
            nulls = [
                importance(known, labels[np.argsort(order[owners], kind="stable")], owners, seed)
                for seed in range(shuffles)
                for order in [rng.permutation(firms.max() + 1)]
            ]
            strong = real > max(real.mean(), 0)
            tested = (1 + (nulls >= real).sum(axis=0)) / (shuffles + 1) <= 0.05
            if split != "final":
                sets |= dict(enumerate([strong, tested, strong | tested, strong & tested]))
        distinct = {kept.tobytes(): kept for kept in sets.values()}
        fitted = {
            key: forest().fit(known[:, kept], labels).predict(inputs[test][:, kept])
            if kept.any()
            else np.full(len(test), np.bincount(labels).argmax())
            for key, kept in distinct.items()
        }
        others = {"logit": LogisticRegression(), "recommended": HistGradientBoostingClassifier()}
        return {name: fitted[kept.tobytes()] for name, kept in sets.items()} | {
            name: model.fit(known, labels).predict(inputs[test]) for name, model in others.items()
        }

    return evaluate(trial, folds, y, firms, class_error)


def change(X: np.ndarray, y: np.ndarray, firms: np.ndarray, folds: list[Fold]) -> Any:
    """The last column of `X` is the current notch, and class 0 is a downgrade."""
    past = pd.DataFrame(X[:, :-1]).groupby(firms).expanding().rank(pct=True).fillna(0.5).to_numpy()

    def trial(train: np.ndarray, test: np.ndarray, split: str) -> Answers:
        inputs = np.hstack([past, ranks().fit(X[train]).transform(X)])
        known, labels = inputs[train], y[train]
        booster = HistGradientBoostingClassifier().fit(known, labels)
        answers = {"recommended": booster.predict_proba(inputs[test])[:, 0]}
        if split != "final":
            answers["forest"] = forest().fit(known, labels).predict_proba(inputs[test])[:, 0]
            answers["svm"] = SVC().fit(known, labels == 0).decision_function(inputs[test])
            shares = pd.Series(labels == 0).groupby(X[train, -1]).mean()
            answers["migration"] = shares.reindex(X[test, -1], fill_value=0).to_numpy()
        return answers

    return evaluate(trial, folds, np.where(y < 0, -1, y == 0), firms, auc)


def distress(X: np.ndarray, y: np.ndarray, firms: np.ndarray, folds: list[Fold]) -> Any:
    """Each search tries six widths, or eight pairs: fewer than our quick genetic search may."""

    def trial(train: np.ndarray, test: np.ndarray, split: str) -> Answers:
        from fastrvm import RVC

        scale, labels = ranks().fit(X[train]), y[train]
        known, new = scale.transform(X[train]), scale.transform(X[test])
        spaces = {None: (known, new)}
        reductions = {"isomap": Isomap(n_neighbors=7, n_components=12, eigen_solver="arpack")}
        for name, reduction in (reductions | {"pca": PCA(0.85)}).items():
            spaces[name] = reduction.fit_transform(known), reduction.transform(new)
        answers = {}
        machines = {"isomap-rvm": "isomap", "isomap-svm": "isomap", "pca-rvm": "pca", "rvm": None}
        for name, space in machines.items() if split != "final" else ():
            points, new_points = spaces[space]
            spread = points.var(axis=0).sum()
            bounds = {"gamma": loguniform(0.02 / spread, 5 / spread)}
            machine, tries = RVC(fit_intercept=True), 6
            if name == "isomap-svm":
                machine, tries, bounds["C"] = SVC(), 8, loguniform(0.1, 100)
            search = RandomizedSearchCV(
                machine, bounds, n_iter=tries, scoring="roc_auc", cv=3, random_state=0
            )
            answers[name] = search.fit(points, labels).decision_function(new_points)
        for name, model in {
            "logistic": LogisticRegression(),
            "forest": forest(),
            "recommended": HistGradientBoostingClassifier(),
        }.items():
            answers[name] = model.fit(known, labels).predict_proba(new)[:, 1]
        return answers

    return evaluate(trial, folds, y, firms, auc)
