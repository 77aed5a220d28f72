"""The files to be scored, prepared as the model's study prepared its own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.credit.agencies import AGENCIES, agency_name
from creditrs.data.preparation import Preparation
from creditrs.data.sources import as_list, split_options
from creditrs.models.agency import AgencyInput
from creditrs.models.base import CreditModel
from creditrs.models.features.schema import as_frame, require
from creditrs.reading.codes import map_distinct
from creditrs.reading.headers import first_of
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
    """

    model: CreditModel
    files: list[Any]
    steps: Preparation
    arguments: dict[str, Any]
    is_ready: bool

    @classmethod
    def open(cls, model: CreditModel, files: Any, **options: Any) -> Self:
        """Settle the steps. Each of `options` is one of reading, a side file, or a setting."""
        files = [as_frame(file) if hasattr(file, "shape") else file for file in as_list(files)]
        reading, side_files, settings = split_options(**options)
        steps = model.preparation_ or Preparation(
            model.firm, model.date, rating_input=getattr(model, "rating", None)
        )
        is_one_frame = len(files) == 1 and isinstance(files[0], pd.DataFrame)
        is_ready = is_one_frame and model.preparation_ is None and not options
        arguments = {"options": reading, **side_files}
        return cls(model, files, steps.amended(**settings), arguments, is_ready)

    @cached_property
    def table(self) -> Table:
        """The prepared table."""
        if self.is_ready:
            return self._with_agency(Table(self.files[0]))
        return self._with_agency(self.steps.apply(*self.files, **self.arguments))

    def has_item(self, name: Any) -> bool:
        """Tell whether `name` is a statement item from which the table's ratios can be derived."""
        return False

    def shocked(self, shocks: Mapping[str, float]) -> pd.DataFrame:
        """Return the table's frame with its ratios derived from shocked statement items."""
        return self._with_agency(
            self.steps.apply(*self.files, **self.arguments, shocks=shocks)
        ).frame

    @cached_property
    def scales(self) -> np.ndarray | None:
        """The agency on whose scale each row is graded, or None if the model cannot tell."""
        frame, agency = self.table.frame, self._agency
        if agency is not None:
            named = require(frame, [agency.column])[agency.column]
            return map_distinct(named, _short_name).to_numpy(object)
        own = getattr(self.model.preparation_, "agency", None)
        return None if own is None else np.full(len(frame), _short_name(own), dtype=object)

    @property
    def name_column(self) -> Any:
        """The column that gives each firm's name beside its code, or None."""
        return name_column(self.table.frame, [self.model.firm, *self.model.inputs_])

    @cached_property
    def _agency(self) -> AgencyInput | None:
        return self.model.agency_input

    def _with_agency(self, table: Table) -> Table:
        agency = self._agency
        if agency is None:
            return table
        return replace(table, frame=agency.filled(table.frame, self.steps.agency))


def name_column(frame: pd.DataFrame, taken: list[Any]) -> Any:
    """Find the column of text, not in `taken`, that gives each firm's name, or None."""
    texts = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    return first_of([name for name in texts if name not in taken], _NAME_HEADERS)


def _short_name(agency: object) -> str:
    name = agency_name(agency)
    return name if name in AGENCIES else str(agency)
