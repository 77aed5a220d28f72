"""A history of ratings that is read alone, with no figures: each firm's spells in each grade."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data.excluded import Exclusions
from creditrs.data.matching import issuer_codes
from creditrs.data.ratings.actions import (
    OTHER_AGENCY,
    AgencyRatings,
    follow,
    infer_rhythm,
    infer_rows,
)
from creditrs.data.ratings.columns import agency_columns, infer_columns, infer_firm
from creditrs.data.ratings.file import RatingsFile
from creditrs.data.ratings.history import NONE, UNREADABLE
from creditrs.data.ratings.raters import agencies_in
from creditrs.data.ratings.section import Ratings
from creditrs.data.ratings.undated import with_made_dates
from creditrs.data.sources import Sources, side_files
from creditrs.data.spec.record import Spec, SpecOrFile
from creditrs.data.stacking import stack_tables
from creditrs.data.wide import PERIOD_END
from creditrs.errors import InputError
from creditrs.reading.dates import DTYPE
from creditrs.reading.table import Table


@dataclass(frozen=True)
class RatingSpells:
    """What `read_history` found.

    Attributes
    ----------
    spells : pandas.DataFrame
        One row each time that an agency's rating of a firm starts, moves or ends, sorted by
        agency, firm and date. ``firm`` is a code, and ``agency`` is missing if the file does not
        say. ``rating`` is an ordered categorical, best first. ``status`` is ``"rated"``,
        ``"default"``, ``"unreadable"``, or ``"withdrawn"``, which includes a snapshot that lapsed.
        The row holds from ``date`` to ``until``: the firm's next row, or the end of the agency's
        ratings.
    table : Table
        The file's rows that were used, with the record of the others and the notes.
    spec : Spec
        How the file was read.
    is_dated : bool
        Whether the dates are the file's own, and not made up for its numbered periods.
    """

    spells: pd.DataFrame
    table: Table
    spec: Spec
    is_dated: bool


def read_history(files: Any, spec: SpecOrFile | None = None, **options: Any) -> RatingSpells:
    """Read a history of ratings in any layout, and follow each agency's ratings apart.

    Each of `options` is FISD's `issues`, or a key of the spec, such as the one `agency` to follow.
    """
    sides, facts = side_files(options)
    spec = Spec.stated(spec, **facts)
    sources = Sources.open(files, spec.reading, None, **sides)
    firm, date = spec.roles.firm, spec.roles.date
    spec = replace(spec, reading=sources.reading).overruled(rating_firm=firm, rating_date=date)
    table = as_read = stack_tables(sources.files)
    if spec.ratings.rating_date in (None, PERIOD_END):
        table, section = with_made_dates(as_read, spec.ratings, spec.roles.horizon or 12)
        spec = replace(spec, ratings=section)
    file, is_dated = RatingsFile.open(table, sources.issues), table is as_read
    sections = list(_by_agency(file, spec.ratings))

    found, notes, reasons = [], list(file.table.notes), Exclusions(len(file.frame))
    for section in sections:
        try:
            found.append((section, follow(file, section)))
        except InputError as error:
            # One agency's odd symbols must not cost the others their study, nor go unremarked.
            if section is sections[-1] and not found:
                raise
            notes.append(f"The ratings by {section.agency} are left out. {error}")
    unused = ~np.any([each.reasons.used for _, each in found], axis=0)
    for _, each in found:
        notes += [each.summary] * (len(sections) == 1) + each.notes
        for reason, rows in each.reasons.masks().items():
            reasons.add(rows & unused & (reason != OTHER_AGENCY), reason)
    reasons.add(unused, OTHER_AGENCY)

    first = sections[0]
    codes = issuer_codes(file.issuers.frame, str(first.rating_firm), file.owners(first))
    spells = pd.concat([_spells(each, s.agency, codes) for s, each in found], ignore_index=True)
    notes = list(dict.fromkeys(notes))
    table = replace(file.table, notes=notes, firm=first.rating_firm, date=first.rating_date)
    # The spec holds what is true of every agency.
    shared = {
        k: fact for k, fact in first.facts().items() if all(vars(s)[k] == fact for s in sections)
    }
    spec = replace(spec, ratings=Ratings(**shared, evidence=first.evidence))
    return RatingSpells(spells, reasons.taken_from(table), spec, is_dated)


def _by_agency(file: RatingsFile, stated: Ratings) -> Iterator[Ratings]:
    """Infer a section for each agency to follow, be it named in the rows or in a header."""
    wide = {} if stated.rating or stated.agency else agency_columns(file.frame, stated)
    columns: list[str | None] = [*sorted(wide.values())]
    for column in columns or [stated.rating]:
        section = infer_columns(file.frame, replace(stated, rating=column))
        section, names = infer_rows(file, infer_firm(file.issuers.frame, section).answered())
        present: list[str | None] = [] if section.agency else [*agencies_in(names)]
        for agency in present or [section.agency]:
            yield infer_rhythm(file, replace(section, agency=agency), names).answered()


def _spells(ratings: AgencyRatings, agency: str | None, codes: np.ndarray) -> pd.DataFrame:
    history = ratings.history
    firms, dates, notches = history.steps()
    status = np.select(
        [notches == NONE, notches == UNREADABLE, history.is_default(notches)],
        ["withdrawn", "unreadable", "default"],
        "rated",
    )
    spells = pd.DataFrame(
        {
            "firm": codes[firms],
            "agency": agency,
            "date": dates.astype(DTYPE),
            "rating": history.ratings(notches),
            "status": status,
        }
    )
    spells["until"] = (
        spells["date"].groupby(firms).shift(-1).fillna(ratings.end).clip(upper=ratings.end)
    )
    spells = spells[spells["date"] <= ratings.end]
    return spells.sort_values("firm", kind="stable", key=lambda codes: codes.astype(str))
