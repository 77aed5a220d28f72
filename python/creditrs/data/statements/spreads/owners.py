"""Deciding whose each spread is."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path
from typing import Self

import pandas as pd

from creditrs.data.statements.pairing import firms_within, shared_start
from creditrs.data.statements.spreads.figures import TOTALS
from creditrs.data.statements.spreads.sections import line_of
from creditrs.data.statements.spreads.selection import agree, is_of_parent
from creditrs.data.statements.spreads.sheets import Sheet
from creditrs.patterns import Pattern

_STATEMENT_WORD = (
    r"(?:(?:sheet|tabelle|feuil|hoja|planilha|工作表)\d*|consolidated|standardi[sz]ed|adjusted"
    r"|as reported|gaap|annual(?:ly|s)?|quarter(?:ly|s)|ttm|condensed|interim|bal(?:ance)?|sheets"
    r"|bs|is|cfs?|p ?[&n]? ?l|income|stmt|statements?|profit|raw|three|fsm|sofp|soci"
    r"|profit(?: and | ?& ?| or | )?loss|cash|flows?|of|operations|position|spreads?|financials?"
    r"|data|inputs?|key stats|summary|ratios|historicals?|actuals|model|bbg|adj|highlights"
    r"|stand.?alone|history|yearly|results?|quote|json|export|fundamentals?|comprehensive"
    r"|main|reports?|particulars|accounts?|analysis|dashboard|3(?=\W?stat)"
    r"|projections?|projected|forecasts?|common.?size|horizontal|vertical|dcf|trend|scraped|api|clean(?:ed)?"
    r"|^\d\d?[a-z]?(?=[_.)]| -)"
    r"|e?resultados?|estados?(?: de)?|bilan[zç]?o?|guv|dre|资产负债表|利润表|现金流量表)"
)
_STATEMENT = rf"{_STATEMENT_WORD}(?:[\W_]*{_STATEMENT_WORD})*[\W_]*"
_ENDS_IN_STATEMENT = Pattern(rf"(?:^|[\W_]+){_STATEMENT}$", re.IGNORECASE)
_STARTS_WITH_STATEMENT = Pattern(rf"^{_STATEMENT}[\W_]", re.IGNORECASE)
_MAIN_LINES = (*TOTALS, "operating_cash_flow")
_OTHER_TOTALS = ("net_income", "operating_cash_flow")
_COMPARES = Pattern(r"(?i)%|trend|common.?siz|compar|growth|vertical|horizontal|index|\bratio")
_LONGEST_NAME = 100
# Two firms do not have the same total assets of this size, and the same liabilities too.
_LEAST_TELLING = 1000
# The spreads of one file, by the name of their sheet.
Book = dict[str | None, list[Sheet]]


def by_owner(sheets: list[Sheet]) -> dict[str, list[Sheet]]:
    """Group spreads by their firms: first by name, and then by what they hold."""
    by_firm: dict[str, list[Sheet]] = {}
    for firm, sheet in zip(_firms(sheets), sheets, strict=True):
        by_firm.setdefault(firm, []).append(sheet)
    by_firm = {
        name: part
        for firm, own in by_firm.items()
        for name, part in _parted(firm, own, by_firm).items()
    }
    by_firm = _with_statements_paired(_with_views_joined(by_firm))
    return _with_strays_joined(_with_reports_joined(by_firm))


def is_statement_name(name: str) -> bool:
    """Tell a name such as ``Balance sheet`` or ``Sheet1``, which is not a firm's."""
    return not without_statement(name)


