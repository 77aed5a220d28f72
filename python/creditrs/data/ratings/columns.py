"""Inferring which columns of a ratings file hold the rating, its dates, its bond and its firm."""

from dataclasses import replace
from typing import Any

import pandas as pd

from creditrs.credit.agencies import AGENCIES, DEFAULT_AGENCY, agency_column, agency_name
from creditrs.credit.scales import parse_ratings
from creditrs.data import vendors
from creditrs.data.ratings.meanings import ABOUT_RATINGS, ACTION_HEADER, Trait, traits_in
from creditrs.data.ratings.section import RATINGS_FILE, Ratings
from creditrs.data.roles import SOURCE
from creditrs.errors import InputError, setting
from creditrs.patterns import Pattern
from creditrs.reading.cells import dated_columns
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import first_of, hint, named_column, plain, words

BY_HEADER = "its header"
MATURITY = ("maturity", "maturity_date")
# Several of Capital IQ's entities may share a gvkey, and one's withdrawal ends no other's rating.
_INSTRUMENTS = ("issue_id", "instrument_identifier", "cusip_number", "instrument_name", "entity_id")
# Only Compustat and Capital IQ have these headers, and they carry S&P's ratings alone.
_OF_SP = ("splticrm", "S&P Domestic Long Term Issuer Credit Rating", "ratingtypename", "rtype",
          "ratingtypecode", "ratingactionword", "currentratingsymbol", "entity_pname",
          "longtermflag", "ratingdetailid")  # fmt: skip
_NOT_THE_RATING = Pattern(
    r"\b(prior|prev|previous|old|from|alt(es)?|vorher\w*|bisher\w*|precedente?|ancien(ne)?"
    r"|anterior|previ[ao]|short|st)\b|^prior|spsticrm|前次|上次|上一?期|前回"
)
_VALID_UNTIL = Pattern(
    r"(rating |valid |effective |date )?(end|to|until|thru|through|expiry|withdrawal|withdrawn)"
    r"( date| dt| on)?|(gultig )?bis|enddatum|(date de |fecha (de )?)fin|(valido )?hasta"
    r"|(失效|终止|结束)日期"
)
_ABOUT_ACTIONS = Pattern(f"{ABOUT_RATINGS.pattern}|{ACTION_HEADER.pattern}")
_FIRM_HEADER = Pattern(r"\b(id|code|key|no|nr|name|firm|company|customer|borrower|issuer)\b")


def infer_columns(frame: pd.DataFrame, stated: Ratings, date_like: str | None = None) -> Ratings:
    """Find the columns of the actions. `date_like` is what the figures call their date."""
    named = {"rating": stated.rating, "rating_date": stated.rating_date}
    spelled: dict[str, Any] = {
        fact: named_column(frame.columns, name, f"the {fact.removeprefix('rating_')}", RATINGS_FILE)
        for fact, name in named.items()
        if name is not None
    }
    section = replace(stated, **spelled)
    for name in (name for name in section.columns if name not in frame):
        raise InputError(
            f"The spec names {name!r}, which {RATINGS_FILE} lacks. {hint(frame, name)}"
        )
    if section.rating is None:
        section = _with_rating(frame, section)
    if time := first_of(frame.columns, ["ratingtime", "rtime"]):
        section = section.found("rating_time", time, BY_HEADER)
    if bonds := tuple(filter(None, (first_of(frame.columns, [name]) for name in _INSTRUMENTS))):
        section = section.found("instrument", bonds, BY_HEADER)
    if header := first_of(frame.columns, _OF_SP):
        section = section.found("rated_by", DEFAULT_AGENCY, f"the vendor's header {header!r}")
    return _with_dates(frame, section, date_like)


def infer_firm(codes: pd.DataFrame, section: Ratings) -> Ratings:
    """Find the firm of a ratings file that is read alone, among the columns of `codes`."""
    if section.rating_firm is not None:
        firm = named_column(codes.columns, section.rating_firm, "the firm", RATINGS_FILE)
        return replace(section, rating_firm=firm)
    taken = [SOURCE, section.rating, section.rating_date, *agency_columns(codes, section).values()]
    taken.append(agency_column(codes))
    filled = [name for name, values in codes.items() if name not in taken and values.count()]
    titled = [name for name in filled if _FIRM_HEADER.search(words(name))]
    candidates = [usual] if (usual := vendors.firm_column(filled)) else titled or filled
    if len(candidates) == 1 and (usual or titled or not _ABOUT_ACTIONS.search(plain(filled[0]))):
        return section.found("rating_firm", candidates[0], "its header, or no other column is left")
    counts = codes[[n for n in candidates if not _ABOUT_ACTIONS.search(plain(n))]].nunique()
    advice = f"Name it, as in {setting('firm', counts.idxmax())}" if len(counts) else "Add one"
    question = f"No column of {RATINGS_FILE} is recognised as the firm. {advice}."
    return section.asking("rating_firm", question)


