"""Print how well the change models rank downgrades and upgrades on later dates."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from accuracy_data import Table, public_tables, with_signals
from creditrs import ChangeModel, HistoryRanker, parse_ratings, rating_changes
from creditrs.credit.ratios import find_ratio
from creditrs.datasets import make_rating_panel
from creditrs.models.change.baselines import ForestChangeModel, MigrationModel, SVMChangeModel
from harness import optional, public_file

ROLES = ("firm", "date", "rating")
RETURN = "The share's return"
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
    if "share_return" in table:
        returns = table["share_return"].fillna(table["share_return"][train].median())
        yield RETURN, np.c_[-returns, returns, returns]

    if lightgbm := optional("lightgbm"):
        model = lightgbm.LGBMClassifier(verbose=-1, random_state=0).fit(X[train], changes)
        yield "Default LightGBM", model.predict_proba(X)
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
    chances |= dict(peers(table, known))
    down, up = (labels["change"].to_numpy() == move for move in ("downgrade", "upgrade"))

    def aucs(p: np.ndarray, rows: np.ndarray) -> tuple[float, float]:
        return roc_auc_score(down[rows], p[rows, 0]), roc_auc_score(up[rows], p[rows, 2])

    for name, p in chances.items():
        yield name, *aucs(p, test)
    if RETURN in chances:
        priced = test & table["share_return"].notna().to_numpy()
        for name in ("`ChangeModel`", RETURN):
            yield f"{name}, rows with prices", *aucs(chances[name], priced)


def print_table(tables: dict[str, list[Table]]) -> None:
    columns = {}
    for case, group in tables.items():
        # One period can mislead, so the real files are tested on two.
        for quarter in (4,) if case == "simulated" else (3, 4):
            results = pd.DataFrame([row for table in group for row in evaluate(table, quarter)])
            columns[f"{case}, quarter {quarter}"] = results.groupby(0, sort=False).mean()
    real = [aucs for case, aucs in columns.items() if not case.startswith("simulated")]
    columns |= {"Mean of the real": sum(real) / len(real)} if real else {}
    cells = {
        case: aucs.map("{:.3f}".format).agg(" / ".join, axis=1) for case, aucs in columns.items()
    }
    print(f"\n| Model | {' | '.join(cells)} |\n{'|---' * (len(cells) + 1)}|")
    for row in pd.DataFrame(cells).itertuples():
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    public, prices = dict(public_tables()), public_file("us_prices.parquet")
    print_table({name: [with_signals(table, prices)] for name, table in public.items()})
    simulated = [make_rating_panel(120, 40, seed) for seed in range(3)]
    print_table({name: [table] for name, table in public.items()} | {"simulated": simulated})