class _Owned:
    """The spreads that go by one name, and what they show."""

    def __init__(self, sheets: list[Sheet]) -> None:
        self.sheets, self.files = sheets, {sheet.file for sheet in sheets}
        self.labels = {label for sheet in sheets for label in sheet.lines}
        self.periods = {end for sheet in sheets for end in sheet.cells.index}
        self.has_assets, self.has_revenue = (_has(sheets, line) for line in TOTALS)
        self.fullness = (self.has_assets, self.has_revenue, len({*map(line_of, self.labels)}))

    def is_view_of(self, host: Self, is_only_host: bool) -> bool:
        """Tell spreads that repeat another's figures, or that are too slight to be a firm's."""
        is_copy = 2 * len(self.labels & host.labels) > len(self.labels | host.labels)
        if is_copy and self.fullness[:2] == host.fullness[:2]:
            # Copies of one form are firms, or a user's cases of one.
            is_case = self.has_assets and self.has_revenue and self.periods == host.periods
            has_plans = any(sheet.forecast_years for sheet in self.sheets)
            return (has_plans or not is_case) and self._repeats(host)
        is_slight = not self.has_assets and (
            not self.has_revenue or (host.has_assets and not is_copy)
        )
        return (is_slight and is_only_host) or self._repeats(host)

    def is_stranger_to(self, other: Self) -> bool:
        """Tell a copy of another's form whose totals differ in all of the same periods."""
        is_copy = 2 * len(self.labels & other.labels) > len(self.labels | other.labels)
        pairs = list(product(self.sheets, other.sheets))
        is_near = any(agree(*pair, line) for pair in pairs for line in TOTALS)
        return is_copy and len(self.periods & other.periods) > 1 and not is_near

    def _repeats(self, host: Self) -> bool:
        shared = [line for line in TOTALS if _has(self.sheets, line) and _has(host.sheets, line)]
        if not (self.has_assets or self.has_revenue):
            shared = [line for line in _OTHER_TOTALS if _has(self.sheets, line)][:1]
        pairs = list(product(self.sheets, host.sheets))
        return bool(shared) and all(any(agree(*pair, line) for pair in pairs) for line in shared)


def _parted(firm: str, sheets: list[Sheet], taken: Collection[str]) -> dict[str, list[Sheet]]:
    """Part the spreads that were given one name, if some are of other firms after all.

    A firm may be called ``CF`` or ``Delta Financial``, and firms' sheets ``Sheet1`` and ``Sheet2``.
    """
    places: dict[str, list[Sheet]] = {}
    for sheet in sheets:
        places.setdefault(sheet.name or (sheet.file.stem if sheet.file else ""), []).append(sheet)
    if len(places) == 1 or any(sheet.firm or is_of_parent(sheet) for sheet in sheets):
        return {firm: sheets}
    parts = _with_statements_paired(places)
    whole = [
        _Owned(own)
        for name, own in parts.items()
        if all(_has(own, line) for line in TOTALS) and not _is_comparison(name, own)
    ]
    is_free = not any(name in taken for name in parts if name != firm)
    are_several = any(one.is_stranger_to(other) for one, other in combinations(whole, 2))
    return parts if is_free and are_several else {firm: sheets}


def _is_comparison(name: str, sheets: list[Sheet]) -> bool:
    """Tell a sheet that gives the lines as rates of growth, or as an index."""
    return any(map(_COMPARES.search, [name, *(sheet.title for sheet in sheets)]))


def _with_views_joined(by_firm: dict[str, list[Sheet]]) -> dict[str, list[Sheet]]:
    """Give a dashboard or a schedule to a fuller firm of its file, whatever its sheet is called."""
    owned = {firm: _Owned(sheets) for firm, sheets in by_firm.items()}
    joined: dict[str, list[Sheet]] = {}
    for firm, own in sorted(owned.items(), key=lambda pair: pair[1].fullness, reverse=True):
        is_named = any(sheet.firm for sheet in own.sheets)
        hosts = [] if is_named else [host for host in joined if own.files & owned[host].files]
        homes = (host for host in hosts if own.is_view_of(owned[host], len(hosts) == 1))
        joined.setdefault(next(homes, firm), []).extend(own.sheets)
    return {firm: joined[firm] for firm in by_firm if firm in joined}


