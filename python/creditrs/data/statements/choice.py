"""Choosing among the columns that may hold a line: by their names, and by arithmetic."""

from dataclasses import replace
from functools import reduce
from itertools import product

import numpy as np
import pandas as pd

from creditrs.credit.formulas import names_in, quoted
from creditrs.credit.items import (
    BALANCE,
    BOUNDS,
    CHECK_LINES,
    DEBTS,
    FOLLOWS_FROM_PRETAX,
    IDENTITIES,
    ITEMS,
    KEY_ITEMS,
    LINES,
    SUMS,
    TOLERANCE,
)
from creditrs.credit.vocabulary import terms
from creditrs.data.statements.columns import column_values, evaluate
from creditrs.data.statements.headers import (
    FIRST_PLAIN_RANK,
    LAST_RESORT,
    LineMatch,
    plain_match,
    unmarked,
)
from creditrs.data.statements.phrases import is_borrowing
from creditrs.data.statements.recognition import candidates, likeliest
from creditrs.data.statements.section import Statements
from creditrs.data.statements.spreads import Spread, line_of
from creditrs.data.statements.spreads.outline import MEMORANDUM, outline
from creditrs.data.statements.spreads.sections import OWED_TOTALS
from creditrs.errors import setting
from creditrs.patterns import Pattern
from creditrs.reading.headers import words
from creditrs.reading.table import Table

# Where two columns have one of these lines' names, the smaller is a part of the larger.
_OFTEN_IN_PARTS = {
    "depreciation", "plant_depreciation", "amortization", "capex", "short_term_debt",
    "short_term_loans", "long_term_debt", "debt", "receivables", "inventory", "payables",
}  # fmt: skip
# A sum proves its lines if it holds in this share of the rows that have them.
_MOSTLY = 0.8
_MUSTS = (BALANCE, FOLLOWS_FROM_PRETAX, *BOUNDS.values())
_OTHER_CASH_FLOWS = {"investing_cash_flow", "financing_cash_flow", "change_in_cash"}
_NEAR_CASH, _RESERVES = ("short_term_investments", "bank_deposits"), "reserves_and_surplus"
_LONG_TERM = ("long_term_debt", "noncurrent_borrowings", "bank_loans", "bonds",
              "with_current_portion")  # fmt: skip
_NOT_LONG_TERM = {
    *DEBTS, "commercial_paper", "vendors_debt", "current_borrowings", "other_borrowings",
    "blank_debt",
} - {*_LONG_TERM}  # fmt: skip
_OTHER_LIABILITIES = Pattern(r"^other .*liabilities")
# A statement may give these in several rows. A formula has room for labels of this length in all.
_SPLIT = {*_NEAR_CASH, "cash_at_bank", "bank_balances", "interest", "cost_of_sales"}
_LONGEST_SUM = 350
# A column's place in a sum may show it to be one of these.
_PLACED = {*_NEAR_CASH, "cash", "cash_at_bank", "minority_interest", "mezzanine_equity"}
# So many rows show which columns add up to which.
_OUTLINED = 20

CAME_FIRST = "its header, and a statement comes before what is made of it"
NOT_SHOWN = "the balance sheet shows none"

Columns = dict[str, np.ndarray]
Matches = dict[str, LineMatch]


def infer_items(table: Table, stated: Statements) -> Statements:
    """Give each line that is not stated its columns, and ask where two are equally good."""
    frame, section = table.frame, stated
    matches, nil = _with_borrowings(table, candidates(table, stated.vendor), stated)
    for line, total in nil.items():
        section = section.found(f"items.{line}", f"0 * {quoted(total)}", "it adds up without any")
    taken = {*stated.columns(frame.columns), *stated.passed_over}
    rivals = _rivals(table, {c: m for c, m in matches.items() if c not in taken}, stated)
    # Each line is tried against the best that is known of the others.
    best = _firsts(rivals)
    best |= {
        line: column_values(frame, text)
        for line in stated.items
        for text in stated.sources(line)[:1]
    }
    for line, columns in rivals.items():
        if line in CHECK_LINES and not _is_needed(line, best):
            continue
        ranks = {column: matches[column].rank for column in columns}
        if LINES[line].adds_up:
            section = section.found(f"items.{line}", tuple(columns), "their place in the spread")
            continue
        order, tied, why = _ranked(line, columns, ranks, best)
        if line in _SPLIT and (parts := _side_by_side(table, order[0], columns))[1:]:
            formula = reduce("total({}, {})".format, map(quoted, parts))
            best[line] = column_values(frame, formula)
            section = section.found(f"items.{line}", formula, "they are parts of one sum")
            continue
        if tied and isinstance(table, Spread):
            if table.wholes.get(order[0]) == tied:
                order, tied = sorted(order, key=tied.__ne__), order[0]
            is_part = table.wholes.get(tied) == order[0]
            tied, why = None, "its header, and the other is a part of it" if is_part else CAME_FIRST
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
    for line, column in _proven(frame, best, [name for name in frame if name not in matches]):
        if line not in stated.items and column not in taken:
            section = section.found(f"items.{line}", column, "the statement adds up with it")
    section = _with_unshown_debt(table, section)
    used = section.columns(frame.columns)
    others = () if section.questions else [column for column in matches if column not in used]
    if not others:
        return section
    section = section.found("passed_over", (), "other columns are better for their lines")
    passed = dict.fromkeys([*stated.passed_over, *others])
    return replace(section, passed_over=tuple(name for name in passed if name not in used))


