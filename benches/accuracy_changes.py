"""Print how well the change models rank downgrades and upgrades on later dates."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from accuracy_data import Table, public_tables
from creditrs import ChangeModel, HistoryRanker, parse_ratings, rating_changes
from creditrs.datasets import make_rating_panel
from creditrs.models.change.baselines import ForestChangeModel, MigrationModel, SVMChangeModel

ROLES = ("firm", "date", "rating")
MODELS = {
    "`ChangeModel`": ChangeModel,
    "Forest": ForestChangeModel,
    "SVM": SVMChangeModel,
    "Migration matrix": MigrationModel,
}


def boosting(table: Table, known: pd.Series) -> np.ndarray:
    """Fit the peer on the ratios, their ranks in the firm's past, the levels and the rating."""
    ranks = HistoryRanker("firm", "date").fit_transform(table).add_suffix(" rank")
    notch = parse_ratings(table["rating"])["rating"].cat.codes
    X = pd.get_dummies(table.drop(columns=list(ROLES))).join(ranks).assign(notch=notch)
    X, train = X.to_numpy(float), known.notna()
    model = HistGradientBoostingClassifier(random_state=0).fit(X[train], known[train].cat.codes)
    return model.predict_proba(X)


def evaluate(table: Table) -> Iterator[tuple[str, float, float, float]]:
    """Train on the outcomes known before the latest quarter of the labelled rows; test on those."""
    labels = rating_changes(table, *ROLES)
    labelled = labels["change"].notna()
    cut = table.loc[labelled, "date"].quantile(0.75, interpolation="lower")
    known = labels["change"].where(labels["known_on"] < cut)
    test, past = (labelled & (table["date"] >= cut)).to_numpy(), table["date"] < cut
    chances = {
        name: model(*ROLES, random_state=0).fit(table[past], known[past]).predict_proba(table)
        for name, model in MODELS.items()
    }
    down, up = (labels["change"][test].to_numpy() == move for move in ("downgrade", "upgrade"))
    for name, p in (chances | {"Histogram boosting": boosting(table, known)}).items():
        top = np.argsort(-p[test, 0], kind="stable")[: test.sum() // 10]
        aucs = roc_auc_score(down, p[test, 0]), roc_auc_score(up, p[test, 2])
        yield name, *aucs, down[top].sum() / down.sum()


if __name__ == "__main__":
    tables = {name: [table] for name, table in public_tables()}
    tables["simulated panel, 120 firms"] = [make_rating_panel(120, 40, seed) for seed in range(3)]
    print("| Data | Model | Downgrade AUC | Upgrade AUC | Downgrades in the top tenth |")
    print("|---" * 5 + "|")
    for case, group in tables.items():
        results = pd.DataFrame([row for table in group for row in evaluate(table)])
        for name, down, up, caught in results.groupby(0, sort=False).mean().itertuples():
            print(f"| {case} | {name} | {down:.3f} | {up:.3f} | {caught:.1%} |", flush=True)
