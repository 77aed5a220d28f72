"""A ratings file, with its vendor's habits undone: one row an action, under plain headers."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.layouts.layout import needed
from creditrs.data.layouts.rule_17g7 import with_plain_headers
from creditrs.data.links import Codes
from creditrs.data.matching import number_issuers
from creditrs.data.panel import take
from creditrs.data.ratings.section import RATINGS_FILE, Ratings
from creditrs.data.ratings.side_by_side import with_column_of_firms
from creditrs.data.wide import split_period, to_long, yearly_stems
from creditrs.errors import InputError
from creditrs.reading.cells import dated_columns
from creditrs.reading.codes import level_positions
from creditrs.reading.header_row import is_period
from creditrs.reading.headers import first_of
from creditrs.reading.table import Table

_ISSUES_FILE = "the issues file"
_LEVEL = ("security_level", "seniority")


@dataclass(frozen=True)
class RatingsFile:
    """The actions of a ratings file, and the table that holds their firms' codes.

    Attributes
    ----------
    table : Table
        The actions.
    issuers : Codes
        The same table, or the bonds of FISD's issues file.
    bonds : ndarray or None
        Each action's row among those bonds, or -1.
    """

    table: Table
    issuers: Codes
    bonds: np.ndarray | None = None
    _owners: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def open(cls, ratings: Table, issues: Table | None = None) -> Self:
        """Tidy a file. FISD's ratings of bonds get each bond's maturity and level from `issues`."""
        if ratings.frame.empty:
            raise InputError("The ratings have no rows. Check the filter that made the table.")
        table = _with_row_a_date(with_column_of_firms(ratings))
        frame = with_plain_headers(table.frame).copy(deep=False)
        if issues is None and first_of(frame.columns, ["issue_id"]) is None:
            return cls(replace(table, frame=frame), Codes(frame))
        if issues is None and first_of(frame.columns, _LEVEL) is None:
            raise InputError(
                "The ratings are those of bonds. Pass the issues file, which gives each bond's "
                "issuer, maturity and security level, with `issues`."
            )
        listed = frame if issues is None else issues.frame
        bond = needed(listed, ["issue_id"], "bond", _ISSUES_FILE)
        listed = listed[~listed[bond].duplicated()]
        rated = frame[needed(frame, ["issue_id"], "bond", RATINGS_FILE)]
        bonds = level_positions(rated, listed[bond].tolist()).clip(-1)
        level = needed(listed, _LEVEL, "security level", _ISSUES_FILE)
        maturity = needed(listed, ["maturity", "maturity_date"], "maturity", _ISSUES_FILE)
        frame = frame.drop(columns=[level, maturity], errors="ignore").assign(
            security_level=listed[level].fillna("none").array.take(bonds, allow_fill=True),
            maturity=listed[maturity].array.take(bonds, allow_fill=True),
        )
        return cls(replace(table, frame=frame), Codes(listed), bonds)

    @property
    def frame(self) -> pd.DataFrame:
        """The actions."""
        return self.table.frame

    def symbols(self, section: Ratings) -> pd.Series:
        """Return the ratings as written. They are kept as a categorical, which is quick to read."""
        if pd.api.types.is_string_dtype(self.frame[section.rating].dtype):
            self.frame[section.rating] = self.frame[section.rating].astype("category")
        return self.frame[section.rating]

    def owners(self, section: Ratings) -> np.ndarray:
        """Number the firms of `issuers`. Bonds of one ``issuer_id`` are one firm's."""
        if (column := str(section.rating_firm)) not in self._owners:
            ids = None if self.bonds is None else first_of(self.issuers.frame, ["issuer_id"])
            self._owners[column] = number_issuers(self.issuers, column, ids)
        return self._owners[column]

    def firms(self, section: Ratings) -> np.ndarray:
        """Give each action the number of its firm, or -1."""
        owners = self.owners(section)
        return owners if self.bonds is None else take(owners, self.bonds)


def _with_row_a_date(table: Table) -> Table:
    """Reshape a history that has one column of ratings a year, as in "Rating 2021" or "2021"."""
    frame = table.frame.rename(
        columns=lambda name: f"rating {name}" if is_period(str(name)) else name
    )
    # Left to itself `to_long` would number the firms, and those numbers would match other codes.
    undated = [name for name in frame.columns if split_period(name) is None]
    if not yearly_stems(frame.columns) or dated_columns(frame) or not undated:
        return table
    return to_long(replace(table, frame=frame), vendors.firm_column(undated) or undated[0])[0]