def _side_by_side(table: Table, first: str, columns: Columns) -> list[str]:
    """List the columns that enter one sum with the `first`, with its sign, and so are not in it."""
    wholes = table.wholes if isinstance(table, Spread) else {}
    parts = [
        name
        for name, values in columns.items()
        if name in wholes and wholes[name] == wholes.get(first)
        if name == first or (values * columns[first] > 0).any()
    ]
    return parts if sum(map(len, parts)) < _LONGEST_SUM else []


def _rivals(table: Table, matches: Matches, stated: Statements) -> dict[str, Columns]:
    """Gather the columns of each line that is not stated, the best named first."""
    frame, rivals = table.frame, dict[str, Columns]()
    for column, (line, _) in sorted(matches.items(), key=lambda pair: pair[1].rank):
        if line not in stated.items:
            rivals.setdefault(line, {})[column] = column_values(frame, column)
    cash = {term for column in rivals.get("cash_at_bank", ()) for term in terms(column)}
    is_larger = evaluate(["bank_balances - cash_at_bank"], _firsts(rivals), len(frame)) > 0
    both = rivals.get("cash_at_bank", {}) | rivals.get("bank_balances", {})
    banks = rivals.get("bank_balances", ())
    is_apart = is_larger.any() or any(_side_by_side(table, bank, both)[1:] for bank in banks)
    if (cash & {"bank", "equivalent"} and not is_apart) or "current_assets" not in rivals:
        rivals.pop("bank_balances", None)  # They are within cash, or of no balance sheet.
    if "retained_earnings" in rivals:  # Other reserves are then not all that is beside the capital.
        whole = {c: x for c, x in rivals.pop(_RESERVES, {}).items() if "surplus" in words(c)}
        rivals |= {_RESERVES: whole} if whole else {}
    for line in _NEAR_CASH:
        if line in rivals and "cash" not in rivals and _is_within_cash(line, rivals, len(frame)):
            del rivals[line]
    return rivals


def _firsts(rivals: dict[str, Columns]) -> Columns:
    return {line: next(iter(columns.values())) for line, columns in rivals.items()}


def _is_within_cash(line: str, rivals: dict[str, Columns], n_rows: int) -> bool:
    """Tell securities for which the current assets have no room beside the line for cash."""
    room = f"{1 + TOLERANCE} * current_assets - cash_at_bank - optional(inventory)"
    room += " - optional(receivables)"
    before, after = evaluate([room, f"{room} - {line}"], _firsts(rivals), n_rows)
    return bool(((before >= 0) & (after < 0)).sum() > (after >= 0).sum())


def _with_borrowings(
    table: Table, matches: Matches, stated: Statements
) -> tuple[Matches, dict[str, str]]:
    """Match the parts of debt, and give each term that has none the total that shows it."""
    nil: dict[str, str] = {}
    is_stated = any(line in DEBTS or LINES[line].adds_up for line in stated.items)
    if not (isinstance(table, Spread) or stated.vendor or is_stated):
        matches, nil = _outlined(table.frame, matches)
    owed = [column for column, match in matches.items() if LINES[match.line].adds_up]
    if len(owed) == 1 and not nil and line_of(unmarked(owed[0])) == "debt":
        matches = matches | {owed[0]: LineMatch("debt", LAST_RESORT)}  # A lone "Debt" is all.
    return matches, nil


def _with_unshown_debt(table: Table, section: Statements) -> Statements:
    """Take long-term debt for all, where a whole balance sheet has current liabilities in a lump.

    In a table of a few chosen fields, short-term debt is only left out.
    """
    frame = table.frame
    shown = [name for line in _LONG_TERM for name in section.sources(line) if name in frame]
    # Payables begin a list of current liabilities, which has a gap if it does not add up.
    has_gap = {"payables", "current_liabilities"} <= section.items.keys()
    if not shown or section.vendor or has_gap or section.items.keys() & _NOT_LONG_TERM:
        return section
    is_whole = isinstance(table, Spread) or any(map(_OTHER_LIABILITIES.search, map(words, frame)))
    nil = f"0 * {quoted(shown[0])}"
    return section.found("items.current_borrowings", nil, NOT_SHOWN) if is_whole else section


