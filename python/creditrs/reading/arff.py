"""Weka's ARFF format: a list of attributes, then rows of values between commas."""

import re

import numpy as np
import pandas as pd

from creditrs.patterns import Pattern
from creditrs.reading import limits

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = Pattern(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)")
_VALUE = Pattern(rf"(?:^|,)((?:{_QUOTED}|[^,])*)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")


def read_arff(text: str) -> pd.DataFrame:
    """Return numeric attributes as floats, and the others, dates included, as text."""
    trimmed = (line.strip() for line in text.split("\n"))
    lines = (line for line in trimmed if line and not line.startswith("%"))
    names, types = [], []
    for line in lines:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.match(line):
            names.append(_unquoted(attribute[1]))
            types.append(attribute[2])
    if not names:
        raise ValueError("it lists no attribute")
    limits.check_shape(text.count("\n") - len(names), len(names))

    # A sparse row leaves out zeros, and a nominal attribute's zero is its first value.
    zeros = [_values(kind.strip("{}"))[0] if kind.startswith("{") else "0" for kind in types]
    rows = [_sparse_row(line, zeros) if line.startswith("{") else _values(line) for line in lines]
    for number, row in enumerate(rows, 1):
        if len(row) != len(names):
            raise ValueError(f"record {number} has {len(row)} values for {len(names)} attributes")
    frame = pd.DataFrame(rows, columns=range(len(names)), dtype=object)
    numeric = [j for j, kind in enumerate(types) if kind.lower().startswith(_NUMERIC)]
    return frame.astype(dict.fromkeys(numeric, np.float64)).set_axis(names, axis=1)


def _values(line: str) -> list[str | None]:
    return [_value(cell) for cell in _split(line)]


def _sparse_row(line: str, zeros: list[str | None]) -> list[str | None]:
    """Read a row such as ``{0 1.5, 3 bad}``."""
    row = list(zeros)
    for entry in filter(str.strip, _split(line[1:].removesuffix("}"))):
        position, cell = entry.split(maxsplit=1)
        row[int(position)] = _value(cell)
    return row


def _split(line: str) -> list[str]:
    return _VALUE.findall(line) if "'" in line or '"' in line else line.split(",")


def _value(cell: str) -> str | None:
    cell = cell.strip()
    return None if cell in ("?", "") else _unquoted(cell)


def _unquoted(cell: str) -> str:
    if cell[0] not in "'\"":
        return cell
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])
