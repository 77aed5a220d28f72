"""Joining two tables on their firms and periods."""

from dataclasses import replace

import numpy as np
import pandas as pd

from creditrs.credit.items import LINES
from creditrs.data import vendors
from creditrs.data.links import number_firms, shared_codes
from creditrs.data.panel import DAYS_A_MONTH, Panel, take
from creditrs.data.statements.recognition import lines_in
from creditrs.data.statements.rows import MOST_CLASHES
from creditrs.errors import InputError
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import first_of, kept_apart, key
from creditrs.reading.table import Table

# A fiscal period of whole weeks may end this many days into the next month.
_DRIFT = pd.Timedelta(days=7)
# How tables of codes head the first and the last day on which a link holds.
_LINK_STARTS = ("linkdt", "startdate", "namedt", "valid_from")
_LINK_ENDS = ("linkenddt", "enddate", "nameenddt", "nameendt", "valid_to")


def period_column(frame: pd.DataFrame, date: str | None) -> str | None:
    """Find the column that says which period a row is of. A table of codes has none."""
    others = frame.drop(columns=[*filter(None, _link_dates(frame))])
    named = first_of(others.columns, [*vendors.PERIOD_ENDS, *filter(None, [date])])
    year = first_of(others.columns, vendors.YEARS)
    if not named and year and others[year].dtype.kind == "M":  # It gives the year's last day.
        named = year
    found = named or vendors.usual_date(others)
    # In a list of firms, a lone date of another name is that of founding or listing.
    usual = [*vendors.PUBLIC_DATES, "date", "period", "quarter", *vendors.YEARS]
    firm = vendors.firm_column(frame.columns)
    is_list = firm is not None and frame[firm].is_unique
    return None if found and not named and is_list and not first_of([found], usual) else found


def _link_dates(frame: pd.DataFrame) -> tuple[str | None, str | None]:
    start, end = first_of(frame.columns, _LINK_STARTS), first_of(frame.columns, _LINK_ENDS)
    return (start, end) if start and end else (None, None)


def is_year_column(name: str) -> bool:
    """Tell the header of a column that gives only the year."""
    return first_of([name], vendors.YEARS) is not None


def joined_on_codes(left: Table, right: Table, firm: str | None, date: str | None) -> Table:
    """Add the columns of `right` to the rows of `left`."""
    periods = period_column(left.frame, date), period_column(right.frame, date)
    codes = shared_codes(left.frame, right.frame, firm)
    # A database's own "id" may number its rows, each of which is a firm and period.
    codes = [pair for pair in codes if not _numbers_rows(right.frame[pair[1]], firm)] or codes
    # Two classes of shares have one firm's code, and tickers of their own.
    ours, theirs = min(
        codes if firm is None else codes[:1],
        key=lambda pair: right.frame.duplicated([pair[1], *filter(None, periods[1:])]).any(),
    )
    keys = number_firms(left.frame[ours], right.frame[theirs])
    flows = {line for line in lines_in(right) if LINES[line].is_flow}
    are_statements = bool(flows) and "total_assets" in lines_in(left)
    used, on = [theirs], repr(ours)
    if periods[0] is not None and periods[1] is not None:
        pair = _comparable(left.frame, right.frame, (periods[0], periods[1]))
        wanted, held = _firm_periods(keys, left.frame, right.frame, pair, are_statements)
        if are_statements and len(added := _lone_parts(keys, wanted, held, right, pair[1])):
            # These have no balance sheet, but later rows need them for their trailing years.
            more = right.frame.iloc[added][[theirs, pair[1]]].set_axis([ours, pair[0]], axis=1)
            more = more.set_axis([f"{right.name}:{row}" for row in more.index])
            left, wanted = (
                replace(left, frame=pd.concat([left.frame, more])),
                np.r_[wanted, held[added]],
            )
        if lines_in(left):
            held, right = _without_few_clashes(held, right, theirs)
        rows = _sole_rows(wanted, held, right, [theirs, pair[1]])
        used, on = [theirs, pair[1]], f"{ours!r} and {pair[0]!r}"
    elif periods[0] is not None and _link_dates(right.frame)[0] is not None:
        dates = parse_dates(left.frame[periods[0]])
        rows = _valid_links(*keys, dates, right.frame)
        used += [str(name) for name in _link_dates(right.frame)]
    else:
        rows = _sole_rows(*keys, right, [theirs])
    if (rows < 0).all():
        raise InputError(
            f"No row of {left.name} has a match in {right.name} on {on}. Check that the files "
            "cover the same firms and periods."
        )

    frame = _with_matches(left.frame, right.frame.drop(columns=used), rows)
    return _joined(left, right, frame, rows, on)


