"""Print the error from statements beside that from a rating file's own ratios, on the same rows.

Each rating of ratings_delwadia.csv gets the latest statement of nyse_statements.csv that was public
by then. Both models are `RatingModel` with its defaults, on the same folds of unseen firms.
"""

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from accuracy_data import Table, public_tables
from creditrs import RatingModel, parse_ratings
from creditrs.data.spec.steps import load_table
from harness import public_file

# A statement counts as public this long after its year's end, and as current for this long after.
LAG, CURRENT = pd.DateOffset(months=3), pd.Timedelta(days=456)
SEEDS = range(5)
SHARED = ["firm", "date", "Rating Agency", "Sector"]
TARGET = 0.08


def matched_rows() -> tuple[Table, list[str], list[str]]:
    """Return the rated rows that have a statement, with the two sets of inputs."""
    ratings = dict(public_tables())["delwadia"]
    own = [name for name in ratings if name not in (*SHARED, "rating")]
    path = public_file("nyse_statements.csv")
    table, spec, _, left_out, *_ = load_table(path, firm="Ticker Symbol", date="Period Ending")
    derived = [name for name in spec.statements.ratios if name not in left_out]
    statements = table.frame[derived].assign(
        firm=table.frame["Ticker Symbol"], date=table.frame["Period Ending"] + LAG
    )
    both = (
        part.astype({"date": "datetime64[s]", "firm": str}).sort_values("date", kind="stable")
        for part in (ratings, statements)
    )
    rows = pd.merge_asof(*both, on="date", by="firm", tolerance=CURRENT)
    return rows[rows["total_assets"].notna()].reset_index(drop=True), own, derived


def errors(rows: Table, inputs: list[str], seed: int) -> tuple[float, float]:
    """Return the mean error in notches and in five bands."""
    frame, ratings = rows[[*SHARED, *inputs]], parse_ratings(rows["rating"])["rating"]
    notches, classes = np.zeros(len(rows)), np.zeros(len(rows))
    for train, test in GroupKFold(5, shuffle=True, random_state=seed).split(rows, None, rows.firm):
        model = RatingModel("firm", "date", "bands", random_state=0)
        model.fit(frame.iloc[train], ratings.iloc[train])
        model.check_units = False
        graded, actual = model.grade(frame.iloc[test]), ratings.iloc[test]
        notches[test] = graded["notch"].cat.codes - actual.cat.codes
        bands = model.rating_classes_.transform(actual)
        classes[test] = graded["predicted"].cat.codes - bands.cat.codes
    return np.abs(notches).mean(), np.abs(classes).mean()


if __name__ == "__main__":
    if public_file("nyse_statements.csv") is None:
        print("Set CREDITRS_DATA to compare statements with ratios.")
        raise SystemExit
    rows, own, derived = matched_rows()
    print(f"\n{len(rows):,} ratings of {rows['firm'].nunique()} firms, {len(SEEDS)} fold seeds")
    print("\n| Inputs | Mean error, notches | Mean error, bands |\n|---|---|---|")
    means = []
    for title, inputs in (("The rating file's own ratios", own), ("From statements", derived)):
        means.append(np.mean([errors(rows, inputs, seed) for seed in SEEDS], axis=0))
        print(f"| {title} ({len(inputs)}) | {means[-1][0]:.3f} | {means[-1][1]:.3f} |")
    gains = 1 - means[1] / means[0]
    print(f"| Less error, at least {TARGET:.0%} | {gains[0]:.1%} | {gains[1]:.1%} |")
