"""Compare rating models over sectors, seeds and class schemes, in one tidy table.

The panel is simulated. With a Dask scheduler's address, the same code runs on that cluster.
"""

import argparse
from collections.abc import Iterable
from itertools import product
from typing import Any

import pandas as pd

import creditrs


def run_grid(
    panel: pd.DataFrame, seeds: Iterable[int], schemes: Iterable[Any], **options: Any
) -> pd.DataFrame:
    """Return one row for each seed, scheme, sector, split, model and metric."""
    tables = []
    for seed, classes in product(seeds, schemes):
        study = creditrs.rating_study(
            panel,
            "rating",
            firm="firm",
            date="date",
            by="sector",
            classes=classes,
            random_state=seed,
            **options,
        )
        tables.append(study.metrics.assign(seed=seed, classes=str(classes)))
    return pd.concat(tables, ignore_index=True).rename(columns={"group": "sector"})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default="grid.csv")
    parser.add_argument("--scheduler")
    arguments = parser.parse_args()
    panel = creditrs.datasets.make_rating_panel(n_firms=120, n_quarters=16)
    grid = run_grid(panel, range(3), [3, 5], quick=True, scheduler=arguments.scheduler)
    grid.to_csv(arguments.out, index=False)
    errors = grid.query("split == 'new_firms' and metric == 'mean_class_error'")
    print(errors.pivot_table("value", "model", ["sector", "classes"]).round(2))
