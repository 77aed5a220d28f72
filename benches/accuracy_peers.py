"""The peers of `RatingModel`. Each gives the median band of the rows that it has not seen."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, QuantileTransformer
from sklearn.svm import SVR

from accuracy_data import Table
from creditrs import parse_ratings
from creditrs.credit.classes import RatingClasses
from creditrs.credit.scales import NOTCHES
from creditrs.models.features.schema import Schema
from creditrs.models.features.signs import Signs
from harness import optional

BANDS = RatingClasses.fit(["A", "B"], "bands")
EXPERT, MONOTONE = "expert blend", "monotone LightGBM"


def bands(ratings: Any) -> np.ndarray:
    return BANDS.transform(pd.Series(ratings)).cat.codes.to_numpy(int)


def peer_inputs(table: Table) -> np.ndarray:
    return pd.get_dummies(table.drop(columns=["rating", "firm", "date"])).to_numpy(float)


def classifiers(rows: int) -> dict[str, Any]:
    """Build the classifiers that are installed, with their defaults, on all cores."""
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


def predict_bands(
    table: Table, train: np.ndarray, test: np.ndarray, expert: bool
) -> dict[str, np.ndarray]:
    """Fit the installed peers on the `train` rows, and predict the `test` rows."""
    X, predicted = peer_inputs(table), {}
    present, labels = np.unique(bands(table["rating"])[train], return_inverse=True)
    for name, model in classifiers(len(train)).items():
        chances = model.fit(X[train], labels).predict_proba(X[test])
        predicted[name] = present[(chances.cumsum(axis=1) < 0.5).sum(axis=1)]

    notches = parse_ratings(table["rating"])["rating"].cat.codes.to_numpy(float)

    def regress(model: Any, X: np.ndarray) -> np.ndarray:
        return model.fit(X[train], notches[train]).predict(X[test])

    regressions = {MONOTONE: monotone_lightgbm} | ({EXPERT: _expert_blend} if expert else {})
    for name, peer in regressions.items():
        if (notch := peer(table, train, regress)) is not None:
            predicted[name] = bands(np.take(NOTCHES, notch.round().astype(int), mode="clip"))
    return predicted


Regress = Callable[[Any, np.ndarray], np.ndarray]


def _expert_blend(table: Table, train: np.ndarray, regress: Regress) -> np.ndarray | None:
    """The mean notch of an SVR, CatBoost and extra trees."""
    if not (catboost := optional("catboost")):
        return None
    X = _ranks_and_past(table, _numbers(table).to_numpy(float), train)
    models = [
        SVR(),
        catboost.CatBoostRegressor(verbose=0, random_seed=0, allow_writing_files=False),
        ExtraTreesRegressor(300, min_samples_leaf=2, max_features=0.3, n_jobs=-1, random_state=0),
    ]
    return np.mean([regress(model, X) for model in models], axis=0)


def monotone_lightgbm(table: Table, train: np.ndarray, regress: Regress) -> np.ndarray | None:
    """Slow boosting of small trees, with our signs and our rule for negative denominators."""
    if not (lightgbm := optional("lightgbm")):
        return None
    numbers = _numbers(table)
    values, schema = numbers.to_numpy(float), Schema(list(numbers), [None] * numbers.shape[1])
    signs = Signs.fit("auto", schema, values[train])
    X = _ranks_and_past(table, signs(values).clip(-1e100, 1e100), train)
    constraints = np.zeros(X.shape[1], int)
    constraints[: 2 * len(signs.directions)] = np.tile(-signs.directions, 2)
    model = lightgbm.LGBMRegressor(
        n_estimators=400,
        learning_rate=0.03,
        num_leaves=8,
        colsample_bytree=0.3,
        monotone_constraints=constraints.tolist(),
        monotone_constraints_method="intermediate",
        verbose=-1,
        random_state=0,
    )
    return regress(model, X)


def _numbers(table: Table) -> Table:
    return table.drop(columns=["rating", "firm", "date"]).select_dtypes("number")


def _ranks_and_past(table: Table, values: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Each ratio's rank among the training rows, the firm's running mean of it, and the levels."""
    ranker = QuantileTransformer(n_quantiles=min(1000, len(train))).fit(values[train])
    ranks = pd.DataFrame(ranker.transform(values)).fillna(0.5)
    order = np.argsort(table["date"].to_numpy(), kind="stable")
    by_firm = ranks.iloc[order].groupby(table["firm"].to_numpy()[order])
    running = by_firm.cumsum().div(by_firm.cumcount() + 1, axis=0).sort_index()
    texts = table.drop(columns=["rating", "firm", "date", *_numbers(table)])
    levels = [pd.get_dummies(column) for _, column in texts.items()]
    return np.hstack([ranks, running, *levels], dtype=float)
