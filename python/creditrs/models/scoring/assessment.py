"""One pass of a model over a table: the scores, and all that memos and summaries draw on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, cast

import numpy as np
import pandas as pd

from creditrs.credit.default_rates import MasterScale, read_master_scale
from creditrs.credit.formulas import BOUND
from creditrs.credit.shocks import item_label, lacks_item, read_change
from creditrs.data.statements import DOUBT
from creditrs.errors import InputError
from creditrs.models.base import CreditModel
from creditrs.models.graded import GradeModel
from creditrs.models.limits import Answers, answer
from creditrs.models.rows import Rows, firm_codes, row_dates
from creditrs.models.scoring import stress
from creditrs.models.scoring.moves import moves_in_words
from creditrs.models.scoring.overrides import Decision, Overrides, read_overrides
from creditrs.models.scoring.reasons import Reasons
from creditrs.models.scoring.sense import InputSense
from creditrs.models.scoring.source import Source
from creditrs.models.units import refuse_wrong_units
from creditrs.reading.table import Table

MAX_REASONS = 20
STRESSED = "stressed_"


@dataclass(frozen=True)
class Assessment:
    """A model and a table that it has read. Each result is worked out when it is first asked for.

    Attributes
    ----------
    source : Source
        The files, and how they are prepared.
    rows : Rows
        The prepared table as the model sees it.
    shocks : dict
        The share by which each item or input is shocked.
    master_scale : MasterScale or None
        None if the model gives no default probability.
    limits : bool
        Whether a rating model's grades are limited.
    overrides : dict or None
        An analyst's overrides of some rows.
    """

    model: CreditModel
    source: Source
    rows: Rows
    shocks: dict[Any, float]
    master_scale: MasterScale | None
    limits: bool = True
    overrides: Overrides | None = None

    @property
    def table(self) -> Table:
        """The prepared table."""
        return self.source.table

    @cached_property
    def sense(self) -> InputSense:
        """What is known of the model's inputs."""
        return InputSense(self.model)

    @cached_property
    def inputs(self) -> pd.DataFrame:
        """The inputs as the model read them. Text that it does not know stays as given."""
        return self.model.schema_.labelled(self.rows.values, self.table.frame)

    @cached_property
    def checked_inputs(self) -> pd.DataFrame:
        """The same for checks, in which having no debt or no share price must raise no doubt."""
        values, medians = self.rows.values, self.sense.quantiles[:, 50]
        is_best = (values == BOUND) & (self.sense.signs > 0)
        unlisted = getattr(self.model, "unlisted_", None)
        if unlisted is None and not is_best.any():
            return self.inputs
        values = np.where(is_best, medians, values)
        if unlisted is not None:
            values[np.ix_(unlisted.among(self.rows), unlisted.signals)] = medians[unlisted.signals]
        return self.model.schema_.labelled(values, self.table.frame)

    @cached_property
    def reasons(self) -> Reasons:
        """Each input's effect on each row."""
        return Reasons.of(self.sense, self.rows, self.inputs)

    @property
    def roles(self) -> dict[str, Any]:
        """The table's columns for the ``firm`` and the ``date``, where it has them."""
        return self.source.roles

    @cached_property
    def n_firms(self) -> int:
        """The number of firms. Without a column of firms, each row is one."""
        firm = self.roles.get("firm")
        return len(self.rows) if firm is None else self.table.frame[firm].nunique()

    @cached_property
    def by_firm(self) -> Rows:
        """The rows with their firms and dates, also where the model itself reads no history."""
        frame, date = self.table.frame, self.roles.get("date")
        dates = None if date is None else row_dates(frame, date, self.model.day_first_)
        return replace(self.rows, firms=firm_codes(frame, self.roles.get("firm")), dates=dates)

    @cached_property
    def period_ends(self) -> np.ndarray | None:
        """The day that each row's figures are as of. The model's date may be their publication."""
        column = self.source.period_column
        if column is None:
            return self.by_firm.dates
        return self.table.frame[column].to_numpy("datetime64[D]")

    @cached_property
    def latest(self) -> np.ndarray:
        """The position of each firm's latest row, in the table's order."""
        rows = self.by_firm
        candidates = pd.Series(latest_rows(rows))
        return candidates[~pd.Index(rows.firms[candidates]).duplicated(keep="last")].to_numpy()

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Rows x outcomes, as the model itself gives them."""
        return self.model.probabilities(self.rows)

    @cached_property
    def answers(self) -> Answers | None:
        """A rating model's answers, within its limits. None for any other model."""
        return self._answer(self.table.frame, self.rows, self.probabilities)

    @cached_property
    def decision(self) -> Decision | None:
        """The final grades, after any overrides. None for a model that gives no notches."""
        if self.answers is None or not self.model.gives_notches:
            return None
        return Decision.of(self.answers, self.overrides or {})

    @cached_property
    def item_shocks(self) -> dict[str, float]:
        """The shocks that run through the statements."""
        return {name: share for name, share in self.shocks.items() if self.source.has_item(name)}

    @cached_property
    def input_shocks(self) -> dict[int, float]:
        """The other shocks, by the position of the input that each one moves."""
        named = {name: share for name, share in self.shocks.items() if name not in self.item_shocks}
        return stress.input_shocks(self.sense, named)

    @cached_property
    def shocked_rows(self) -> Rows:
        """The rows under the shocks."""
        rows = self._reread(self.shocked_frame) if self.item_shocks else self.rows
        return stress.shock_inputs(self.sense, rows, self.input_shocks)

    @cached_property
    def unshocked(self) -> dict[str, np.ndarray]:
        """For each shock, under its label, a mask of the firms that lack its figure at present."""
        items, gaps = self.table.frame.iloc[self.latest], np.isnan(self.rows.values[self.latest])
        lacking = {item_label(item): lacks_item(items, item) for item in self.item_shocks}
        return lacking | {self.sense.label(j): gaps[:, j] for j in self.input_shocks}

    def results_under(self, shocks: Mapping[str, float]) -> pd.DataFrame:
        """Return each row's grade and probabilities under other shocks to statement items."""
        frame = self.source.shocked(shocks)
        rows = self._reread(frame)
        own = self.model.probabilities(rows)
        return self._results(self._answer(frame, rows, own), own)

    @cached_property
    def is_adverse(self) -> bool:
        """Whether some of the shocks do harm, and none helps."""
        return stress.is_adverse(self.sense, self.item_shocks, self.input_shocks)

    @cached_property
    def stressed_probabilities(self) -> np.ndarray:
        """Rows x outcomes under the shocks, as the model itself gives them."""
        if not self.is_adverse:
            return self.model.probabilities(self.shocked_rows)
        rows = self.rows, self.shocked_rows
        return stress.adverse_probabilities(self.sense, *rows, before=self.probabilities)

    @cached_property
    def stressed_answers(self) -> Answers | None:
        """The `answers` under the shocks, for the same firms that are rated without them."""
        stressed = self._answer(self.shocked_frame, self.shocked_rows, self.stressed_probabilities)
        if stressed is None or self.answers is None:
            return None
        floor, before = stressed.bounds.floor, self.answers.bounds
        floor = np.fmax(floor, before.floor) if self.is_adverse else floor
        return replace(stressed, rows=self.rows, bounds=before._replace(floor=floor))

    @cached_property
    def results(self) -> pd.DataFrame:
        """Each row's grade and probabilities, with those under the shocks beside them."""
        results = self._results(self.answers, self.probabilities)
        if not self.shocks:
            return results
        stressed = self._results(self.stressed_answers, self.stressed_probabilities)
        if self.model.gives_notches:
            kept = stressed.filter(["notch", "expected_notch", "pd"])
        else:
            kept = stressed.drop(columns=["best", "worst", "limit"], errors="ignore")
        if self.is_adverse:
            # Rounding in the far tails must not show as a gain.
            figures = kept.columns.intersection(["expected_notch", "pd"])
            kept = kept.assign(**{name: np.maximum(kept[name], results[name]) for name in figures})
        place = results.columns.get_loc(kept.columns[-1]) + 1
        parts = results.iloc[:, :place], kept.add_prefix(STRESSED), results.iloc[:, place:]
        return pd.concat(parts, axis=1)

    @cached_property
    def flags(self) -> pd.DataFrame:
        """Whether each row lies ``outside`` the training data, and in ``outside_why`` how.

        Where some statement does not add up, ``doubt`` says how.
        """
        main = self.sense.main.tolist() if np.isnan(self.rows.values).any() else []
        flags = self.model.profile_.outside(
            self.checked_inputs, [self.model.inputs_[j] for j in main]
        )
        doubts = {DOUBT: self.table.frame[DOUBT].to_numpy()} if DOUBT in self.table.frame else {}
        return flags.rename(columns={"why": "outside_why"}).assign(**doubts)

    @property
    def graded(self) -> GradeModel:
        """The model, for callers that have seen that it gives notches."""
        return cast(GradeModel, self.model)

    @cached_property
    def firm_labels(self) -> list[list[str]]:
        """For each of the `latest` rows, the firm's name and code, or failing those the row."""
        naming = [
            name for name in (self.source.name_column, self.roles.get("firm")) if name is not None
        ]
        cells = self.table.frame[naming].iloc[self.latest]
        return [
            list(dict.fromkeys(str(cell) for cell in row if pd.notna(cell))) or [f"Row {label}"]
            for label, row in zip(cells.index, cells.to_numpy(object), strict=True)
        ]

    @property
    def grade_column(self) -> str:
        """The column of `results` that holds the finest grade."""
        return "notch" if self.model.gives_notches else "predicted"

    def scores(self, reasons: int = 3) -> pd.DataFrame:
        """Return the table that `score_table` describes."""
        if not isinstance(reasons, Integral) or not 0 <= reasons <= MAX_REASONS:
            raise InputError(f"The number of reasons must be 0 to {MAX_REASONS}, not {reasons!r}.")
        parts = [self.results]
        if reasons:
            searched, floor = latest_rows(self.rows), None
            if self.answers is not None:
                # Advice on the model's own grade would mislead where a limit has replaced it.
                searched = searched[self.answers.limit[searched] == ""]
                floor = self.answers.floor_in_classes * self.answers.rated
            to_change = moves_in_words(self.reasons, self.rows, searched, reasons)
            parts.append(self.reasons.in_words(reasons, floor).assign(to_change=to_change))
        if self.overrides is not None and self.decision is not None:
            parts.insert(0, pd.DataFrame(self.decision.columns(), self.results.index))
        scores = pd.concat([*parts, self.flags], axis=1)
        naming = [*self.roles.values(), self.source.name_column, self.source.period_column]
        frame = self.table.frame
        labels = frame[[name for name in frame if name in naming and name not in scores]]
        return pd.concat([labels, scores], axis=1)

    def drift(self) -> pd.DataFrame:
        """Return the table that `drift_table` describes."""
        drift = self.model.profile_.drift(self.inputs, self.n_firms)
        return drift[~drift["feature"].isin(self.source.supplied)].reset_index(drop=True)

    def migration(self) -> pd.DataFrame:
        """Count the firms by their latest grade, and by what the shocks make of it."""
        latest = self.results.iloc[self.latest]
        return stress.migration(latest[self.grade_column], latest[STRESSED + self.grade_column])

    @cached_property
    def shocked_frame(self) -> pd.DataFrame:
        """The prepared table under the shocks to statement items."""
        return self.source.shocked(self.item_shocks) if self.item_shocks else self.table.frame

    def _reread(self, frame: pd.DataFrame) -> Rows:
        return replace(self.rows, values=self.model.read_rows(frame, check_units=False).values)

    def _answer(self, frame: pd.DataFrame, rows: Rows, own: np.ndarray) -> Answers | None:
        model, scale = self.model, self.master_scale
        if not isinstance(model, GradeModel):
            return None
        return answer(model, frame, scale, self.limits, rows=rows, probabilities=own)

    def _results(self, answers: Answers | None, probabilities: np.ndarray) -> pd.DataFrame:
        results = (
            answers.table.copy() if answers else self.model.summarise(self.rows, probabilities)
        )
        if (scales := self.source.scales) is not None:
            results.insert(results.shape[1] - len(self.model.outcomes), "scale", scales)
        return results


