"""A scorecard as one SQL statement, which SQLite, DuckDB and PostgreSQL all run."""

from itertools import groupby
from typing import Any, ClassVar

from creditrs.export.calculation import Calculation, Category, Figure, Source
from creditrs.export.translation import Translation

_HEADER = """\
-- A creditrs scorecard. It reads the table firms, under the column names that it was trained from.
-- Each row is scored alone, and must hold one year's figures in the units of training.
"""


def as_sql(calculation: Calculation) -> str:
    """Write the statement, for a calculation that has read nothing yet."""
    spec, reading = calculation.spec, calculation.spec.reading
    headers = [reading.rename.get(header, header) for header in reading.headers]
    # Only the columns that a result needs end up in the statement.
    columns = list(
        dict.fromkeys([*headers, *spec.columns.use, *map(str, calculation.model.inputs_)])
    )
    for column in columns:
        calculation.read(column)
    if spec.statements.derive:
        calculation.derive(spec.statements, columns)
    calculation.grade()
    return _HEADER + _Sql(calculation, calculation.results.values()).statement()


class _Sql(Translation):
    """Standard SQL, in which a missing value is NULL."""

    missing = "CAST(NULL AS DOUBLE PRECISION)"
    operations: ClassVar = {
        "add": "({a} + {b})",
        "subtract": "({a} - {b})",
        "multiply": "({a} * {b})",
        "divide": "({a} / NULLIF({b}, 0))",
        "power": "CASE WHEN {a} > 0 OR ({a} = 0 AND {b} >= 0) OR ({a} < 0 AND {b} = ROUND({b})) "
        "THEN POWER({a}, {b}) END",
        # LEAST and GREATEST would pass over a missing value.
        "min": "CASE WHEN {a} < {b} THEN {a} WHEN {a} >= {b} THEN {b} END",
        "max": "CASE WHEN {a} > {b} THEN {a} WHEN {a} <= {b} THEN {b} END",
        "first": "COALESCE({a}, {b})",
        "total": "COALESCE({a} + {b}, {a}, {b})",
        "above": "CASE WHEN {a} > {b} THEN {a} END",
        "log": "CASE WHEN {a} > 0 THEN LN({a}) END",
        "round": "ROUND({a})",
        "bounded": "CASE WHEN ABS({a}) < {bound} * ABS({b}) THEN {a} / {b} "
        "WHEN {b} = 0 THEN {bound} * SIGN({a}) ELSE {bound} * SIGN({a}) * SIGN({b}) END",
    }

    def reference(self, place: int) -> str:
        return f"v{place}"

    def number(self, value: float) -> str:
        # With an exponent, no database takes it for an integer or a decimal of few digits.
        text = repr(float(value))
        text = text if "e" in text else f"{text.removesuffix('.0')}e0"
        return f"({text})" if value < 0 else text

    def source(self, source: Source, looked_up: str) -> str:
        if isinstance(source, Figure):
            # SQLite would take an empty text for 0, and the others know a NaN that is not NULL.
            column = self._column(source.name)
            is_given = f"CAST({column} AS VARCHAR) NOT IN ('', 'nan', 'NaN')"
            return f"CASE WHEN {is_given} THEN CAST({column} AS DOUBLE PRECISION) END"
        if isinstance(source, Category):
            text = f"LOWER(TRIM(COALESCE(CAST({self._column(source.name)} AS VARCHAR), '')))"
            *named, (_, other) = source.levels.listed()
            cases = [f"WHEN LOWER({_text(n)}) THEN {p}" for n, p in [("", source.blank), *named]]
            return _case(f"CASE {text}", [*cases, f"ELSE {other}"])
        table = self.calculation.tables[source.table]
        steps = table[table[source.column] != table[source.column].shift()][::-1]
        pairs = zip(steps.iloc[:, 0].tolist(), steps[source.column].tolist(), strict=True)
        cases = [f"WHEN {looked_up} >= {least!r} THEN {self._cell(cell)}" for least, cell in pairs]
        return _case("CASE", cases)

    def statement(self) -> str:
        """Work the columns out stage by stage, each of which reads only the one before."""
        firm = self.calculation.model.firm
        passed = [] if firm is None else [f"{self._column(firm)} AS firm"]
        stages, earlier = [], "firms"
        by_depth = sorted(enumerate(self.columns), key=lambda pair: pair[1].depth)
        for depth, columns in groupby(by_depth, lambda pair: pair[1].depth):
            listed = [*passed, *(f"{each.text} AS {self.reference(at)}" for at, each in columns)]
            # Without MATERIALIZED, a planner would copy each step into all those that read it.
            stages.append(f"stage{depth} AS MATERIALIZED (\n{_select(listed, earlier)}\n)")
            passed, earlier = ["*"], f"stage{depth}"
        results = {
            name: self.reference(self.place(named))
            for name, named in self.calculation.results.items()
        }
        results["points"] = f"CAST({results['points']} AS INTEGER)"
        results.setdefault("limit", "''")
        results.pop("model_notch", None)
        listed = [] if firm is None else [f"firm AS {self._name(firm)}"]
        listed += [f"{text} AS {_identifier(name)}" for name, text in results.items()]
        return f"WITH {', '.join(stages)}\n{_select(listed, earlier)};\n"

    def _name(self, column: object) -> str:
        """Quote a column under the name that it had before any renaming."""
        before = {new: old for old, new in self.calculation.spec.reading.rename.items()}
        return _identifier(before.get(str(column), column))

    def _column(self, column: object) -> str:
        # Without the table's name, SQLite would take a column that is not there for a text.
        return f"firms.{self._name(column)}"

    def _cell(self, cell: Any) -> str:
        if isinstance(cell, str):
            return _text(cell)
        return f"CAST({self.number(cell)} AS DOUBLE PRECISION)" if cell % 1 else str(cell)


def _select(columns: list[str], table: str) -> str:
    return "SELECT\n  " + ",\n  ".join(columns) + f"\nFROM {table}"


def _case(start: str, cases: list[str]) -> str:
    return "\n    ".join([start, *cases]) + "\n  END"


def _identifier(name: object) -> str:
    return '"' + str(name).replace('"', '""') + '"'


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
