"""Fit the floor of `creditrs.credit.floor` again, and print its coefficients beside those shipped.

It is a logistic regression of bankruptcy within a year, on the loss-making years of the firms in
us_bankruptcies.parquet with assets above $300m. Smaller firms are far from any that is rated.
"""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from creditrs import derive_ratios
from creditrs.credit import floor
from creditrs.credit.formulas import Program
from harness import public_file

LEAST_ASSETS = 300e6


@cache
def us_firms() -> pd.DataFrame:
    """Return every statement with its items and ratios, in dollars."""
    path = public_file("us_bankruptcies.parquet")
    return derive_ratios(pd.read_parquet(path), firm="firm", date="year", unit=1e6)


def terms(firms: pd.DataFrame) -> pd.DataFrame:
    """Work out the floor's terms, of which the loss is missing for a firm that made none."""
    program = Program(np.full(len(firms), -1))
    figures = {"return": "ni_at", "gearing": "debt_assets", "liquidity": "curr_ratio"}
    for figure, ratio in figures.items():
        program.add_column(f"floor_{figure}", firms[ratio].to_numpy())
    for name, formula in {"floor_loss": floor.LOSS, **floor.TERMS}.items():
        program.define(name, formula)
    return pd.DataFrame(program.run(list(floor.TERMS)).T, firms.index, list(floor.TERMS))


def loss_makers(firms: pd.DataFrame) -> pd.DataFrame:
    return firms[(firms["total_assets"] > LEAST_ASSETS) & terms(firms).notna().all(axis=1)]


def fit(firms: pd.DataFrame) -> tuple[float, dict[str, float]]:
    """Return the intercept and the slopes."""
    rows = loss_makers(firms)
    model = LogisticRegression(C=1e6, tol=1e-8, max_iter=1000).fit(terms(rows), rows["bankrupt"])
    slopes = dict(zip(floor.TERMS, model.coef_[0].round(2).tolist(), strict=True))
    return round(float(model.intercept_[0]), 2), slopes


if __name__ == "__main__":
    if public_file("us_bankruptcies.parquet") is None:
        raise SystemExit("Set CREDITRS_DATA to fit the floor.")
    rows = loss_makers(us_firms())
    failed = rows[rows["bankrupt"] == 1]
    print(
        f"{len(rows):,} loss-making years of {rows['firm'].nunique():,} firms, {len(failed)} failed"
    )
    print("Fitted: ", *fit(us_firms()))
    print("Shipped:", floor.INTERCEPT, floor.SLOPES)
    print(f"Their median current ratio is {rows['curr_ratio'].median():.2f}")
