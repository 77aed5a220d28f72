"""How files become a model's inputs: a study fits these steps, and the saved model repeats them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import pandas as pd

from creditrs.credit.scales import own_scale
from creditrs.data import vendors
from creditrs.data.join import RATING, Joined, JoinOptions, join_ratings
from creditrs.data.market import SECTOR_TOTAL, require_series, with_market, without_old_series
from creditrs.data.ratings.own import current_column, current_ratings, keep_own_ratings
from creditrs.data.sources import Sources, split_options
from creditrs.data.statements import Derivation, holds_statements
from creditrs.data.statements.derived import PUBLIC_DATE
from creditrs.data.wide import PERIOD_END, is_labelled_by_period, split_period, to_long
from creditrs.errors import InputError
from creditrs.reading.headers import first_of, named_column
from creditrs.reading.table import ReadOptions, Table

_USUAL_READING = ReadOptions()


@dataclass(frozen=True)
class Preparation:
    """The steps from files to the table that a model reads. It holds settings, and no data.

    Before `fit` the fields say what the user asked for. After it they say what was done, so that
    a default, such as the agency, means the same on new files.

    Attributes
    ----------
    firm, date : str or None
        The columns that hold them.
    rating : str or None
        The column of ratings as the user named it: in the ratings file, if there is one.
    rating_input : str or None
        The name under which the model reads the current rating, if it does.
    rename : dict
        New names for columns, in every file.
    agency : str or None
        Whose ratings count.
    lag : int or None
        Months from a row's date to its publication.
    scale : list or None
        The grades of an internal scale, best first.
    series : tuple of str
        The inputs that came from market files.
    market_value, sector : str or None
        The columns from which the sector's total market value is summed.
    items, define, unit, derive
        What the user asks of statements, as in `derive_ratios`. If `derive` is false, their items
        are used as they are. `fit` moves the first three into `derivation`.
    derivation : Derivation or None
        How ratios were derived from statements.
    """

    firm: str | None = None
    date: str | None = None
    rating: str | None = None
    rating_input: str | None = None
    rename: dict[str, str] = field(default_factory=dict)
    agency: str | None = None
    lag: int | None = None
    scale: list[Any] | None = None
    series: tuple[str, ...] = ()
    market_value: str | None = None
    sector: str | None = None
    items: dict[str, str] = field(default_factory=dict)
    define: dict[str, str] = field(default_factory=dict)
    unit: float | None = None
    derive: bool = True
    derivation: Derivation | None = None

    def fit(
        self, sources: Sources, horizon: int | None = None, outcome: str | None = None
    ) -> "Loaded":
        """Prepare a study's files, and return the table with the steps that made it.

        With a ratings file, each row gets the rating in force `horizon` months after it became
        public. `outcome` names the column to predict.
        """
        table, steps, joined = self.join(sources, horizon, outcome)
        return Loaded(table if joined is None else joined.labelled(), steps, joined)

    def join(self, sources: Sources, horizon: int | None, outcome: str | None = None) -> "Loaded":
        """Do as `fit` does, but keep the rows that get no rating in the table."""
        sources = sources.renamed(self.rename, strict=True)
        table, steps = self._with_row_a_period(sources, outcome)
        table, steps = steps._with_ratios(table, sources)
        if sources.ratings is None:
            self._refuse_unused(sources)
        table, series = steps._add_market(table, sources)
        steps = replace(steps, series=series)
        if sources.ratings is None:
            return Loaded(steps.own_ratings(table, self.rating) if self.rating else table, steps)
        joined = steps._join(table, sources, horizon)
        agency = joined.source.agency
        steps = replace(steps, firm=joined.firm, date=joined.date, agency=agency, lag=joined.lag)
        return Loaded(joined.table, steps, joined)

    def apply(
        self,
        *files: Any,
        options: ReadOptions = _USUAL_READING,
        ratings: Any = None,
        issues: Any = None,
        market: Any = (),
        shocks: Mapping[str, float] | None = None,
        agency_asked: bool = False,
    ) -> Table:
        """Repeat the study's steps on new files. A step whose result is there already is skipped.

        Parameters
        ----------
        *files : DataFrame or path
            The rows to score.
        options : ReadOptions
            How to read the files.
        ratings, issues, market : DataFrame or path, optional
            As in `build_panel`. Each row gets the rating in force on the day it became public.
        shocks : mapping, optional
            Changes to statement items, made before the ratios are derived.
        agency_asked : bool
            Whether the user chose `agency` anew. Ratings that name no agency are then refused.

        Raises
        ------
        InputError
            If the model needs a market file or a ratings file that is not given.
        """
        sources = Sources.open(files, options, ratings=ratings, issues=issues, market=market)
        # A model that does not read the rating scores the rows past the end of the ratings too.
        held = sources.ratings is not None and self.rating_input is None
        steps = replace(self, rating_input=RATING) if held else self
        return steps.repeat(sources, shocks, agency_asked=agency_asked).table

    def repeat(
        self,
        sources: Sources,
        shocks: Mapping[str, float] | None = None,
        horizon: int = 0,
        agency_asked: bool = False,
    ) -> "Loaded":
        """Do the work of `apply` on open files, and return the join too.

        A backtest takes each rating `horizon` months after its row became public.
        """
        sources = sources.renamed(self.rename, strict=False)
        table = sources.combined(self.firm, self.date)
        undated = self.date == PERIOD_END and PERIOD_END not in table.frame
        if undated and any(map(split_period, table.frame.columns)):
            table, _ = to_long(table, self.firm)
        table = self._with_ratios_again(table, sources.options, shocks)
        done = SECTOR_TOTAL in table.frame
        steps = replace(self, market_value=None, sector=None) if done else self
        table, _ = steps._add_market(without_old_series(table, self.series, sources), sources)
        require_series(table.frame, self.series)
        if sources.ratings is None:
            return Loaded(self._with_own_rating(table, not agency_asked), self)
        steps = self._with_roles(table.frame)
        # A model that read its ratings beside the figures knows no column of a ratings file.
        if self.rating and first_of([self.rating], [self.rating_input or ""]):
            steps = replace(steps, rating=first_of(sources.ratings.frame.columns, [self.rating]))
        joined = steps._join(table, sources, horizon, agency_remembered=not agency_asked)
        table = joined.labelled()
        table = table.with_column(self.rating_input or RATING, table.frame[RATING])
        return Loaded(table, self, joined)

    def amended(self, **settings: Any) -> Self:
        """Return these steps with other settings. Further names to `rename` add to the old."""
        given = {name: value for name, value in settings.items() if value is not None}
        if "scale" in given:
            given["scale"] = own_scale(pd.Series(dtype=object), given["scale"])
        given["rename"] = self.rename | dict(given.get("rename", {}))
        return replace(self, **given)

    def for_inputs(self, inputs: list[str]) -> Self:
        """Forget the series and ratios that are no inputs, so that scoring does not need them."""
        series = tuple(name for name in self.series if name in inputs)
        derivation = self.derivation and self.derivation.for_model(inputs, self.firm, self.date)
        return replace(self, series=series, derivation=derivation)

    def own_ratings(self, table: Table, column: str, agency_remembered: bool = False) -> Table:
        """Keep the rows whose own rating, in `column`, is of the right agency and kind."""
        return keep_own_ratings(
            table, column, firm=self.firm, date=self.date,
            agency=self.agency, scale=self.scale, agency_remembered=agency_remembered,
        )  # fmt: skip

    def asked_derivation(self) -> Derivation:
        """Return what the user asks of statements, checked."""
        return Derivation(dict(self.items), dict(self.define), self.unit)

    def _with_ratios(self, table: Table, sources: Sources) -> tuple[Table, Self]:
        """Derive ratios if the table holds statements, or if the user asks for some."""
        is_asked = bool(self.items or self.define or self.unit is not None)
        if is_asked and not self.derive:
            raise InputError("`items`, `define` and `unit` derive ratios. Leave out `derive`.")
        if not (is_asked or (self.derive and holds_statements(table))):
            return table, self
        day_first = sources.options.day_first
        table, derivation = self.asked_derivation().fit(table, self.firm, self.date, day_first)
        steps = replace(self, items={}, define={}, unit=None, derivation=derivation)
        # A figure counts from its filing date, also where the user named the period's end.
        guesses_lag = sources.ratings is not None and self.lag is None and self.date is not None
        if (
            guesses_lag
            and PUBLIC_DATE in table.frame
            and first_of([str(self.date)], vendors.PERIOD_ENDS)
        ):
            steps = replace(steps, date=PUBLIC_DATE)
        return table, steps

    def _with_ratios_again(
        self, table: Table, options: ReadOptions, shocks: Mapping[str, float] | None
    ) -> Table:
        """Derive what the study derived. `items` and `unit` describe the new statements."""
        asked = self.asked_derivation()
        if self.derivation is not None:
            return self.derivation.apply(table, shocks, asked=asked, day_first=options.day_first)
        if asked == Derivation():
            return table
        return asked.derive(table, day_first=options.day_first).table()

    def _with_row_a_period(self, sources: Sources, outcome: str | None) -> tuple[Table, Self]:
        """Reshape a table with one column a year, if its labels come by year too."""
        table = sources.combined(self.firm, self.date)
        steps, joined = self._with_roles(table.frame), sources.ratings is not None
        if self.date is not None or not is_labelled_by_period(table.frame, outcome, joined):
            return table, steps
        table, firm = to_long(table, steps.firm)
        return table, replace(steps, firm=firm, date=PERIOD_END)

    def _with_roles(self, frame: pd.DataFrame) -> Self:
        """Spell the firm and the date as the table does."""
        firm = None if self.firm is None else named_column(frame.columns, self.firm, "the firm")
        date = None if self.date is None else named_column(frame.columns, self.date, "the date")
        return replace(self, firm=firm, date=date)

    def _refuse_unused(self, sources: Sources) -> None:
        """Refuse the options of a join where there is none."""
        options: dict[str, Any] = {"issues": sources.issues, "lag": self.lag}
        if self.rating is None:
            options["agency"] = self.agency
        for name, value in options.items():
            if value is not None:
                raise InputError(f"`{name}` applies to a ratings file. Pass one with `ratings`.")

    def _add_market(self, table: Table, sources: Sources) -> tuple[Table, tuple[str, ...]]:
        asked = sources.market or self.market_value is not None
        firm = self._with_roles(table.frame).firm if asked else None
        return with_market(table, sources, firm, self.date, self.market_value, self.sector)

    def _join(
        self, table: Table, sources: Sources, horizon: int | None, agency_remembered: bool = False
    ) -> Joined:
        assert sources.ratings is not None
        how = JoinOptions(
            self.rating, self.firm, self.date, self.agency, horizon, self.lag, self.scale,
            sources.options.day_first,
            current=self.rating_input is not None, agency_remembered=agency_remembered,
        )  # fmt: skip
        return join_ratings(table, sources.ratings, sources.issues, how)

    def _with_own_rating(self, table: Table, agency_remembered: bool) -> Table:
        """Find the current rating among the table's own columns, if the model reads it."""
        if self.rating_input is None:
            return table
        column = current_column(table.frame, self.rating, self.rating_input)
        table = self.own_ratings(table, column, agency_remembered)
        current = current_ratings(table.frame, column, self.firm, self.date, self.scale)
        return table.with_column(self.rating_input, current)


class Loaded(NamedTuple):
    """A prepared table, the steps that made it, and its join to a ratings file if it had one."""

    table: Table
    preparation: Preparation
    joined: Joined | None = None


def load_table(
    files: Any, horizon: int | None = None, outcome: str | None = None, **options: Any
) -> Loaded:
    """Read and join files, and return the table with the steps that made it.

    Each of `options` is a field of `ReadOptions`, a side file of `Sources`, or a field of
    `Preparation`. `horizon` is that of the join to a ratings file, and `outcome` names the
    column to predict.
    """
    reading, side_files, settings = split_options(**options)
    sources = Sources.open(files, reading, **side_files)
    return Preparation().amended(**settings).fit(sources, horizon, outcome)
