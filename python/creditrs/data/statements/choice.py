"""Choosing among the columns that may hold a line: by their names, and by arithmetic."""

from dataclasses import replace

import numpy as np

from creditrs.credit.formulas import names_in
from creditrs.credit.items import (
    BALANCE,
    BOUNDS,
    IDENTITIES,
    ITEMS,
    LINES,
    MAIN_ITEMS,
    SUMS,
    TOLERANCE,
)
from creditrs.data.statements.columns import column_values, evaluate
from creditrs.data.statements.headers import FIRST_PLAIN_RANK, LAST_RESORT, unrepeated
from creditrs.data.statements.recognition import candidates
from creditrs.data.statements.section import Statements
from creditrs.data.statements.spreads import Spread
from creditrs.errors import setting
from creditrs.reading.headers import key
from creditrs.reading.table import Table

# Where two columns have one of these lines' names, the smaller is a part of the larger.
_OFTEN_IN_PARTS = {
    "depreciation", "plant_depreciation", "amortization", "capex", "short_term_debt",
    "short_term_loans", "long_term_debt", "debt",
}  # fmt: skip

Columns = dict[str, np.ndarray]


def infer_items(table: Table, stated: Statements) -> Statements:
    """Give each line that is not stated its columns, and ask where two are equally good."""
    frame, section = table.frame, stated
    matches, taken = candidates(table, stated.vendor), stated.columns(frame.columns)
    rivals: dict[str, Columns] = {}
    for column, (line, _) in sorted(matches.items(), key=lambda pair: pair[1].rank):
        if line not in stated.items and column not in (*taken, *stated.passed_over):
            rivals.setdefault(line, {})[column] = column_values(frame, column)
    # Each line is tried against the best that is known of the others.
    best = {line: next(iter(columns.values())) for line, columns in rivals.items()}
    best |= {
        line: column_values(frame, text)
        for line in stated.items
        for text in stated.sources(line)[:1]
    }
    for line, columns in rivals.items():
        ranks = {column: matches[column].rank for column in columns}
        if LINES[line].adds_up:
            section = section.found(f"items.{line}", tuple(columns), "their place in the spread")
            continue
        order, tied, why = _ranked(line, columns, ranks, best)
        if tied and isinstance(table, Spread):
            if table.wholes.get(order[0]) == tied:
                order, tied = sorted(order, key=tied.__ne__), order[0]
            if table.wholes.get(tied) == order[0]:
                tied, why = None, "its header, and the other is a part of it"
            elif key(unrepeated(tied)) == key(order[0]):
                tied, why = None, "its header, and a statement comes before what is made of it"
        if tied and _is_needed(line, best):
            section = section.asking(
                f"items.{line}",
                f"Both {order[0]!r} and {tied!r} could be {line}, and their values differ. "
                f"Pass {setting('items', {line: order[0]})}, or the other.",
            )
        elif not tied:
            best[line] = columns[order[0]]
            chosen = _with_stand_ins(order, columns, ranks)
            section = section.found(f"items.{line}", chosen if chosen[1:] else chosen[0], why)
    used = section.columns(frame.columns)
    others = () if section.questions else [column for column in matches if column not in used]
    if not others:
        return section
    section = section.found("passed_over", (), "other columns are better for their lines")
    passed = dict.fromkeys([*stated.passed_over, *others])
    return replace(section, passed_over=tuple(name for name in passed if name not in used))


def _ranked(
    line: str, columns: Columns, ranks: dict[str, int], others: Columns
) -> tuple[list[str], str | None, str]:
    """Order a line's columns. Return also one that ties with the first, and why the first won."""
    if len(columns) == 1:
        return list(columns), None, "its header"
    merits = {}
    for column, values in columns.items():
        is_broken, n_held = _trial(line, others | {line: values})
        merits[column] = (bool(np.isnan(values).all()), is_broken, ranks[column], -n_held)
    order = sorted(columns, key=merits.__getitem__)
    equals = [column for column in order if merits[column] == merits[order[0]]]
    is_named = all(ranks[order[0]] < ranks[other] for other in order[1:])
    why = "its header" if is_named else "its header, and the statement adds up best with it"
    if line == "depreciation":  # Whatever its name, a smaller one lacks what is in cost of sales.
        equals = [column for column in order if ranks[column] < LAST_RESORT] or equals
    for whole in equals if line in _OFTEN_IN_PARTS and equals[1:] else ():
        size = (1 + TOLERANCE) * np.abs(columns[whole])
        if np.isfinite(size).any() and not any((np.abs(columns[c]) > size).any() for c in equals):
            return sorted(order, key=whole.__ne__), None, "its header, and it holds the others"
    ties = (other for other in equals if merits[other] == merits[order[0]])
    return order, next((c for c in ties if not _is_alike(columns[order[0]], columns[c])), None), why


def _trial(line: str, lines: Columns) -> tuple[bool, int]:
    """Tell whether many rows break a check on a line, and count the checks that rows pass."""
    musts = [formula for formula in (BALANCE, *BOUNDS.values()) if line in names_in(formula)]
    sums = [formula for formula in SUMS if line in names_in(formula)]
    if not musts + sums:
        return False, 0
    excess = evaluate(musts + sums, lines, len(lines[line]))
    n_failed, n_held = (excess > 0).sum(axis=1), (excess <= 0).sum(axis=1)
    return bool((n_failed > n_held / 3)[: len(musts)].any()), int(n_held.sum())


def _with_stand_ins(order: list[str], columns: Columns, ranks: dict[str, int]) -> tuple[str, ...]:
    """Add the columns that may fill the first one's gaps: the vendor's own, and other names."""
    chosen, known = order[:1], columns[order[0]]
    for column in order[1:]:
        if ranks[column] < FIRST_PLAIN_RANK or _is_alike(known, columns[column]):
            chosen.append(column)
            known = np.where(np.isnan(known), columns[column], known)
    return tuple(chosen)


def _is_alike(better: np.ndarray, other: np.ndarray) -> bool:
    """Tell a line's second name from another line, which mostly stands beside it and differs."""
    differs = np.abs(np.abs(better) - np.abs(other)) > TOLERANCE * np.abs(better)
    return bool(2 * differs.sum() <= (~np.isnan(other)).sum())


def _is_needed(line: str, given: Columns) -> bool:
    """Tell a main item, or a part of one that the table does not give whole."""
    lacking = set(MAIN_ITEMS) - given.keys()
    feeds = any(item in lacking and line in names_in(formula) for item, formula in IDENTITIES)
    return line in MAIN_ITEMS or (feeds and line not in ITEMS)
