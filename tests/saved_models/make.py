"""Save one small model of each kind, fitted on simulated data: `python tests/saved_models/make.py`.

The files stand for what users have saved, so once a release is out, add to them and replace none.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

from creditrs import (
    ChangeModel,
    DistressModel,
    RatingModel,
    __version__,
    datasets,
    load,
    rating_study,
    score_table,
)
from creditrs.data.spec.record import Spec
from creditrs.datasets.statements import with_hard_cases
from creditrs.models.change.baselines import (
    ForestChangeModel,
    MigrationModel,
    NoChangeModel,
    SVMChangeModel,
)
from creditrs.models.development import Development
from creditrs.models.distress.base import DistressClassifier
from creditrs.models.distress.baselines import ForestDistressModel, LogisticDistressModel
from creditrs.models.distress.kernel import KernelDistressModel
from creditrs.models.rating.baselines import ForestRatingModel, MajorityModel, OrderedLogitModel
from creditrs.models.scorecard.model import DistressScorecard, RatingScorecard

ROLES = {"firm": "firm", "date": "date", "random_state": 0}
WATCH = ROLES | {"rating": "rating", "horizon": 6, "n_estimators": 8}
KINDS = {
    "rating": RatingModel(**ROLES, n_estimators=8),
    "majority": MajorityModel(**ROLES),
    "ordered-logit": OrderedLogitModel(**ROLES),
    "forest-rating": ForestRatingModel(**ROLES, n_estimators=8),
    "rating-scorecard": RatingScorecard(**ROLES),
    "distress-scorecard": DistressScorecard(**ROLES),
    "change": ChangeModel(**WATCH),
    "forest-change": ForestChangeModel(**WATCH),
    "svm-change": SVMChangeModel(**WATCH),
    "migration": MigrationModel(**WATCH),
    "no-change": NoChangeModel(**WATCH),
    "distress": DistressModel(**ROLES, quick=True),
    "unsigned-distress": DistressModel(**ROLES, quick=True, monotonic=None),
    "isomap-rvm": KernelDistressModel(**ROLES, quick=True),
    "isomap-svm": KernelDistressModel(**ROLES, quick=True, machine="svm", as_published=True),
    "pca-rvm": KernelDistressModel(**ROLES, quick=True, reduction="pca"),
    "logistic-distress": LogisticDistressModel(**ROLES),
    "forest-distress": ForestDistressModel(**ROLES, quick=True),
}


@cache
def panel():
    frame = datasets.make_rating_panel(40, 8)
    return frame[["firm", "date", "sector", "rating", *frame.attrs["drivers"][:4]]]


def fit(kind, frame=None):
    model, frame = clone(KINDS[kind]), panel() if frame is None else frame
    if isinstance(model, DistressClassifier):
        # A band of one ratio, so that the blend keeps its boosted trees.
        band = frame.iloc[:, -1].rank(pct=True).between(0.3, 0.6).to_numpy()
        # Low ratios, so that a blend with signs keeps its curves.
        low = frame.iloc[:, -2:].rank(pct=True).sum(axis=1).to_numpy() < 0.6
        low[::9] = True
        return model.fit(frame, low if kind == "distress" else band)
    model.fit(frame, None if "rating" in model.get_params() else frame["rating"])
    if kind == "majority":
        model.spec_ = Spec.stated(firm="firm", date="date", rename={"industry": "sector"})
        metrics = {"accuracy": [0.3, 0.2, 0.4]}
        model.development_ = Development("new_firms", metrics, np.array([9, 0, 0]), 0, "rating")
    if kind == "no-change":
        items, define = {"revenue": "Takings"}, {"net": "(debt - cash) / ebitda"}
        facts = {"derive": True, "known_as": items, "define": define, "usual_unit": 1e3}
        model.spec_ = Spec.stated(firm="firm", date="date", **facts)
    return model


fitted = cache(fit)


def save_study(folder):
    """Save a study's model, with its spec, limits and prices, and what it gives some firms."""
    statements = datasets.make_statements(60, 3).drop(columns="defaulted")
    prices = datasets.make_prices(statements.rename(columns={"period_end": "date"}))
    roles = {"firm": "firm", "date": "period_end", "panel": {"prices": prices, "unit": 1e6}}
    rating_study(statements, "rating", **roles, quick=True).model.save(folder / "study.creditrs")
    new = with_hard_cases(statements.tail(18).drop(columns="rating"))
    new.to_csv(folder / "statements.csv", index=False)
    listed = prices[prices.iloc[:, 0].isin(new["firm"][:6])]
    listed.to_csv(folder / "prices.csv", index=False, float_format="%.5g")
    files = {"table": folder / "statements.csv", "prices": folder / "prices.csv"}
    scores = score_table(load(folder / "study.creditrs"), **files)
    scores[["notch", "model_notch", "pd", "limit"]].to_csv(folder / "expected.csv", index=False)


if __name__ == "__main__":
    folder = Path(__file__).with_name(__version__)
    (folder / "studies").mkdir(parents=True, exist_ok=True)
    save_study(folder / "studies")
    panel().head(24).to_csv(folder / "rows.csv", index=False, float_format="%.4g")
    rows = pd.read_csv(folder / "rows.csv")
    for kind in KINDS:
        fitted(kind).save(folder / f"{kind}.creditrs")
        chances = fitted(kind).predict_proba(rows)
        np.savetxt(folder / f"{kind}.csv", chances, fmt="%.10f", delimiter=",")
