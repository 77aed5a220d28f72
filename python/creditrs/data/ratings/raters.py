"""Whose rating each row holds: told from a column, the symbols, the header or the vendor."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.credit.agencies import (
    AGENCIES,
    DEFAULT_AGENCY,
    agency_column,
    agency_name,
    row_agencies,
)
from creditrs.credit.marks import split_marks
from creditrs.credit.scales import own_scale
from creditrs.errors import InputError, setting
from creditrs.reading.codes import map_distinct

MOODYS, LETTERS = "Moody's", "S&P or Fitch"
# Symbols that only Moody's writes, and those that it never does. It once had a plain A and B.
_MOODYS_SYMBOL = re.compile(r"(\(P\))?((AA|A|B)[123]|(BAA|BA|CAA)[123]?|CA)(?![A-Z\d+])")
_LETTER_SYMBOL = re.compile(r"(BBB|BB|CCC|CC)(?![A-C])|(AA|A|B)[+-](?![123])")
_PLAIN_SYMBOL = re.compile(r"(AA|A|B|D|SD|RD)(?![A-Z\d])")
_MOODYS_CASE = re.compile(r"\bAaa?\b")


@dataclass(frozen=True)
class Raters:
    """The agency of each row of a table.

    Attributes
    ----------
    names : pandas.Series
        Each row's agency, missing where nothing tells.
    guessed : bool
        Whether only the spelling of the symbols tells, so that `names` has `MOODYS` and `LETTERS`.
    """

    names: pd.Series
    guessed: bool = False

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        column: Any,
        firms: np.ndarray,
        scale: Sequence[Any] | None,
        *,
        source: Any = "auto",
        implied: str | None = None,
    ) -> Self:
        """Find the agencies of the ratings in `column`.

        `source` is the column that names them, if it is known. `implied` is the vendor's agency.
        """
        titled = agency_name(column)
        implied = titled if titled in AGENCIES else implied
        source = agency_column(frame, [column]) if source == "auto" else source
        names = None if source is None else row_agencies(frame, source)
        # A header such as "Rating on S&P's scale" gives way to a column of several agencies.
        if names is not None and (titled not in AGENCIES or names.nunique() > 1):
            return cls(names)
        symbols = frame[column]
        if titled not in AGENCIES and own_scale(symbols, scale) is None:
            if (prefixes := _by_prefix(symbols, firms)) is not None:
                return cls(prefixes)
            if (spelled := _by_spelling(symbols, firms)) is not None:
                return cls(spelled, guessed=True)
        return cls(_everywhere(implied, frame.index))

    @property
    def present(self) -> list[str]:
        """The agencies that occur, in alphabetical order."""
        return sorted(self.names.dropna().unique())

    def rows_of(self, agency: str, of: str, insist: bool = True) -> tuple[np.ndarray, str | None]:
        """Mark the rows of the agency that the user asked for, and spell its name.

        If the table does not say whose its ratings are, all rows count, unless we `insist`.
        """
        wanted, present = agency_name(agency), self.present
        if not present and not insist:
            return np.ones(len(self.names), dtype=bool), None
        if not present:
            raise InputError(
                f"Nothing in {of} says whose its ratings are, so those of {agency} cannot be "
                "chosen. Leave out `agency`, or add a column that names each row's agency."
            )
        name = LETTERS if self.guessed and wanted in ("S&P", "Fitch") else wanted
        if name not in present:
            raise InputError(f"There are no ratings by {agency} in {of}. {self._advice()}")
        return self._rows(name), wanted

    def usual_rows(self, firms: np.ndarray, of: str) -> tuple[np.ndarray, str | None]:
        """Mark the rows of the one agency to follow where the user chose none, and name it."""
        present = self.present
        if len(present) <= 1:
            return np.ones(len(self.names), dtype=bool), next(iter(present), None)
        if self.guessed:
            # The file may hold one rating a firm, from whichever agency covers it.
            letters = self._rows(LETTERS)
            return letters | ~np.isin(firms, firms[letters]), None
        if DEFAULT_AGENCY not in present:
            raise InputError(f"There are several agencies in {of}. {self._advice()}")
        return self._rows(DEFAULT_AGENCY), DEFAULT_AGENCY

    def _rows(self, name: str) -> np.ndarray:
        """Mark an agency's rows. Where it is the only one, those that name none are its too."""
        return (self.names.isin([name]) | (self.present == [name])).to_numpy()

    def _advice(self) -> str:
        present = [DEFAULT_AGENCY if name == LETTERS else name for name in self.present]
        return f"Choose among {', '.join(present)}, as in {setting('agency', present[0])}."


def _everywhere(name: str | None, index: pd.Index) -> pd.Series:
    names = pd.Categorical.from_codes(np.full(len(index), -1 if name is None else 0), [name or ""])
    return pd.Series(names, index)


def _by_prefix(symbols: pd.Series, firms: np.ndarray) -> pd.Series | None:
    """Read the agencies that stand before the symbols. A bare NR is that of the firm's only one."""
    names = map_distinct(symbols, lambda value: split_marks(value).agency)
    if names.isna().all():
        return None
    by_firm = names.groupby(firms)
    return names.mask(
        names.isna() & (by_firm.transform("nunique") == 1), by_firm.transform("first")
    )


def _style(value: object) -> str:
    symbol = split_marks(value).symbol
    if _MOODYS_SYMBOL.match(symbol) or _MOODYS_CASE.search(str(value)):
        return "moodys"
    if _LETTER_SYMBOL.match(symbol):
        return "letters"
    return "plain" if _PLAIN_SYMBOL.match(symbol) else "withdrawn" if symbol == "WR" else "either"


def _by_spelling(symbols: pd.Series, firms: np.ndarray) -> pd.Series | None:
    """Tell Moody's rows from the others' by their symbols, if any row is plainly Moody's."""
    positions, distinct = pd.factorize(symbols)
    styles = np.array([*map(_style, distinct.tolist()), "either"])
    if "moodys" not in styles:
        return None
    if "letters" not in styles:
        return _everywhere(MOODYS, symbols.index)
    moodys = (styles == "moodys")[positions]
    letters = np.isin(styles, ["letters", "plain"])[positions]
    # A symbol such as NR or C goes with the firm's other ratings. Where it has both kinds, only
    # WR is Moody's.
    has_moodys, has_letters = np.isin(firms, firms[moodys]), np.isin(firms, firms[letters])
    moodys |= ~letters & has_moodys & (~has_letters | (styles == "withdrawn")[positions])
    return pd.Series(
        pd.Categorical.from_codes(moodys.astype(int), [LETTERS, MOODYS]), symbols.index
    )
