"""Choosing a study's inputs among the columns of its table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.ratios import find_ratio
from creditrs.credit.ratios.market import is_negative_drawdown
from creditrs.data.hindsight import is_status_today, later_columns
from creditrs.data.labels import Labels
from creditrs.data.leaks import Outcome, is_same_number, why_leak
from creditrs.data.roles import SOURCE, why_not_input
from creditrs.data.spec.record import Spec
from creditrs.data.spec.sections import INPUT, LEFT_OUT, Columns
from creditrs.errors import InputError
from creditrs.reading.headers import named_column
from creditrs.reading.table import Table

_SIGNS = {1: "more is never worse", -1: "more is never better", 0: "no sign"}


def infer_columns(
    table: Table,
    spec: Spec,
    *,
    firms: np.ndarray | None,
    left_out: Mapping[str, str],
    labels: Labels | None = None,
    known: pd.Series | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
) -> Columns:
    """Say of each column but the firm, the date and the target whether it is an input, and why.

    Parameters
    ----------
    table : Table
        The usable rows.
    spec : Spec
        What is known so far. Its inputs stand, unless it was made for another target and they leak.
    firms : ndarray or None
        A number for each row's firm.
    left_out : mapping
        The columns that deriving ratios leaves out, with reasons.
    labels : Labels, optional
        The rows' labels. Without them no column is checked for giving the answer away.
    known : Series, optional
        The date on which each row's inputs must have been known.
    drop, keep : sequence of str
        Columns that the user leaves out, and insists on.
    """
    rows, stated = table.frame, spec.columns
    target = None if labels is None else labels.values.name
    roles = {table.firm, table.date, target}
    dropped, kept = _named(rows, drop, "to drop"), _named(rows, keep, "to keep")
    if clash := sorted(kept & {*dropped, *roles}):
        raise InputError(
            f"Column {clash[0]!r} cannot be kept as an input: it is dropped, or it is the target, "
            "the firm or the date. Remove it from `keep`."
        )
    candidates = [name for name in rows.columns if name not in roles]
    asked = {name: stated.use.get(str(name)) for name in candidates}
    asked |= dict.fromkeys(dropped, LEFT_OUT) | dict.fromkeys(kept, INPUT)
    if stated.checked_against == str(target):
        kept |= {name for name in candidates if asked[name] == INPUT}
    by_header = {SOURCE: "the file that a row came from", **left_out}
    later = {} if target is None else later_columns(candidates, target, known)
    outcomes = [] if labels is None else _outcomes(labels, firms)

    def why_leaks(values: pd.Series, is_ratio: bool) -> str | None:
        for outcome in outcomes:
            if found := why_leak(values, outcome, is_ratio):
                return found
        is_threshold = labels is not None and labels.months == 0 and labels.fate is not None
        if is_threshold and is_same_number(values, rows[target]):
            return "restates the target"
        if not is_ratio and is_status_today(values, firms):
            return "from after the label: it says what became of the firm"
        return None

    def why_left_out(name: str) -> str | None:
        is_ratio = find_ratio(name, table.long_names.get(name, "")) is not None
        if asked[name] == INPUT and name not in kept:
            return later.get(name) or why_leaks(rows[name], is_ratio)
        reason = by_header.get(name) or later.get(name)
        reason = reason or why_not_input(rows[name], firms, is_ratio)
        reason = reason or why_leaks(rows[name], is_ratio)
        return reason or ("dropped on request" if asked[name] == LEFT_OUT else None)

    use, evidence = {}, dict(stated.evidence, checked_against="the study's outcome")
    for name in candidates:
        reason = why_left_out(name)
        if reason and name in kept:
            use[str(name)], why = INPUT, f"stated, against the evidence: {reason}"
        else:
            use[str(name)] = LEFT_OUT if reason else INPUT
            why = reason or _described(rows[name], table, spec)
        evidence[f"use.{name}"] = why
    inputs = [name for name in candidates if use[str(name)] == INPUT]
    return replace(
        stated,
        checked_against=None if target is None else str(target),
        use=use,
        monotonic=_respelt(stated.monotonic, inputs, "monotonic", "the inputs"),
        categories=_respelt(stated.categories, rows.columns, "categories", "the table"),
        evidence=evidence,
    )


def _respelt(given: Mapping[str, Any], names: Any, setting: str, among: str) -> dict[str, Any]:
    """Spell the columns that a setting names as the table does, or refuse one that it lacks."""
    return {
        named_column(names, name, f"in `{setting}`", among): each for name, each in given.items()
    }


def _described(values: pd.Series, table: Table, spec: Spec) -> str:
    """Say what an input is taken to hold."""
    declared = spec.columns.monotonic.get(values.name)
    if isinstance(declared, str):
        ratio, source = find_ratio(declared), "as stated"
    else:
        ratio = find_ratio(values.name, table.long_names.get(values.name, ""))
        is_derived = values.name in spec.statements.ratios
        source = "derived from the statements" if is_derived else "by its header"
    if ratio is not None:
        negative = values.dropna().lt(0).mean() if values.dtype.kind == "f" else 0
        direction = 1 if is_negative_drawdown(ratio, negative) else ratio.sign
        held, sign = f"{ratio.label}, {source}", f"; {_SIGNS[direction]}"
    elif values.name in spec.statements.define:
        held, sign = "the formula of this name", ""
    else:
        is_number = values.dtype.kind in "fiub"
        held, sign = "numbers of no known ratio" if is_number else "a few shared values", ""
    return f"{held}; {_SIGNS[declared]}, as stated" if declared in _SIGNS else held + sign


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