def joined_on_shared_columns(left: Table, right: Table) -> Table | None:
    """Join two statements on all the codes and dates that both have, whatever their headers.

    These must tell each table's rows apart, and find a match for most rows of the shorter.
    """
    ours, theirs = left.frame, right.frame
    keys = [name for name in ours if name in theirs and is_key(ours[name], theirs[name])]
    keys = [name for name in keys if not lines_in(Table(ours[[name]]))]
    if not (keys and lines_in(left) and lines_in(right)):
        return None
    wanted, held = (pd.MultiIndex.from_frame(each[keys].astype(str)) for each in (ours, theirs))
    if not (wanted.is_unique and held.is_unique) or 2 * held.isin(wanted).sum() <= min(
        len(ours), len(theirs)
    ):
        return None
    # A quarter with no balance sheet is still needed for later rows' trailing years.
    more = theirs.loc[~held.isin(wanted), keys].rename(index=lambda row: f"{right.name}:{row}")
    rows = held.get_indexer(wanted.append(held[~held.isin(wanted)]))
    frame = _with_matches(
        pd.concat([ours, more]) if len(more) else ours, theirs.drop(columns=keys), rows
    )
    return _joined(left, right, frame, rows, " and ".join(map(repr, keys)))


def is_key(ours: pd.Series, theirs: pd.Series) -> bool:
    """Tell columns of codes or dates that mostly have the same values. A row's number is none."""
    is_count = ours.dtype.kind == "i" and ours.min() <= 1 and ours.is_unique
    shared = max(ours.isin(theirs).mean(), theirs.isin(ours).mean())
    return ours.dtype.kind != "f" and not is_count and shared > 1 / 2


def _joined(left: Table, right: Table, frame: pd.DataFrame, rows: np.ndarray, on: str) -> Table:
    """Make a table of a join's `frame`, in which `rows` are the matches, and say how it went."""
    unused = len(right.frame) - len(np.unique(rows[rows >= 0]))
    note = (
        f"{right.name} was joined on {on}: {(rows >= 0).sum():,} of the {len(rows):,} rows found "
        f"a match, and {unused:,} of its own rows were not used."
    )
    return replace(
        left,
        frame=frame,
        name=f"{left.name}, {right.name}",
        notes=[*left.notes, *right.notes, note],
        long_names=right.long_names | left.long_names,
    )


def _numbers_rows(codes: pd.Series, firm: str | None) -> bool:
    return key(codes.name) == "id" and codes.name != firm and codes.is_unique


def _comparable(
    left: pd.DataFrame, right: pd.DataFrame, periods: tuple[str, str]
) -> tuple[str, str]:
    """Choose the columns to join on. A period's end and a day of publication never agree."""
    is_end = [first_of([name], vendors.PERIOD_ENDS) is not None for name in periods]
    other = periods[0] if is_end[1] else periods[1]
    ours, theirs = first_of(left.columns, [other]), first_of(right.columns, [other])
    mixed = is_end[0] != is_end[1] and not is_year_column(other)
    return (ours, theirs) if mixed and ours and theirs else periods


