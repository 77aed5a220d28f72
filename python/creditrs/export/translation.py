"""Writing a calculation's steps in another language, as columns that each read earlier ones."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from creditrs.credit.formulas import BOUND
from creditrs.export.calculation import Calculation, Lookup, Source

# A longer expression gets a column of its own, so that each can be read, and none passes a limit.
_LONGEST_INLINE = 400


@dataclass(frozen=True)
class Column:
    """One step that is worked out by itself.

    Attributes
    ----------
    title : str
        What to call it in front of a reader. A step without a name is called by its use.
    text : str
        Its expression.
    depth : int
        The length of the longest chain of other columns that it reads.
    source : Figure, Category, Lookup or None
        Where it comes from, if not from arithmetic.
    """

    title: str
    text: str
    depth: int
    source: Source | None


class Translation:
    """The columns that give some named results. A language is a subclass.

    Attributes
    ----------
    operations : dict
        How the language writes each operation of rust/formulas.rs on ``{a}`` and ``{b}``.
    missing : str
        How it writes a missing value.
    columns : list of Column
        In an order in which they can be worked out.
    """

    operations: ClassVar[dict[str, str]]
    missing: ClassVar[str]

    def __init__(self, calculation: Calculation, wanted: Iterable[str]) -> None:
        self.calculation, self.columns = calculation, list[Column]()
        program = calculation.program
        self._places: dict[int, int] = {}
        self._shown = {program.step_of(name): name for name in wanted}
        titles = {step: name for name, step in program.named.items()} | self._shown
        uses = self._count_uses()
        for step in sorted(uses, reverse=True):
            for operand in self._operands(step):
                titles.setdefault(operand, f"for {titles[step].removeprefix('for ').strip('#@=')}")
        # Each step's expression and depth, as those that read it see them.
        written: dict[int, tuple[str, int]] = {}
        for step in sorted(uses):
            operands = [written[operand] for operand in self._operands(step)]
            text, source = self._write(step, [text for text, _ in operands])
            depth = max((depth for _, depth in operands), default=0)
            is_shared = bool(operands) and uses[step] > 1
            if source or is_shared or step in self._shown or len(text) > _LONGEST_INLINE:
                self._places[step] = len(self.columns)
                self.columns.append(Column(titles[step].strip("#@="), text, depth, source))
                text, depth = self.reference(self._places[step]), depth + 1
            written[step] = text, depth

    def place(self, name: str) -> int:
        """Return the position among `columns` of one of the wanted names."""
        return self._places[self.calculation.program.step_of(name)]

    def reference(self, place: int) -> str:
        """Write the value of the column at this position."""
        raise NotImplementedError

    def number(self, value: float) -> str:
        """Write a constant."""
        raise NotImplementedError

    def source(self, source: Source, looked_up: str) -> str:
        """Write a figure, a category's points, or a lookup of the expression `looked_up`."""
        raise NotImplementedError

    def _write(self, step: int, operands: list[str]) -> tuple[str, Source | None]:
        program = self.calculation.program
        kind, left, years_back = program.steps[step]
        if kind == "constant":
            return self.number(program.constants[left]), None
        if kind != "column":
            return self.operations[kind].format(a=operands[0], b=operands[-1], bound=BOUND), None
        if years_back:
            return self.missing, None
        source = self.calculation.sources[left]
        return self.source(source, "".join(operands)), source

    def _operands(self, step: int) -> list[int]:
        program = self.calculation.program
        kind, left, right = program.steps[step]
        if kind == "column" and isinstance(source := self.calculation.sources[left], Lookup):
            return [program.step_of(source.of)]
        return [] if kind in ("column", "constant") else list(dict.fromkeys([left, right]))

    def _count_uses(self) -> Counter[int]:
        """Count how often each step that the wanted names need would be written out."""
        uses = Counter(self._shown.keys())
        for step in range(max(uses), -1, -1):
            kind = self.calculation.program.steps[step][0]
            for operand, mark in zip(self._operands(step), ("{a}", "{b}"), strict=False):
                if step in uses:
                    uses[operand] += max(1, self.operations.get(kind, "{a}{a}").count(mark))
        return uses
