"""From files to one table of rows. Training, scoring and validation all take these steps.

Each step first infers what its section of the spec leaves open, and then applies that section.
The steps for ratings import their modules themselves, since scoring seldom needs them.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from creditrs.credit.scales import read_ratings
from creditrs.data import statements, vendors
from creditrs.data.combine import combine_tables
from creditrs.data.join_record import HORIZON, with_recorded_join
from creditrs.data.market import with_market
from creditrs.data.prices import section as prices
from creditrs.data.prices.listing import Listing, as_unlisted
from creditrs.data.roles import usual_roles
from creditrs.data.sources import Sources, side_files
from creditrs.data.spec.record import Spec, SpecOrFile
from creditrs.data.statements import PUBLIC_DATE, Statements
from creditrs.data.wide import FIRM, PERIOD_END, is_labelled_by_period, split_period, to_long
from creditrs.errors import InputError, OpenQuestion, Unanswered
from creditrs.reading.dates import are_numbered, parse_dates
from creditrs.reading.headers import first_of, hint, named_column
from creditrs.reading.table import Table

if TYPE_CHECKING:
    from creditrs.data.join import Joined
    from creditrs.data.labels import Target

# The steps make these columns, so a spec may name them though the files have none.
MADE = (FIRM, PERIOD_END, PUBLIC_DATE)


class Purpose(NamedTuple):
    """What the rows are wanted for.

    Attributes
    ----------
    target : Target or None
        What a study will predict from them.
    model : Spec or None
        The spec of the saved model that will score them.
    horizon : int or None
        The months after a row's publication at which it takes its rating from a ratings file.
    current : bool
        Whether that rating is an input, so that a row past the file's end keeps the last one.
    shocks : mapping or None
        Changes to statement items, made before the ratios are derived.
    proposes_roles : bool
        Whether a firm and a date that no step needs are looked for all the same.
    """

    target: "Target | None" = None
    model: Spec | None = None
    horizon: int | None = None
    current: bool = False
    shocks: Mapping[str, float] | None = None
    proposes_roles: bool = False


class Prepared(NamedTuple):
    """The rows, the whole spec that made them, and their join to a ratings file if they had one.

    `left_out` gives a reason for each column that deriving ratios has made useless as an input.
    `listing` has the quotes of the rows' firms, if there were prices.
    While the spec has open questions, the table is unfinished.
    """

    table: Table
    spec: Spec
    joined: "Joined | None" = None
    left_out: Mapping[str, str] = {}
    listing: Listing | None = None

    def answered(self) -> "Prepared":
        """Return this, or ask the open questions."""
        if self.spec.questions:
            raise Unanswered.of(self.spec.questions.values())
        return self


def load_table(files: Any, spec: SpecOrFile | None = None, **options: Any) -> Prepared:
    """Prepare files for their own sake. Each of `options` is a side file or a key of the spec."""
    sides, facts = side_files(options)
    stated = Spec.stated(spec, **facts)
    return prepare(files, stated, Purpose(horizon=stated.roles.horizon), **sides).answered()


def prepare(files: Any, stated: Spec, purpose: Purpose, **sides: Any) -> Prepared:
    """Open the files, and take them through every step. What is `stated` overrules a model's spec.

    Where a file can be read in two ways, one of them is tried, so that all questions are found.
    """
    questions: dict[str, str] = {}
    trial, model = stated, purpose.model.reading if purpose.model else None
    while True:
        try:
            sources = Sources.open(files, trial.reading, model, **sides)
            prepared = take_steps(sources, trial, purpose)
        except InputError as error:
            if isinstance(error, OpenQuestion) and error.key not in questions:
                questions[error.key] = str(error)
                trial = trial.overruled(**{error.key: error.trial})
                continue
            if not questions:
                raise
            prepared = Prepared(Table(pd.DataFrame()), stated)
        unknown: dict[str, Any] = dict.fromkeys(questions)
        reading = replace(prepared.spec.reading, **unknown, questions=questions)
        return prepared._replace(spec=replace(prepared.spec, reading=reading))


def take_steps(sources: Sources, stated: Spec, purpose: Purpose) -> Prepared:
    """Take open files to rows. A step with open questions is passed over, and the next one asks."""
    steps = _Steps(sources, stated, purpose)
    try:
        steps.history_alone()
        steps.one_table()
        steps.ratios()
        steps.market()
        steps.ratings()
        steps.prices()
        steps.check()
    except InputError as error:
        # An unfinished table may well fail a later step.
        if isinstance(error, OpenQuestion) or not steps.spec.questions:
            raise
    spec = with_roles_of(steps.table, steps.spec)
    return Prepared(steps.table, spec, steps.joined, steps.left_out, steps.listing)


def with_roles_of(table: Table, spec: Spec) -> Spec:
    """Record the firm and the date that the table has by now."""
    roles = spec.roles
    for role, name in (("firm", table.firm), ("date", table.date)):
        if name is not None:
            spelled: dict[str, Any] = {role: name}
            roles = replace(roles.found(role, name, "by its header"), **spelled)
    return replace(spec, roles=roles)


class _Steps:
    """The table and the spec, as each step leaves them."""

    def __init__(self, sources: Sources, stated: Spec, purpose: Purpose) -> None:
        self.sources, self.stated, self.purpose = sources, stated, purpose
        spec = stated
        if (model := purpose.model) is not None:
            model = model if sources.is_model_layout else model.for_another_layout()
            spec = model.overruled(**stated.facts())
        self.spec = replace(spec, reading=sources.reading)
        self.table = combine_tables(sources.files, spec.roles.firm, spec.roles.date)
        self.joined: Joined | None = None
        self.left_out: Mapping[str, str] = {}
        self.listing: Listing | None = None

    def history_alone(self) -> None:
        """Make the rows of a watch that has only ratings and prices, and join them to those."""
        sources, target, roles = self.sources, self.purpose.target, self.spec.roles
        is_watch = target is not None and target.is_input
        if not (is_watch and sources.prices) or sources.ratings:
            return
        from creditrs.data.prices.history import has_figures, quarterly_rows
        from creditrs.data.ratings.file import RatingsFile

        if not has_figures(self.table.frame):
            self.sources = replace(sources, ratings=self.table)
            named = self.spec.overruled(rating_firm=roles.firm, rating_date=roles.date).ratings
            self.table, section = quarterly_rows(
                RatingsFile.open(self.table, sources.issues), named
            )
            self._record(ratings=section)

    def one_table(self) -> None:
        """Give the table one row a period if it has a column each, and read its outcome."""
        self._find_roles(MADE)
        frame, target, date = self.table.frame, self.purpose.target, self.spec.roles.date
        if date is not None:
            is_wide = date == PERIOD_END and date not in frame and any(map(split_period, frame))
        else:
            outcome, joins = target.column if target else None, self.sources.ratings is not None
            is_wide = self.purpose.model is None and is_labelled_by_period(frame, outcome, joins)
        if is_wide:
            table, firm = to_long(self.table, self.table.firm)
            self.table = replace(table, firm=firm, date=PERIOD_END)
        if target is not None:
            self._record(roles=target.infer(self.table.frame, self.spec.roles))

    def ratios(self) -> None:
        """Derive ratios if the table holds statements, or if the user asks for some."""
        section, model, date = self.spec.statements, self.purpose.model, self.table.date
        if model is not None:
            # A model that reads no derived ratio has no use for its study's statements.
            section = section if section.ratios else Statements()
            section = section.refitted(self.table).overruled(self.stated.statements.facts())
            section = section.found("derive", False, "the model was trained on no statements")
        elif section.items:
            # The list of ratios is a record of the last study, and the columns' fates decide anew.
            section = replace(section, ratios=())
        section = statements.infer(self.table, section)
        self._record(statements=section)
        if section.derive and not section.questions:
            derived = statements.apply(self.table, section, self.purpose.shocks)
            if model is not None:
                self.table = derived.for_scoring(model.roles.firm, model.roles.date)
            else:
                self.table, self.left_out = derived.for_training(), derived.no_inputs()
                self._record(statements=derived.for_model())
                # A figure counts from its filing date, also where the user named the period's end.
                needs_lag = self.sources.ratings is not None and self.spec.ratings.lag is None
                is_end = first_of([str(date)], vendors.PERIOD_ENDS)
                if needs_lag and is_end and PUBLIC_DATE in self.table.frame:
                    self.spec = self.spec.overruled(date=PUBLIC_DATE)
        self._find_roles(MADE if section.questions else ())

    def market(self) -> None:
        """Add the series of the market files, and the sector's total."""
        self.table, section = with_market(self.table, self.sources.market, self.spec.market)
        self._record(market=section)

    def ratings(self) -> None:
        """Give each row its rating from the ratings file, or keep the rows whose own one counts."""
        sources, target = self.sources, self.purpose.target
        if sources.ratings is not None:
            self._join(sources.ratings)
        elif sources.issues is not None:
            raise InputError("`issues` applies to a ratings file. Pass one with `ratings`.")
        elif target is not None and target.is_rating and target.column is not None:
            self._own_ratings(target.column)

    def prices(self) -> None:
        """Add the signals of share prices. Without those, a model's firms count as unlisted."""
        files, model, section = self.sources.prices, self.purpose.model, self.spec.prices
        if files:
            if model is not None:
                own = model.prices.for_files(self.table, files)
                section = own.overruled(self.stated.prices.facts())
            frame = self.table.frame
            firm = self.table.firm or vendors.firm_column(frame.columns)
            table = replace(self.table, firm=firm, date=vendors.date_column(frame, self.table.date))
            section = prices.infer(table, files, section)
            if not section.questions:
                lag = self._months_until_public(table)
                self.listing = Listing.of(table, files, section, lag, self.spec.statements)
                self.table = self.listing.added_to(self.table)
                section = self.listing.checked_section()
        elif model is None and not set(section.signals) <= set(self.table.frame):
            raise InputError("The spec takes inputs from share prices. Pass them with `prices`.")
        self._record(prices=section)
        self.table = self.table if model is None else as_unlisted(self.table, section)

    def check(self) -> None:
        """Refuse a spec that speaks of an unknown column, and read the dates that a study needs."""
        model, target = self.purpose.model, self.purpose.target
        known = {*map(str, self.table.frame), *self.stated.reading.headers}
        for name in self.stated.columns.use:
            if name not in known and not (model and name in model.columns.use):
                hinted = hint(self.table.frame, name)
                raise InputError(f"There is no column {name!r} (in the spec). {hinted}")
        if self.purpose.proposes_roles:
            self.table = usual_roles(self.table, [target.column if target else None])
        frame, date = self.table.frame, self.table.date
        if date and (target or self.purpose.proposes_roles) and not are_numbered(frame[date]):
            self.table = self.table.with_column(date, parse_dates(frame[date]))

    def _join(self, ratings: Table) -> None:
        from creditrs.data import join
        from creditrs.data.ratings.file import RatingsFile

        file = RatingsFile.open(ratings, self.sources.issues)
        table, section, purpose = self.table, self.spec.ratings, self.purpose
        saved = purpose.model.ratings if purpose.model else None
        if saved is not None:
            headers = [*table.frame, *file.frame, *file.issuers.frame]
            section = saved.under(self.stated.ratings, headers)
        section = join.infer(table, file, section, remembered=saved.agency if saved else None)
        self._record(ratings=section)
        if not section.questions:
            self.joined = join.apply(table, file, section, purpose.horizon, purpose.current)
            self.table = self.joined.labelled()
            if purpose.horizon is None:
                usual = f"Each row has the rating of {HORIZON} months after it was public."
                self._record(roles=self.spec.roles.remarking("horizon", usual))

    def _own_ratings(self, column: str) -> None:
        from creditrs.data.ratings import own

        section = with_recorded_join(self.table.frame, self.spec.ratings)
        if section.matched_on and not first_of(self.table.frame, [column]):
            raise InputError("The spec joins a ratings file. Pass that file with `ratings`.")
        section = own.infer(self.table, section)
        if not section.questions:
            self.table = own.apply(self.table, section)
            try:
                read_ratings(self.table.frame[section.rating], section.grades)
            except InputError as error:
                section = section.asking("scale", str(error))
        self._record(ratings=section)

    def _months_until_public(self, table: Table) -> int:
        """Return the lag of these rows. A model's own holds only for the ends of periods."""
        lag, date = self.spec.ratings.lag or 0, str(table.date)
        if not lag or self.stated.ratings.lag is not None or self.joined is not None:
            return lag
        dated = table.with_column(date, parse_dates(table.frame[date])).frame
        return lag if vendors.is_period_end(dated, date) else 0

    def _find_roles(self, made_later: tuple[str, ...]) -> None:
        """Find the firm and the date that the spec names. New files need not have a model's own."""
        model, columns = self.purpose.model, self.table.frame.columns
        for role in ("firm", "date"):
            name = getattr(self.spec.roles, role)
            may_lack = (*made_later, model and getattr(model.roles, role))
            if name is not None and (first_of(columns, [name]) or name not in may_lack):
                column: Any = named_column(columns, name, f"the {role}")
                self.table = replace(self.table, **{role: column})

    def _record(self, **sections: Any) -> None:
        self.spec = replace(self.spec, **sections)
