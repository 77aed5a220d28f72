"""Print `RatingModel`'s error on unseen firms beside the peers', on the same five folds.

`python benches/accuracy.py [CASE ...]` runs the cases whose names hold one of these words.
"""

import sys
import time
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, QuantileTransformer

from accuracy_data import Table, cases
from creditrs import RatingModel
from creditrs.credit.classes import RatingClasses
from harness import optional

BANDS = RatingClasses.fit(["A", "B"], "bands")
Fold = tuple[np.ndarray, np.ndarray]


def peers(rows: int) -> dict[str, object]:
    """Build the peers that are installed, with their defaults, on all cores."""
    ranks = QuantileTransformer(n_quantiles=min(1000, rows))
    fill = FunctionTransformer(np.nan_to_num, kw_args={"nan": 0.5})
    models = {
        "random forest": RandomForestClassifier(n_jobs=-1, random_state=0),
        "extra trees": ExtraTreesClassifier(n_jobs=-1, random_state=0),
        "logistic": make_pipeline(ranks, fill, LogisticRegression(max_iter=1000)),
    }
    if lightgbm := optional("lightgbm"):
        models["LightGBM"] = lightgbm.LGBMClassifier(verbose=-1, random_state=0)
    if xgboost := optional("xgboost"):
        models["XGBoost"] = xgboost.XGBClassifier(random_state=0)
    return models


def folds(table: Table) -> Iterator[Fold]:
    return GroupKFold(5, shuffle=True, random_state=0).split(table, groups=table["firm"])


def peer_inputs(table: Table) -> np.ndarray:
    return pd.get_dummies(table.drop(columns=["rating", "firm", "date"])).to_numpy(float)


def bands(table: Table) -> np.ndarray:
    return BANDS.transform(table["rating"]).cat.codes.to_numpy(int)


def timed(work: Callable, *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def run_peers(table: Table) -> dict[str, float]:
    """Return each peer's error by its `predict` and by its median class, and the fits' seconds."""
    X, y, seconds = peer_inputs(table), bands(table), 0.0
    chances: dict[str, np.ndarray] = {}
    for train, test in folds(table):
        present, labels = np.unique(y[train], return_inverse=True)
        for name, model in peers(len(train)).items():
            seconds += timed(model.fit, X[train], labels)
            held = chances.setdefault(name, np.zeros((len(y), 5)))
            held[np.ix_(test, present)] = model.predict_proba(X[test])
    result = {"peer seconds": seconds / 5}
    for name, p in chances.items():
        result[f"predict: {name}"] = np.abs(p.argmax(axis=1) - y).mean()
        result[f"median: {name}"] = np.abs((p.cumsum(axis=1) < 0.5).sum(axis=1) - y).mean()
    return result


def run_ours(table: Table) -> dict[str, float]:
    """Return our error, the range's coverage and width, the calibration error and the seconds."""
    frame, y, seconds, parts = table.drop(columns="rating"), bands(table), 0.0, []
    for train, test in folds(table):
        model = RatingModel("firm", "date", "bands", random_state=0)
        seconds += timed(model.fit, frame.iloc[train], table["rating"].iloc[train])
        parts.append(model.grade(frame.iloc[test]))
    graded = pd.concat(parts).loc[table.index]
    predicted, best, worst = (graded[name].cat.codes for name in ("predicted", "best", "worst"))
    chances = graded.filter(like="p_").to_numpy().ravel()
    surprises = np.bincount((chances * 10).astype(int), chances - np.eye(5)[y].ravel())
    return {
        "error": np.abs(predicted - y).mean(),
        "coverage": ((best <= y) & (y <= worst)).mean(),
        "width": (worst - best + 1).mean(),
        "calibration": np.abs(surprises).sum() / len(chances),
        "seconds": seconds / 5,
    }


def summary(name: str, result: pd.Series) -> str:
    """Lay out one case. The best peer is picked with hindsight, by its mean over the tables."""
    cells = [name, f"{result['error']:.3f}"]
    for rule in ("predict: ", "median: "):
        errors = result.filter(like=rule)
        best = f"{errors.min():.3f} ({errors.idxmin().removeprefix(rule)})"
        cells += [best, f"{1 - result['error'] / errors.min():.1%}"]
    cells += [f"{result['coverage']:.1%}", f"{result['width']:.2f}", f"{result['calibration']:.3f}"]
    cells += [f"{result['seconds']:.2f}", f"{result['peer seconds']:.2f}"]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    print("Peers:", ", ".join(peers(1)))
    print(
        "\n| Data | Ours | Best peer's `predict` | Ours is lower by | Best peer's median class "
        "| Ours is lower by | Range covers | Classes in range | Calibration error | Our fit, s "
        "| Peers' fits, s |\n" + "|---" * 11 + "|"
    )
    for case, tables in cases():
        if any(word in case for word in sys.argv[1:] or [""]):
            results = pd.DataFrame([run_ours(table) | run_peers(table) for table in tables])
            print(summary(case, results.mean()), flush=True)
