"""How firms are spread over the grades, and how they move between them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from creditrs.models.profile import MODERATE_PSI, chance_of_shift, stability_index
from creditrs.report import wording as w
from creditrs.studies.validation import verdicts
from creditrs.studies.validation.trial import Trial
from creditrs.studies.validation.verdicts import ALL, Check, Reply

# No grade should hold more of the firms than this, unless the scale has very few grades.
_LARGEST_SHARE = 0.3
# However few the grades, none should hold more than this.
_MOST_OF_FEW = 2 / 3
# With fewer firms, an index of 0.1 is within chance, and so is a crowded grade.
_ENOUGH_FIRMS = 50


def spread(trial: Trial) -> Reply:
    """Call a portfolio concentrated if one grade holds over 30%, and twice an even share."""
    rows = pd.Series(trial.bands).value_counts().loc[lambda counts: counts > 0]
    share, index = rows.max() / rows.sum(), herfindahl(rows.to_numpy())
    check, lead = Check("concentration", ALL, index, np.nan, verdicts.PASS), "Yes."
    if rows.sum() < _ENOUGH_FIRMS:
        check = check._replace(otherwise=verdicts.TOO_FEW_FIRMS)
        lead = "There are too few firms to tell."
    elif share > np.clip(2 / len(rows), _LARGEST_SHARE, _MOST_OF_FEW):
        check, lead = (
            check._replace(fault=verdicts.CONCENTRATED, doubt=0.0),
            "No: one grade is crowded.",
        )
    facts = (
        f"The fullest of {w.counted(len(rows), 'grade')}, {rows.idxmax()}, holds "
        f"{w.percent(share)} of the rows. The Herfindahl index is {w.fixed(index)}, where 0 is an "
        "even spread and 1 a single grade."
    )
    return Reply("Are the grades spread?", lead, facts, check.ruling, [check])


def herfindahl(firms: np.ndarray) -> float:
    """Return the ECB's index: 0 where all grades are equally full, and 1 where one holds all."""
    if len(firms) == 1:
        return 1.0
    return float(1 + np.log(((firms / firms.sum()) ** 2).sum()) / np.log(len(firms)))


def shift(
    test: str, group: str, before: np.ndarray, now: np.ndarray, firms_before: int, n_firms: int
) -> Check:
    """Compare two counts of rows by grade, which are of so many firms, by the stability index."""
    shares = before / before.sum(), now / now.sum()
    index = stability_index(*shares, min(before.sum(), now.sum()))
    p_value = chance_of_shift(*shares, firms_before, n_firms)
    is_large = index >= MODERATE_PSI
    otherwise = verdicts.TOO_FEW_FIRMS if is_large or n_firms < _ENOUGH_FIRMS else verdicts.PASS
    return Check(
        test, group, index, p_value, otherwise, verdicts.SHIFTED, p_value if is_large else 1
    )


def stable(trial: Trial, since_development: list[Check]) -> Iterator[Reply]:
    """Ask whether the mix of grades has shifted, since development or from year to year."""
    names, yearly = trial.bands.categories.astype(str), []
    moves = np.zeros((len(names), len(names)), dtype=int)
    for year, before, now in _grades_in_successive_years(trial):
        old, new = (np.bincount(each, minlength=len(names)) for each in (before, now))
        yearly.append(shift("psi", str(year), old, new, len(before), len(now)))
        np.add.at(moves, tuple(before.align(now, join="inner")), 1)
    if not (checks := verdicts.together([*since_development, *yearly])):
        return
    since, yearly = checks[: len(since_development)], checks[len(since_development) :]
    indices = [f"{w.fixed(each.statistic)} against development" for each in since]
    if yearly:
        most = max(yearly, key=lambda each: (each.failed, each.statistic))
        indices.append(f"{w.fixed(most.statistic)} from {int(most.group) - 1} to {most.group}")
    facts = (
        f"The population stability index is {w.listed(indices)}; from {MODERATE_PSI} it counts as "
        "a shift, unless so few firms could give it by chance."
    )
    starts, ends = np.nonzero(moves)
    counts = {"from": names[starts], "to": names[ends], "firms": moves[starts, ends]}
    tables = {"years": verdicts.as_table(yearly), "moves": pd.DataFrame(counts)}
    if moves.any():
        kept, (down, up) = np.trace(moves) / moves.sum(), bandwidths(moves)
        summary = {"firms": moves.sum(), "same_grade": kept, "down": down, "up": up}
        tables["bandwidths"] = pd.DataFrame([summary])
        facts += f" From year to year, {w.percent(kept)} of firms keep their grade."
    reply = Reply("Is it stable?", "Yes.", facts, "passed", since, tables)
    shifts = [
        "since development" if c.group == ALL else f"in {c.group}" for c in checks if c.failed
    ]
    if shifts:
        lead = f"No: the mix of grades shifted {w.listed(shifts)}."
        reply = reply._replace(lead=lead, ruling="failed")
    elif 2 * sum(each.verdict == verdicts.PASS for each in checks) < len(checks):
        reply = reply._replace(lead="There are too few firms to tell.", ruling="cannot tell")
    yield reply


def _grades_in_successive_years(trial: Trial) -> Iterator[tuple[int, pd.Series, pd.Series]]:
    """Yield each year with the firms' grades in the year before and in that year."""
    if trial.years is None:
        return
    # A firm with several rows in a year counts once, in its middle grade.
    keys = [np.asarray(trial.years), trial.outcomes.firms]
    grades = pd.Series(trial.bands.codes).groupby(keys).median().astype(int)
    for year in trial.years.categories:
        if year - 1 in trial.years.categories:
            yield year, grades.loc[year - 1], grades.loc[year]


def bandwidths(moves: np.ndarray) -> tuple[float, float]:
    """Return how far the downgrades went, and the upgrades, as a share of the farthest possible.

    `moves` counts the firms that went from each grade to each, best first. These are the ECB's
    matrix weighted bandwidths above and below the diagonal. A direction with no move gives 0.
    """
    end = np.arange(len(moves))
    start = end[:, None]
    farthest = np.maximum(start, len(moves) - 1 - start)

    def bandwidth(side: np.ndarray) -> float:
        most = (moves * farthest)[side].sum()
        return float((moves * abs(end - start))[side].sum() / most) if most else 0.0

    return bandwidth(end > start), bandwidth(end < start)
