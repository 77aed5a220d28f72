"""Print how well the change models rank downgrades and upgrades on later dates."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from accuracy_data import Table, public_tables
from creditrs import ChangeModel, HistoryRanker, parse_ratings, rating_changes
from creditrs.credit.ratios import find_ratio
from creditrs.datasets import make_rating_panel
from creditrs.models.change.baselines import ForestChangeModel, MigrationModel, SVMChangeModel
from harness import optional

ROLES = ("firm", "date", "rating")
MODELS = {
    "`ChangeModel`": ChangeModel,
    "`ChangeModel`, no signs": partial(ChangeModel, monotonic=None),
    "Forest": ForestChangeModel,
    "SVM": SVMChangeModel,
    "Migration matrix": MigrationModel,
}


def peers(table: Table, known: pd.Series) -> Iterator[tuple[str, np.ndarray]]:
    """Fit the peers on the ratios, their ranks in the firm's past, the levels and the rating."""
    ranks = HistoryRanker("firm", "date").fit_transform(table)
    notch = parse_ratings(table["rating"])["rating"].cat.codes
    inputs = pd.get_dummies(table.drop(columns=list(ROLES))).assign(notch=notch)
    X, train = np.c_[inputs.to_numpy(float), ranks], known.notna().to_numpy()
    changes = known[train].cat.codes
    model = HistGradientBoostingClassifier(random_state=0).fit(X[train], changes)
    yield "Histogram boosting", model.predict_proba(X)

    if lightgbm := optional("lightgbm"):
        # It keeps the signs in the row's own values, though not through the firm's past.
        ratios = map(find_ratio, [*inputs, *ranks])
        signs = np.array([ratio.sign if ratio else 0 for ratio in ratios])
        chances = np.zeros((len(X), 3))
        for change, direction in ((0, -1), (2, 1)):
            model = lightgbm.LGBMClassifier(
                monotone_constraints=list(direction * signs), verbose=-1, random_state=0
            )
            chances[:, change] = model.fit(X[train], changes == change).predict_proba(X)[:, 1]
        yield "Monotone LightGBM", chances


def evaluate(table: Table, quarter: int) -> Iterator[tuple[str, float, float]]:
    """Test on the third or fourth `quarter` of the labelled rows, having trained on their past.

    Gives each model's downgrade and upgrade AUC.
    """
    labels = rating_changes(table, *ROLES)
    labelled = labels["change"].notna()
    cut, end = table.loc[labelled, "date"].quantile([(quarter - 1) / 4, quarter / 4], "lower")
    known = labels["change"].where(labels["known_on"] < cut)
    test, past = (labelled & table["date"].between(cut, end)).to_numpy(), table["date"] < cut
    chances = {
        name: model(*ROLES, random_state=0).fit(table[past], known[past]).predict_proba(table)
        for name, model in MODELS.items()
    }
    down, up = (labels["change"][test].to_numpy() == move for move in ("downgrade", "upgrade"))
    for name, p in (chances | dict(peers(table, known))).items():
        yield name, roc_auc_score(down, p[test, 0]), roc_auc_score(up, p[test, 2])


if __name__ == "__main__":
    tables = {name: [table] for name, table in public_tables()}
    tables["simulated"] = [make_rating_panel(120, 40, seed) for seed in range(3)]
    columns = {}
    for case, group in tables.items():
        # One period can mislead, and delwadia has enough changes for a second.
        for quarter in (3, 4) if case == "delwadia" else (4,):
            results = pd.DataFrame([row for table in group for row in evaluate(table, quarter)])
            aucs = results.groupby(0, sort=False).mean().map("{:.3f}".format)
            columns[f"{case}, quarter {quarter}"] = aucs[1] + " / " + aucs[2]
    print(f"| Model | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for cells in pd.DataFrame(columns).itertuples():
        print(f"| {' | '.join(cells)} |")
