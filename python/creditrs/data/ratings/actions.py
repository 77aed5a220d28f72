"""A ratings file, in any layout, to the history of each agency's ratings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.credit.scales import parse_ratings, read_ratings
from creditrs.data.excluded import Exclusions
from creditrs.data.layouts import LAYOUTS
from creditrs.data.layouts.layout import ActionFacts, Issuers
from creditrs.data.moments import pair_numbers
from creditrs.data.ratings import columns
from creditrs.data.ratings.columns import RATINGS_FILE
from creditrs.data.ratings.coverage import Rhythm, end_of_ratings, mistyped_dates
from creditrs.data.ratings.history import History
from creditrs.data.ratings.kinds import Trait, has, pass_over_other_kinds
from creditrs.data.ratings.raters import Raters
from creditrs.data.ratings.withdrawals import outlooks_alone, withdrawals
from creditrs.errors import InputError, setting
from creditrs.reading.dates import parse_dates

_FREQUENCY_NAMES = {1: "monthly", 3: "quarterly", 6: "half-yearly", 12: "yearly"}


@dataclass(frozen=True)
class AgencyRatings:
    """One agency's ratings, the last day that they speak for, and how they were read.

    `snapshot_months` is the step between snapshots, and 0 for a history of actions. `summary`
    counts the rows that were used and not, and holds only if no other agency is followed.
    """

    agency: str | None
    history: History
    end: pd.Timestamp
    reasons: Exclusions
    summary: str
    notes: list[str]
    snapshot_months: int


@dataclass(frozen=True)
class RatingsFile:
    """A ratings file whose layout, rating and date are known.

    Its firms are numbered apart, from `issuers`, since that depends on what it is joined to.
    """

    facts: ActionFacts
    column: str
    dates: pd.Series
    scale: Sequence[Any] | None

    @classmethod
    def open(
        cls,
        frame: pd.DataFrame,
        issues: pd.DataFrame | None,
        *,
        rating: str | None,
        date: str | None = None,
        date_like: str | None = None,
        agency: str | None,
        scale: Sequence[Any] | None,
        day_first: bool | None,
    ) -> Self:
        """Recognise the layout and the columns.

        `rating` and `date` name columns that the user chose. `date_like` is what the table that
        the ratings are joined to calls its date.
        """
        if frame.empty:
            raise InputError("The ratings have no rows. Check the filter that made the table.")
        readers = (layout.read_actions for layout in LAYOUTS if layout.read_actions)
        facts = next(filter(None, (read(frame, issues, day_first) for read in readers)))
        column = columns.rating_column(facts.frame, rating, agency, scale)
        date = date or columns.date_column(facts.frame, column, date_like, day_first)
        return cls(facts, column, parse_dates(facts.frame[date], day_first), scale)

    @property
    def issuers(self) -> Issuers:
        """The table that holds the firms' codes, and each action's row in it."""
        if self.facts.issuers is not None:
            return self.facts.issuers
        codes = self.facts.frame.drop(columns=[self.column, self.dates.name])
        return Issuers(codes, np.arange(len(codes)))

    def raters(self, firms: np.ndarray) -> Raters:
        """Find whose each rating is. `firms` numbers each action's firm."""
        return Raters.of(
            self.facts.frame, self.column, firms, self.scale, implied=self.facts.agency
        )

    def ratings_of(self, agency: str | None, own: np.ndarray, firms: np.ndarray) -> AgencyRatings:
        """Follow the firms through the rows of one agency, which `own` marks."""
        facts, dates = self.facts, self.dates
        if facts.issuers is None:
            _refuse_codes_written_once(firms)
        mistyped = mistyped_dates(dates)
        reasons = Exclusions(len(dates))
        reasons.add(~own, "another agency")
        reasons.add(dates.isna(), "no valid date")
        reasons.add(mistyped, "a date far from all the others")
        for reason, rows in facts.passed_over.items():
            reasons.add(rows, reason)
        reasons.add(firms < 0, "no firm")
        reasons.add(self._others_actions(), "another agency")
        withdrawn = withdrawals(facts.frame.drop(columns=self.column), firms, figures=False)
        withdrawn |= facts.withdrawn is not None and facts.withdrawn
        reasons.add(outlooks_alone(facts.frame, self.column) & ~withdrawn, "only an outlook")
        traits = pass_over_other_kinds(
            facts.frame, self.column, firms, dates, reasons, self.scale, figures=False
        )
        used = reasons.used
        if not used.any():
            raise InputError(f"No row of {RATINGS_FILE} can be used: {reasons.tally()}.")

        parsed = self._parsed(used, withdrawn)
        units, family = facts.units, has(traits, Trait.FAMILY)
        if family.any():
            units = family if units is None else pair_numbers(units, family)
        rhythm = Rhythm.of(firms[used], dates[used], parsed["rating"].cat.codes.to_numpy())
        snapshots = facts.expiry is None and rhythm.is_snapshots
        history = History.of(
            firms[used],
            dates[used],
            parsed,
            units=None if units is None else units[used],
            expiry=rhythm.expiry(firms[used], dates[used]) if snapshots else self._expiry(used),
            times=None if facts.times is None else facts.times[used],
        )
        end = end_of_ratings(dates[used], dates[~mistyped].max())
        summary, notes = self._summary(agency, reasons, end), self._unreadable(parsed)
        if snapshots:
            notes.insert(
                0,
                f"The ratings are {_FREQUENCY_NAMES[rhythm.months]} snapshots: each holds until "
                "the next is due, and a firm that drops out is unrated.",
            )
        return AgencyRatings(
            agency, history, end, reasons, summary, notes, rhythm.months if snapshots else 0
        )

    def _others_actions(self) -> np.ndarray:
        """Mark the rows of a table with a column an agency on which only the others acted."""
        frame = self.facts.frame
        names = list(columns.agency_columns(frame, self.scale).values())
        if self.column not in names:
            return np.zeros(len(frame), dtype=bool)
        return (frame[self.column].isna() & frame[names].notna().any(axis=1)).to_numpy()

    def _parsed(self, used: np.ndarray, withdrawn: np.ndarray) -> pd.DataFrame:
        """Read the symbols, and overrule those of actions that are withdrawals or defaults."""
        facts = self.facts
        symbols = facts.frame[self.column][used]
        if self.scale is not None:
            _require_default_on_scale(symbols, self.scale)
        parsed = read_ratings(symbols, self.scale)
        defaulted = (parsed["status"] == "default").to_numpy()
        if facts.defaulted is not None:
            defaulted = defaulted | facts.defaulted[used]
        # A default that is withdrawn at once remains an event, with no rating after it.
        status = parsed["status"].mask(withdrawn[used], "withdrawn").mask(defaulted, "default")
        return pd.DataFrame({"rating": parsed["rating"].mask(withdrawn[used]), "status": status})

    def _expiry(self, used: np.ndarray) -> pd.Series | None:
        return None if self.facts.expiry is None else self.facts.expiry[used]

    def _summary(self, agency: str | None, reasons: Exclusions, end: pd.Timestamp) -> str:
        what = "firms" if self.facts.issuers is None else "senior unsecured bonds"
        whose = f" by {agency}" if agency else ""
        unused = "" if reasons.used.all() else f" Not used: {reasons.tally()}."
        return (
            f"Ratings come from {reasons.used.sum():,} rows of {RATINGS_FILE}, those of "
            f"{what}{whose}, and end on {end:%Y-%m-%d}.{unused}"
        )

    def _unreadable(self, parsed: pd.DataFrame) -> list[str]:
        rows = parsed.index[parsed["status"] == "unreadable"]
        if rows.empty:
            return []
        example = self.facts.frame[self.column][rows[0]]
        return [
            f"Unreadable in {RATINGS_FILE}: {len(rows):,}, such as {example!r} in row {rows[0]}. "
            "No label is given while one of them is in force."
        ]


def _refuse_codes_written_once(firms: np.ndarray) -> None:
    """Refuse an export that names a firm on its first row only, which would hold for ever."""
    coded = firms[firms >= 0]
    if firms[0] >= 0 and 2 * len(coded) <= len(firms) and len(np.unique(coded)) == len(coded):
        raise InputError(
            f"Most rows of {RATINGS_FILE} name no firm, and no firm is named twice. If each is "
            "named on its first row only, fill that column down; otherwise delete those rows."
        )


def _require_default_on_scale(symbols: pd.Series, scale: Sequence[Any]) -> None:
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
