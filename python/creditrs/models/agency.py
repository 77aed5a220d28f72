"""Whose scale a rating model gives, where its training ratings came from several agencies."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from creditrs.credit.agencies import DEFAULT_AGENCY, agency_name, names_agencies
from creditrs.errors import InputError
from creditrs.models.features.schema import Schema
from creditrs.models.profile import Profile
from creditrs.reading.codes import map_distinct
from creditrs.reading.headers import match_columns


@dataclass(frozen=True)
class AgencyInput:
    """The input that names the agency, and its levels from the commonest in training down."""

    column: Any
    levels: list[str]

    @classmethod
    def find(cls, schema: Schema, profile: Profile) -> Self | None:
        """Look for such an input among a model's own."""
        for name, known in zip(schema.names, schema.levels, strict=True):
            if known is None:
                continue
            shares = dict(zip(profile.levels[name], profile.level_shares[name], strict=False))
            levels = sorted(known, key=lambda level: -shares.get(level, 0))
            if names_agencies(name, *levels):
                return cls(name, levels)
        return None

    def usual(self, agency: str | None = None) -> str:
        """Return the level of `agency`. The default is S&P, or failing that the commonest."""
        level = self._level_of(agency or DEFAULT_AGENCY)
        if level is None and agency is not None:
            raise InputError(
                f"The model has no ratings of {agency}. Pass `agency` as one of "
                f"{', '.join(self.levels)}."
            )
        return level or self.levels[0]

    def filled(self, frame: pd.DataFrame, agency: str | None = None) -> pd.DataFrame:
        """Spell each row's agency as in training, and give a row without one the `usual` one."""
        column = match_columns(frame.columns, [self.column]).get(self.column, self.column)
        given = frame[column] if column in frame else pd.Series(None, frame.index, object)
        spelled = map_distinct(given, self._spelled).astype(object)
        filled = frame.copy(deep=False)
        filled[column] = spelled.where(spelled.notna(), self.usual(agency))
        return filled

    def _spelled(self, text: object) -> object:
        if text in self.levels:
            return text
        return (self._level_of(text) or text) if str(text).strip() else None

    def _level_of(self, text: object) -> str | None:
        name = agency_name(text)
        return next((level for level in self.levels if agency_name(level) == name), None)
