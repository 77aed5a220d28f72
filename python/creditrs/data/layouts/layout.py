"""What a vendor's layout may say about its files."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from creditrs.data.excluded import Exclusions
from creditrs.errors import InputError, setting
from creditrs.patterns import Pattern
from creditrs.reading.headers import first_of

# What flows may cover: the time since the firm's last statement, or a fixed span.
PERIOD, YEAR, QUARTER, TO_DATE = "period", "year", "quarter", "year to date"
INCOME, CASH_FLOW = "income", "cash_flow"


@dataclass(frozen=True)
class Layout:
    """One vendor's names and habits. Headers match whatever their case, spaces and punctuation.

    Attributes
    ----------
    name : str
        The vendor, as a spec names it. Only a layout of statements needs one.
    firm_codes : tuple of tuple of str
        For each kind of firm code, its headers. The more reliable kinds come first.
    public_dates, period_ends : tuple of str
        Headers of the day on which figures became public, and of the last day that they cover.
    ratings, action_dates : tuple of str
        Headers of the long-term rating and of its date, in a ratings file.
    sectors : tuple of str
        Headers of the sector.
    lines : dict
        For a line of `credit.items`, the vendor's headers, with ``|`` between them and the most
        preferred first. Headers that plain names cover need not be listed.
    signature : tuple of str
        Headers that show a table of statements to be this vendor's. Its `lines` then overrule
        plain names. In other tables they count only where a header has no plain meaning.
    code : Pattern, optional
        Finds a line's code within a longer header. In a layout of codes, nearly every number is an
        amount and some have a plain name by chance, so plain names only supply missing items.
    unit, currency : optional
        What one unit of the vendor's amounts is worth, and in what, if that is always the same.
    flows : dict
        What flows cover, by statement or by header, where the vendor has a rule.
    sheet : str, optional
        The sheet of the vendor's workbooks that holds the figures. The others are views of it.
    year_ends : int, optional
        The month in which every fiscal year ends.
    blank_is_nil : dict
        The lines that a firm leaves blank when it has none, each with a formula that has a value
        where the rest of the statement is given.
    corrections : dict
        The lines that the vendor often gets wrong, each with a formula for a better figure.
    mark_repeats : callable, optional
        Given a table of figures, it adds the rows that are no observations of their own to the
        `Exclusions`.
    """

    name: str = ""
    firm_codes: tuple[tuple[str, ...], ...] = ()
    public_dates: tuple[str, ...] = ()
    period_ends: tuple[str, ...] = ()
    ratings: tuple[str, ...] = ()
    action_dates: tuple[str, ...] = ()
    sectors: tuple[str, ...] = ()
    lines: Mapping[str, str] = field(default_factory=dict)
    signature: tuple[str, ...] = ()
    code: Pattern | None = None
    unit: float | None = None
    currency: str | None = None
    flows: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    year_ends: int | None = None
    blank_is_nil: Mapping[str, str] = field(default_factory=dict)
    corrections: Mapping[str, str] = field(default_factory=dict)
    mark_repeats: Callable[[pd.DataFrame, Exclusions], None] | None = None


def needed(frame: pd.DataFrame, usual: Iterable[str], role: str, of: str) -> str:
    """Return the column with one of the usual names, or ask the user to rename one."""
    usual = list(usual)
    found = first_of(frame.columns, usual)
    if found is None:
        raise InputError(
            f"No column of {of} is recognised as the {role}. Say which of "
            f"{', '.join(map(repr, frame.columns[:15]))} it is with "
            f"{setting('rename', {'NAME': usual[0]})}."
        )
    return found
