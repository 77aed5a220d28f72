"""The files to be scored, prepared as the model's study prepared its own."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from creditrs.credit.agencies import AGENCIES, agency_name
from creditrs.credit.items import ITEMS
from creditrs.credit.ratios import find_ratio, same_ratio
from creditrs.data import vendors
from creditrs.data.join_record import RATING
from creditrs.data.prices.listing import Listing
from creditrs.data.ratings.section import Ratings
from creditrs.data.roles import usual_roles
from creditrs.data.sources import Sources, as_list, side_files
from creditrs.data.spec.record import Spec, SpecOrFile
from creditrs.data.spec.sections import Roles
from creditrs.data.spec.steps import (
    Prepared,
    Purpose,
    prepare,
    take_steps,
)
from creditrs.data.statements import apply, infer
from creditrs.data.statements.headers import plain_match
from creditrs.data.statements.recognition import is_derived
from creditrs.data.statements.section import Statements
from creditrs.errors import InputError, OpenQuestion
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
    """Files, and the specs by which a model's table is made of them.

    Attributes
    ----------
    stated : Spec
        What the user says of these files. It overrules the model's own spec.
    sides : dict
        The side files, such as ``ratings``.
    is_ready : bool
        The one file is a frame for a model that no study made, so it is taken as it is.
    only : list
        The codes or names of the firms to keep. With none, all are kept.
    """

    model: CreditModel
    files: list[Any]
    stated: Spec
    sides: dict[str, Any]
    is_ready: bool
    only: list[Any]

    @classmethod
    def open(
        cls,
        model: CreditModel,
        files: Any,
        only: Any = (),
        spec: SpecOrFile | None = None,
        **options: Any,
    ) -> Self:
        """Gather what is stated. Each of `options` is a side file, or a key of the `spec`."""
        files = [as_frame(file) if hasattr(file, "shape") else file for file in as_list(files)]
        sides, facts = side_files(options)
        is_one_frame = len(files) == 1 and isinstance(files[0], pd.DataFrame)
        is_ready = is_one_frame and model.spec_ is None and spec is None and not options
        return cls(model, files, Spec.stated(spec, **facts), sides, is_ready, as_list(only))

    @cached_property
    def table(self) -> Table:
        """The prepared table."""
        return self._finished(self._prepared.table)

    @property
    def spec(self) -> Spec:
        """How the files were read."""
        return self._prepared.spec

    def joined(self, horizon: int) -> Prepared:
        """Prepare the files for a backtest, with the rating that each row had `horizon` later."""
        purpose = self._purpose._replace(horizon=horizon, current=self._rating_input is not None)
        prepared = prepare(self.files, self.stated, purpose, **self.sides).answered()
        return prepared._replace(table=self._finished(self._as_the_model_reads(prepared)))

    @property
    def listing(self) -> Listing | None:
        """The quotes of the table's firms, if there are share prices."""
        return self._prepared.listing

    @property
    def supplied(self) -> list[Any]:
        """The inputs that the files lack, and that scoring has filled in."""
        return [name for name in self.table.frame if name not in self._prepared.table.frame]

    @property
    def derived(self) -> tuple[str, ...]:
        """The ratios and sizes that were worked out from the files' statements."""
        return () if self._derivation is None else self._derivation.ratios

    @property
    def unit(self) -> float | None:
        """The unit that the statements' amounts were taken to be in, or None if there are none."""
        if (derivation := self._derivation) is None:
            return None
        return derivation.factor * (derivation.sizes_in or 1.0)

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
        if self._derives:
            return name in self._prepared.table.frame or name not in self.model.inputs_
        return is_derived(self._prepared.table.frame)

    def shocked(self, shocks: Mapping[str, float]) -> pd.DataFrame:
        """Return the table's frame with its ratios derived from shocked statement items."""
        if self._derives:
            table = self._under(shocks).table
        else:
            # The user derived the ratios, and the items are still beside them.
            table = replace(self._prepared.table, firm=self.model.firm, date=self.model.date)
            table = apply(table, infer(table, Statements(derive=True)), shocks).table()
        return self._finished(table).frame

    @cached_property
    def scales(self) -> np.ndarray | None:
        """The agency on whose scale each row is graded, or None if the model cannot tell."""
        frame, agency = self.table.frame, self._agency
        if agency is not None:
            named = with_needed_columns(frame, [agency.column])[agency.column]
            return map_distinct(named, _short_name).to_numpy(object)
        own = self.model.spec_ and self.model.spec_.ratings.agency
        return None if own is None else np.full(len(frame), _short_name(own), dtype=object)

    @cached_property
    def roles(self) -> dict[str, Any]:
        """The columns of the ``firm`` and the ``date``, even if the model was trained without."""
        table, own = self._prepared.table, {"firm": self.model.firm, "date": self.model.date}
        spelled = match_columns(table.frame, [name for name in own.values() if name is not None])
        is_dated = table.date is not None and table.frame[table.date].dtype.kind == "M"
        found = {"firm": table.firm, "date": table.date if is_dated else None}
        roles = {role: spelled.get(own[role], found[role]) for role in own}
        return {role: name for role, name in roles.items() if name is not None}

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
    def _purpose(self) -> Purpose:
        """To score by the model's spec. A row past the end of the ratings keeps the last one."""
        model = self.model
        own = model.spec_ or Spec(Roles(model.firm, model.date))
        if own.reading.day_first is None:
            own = own.overruled(day_first=model.day_first_)
        return Purpose(model=own, horizon=0, current=True)

    @cached_property
    def _sources(self) -> Sources:
        """The files, read once for any number of shocks."""
        assert self._purpose.model is not None
        own = self._purpose.model.reading
        return Sources.open(self.files, self.stated.reading, own, **self.sides)

    @cached_property
    def _prepared(self) -> Prepared:
        if self.is_ready:
            return Prepared(self._with_roles(Table(self.files[0])), self.stated)
        try:
            return self._under(None)
        except OpenQuestion:
            # This asks it again, along with any others.
            return prepare(self.files, self.stated, self._purpose, **self.sides).answered()

    def _under(self, shocks: Mapping[str, float] | None) -> Prepared:
        purpose = self._purpose._replace(shocks=shocks)
        prepared = take_steps(self._sources, self.stated, purpose).answered()
        return prepared._replace(table=self._as_the_model_reads(prepared))

    def _as_the_model_reads(self, prepared: Prepared) -> Table:
        """Put the firm, the date, declared ratios and any rating under the model's names."""
        table, spec, joined, *_ = prepared
        model, reads = self.model, self._rating_input
        table = self._with_roles(table)
        for own, column in ((model.firm, table.firm), (model.date, table.date)):
            if own is not None and column is not None and not match_columns(table.frame, [own]):
                table = table.with_column(own, table.frame[column])
        for own, held in spec.columns.monotonic.items():
            # A column that was declared to hold a ratio may go by that ratio's names.
            if isinstance(held, str) and not match_columns(table.frame, [own]):
                for column in match_columns(table.frame, [held], same_ratio).values():
                    table = table.with_column(own, table.frame[column])
        if reads is None:
            return table
        if joined is not None:
            return table.with_column(reads, table.frame[RATING])
        column = first_of(table.frame, filter(None, [spec.ratings.rating, reads]))
        if column is None:
            raise InputError(
                f"The model reads each firm's current rating, and there is no column {reads!r}. "
                "Pass the history of ratings with `ratings`, or name the column with `rating`."
            )
        # Few models read ratings, and the others start sooner without these.
        from creditrs.data.ratings import own as own_ratings
        from creditrs.data.ratings.later import current_ratings

        saved = model.spec_.ratings if model.spec_ else Ratings()
        section = saved.under(replace(self.stated.ratings, rating=column), table.frame)
        # To a model of several agencies' scales, `agency` says on which to grade.
        remembered = saved.agency if self._agency is None else section.agency
        table = own_ratings.apply(table, own_ratings.infer(table, section, remembered).answered())
        return table.with_column(reads, current_ratings(table, column, section.grades))

    def _with_roles(self, table: Table) -> Table:
        """Find the firm and the date: as stated, as the model names them, or by their headers."""
        model = self.model
        own = match_columns(table.frame, filter(None, [model.firm, model.date]))
        firm, date = table.firm or own.get(model.firm), table.date or own.get(model.date)
        taken = [*model.inputs_, self._rating_input]
        return usual_roles(replace(table, firm=firm, date=date), taken)

    @property
    def _rating_input(self) -> str | None:
        """The name under which the model reads the current rating, if it does."""
        return getattr(self.model, "rating", None)

    @cached_property
    def _derivation(self) -> Statements | None:
        """How the model derives its ratios, if it does and the files hold statements."""
        section = self._prepared.spec.statements
        return section if self._derives and section.items else None

    @property
    def _derives(self) -> bool:
        return self.model.spec_ is not None and bool(self.model.spec_.statements.ratios)

    @cached_property
    def _agency(self) -> AgencyInput | None:
        return self.model.agency_input

    def _finished(self, table: Table) -> Table:
        """Keep the chosen firms, and fill in the inputs that the files need not have."""
        frame = table.frame[self._chosen(table.frame)] if self.only else table.frame
        if self._agency is not None:
            frame = self._agency.filled(frame, self.spec.ratings.agency)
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

    def finder(self, rows: np.ndarray) -> Callable[[Any], list[int]]:
        """Return a function that finds a firm, by its code or name, among these `rows`."""
        spelled = self._spelled(self._prepared.table.frame)
        known, found = set(spelled.to_numpy().ravel()), defaultdict(list)
        shown = self._spelled(self.table.frame).to_numpy()
        for row in rows.tolist():
            for name in set(shown[row]):
                found[name].append(row)

        def rows_of(firm: Any) -> list[int]:
            if fold(firm) not in known:
                raise _no_firm(firm, spelled)
            if len(set(shown[found[fold(firm)], 0])) > 1:
                raise InputError(f"Several firms are called {firm!r}. Give the code of the one.")
            return found[fold(firm)]

        return rows_of

    def _chosen(self, frame: pd.DataFrame) -> np.ndarray:
        spelled = self._spelled(frame)
        for wanted in self.only:
            if not spelled.isin([fold(wanted)]).any(axis=None):
                raise _no_firm(wanted, spelled)
        return spelled.isin([*map(fold, self.only)]).any(axis=1).to_numpy()

    def _spelled(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return each row's code and name, as far as it has them, in the spelling of `fold`."""
        naming = [n for n in (self.roles.get("firm"), self._name_column(frame)) if n is not None]
        return pd.DataFrame({name: map_distinct(frame[name], fold) for name in naming}, frame.index)

    def _name_column(self, frame: pd.DataFrame) -> Any:
        return name_column(frame, [self.roles.get("firm"), *self.model.inputs_])


def _no_firm(firm: Any, spelled: pd.DataFrame) -> InputError:
    columns = " or ".join(map(repr, spelled)) or "no column, since none names a firm"
    return InputError(f"There is no firm {firm!r}. Firms go by {columns}.")


def name_column(frame: pd.DataFrame, taken: list[Any]) -> Any:
    """Find the column of text, not in `taken`, that gives each firm's name, or None."""
    texts = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    return first_of([name for name in texts if name not in taken], _NAME_HEADERS)


def _short_name(agency: object) -> str:
    name = agency_name(agency)
    return name if name in AGENCIES else str(agency)