def _with_statements_paired(by_firm: dict[str, list[Sheet]]) -> dict[str, list[Sheet]]:
    """Join the statements of each firm, where their names say more than the firm in any words."""
    held = {
        firm: [line for line in _MAIN_LINES if _has(own, line)] for firm, own in by_firm.items()
    }
    lone = {firm: lines[0] for firm, lines in held.items() if lines and not {*TOTALS} <= {*lines}}
    return _renamed(by_firm, firms_within(lone))


def _with_reports_joined(by_firm: dict[str, list[Sheet]]) -> dict[str, list[Sheet]]:
    """Join a firm's reports of different periods, which show themselves by a shared balance."""
    owners: dict[tuple[pd.Timestamp, float, float], str] = {}
    periods = {firm: {end for s in own for end in s.cells.index} for firm, own in by_firm.items()}
    names: dict[str, str] = {}
    for firm, own in by_firm.items():
        balances = [] if any(sheet.firm for sheet in own) else list(_balances(own))
        hosts = (owners[each] for each in balances if each in owners)
        names[firm] = next((names[host] for host in hosts if periods[host] != periods[firm]), firm)
        owners = dict.fromkeys(balances, firm) | owners
    for firm, host in ((firm, host) for firm, host in names.items() if firm != host):
        note = f"{firm!r} was taken for a report of {host!r}, since they share a balance sheet."
        by_firm = _with_note(by_firm, host, note)
    return _renamed(by_firm, names)


def _balances(sheets: list[Sheet]) -> Iterator[tuple[pd.Timestamp, float, float]]:
    """Give each period's total assets, with each other total of its balance sheet."""
    for sheet, line in product(sheets, ("total_liabilities", "current_assets", "equity")):
        for end, assets in sheet.figures_of("total_assets").items():
            if assets >= _LEAST_TELLING and (other := sheet.figures_of(line).get(end)):
                yield end, assets, other


def _renamed(by_firm: dict[str, list[Sheet]], names: dict[str, str]) -> dict[str, list[Sheet]]:
    joined: dict[str, list[Sheet]] = {}
    for firm, sheets in by_firm.items():
        joined.setdefault(names.get(firm, firm), []).extend(sheets)
    return joined


def _with_strays_joined(by_firm: dict[str, list[Sheet]]) -> dict[str, list[Sheet]]:
    """Take spreads for one firm's, whatever their names, if no statement is among them twice."""
    holders = [[firm for firm, own in by_firm.items() if _has(own, line)] for line in _MAIN_LINES]
    if len(holders[0]) != 1 or any(len(firms) > 1 for firms in holders):
        return by_firm
    names = list(dict.fromkeys(firm for firms in holders for firm in firms))
    firm = shared_start(names)
    if not firm and len({by_firm[name][0].file for name in names}) > 1:
        listed = " and ".join(map(repr, names))
        by_firm = _with_note(by_firm, names[0], f"{listed} were taken for one firm's statements.")
    return {firm or names[0]: [sheet for own in by_firm.values() for sheet in own]}


def _with_note(by_firm: dict[str, list[Sheet]], firm: str, note: str) -> dict[str, list[Sheet]]:
    return by_firm | {firm: [replace(each, notes=[*each.notes, note]) for each in by_firm[firm]]}


def _firms(sheets: list[Sheet]) -> list[str]:
    """Name each sheet's firm: by a column, a title, the sheet or the file, in that order."""
    books: dict[Path | None, Book] = {}
    for sheet in sheets:
        books.setdefault(sheet.file, {}).setdefault(sheet.name, []).append(sheet)
    # Where each firm's file is a copy of one form, the name of its only sheet is the form's.
    only_sheets = Counter(next(iter(book)) for book in books.values() if len(book) == 1)
    forms = {name for name, n_files in only_sheets.items() if n_files > 1}
    names = {file: _firms_of_sheets(file, book, forms) for file, book in books.items()}
    titles = {file: _firms_in_titles(book, names[file]) for file, book in books.items()}
    firms = []
    for sheet in sheets:
        own = names[sheet.file]
        if (title := without_statement(sheet.title)) in titles[sheet.file][sheet.name]:
            own[sheet.name] = title  # It holds until the next title.
        firms.append(sheet.firm or own[sheet.name])
    return firms


