"""The forest, the selector and Shapley values, beside scikit-learn, intelex, pyfru and shap."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from creditrs import CurvatureForestClassifier, ImportanceSelector, read_table
from creditrs.runtime import thread_count
from harness import Row, Work, optional, public_file, race, seconds, simulated_ratios

THREADS = thread_count(None)
LIKE_FOR_LIKE = {"split": "cart", "bootstrap": True, "importance": False}
# Seconds of repeats for each fit of the other inputs, which are many.
SHORT_BUDGET = 0.25

intel = optional("sklearnex.ensemble")
pyfru = optional("pyfru")
shap = optional("shap")


def ours(trees: int, **settings: Any) -> CurvatureForestClassifier:
    return CurvatureForestClassifier(trees, random_state=0, **settings)


def scikit_forests(trees: int) -> dict[str, Any]:
    kinds = {
        "scikit-learn": RandomForestClassifier,
        "intelex": intel and intel.RandomForestClassifier,
    }
    return {
        name: kind and kind(trees, n_jobs=THREADS, random_state=0) for name, kind in kinds.items()
    }


def calls(peers: dict[str, Any], method: str, *arguments: Any) -> dict[str, Work | None]:
    return {
        name: None if peer is None else partial(getattr(peer, method), *arguments)
        for name, peer in peers.items()
    }


def as_frame(X: Any) -> pd.DataFrame:
    return pd.DataFrame(X).rename(columns=str)


def pyfru_fit(trees: int, X: Any, y: np.ndarray, **settings: Any) -> Work | None:
    """Return a call that fits pyfru, with the input already in the form that it takes."""
    if pyfru is None or as_frame(X).isna().any(axis=None):
        return None
    forest = pyfru.RandomForestClassifier(trees=trees, threads=THREADS, seed=0, **settings)
    frame, classes = as_frame(X), pd.Series(y.astype(str), dtype="category")
    return lambda: (forest.fit(frame, classes), forest)[1]


def standard(size: str, rows: int, trees: int) -> Iterator[Row]:
    X, y = simulated_ratios(rows + 20_000)
    X, y, new_X, new_y = X[:rows], y[:rows], X[rows:], y[rows:]
    peers = scikit_forests(trees)
    fits = calls(peers, "fit", X, y)
    fits["pyfru"] = pyfru_fit(trees, X, y)
    times = {name: fit and seconds(fit) for name, fit in fits.items()}
    accuracy = peers["scikit-learn"].score(new_X, new_y)
    default, cart = ours(trees, importance=False), ours(trees, **LIKE_FOR_LIKE)
    for name, forest, target in (("defaults", default, 8), ("like for like", cart, 5)):
        assert forest.fit(X, y).score(new_X, new_y) > accuracy - 0.02
        yield Row(f"Forest fit, {name}, {size}", seconds(partial(forest.fit, X, y)), times, target)

    with_importance = pyfru_fit(trees, X, y, calculate_importance=True)
    name = f"Forest fit with importance, {size}"
    row = race(name, partial(ours(trees).fit, X, y), {"pyfru": with_importance}, 16)
    yield row
    if size == "small":
        selector = ImportanceSelector(forest=ours(trees))
        # The first five factors carry most of the signal.
        assert selector.fit(X, y).get_support()[:5].all()
        refits = {"201 times one pyfru fit": row.peers["pyfru"] and 201 * row.peers["pyfru"]}
        yield Row(
            "Null importance, 200 shuffles, small",
            seconds(partial(selector.fit, X, y)),
            refits,
            100,
        )
        yield from predictions(cart, peers, fits["pyfru"], new_X[:5000])
        yield explanation(cart, peers["scikit-learn"], new_X[:64])


def predictions(forest: Any, peers: dict[str, Any], fit_pyfru: Any, X: np.ndarray) -> Iterator[Row]:
    batch = calls(peers, "predict", X)
    batch["pyfru"] = fit_pyfru and partial(fit_pyfru().predict, as_frame(X))
    yield race("Predict 5,000 rows, like for like", partial(forest.predict, X), batch, 4)
    # For one row, threads only slow scikit-learn down.
    peer = peers["scikit-learn"].set_params(n_jobs=1)
    one = {"scikit-learn": partial(peer.predict, X[:1])}
    yield race("Predict one row, like for like", partial(forest.predict, X[:1]), one, 50)


def explanation(forest: Any, peer: Any, X: np.ndarray) -> Row:
    """Both explain one output of equally deep trees; shap runs on one thread, so we do too."""
    base, values = forest.set_params(n_jobs=1).shap_values(X)
    np.testing.assert_allclose(base + values.sum(axis=1), forest.predict_proba(X) @ np.arange(5))
    explainer = None
    if shap:
        trees = [shap_tree(estimator.tree_, len(peer)) for estimator in peer]
        explainer = partial(shap.TreeExplainer({"trees": trees}).shap_values, X)
    return race(
        "Shapley values, 64 rows, one thread",
        partial(forest.shap_values, X),
        {"shap": explainer},
        3,
    )


def shap_tree(tree: Any, count: int) -> dict[str, np.ndarray]:
    return {
        "children_left": tree.children_left,
        "children_right": tree.children_right,
        "children_default": tree.children_left,
        "features": tree.feature,
        "thresholds": tree.threshold,
        "values": tree.value[:, 0] @ np.arange(5.0)[:, None] / count,
        "node_sample_weight": tree.weighted_n_node_samples,
    }


def other_fit(name: str, trees: int, X: Any, y: np.ndarray, **arguments: Any) -> Row:
    """Time the default fit on any input. `arguments` go to our `fit`."""
    # Peers get level codes as numbers, which is the least work that they can be given.
    plain = X.astype(float) if isinstance(X, pd.DataFrame) else X
    weights = arguments.get("sample_weight")
    peers = calls(scikit_forests(trees), "fit", plain, y, weights)
    if weights is None and (fit := pyfru_fit(trees, plain, y)):
        peers["pyfru"] = fit
    fit = partial(ours(trees, importance=False).fit, X, y, **arguments)
    times = {peer: work and seconds(work, SHORT_BUDGET) for peer, work in peers.items()}
    return Row(f"Forest fit, {name}", seconds(fit, SHORT_BUDGET), times, 5)


def run() -> Iterator[Row]:
    yield from standard("small", 2000, 200)
    yield from standard("large", 50_000, 40)
    if path := public_file("polish_5year.arff"):
        table = read_table(path)
        yield other_fit(
            path.name, 100, table.drop(columns="class"), pd.factorize(table["class"])[0]
        )
    for name in ("ratings_gewerc.csv", "ratings_delwadia.csv"):
        if path := public_file(name):
            table = pd.read_csv(path).drop(columns="Binary Rating", errors="ignore")
            yield other_fit(
                name, 100, table.select_dtypes("float"), pd.factorize(table["Rating"])[0]
            )
