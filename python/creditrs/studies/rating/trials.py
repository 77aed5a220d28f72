"""What a rating study does on each fold: fit on its training rows, and answer for the rest."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.judge.answers import Answers
from creditrs.models.ordered import median
from creditrs.parameters import SCENARIOS
from creditrs.report.study import UNSIGNED
from creditrs.studies.engine.classic import classic_inputs
from creditrs.studies.engine.evaluation import FoldResult
from creditrs.studies.engine.sample import Sample
from creditrs.studies.engine.splits import Fold
from creditrs.studies.rating.contenders import SIMPLE_MODELS, Recipe, kept


def on_all_inputs(recipe: Recipe, sample: Sample, fold: Fold) -> FoldResult:
    """Try every model that selects no features."""
    models = {name: recipe.build(name, sample).on_trial() for name in ("forest", *SIMPLE_MODELS)}
    recommended = recipe.build("recommended", sample).on_trial(ranges=True)
    recipe.fit([*models.values(), recommended], sample.fold_frame, fold.train)
    forecasts = {name: _forecast(recipe, model, sample, fold) for name, model in models.items()}
    forecasts["recommended"] = _forecast(recipe, recommended, sample, fold, ranged=True)
    for name, columns in classic_inputs(sample.data).items():
        alone = sample.data.frame[columns].iloc[fold.train]
        model = recipe.build("ordered-logit", sample).on_trial()
        model.fit(alone, recipe.ratings.iloc[fold.train])
        forecasts[name] = _forecast(recipe, model, sample, fold)
    if fold.split == "later_dates" and sample.data.firm is not None:
        forecasts["last-rating"] = _last_rating(recipe, sample, fold, forecasts["ordered-logit"])
    return FoldResult(forecasts)


def without_signs(recipe: Recipe, sample: Sample, fold: Fold) -> FoldResult:
    """Try the recommended model with no signs, which shows what they cost."""
    model = recipe.build(UNSIGNED, sample).on_trial()
    recipe.fit([model], sample.fold_frame, fold.train)
    return FoldResult({UNSIGNED: _forecast(recipe, model, sample, fold)})


def scenarios(recipe: Recipe, sample: Sample, fold: Fold) -> FoldResult:
    """Select features, and try one forest for each distinct set that the scenarios keep."""
    table, _ = recipe.select(sample, fold.train, verdicts_only=True)
    sets = {f"forest+{scenario}": tuple(kept(table, scenario)) for scenario in SCENARIOS}
    forecasts = {}
    for columns in dict.fromkeys(sets.values()):
        forest = recipe.build("forest", sample, list(columns)).on_trial()
        recipe.fit([forest], sample.fold_frame, fold.train)
        forecasts[columns] = _forecast(recipe, forest, sample, fold)
    return FoldResult({name: forecasts[each] for name, each in sets.items()}, found=table)


def _last_rating(recipe: Recipe, sample: Sample, fold: Fold, stand_in: Answers) -> Answers:
    """Repeat each firm's last rating. `stand_in` answers for a first row, so that none is lost."""
    last, notches = last_rows(sample)[fold.test], _positions(recipe.ratings)
    known, certain = last >= 0, np.eye(len(sample.classes))[sample.codes[last]]
    return Answers(
        np.where(known, sample.codes[last], stand_in.predicted),
        np.where(known[:, None], certain, stand_in.probabilities),
        notches=np.where(known, notches[last], stand_in.notches),
    )


def last_rows(sample: Sample) -> np.ndarray:
    """Give each row the position of its firm's latest earlier row with a known label, or -1."""
    data = sample.data
    dates = data.frame[data.date]
    known = dates if data.label_dates is None else data.label_dates
    now, then = (pd.DatetimeIndex(each).as_unit("s").asi8 for each in (dates, known))
    rows = pd.DataFrame({"firm": sample.firms, "time": now}).sort_values("time", kind="stable")
    labels = pd.DataFrame(
        {"firm": sample.firms, "time": np.maximum(then, now + 1), "last": np.arange(len(now))}
    )
    found = pd.merge_asof(rows, labels.sort_values("time", kind="stable"), on="time", by="firm")
    return found["last"].set_axis(rows.index).sort_index().fillna(-1).to_numpy(np.intp)


def _forecast(
    recipe: Recipe, model: Any, sample: Sample, fold: Fold, ranged: bool = False
) -> Answers:
    frame, wanted = sample.with_history(fold.test)
    rows = model.read_rows(frame)
    probabilities = model.probabilities(rows, wanted)
    notches = median(model.split_classes(probabilities))
    answers = Answers(model.choose(probabilities), probabilities, notches=notches)
    if not ranged:
        return answers
    graded = model.summarise(rows.take(wanted), probabilities)
    ends = [_positions(graded[name]) for name in ("best", "worst", "best_notch", "worst_notch")]
    return replace(answers, class_range=np.transpose(ends[:2]), notch_range=np.transpose(ends[2:]))


def _positions(grades: pd.Series) -> np.ndarray:
    return grades.cat.codes.to_numpy(np.intp)