def _firms_in_titles(book: Book, names: dict[str | None, str]) -> dict[str | None, set[str]]:
    """Find for each sheet the titles that name firms. `names` are the sheets' own firms."""
    with_assets = [name for name, parts in book.items() if _has(parts, "total_assets")]
    shared = [name for name in with_assets if _holds_several_firms(book[name])]
    # One firm's workbook may have a sheet with the assets of each of its segments.
    if shared != with_assets and len(set(names.values())) == 1:
        shared = []
    titles = {
        name: {without_statement(part.title) for part in parts if any(map(part.figures_of, TOTALS))}
        - {""}
        for name, parts in book.items()
    }
    known = {title for name in shared for title in titles[name]}
    return {
        name: own & known if len(own) > 1 or name in shared else set()
        for name, own in titles.items()
    }


def _firms_of_sheets(
    file: Path | None, book: Book, forms: set[str | None]
) -> dict[str | None, str]:
    """Name the firm of each sheet in a file. A frame's firm is ``1``."""
    if file is None:
        return dict.fromkeys(book, "1")
    with_assets = {name for name, parts in book.items() if _has(parts, "total_assets")}
    whole = {name for name in with_assets if _has(book[name], "revenue")}
    is_one_statement = len(book) == 1 and not whole
    stem = _without_year(file.stem, [part for parts in book.values() for part in parts])
    stem = without_statement(stem) if is_one_statement else stem
    of_file = stem or file.resolve().parent.name
    is_one_firm = book.keys() <= forms if len(book) == 1 else len(with_assets) == 1 and not whole
    # Beside a sheet that is called just "Balance sheet", others are views of the same firm. So
    # they are beside one such as "Data", if one of them repeats its total assets.
    for name in (name for name in with_assets if is_statement_name(name or "")):
        others = (_assets(book[other]) for other in with_assets - {name})
        is_one_firm |= name not in whole or any(_assets(book[name]) & each for each in others)

    def of_sheet(name: str | None) -> str:
        own = _without_year(name or "", book[name])
        if is_one_firm or is_statement_name(own):
            return of_file
        return own if name in whole else without_statement(own)

    return {name: of_sheet(name) for name in book}


def _assets(parts: list[Sheet]) -> set[tuple[pd.Timestamp, int]]:
    """Give the total assets of each period, without their decimals."""
    pairs = (pair for part in parts for pair in part.figures_of("total_assets").items())
    return {(end, round(figure)) for end, figure in pairs}


def _has(parts: list[Sheet], line: str) -> bool:
    return any(part.figures_of(line) for part in parts)


def _holds_several_firms(parts: list[Sheet]) -> bool:
    """Tell a sheet that has different total assets for one period. A summary only repeats them."""
    stated = _assets(parts)
    return len(stated) > len(dict(stated))


def _without_year(name: str, parts: list[Sheet]) -> str:
    """Make ``Acme`` of ``Acme FY2023``, if that is the last year of its spreads."""
    year = max(part.cells.index.max().year for part in parts)
    return re.sub(rf"(?i)(^|[\W_]+)(fy ?)?{year}(-\d\d-\d\d)?(?![^\W_])", "", name).lstrip(" _-")


def without_statement(name: str) -> str:
    """Make ``Acme`` of ``Acme_balance-sheet`` or ``P&L Acme``."""
    name = name[:_LONGEST_NAME]
    rest = _ENDS_IN_STATEMENT.sub("", name)
    return (_STARTS_WITH_STATEMENT.sub("", name) if rest == name else rest).strip()
