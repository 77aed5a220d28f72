"""Isomap with a relevance vector machine (Tong and Li 2015): three classifiers' errors.

    python examples/distress_paper.py                   # 464 simulated firms, a quarter distressed
    python examples/distress_paper.py polish.arff --target class
    python examples/distress_paper.py csmar.xlsx --target ShortName --firm Stkcd --date Accper \
        --min-horizon 12 --match Indcd

A type I error calls a distressed firm healthy, and a type II error a healthy firm distressed. The
first table follows the paper: min-max scaling, one embedding of all rows, and one 69/31 split. The
second ranks the ratios, fits every step on training firms alone, and tests every firm once.
"""

import argparse
from collections.abc import Sequence

import pandas as pd

import creditrs

MODELS = {"isomap-rvm": "Isomap-RVM", "isomap-svm": "Isomap-SVM", "pca-rvm": "PCA-RVM"}
ERRORS = {"type_1_error": "Type I, %", "type_2_error": "Type II, %", "total_error": "Total, %"}


def errors(study: creditrs.StudyResult) -> pd.DataFrame:
    """Return each classifier's errors and AUC on the study's main test, and what it kept."""
    main_test = study.metrics[study.metrics["split"] == study.metrics["split"].iloc[0]]
    scores = main_test.pivot_table("value", "model", "metric", dropna=False).reindex(list(MODELS))
    table = (100 * scores[list(ERRORS)]).round(1).assign(AUC=scores["auc"].round(3))
    table = table.join(study.details["models"].set_index("model")[["dimensions", "vectors"]])
    return table.rename(index=MODELS, columns=ERRORS).rename_axis(index=None)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the study as published and on unseen firms, and print the paper's table for each."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("file", nargs="?", help="ratios, one row a firm or a firm and date")
    for column in ("target", "firm", "date"):
        parser.add_argument(f"--{column}", metavar="COL")
    parser.add_argument("--match", metavar="COL", help="draw 3 healthy firms of this industry each")
    parser.add_argument("--min-horizon", type=int, metavar="MONTHS", help="12 for the second year")
    parser.add_argument("--quick", action="store_true", help="a shorter genetic search")
    options = vars(parser.parse_args(arguments))
    table = options.pop("file")
    if table is None:
        print("The data is simulated.")
        table = creditrs.datasets.make_distress_sample().drop(columns=["date", "industry"])
        options |= {"target": "distressed", "firm": "firm"}

    for title, as_published in (("As published", True), ("On unseen firms", False)):
        try:
            study = creditrs.distress_study(
                table, model="isomap-rvm", as_published=as_published, cost_ratio=1, **options
            )
        except creditrs.InputError as error:
            parser.error(str(error))
        print(f"\n{title}\n{errors(study).to_string()}")


if __name__ == "__main__":
    main()
