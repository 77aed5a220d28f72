"""The section of a spec on ratings, and on their join to the figures."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from creditrs.credit.scales import own_scale
from creditrs.section import Section, fact


@dataclass(frozen=True)
class Ratings(Section):
    """Which ratings count, and from when."""

    rating: str | None = fact("The column of ratings: in the ratings file, if there is one.")
    agency: str | None = fact("Whose ratings count.", lasting=True)
    lag: int | None = fact("The months from a row's date to its publication.", lasting=True)
    scale: tuple[Any, ...] = fact("The grades of an internal scale, best first.", (), lasting=True)

    def __post_init__(self) -> None:
        if self.scale:
            object.__setattr__(self, "scale", (*own_scale(pd.Series(dtype=object), self.scale),))
