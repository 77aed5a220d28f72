"""Choosing a study's inputs among the columns of its table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from creditrs.credit.ratios import find_ratio
from creditrs.data.hindsight import is_status_today, later_columns
from creditrs.data.labels import Labels
from creditrs.data.leaks import Outcome, is_same_number, why_leak
from creditrs.data.roles import SOURCE, why_not_input
from creditrs.errors import InputError
from creditrs.reading.headers import named_column


def columns_left_out(
    rows: pd.DataFrame,
    labels: Labels,
    *,
    target: str,
    roles: list[str],
    firms: np.ndarray | None,
    known: pd.Series | None,
    long_names: dict[str, str],
    drop: Sequence[str],
    keep: Sequence[str],
    of_statements: dict[str, str],
) -> dict[str, str]:
    """Return the columns that are no inputs, with the reason for each.

    Parameters
    ----------
    rows : DataFrame
        The usable rows.
    labels : Labels
        Their labels.
    target, roles : str and list of str
        The column of the target, and those of the firm and the date. They get no reason.
    firms : ndarray or None
        A number for each row's firm.
    known : Series or None
        The date on which each row's inputs must have been known.
    long_names : dict
        Second names for columns.
    drop, keep : sequence of str
        Columns that the user leaves out, and insists on.
    of_statements : dict
        The columns that deriving ratios leaves out, with reasons.
    """
    dropped, kept = _named(rows, drop, "to drop"), _named(rows, keep, "to keep")
    if clash := sorted(kept & {*dropped, target, *roles}):
        raise InputError(
            f"Column {clash[0]!r} cannot be kept as an input: it is dropped, or it is the target, "
            "the firm or the date. Remove it from `keep`."
        )
    candidates = [name for name in rows.columns if name not in {target, *roles, *kept}]
    by_header = later_columns(candidates, target, known)
    by_header |= {SOURCE: "the file that a row came from"}
    by_header |= of_statements
    by_header |= dict.fromkeys(dropped, "dropped on request")
    outcomes = _outcomes(labels, firms)

    def reason(values: pd.Series) -> str | None:
        is_ratio = find_ratio(values.name, long_names.get(values.name, "")) is not None
        if found := why_not_input(values, firms, is_ratio):
            return found
        for outcome in outcomes:
            if found := why_leak(values, outcome, is_ratio):
                return found
        if labels.months == 0 and labels.fate is not None and is_same_number(values, rows[target]):
            return "restates the target"
        if not is_ratio and is_status_today(values, firms):
            return "from after the label: it says what became of the firm"
        return None

    reasons = {name: by_header.get(name) or reason(rows[name]) for name in candidates}
    return {name: why for name, why in reasons.items() if why}


def _named(rows: pd.DataFrame, names: Sequence[str], role: str) -> set[str]:
    listed = [names] if isinstance(names, str) else names
    return {named_column(rows.columns, name, role) for name in listed}


def _outcomes(labels: Labels, firms: np.ndarray | None) -> list[Outcome]:
    """List what inputs must not give away: the present state, the target, and what is to come."""
    distinct: list[pd.Series] = []
    for values in (labels.now, labels.values, labels.fate, labels.moves):
        if values is not None and values.nunique() > 1 and not any(map(values.equals, distinct)):
            distinct.append(values)
    return [Outcome.of(values, firms) for values in distinct]