def ask_about_files(frame: pd.DataFrame, section: Ratings) -> Ratings:
    """Ask about a stacked file that lacks a column of the others, and so would be misread."""
    needed = {"rating": section.rating, "rating_date": section.rating_date}
    if section.rated_by is None:
        needed["agency_column"] = section.agency_column
    for fact, name in needed.items() if SOURCE in frame else ():
        counts = frame[name].groupby(frame[SOURCE], observed=True).count() if name else pd.Series()
        if len(lacking := counts.index[counts == 0]):
            return section.asking(
                fact,
                f"{lacking[0]} has no column {name!r}, which the other ratings have. Add one, or "
                f"give its own column that name, as in {setting('rename', {'NAME': name})}.",
            )
    return section


def agency_columns(frame: pd.DataFrame, section: Ratings) -> dict[str, str]:
    """Find the columns of ratings that are headed by an agency's name, by agency."""
    titled = [name for name in frame.columns if agency_name(name) in AGENCIES]
    # An agency's best column comes last, and so stands.
    ranked = sorted(titled, key=_header_rank)[::-1]
    return {agency_name(name): name for name in ranked if _holds_ratings(frame[name], section)}


def _with_rating(frame: pd.DataFrame, section: Ratings) -> Ratings:
    """Take the agency's own column, one of a usual name, or the only one that holds ratings."""
    by_agency = agency_columns(frame, section)
    usual = first_of(frame.columns, vendors.RATINGS) or by_agency.get(DEFAULT_AGENCY)
    if name := by_agency.get(agency_name(section.agency)) or usual:
        return section.found("rating", name, BY_HEADER)
    candidates = [name for name in frame.columns if _holds_ratings(frame[name], section)]
    best = min(map(_header_rank, candidates), default=None)
    candidates = [name for name in candidates if _header_rank(name) == best]
    if len(candidates) == 1:
        return section.found("rating", candidates[0], "it alone holds firms' long-term ratings")
    if candidates:
        return section.asking(
            "rating",
            f"Several columns of {RATINGS_FILE} hold ratings: {', '.join(map(repr, candidates))}. "
            f"Name the one to use, as in {setting('rating', candidates[0])}.",
        )
    return section.asking(
        "rating",
        f"No column of {RATINGS_FILE} holds long-term agency ratings: it has "
        f"{', '.join(map(repr, frame.columns[:15]))}. For internal grades, name their column with "
        "`rating` and list them, best first, with `scale`.",
    )


def _with_dates(frame: pd.DataFrame, section: Ratings, like: str | None) -> Ratings:
    """Find the day on which each rating was given, and the one until which it holds."""
    dated = dated_columns(frame)
    ends = [name for name in dated if _VALID_UNTIL.fullmatch(plain(name))]
    starts = [name for name in dated if name not in ends] or ends
    starts = [name for name in starts if ABOUT_RATINGS.search(plain(name))] or starts
    # A table with a column for each agency may have a date for each too.
    agency = agency_name(section.rating)
    own = [name for name in dated if agency in AGENCIES and agency_name(name) == agency]
    usual = [*own, *vendors.ACTION_DATES, "date", "datadate", *filter(None, [like])]
    if date := section.rating_date or first_of(frame.columns, usual):
        section = section.found("rating_date", date, BY_HEADER)
    elif len(starts) == 1:
        section = section.found("rating_date", starts[0], "it alone holds dates")
    elif year := first_of(frame.columns, vendors.YEARS):
        section = section.found("rating_date", year, BY_HEADER)
    else:
        return section.asking(
            "rating_date",
            f"No column of {RATINGS_FILE} is recognised as the date. Say which of "
            f"{', '.join(map(repr, starts or frame.columns[:15]))} it is, as in "
            f"{setting('rename', {starts[0] if starts else 'NAME': 'rating_date'})}.",
        )
    if section.instrument and (maturity := first_of(frame.columns, MATURITY)):
        section = section.found("rating_until", maturity, BY_HEADER)
    for name in (name for name in ends if name != section.rating_date):
        # "End date" also heads the end of a period, which comes before its rating.
        until, given = (parse_dates(frame[each]) for each in (name, section.rating_date))
        if (until < given).sum() <= until.count() / 2:
            section = section.found("rating_until", name, "its header, and its later dates")
    return section


def _header_rank(header: str) -> tuple[bool, ...]:
    """Order the headers of ratings so that a firm's own, current, long-term one comes first."""
    found = traits_in(plain(header))
    never = Trait.SHORT, Trait.OTHER | Trait.DEFAULT_RISK | Trait.NATIONAL
    lesser = Trait.JUNIOR, Trait.DEBT | Trait.SENIOR, Trait.FOREIGN
    # "Last rating" is the one before, where there is a current one too.
    return "last" in words(header).split(), *(bool(found & trait) for trait in (*never, *lesser))


def _holds_ratings(values: pd.Series, section: Ratings) -> bool:
    """Tell a column of which most distinct values are current long-term ratings."""
    if values.dtype.kind == "M" or _NOT_THE_RATING.search(plain(values.name)):
        return False
    # The commonest values decide, so neither row order nor a column of firms' codes costs much.
    counts = values.value_counts().nlargest(50)
    status = parse_ratings(pd.Series(counts.index), section.grades)["status"].to_numpy()
    return bool(counts[status == "rated"].sum() > counts[status == "unreadable"].sum())
