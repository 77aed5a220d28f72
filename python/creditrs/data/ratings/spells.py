"""A history of ratings that is read alone, with no figures: each firm's spells in each grade."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data.combine import combine_tables
from creditrs.data.excluded import Exclusions, skipped_rows
from creditrs.data.links import Codes
from creditrs.data.matching import issuer_codes, number_issuers
from creditrs.data.moments import SPAN, days_of
from creditrs.data.ratings import columns
from creditrs.data.ratings.actions import AgencyRatings, RatingsFile
from creditrs.data.ratings.history import NONE, UNREADABLE
from creditrs.data.sources import Sources, side_files
from creditrs.data.spec.record import Spec, SpecOrFile
from creditrs.errors import InputError
from creditrs.reading.headers import named_column
from creditrs.reading.table import Table


@dataclass(frozen=True)
class RatingSpells:
    """What `read_history` found.

    Attributes
    ----------
    spells : pandas.DataFrame
        One row each time that an agency's rating of a firm starts, moves or ends, sorted by
        agency, firm and date. ``firm`` is a code, and ``agency`` is missing if the file does not
        say. ``rating`` is an ordered categorical, best first, and ``notch`` its position or -1.
        ``status`` is ``"rated"``, ``"default"``, ``"unreadable"``, or ``"withdrawn"``, which
        includes a snapshot that lapsed. The row holds from ``date`` to ``until``: the firm's next
        row, or the end of the agency's ratings.
    end : pandas.Timestamp
        The last day that the file speaks for.
    snapshot_months : int
        The months between snapshots, where every agency's ratings are such; otherwise 0.
    firm, date, rating : str
        The columns that were read.
    excluded : pandas.DataFrame
        ``kind``, ``name`` and ``reason`` of each row of the file that was not used.
    n_rows : int
        The rows read.
    notes : list of str
        What was decided on the user's behalf.
    name : str or None
        The name of the file.
    spec : Spec
        How it was read.
    """

    spells: pd.DataFrame
    end: pd.Timestamp
    snapshot_months: int
    firm: str
    date: str
    rating: str
    excluded: pd.DataFrame
    n_rows: int
    notes: list[str]
    name: str | None
    spec: Spec


def read_history(files: Any, spec: SpecOrFile | None = None, **options: Any) -> RatingSpells:
    """Read a history of ratings in any layout, and follow each agency's ratings apart.

    Each of `options` is ``issues``, for FISD's bonds, or a key of the `spec`. Without an
    ``agency``, all are followed.
    """
    sides, facts = side_files(options)
    stated = Spec.stated(spec, **facts)
    firm, date, section = stated.roles.firm, stated.roles.date, stated.ratings
    rating, agency, scale = section.rating, section.agency, section.scale or None
    sources = Sources.open(files, stated.reading, **sides)
    table = columns.with_row_a_date(combine_tables(sources.files, firm, date))
    frame = table.frame
    issues = None if sources.issues is None else sources.issues.frame
    date = None if date is None else named_column(frame.columns, date, "the date")
    wide = columns.agency_columns(frame, scale) if rating is None and agency is None else {}

    parts, found = [], []
    rating_columns: list[str | None] = [*sorted(wide.values())] or [rating]
    for column in rating_columns:
        file = RatingsFile.open(
            frame, issues, rating=column, date=date,
            agency=agency, scale=scale, day_first=None,
        )  # fmt: skip
        issuers = file.issuers
        firm = columns.firm_column(issuers.frame, firm, [*wide.values(), file.column])
        numbers = number_issuers(Codes(issuers.frame), firm, issuers.same_firm)
        codes = issuer_codes(issuers.frame, firm, numbers)
        for each in _each_agency(file, numbers[issuers.rows], agency):
            parts.append(_spells(each, codes))
            found.append(each)

    excluded = skipped_rows(_without_unused(table, found))
    return RatingSpells(
        spells=pd.concat(parts, ignore_index=True),
        end=max(each.end for each in found),
        snapshot_months=min(each.snapshot_months for each in found),
        firm=str(firm),
        date=str(file.dates.name),
        rating=file.column,
        excluded=excluded,
        n_rows=len(frame) + len(skipped_rows(table)),
        notes=[*table.notes, *_notes(found)],
        name=table.name,
        spec=replace(stated, reading=sources.reading),
    )


def _each_agency(
    file: RatingsFile, firms: np.ndarray, agency: str | None
) -> Iterator[AgencyRatings]:
    raters = file.raters(firms)
    if agency is not None:
        own, name = raters.rows_of(agency, columns.RATINGS_FILE)
        yield file.ratings_of(name, own, firms)
    elif len(raters.present) <= 1:
        yield file.ratings_of(next(iter(raters.present), None), np.ones(len(firms), bool), firms)
    else:
        yield from _usable(file, raters.names, firms)


def _usable(file: RatingsFile, names: pd.Series, firms: np.ndarray) -> list[AgencyRatings]:
    """Follow every agency that has ratings to follow. If none has, refuse as for the last."""
    found = []
    for name in sorted(names.dropna().unique()):
        try:
            found.append(file.ratings_of(name, names.isin([name]).to_numpy(), firms))
        except InputError as error:
            refusal = error
    if not found:
        raise refusal
    return found


def _spells(ratings: AgencyRatings, codes: np.ndarray) -> pd.DataFrame:
    history = ratings.history
    at, notches = history.steps()
    within = days_of(at) <= ratings.end
    at, notches = at[within], notches[within]
    firms, dates = at // SPAN, pd.Series(days_of(at))
    has_next = np.r_[firms[1:], -1] == firms
    defaulted = (notches == history.default_notch) & (len(history.defaults) > 0)
    status = np.select(
        [notches == NONE, notches == UNREADABLE, defaulted],
        ["withdrawn", "unreadable", "default"],
        "rated",
    )
    spells = {
        "firm": codes[firms],
        "agency": ratings.agency,
        "date": dates,
        "rating": history.ratings(notches),
        "notch": notches.clip(NONE),
        "status": status,
        "until": dates.shift(-1).where(has_next, ratings.end),
    }
    return pd.DataFrame(spells).sort_values("firm", kind="stable", key=lambda s: s.astype(str))


def _notes(found: list[AgencyRatings]) -> list[str]:
    """Gather the notes, each once, after the summary of an agency that is followed alone."""
    summary = [found[0].summary] if len(found) == 1 else []
    return list(dict.fromkeys([*summary, *(note for each in found for note in each.notes)]))


def _without_unused(table: Table, found: list[AgencyRatings]) -> Table:
    """Record the rows that no agency's history uses, each with the reason of its own agency."""
    index = table.frame.index
    unused = ~np.any([each.reasons.used for each in found], axis=0)
    reasons = Exclusions(len(index))
    for each in found:
        for reason, rows in each.reasons.masks().items():
            reasons.add(rows & unused & (reason != "another agency"), reason)
    reasons.add(unused, "another agency")
    return Table(table.frame, skipped=reasons.added_to(table))
