"""The sections of a spec that say what each column is for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from creditrs.errors import InputError
from creditrs.section import Section, fact

INPUT, LEFT_OUT = "input", "left out"


@dataclass(frozen=True)
class Roles(Section):
    """The columns that are no inputs, because they have another job."""

    firm: str | None = fact("The column that says which firm a row is of.", lasting=True)
    date: str | None = fact("The column that dates each row.", lasting=True)
    keep_unnamed: bool | None = fact("Whether a row with no firm counts as a firm of its own.")
    target: str | None = fact("For distress: the column that marks it.")
    distressed: tuple[Any, ...] = fact('Its values that mean distress, or a rule: ["<=0"].', ())
    healthy: tuple[Any, ...] = fact("Its values that mean health, if not all the others do.", ())
    horizon: int | None = fact("The months from a row to its outcome.")
    min_horizon: int | None = fact("For distress: leave out rows whose firm fails this soon.")
    by: str | None = fact("The column whose values each get a study of their own.")
    match: str | None = fact("For distress: the industry in which firms are matched.")
    outcome: str | None = fact("For a validation: the column of defaults or of actual ratings.")
    pd: tuple[str, ...] = fact("For a validation: columns of default probabilities.", ())
    grade: tuple[str, ...] = fact("For a validation: columns of grades.", ())
    score: tuple[str, ...] = fact("For a validation: columns of scores.", ())
    count: str | None = fact("For a validation: the borrowers that each row stands for.")
    sectors: str | None = fact("For a validation: the column of sectors, each tested apart.")

    def overruled(self, stated: Mapping[str, Any]) -> Self:
        """Overrule as any section does. What one outcome's values mean is no guide to another's."""
        own = self.outcome or self.target
        is_another = own is not None and stated.get("outcome", stated.get("target", own)) != own
        roles = replace(self, distressed=(), healthy=()) if is_another else self
        return Section.overruled(roles, stated)


@dataclass(frozen=True)
class Columns(Section):
    """What becomes of every other column."""

    checked_against: str | None = fact(
        "The outcome that the inputs do not give away. For another one they are checked anew."
    )
    use: dict[str, str] = fact(f'Each column is "{INPUT}" or "{LEFT_OUT}".', {}, lasting=True)
    monotonic: dict[str, int | str] = fact(
        "A sign for an input: 1 if more is never worse, -1 if never better, 0 to free it. Or the "
        'ratio that it holds, such as "Debt/EBITDA".',
        {},
        lasting=True,
    )
    categories: dict[str, str] = fact('A category for an input, such as "leverage".', {})

    def __post_init__(self) -> None:
        for name, use in self.use.items():
            if use not in (INPUT, LEFT_OUT):
                raise InputError(
                    f'Column {name!r} must be "{INPUT}" or "{LEFT_OUT}" in a spec, not {use!r}.'
                )
