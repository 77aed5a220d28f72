"""Print the scorecard's error on unseen firms, beside the recommended model's and optbinning's.

optbinning has no ordered target, so it fits the notch as a number, and its score is rounded. It is
run with all inputs and with its own choice of ten, and the better of the two counts.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from accuracy_data import Table, public_tables
from accuracy_statements import SHARED, matched_rows
from creditrs import DistressModel, RatingModel, ScorecardModel, parse_ratings, read_table
from harness import optional, public_file

optbinning = optional("optbinning")
ROLES = ["firm", "date"]


def folds(table: Table) -> list[tuple[np.ndarray, np.ndarray]]:
    return list(GroupKFold(5, shuffle=True, random_state=7).split(table, None, table["firm"]))


def peer(train: Table, y: pd.Series, test: Table, top: int | None) -> np.ndarray:
    """Predict with optbinning's scorecard, of a number or of two classes."""
    train, test = (rows.drop(columns=ROLES, errors="ignore") for rows in (train, test))
    texts = list(train.select_dtypes(exclude="number"))
    train, test = (rows.astype(dict.fromkeys(texts, object)) for rows in (train, test))
    is_binary = y.nunique() == 2
    criteria = top and {"iv" if is_binary else "woe": {"strategy": "highest", "top": top}}
    bins = optbinning.BinningProcess(
        list(train), categorical_variables=texts, selection_criteria=criteria
    )
    # It refuses whole numbers as a continuous target.
    y = y if is_binary else y + 1e-6
    regression = LogisticRegression(max_iter=1000) if is_binary else LinearRegression()
    card = optbinning.Scorecard(bins, regression).fit(train, y, metric_missing="empirical")
    return card.predict_proba(test)[:, 1] if is_binary else card.predict(test).round()


def held_out(table: Table, y: pd.Series, full: type, answer: Callable) -> dict[str, np.ndarray]:
    """Return each model's answers for unseen firms. `answer` asks one of ours."""
    date = "date" if "date" in table else None
    numbers = y.cat.codes if full is RatingModel else y.astype(int)
    found: dict[str, np.ndarray] = {}
    for train, test in folds(table):
        answers = {}
        for name, kind in (("recommended", full), ("scorecard", ScorecardModel)):
            model = kind("firm", date, random_state=0).on_trial()
            answers[name] = answer(model.fit(table.iloc[train], y.iloc[train]), table.iloc[test])
        for top in (None, 10) if optbinning else ():
            answers[f"peer {top}"] = peer(
                table.iloc[train], numbers.iloc[train], table.iloc[test], top
            )
        for name, each in answers.items():
            found.setdefault(name, np.zeros(len(table)))[test] = each
    return found


def line(title: str, figures: dict[str, float], best: Callable) -> str:
    peers = [figure for name, figure in figures.items() if name.startswith("peer")]
    shown = f"{best(peers):.3f}" if peers else "missing"
    return f"| {title} | {figures['recommended']:.3f} | {figures['scorecard']:.3f} | {shown} |"


def rating_line(title: str, table: Table) -> str:
    ratings = parse_ratings(table["rating"])["rating"]
    inputs = table.drop(columns="rating")
    found = held_out(inputs, ratings, RatingModel, lambda m, rows: m.grade(rows)["notch"].cat.codes)
    errors = {name: np.abs(each - ratings.cat.codes).mean() for name, each in found.items()}
    return line(f"{title}, mean error in notches", errors, min)


def distress_line(title: str, table: Table, failed: pd.Series) -> str:
    found = held_out(table, failed, DistressModel, lambda m, rows: m.predict_proba(rows)[:, 1])
    return line(f"{title}, AUC", {n: roc_auc_score(failed, each) for n, each in found.items()}, max)


if __name__ == "__main__":
    if public_file("nyse_statements.csv") is None:
        print("Set CREDITRS_DATA to measure the scorecard.")
        raise SystemExit
    print("\n| Data | Recommended | Scorecard | optbinning |\n|---|---|---|---|")
    for name, table in public_tables():
        print(rating_line(name, table), flush=True)
    rows, _, derived = matched_rows()
    print(rating_line("statements", rows[[*SHARED, *derived, "rating"]]), flush=True)
    polish = read_table(public_file("polish_5year.arff"))
    failed = polish.pop("class").astype(int) == 1
    print(distress_line("Polish firms", polish.assign(firm=polish.index), failed))
