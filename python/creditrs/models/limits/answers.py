"""A rating model's answers under its limits, which scoring, studies and validation all give.

The floor is a distribution of notches of its own, with the floor as its mean default probability.
Where it binds, each grade or better is as likely as the less hopeful of it and the model says.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from pandas import Categorical, DataFrame, Series, concat

from creditrs.credit.default_rates import INDICATIVE, MasterScale, read_master_scale
from creditrs.models.components.ordered_logit import expit
from creditrs.models.limits.rules import Bounds
from creditrs.models.ordered import expected, median
from creditrs.models.rows import Rows

if TYPE_CHECKING:
    from creditrs.models.graded import GradeModel

# The scale of the floor's logistic distribution in notches, around grades with these default rates.
# A low floor may come of one bad year at a sound firm, so it says less of the grade.
_RATES, _SPREADS = (0.009, 0.055), (2.0, 0.9)
# The ends of the floor's range, which like a model's holds 90%.
_RANGE = (0.05, 0.95)


def answer(
    model: "GradeModel",
    frame: DataFrame,
    master_scale: Any = None,
    limits: bool = True,
    *,
    rows: Rows | None = None,
    probabilities: np.ndarray | None = None,
) -> "Answers":
    """Grade each row of a prepared table, within the model's limits.

    Parameters
    ----------
    model : fitted rating model
        One that creditrs 0.2.0 or earlier saved has no limits.
    frame : DataFrame
        The model's inputs, and any statement items beside them, which the floor reads too.
    master_scale : optional
        As in `score_table`. An internal scale has no floor without one.
    limits : bool, default=True
        False gives the model's own grades.
    rows, probabilities : optional
        The model's reading of `frame`, and what it gave those rows, if the caller has them.
    """
    rows = model.read_rows(frame) if rows is None else rows
    own = model.probabilities(rows) if probabilities is None else probabilities
    scale = read_master_scale(master_scale, model.rating_classes_.scale)
    bounds = Bounds(np.full(len(rows), np.nan), np.full(len(rows), "", dtype=object))
    if limits and model.limits_ is not None:
        bounds = model.limits_(model.inputs_, rows.values, frame)
    return Answers(model, rows, own, scale if model.gives_notches else None, bounds)


def floor_grades(model: "GradeModel", master_scale: Any = None) -> Series:
    """Return, for each grade that a floor can give, the least floor that gives it or a worse one.

    It is empty for an internal scale without a master scale.
    """
    scale = read_master_scale(master_scale, model.rating_classes_.scale)
    if scale is None:
        return Series(dtype=float)
    floor = _Floor.of(model, scale)
    return Series(floor.least, scale.rates.index[floor.notches])


@dataclass(frozen=True)
class Answers:
    """What a rating model answers for some rows. Each part is worked out when it is asked for.

    The arrays are filled for every row, also where it is not `rated`. Only `table` blanks those.

    Attributes
    ----------
    own : ndarray
        The model's own probabilities of its classes.
    master_scale : MasterScale or None
        None if the model gives no default probability.
    """

    model: "GradeModel"
    rows: Rows
    own: np.ndarray
    master_scale: MasterScale | None
    bounds: Bounds

    @property
    def rated(self) -> np.ndarray:
        """A mask of the rows that get a grade."""
        return self.bounds.refusal == ""

    @cached_property
    def floored(self) -> np.ndarray:
        """A mask of the rows whose grade or default probability the floor makes worse."""
        if self.master_scale is None or np.isnan(self.bounds.floor).all():
            return np.zeros(len(self.rows), bool)
        is_capped = self._floor.cap(self.bounds.floor) > self.model_notch
        return is_capped | (self.bounds.floor > self.model_pd)

    @cached_property
    def limit(self) -> np.ndarray:
        """The rule that bound each row's grade, in words, or ``""``."""
        words = self.bounds.refusal.copy()
        if self.model.limits_ is not None:
            words[self.floored & self.rated] = self.model.limits_.words["floor_pd"]
        return words

    @cached_property
    def model_notch(self) -> np.ndarray:
        """The position on the scale of the model's own notch."""
        return median(self.model.split_classes(self.own))

    @cached_property
    def notch(self) -> np.ndarray:
        """The position on the scale of the notch."""
        if not self.floored.any():
            return self.model_notch
        return np.maximum(self.model_notch, self._floor.cap(self.bounds.floor))

    @cached_property
    def model_pd(self) -> np.ndarray | None:
        """The model's own default probability."""
        return None if self.master_scale is None else self.master_scale.average(self._own_notches)

    @property
    def pd(self) -> np.ndarray | None:
        """The default probability: the model's own, or the floor if that is higher."""
        return None if self.model_pd is None else np.fmax(self.model_pd, self.bounds.floor)

    @cached_property
    def longer_pds(self) -> dict[str, np.ndarray]:
        """The default probabilities over more years that the master scale gives, by column."""
        if self.master_scale is None or (least := self.pd) is None:
            return {}
        found = {}
        for name, scale in self.master_scale.longer.items():
            # A firm that defaults within a year has done so within three.
            found[name] = least = np.maximum(least, scale.average(self.notch_chances))
        return found

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Rows x classes."""
        return self._limited(self.own, self.model.rating_classes_.starts)

    @cached_property
    def notch_chances(self) -> np.ndarray:
        """Rows x notches."""
        return self._limited(self._own_notches, range(len(self.model.notch_labels)))

    @property
    def floor_in_classes(self) -> np.ndarray:
        """How much the floor adds to the expected class, and so to the sum of the reasons."""
        return expected(self.probabilities) - expected(self.own)

    @property
    def floor_in_notches(self) -> np.ndarray:
        """How much the floor adds to the expected notch."""
        return expected(self.notch_chances) - expected(self._own_notches)

    @cached_property
    def table(self) -> DataFrame:
        """The columns of `model.grade`, with ``model_notch``, ``limit`` and ``pd``."""
        own = self.model.summarise(self.rows, self.own)
        table = own.assign(**self._floored_columns(own)) if self.floored.any() else own
        added: dict[str, Any] = {} if self.pd is None else {"pd": self.pd, **self.longer_pds}
        if not self.rated.all():
            table = table.where(np.broadcast_to(self.rated[:, None], table.shape))
            added = {name: np.where(self.rated, cells, np.nan) for name, cells in added.items()}
        if "notch" in own:
            added["model_notch"] = own["notch"].array
        place = table.shape[1] - len(self.model.outcomes)
        between = DataFrame(added | {"limit": self.limit}, table.index)
        return concat([table.iloc[:, :place], between, table.iloc[:, place:]], axis=1)

    @cached_property
    def _own_notches(self) -> np.ndarray:
        return self.model.notch_chances(self.rows, self.own)

    @cached_property
    def _floor(self) -> "_Floor":
        assert self.master_scale is not None
        return _Floor.of(self.model, self.master_scale)

    @cached_property
    def _floor_or_better(self) -> np.ndarray:
        """For the `floored` rows, the floor's chance of each notch or a better one."""
        return self._floor.or_better(self.bounds.floor[self.floored])

    def _limited(self, chances: np.ndarray, starts: Any) -> np.ndarray:
        """Hold the chances of the grades that begin at the notches `starts` to the floor's."""
        if not self.floored.any():
            return chances
        most = self._floor_or_better[:, np.array(starts[1:]) - 1]
        or_better = np.minimum(chances[self.floored].cumsum(axis=1)[:, :-1], most)
        limited = chances.copy()
        limited[self.floored] = np.diff(or_better, prepend=0, append=1).clip(0)
        return limited

    def _floored_columns(self, own: DataFrame) -> dict[str, Any]:
        """Make each grade and each end of a range the worse of the model's and the floor's."""
        best, worst = np.zeros((2, len(own)), int)
        best[self.floored], worst[self.floored] = (
            (self._floor_or_better < share).sum(axis=1) for share in _RANGE
        )
        notch = self.notch * self.floored
        least = {"notch": notch, "best_notch": best, "worst_notch": worst}
        classes = np.searchsorted(self.model.rating_classes_.starts, [notch, best, worst], "right")
        least |= dict(zip(("predicted", "best", "worst"), classes - 1, strict=True))
        columns: dict[str, Any] = {
            name: Categorical.from_codes(
                np.maximum(own[name].cat.codes, codes), dtype=own[name].dtype
            )
            for name, codes in least.items()
        }
        columns["expected_class"] = own["expected_class"] + self.floor_in_classes
        columns["expected_notch"] = own["expected_notch"] + self.floor_in_notches
        chances = own.columns[-len(self.model.outcomes) :]
        return columns | dict(zip(chances, self.probabilities.T, strict=True))


