"""Formulas on columns, such as ``(debt - cash) / ebitda``.

A formula comes from a user or a model file, so it is never run as code. It is parsed, checked to
be plain arithmetic, and turned into steps that the core evaluates.
"""

import ast
import math
import unicodedata
from collections.abc import Sequence
from functools import lru_cache, reduce

import numpy as np

from creditrs import _core
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.runtime import job

MAX_LENGTH = 500
# Each year that a formula looks back repeats its steps, so nesting must end somewhere.
MAX_YEARS_BACK = 10

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.Pow: "power",
}
_OF_ONE = (
    "abs", "log", "exp", "sqrt", "round", "positive", "nil", "optional", "previous", "opening",
    "average",
)  # fmt: skip
_OF_SEVERAL = ("min", "max", "first", "total")
# The fewest and the most arguments of each function.
_FUNCTIONS: dict[str, tuple[int, float]] = {
    **dict.fromkeys(_OF_ONE, (1, 1)),
    **dict.fromkeys(_OF_SEVERAL, (2, math.inf)),
    "bounded": (2, 2),
    "missing": (1, math.inf),
}
# The core's `bounded` gives this for a division by zero, and never more.
BOUND = 9999
# What is left of amounts that cancel out counts as nothing below this.
_NIL = 1e-9
_QUOTED = Pattern(r"""`[^`]*`|\[[^\]]*\]|"[^"]*"|'[^']*'|\^""")


@lru_cache(maxsize=1024)
def parse(formula: str, longest: float = MAX_LENGTH) -> ast.expr:
    """Parse a formula, and refuse anything but numbers, names, arithmetic and known functions.

    A name that is no single word stands in quotes, backticks or square brackets.
    """
    if len(formula) > longest:
        raise InputError(f"A formula may have {longest} characters. Split it into several.")
    text = _QUOTED.sub(lambda m: "**" if m[0] == "^" else repr(m[0][1:-1]), formula.strip())
    try:
        if _is_arithmetic(tree := ast.parse(text, mode="eval").body):
            return tree
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    raise _not_arithmetic(formula)


def quoted(name: object) -> str:
    """Write a column's name as a formula reads it."""
    text = str(name)
    marks = next((marks for marks in ("``", "[]", '""') if marks[1] not in text), "''")
    return f"{marks[0]}{text}{marks[1]}"


def names_in(formula: str) -> list[str]:
    """List the items and columns that a formula reads, in the order in which it names them."""
    nodes = list(ast.walk(parse(formula)))
    functions = {node.func for node in nodes if isinstance(node, ast.Call)}
    named = [node for node in nodes if node not in functions and _name(node) is not None]
    named.sort(key=lambda node: getattr(node, "col_offset", 0))
    return list(dict.fromkeys(str(_name(node)) for node in named))


def _name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name) | ast.Constant(str(name)):
            return name
    return None


def _is_arithmetic(node: ast.expr) -> bool:
    match node:
        case ast.Name() | ast.Constant(str()):
            return True
        case ast.Constant(int(number) | float(number)):
            return not isinstance(number, bool) and abs(number) < 1e300
        case ast.UnaryOp(ast.USub() | ast.UAdd(), operand):
            return _is_arithmetic(operand)
        case ast.BinOp(left, operator, right):
            return type(operator) in _OPERATORS and _is_arithmetic(left) and _is_arithmetic(right)
        case ast.Call(ast.Name(function), arguments, []) if function in _FUNCTIONS:
            fewest, most = _FUNCTIONS[function]
            return fewest <= len(arguments) <= most and all(map(_is_arithmetic, arguments))
    return False


def _not_arithmetic(formula: str) -> InputError:
    return InputError(
        f"The formula {formula!r} is not arithmetic. It may hold numbers, items, columns, "
        f"+ - * / ^, brackets and the functions {', '.join(_FUNCTIONS)}. "
        "Put a column's name in quotes if it has spaces."
    )


# A step's position in the program, or None for a value that the columns do not give at all.
Value = int | None