def _outlined(frame: pd.DataFrame, matches: Matches) -> tuple[Matches, dict[str, str]]:
    """Read a table that lists a whole balance sheet by its sums, as a spread is read."""
    if not {match.line for match in matches.values()} & OWED_TOTALS.keys():
        return matches, {}
    labels = [str(name) for name in frame if frame[name].dtype.kind in "fiu"]
    found = outline(labels, frame[labels].head(_OUTLINED).to_numpy(float, na_value=np.nan).T, "")
    named = {at: match for at, name in enumerate(found.names) if (match := plain_match(name))}
    repeats = {labels[at] for at in found.wholes if found.names[at].endswith(f"[{MEMORANDUM}]")}
    placed = {
        labels[at]: named[at] for at in named.keys() & found.wholes if named[at].line in _PLACED
    }
    matches = placed | {name: match for name, match in matches.items() if name not in repeats}
    matches |= {  # A "debt" may prove to be a total of liabilities.
        labels[at]: match
        for at, match in named.items()
        if match.line in OWED_TOTALS and line_of(labels[at]) in DEBTS
    }
    matches = {name: matches[name] for name in frame if name in matches}
    debts = {at: match for at, match in named.items() if LINES[match.line].adds_up}
    # Borrowings that are in no sum show that the columns are in no statement's order.
    if _has_all_debt(labels, matches) or not debts.keys() <= found.wholes.keys():
        return matches, {}
    nil = {line: labels[at] for line, at in found.nil.items()}
    return matches | {labels[at]: match for at, match in debts.items()}, nil


def _has_all_debt(labels: list[str], matches: Matches) -> bool:
    """Tell a table with a total of debt, or with its two parts and no other borrowing."""
    lines = {match.line for match in matches.values()}
    if "debt" in lines:
        return any(m.line == "debt" and "total" in terms(name) for name, m in matches.items())
    has_both = "long_term_debt" in lines and lines & {"short_term_debt", "short_term_loans"}
    return bool(has_both) and not any(is_borrowing(name) for name in labels if name not in matches)


def _proven(frame: pd.DataFrame, known: Columns, unnamed: list[str]) -> list[tuple[str, str]]:
    """Find lines under unknown names, which have the right words and which a sum bears out."""
    hints, proven = likeliest(frame, unnamed), dict[str, str]()
    if len(frame) > 1 and known.keys() >= _OTHER_CASH_FLOWS:  # Then any label will do.
        hints["operating_cash_flow"] = [name for name in unnamed if frame[name].dtype.kind in "fiu"]
    for formula in SUMS:
        lacking = [line for line in names_in(formula) if line not in known]
        if not 0 < len(lacking) < len(names_in(formula)):
            continue
        for columns in product(*(hints.get(line, ()) for line in lacking)):
            tried = {
                line: column_values(frame, c) for line, c in zip(lacking, columns, strict=True)
            }
            excess = evaluate([formula], known | tried, len(frame))[0]
            has_figures = all(np.nan_to_num(values).any() for values in tried.values())
            if has_figures and (excess <= 0).sum() > _MOSTLY * np.isfinite(excess).sum():
                known, proven = known | tried, proven | dict(zip(lacking, columns, strict=True))
                break
    return list(proven.items())


def _ranked(
    line: str, columns: Columns, ranks: dict[str, int], others: Columns
) -> tuple[list[str], str | None, str]:
    """Order a line's columns. Return also one that ties with the first, and why the first won."""
    if len(columns) == 1:
        return list(columns), None, "its header"
    merits = {}
    for column, values in columns.items():
        is_broken, n_held = _trial(line, others | {line: values})
        merits[column] = (not np.nan_to_num(values).any(), is_broken, ranks[column], -n_held)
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
    musts = [formula for formula in _MUSTS if line in names_in(formula)]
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
            known = np.where(np.abs(known) > 0, known, columns[column])
    return tuple(chosen)


def _is_alike(better: np.ndarray, other: np.ndarray) -> bool:
    """Tell a line's second name from another line, which mostly stands beside it and differs."""
    better, other = np.abs(better), np.abs(other)
    differs = (np.abs(better - other) > TOLERANCE * better) & (better * other > 0)
    return bool(2 * differs.sum() <= (other > 0).sum())


def _is_needed(line: str, given: Columns) -> bool:
    """Tell a key item, or a part of one that the table does not give whole."""
    lacking = {*KEY_ITEMS} - given.keys()
    lacking |= {"short_term_debt", "long_term_debt"} - given.keys() if "debt" in lacking else set()
    feeds = any(item in lacking and line in names_in(formula) for item, formula in IDENTITIES)
    return line in KEY_ITEMS or (feeds and line not in ITEMS)
