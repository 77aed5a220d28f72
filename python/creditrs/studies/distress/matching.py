"""The design of Tong and Li (2015): a matched sample, and one stratified split."""

from dataclasses import replace

import numpy as np
import pandas as pd

from creditrs.data.dataset import Dataset
from creditrs.data.excluded import combine, listing
from creditrs.errors import InputError
from creditrs.reading.codes import as_codes
from creditrs.studies.engine.sample import Sample, take
from creditrs.studies.engine.splits import MIN_FIRMS, Fold

TEST_SHARE = 0.31


def matched(data: Dataset, industry: pd.Series, ratio: int, seed: int) -> Dataset:
    """Keep each distressed firm once, and `ratio` healthy firms of its industry and year for each.

    A firm is drawn once at most, and one that is ever distressed is nobody's healthy match.
    """
    frame = data.frame
    rows = pd.DataFrame(
        {
            "firm": range(len(frame)) if data.firm is None else as_codes(frame[data.firm]).array,
            "industry": as_codes(industry.loc[frame.index]).array,
            "date": 0 if data.date is None else frame[data.date].array,
            "year": 0 if data.date is None else frame[data.date].dt.year.array,
            "distressed": data.target.to_numpy(bool),
        }
    ).sort_values(["date", "firm"])
    ever = rows.groupby("firm")["distressed"].transform("any")
    cases = rows[rows["distressed"]].drop_duplicates("firm")
    controls = dict(list(rows[~ever].groupby(["industry", "year"])))

    reasons = pd.Series("not drawn as a match", rows.index, dtype=object).sort_index()
    reasons[ever] = "its firm is distressed, and counts once"
    reasons[cases.index] = "no healthy firm of its industry and year is left to match it"
    rng, drawn, short = np.random.default_rng(seed), set[object](), 0
    for stratum, wanting in cases.groupby(["industry", "year"]):
        free = controls.get(stratum, rows[:0]).drop_duplicates("firm")
        free = free.index[[firm not in drawn for firm in free["firm"]]]
        chosen = rng.permutation(free)[: ratio * len(wanting)]
        if len(chosen):
            drawn.update(rows.loc[chosen, "firm"])
            reasons[np.r_[wanting.index, chosen]] = None
            short += ratio * len(wanting) - len(chosen)
    reasons[rows["industry"].isna()] = f"no value in {industry.name}"

    kept = take(data, np.flatnonzero(reasons.isna()))
    if not len(kept.frame):
        raise InputError(
            f"No distressed firm has a healthy one with the same {industry.name!r} and year. "
            "Give `match` a coarser column, such as the industry."
        )
    note = (
        f"{int(kept.target.sum()):,} distressed firms were matched with {len(drawn):,} healthy "
        f"ones by {industry.name}{'' if data.date is None else ' and year'}"
        f"{f', {short:,} short of {ratio} each' if short else ''}."
    )
    left_out = listing("row", reasons.set_axis(frame.index).dropna())
    return replace(kept, excluded=combine([data.excluded, left_out]), notes=[*data.notes, note])


def published_split(sample: Sample, seed: int) -> tuple[list[Fold], list[str]]:
    """Hold out 31% of each class's rows, and say what that costs."""
    classes = [np.flatnonzero(sample.codes == code) for code in (0, 1)]
    if min(map(len, classes)) < 2 or sample.firms.max() + 1 < MIN_FIRMS:
        raise InputError(
            f"A study needs {MIN_FIRMS} firms, and two rows of each class at least. Add firms."
        )
    rng = np.random.default_rng(seed)
    drawn = [rng.permutation(rows)[: round(TEST_SHARE * len(rows))] for rows in classes]
    test = np.sort(np.concatenate(drawn))
    train = np.setdiff1d(np.arange(len(sample.firms)), test)
    note = (
        "As published, there is one random split, and the kernel models scale and embed the test "
        "rows along with the training rows. Run the default study for figures on unseen firms."
    )
    return [Fold("random_rows", 0, train, test)], [note]
