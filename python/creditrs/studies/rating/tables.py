"""The tables and notes that only a rating study has."""

from typing import Any

import pandas as pd

from creditrs.credit.ratios import OTHER, RISK
from creditrs.parameters import SCENARIOS
from creditrs.studies.engine.runner import FoldResults
from creditrs.studies.engine.sample import Sample
from creditrs.studies.rating.trials import last_rows


def finish(
    sample: Sample,
    categories: dict[str, str],
    risks: dict[str, str],
    step: str,
    outcomes: FoldResults,
    final: dict[str, Any],
) -> dict[str, Any]:
    """Gather the folds' selections, and the selection and importances on all rows."""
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
        "notes": [
            *final["model"].limits,
            *_empty_selections([each for _, each in chosen]),
            *_first_rows(sample, outcomes),
        ],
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


def _first_rows(sample: Sample, outcomes: FoldResults) -> list[str]:
    return [
        f"{count:,} of the {len(fold.test):,} later rows have no earlier rating of their firm; "
        "there the baseline of the last rating answers as the ordered logit does."
        for fold, outcome in outcomes
        if "last-rating" in outcome.forecasts
        and (count := (last_rows(sample)[fold.test] < 0).sum())
    ]
