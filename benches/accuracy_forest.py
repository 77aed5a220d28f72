"""The default forest beside scikit-learn's, on simulated designs in which few columns matter.

The cells are a seeded draw from the full grid. `--seed` draws other cells and other data, and
`--cache DIR` keeps scikit-learn's results, which take nearly all of the time.
"""

import argparse
import itertools
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score, log_loss

from creditrs import CurvatureForestClassifier

TREES = 100
TEST_ROWS = 6000
ROWS_A_FIRM = 5
# Keeps one row that a forest gives no chance from deciding its log loss.
LEAST_PROBABILITY = 1e-3

# Drivers, and columns in all.
SHAPES = [(1, 6), (1, 30), (2, 12), (2, 30), (3, 6), (3, 90), (10, 48), (2, 500)]
RAREST = [0.03, 0.15, 0.5]
FORMS = {
    "sum": lambda drivers: drivers.sum(axis=1),
    # Every driver must be high.
    "least": lambda drivers: drivers.min(axis=1),
    # Neither of the first two drivers shifts the mean on its own.
    "product": lambda drivers: drivers[:, :2].prod(axis=1) + 0.3 * drivers[:, 2:].sum(axis=1),
}


class Cell(NamedTuple):
    drivers: int
    columns: int
    rarest: float
    form: str
    rows: int
    classes: int
    noise: float
    groups: bool
    seed: int


def cells(seed: int) -> list[Cell]:
    """Cross shapes, rarest classes and forms, and draw the other factors for each."""
    rng = np.random.default_rng(seed)
    return [
        Cell(
            *shape,
            rarest,
            form,
            rows=int(rng.choice([300, 2000, 10_000], p=[0.4, 0.4, 0.2])),
            classes=int(rng.choice([2, 3])) if rarest < 0.5 else 2,
            noise=float(rng.choice([0, 0.3])),
            groups=bool(rng.integers(2)),
            seed=int(rng.integers(2**31)),
        )
        for shape, rarest, form in itertools.product(SHAPES, RAREST, FORMS)
    ]


def simulate(cell: Cell) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return inputs, classes and firms: the training rows, and then test rows of other firms."""
    rng = np.random.default_rng(cell.seed)
    while True:
        X, y, firms = draw(cell, rng)
        # A small panel can lack the rarest class.
        if len(np.unique(y[: cell.rows])) == cell.classes:
            return X, y, firms


def draw(cell: Cell, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = cell.rows + TEST_ROWS
    firms = np.arange(rows) // ROWS_A_FIRM
    values = rng.standard_normal((rows, cell.columns + 1), np.float32)
    if cell.groups:
        values = 0.95 * values[firms * ROWS_A_FIRM] + 0.3 * rng.standard_normal(values.shape)
    X, luck = values[:, :-1], values[:, -1]
    score = FORMS[cell.form](X[:, : cell.drivers])
    score = score / score.std() + cell.noise * luck
    # The rarest class is the last, and the others share the rest evenly.
    shares = np.linspace(0, 1 - cell.rarest, cell.classes)[1:]
    return X, np.searchsorted(np.quantile(score, shares), score), firms


def judge(forest: Any, cell: Cell, use_groups: bool = False) -> tuple[float, float]:
    """Return the balanced accuracy and the log loss on unseen rows."""
    X, y, firms = simulate(cell)
    train, test = slice(cell.rows), slice(cell.rows, None)
    forest.fit(X[train], y[train], **({"groups": firms[train]} if use_groups else {}))
    found = np.zeros((TEST_ROWS, cell.classes))
    found[:, forest.classes_] = forest.predict_proba(X[test])
    floored = found.clip(LEAST_PROBABILITY)
    loss = log_loss(y[test], floored / floored.sum(axis=1, keepdims=True))
    return balanced_accuracy_score(y[test], found.argmax(axis=1)), loss


def peer(cell: Cell) -> tuple[float, float]:
    return judge(RandomForestClassifier(TREES, n_jobs=-1, random_state=0), cell)


def ours(cell: Cell) -> tuple[float, float]:
    forest = CurvatureForestClassifier(TREES, importance=False, random_state=0)
    return judge(forest, cell, cell.groups)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache")
    options = parser.parse_args()
    cached_peer = joblib.Memory(options.cache, verbose=0).cache(peer)
    grid = cells(options.seed)
    figures = ["accuracy", "loss", "peer_accuracy", "peer_loss"]
    table = pd.DataFrame(grid).drop(columns="seed")
    table[figures] = [(*ours(cell), *cached_peer(cell)) for cell in grid]
    table["lead"] = table["accuracy"] - table["peer_accuracy"]
    print(table.round(3).to_string(index=False))
    print(f"\nMeans of {len(table)} cells:\n{table[figures].mean().round(3).to_string()}")
    print(f"Least lead in balanced accuracy: {table['lead'].min():+.3f} (target: -0.03 or more)")


if __name__ == "__main__":
    main()
