"""The rows of a ratings file to one agency's history: inferring the facts, and applying them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from creditrs.credit.scales import is_default, parse_ratings, read_ratings
from creditrs.data.excluded import Exclusions
from creditrs.data.panel import Panel, as_days, pair_numbers
from creditrs.data.ratings.columns import MATURITY, agency_columns, ask_about_files
from creditrs.data.ratings.coverage import end_of_ratings, lapses, mistyped_dates, snapshot_months
from creditrs.data.ratings.file import RatingsFile
from creditrs.data.ratings.history import ASIDE, DAY, History
from creditrs.data.ratings.kinds import agency_notches, pass_over_other_kinds, ranks
from creditrs.data.ratings.meanings import EVENTS, Trait, has, infer_meanings, marks, row_traits
from creditrs.data.ratings.raters import check_agency, infer_raters, raters, rows_of
from creditrs.data.ratings.section import RATINGS_FILE, Ratings
from creditrs.data.ratings.series import ask_about_series
from creditrs.data.roles import SOURCE
from creditrs.errors import InputError, setting
from creditrs.reading.codes import map_distinct
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import first_of

OTHER_AGENCY = "another agency"
# One of several files shows a rhythm of its own from this many steps between a firm's rows.
_TELLING_GAPS = 20


@dataclass(frozen=True)
class AgencyRatings:
    """One agency's ratings, the last day that they speak for, and how they were read.

    `summary` counts the rows that were used and not, and holds only if no other agency is followed.
    """

    history: History
    end: pd.Timestamp
    reasons: Exclusions
    summary: str
    notes: list[str]


def infer_rows(
    file: RatingsFile, section: Ratings, remembered: str | None = None
) -> tuple[Ratings, pd.Series]:
    """Find whose each rating is and of what kind, and name the rows' agencies.

    A file that names no agency is taken to hold the ratings of the one `remembered` by a model.
    """
    frame, firms = file.frame, file.firms(section)
    notches = agency_notches(file.symbols(section), section)
    section = infer_meanings(frame, infer_raters(frame, section), firms, notches, figures=False)
    names = raters(frame, section, firms)
    return check_agency(names, ask_about_files(frame, section), RATINGS_FILE, remembered), names


def infer_rhythm(file: RatingsFile, section: Ratings, names: pd.Series) -> Ratings:
    """Tell whether the rows of the section's agency are one series, and snapshots."""
    frame, firms = file.frame, file.firms(section)
    series = _series(frame, section, firms, row_traits(frame, section) & ~int(EVENTS))
    own = rows_of(names, section.agency, firms) & (firms >= 0)
    rows = Panel(np.where(own, series, -1), parse_dates(frame[section.rating_date]))
    if (notches := agency_notches(file.symbols(section), section)) is not None:
        section = ask_about_series(frame, section, rows, notches)
    if section.rating_until is not None:
        return section.found("snapshot_months", 0, "each rating has its own last day")
    ratings = pd.factorize(file.symbols(section))[0]
    months = snapshot_months(rows, ratings, likely=False)
    if SOURCE in frame and section.snapshot_months is None:
        section = _ask_about_rhythms(section, rows, ratings, frame[SOURCE])
    why = "most rows follow the calendar at that step" if months else "no calendar shows"
    return section.found("snapshot_months", months, why)


def _ask_about_rhythms(
    section: Ratings, rows: Panel, ratings: np.ndarray, files: pd.Series
) -> Ratings:
    """Ask if snapshots are stacked on actions, since no one rule says how long their rows last."""
    by_kind = {}
    for name in files.unique():
        own = rows.where(files == name)
        if (own.gaps > 0).sum() >= _TELLING_GAPS:
            by_kind[snapshot_months(own, ratings, likely=False) > 0] = name
    if len(by_kind) < 2:
        return section
    return section.asking(
        "snapshot_months",
        f"{by_kind[True]} holds snapshots, which lapse, and {by_kind[False]} holds actions, which "
        "do not. Pass one of them. Or keep only the snapshots that change a rating, and add a row "
        "of NR where a firm drops out.",
    )


