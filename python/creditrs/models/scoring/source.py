"""The files to be scored, prepared as the model's study prepared its own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.credit.agencies import AGENCIES, agency_name
from creditrs.credit.items import ITEMS
from creditrs.credit.ratios import find_ratio
from creditrs.data import vendors
from creditrs.data.preparation import Loaded, Preparation
from creditrs.data.sources import Sources, as_list, split_options
from creditrs.data.statements import Derivation, holds_statements, open_files
from creditrs.data.statements.headers import plain_match
from creditrs.data.statements.mapping import map_items
from creditrs.errors import InputError
from creditrs.models.agency import AgencyInput
from creditrs.models.base import CreditModel
from creditrs.models.features.schema import as_frame, with_needed_columns
from creditrs.reading.codes import fold, map_distinct
from creditrs.reading.headers import first_of, match_columns
from creditrs.reading.table import Table

_NAME_HEADERS = (
    "name", "firm name", "company name", "entity name", "issuer name", "conm", "company",
    "corporation", "security", "short name", "证券简称",
)  # fmt: skip


@dataclass(frozen=True)
class Source:
    """Files, and the steps that make a model's table of them.

    Attributes
    ----------
    steps : Preparation
    arguments : dict
        The reading options and further files that `Preparation.apply` takes.
    is_ready : bool
        The one file is a frame for a model that no study made, so it is taken as it is.
    only : list
        The codes or names of the firms to keep. With none, all are kept.
    """

    model: CreditModel
    files: list[Any]
    steps: Preparation
    arguments: dict[str, Any]
    is_ready: bool
    only: list[Any]

    @classmethod
    def open(cls, model: CreditModel, files: Any, only: Any = (), **options: Any) -> Self:
        """Settle the steps. Each of `options` is one of reading, a side file, or a setting."""
        files = [as_frame(file) if hasattr(file, "shape") else file for file in as_list(files)]
        reading, side_files, settings = split_options(**options)
        steps = model.preparation_ or Preparation(
            model.firm, model.date, rating_input=getattr(model, "rating", None)
        )
        is_one_frame = len(files) == 1 and isinstance(files[0], pd.DataFrame)
        is_ready = is_one_frame and model.preparation_ is None and not options
        arguments: dict[str, Any] = {"options": reading, **side_files}
        # To a model of several agencies' scales, `agency` says on which to grade.
        if "agency" in settings and (model.agency_input is None or "ratings" in side_files):
            asked, remembered = map(agency_name, (settings["agency"], steps.agency))
            arguments["agency_asked"] = asked != remembered
        return cls(model, files, steps.amended(**settings), arguments, is_ready, as_list(only))

    @cached_property
    def table(self) -> Table:
        """The prepared table."""
        return self._finished(self._prepared)

    def joined(self, horizon: int) -> Loaded:
        """Prepare the files for a backtest, with the rating that each row had `horizon` later."""
        arguments = dict(self.arguments)
        asked = arguments.pop("agency_asked", False)
        loaded = self.steps.repeat(Sources.open(self.files, **arguments), None, horizon, asked)
        return loaded._replace(table=self._finished(loaded.table))

    @property
    def supplied(self) -> list[Any]:
        """The inputs that the files lack, and that scoring has filled in."""
        return [name for name in self.table.frame if name not in self._prepared.frame]

    @property
    def derived(self) -> tuple[str, ...]:
        """The ratios and sizes that were worked out from the files' statements."""
        return () if self._derivation is None else self._derivation.ratios

    @property
    def unit(self) -> float | None:
        """The unit that the statements' amounts were taken to be in, or None if there are none."""
        if (derivation := self._derivation) is None:
            return None
        return self.steps.unit or derivation.unit or derivation.sizes_in or 1.0

    def item_named(self, name: Any) -> str | None:
        """Return the item that a user means by ``EBITDA`` or ``Sales``, if the table has items."""
        # The code of a ratio, such as lt_debt, may read like an item.
        if name not in ITEMS and (ratio := find_ratio(name)) and not ratio.is_size:
            return None
        match = plain_match(str(name))
        return match.line if match and self.has_item(match.line) else None

    def has_item(self, name: Any) -> bool:
        """Tell whether `name` is a statement item that the table's ratios were derived from."""
        if name not in ITEMS:
            return False
        if self.steps.derivation is not None:
            return name in self._prepared.frame or name not in self.model.inputs_
        return map_items(self._prepared, {}).is_derived

    def shocked(self, shocks: Mapping[str, float]) -> pd.DataFrame:
        """Return the table's frame with its ratios derived from shocked statement items."""
        if self.steps.derivation is not None:
            table = self.steps.apply(*self._opened, **self.arguments, shocks=shocks)
        else:
            # The user derived the ratios, and the items are still beside them.
            roles = Derivation(firm=self.model.firm, date=self.model.date)
            table = roles.apply(self._prepared, shocks)
        return self._finished(table).frame

    @cached_property
    def scales(self) -> np.ndarray | None:
        """The agency on whose scale each row is graded, or None if the model cannot tell."""
        frame, agency = self.table.frame, self._agency
        if agency is not None:
            named = with_needed_columns(frame, [agency.column])[agency.column]
            return map_distinct(named, _short_name).to_numpy(object)
        own = getattr(self.model.preparation_, "agency", None)
        return None if own is None else np.full(len(frame), _short_name(own), dtype=object)

    @property
    def name_column(self) -> Any:
        """The column that gives each firm's name beside its code, or None."""
        return self._name_column(self.table.frame)

    @property
    def period_column(self) -> Any:
        """The column of dates on which the figures' periods ended, or None."""
        dated = [name for name, dtype in self.table.frame.dtypes.items() if dtype.kind == "M"]
        return first_of(dated, vendors.PERIOD_ENDS)

    @cached_property
    def _opened(self) -> list[Table]:
        """The files, read once for any number of shocks."""
        return open_files(self.files, self.arguments["options"])

    @cached_property
    def _prepared(self) -> Table:
        if self.is_ready:
            return Table(self.files[0])
        return self.steps.apply(*self._opened, **self.arguments)

    @cached_property
    def _derivation(self) -> Derivation | None:
        """How the model derives its ratios, if it does and the files hold statements."""
        derivation = self.steps.derivation
        return derivation if derivation is not None and holds_statements(self._prepared) else None

    @cached_property
    def _agency(self) -> AgencyInput | None:
        return self.model.agency_input

    def _finished(self, table: Table) -> Table:
        """Keep the chosen firms, and fill in the inputs that the files need not have."""
        frame = table.frame[self._chosen(table.frame)] if self.only else table.frame
        if self._agency is not None:
            frame = self._agency.filled(frame, self.steps.agency)
        table = replace(table, frame=frame)
        return table if self._derivation is None else self._with_every_input(table)

    def _with_every_input(self, table: Table) -> Table:
        """Count as missing what training had beside its statements, such as a sector."""
        found = self.model.schema_.columns_in(table.frame)
        lacking = [name for name in self.model.inputs_ if name not in found]
        if not lacking:
            return table
        frame = table.frame.reindex(columns=[*table.frame.columns, *lacking])
        note = f"There is no column {', '.join(map(repr, lacking))}, so that counts as missing."
        return replace(table, frame=frame, notes=[*table.notes, note])

    def _chosen(self, frame: pd.DataFrame) -> np.ndarray:
        firm = match_columns(frame.columns, [self.model.firm]).get(self.model.firm)
        naming = [name for name in (firm, self._name_column(frame)) if name is not None]
        spelled = pd.DataFrame({name: map_distinct(frame[name], fold) for name in naming})
        for wanted in self.only:
            if not spelled.isin([fold(wanted)]).any(axis=None):
                columns = " or ".join(map(repr, naming)) or "no column, since the model has no firm"
                raise InputError(f"There is no firm {wanted!r}. `only` goes by {columns}.")
        return spelled.isin([*map(fold, self.only)]).any(axis=1).to_numpy()

    def _name_column(self, frame: pd.DataFrame) -> Any:
        return name_column(frame, [self.model.firm, *self.model.inputs_])


def name_column(frame: pd.DataFrame, taken: list[Any]) -> Any:
    """Find the column of text, not in `taken`, that gives each firm's name, or None."""
    texts = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    return first_of([name for name in texts if name not in taken], _NAME_HEADERS)


def _short_name(agency: object) -> str:
    name = agency_name(agency)
    return name if name in AGENCIES else str(agency)
