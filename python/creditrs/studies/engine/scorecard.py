"""The scorecard's place in a study: it is tested in every fold, and its page is reported."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.ratios import find_ratio, is_share_signal
from creditrs.data.dataset import Dataset
from creditrs.models.ordered import median
from creditrs.models.scorecard.model import RatingScorecard, ScorecardModel
from creditrs.patterns import Pattern
from creditrs.studies.engine.design import Contender, Design, Details, Trial
from creditrs.studies.engine.parallel import Task

_POINTS_A_STEP = 20
_LOOKS_BACK = Pattern(r"\b(previous|opening|average)\s*\(")


def scorecard(kind: Callable[..., ScorecardModel]) -> dict[str, Contender]:
    """Enter a scorecard of ratings or of distress in a study's table of models."""

    def build(design: Any, _: Trial) -> ScorecardModel:
        shared = {name: value for name, value in design.shared.items() if name != "quick"}
        return kind(**shared, monotonic=design.monotonic, exclude=_not_of_one_row(design.data))

    return {"scorecard": Contender("the scorecard", "own", build)}


def page_of_points(design: Design) -> Task:
    """Fit the scorecard on all rows, for the report."""
    return Task(partial(_page, design), len(design.sample.firms))


def _page(design: Design) -> Details:
    build = design.contenders["scorecard"].build
    assert build is not None
    model: Any = build(design, Trial(design.all_rows)).on_trial()
    design.fit([model], design.data.frame, design.all_rows)
    return {"scorecard": model.table_, "scorecard_totals": _totals(model)}, []


def _totals(model: Any) -> pd.DataFrame:
    """List the least total of points for each grade, or the PD at a few round totals."""
    chances = model.chances_by_total()
    table = pd.DataFrame({"points": range(len(chances))})
    if not isinstance(model, RatingScorecard):
        return table.assign(pd=chances)[::_POINTS_A_STEP].reset_index(drop=True)
    table["grade"] = np.array(model.notch_labels)[median(chances)]
    return table.drop_duplicates("grade", ignore_index=True)


def _not_of_one_row(data: Dataset) -> list[str]:
    """List the inputs that cannot be worked out from one year's row of the user's file."""
    statements = data.spec.statements
    formulas = {name: ratio.formula for name in statements.ratios if (ratio := find_ratio(name))}
    formulas |= statements.define
    of_two_years = [name for name in data.inputs if _LOOKS_BACK.search(formulas.get(name, ""))]
    return [*of_two_years, *filter(is_share_signal, data.inputs), *data.spec.market.series]