def follow(file: RatingsFile, section: Ratings) -> AgencyRatings:
    """Follow the firms through the ratings of the section's agency."""
    frame, firms = file.frame, file.firms(section)
    if file.bonds is None:
        _refuse_codes_written_once(firms)
    symbols, dates = file.symbols(section), parse_dates(frame[section.rating_date])
    traits, mistyped = row_traits(frame, section), mistyped_dates(dates)
    reasons = Exclusions(len(frame))
    reasons.add(~rows_of(raters(frame, section, firms), section.agency, firms), OTHER_AGENCY)
    reasons.add(dates.isna(), "no valid date")
    reasons.add(mistyped, "a date far from all the others")
    reasons.add(firms < 0, "no firm" if file.bonds is None else "bond not in the issues file")
    # A blank ends a rating, unless the row is about another agency's column, or only the outlook.
    if (silent := symbols.isna() & ~has(traits, Trait.WITHDRAWN)).any():
        by_agency = list(agency_columns(frame, section).values())
        if section.rating in by_agency:
            reasons.add(silent & frame[by_agency].notna().any(axis=1), OTHER_AGENCY)
        reasons.add(silent & has(traits, Trait.OUTLOOK), "only an outlook")
    # On the scales of other types, such as a bank's strength from A to E, D is no default.
    kinds = traits & ~int(EVENTS)
    may_default = reasons.used & ~has(kinds, Trait.OTHER) & (kinds != Trait.UNKNOWN)
    pass_over_other_kinds(symbols, section, traits, firms, dates, reasons, figures=False)
    used = reasons.used
    if not used.any():
        raise InputError(f"No row of {RATINGS_FILE} can be used: {reasons.tally()}.")

    actions = _parsed(symbols, section, traits, used)
    defaults = may_default & ~used & (actions["status"] == "default").to_numpy()
    aside = may_default & ~used & np.isin(firms, firms[defaults])
    rank = np.where(used, ranks(traits), ASIDE)
    # One issuer's rating may be described in several ways, but each kind of debt is a series.
    kinds = np.where(used & ~has(kinds, Trait.DEBT | Trait.SENIOR), -1 - rank, kinds)
    series = _series(frame, section, firms, kinds)
    actions = actions.assign(firm=firms, date=dates, rank=rank, series=series)
    if section.rating_time is not None:
        times = map_distinct(frame[section.rating_time], _sortable_time)
        actions["time"] = pd.factorize(times, sort=True)[0]
    if section.rating_until is not None:
        # A rating holds on its last day, but a bond is gone on the day when it matures.
        grace = DAY * (first_of([section.rating_until], MATURITY) is None)
        actions["lapses"] = as_days(parse_dates(frame[section.rating_until])) + grace
    elif months := section.snapshot_months:
        actions["lapses"] = lapses(Panel(np.where(used | aside, series, -1), dates), months)

    end = end_of_ratings(dates[used], dates[~mistyped].max())
    whose = f" by {section.agency}" if section.agency else ""
    summary = (
        f"Ratings come from {used.sum():,} rows of {RATINGS_FILE}{whose}, and end on "
        f"{end:%Y-%m-%d}.{'' if used.all() else f' Not used: {reasons.tally()}.'}"
    )
    notes = _notes(section, symbols[used & (actions["status"] == "unreadable")])
    return AgencyRatings(History.of(actions[used | aside]), end, reasons, summary, notes)


def _refuse_codes_written_once(firms: np.ndarray) -> None:
    """Refuse an export that names a firm on its first row only, which would hold for ever."""
    coded = firms[firms >= 0]
    if firms[0] >= 0 and 2 * len(coded) <= len(firms) and len(np.unique(coded)) == len(coded):
        raise InputError(
            f"Most rows of {RATINGS_FILE} name no firm, and no firm is named twice. If each is "
            "named on its first row only, fill that column down; otherwise delete those rows."
        )


def _series(
    frame: pd.DataFrame, section: Ratings, firms: np.ndarray, kinds: np.ndarray
) -> np.ndarray:
    """Number what each row rates. An action replaces only the one before it in its own series."""
    series = pair_numbers(firms, kinds) if np.ptp(kinds) else firms
    for name in section.instrument:
        series = pair_numbers(series, frame[name])
    return series


def _parsed(
    symbols: pd.Series, section: Ratings, traits: np.ndarray, used: np.ndarray
) -> pd.DataFrame:
    """Read the symbols, and overrule those of actions that are withdrawals or defaults."""
    if section.scale:
        _require_default_on_scale(symbols[used], section.scale)
    parsed = read_ratings(symbols.where(used), section.grades, among=used.sum())
    if used.all() and not traits.any():
        return parsed
    # Of the other rows only the defaults matter, which every agency's scale writes alike.
    aside = ~used & marks(symbols, is_default) & (not section.scale)
    ratings = parsed["rating"].mask(aside, parsed["rating"].cat.categories[-1])
    # A default that is withdrawn at once remains an event, with no rating after it.
    withdrawn = has(traits, Trait.WITHDRAWN)
    defaulted = (parsed["status"] == "default") | aside | has(traits, Trait.DEFAULTED)
    status = parsed["status"].mask(withdrawn, "withdrawn").mask(defaulted, "default")
    return pd.DataFrame({"rating": ratings.mask(withdrawn), "status": status})


def _notes(section: Ratings, unreadable: pd.Series) -> list[str]:
    notes = []
    if months := section.snapshot_months:
        every = "month" if months == 1 else f"{months} months"
        notes.append(
            f"The ratings are snapshots, one every {every}: each holds until the next is due, and "
            "a firm that drops out is unrated."
        )
    if len(unreadable):
        notes.append(
            f"Unreadable in {RATINGS_FILE}: {len(unreadable):,}, such as {unreadable.iloc[0]!r} in "
            f"row {unreadable.index[0]}. No label is given while one of them is in force."
        )
    return notes


def _sortable_time(value: object) -> str:
    """Pad a time, or a count of seconds, so that 9:05:00 sorts before 10:00:00."""
    return str(value).strip().removesuffix(".0").zfill(20)


def _require_default_on_scale(symbols: pd.Series, scale: tuple[object, ...]) -> None:
    """Refuse an internal scale that lacks the file's defaults, which would pass for withdrawals."""
    distinct = symbols.drop_duplicates()
    off_scale = distinct[parse_ratings(distinct, scale)["status"] == "unreadable"]
    defaults = off_scale[parse_ratings(off_scale)["status"] == "default"]
    if len(defaults):
        symbol = min(map(str, defaults))
        has_default = parse_ratings(scale[-1:], scale)["status"].iloc[0] == "default"
        listed = f"List it last, as in {setting('scale', [*scale, symbol])}."
        advice = f"Write every default as {scale[-1]!r}." if has_default else listed
        raise InputError(f"{symbol!r} in {symbols.name!r} is not on the scale. {advice}")
