"""What the rows of `build_panel` remember of their join, for a study's report and its model.

All that keeps a study honest is in the rows' columns. This record lives in ``attrs``, which pandas
keeps through a filter and may drop in a merge; without it, a study only has less to tell.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from creditrs.data.label_dates import LABEL_DATE
from creditrs.data.market import SECTOR_TOTAL
from creditrs.data.spec.record import Spec
from creditrs.data.spec.steps import Prepared

_ATTRIBUTE = "join"


@dataclass(frozen=True)
class JoinRecord:
    """The steps of a join, its horizon, and its notes.

    `skipped` has the rows that were left out before the join, as in a `Table`, and `unrated` the
    reason for each row that got no rating.
    """

    spec: Spec
    horizon: int
    notes: list[str]
    skipped: dict[str, list[Any]]
    unrated: pd.Series = field(compare=False)

    def attach_to(self, rows: pd.DataFrame) -> None:
        """Put the record, and the notes for users to read, in the ``attrs`` of `rows`."""
        ratings = self.spec.ratings
        holder = _Holder(horizon=self.horizon, lag=ratings.lag, agency=ratings.agency)
        holder.record = self
        rows.attrs.update({"notes": self.notes, _ATTRIBUTE: holder})

    @staticmethod
    def of(rows: Any) -> "JoinRecord | None":
        """Return the record of a frame that came from `build_panel`, or None."""
        if not isinstance(rows, pd.DataFrame) or LABEL_DATE not in rows:
            return None
        return getattr(rows.attrs.get(_ATTRIBUTE), "record", None)

    def restored_to(self, loaded: Prepared) -> Prepared:
        """Add the join's notes, exclusions and settings to those of a table of its rows."""
        table, spec, past = loaded.table, loaded.spec, self.spec
        skipped = dict(self.skipped)
        unrated = self.unrated.groupby(self.unrated, sort=False).groups
        for reason, rows in (*unrated.items(), *table.skipped.items()):
            skipped[reason] = [*skipped.get(reason, []), *rows]
        table = replace(table, notes=[*self.notes, *table.notes], skipped=skipped)
        series = (*past.market.series, *spec.market.series)
        agency = spec.ratings.agency or past.ratings.agency
        spec = spec.overruled(agency=agency, lag=past.ratings.lag, series=series)
        if spec.market.market_value is None and SECTOR_TOTAL in table.frame:
            spec = spec.overruled(market_value=past.market.market_value, sector=past.market.sector)
        return loaded._replace(table=table, spec=spec)


class _Holder(dict[str, Any]):
    """The join's plain settings, which Parquet can store, with the record beside them."""

    record: JoinRecord

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # pandas copies ``attrs`` at nearly every step, and the record never changes.
        return self
