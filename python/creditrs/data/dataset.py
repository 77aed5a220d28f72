"""From files to what a study needs: usable rows, a target and the input columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.ratios import is_share_signal
from creditrs.data.excluded import combine, listing, skipped_rows
from creditrs.data.hindsight import set_afterwards
from creditrs.data.inputs import infer_columns
from creditrs.data.join_record import (
    LABEL_DATE,
    Remembered,
    label_dates,
    recorded,
    timing,
)
from creditrs.data.labelling import label_rows
from creditrs.data.labels import Labels, RatingTarget, Target
from creditrs.data.market import SECTOR_TOTAL
from creditrs.data.roles import as_input
from creditrs.data.sources import as_list, side_files
from creditrs.data.spec.record import Spec, SpecOrFile
from creditrs.data.spec.sections import INPUT, LEFT_OUT
from creditrs.data.spec.steps import Prepared, Purpose, prepare
from creditrs.errors import InputError
from creditrs.reading.dates import (
    add_months,
    check_months,
)


@dataclass(frozen=True)
class Dataset:
    """A table ready for a study.

    Attributes
    ----------
    frame : pandas.DataFrame
        The usable rows under their own labels: the firm, the parsed date, and the inputs.
    target : pandas.Series
        Ratings as an ordered categorical, best first, or true for distress.
    inputs : list of str
        The input columns.
    excluded : pandas.DataFrame
        ``kind``, ``name`` and ``reason`` of every row and column left out since the file was read.
    n_rows : int
        The rows read: those of `frame` and those in `excluded`.
    firm, date : str or None
        The columns that hold them.
    distressed : str or None
        The value of the target that means distress.
    horizon : int
        The months by which the labels were taken from later rows or dates of the same table.
    join_horizon : int or None
        The same for labels that came from a ratings file.
    label_dates : pandas.Series or None
        When each row's target became known.
    months_to_event : pandas.Series or None
        For distress within a horizon, the months until each distressed row's firm fails.
    changes : pandas.DataFrame or None
        For a study of rating changes, the result of `rating_changes` for every row of `table`,
        and ``still_rated``: whether the firm has a rating other than default in the end.
    matches : pandas.DataFrame or None
        With a ratings file, each firm of the table and how it was found there.
    notes : list of str
        What was decided on the user's behalf, in sentences.
    long_names : dict
        The file's second row of column names, if it has one.
    name : str or None
        The name of the file.
    table : pandas.DataFrame
        Every row and column before any were chosen, for options that name another column.
    spec : Spec
        How the files became these rows, which the study's model keeps.
    listed : pandas.DataFrame or None
        With share prices, each firm of the table and the prices that it has.
    latest_prices : pandas.DataFrame or None
        For a study of rating changes, the signals of each row of `table` as of the last price.
    """

    frame: pd.DataFrame
    target: pd.Series
    inputs: list[str]
    excluded: pd.DataFrame
    n_rows: int
    firm: str | None = None
    date: str | None = None
    distressed: str | None = None
    label_dates: pd.Series | None = None
    horizon: int = 0
    join_horizon: int | None = None
    months_to_event: pd.Series | None = None
    changes: pd.DataFrame | None = None
    matches: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)
    long_names: dict[str, str] = field(default_factory=dict)
    name: str | None = None
    table: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    spec: Spec = field(default_factory=Spec)
    listed: pd.DataFrame | None = None
    latest_prices: pd.DataFrame | None = None


def load_dataset(
    files: Any,
    target: Target,
    *,
    spec: SpecOrFile | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    **options: Any,
) -> Dataset:
    """Read and join files, choose the usable rows and the inputs, and list the rest with reasons.

    Every study starts here.

    Parameters
    ----------
    files : DataFrame, path or a list of them
        The table. It is not changed.
    target : Target
        What the study predicts. What it leaves unsaid is taken from `spec`.
    spec : Spec or path, optional
        How to read the files.
    drop, keep : sequence of str
        Columns that are no inputs, and columns that are, whatever they look like.
    **options
        Side files such as `ratings`, and keys of the spec such as `firm`, which overrule it.
    """
    sides, facts = side_files(options)
    stated = Spec.stated(spec, **facts).overruled(**target.stated())
    target = target.filled(stated)
    check_months(horizon=target.horizon)
    if not (as_list(sides.get("ratings")) or as_list(sides.get("prices"))):
        _refuse_unused(facts, target)
    horizon = 0 if target.is_input else target.horizon
    purpose = Purpose(target, horizon=horizon, current=target.is_input)
    prepared = prepare(files, stated, purpose, **sides).answered()
    was_joined = prepared.joined is None and LABEL_DATE in prepared.table.frame
    if was_joined and isinstance(past := getattr(files, "attrs", {}).get("join"), Remembered):
        prepared = _with_remembered(prepared, past)
    data = choose_rows(prepared, target, drop, keep)
    if not data.inputs:
        raise InputError(
            f"No column is left as an input: {len(data.spec.columns.use)} are identifiers, dates, "
            "constant or dropped. Add columns of ratios, or insist on one with `keep`."
        )
    join = recorded(data.table) if was_joined else {}
    if "horizon" not in join or "lag" not in join:
        return data
    note = timing(str(data.date), join["lag"], join["horizon"])
    notes = data.notes if note in data.notes else [*data.notes, note]
    return replace(data, notes=notes, join_horizon=join["horizon"] + data.horizon)


def _with_remembered(prepared: Prepared, past: Remembered) -> Prepared:
    """Restore what the rows of `build_panel` say of their join in ``attrs``."""
    spec = prepared.spec.overruled(series=(*past["series"], *prepared.spec.market.series))
    if spec.market.market_value is None and SECTOR_TOTAL in prepared.table.frame:
        spec = spec.overruled(market_value=past["market_value"], sector=past["sector"])
    return prepared._replace(table=past.added_to(prepared.table), spec=spec)


def choose_rows(
    prepared: Prepared, target: Target, drop: Sequence[str] = (), keep: Sequence[str] = ()
) -> Dataset:
    """Choose the usable rows of a prepared table, and its inputs."""
    table, spec, join, of_statements, shares = prepared
    target = target if join is None else target.after(join)
    frame, _, firm, date, timeline, reasons, labels, notes, spec = label_rows(
        table, spec, target, keep
    )
    used = reasons.used
    if not used.any():
        raise InputError(f"No row can be used: {reasons.tally()}. Check the columns named.")

    rows = frame if used.all() else frame[used]
    firms = None if timeline.firms is None else pd.factorize(timeline.firms[used])[0]
    labels = labels.of_rows(used)
    known = None if date is None else label_dates(rows, rows[date])
    columns = infer_columns(
        replace(table, frame=rows, firm=firm, date=date), spec,
        firms=firms, left_out=of_statements, labels=labels, known=known, drop=drop, keep=keep,
    )  # fmt: skip
    inputs = [name for name in rows if columns.use.get(str(name)) == INPUT]
    kept = {name: rows[name] for name in (firm, date) if name is not None}
    kept |= {name: as_input(rows[name]) for name in inputs}
    if known is not None:
        known = _when_known(rows, labels, firms, known, notes)
    earlier = skipped_rows(table)
    left_out = (name for name in rows if columns.use.get(str(name)) == LEFT_OUT)
    why = {name: columns.evidence[f"use.{name}"] for name in left_out}
    return Dataset(
        frame=pd.DataFrame(kept, copy=False),
        target=labels.values,
        inputs=inputs,
        excluded=combine(
            [earlier, listing("row", reasons.series(frame.index)), listing("column", why)]
        ),
        n_rows=len(frame) + len(earlier),
        firm=firm,
        date=date,
        distressed=labels.distressed,
        label_dates=known,
        horizon=labels.months,
        join_horizon=None if join is None else join.horizon,
        months_to_event=labels.months_to_event,
        changes=labels.changes,
        matches=None if join is None else join.matches(),
        notes=notes,
        long_names=table.long_names,
        name=table.name,
        table=frame,
        spec=for_inputs(replace(spec, columns=columns), inputs),
        listed=shares and shares.matches(),
        latest_prices=shares.latest() if shares and target.is_input else None,
    )


def for_inputs(spec: Spec, inputs: list[str]) -> Spec:
    """Forget the series and ratios that are no inputs, so that scoring does not need them."""
    series = tuple(name for name in spec.market.series if name in inputs)
    kept = spec.statements.for_inputs(inputs)
    prices = replace(spec.prices, signals=())
    if signals := tuple(filter(is_share_signal, inputs)):
        prices = prices.found("signals", signals, "by their headers")
    spec = replace(spec, prices=prices)
    return replace(spec, market=replace(spec.market, series=series), statements=kept)


def _refuse_unused(options: dict[str, Any], target: Target) -> None:
    """Refuse the options of a join where there is none."""
    for name in ("lag",) if isinstance(target, RatingTarget) else ("lag", "agency"):
        if options.get(name) is not None:
            raise InputError(f"`{name}` applies to a ratings file. Pass one with `ratings`.")


def _when_known(
    rows: pd.DataFrame,
    labels: Labels,
    firms: np.ndarray | None,
    dates: pd.Series,
    notes: list[str],
) -> pd.Series:
    """Date the labels. Those that were set afterwards were not known before the file's end."""
    given = labels.months == 0 and LABEL_DATE not in rows
    if not (given and firms is not None and set_afterwards(labels.values, firms, dates)):
        return add_months(dates, labels.months)
    notes.append(
        f"{labels.values.name!r} stays the same on all of a firm's dates, so it seems to have been "
        "set afterwards. No label was then known at an earlier date, and there is no test on later "
        "dates. For one, give each row the label of its own time."
    )
    return pd.Series(dates.max(), dates.index)
