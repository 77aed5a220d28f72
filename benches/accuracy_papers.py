"""The claims of the two papers, measured on the public files with the default studies."""

import creditrs
from harness import public_file

RATING_FILES = {
    "ratings_gewerc.csv": {"firm": "Symbol", "date": "Date"},
    "ratings_delwadia.csv": {"firm": "Ticker", "date": "Rating Date"},
}
SCENARIOS = ["permutation", "null", "union", "intersection"]
RIVALS = ["isomap-svm", "pca-rvm"]


def forest_claims(name: str, roles: dict[str, str]) -> None:
    study = creditrs.rating_study(public_file(name), "Rating", **roles)
    accuracy = study.metrics.query("model == 'forest' and metric == 'likeliest_accuracy'")
    gains = study.comparisons.query(
        "split == 'new_firms' and against == 'forest' and metric == 'likeliest_accuracy'"
    )
    gains = gains[gains["model"].isin([f"forest+{scenario}" for scenario in SCENARIOS])]
    tables = {
        "The forest's accuracy": accuracy[["split", "value", "low", "high"]],
        "Its gain from selection": gains[["model", "difference", "low", "high"]],
        "Importance by category": study.category_importance[["category", "features", "mean"]],
        "Importance by risk": study.risk_importance[["risk", "features", "mean"]],
    }
    for title, table in tables.items():
        print(f"\n{title}, {name}\n{table.round(3).to_string(index=False)}")


def isomap_claims(name: str) -> None:
    study = creditrs.distress_study(public_file(name), "class")
    metrics = study.metrics.query("split == 'new_firms'").pivot_table("value", "model", "metric")
    gaps = study.comparisons.query("split == 'new_firms' and model == 'isomap-rvm'")
    gaps = gaps[gaps["against"].isin(RIVALS) & gaps["metric"].isin(["auc", "total_error"])]
    print(f"\nThe paper's models, {name}\n{metrics.loc[['isomap-rvm', *RIVALS]].round(3).T}")
    print(gaps[["against", "metric", "difference", "low", "high"]].round(3).to_string(index=False))


if __name__ == "__main__":
    if public_file("polish_5year.arff") is None:
        raise SystemExit("Set CREDITRS_DATA to the folder of public data sets.")
    for name, roles in RATING_FILES.items():
        forest_claims(name, roles)
    isomap_claims("polish_5year.arff")
