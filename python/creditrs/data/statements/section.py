"""The section of a spec that says how statements become items and ratios."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

from creditrs.credit.items import ITEMS, LINES
from creditrs.data.layouts.layout import CASH_FLOW, INCOME, PERIOD, TO_DATE, YEAR
from creditrs.data.statements.columns import columns_read
from creditrs.data.statements.headers import VENDORS
from creditrs.data.statements.ratios import SIZES, check_formulas
from creditrs.data.statements.recognition import candidates
from creditrs.errors import InputError, setting
from creditrs.reading.headers import first_of
from creditrs.reading.table import Table
from creditrs.section import Section, fact


@dataclass(frozen=True)
class Statements(Section):
    """Which columns hold which lines, in what unit, and what time their flows cover."""

    derive: bool | None = fact("Whether ratios are derived from statements.", lasting=True)
    vendor: str | None = fact("The vendor by whose names and habits the columns are read.")
    is_derived: bool | None = fact("Whether the file is a result of creditrs, ratios and all.")
    firm_code: str | None = fact("The column that tells whose statement a row is.")
    period_end: str | None = fact("The column of the last day that a statement covers.")
    filed: str | None = fact("The column of the day on which a statement became public.")
    items: dict[str, Any] = fact(
        "Each line's column, or a formula on columns. Of a list, a row takes the first that has a "
        "figure, or for borrowings their sum. An empty list means that the file lacks the line.",
        {},
    )
    passed_over: tuple[str, ...] = fact("Columns that are named like a line, and are not used.", ())
    unit: float | None = fact("What the amounts are multiplied by, such as 1e6 for millions.")
    amounts_in: float | None = fact("The unit of amounts whose row and header state none.")
    currency: str | None = fact("The currency of rows that state none.")
    flows: dict[str, str] = fact(
        f"What the flows of each statement, {INCOME} and {CASH_FLOW}, cover where row and header "
        f'do not say: "{PERIOD}" since the last row, "{YEAR}" or "{TO_DATE}".',
        {},
    )
    period_months: int | None = fact("The months of a period, where a firm's dates do not show it.")
    year_ends: int | None = fact("The month in which fiscal years end, for figures to date.")
    scale_part_years: bool | None = fact(
        "Whether a model scales flows up to a year where the year's other quarters are missing.",
        lasting=True,
    )
    leaves_gaps: bool | None = fact(
        "Whether a ratio over 0, and interest that is not given, stay missing, as in 0.2.0.",
        lasting=True,
    )
    define: dict[str, str] = fact("Further ratios, each with its formula.", {}, lasting=True)
    known_as: dict[str, Any] = fact(
        "Columns that were named as items in training, for any file with them.", {}, lasting=True
    )
    ratios: tuple[str, ...] = fact(
        "The ratios and sizes that the model reads, as [columns.use] says.",
        (),
        lasting=True,
    )
    sizes_in: float | None = fact("The unit of the sizes that the model reads.", lasting=True)
    usual_unit: float | None = fact("The unit of a file that does not tell its own.", lasting=True)
    currencies: tuple[str, ...] = fact("The currencies of the training rows.", (), lasting=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "items", {_line(name): text for name, text in self.items.items()})
        check_formulas(self.define)
        for name in ("unit", "amounts_in", "sizes_in", "usual_unit"):
            unit = getattr(self, name)
            if unit is not None and not (isinstance(unit, int | float) and 0 < unit < math.inf):
                raise InputError(f"`{name}` must be a positive number, such as 1e6, not {unit!r}.")
        choices: list[tuple[str, Any, Any]] = [
            ("vendor", [self.vendor], VENDORS),
            ("period_months", [self.period_months], (1, 3, 6, 12)),
            ("year_ends", [self.year_ends], range(1, 13)),
            ("flows", self.flows, (INCOME, CASH_FLOW)),
            ("flows", self.flows.values(), (PERIOD, YEAR, TO_DATE)),
        ]
        for name, values, allowed in choices:
            if wrong := [value for value in values if value not in (None, *allowed)]:
                listed = ", ".join(map(repr, allowed))
                raise InputError(f"The spec's {name} cannot be {wrong[0]!r}. It takes {listed}.")

    def sources(self, line: str) -> tuple[str, ...]:
        """List the columns or formulas that give a line, the most preferred first."""
        given = self.items.get(line, ())
        return (given,) if isinstance(given, str) else tuple(given)

    def columns(self, among: Any) -> list[str]:
        """List the columns, `among` those of a table, that the lines are read from."""
        texts = [text for line in self.items for text in self.sources(line)]
        return list(dict.fromkeys(name for text in texts for name in columns_read(among, text)))

    def refitted(self, table: Table) -> Self:
        """Forget a model's columns if the table lacks one, or has another named like a line."""
        headers = table.frame.columns
        known = {*self.columns(headers), *self.passed_over}
        named = [text for line in self.items for text in self.sources(line)]
        named += filter(None, (self.firm_code, self.period_end, self.filed))
        has_all = all(columns_read(headers, text) for text in named)
        if has_all and known.issuperset(candidates(table, self.vendor)):
            return self
        unknown: dict[str, Any] = dict.fromkeys(["is_derived", "firm_code", "period_end", "filed"])
        return replace(self, items={}, passed_over=(), **unknown)

    def for_inputs(self, inputs: Collection[str]) -> Self:
        """Keep the ratios that a model reads, and refuse sizes in several currencies."""
        ratios = tuple(name for name in self.ratios if name in inputs)
        if (sizes := [name for name in SIZES if name in ratios]) and len(self.currencies) > 1:
            raise InputError(
                f"The amounts are in several currencies ({', '.join(self.currencies[:5])}), so "
                "the firms' sizes cannot be compared. Convert them to one currency, or leave the "
                f"sizes out with {setting('drop', sizes)}."
            )
        return replace(self, ratios=ratios)

    @property
    def factor(self) -> float:
        """What turns the file's amounts into the unit of the model, or into that asked for."""
        if self.unit is None and (self.sizes_in is None or self.is_derived):
            return 1.0
        unit = self.unit or self.amounts_in or self.usual_unit or self.sizes_in or 1.0
        return unit / (self.sizes_in or 1.0)


def _line(name: str) -> str:
    if (line := name if name in LINES else first_of(LINES, [name])) is None:
        raise InputError(
            f"{name!r} in `items` is no standard item. They are {', '.join(ITEMS)}. "
            "Give the item first, and then its column."
        )
    return line
