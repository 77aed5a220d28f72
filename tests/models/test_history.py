import numpy as np
import pandas as pd
import pytest
from scipy.stats import percentileofscore

from creditrs import HistoryRanker, InputError


def plain_ranks(frame, column):
    for firm, date, value in frame[["firm", "date", column]].itertuples(index=False):
        past = frame.loc[(frame.firm == firm) & (frame.date < date), column].dropna()
        yield percentileofscore(past, value, kind="mean") / 100 if len(past) else np.nan


@pytest.mark.parametrize("firms", [1, 2, 40])
def test_ranks_match_a_plain_count(firms):
    rng = np.random.default_rng(firms)
    days = rng.choice([*range(60), np.nan], 330)
    frame = pd.DataFrame(
        {
            "firm": rng.choice([*"x" * 9, *map(str, range(firms - 1)), None], 330),
            "date": pd.Timestamp("2020") + pd.to_timedelta(days, unit="D"),
            "debt": rng.choice([*range(12), np.nan, np.inf, -np.inf], 330),
            "sector": "energy",
        },
        index=rng.permutation(330),
    )
    ranks = HistoryRanker("firm", "date").fit_transform(frame)
    expected = pd.DataFrame({"debt": plain_ranks(frame, "debt")}, frame.index)
    pd.testing.assert_frame_equal(ranks, expected)


def test_a_missing_column_is_named():
    frame = pd.DataFrame({"firm": ["a"], "dates": ["2020-01-31"], "debt": [1.0]})
    with pytest.raises(InputError, match=r"no column 'date'.*'dates'"):
        HistoryRanker("firm", "date").fit(frame)