class Program:
    """Named columns and formulas on them, evaluated together so that no step is done twice.

    Parameters
    ----------
    year_before : ndarray of int
        For each row, the position of the same firm's row of a year earlier, or -1.

    Attributes
    ----------
    steps : list of (str, int, int)
        Each is an operation with the positions of two earlier steps; a ``constant`` with its place
        in `constants`; or a ``column`` with its place among the columns and the years looked back.
    named : dict
        The position of each name's step.
    """

    def __init__(self, year_before: np.ndarray) -> None:
        self._year_before = np.ascontiguousarray(year_before, dtype=np.int64)
        self._columns: list[np.ndarray] = []
        self.constants: list[float] = []
        self.steps: list[tuple[str, int, int]] = []
        self._positions: dict[tuple[str, int, int], int] = {}
        self._a_year_earlier: dict[int, int] = {}
        self.named: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return _normal(name) in self.named

    def step_of(self, name: str) -> int:
        """Return the position of a name's step."""
        return self.named[_normal(name)]

    def add_column(self, name: str, values: np.ndarray) -> None:
        """Give a name to a column of numbers."""
        self._columns.append(np.require(values, np.float64, ["C", "A"]))
        self.named[_normal(name)] = self._step("column", len(self._columns) - 1, 0)

    def define(self, name: str, formula: str, longest: float = MAX_LENGTH) -> bool:
        """Give a name to a formula, and tell whether the names so far allow it.

        The formula may read the name's earlier meaning. If it is not allowed, that meaning stays.
        A formula that creditrs has written itself may be given a higher limit on its length.
        """
        value = self._compile(parse(formula, longest))
        if value is not None:
            self.named[_normal(name)] = value
        return value is not None

    def fill(self, name: str, formula: str) -> bool:
        """As `define`, but only for the rows in which the name has no value yet."""
        value = self._compile(parse(formula))
        either = self._apply("first", self.named.get(_normal(name)), value)
        if either is not None:
            self.named[_normal(name)] = either
        return value is not None

    def run(self, names: Sequence[str]) -> np.ndarray:
        """Evaluate these names. The result has one row a name."""
        out = np.empty((len(names), len(self._year_before)))
        wanted = list(map(self.step_of, names))
        _core.evaluate_formulas(
            self.steps, self.constants, self._columns, self._year_before, wanted, out, job(None)
        )
        return out

    def _compile(self, node: ast.expr) -> Value:
        match node:
            case ast.Name(name) | ast.Constant(str(name)):
                return self.named.get(_normal(name))
            case ast.Constant(int(number) | float(number)):
                return self._constant(number)
            case ast.UnaryOp(sign, operand):
                operation = "subtract" if isinstance(sign, ast.USub) else "add"
                return self._apply(operation, self._constant(0), self._compile(operand))
            case ast.BinOp(left, operator, right):
                operation = _OPERATORS[type(operator)]
                return self._apply(operation, self._compile(left), self._compile(right))
            case ast.Call(ast.Name("missing"), arguments):
                return self._count_missing([*map(self._compile, arguments)])
            case ast.Call(ast.Name(function), [argument]):
                return self._call(function, self._compile(argument))
            case ast.Call(ast.Name(function), arguments):
                values = map(self._compile, arguments)
                return reduce(lambda left, right: self._apply(function, left, right), values)
        raise AssertionError("parse() lets no other node through")

    def _call(self, function: str, value: Value) -> Value:
        zero, half = self._constant(0), self._constant(0.5)
        if value is None:
            return zero if function == "optional" else None
        match function:
            case "abs":
                return self._apply("max", value, self._apply("subtract", zero, value))
            case "log" | "round":
                return self._apply(function, value, value)
            case "exp":
                return self._apply("power", self._constant(math.e), value)
            case "nil":
                is_nothing = self._apply("above", self._constant(_NIL), self._call("abs", value))
                return self._apply("multiply", is_nothing, zero)
            case "sqrt":
                return self._apply("power", value, half)
            case "positive":
                return self._apply("above", value, zero)
            case "optional":
                return self._apply("first", value, zero)
            case "previous":
                return self._previous(value)
            case "opening":
                return self._apply("first", self._previous(value), value)
        both = self._apply("add", value, self._call("opening", value))
        return self._apply("multiply", both, half)

    def _count_missing(self, values: list[Value]) -> Value:
        """Count the values that a row lacks. Zero times a value is 0 only if it is known."""
        zero, one = self._constant(0), self._constant(1)
        flags = [self._apply("first", self._apply("multiply", v, zero), one) for v in values]
        return reduce(lambda left, right: self._apply("add", left, right), flags)

    def _previous(self, value: int) -> int:
        """Repeat a value's steps on the columns of a year earlier."""
        if value not in self._a_year_earlier:
            kind, left, right = self.steps[value]
            if kind == "column":
                right += 1
                if right > MAX_YEARS_BACK:
                    raise InputError(f"A formula may look back {MAX_YEARS_BACK} years at most.")
            elif kind != "constant":
                left, right = self._previous(left), self._previous(right)
            self._a_year_earlier[value] = self._step(kind, left, right)
        return self._a_year_earlier[value]

    def _apply(self, operation: str, left: Value, right: Value) -> Value:
        if left is not None and right is not None:
            return self._step(operation, left, right)
        if operation in ("first", "total"):
            return right if left is None else left
        return None

    def _constant(self, number: float) -> int:
        if number not in self.constants:
            self.constants.append(float(number))
        return self._step("constant", self.constants.index(number), 0)

    def _step(self, kind: str, left: int, right: int) -> int:
        step = (kind, left, right)
        if step not in self._positions:
            self._positions[step] = len(self.steps)
            self.steps.append(step)
        return self._positions[step]


def _normal(name: str) -> str:
    """Spell a name as Python's parser does."""
    return unicodedata.normalize("NFKC", name)
