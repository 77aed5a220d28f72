"""Today's spec from what the model files of 0.2.0 hold in its place."""

from dataclasses import replace
from typing import Any

from creditrs.data.spec.record import Spec
from creditrs.data.statements.section import Statements


def spec_of_preparation(derivation: Statements | None, derive: bool, **facts: Any) -> Spec:
    """Take over the steps of a study. They name no headers, and so hold for any layout."""
    spec = Spec.stated(**facts, derive=None if derive else False)
    return spec if derivation is None else replace(spec, statements=derivation)


def statements_of_derivation(items: dict[str, str], unit: float | None, **facts: Any) -> Statements:
    """Take over how a study derived its ratios. It left a firm's first quarters without flows."""
    return Statements(derive=True, scale_part_years=False, known_as=items, usual_unit=unit, **facts)
