"""A history of ratings that is read alone, with no figures: each firm's spells in each grade."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.data.combine import combine_tables
from creditrs.data.excluded import Exclusions
from creditrs.data.matching import issuer_codes
from creditrs.data.ratings.actions import (
    OTHER_AGENCY,
    AgencyRatings,
    follow,
    infer_kinds,
    infer_rhythm,
)
from creditrs.data.ratings.columns import agency_columns, infer_columns, infer_firm
from creditrs.data.ratings.file import RatingsFile
from creditrs.data.ratings.history import NONE, UNREADABLE
from creditrs.data.ratings.raters import agencies_in, check_agency, infer_raters, raters, rows_of
from creditrs.data.ratings.section import RATINGS_FILE, Ratings
from creditrs.data.sources import Sources, side_files
from creditrs.data.spec.record import Spec, SpecOrFile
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
    snapshot_months : int
        The months between snapshots, where every agency's ratings are such; otherwise 0.
    """

    spells: pd.DataFrame
    table: Table
    spec: Spec
    snapshot_months: int


def read_history(files: Any, spec: SpecOrFile | None = None, **options: Any) -> RatingSpells:
    """Read a history of ratings in any layout, and follow each agency's ratings apart.

    Each of `options` is FISD's `issues`, or a key of the spec, such as the one `agency` to follow.
    """
    sides, facts = side_files(options)
    spec = Spec.stated(spec, **facts)
    sources = Sources.open(files, spec.reading, None, **sides)
    firm, date = spec.roles.firm, spec.roles.date
    spec = replace(spec, reading=sources.reading).overruled(rating_firm=firm, rating_date=date)
    file = RatingsFile.open(combine_tables(sources.files, firm, date), sources.issues)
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

    shared = found[0][0]
    if len(sections) > 1:
        shared = replace(shared, agency=None, snapshot_months=spec.ratings.snapshot_months)
        if len({section.rating for section in sections}) > 1:
            shared = spec.ratings
    codes = issuer_codes(file.issuers.frame, str(sections[0].rating_firm), file.owners(sections[0]))
    return RatingSpells(
        pd.concat(
            [_spells(each, section.agency, codes) for section, each in found], ignore_index=True
        ),
        reasons.taken_from(
            replace(
                file.table,
                notes=list(dict.fromkeys(notes)),
                firm=sections[0].rating_firm,
                date=sections[0].rating_date,
            )
        ),
        replace(spec, ratings=shared),
        min(section.snapshot_months or 0 for section, _ in found),
    )


def _by_agency(file: RatingsFile, stated: Ratings) -> Iterator[Ratings]:
    """Infer a section for each agency to follow, be it named in the rows or in a header."""
    wide = {} if stated.rating or stated.agency else agency_columns(file.frame, stated)
    for column in sorted(wide.values()) or [stated.rating]:
        section = infer_columns(file.frame, replace(stated, rating=column))
        section = infer_firm(file.issuers.frame, section).answered()
        section, firms = infer_kinds(file, infer_raters(file.frame, section)), file.firms(section)
        names = raters(file.frame, section, firms)
        section = check_agency(names, section, RATINGS_FILE, None).answered()
        for agency in [section.agency] if section.agency else agencies_in(names) or [None]:
            own = rows_of(names, agency, firms)
            yield infer_rhythm(file, replace(section, agency=agency), own).answered()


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