def assess(
    model: Any,
    files: Any,
    shocks: Mapping[Any, Any] | None = None,
    master_scale: Any = None,
    check_units: bool | None = None,
    limits: bool = True,
    overrides: Any = None,
    **options: Any,
) -> Assessment:
    """Prepare and read a table. The arguments are those of `score_table`."""
    model.check_fitted()
    if not isinstance(shocks, Mapping | None):
        raise InputError("`shocks` must map names to changes, such as {'ebitda': -0.2}.")
    scale = _master_scale(model, master_scale)
    source = Source.open(model, files, **options)
    if not len(source.table.frame):
        raise InputError("The table has no rows. Pass the rows to score.")
    shares = {}
    for name, change in (shocks or {}).items():
        standard = source.item_named(name) or name
        shares[standard] = read_change(standard, change)
    rows = model.read_rows(source.table.frame, check_units=False)
    assessment = Assessment(model, source, rows, shares, scale, limits)
    if model.check_units if check_units is None else check_units:
        numeric, insist = model.schema_.numeric, "pass `check_units=False`"
        n_firms = assessment.n_firms
        refuse_wrong_units(
            model.profile_, rows.values, numeric, n_firms, insist, source.derived, source.unit
        )
    if overrides is None:
        return assessment
    if not model.gives_notches:
        raise InputError("`overrides` move a grade by notches, so they need a rating model.")
    rows_of = source.finder(latest_rows(assessment.by_firm))
    return replace(
        assessment, overrides=read_overrides(overrides, model.rating_classes_.scale, rows_of)
    )


def latest_rows(table: Rows) -> np.ndarray:
    """Return the positions of the rows that are in no other row's past."""
    if table.dates is None:
        return np.arange(len(table))
    dates = pd.Series(table.dates)
    return np.flatnonzero(~(dates < dates.groupby(table.firms).transform("max")))


def _master_scale(model: Any, given: Any) -> MasterScale | None:
    if model.gives_notches:
        return read_master_scale(given, model.rating_classes_.scale)
    if given is not None:
        raise InputError(
            "`master_scale` needs a model that gives notches. Use a rating model, and fit it again "
            "if creditrs 0.1.0 saved it."
        )
    return None