@dataclass(frozen=True)
class _Floor:
    """How a floor on the default probability becomes a distribution of notches.

    Attributes
    ----------
    notches : ndarray
        The positions on the scale of the grades that a floor can give.
    edges : ndarray
        The point on the scale at which each notch gives way to the next of those.
    centres, spreads, means : ndarray
        Rising centres of the distribution, with its scale and its mean default probability at each.
    """

    notches: np.ndarray
    edges: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    means: np.ndarray

    @classmethod
    def of(cls, model: "GradeModel", scale: MasterScale) -> "_Floor":
        """Take every grade short of default, but no plus or minus if training had none."""
        rates, is_open = scale.rates.to_numpy(), scale.rates.to_numpy() < 1
        if model.rating_classes_.scale is None:
            # A history with few defaults gives rates so low that any loss would mean a C.
            rates = np.maximum(rates, INDICATIVE.rates.to_numpy())
            has_sign = np.array([grade[-1] in "+-" for grade in scale.rates.index])
            if model.notches_ is not None and not has_sign[model.notches_.seen].any():
                is_open &= ~has_sign
        notches = np.flatnonzero(is_open)
        between = np.r_[-np.inf, (notches[:-1] + notches[1:]) / 2, np.inf]
        edges = between[np.searchsorted(notches, np.arange(len(rates)), side="right")]
        centres = np.arange(-1, len(rates) + 2, 0.5)
        around = np.interp(centres, notches, np.log(rates[notches].clip(_RATES[0])))
        spreads = np.interp(around, np.log(_RATES), _SPREADS)
        chances = np.diff(_logistic(edges, centres, spreads), prepend=0)
        means = np.maximum.accumulate(chances[:, notches] @ rates[notches])
        return cls(notches, edges, centres, spreads, means)

    @property
    def least(self) -> np.ndarray:
        """The least floor that gives each of the `notches` or a worse one."""
        return np.r_[0, np.interp(self.edges[self.notches[:-1]], self.centres, self.means)]

    def cap(self, floors: np.ndarray) -> np.ndarray:
        """Return the best notch that each floor allows, which is its distribution's median."""
        reached = np.searchsorted(self.least, floors, side="right") - 1
        return np.where(np.isnan(floors), 0, self.notches[reached])

    def or_better(self, floors: np.ndarray) -> np.ndarray:
        """Return floors x notches: the chance of each notch or a better one."""
        centres, spreads = (
            np.interp(floors, self.means, at) for at in (self.centres, self.spreads)
        )
        return _logistic(self.edges, centres, spreads)


def _logistic(edges: np.ndarray, centres: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    return expit((edges - centres[:, None]) / spreads[:, None])
