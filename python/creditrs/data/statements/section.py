"""The section of a spec on financial statements."""

from dataclasses import dataclass

from creditrs.data.statements.ratios import check_formulas
from creditrs.section import Section, fact


@dataclass(frozen=True)
class Statements(Section):
    """How statements become ratios."""

    derive: bool | None = fact("Whether ratios are derived from statement items.", lasting=True)
    items: dict[str, str] = fact("The column of each item.", {}, lasting=True)
    define: dict[str, str] = fact("Your own ratios, each with its formula.", {}, lasting=True)
    unit: float | None = fact("What one unit of the amounts is worth, such as 1e6.", lasting=True)
    ratios: tuple[str, ...] = fact("The derived columns that the model reads.", (), lasting=True)
    sources: dict[str, str] = fact("Where each item came from.", {}, lasting=True)
    sizes_in: float | None = fact("The unit of the model's sizes.", lasting=True)
    currencies: tuple[str, ...] = fact("The currencies of the amounts.", (), lasting=True)

    def __post_init__(self) -> None:
        check_formulas(self.define)
