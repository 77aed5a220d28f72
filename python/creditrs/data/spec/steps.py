"""From files to one table of rows. Training, scoring and validation all take these steps.

Each step first infers what its section of the spec leaves open, and then applies that section.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from creditrs.data import join, market, statements, vendors
from creditrs.data.combine import combine_tables
from creditrs.data.join import Joined
from creditrs.data.labels import Target
from creditrs.data.ratings.file import RatingsFile
from creditrs.data.sources import Sources, side_files
from creditrs.data.spec.record import Spec, SpecOrFile
from creditrs.data.statements import PUBLIC_DATE
from creditrs.data.wide import FIRM, PERIOD_END, is_labelled_by_period, split_period, to_long
from creditrs.errors import InputError, OpenQuestion
from creditrs.reading.dates import are_numbered, parse_dates
from creditrs.reading.headers import first_of, hint, named_column
from creditrs.reading.table import Table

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
    """

    target: Target | None = None
    model: Spec | None = None
    horizon: int | None = None
    current: bool = False
    shocks: Mapping[str, float] | None = None


class Prepared(NamedTuple):
    """The rows, the whole spec that made them, and their join to a ratings file if they had one.

    `left_out` gives a reason for each column that deriving ratios has made useless as an input.
    While the spec has open questions, the table is unfinished.
    """

    table: Table
    spec: Spec
    joined: Joined | None = None
    left_out: Mapping[str, str] = {}

    def answered(self) -> "Prepared":
        """Return this, or ask the open questions."""
        self.spec.require_answers()
        return self


def load_table(files: Any, spec: SpecOrFile | None = None, **options: Any) -> Prepared:
    """Prepare files for their own sake. Each of `options` is a side file or a key of the spec."""
    sides, facts = side_files(options)
    stated = Spec.stated(spec, **facts)
    return prepare(files, stated, Purpose(horizon=stated.roles.horizon), **sides).answered()


def prepare(files: Any, stated: Spec, purpose: Purpose, **sides: Any) -> Prepared:
    """Open the files, and take them through every step.

    Where a file can be read in two ways, one of them is tried, so that all questions are found.
    """
    questions: dict[str, str] = {}
    trial = stated
    while True:
        try:
            model = purpose.model and purpose.model.reading
            prepared = take_steps(
                Sources.open(files, trial.reading, model, **sides), trial, purpose
            )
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
    """Take open files to rows. What is `stated` overrules a model's spec."""
    spec = stated
    if (model := purpose.model) is not None:
        model = model if sources.is_model_layout else model.for_another_layout()
        spec = model.overruled(**stated.facts())
    spec = replace(spec, reading=sources.reading)
    table = _one_table(sources, spec, purpose)
    if purpose.target is not None:
        spec = replace(spec, roles=purpose.target.infer(table.frame, spec.roles))
    table, spec, left_out = _with_ratios(table, spec, stated, sources, purpose)
    if spec.questions:
        return Prepared(table, spec)
    table = _with_roles(table, spec, purpose, made=())
    table, series = market.with_market(table, sources.market, spec.market)
    table, spec, joined = _with_ratings(
        table, replace(spec, market=series), stated, sources, purpose
    )
    _refuse_unknown_columns(stated, table, purpose)
    if purpose.target is not None and table.date and not are_numbered(table.frame[table.date]):
        table = table.with_column(table.date, parse_dates(table.frame[table.date]))
    return Prepared(table, with_roles_of(table, spec), joined, left_out)


def with_roles_of(table: Table, spec: Spec) -> Spec:
    """Record the firm and the date that the table has by now."""
    roles = spec.roles
    for role, name in (("firm", table.firm), ("date", table.date)):
        if name is not None:
            roles = replace(roles.found(role, name, "by its header"), **{role: name})
    return replace(spec, roles=roles)


def _one_table(sources: Sources, spec: Spec, purpose: Purpose) -> Table:
    """Stack and join the main files, and give them one row a period if they have a column each."""
    firm, date = spec.roles.firm, spec.roles.date
    table = combine_tables(sources.files, firm, date)
    frame, outcome = table.frame, purpose.target and purpose.target.column
    table = _with_roles(table, spec, purpose, MADE)
    if date is not None:
        is_wide = date == PERIOD_END and table.date is None and any(map(split_period, frame))
    else:
        joins = sources.ratings is not None
        is_wide = purpose.model is None and is_labelled_by_period(frame, outcome, joins)
    if not is_wide:
        return table
    table, firm = to_long(table, table.firm)
    return replace(table, firm=firm, date=PERIOD_END)


def _with_roles(table: Table, spec: Spec, purpose: Purpose, made: tuple[str, ...]) -> Table:
    """Find the firm and the date that the spec names. New files need not have a model's own."""
    found = {}
    for role in ("firm", "date"):
        name = getattr(spec.roles, role)
        own = purpose.model and getattr(purpose.model.roles, role)
        if name is not None and (first_of(table.frame, [name]) or name not in (*made, own)):
            found[role] = named_column(table.frame.columns, name, f"the {role}")
    return replace(table, **found)


def _with_ratios(
    table: Table, spec: Spec, stated: Spec, sources: Sources, purpose: Purpose
) -> tuple[Table, Spec, dict[str, str]]:
    """Derive ratios if the table holds statements, or if the user asks for some."""
    section, model = spec.statements, purpose.model
    if model is not None:
        section = section.refitted(table).overruled(stated.statements.facts())
        section = section.found("derive", False, "the model was trained on no statements")
    section = statements.infer(table, section)
    spec = replace(spec, statements=section)
    if section.questions or not section.derive:
        return table, spec, {}
    derived = statements.apply(table, section, purpose.shocks)
    if model is not None:
        return derived.for_scoring(model.roles.firm, model.roles.date), spec, {}
    table, date = derived.for_training(), table.date
    # A figure counts from its filing date, also where the user named the period's end.
    guesses_lag = sources.ratings is not None and spec.ratings.lag is None and date is not None
    if guesses_lag and PUBLIC_DATE in table.frame and first_of([str(date)], vendors.PERIOD_ENDS):
        spec = spec.overruled(date=PUBLIC_DATE)
    return table, replace(spec, statements=derived.for_model()), derived.no_inputs()


def _with_ratings(
    table: Table, spec: Spec, stated: Spec, sources: Sources, purpose: Purpose
) -> tuple[Table, Spec, Joined | None]:
    """Give each row its rating from the ratings file, if there is one."""
    if sources.ratings is None:
        if sources.issues is not None:
            raise InputError("`issues` applies to a ratings file. Pass one with `ratings`.")
        return table, spec, None
    file, section = RatingsFile.open(sources.ratings, sources.issues), spec.ratings
    saved = purpose.model and purpose.model.ratings
    if saved is not None:
        section = saved.under(stated.ratings, [*table.frame, *file.frame, *file.issuers.frame])
    section = join.infer(table, file, section, remembered=saved.agency if saved else None)
    if section.questions:
        return table, replace(spec, ratings=section), None
    joined = join.apply(table, file, section, purpose.horizon, purpose.current)
    return joined.labelled(), replace(spec, ratings=section), joined


def _refuse_unknown_columns(stated: Spec, table: Table, purpose: Purpose) -> None:
    """Refuse a spec that speaks of a column which neither these files nor its own had."""
    known = {*map(str, table.frame), *stated.reading.headers}
    known |= set() if purpose.model is None else purpose.model.columns.use.keys()
    for name in stated.columns.use:
        if name not in known:
            hinted = hint(table.frame, name)
            raise InputError(f"There is no column {name!r} (in the spec) in the table. {hinted}")
