"""Print `RatingModel`'s error on unseen firms, with and without signs, beside the peers'.

All use the same five folds. `python benches/accuracy.py [CASE ...]` runs the cases whose names
hold one of these words.
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from accuracy_data import Table, cases
from accuracy_peers import EXPERT, MONOTONE, bands, classifiers, predict_bands
from accuracy_statements import SHARED, matched_rows
from creditrs import RatingModel
from harness import public_file

Fold = tuple[np.ndarray, np.ndarray]


def every_case() -> Iterator[tuple[str, list[Table]]]:
    if public_file("nyse_statements.csv"):
        rows, _, derived = matched_rows()
        yield "NYSE statements, delwadia's ratings", [rows[[*SHARED, "rating", *derived]]]
    yield from cases()


def folds(table: Table) -> Iterator[Fold]:
    return GroupKFold(5, shuffle=True, random_state=0).split(table, groups=table["firm"])


def run_peers(table: Table, expert: bool) -> dict[str, float]:
    """Return each peer's mean class error."""
    parts = [
        pd.DataFrame(predict_bands(table, train, test, expert), test)
        for train, test in folds(table)
    ]
    errors = pd.concat(parts).sort_index().sub(bands(table["rating"]), axis=0)
    return errors.abs().mean().to_dict()


def grade_unseen(table: Table, monotonic: str | None) -> pd.DataFrame:
    """Grade each row by a model that has not seen its firm."""
    frame, parts = table.drop(columns="rating"), []
    for train, test in folds(table):
        model = RatingModel("firm", "date", "bands", monotonic, random_state=0)
        model.fit(frame.iloc[train], table["rating"].iloc[train])
        model.check_units = False
        parts.append(model.grade(frame.iloc[test]))
    return pd.concat(parts).loc[table.index]


def run_ours(table: Table) -> dict[str, float]:
    """Return our two errors, the range's coverage and width, and the calibration error."""
    y, graded = bands(table["rating"]), grade_unseen(table, "auto")
    predicted, best, worst = (graded[name].cat.codes for name in ("predicted", "best", "worst"))
    chances = graded.filter(regex="^p_").to_numpy().ravel()
    surprises = np.bincount((chances * 10).astype(int), chances - np.eye(5)[y].ravel())
    return {
        "signs": np.abs(predicted - y).mean(),
        "no signs": np.abs(grade_unseen(table, None)["predicted"].cat.codes - y).mean(),
        "coverage": ((best <= y) & (y <= worst)).mean(),
        "width": (worst - best + 1).mean(),
        "calibration": np.abs(surprises).sum() / len(chances),
    }


def errors_row(result: pd.Series) -> dict[str, str]:
    """Lay out one case. The best default peer is picked with hindsight, by its mean error."""
    defaults = result[list(classifiers(1))]
    stronger = {
        name[0].upper() + name[1:]: f"{result[name]:.3f}" if name in result else "not run"
        for name in (MONOTONE, EXPERT)
    }
    return {
        "`RatingModel`": f"{result['signs']:.3f}",
        "Without signs": f"{result['no signs']:.3f}",
        "Signs cost": f"{result['signs'] / result['no signs'] - 1:.1%}",
        **stronger,
        "Best default peer": f"{defaults.min():.3f} ({defaults.idxmin()})",
    }


def ranges_row(result: pd.Series) -> dict[str, str]:
    return {
        "Range covers": f"{result['coverage']:.1%}",
        "Classes in the range": f"{result['width']:.2f}",
        "Calibration error": f"{result['calibration']:.3f}",
    }


def print_tables(results: dict[str, pd.Series]) -> None:
    for lay_out in (errors_row, ranges_row):
        rows = {case: lay_out(result) for case, result in results.items()}
        headers = ["Data", *next(iter(rows.values()))]
        print(f"\n| {' | '.join(headers)} |\n{'|---' * len(headers)}|")
        for case, cells in rows.items():
            print(f"| {' | '.join([case, *cells.values()])} |")
    costs = pd.Series({case: r["signs"] / r["no signs"] - 1 for case, r in results.items()})
    real = costs[~costs.index.str.startswith("simulated")]
    print(f"\nSigns cost {costs.mean():.1%} on average, and {real.mean():.1%} on real data.")


if __name__ == "__main__":
    results = {}
    for case, tables in every_case():
        if any(word in case for word in sys.argv[1:] or [""]):
            print(f"Running {case}", file=sys.stderr)
            # The expert blend takes minutes a table, so only the whole real files get it.
            expert = len(tables) == 1 and not case.startswith("simulated")
            runs = [run_ours(table) | run_peers(table, expert) for table in tables]
            results[case] = pd.DataFrame(runs).mean()
    print_tables(results)