def _firm_periods(
    firms: tuple[np.ndarray, np.ndarray],
    left: pd.DataFrame,
    right: pd.DataFrame,
    pair: tuple[str, str],
    exactly: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Number the firm and period that each left row wants, and that each right row holds.

    Periods match by month. Where the right table's are longer, a row wants the latest that had
    ended by its own date, so that a quarter never gets the figures of its unfinished year. Flows
    match `exactly`, or a year's would be counted in each quarter.
    """
    ours = Panel(firms[0], _month_ends(parse_dates(left[pair[0]])))
    theirs = Panel(firms[1], _month_ends(parse_dates(right[pair[1]])))
    is_year = is_year_column(pair[1]) and pd.DatetimeIndex(theirs.dates).dropna().is_year_end.all()
    short, long, dates = ours.usual_gap, 12 if is_year else theirs.usual_gap, ours.dates
    is_finer = bool(short and long and short < long)
    if is_year and not is_finer:
        year = first_of(left.columns, vendors.YEARS)
        dates = parse_dates(left[year or pair[0]]) + pd.offsets.YearEnd(0)
    within = (long - 0.5) * DAYS_A_MONTH if long and is_finer and not exactly else 0
    return take(theirs.keys, theirs.as_of(firms[0], dates, within=within)), theirs.keys


def _lone_parts(
    firms: tuple[np.ndarray, np.ndarray],
    wanted: np.ndarray,
    held: np.ndarray,
    right: Table,
    period: str,
) -> np.ndarray:
    """Find the right table's quarters or halves that no left row wants, of the left's firms."""
    panel = Panel(firms[1], parse_dates(right.frame[period]))
    is_lone = (held >= 0) & ~np.isin(held, wanted) & np.isin(firms[1], firms[0])
    return np.flatnonzero(is_lone & ((panel.usual_gap or 12) < 12))


def _month_ends(dates: pd.Series) -> pd.Series:
    """Return the month that each period ends with. The first of a month names that month."""
    return dates.where(dates.dt.day == 1, dates - _DRIFT) + pd.offsets.MonthEnd(0)


def _without_few_clashes(keys: np.ndarray, table: Table, firm: str) -> tuple[np.ndarray, Table]:
    """Let no row match a period that has two sets of figures, if few have. Add a note on them.

    Rows that differ only in their number are copies, of which the first is kept.
    """
    is_again = pd.Series(keys).duplicated(keep=False).to_numpy() & (keys >= 0)
    if not is_again.any():
        return keys, table
    frame = table.frame
    figures = frame.drop(columns=[name for name in frame if _counts_rows(frame[name])])
    is_copy = np.zeros(len(keys), bool)
    is_copy[is_again] = figures[is_again].assign(_key=keys[is_again]).duplicated()
    keys = np.where(is_copy, -1, keys)
    clashes = pd.Series(keys).duplicated(keep=False).to_numpy() & (keys >= 0)
    if not 0 < clashes.mean() <= MOST_CLASHES:
        return keys, table
    note = (
        f"{clashes.sum():,} rows of {table.name} are left out, such as those of "
        f"{frame[firm][clashes].iloc[0]}: their period appears twice, with different figures."
    )
    return np.where(clashes, -1, keys), replace(table, notes=[*table.notes, note])


def _counts_rows(values: pd.Series) -> bool:
    is_index = key(values.name) in ("id", "index", "unnamed0")
    return is_index and values.dtype.kind == "i" and values.is_unique


def _sole_rows(asked: np.ndarray, keys: np.ndarray, table: Table, on: list[str]) -> np.ndarray:
    """Find the row of `table` that has each key asked for, or -1. Two that differ are refused."""
    frame = table.frame
    rows = np.flatnonzero(np.isin(keys, asked) & (keys >= 0))
    twice = pd.Series(keys[rows]).duplicated(keep=False).to_numpy()
    copies = frame.iloc[rows[twice]].drop(columns=on).assign(_key=keys[rows[twice]]).duplicated()
    rows = np.setdiff1d(rows, rows[twice][copies.to_numpy()])
    index = pd.Index(keys[rows])
    if not index.is_unique:
        first, second = rows[index == index[index.duplicated()][0]][:2]
        which = " and ".join(f"{name} {frame[name].iloc[first]}" for name in on)
        raise InputError(
            f"Rows {frame.index[first]} and {frame.index[second]} of {table.name} both have "
            f"{which.removesuffix(' 00:00:00')}, with different values, so the file cannot be "
            "joined. Keep one of them, or name the column of its periods with `date`."
        )
    return np.append(rows, -1)[index.get_indexer(asked)]


def _valid_links(
    firms: np.ndarray,
    owners: np.ndarray,
    dates: pd.Series,
    links: pd.DataFrame,
) -> np.ndarray:
    """Find the row of a table of codes that holds on each date: the latest to start, or -1."""
    # A link with no start has always held, and one with no end holds still. SAS writes B and E.
    starts, ends = (
        parse_dates(links[name].mask(links[name].isin(["B", "E"]))) for name in _link_dates(links)
    )
    return Panel(owners, starts.fillna(pd.Timestamp(1800, 1, 1))).as_of(firms, dates, until=ends)


def _with_matches(left: pd.DataFrame, right: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """Add the matching rows' columns. One that both have stays one, unless its numbers differ."""
    matched = right.reset_index(drop=True).reindex(rows).set_axis(left.index)
    left, added = left.copy(deep=False), []
    for name, values in matched.items():
        twin = first_of(left.columns, [name])
        if twin is None or _differ(left[twin], values):
            added.append(name)
        elif values.dtype.kind == "M" and left[twin].dtype.kind == "M":
            # A row is public only once all of its parts are.
            later = values > left[twin] if _is_public(left, twin) else False
            left[twin] = left[twin].mask(later | left[twin].isna(), values)
        elif left[twin].hasnans and values.dtype == left[twin].dtype:
            left[twin] = left[twin].fillna(values)
    joined = pd.concat([left, matched[added]], axis=1)
    joined.columns = pd.Index(kept_apart(joined.columns))
    return joined


def _differ(ours: pd.Series, theirs: pd.Series) -> bool:
    """Tell two columns of one header that hold different figures."""
    if ours.dtype.kind not in "fiu" or theirs.dtype.kind not in "fiu":
        return False
    both = ours.notna() & theirs.notna()
    return not np.allclose(ours[both].to_numpy(float), theirs[both].to_numpy(float), rtol=1e-6)


def _is_public(frame: pd.DataFrame, name: str) -> bool:
    return not vendors.is_period_end(frame, name)
