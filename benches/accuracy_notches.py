"""Notches, their range and the default probability, on unseen firms of the public files.

The range is also tried with main inputs blanked in all of a firm's rows, beside what it would
hold if it did not widen.
"""

from collections.abc import Iterator
from copy import copy

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from accuracy_data import Table, public_tables
from creditrs import RatingModel, parse_ratings, score_table
from creditrs.credit.default_rates import INDICATIVE
from creditrs.models.scoring.sense import InputSense

BLANKED = (0, 1, 3, 8)


def held_out(table: Table) -> Iterator[pd.DataFrame]:
    frame = table.drop(columns="rating")
    actual = parse_ratings(table["rating"])["rating"].cat.codes
    for train, test in GroupKFold(5).split(frame, groups=frame["firm"]):
        model = RatingModel("firm", "date", random_state=0)
        model.fit(frame.iloc[train], table["rating"].iloc[train])
        rigid = copy(model)
        rigid.gap_doubt_ = None
        order = np.argsort(-InputSense(model).influence)
        main = [model.inputs_[j] for j in order if model.schema_.numeric[j]]
        for count in BLANKED:
            rows = frame.iloc[test].assign(**dict.fromkeys(main[:count], np.nan))
            scores, truth = score_table(model, rows, 0, limits=False), actual.iloc[test]
            yield pd.DataFrame(
                {
                    "main inputs blanked": count,
                    "notch error": (scores["notch"].cat.codes - truth).abs(),
                    "range holds": holds(scores, truth),
                    "unwidened": holds(rigid.grade(rows), truth),
                    "width": scores["worst_notch"].cat.codes - scores["best_notch"].cat.codes + 1,
                    "flagged": scores["outside"],
                    "mean pd": scores["pd"],
                    "scale at actual": INDICATIVE.rates.to_numpy()[truth],
                }
            )[truth >= 0]


def holds(scores: pd.DataFrame, truth: pd.Series) -> pd.Series:
    return truth.between(scores["best_notch"].cat.codes, scores["worst_notch"].cat.codes)


if __name__ == "__main__":
    for name, table in public_tables():
        means = pd.concat(held_out(table)).groupby("main inputs blanked").mean()
        print(f"{name}\n{means.round(4).to_string()}\n")
