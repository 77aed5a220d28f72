"""The models of a change study, and how each is fitted and answers."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.ratios import RATIOS
from creditrs.credit.ratios.market import SHARE_RETURN
from creditrs.data.dataset import Dataset
from creditrs.errors import InputError
from creditrs.estimators.ranks import PercentileRanker
from creditrs.judge.answers import Answers
from creditrs.models.change.base import fit_together
from creditrs.models.change.baselines import (
    ForestChangeModel,
    MigrationModel,
    NoChangeModel,
    SVMChangeModel,
)
from creditrs.models.change.model import ChangeModel
from creditrs.models.change.odds import Odds
from creditrs.models.components.ordered_logit import SlopePrior
from creditrs.studies.change.kind import CHANGE
from creditrs.studies.change.watchlist import Watch, unwatched_note
from creditrs.studies.engine.design import (
    Contender,
    Design,
    Details,
    Trial,
    classic_scores,
    recommended,
)
from creditrs.studies.engine.moves import move_shares
from creditrs.studies.engine.sample import Sample
from creditrs.studies.engine.splits import Fold

_TREES, _QUICK_TREES = 200, 60
# A single score's slope is nearly free, but stays above 0, so that its ranking is the score's own.
_SLOPE_DEVIATION, _LEAST_SLOPE = 3.0, 0.05


def _plain(model: type, design: "ChangeDesign", trial: Trial) -> Any:
    return model(**design.shared)


def by_score(column: str, design: "ChangeDesign", trial: Trial) -> Answers:
    """Fit the odds of each change to one score's rank, in the direction of its sign."""
    scores, fold = design.data.frame[column].to_numpy(), trial.fold
    ranker = PercentileRanker(fill=0.5).fit(scores[fold.train, None])
    ranks = ranker.transform(scores[:, None]) - 0.5
    prior = SlopePrior(_SLOPE_DEVIATION, RATIOS[column].sign, least=_LEAST_SLOPE)
    odds = Odds.fit(ranks[fold.train], design.sample.codes[fold.train], prior)
    return design.call(odds(ranks[fold.test]), fold)


CONTENDERS = {
    "forest": Contender("the forest on all inputs", "own", partial(_plain, ForestChangeModel)),
    "svm": Contender("a support vector machine", "own", partial(_plain, SVMChangeModel)),
    "no-change": Contender(
        "a constant forecast of no change", "baseline", partial(_plain, NoChangeModel)
    ),
    "migration": Contender(
        "the migration matrix alone", "baseline", partial(_plain, MigrationModel)
    ),
    **recommended(lambda design, signs: ChangeModel(**design.shared, monotonic=signs)),
    **classic_scores(lambda column: {"answer": partial(by_score, column)}),
    "share-return": Contender(
        "the share's return alone",
        "baseline",
        answer=partial(by_score, SHARE_RETURN),
        column=SHARE_RETURN,
    ),
}


class ChangeDesign(Design):
    """A change study. `shared` holds the arguments that all its models take."""

    kind, contenders = CHANGE, CONTENDERS

    def __init__(self, watch: Watch, settings: dict[str, Any], data: Dataset) -> None:
        assert data.changes is not None
        changes, frame = data.changes.loc[data.frame.index], data.frame.copy(deep=False)
        change, reasons = changes["change"], changes["reason"].value_counts()
        unknown = "; ".join(f"{reason} ({count:,})" for reason, count in reasons.items() if count)
        if change.nunique() < 2:
            raise InputError(
                f"There is nothing to learn: of {len(change):,} rows, {change.count():,} have a "
                f"known outcome {settings['horizon']} months later, and no two outcomes differ. "
                f"Use a longer history, or another `horizon`. Unknown: {unknown or 'none'}."
            )
        frame[data.target.name] = data.target
        sample = Sample.of(replace(data, frame=frame, label_dates=changes["known_on"]), change)
        folds, notes = sample.folds(settings["seed"], ("later_dates", "new_firms_later_dates"))
        if unknown:
            notes.append(
                f"{change.isna().sum():,} rows have no known outcome, and serve only as history "
                f"and for the watchlist: {unknown}."
            )
        super().__init__(settings, sample, folds, notes)
        self.watch, self.next_ratings = watch, changes["next_rating"].loc[sample.data.frame.index]
        self.shared = {name: settings[name] for name in ("firm", "date", "horizon", "scale")} | {
            "rating": data.target.name,
            "agency": settings["agency"] if settings["agency"] in data.inputs else None,
            "n_estimators": _QUICK_TREES if settings["quick"] else _TREES,
            "random_state": self.seed,
        }

    def fit(self, models: list[Any], frame: pd.DataFrame, fold: Fold) -> None:
        """Learn the training rows' changes. Their firms' other rows before the cut are history."""
        firms = self.sample.firms
        seen, labelled = (
            np.isin(firms, firms[fold.train]),
            np.isin(np.arange(len(firms)), fold.train),
        )
        if fold.cut is not None:
            seen &= (frame[self.data.date] < fold.cut).to_numpy()
        fit_together(models, frame[seen], self.data.target.where(labelled)[seen])

    def finish(self, trials: list[Trial], model: Any, tables: dict[str, pd.DataFrame]) -> Details:
        """Rank the watchlist, and count the moves between grades."""
        watchlist, unwatched = self.watch.lists(self.sample, model)
        migration = _migration(self.data.frame[self.shared["rating"]], self.next_ratings)
        details = {"watchlist": watchlist, "unwatched": unwatched, "migration": migration}
        return details, unwatched_note(unwatched)


def _migration(now: pd.Series, later: pd.Series) -> pd.DataFrame:
    grades, known = now.cat.categories, later.notna().to_numpy()
    pairs = tuple(each.cat.codes.to_numpy()[known] for each in (now, later))
    counts = np.zeros((len(grades), len(grades)), dtype=int)
    np.add.at(counts, pairs, 1)
    seen = counts.any(axis=0) | counts.any(axis=1)
    return move_shares(counts[:, seen], list(map(str, grades)), list(map(str, grades[seen])))
