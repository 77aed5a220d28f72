"""The rating study: select features, test on unseen firms and dates, and fit a model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.classes import RatingClasses
from creditrs.credit.ratios import OTHER, RISK, categorize
from creditrs.data.dataset import Dataset
from creditrs.data.labels import RatingTarget
from creditrs.parameters import check_choice, check_count, draw_seed
from creditrs.reading.headers import require
from creditrs.studies.engine.evaluation import Contender, Plan
from creditrs.studies.engine.inputs import Table, study_data
from creditrs.studies.engine.parallel import Progress, Task
from creditrs.studies.engine.result import StudyResult
from creditrs.studies.engine.runner import Outcomes, run_study
from creditrs.studies.engine.sample import Sample
from creditrs.studies.rating.contenders import MODELS, SCENARIOS, Effort, Recipe, last_ratings
from creditrs.studies.rating.kind import RATING

_FULL = Effort(trees=500, recommended_trees=200, selection_trees=200, shuffles=200)
_QUICK = Effort(trees=100, recommended_trees=60, selection_trees=100, shuffles=19)
# With fewer, no p-value can reach 5%.
_MIN_SHUFFLES = 19


def rating_study(
    frame: Table,
    rating: str | None = None,
    *,
    firm: str | None = None,
    date: str | None = None,
    ratings: Table | None = None,
    panel: Mapping[str, Any] | None = None,
    horizon: int | None = None,
    classes: int | str | Sequence[Any] = 5,
    scale: Sequence[Any] | None = None,
    categories: Mapping[str, str] | None = None,
    monotonic: Mapping[str, int] | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    day_first: bool | None = None,
    by: str | None = None,
    model: str = "recommended",
    as_published: bool = False,
    quick: bool = False,
    n_permutations: int | None = None,
    repeats: int = 1,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    random_state: int | None = 0,
    progress: Progress | None = None,
) -> StudyResult:
    """Find which ratios matter to a rating, and how well it is predicted for unseen firms.

    A forest on all features and on those of four selection scenarios is compared with baselines
    and with `RatingModel`. Every fitted step, selection included, is redone in every fold.

    Parameters
    ----------
    frame : DataFrame or path
        One row a firm and date.
    rating : str
        The column of ratings: in `ratings` if that is given, else in `frame`.
    firm, date : str, optional
        Columns of `frame`. Without `firm` each row is its own firm, and without `date` there is
        no test on later dates.
    ratings : DataFrame or path, optional
        A history of ratings, joined to `frame` as by `build_panel`.
    panel : mapping, optional
        Further options of that join (`issues`, `agency`, `lag`, `market`, `market_value`, `sector`)
        and of reading files (`sheet`, `encoding`, `decimal`, `rename`).
    horizon : int, optional
        Predict the rating this many months ahead: by default 3 with `ratings`, and else 0.
    classes : int, "bands", "notches" or list
        A number of balanced groups, five letter bands, every notch, or each class's worst grade.
    scale : sequence, optional
        The grades of an internal scale, best first.
    categories : mapping, optional
        The category of each column that is not recognised by its name.
    monotonic : mapping, optional
        For ``recommended``: +1 where more of a column is never worse, -1 where it is never better.
    drop, keep : sequence of str
        Columns to leave out, and columns to use although they look like identifiers or leaks.
    day_first : bool, optional
        How to read dates such as 03/04/2020, if the column does not show it.
    by : str, optional
        Run one study for each value of this column.
    model : str
        The model to fit on all rows: any that the study compares but ``last-rating``.
    as_published : bool
        Select and grow forests as the paper does: bootstrap and shuffle rows, not firms, and drop
        only the features below the null's 95th percentile.
    quick : bool
        Use fewer trees and shuffles.
    n_permutations : int, optional
        Shuffles of the null test: 200, or 19 with `quick`.
    repeats : int
        Deal the firms into five folds this many times, and pool the predictions.
    n_jobs : int, optional
        Cores to use, by default all. The results do not depend on it.
    scheduler : str, optional
        The address of a Dask scheduler to run on.
    random_state : int or None
        The seed. None draws one, which the result's settings keep.
    progress : callable, optional
        Called as ``progress(description, done, total)``.

    Returns
    -------
    StudyResult
    """
    check_choice("model", model, MODELS)
    effort = _QUICK if quick else _FULL
    if n_permutations is not None:
        shuffles = check_count("n_permutations", n_permutations, _MIN_SHUFFLES)
        effort = effort._replace(shuffles=shuffles)
    repeats, seed = check_count("repeats", repeats), draw_seed(random_state)
    data, groups, settings, table = study_data(
        frame,
        RatingTarget(rating, horizon, scale),
        firm=firm,
        date=date,
        by=by,
        ratings=ratings,
        panel=panel,
        drop=drop,
        keep=keep,
        day_first=day_first,
    )
    settings |= {
        "classes": classes,
        "categories": _by_header(categories, table.columns, "categories", "the table"),
        "monotonic": _by_header(monotonic, data.inputs, "monotonic", "the inputs"),
        "model": model,
        "as_published": as_published,
        "quick": quick,
        "n_permutations": effort.shuffles,
        "repeats": repeats,
        "seed": seed,
    }
    return run_study(
        RATING,
        data,
        partial(_plan, settings, effort),
        settings,
        by=groups,
        n_jobs=n_jobs,
        scheduler=scheduler,
        progress=progress,
    )


def _by_header(
    mapping: Mapping[str, Any] | None, headers: Iterable[str], option: str, among: str
) -> dict[str, Any] | None:
    if mapping is None:
        return None
    return {require(headers, name, f"in {option}", among): each for name, each in mapping.items()}


def _plan(settings: dict[str, Any], effort: Effort, data: Dataset) -> Plan:
    classes = RatingClasses.fit(data.target, settings["classes"], settings["scale"])
    sample = Sample.of(data, classes.transform(data.target))
    folds, notes = sample.folds(settings["seed"], repeats=settings["repeats"])
    signs = {name: s for name, s in (settings["monotonic"] or {}).items() if name in data.inputs}
    recipe = Recipe(
        ratings=data.target.loc[sample.data.frame.index],
        classes=classes,
        as_published=settings["as_published"],
        monotonic=signs or None,
        seed=settings["seed"],
        effort=effort,
    )
    categories = categorize(data.inputs, settings["categories"], data.long_names)
    risks = {name: RISK.get(category, OTHER) for name, category in categories.items()}

    # Costs are counted in trees times rows.
    rows, forest = np.arange(len(data.frame)), effort.trees
    used = len(recipe.selection_rows(sample, rows))
    if used < len(rows):
        notes.append(
            f"To save time, features were selected on firms drawn at random: {used:,} of "
            f"{len(rows):,} rows. Models were fitted on all."
        )
    selection = effort.selection_trees * effort.shuffles * used / len(rows) / 2

    def task(work: Callable[..., Any], *arguments: Any, cost: float) -> Task:
        return Task(partial(work, *arguments), cost * len(rows))

    held_out = ("new_firms", "later_dates", "new_firms_later_dates")
    contenders = [
        Contender(partial(recipe.trial, "forest"), forest * len(rows)),
        Contender(recipe.scenarios, (selection + 3 * forest) * len(rows), held_out),
        Contender(recipe.baselines, forest * len(rows)),
        Contender(partial(recipe.trial, "recommended"), 10 * forest * len(rows)),
    ]
    name = settings["model"]
    final = {
        "model": task(
            recipe.fit, name, sample, rows, cost=selection if "+" in name else 10 * forest
        ),
        "selection": task(recipe.select, sample, rows, cost=selection),
        "category": task(recipe.joint_importance, sample, categories, cost=forest),
        "risk": task(recipe.joint_importance, sample, risks, cost=forest),
    }
    finish = partial(_finish, sample, categories, risks, classes.step)
    return Plan(sample, folds, contenders, final, finish, notes)


def _finish(
    sample: Sample,
    categories: dict[str, str],
    risks: dict[str, str],
    step: str,
    outcomes: Outcomes,
    final: dict[str, Any],
) -> dict[str, Any]:
    table, null_scores = final["selection"]
    order = table.sort_values("score", ascending=False, kind="stable").index

    def by_feature(columns: pd.DataFrame) -> pd.DataFrame:
        names = pd.DataFrame({"feature": order, "category": order.map(categories)})
        return names.join(columns, on="feature")

    chosen = [
        (fold, each.found[list(SCENARIOS)]) for fold, each in outcomes if each.found is not None
    ]
    split = chosen[0][0].split
    shares = pd.concat(each for fold, each in chosen if fold.split == split).groupby(level=0).mean()
    by_category = _joint_table(final["category"], categories, "category")
    by_category.insert(1, "risk", [RISK.get(name, OTHER) for name in by_category["category"]])
    return {
        "selection": by_feature(
            table[["score", "threshold", "p_value", *SCENARIOS, "mean", "std"]]
        ),
        "null_scores": pd.DataFrame(null_scores, columns=list(table.index)),
        "stability": by_feature(shares),
        "category_importance": by_category,
        "risk_importance": _joint_table(final["risk"], risks, "risk"),
        "notes": _empty_selections([each for _, each in chosen]) + _first_rows(sample, outcomes),
        "settings": {"step": step},
    }


def _joint_table(importance: pd.DataFrame, sets: dict[str, str], name: str) -> pd.DataFrame:
    table = importance.assign(features=pd.Series(sets).value_counts())
    table = table.sort_values("mean", ascending=False, kind="stable")
    return table[["features", "mean", "std", "score"]].rename_axis(name).reset_index()


def _empty_selections(chosen: list[pd.DataFrame]) -> list[str]:
    empty = sum(~table.any() for table in chosen)
    return [
        f"The {scenario} scenario kept no feature in {count} of {len(chosen)} folds, "
        "where it predicts the commonest class."
        for scenario, count in pd.Series(empty).items()
        if count
    ]


def _first_rows(sample: Sample, outcomes: Outcomes) -> list[str]:
    return [
        f"{count:,} of the {len(fold.test):,} later rows have no earlier rating of their firm; "
        "there last-rating answers as the ordered logit does."
        for fold, outcome in outcomes
        if "last-rating" in outcome.forecasts
        and (count := (last_ratings(sample)[fold.test] < 0).sum())
    ]
