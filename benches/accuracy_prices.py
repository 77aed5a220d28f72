"""Print what share prices do for the notch error of unseen firms, beside LightGBM.

Half of the firms are then taken to be unlisted, in training too, and their error is compared with
that of a model which has no prices at all.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from accuracy import folds
from accuracy_data import Table, public_tables, with_signals
from accuracy_peers import monotone_lightgbm, peer_inputs
from creditrs import RatingModel, parse_ratings
from creditrs.credit.ratios.market import SHARE_SIGNALS
from harness import optional, public_file


def ours(table: Table, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    frame = table.drop(columns="rating")
    model = RatingModel("firm", "date", random_state=0)
    model.fit(frame.iloc[train], table["rating"].iloc[train])
    return model.grade(frame.iloc[test])["notch"].cat.codes.to_numpy()


def notch_errors(table: Table, peers: bool = True) -> pd.DataFrame:
    """Give each row's error by each model, from the fold that did not see its firm."""
    notches = parse_ratings(table["rating"])["rating"].cat.codes.to_numpy(float)

    def predictions(train: np.ndarray, test: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        def regress(model: object, X: np.ndarray) -> np.ndarray:
            return model.fit(X[train], notches[train]).predict(X[test]).round()

        yield "`RatingModel`", ours(table, train, test)
        if peers and (lightgbm := optional("lightgbm")):
            default = lightgbm.LGBMRegressor(verbose=-1, random_state=0)
            yield "Default LightGBM", regress(default, peer_inputs(table))
            yield "Monotone LightGBM", monotone_lightgbm(table, train, regress)

    parts = [pd.DataFrame(dict(predictions(train, test)), test) for train, test in folds(table)]
    return pd.concat(parts).sort_index().sub(notches, axis=0).abs()


if __name__ == "__main__":
    print("| Data | Model | Without prices | With prices | Less error |\n|---|---|---|---|---|")
    for name, table in public_tables():
        priced = with_signals(table, public_file("us_prices.parquet"))
        without, with_prices = notch_errors(table), notch_errors(priced)
        firms = np.random.default_rng(0).permutation(table["firm"].unique())
        unlisted = table["firm"].isin(firms[::2]).to_numpy()
        priced.loc[unlisted, SHARE_SIGNALS] = np.nan
        mixed = notch_errors(priced, peers=False).iloc[:, 0]
        cases = {model: (without[model], with_prices[model]) for model in without}
        for label, rows in (("the unlisted", unlisted), ("the listed", ~unlisted)):
            cases[f"Half unlisted: {label}"] = without.iloc[rows, 0], mixed[rows]
        for model, errors in cases.items():
            before, after = (each.mean() for each in errors)
            print(f"| {name} | {model} | {before:.2f} | {after:.2f} | {1 - after / before:.1%} |")
