"""The section of a spec that says how ratings are read, and joined to figures."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from creditrs.credit.scales import own_scale
from creditrs.section import Section, fact

RATINGS_FILE = "the ratings file"


@dataclass(frozen=True)
class Ratings(Section):
    """What the columns of a ratings file hold, or those about the ratings beside the figures."""

    rating: str | None = fact("The column of long-term ratings.")
    scale: tuple[Any, ...] = fact("An internal scale's grades, best first.", (), lasting=True)
    agency: str | None = fact("Whose ratings count.", lasting=True)
    lag: int | None = fact("The months from a row's date until it was public.", lasting=True)
    rating_firm: str | None = fact("The column that tells the ratings file's firms apart.")
    rating_date: str | None = fact("The column of the days on which the ratings were given.")
    rating_time: str | None = fact("The column that orders the actions of one day.")
    rating_until: str | None = fact("The column of each rating's last day, or its bond's maturity.")
    instrument: tuple[str, ...] = fact("The columns that together tell a firm's bonds apart.", ())
    agency_column: str | None = fact("The column that names each row's agency.")
    rated_by: str | None = fact("The agency of all the ratings, where no row names its own.")
    snapshot_months: int | None = fact(
        "The months after which a row lapses. With 0, it holds until the firm's next."
    )
    matched_on: dict[str, str] = fact(
        "The columns of the figures and of the ratings that hold the same code, best first.", {}
    )
    meanings: dict[str, dict[str, str]] = fact(
        "What a column's values say of their rows' ratings, in these words: long, short, issuer, "
        "family, debt, senior, junior, indirect, local, foreign, national, other, "
        "default_risk, unknown, withdrawn, defaulted, outlook.",
        {},
    )

    def __post_init__(self) -> None:
        if self.scale:
            own_scale(pd.Series(dtype=object), self.scale)

    @property
    def grades(self) -> list[Any] | None:
        """The internal scale, or None for that of the agencies."""
        return list(self.scale) or None

    @property
    def columns(self) -> list[str]:
        """The columns of the actions that the facts name."""
        single = self.rating, self.rating_date, self.rating_time, self.rating_until
        return [*filter(None, [*single, self.agency_column]), *self.instrument, *self.meanings]

    def under(self, stated: Self, headers: Iterable[str]) -> Self:
        """Put a saved model's facts under those `stated` for new files that have these headers.

        Another layout, agency or column of ratings must be inferred anew.
        """
        headers, kept = set(headers), self
        named = {*self.columns, *self.matched_on, *self.matched_on.values(), self.rating_firm}
        is_same = stated.agency in (None, self.agency) and stated.rating in (None, self.rating)
        if not (is_same and named - {None} <= headers):
            was_named = self.rating in headers and "rating" not in self.evidence
            kept = replace(self.for_another_layout(), rating=self.rating if was_named else None)
        return kept.overruled(stated.facts())
