"""Whose rating each row holds: told from a column, the symbols, the header or the vendor."""

import numpy as np
import pandas as pd

from creditrs.credit.agencies import AGENCIES, DEFAULT_AGENCY, agency_column, agency_name
from creditrs.credit.marks import split_marks
from creditrs.credit.scales import own_scale
from creditrs.data.ratings.section import RATINGS_FILE, Ratings
from creditrs.errors import setting
from creditrs.patterns import Pattern
from creditrs.reading.codes import map_distinct

MOODYS, LETTERS = "Moody's", "S&P or Fitch"
# Symbols that only Moody's writes, and those that it never does. It once had a plain A and B.
_MOODYS_SYMBOL = Pattern(r"(\(P\))?((AA|A|B)[123]|(BAA|BA|CAA)[123]?|CA)(?![A-Z\d+])")
_LETTER_SYMBOL = Pattern(r"(BBB|BB|CCC|CC)(?![A-C])|(AA|A|B)[+-](?![123])")
_PLAIN_SYMBOL = Pattern(r"(AA|A|B|D|SD|RD)(?![A-Z\d])")
_MOODYS_CASE = Pattern(r"\bAaa?\b")


def infer_raters(frame: pd.DataFrame, section: Ratings) -> Ratings:
    """Find what tells whose the ratings are: a column, or their own header."""
    titled = agency_name(section.rating)
    source = section.agency_column or agency_column(frame, [section.rating])
    # A header such as "Rating on S&P's scale" gives way to a column of several agencies.
    if source and (
        titled not in AGENCIES or map_distinct(frame[source], agency_name).nunique() > 1
    ):
        return section.found("agency_column", source, "it names agencies")
    return (
        section.found("rated_by", titled, "the ratings' header") if titled in AGENCIES else section
    )


def raters(frame: pd.DataFrame, section: Ratings, firms: np.ndarray) -> pd.Series:
    """Name each row's agency, where anything tells. Spelling tells only `MOODYS` from `LETTERS`."""
    if section.agency_column is not None:
        names = map_distinct(frame[section.agency_column], agency_name)
        return names if section.rated_by is None else names.fillna(agency_name(section.rated_by))
    symbols = frame[section.rating]
    if section.rated_by is None and own_scale(symbols, section.grades) is None:
        for by_symbols in (_by_prefix, _by_spelling):
            if (names := by_symbols(symbols, firms)) is not None:
                return names
    return _everywhere(section.rated_by and agency_name(section.rated_by), frame.index)


def agencies_in(names: pd.Series) -> list[str]:
    """List the agencies that occur, in alphabetical order."""
    return sorted(names.dropna().unique())


def check_agency(names: pd.Series, section: Ratings, of: str, remembered: str | None) -> Ratings:
    """Ask about an agency that has no rows in the table.

    A table that names none is taken to hold the ratings of the agency `remembered` by a model.
    """
    agency, present = section.agency, agencies_in(names)
    if agency is None or _spelled(agency, present) in present:
        return section
    if present:
        return section.asking(
            "agency", f"There are no ratings by {agency} in {of}. {_advice(present)}"
        )
    if agency_name(agency) == agency_name(remembered):
        return section
    return section.asking(
        "agency",
        f"Nothing in {of} says whose its ratings are, so those of {agency} cannot be chosen. "
        "Leave out `agency`, or add a column that names each row's agency.",
    )


def infer_agency(names: pd.Series, section: Ratings) -> Ratings:
    """Choose the one agency to follow, where the user chose none."""
    present = agencies_in(names)
    if section.agency is not None or not present or LETTERS in present:
        return section
    if len(present) == 1:
        return section.found("agency", present[0], "the file has no other")
    if DEFAULT_AGENCY in present:
        return section.found("agency", DEFAULT_AGENCY, f"the default among {', '.join(present)}")
    return section.asking(
        "agency", f"There are several agencies in {RATINGS_FILE}. {_advice(present)}"
    )


def rows_of(names: pd.Series, agency: str | None, firms: np.ndarray) -> np.ndarray:
    """Mark an agency's rows. Where the table has no second one, that is all of them."""
    present = agencies_in(names)
    if len(present) <= 1:
        return np.ones(len(names), dtype=bool)
    own = names.isin([_spelled(agency or LETTERS, present)]).to_numpy()
    # With no agency chosen, the file may hold one rating a firm, from whichever covers it.
    return own if agency else own | ~np.isin(firms, firms[own])


def _spelled(agency: str, present: list[str]) -> str:
    """Spell an agency as `raters` does."""
    name = agency if agency in present else agency_name(agency)
    return LETTERS if LETTERS in present and name in ("S&P", "Fitch") else name


def _advice(present: list[str]) -> str:
    present = [DEFAULT_AGENCY if name == LETTERS else name for name in present]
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
