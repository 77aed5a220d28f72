"""The one description of how a scorecard grades a firm, from which each export is written.

It is the program of formulas that Python runs, from a row's figures to its points and limits, and
the tables that take those to a notch and a default probability.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd

from creditrs.credit.default_rates import read_master_scale
from creditrs.credit.formulas import Program, quoted
from creditrs.data.spec.record import Spec
from creditrs.data.statements.amounts import define_items
from creditrs.data.statements.ratios import define_ratios
from creditrs.data.statements.section import Statements
from creditrs.errors import InputError
from creditrs.models.limits import floor_grades
from creditrs.models.limits.rules import REFUSALS
from creditrs.models.ordered import median
from creditrs.models.scorecard.card import Levels
from creditrs.models.scorecard.model import DistressScorecard, RatingScorecard, ScorecardModel


@dataclass(frozen=True)
class Figure:
    """A number that the user gives."""

    name: str


@dataclass(frozen=True, eq=False)
class Category:
    """The points for a text that the user gives: by its `levels`, or `blank` if there is none."""

    name: str
    levels: Levels
    blank: int


@dataclass(frozen=True)
class Lookup:
    """A `column` of a `table`, in the last row whose first cell is at most the value named `of`."""

    table: str
    column: str
    of: str


Source = Figure | Category | Lookup


class Calculation:
    """A program without rows, and where each of its columns comes from.

    Attributes
    ----------
    program : Program
    sources : list
        One for each of the program's columns, in their order.
    tables : dict of str to DataFrame
        What the lookups read, by title.
    results : dict
        The program's name for each of ``points, model_notch, notch, pd, limit`` that there is.
    """

    def __init__(self, model: Any, master_scale: Any = None) -> None:
        if not isinstance(model, ScorecardModel):
            raise InputError(
                f"Only a scorecard can be exported, and this is a {type(model).__name__}. Run "
                "creditrs rate or creditrs distress again with --model scorecard, and export the "
                "model.creditrs that it saves."
            )
        self.model, self.spec = model, model.spec_ or Spec()
        self.program, self.sources = Program(np.empty(0)), list[Source]()
        self.tables: dict[str, pd.DataFrame] = {}
        self.results: dict[str, str] = {}
        self._master_scale = master_scale

    def read(self, column: str) -> None:
        """Take a column of numbers from the user, with training's codes for a missing figure."""
        self._add(column, Figure(column))
        reading, name = self.spec.reading, quoted(column)
        codes = pd.to_numeric([*reading.missing, *reading.placeholders.get(column, ())], "coerce")
        for code in codes[np.isfinite(codes)].tolist():
            self.define(column, f"{name} + 0 * positive(abs({name} - {code!r}))")

    def read_items(self, items: Collection[str], unit: str) -> None:
        """Take statement items from the user, in the unit that a figure named `unit` gives."""
        self._add(unit, Figure(unit))
        self.define("#factor", f"{quoted(unit)} / {self.spec.statements.sizes_in or 1.0!r}")
        for item in items:
            self._add(item, Figure(item))
            self.define(item, f"{item} * `#factor`")

    def define(self, name: str, formula: str) -> None:
        """Name a formula. One that reads what there is not is missing in every row."""
        if not self.program.define(name, formula, math.inf):
            self.program.define(name, "0 / 0")

    def derive(self, section: Statements, columns: Collection[str]) -> None:
        """Work out the model's inputs from the statements in the `columns` that have been read."""
        define_items(self.program, section, columns)
        trained = self.spec.statements
        define_ratios(self.program, trained.define, section.factor)
        for name in map(str, self.model.inputs_):
            if name in trained.define:
                self.define(name, quoted(f"={name}"))
            elif name not in trained.ratios:
                self.define(name, quoted(f"@{name}"))

    def grade(self) -> None:
        """Go on from the model's inputs to the results."""
        model, card = self.model, self.model.card
        for line in card.lines:
            name = str(model.inputs_[line.column])
            self.define(name, quoted(name))
            self.define(points_of(name), line.formula(quoted(name)))
        for levels in card.levels:
            name = str(model.inputs_[levels.column])
            self._add(points_of(name), Category(name, levels, self._blank_points(levels)))
        parts = [quoted(points_of(name)) for name in model.used_inputs]
        self.define("#points", " + ".join(parts) or "0")
        every_total = np.arange(card.most + 1)
        if isinstance(model, RatingScorecard):
            self._grade_rating(model, every_total)
            return
        chances = cast(DistressScorecard, model).chances_by_total()
        self.tables["Points"] = pd.DataFrame({"points": every_total, "pd": chances})
        self._add("#pd", Lookup("Points", "pd", "#points"))
        self.results = {"points": "#points", "pd": "#pd"}

    def _grade_rating(self, model: RatingScorecard, every_total: np.ndarray) -> None:
        """Look up the model's own grade, and then take the worse of it and the floor's."""
        labels = np.array(list(map(str, model.notch_labels)))
        scale = read_master_scale(self._master_scale, model.rating_classes_.scale)
        chances = model.chances_by_total()
        own = median(chances)
        points = pd.DataFrame({"points": every_total, "notch": labels[own], "position": own})
        self.tables["Points"] = points
        self.tables["Notches"] = pd.DataFrame({"position": range(len(labels)), "notch": labels})
        self._add("#model position", Lookup("Points", "position", "#points"))

        assert model.limits_ is not None
        rules = model.limits_.define(self.program)
        holds = {rule: rule for rule in REFUSALS if rule in rules}
        # Adding this changes nothing for a firm that is rated, and blanks the result of any other.
        self.define("#rated", f"0 * positive(missing(0 / 0, {', '.join(holds)}) - {len(holds)})")
        if scale is not None:
            points["pd"] = scale.average(chances)
            self._add("#model pd", Lookup("Points", "pd", "#points"))
        if scale is not None and "floor_pd" in rules:
            least = floor_grades(model, scale)
            positions = pd.Index(model.notch_labels).get_indexer(least.index)
            floors = {"floor": least.to_numpy(), "notch": labels[positions], "position": positions}
            self.tables["Floors"] = pd.DataFrame(floors)
            self._add("#floor position", Lookup("Floors", "position", "floor_pd"))
            holds["floor_pd"] = (
                "first(positive(floor_pd - `#model pd`), "
                "positive(`#floor position` - `#model position`))"
            )
        self.define("#position", "max(`#model position`, optional(`#floor position`)) + `#rated`")
        self.define("#pd", "max(`#model pd`, optional(floor_pd)) + `#rated`")
        self.define("#rated points", "`#points` + `#rated`")
        numbered = [f"0 * {test} + {number}" for number, test in enumerate(holds.values(), 1)]
        self.define("#rule", f"first(0 / 0, {', '.join([*numbered, '0'])})")
        words = ["", *(model.limits_.words[rule] for rule in holds)]
        self.tables["Limits"] = pd.DataFrame({"rule": range(len(words)), "limit": words})

        self._add("#model notch", Lookup("Notches", "notch", "#model position"))
        self._add("#notch", Lookup("Notches", "notch", "#position"))
        self._add("#limit", Lookup("Limits", "limit", "#rule"))
        self.results = {"points": "#rated points", "model_notch": "#model notch", "notch": "#notch"}
        self.results |= {"pd": "#pd"} if scale is not None else {}
        self.results["limit"] = "#limit"

    def _blank_points(self, levels: Levels) -> int:
        """Give a row without an agency the usual one's points, and any other those of "other"."""
        agency = self.model.agency_input
        if agency is None or agency.column != self.model.inputs_[levels.column]:
            return int(levels.points[-1])
        return int(levels.points[levels.names.index(agency.usual(self.spec.ratings.agency))])

    def _add(self, name: str, source: Source) -> None:
        self.program.add_column(name, np.empty(0))
        self.sources.append(source)


def points_of(name: object) -> str:
    """Return the program's name for the points of an input."""
    return f"#points of {name}"
