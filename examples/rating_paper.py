"""Feature selection for credit ratings (Huang, Pereira and Liu): the four scenarios by sector.

    python examples/rating_paper.py                     # simulated airlines and energy firms
    python examples/rating_paper.py ratios.csv --rating Rating --firm Symbol --date Date \
        --sector Sector
    python examples/rating_paper.py wrds.csv --ratings fisd_ratings.csv --issues fisd_issues.csv \
        --sector gsector

The paper tests on a random split of the rows, where the forest meets firms that it knows. Here
each scenario is tested on unseen firms and on later dates, and selects anew in every fold.
"""

import argparse
from collections.abc import Sequence

import pandas as pd

import creditrs

SCENARIOS = ["permutation", "null", "union", "intersection"]
MODELS = {"forest": "all inputs"} | {f"forest+{name}": name for name in SCENARIOS}


def accuracy(study: creditrs.StudyResult, split: str) -> pd.DataFrame:
    """Return the share of rows whose class the forest's vote gets right, by scenario and sector."""
    rows = study.metrics.query("split == @split and metric == 'likeliest_accuracy'")
    table = rows.pivot_table("value", "model", "group").reindex(list(MODELS)).dropna(how="all")
    return table.rename(MODELS)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the study one sector at a time, and print the paper's tables."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("file", nargs="?", help="ratios, one row a firm and date")
    for column in ("rating", "firm", "date"):
        parser.add_argument(f"--{column}", metavar="COL")
    parser.add_argument("--sector", dest="by", default="sector", metavar="COL")
    parser.add_argument("--ratings", metavar="FILE", help="a history of ratings, to be joined")
    parser.add_argument("--issues", metavar="FILE", help="FISD's table of issues")
    parser.add_argument("--as-published", action="store_true", help="shuffle rows, not firms")
    parser.add_argument("--quick", action="store_true", help="fewer trees and shuffles")
    parser.add_argument("--out", metavar="FOLDER", help="write the reports and models here")
    options = vars(parser.parse_args(arguments))
    table, out = options.pop("file"), options.pop("out")
    if table is None:
        print("The data is simulated.")
        table = creditrs.datasets.make_rating_panel(n_firms=80, n_quarters=12)
        options |= {"rating": "rating", "firm": "firm", "date": "date", "quick": True}
    try:
        study = creditrs.rating_study(table, classes=5, model="forest", **options)
    except creditrs.InputError as error:
        parser.error(str(error))

    for split in study.metrics["split"].unique():
        show(f"Accuracy in %, {split}", 100 * accuracy(study, split))
    show("Inputs kept", study.selection.groupby("group")[SCENARIOS].sum().T)
    for level in ("category", "risk"):
        rises = study.details[f"{level}_importance"].pivot_table("mean", level, "group")
        show(f"Rise in error, in points, when a {level}'s ratios are shuffled", 100 * rises)
    print("", *study.notes, sep="\n")
    if out:
        print(f"Report: {study.write(out)}")


def show(title: str, table: pd.DataFrame) -> None:
    """Print a table under its title."""
    print(f"\n{title}\n{table.rename_axis(index=None, columns=None).round(1).to_string()}")


if __name__ == "__main__":
    main()
