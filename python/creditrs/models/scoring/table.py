"""Scoring a table with any credit model: the grade, its reasons, and whether to trust them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from creditrs.models.scoring.assessment import assess
from creditrs.models.scoring.notes import scoring_notes


def score_table(
    model: Any,
    table: Any,
    reasons: int = 3,
    shocks: Mapping[Any, float | str] | None = None,
    master_scale: Any = None,
    *,
    check_units: bool | None = None,
    limits: bool = True,
    overrides: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """Score each row, and say why.

    Parameters
    ----------
    model : fitted rating, change or distress model
        A model from a study repeats the study's steps, such as deriving ratios from statements.
    table : DataFrame, path, or a list of them
        Columns are matched by name. Include each firm's earlier rows if the model reads history.
    reasons : int, default=3
        How many reasons to give, at most 20. With 0 nothing is explained, which is far quicker.
    shocks : dict, optional
        Lasting changes to statement items or to inputs, each as a share of its absolute value,
        such as ``{"ebitda": -0.2, "interest": 0.3}``.
    master_scale : path, DataFrame or dict, optional
        The one-year default probability of each grade, under ``grade`` and ``pd``. Cumulative
        rates under ``pd_3y`` and ``pd_5y`` add those columns to the scores. The default is an
        indicative scale for agency grades.
    check_units : bool, optional
        False scores a column that seems to be in another unit than in training.
    limits : bool, default=True
        False gives a rating model's own grade for every row, with no floor and no "not rated".
    overrides : path or DataFrame, optional
        An analyst's changes to the latest grade of some firms: the columns ``firm``; one of
        ``notches`` (negative is down), ``grade`` and ``cap``; ``reason`` and ``approver``. They add
        ``final_notch`` and ``final_pd``.
    **options
        The files that the study joined, as ``prices``, ``market`` and ``ratings``; the ``agency``
        whose scale to give; the ``only`` firms to score; a ``spec``, and any of its keys.

    Returns
    -------
    DataFrame
        With the index of the table: the firm and date columns; ``predicted``; a ``p_<class>`` for
        each class; ``reason_1``, ``reason_2``...; ``to_change``, how far the main ratios would
        have to move to change the class; and the flag ``outside`` the training data, with
        ``outside_why``; and ``doubt``, if some statement does not add up.
        A rating model adds the 90% range from ``best`` to ``worst``,
        ``expected_class``, ``notch`` with its range from ``best_notch`` to ``worst_notch``,
        ``expected_notch``, the default probability ``pd``, and whose ``scale`` it is. ``limit``
        names the rule that bound the grade, and ``model_notch`` is the grade before it. A firm that
        is not rated has no other grade or probability. Shocks add columns that start with
        ``stressed_``, and a scorecard adds its ``points``. ``attrs["notes"]`` says how to read the
        results.
    """
    assessment = assess(
        model, table, shocks, master_scale, check_units, limits, overrides, **options
    )
    scores = assessment.scores(reasons)
    scores.attrs["notes"] = [*assessment.table.notes, *scoring_notes(assessment)]
    return scores


def drift_table(model: Any, table: Any, **options: Any) -> pd.DataFrame:
    """Compare each input in `table` with the training data.

    Parameters
    ----------
    model, table, **options
        As in `score_table`.

    Returns
    -------
    DataFrame
        One row an input, largest drift first: ``feature``; ``psi``, the population stability
        index; ``drift``, as "none", "moderate" or "large"; ``missing_before``, ``missing_now``.
    """
    return assess(model, table, check_units=False, **options).drift()
