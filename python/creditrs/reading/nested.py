"""JSON to sheets of rows. Each table that is nested in a document becomes a sheet.

Data services and pandas write a table in many ways: as a list of records, as records under their
dates, as columns, or as a header beside its rows. What stands beside a table, such as the firm's
symbol, is repeated in each of its rows.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeAlias

from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading import limits
from creditrs.reading.grid import Row
from creditrs.reading.header_row import is_period
from creditrs.reading.headers import kept_apart, words
from creditrs.reading.numbers import cell_text, is_number

Record: TypeAlias = dict[str, Any]
# The keys that lead to a table, and its records.
_Found: TypeAlias = tuple[tuple[str, ...], list[Record]]

_PERIOD_END = "period_end"
# A figure may come wrapped, with nothing but a description of it.
_FIGURES = ("raw", "value", "reportedValue", "$date", "$oid", "$numberLong", "$numberDouble")
_DESCRIPTIONS = {"fmt", "longFmt", "unit", "label", "order", "source", "formula", "xpath", "scale"}
_NAMES = ("label", "name", "item", "concept", "tag", "dataCode")
_HEADERS, _BODIES = ("columns", "fields", "headers", "header"), ("data", "rows", "items", "values")
# The whole key must name a day. "Profit for the period" and "sales to date" are amounts.
_NAMES_A_DAY = Pattern(
    r"(.* )?(?<!to )(date|datetime|timestamp)( end(ing|ed)?)?|(end|report|filing|asof)date|time"
    r"|(fiscal |report(ing)? )?(period|year)( end(ing|ed)?)?|index|end|(last )?updated?( at| time)?"
)
# Seconds or milliseconds since 1970, from about 1990 to 2039.
_TIMESTAMP = Pattern(r"([6-9]\d{8}|1\d{9}|2[01]\d{8})(000)?")
_STANDARD_TAG = Pattern(r"(?:us-gaap[_:])?((?:[A-Z][a-z]+){2,}|Assets|Liabilities|Revenues)")
_HALF_A_DAY = 12 * 60 * 60


def json_sheets(text: memoryview) -> dict[str, list[Row]]:
    """Lay out the tables of a JSON document, or of one a line. Their keys name the sheets."""
    limits.check(len(text), limits.MAX_DOCUMENT_BYTES, "bytes of JSON")
    tables: dict[tuple[str, ...], list[Record]] = {}
    try:
        for path, records in _tables_in(_plain(_parsed(str(text, "utf-8"))), (), {}):
            tables.setdefault(path, []).extend(records)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"It cannot be read as JSON ({error}). Download it again.") from error
    if not tables:
        raise InputError("It holds no table, such as a list of records. Save the figures as CSV.")
    names = kept_apart(" ".join(path) or "data" for path in tables)
    return dict(zip(names, map(_rows, tables.values()), strict=True))


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        return [json.loads(line) for line in text.split("\n") if line.strip()]


def _plain(node: Any, name: str = "") -> Any:
    """Unwrap the figures under the key `name`, and spell timestamps as dates."""
    if isinstance(node, dict):
        return _plain_dict({_as_day(key): _plain(each, key) for key, each in node.items()}, name)
    if isinstance(node, list):
        return _plain_list([_plain(each, name) for each in node])
    if isinstance(node, str) and node.startswith(('{"', "[{")):
        with suppress(json.JSONDecodeError):  # A table that pandas had made JSON of already.
            return _plain(json.loads(node), name)
    is_day = isinstance(node, int) and (name in _HEADERS or _names_a_day(name))
    return _as_day(node) if is_day else node


def _names_a_day(key: str) -> bool:
    return bool(_NAMES_A_DAY.fullmatch(words(key)))


def _plain_dict(node: Record, name: str) -> Any:
    figure = next((key for key in _FIGURES if key in node), None)
    is_wrapped = figure and node.keys() - {figure} <= _DESCRIPTIONS
    # In a list, the label is all that names the figure.
    if figure and is_wrapped and not ("label" in node and "order" not in node):
        return _plain(node[figure], name)
    if node.keys() == {"schema", "data"}:  # pandas describes the columns beside the records.
        return node["data"]
    header = next((node[key] for key in _HEADERS if _is_column(node.get(key))), None)
    body = next((node[key] for key in _BODIES if isinstance(node.get(key), list)), None)
    if header and body and all(isinstance(row, list) for row in body):
        keys = list(map(str, header))
        records = [dict(zip(keys, map(_plain, row, keys), strict=False)) for row in body]
        index = node.get("index") or []
        name = _PERIOD_END if all(is_period(str(at)) for at in index) else ""
        return [{name: at} | row for at, row in zip(index, records, strict=False)] or records
    return node or None


def _plain_list(node: list[Any]) -> Any:
    """Make one record of a list of named figures, or of a list of records under their dates."""
    if not node or not all(isinstance(each, dict) for each in node):
        return node or None
    if all(len(each) == 1 and is_period(*each) for each in node):
        return {key: value for each in node for key, value in each.items()}
    name = next((key for key in _NAMES if key in node[0]), None)
    allowed = {"value", *_NAMES, *_DESCRIPTIONS}
    if name and all({name, "value"} <= each.keys() <= allowed for each in node):
        names = kept_apart(_tag_of(each) or str(each[name]) for each in node)
        return dict(zip(names, (each["value"] for each in node), strict=True))
    return node


def _tag_of(figure: Record) -> str | None:
    """Give a figure's standard tag. Unlike a filer's label, it stays the same over the years."""
    found = _STANDARD_TAG.fullmatch(str(figure.get("concept")))
    return found[1] if found else None


def _as_day(value: Any) -> Any:
    """Spell a timestamp as its nearest midnight, which may have been that of another time zone."""
    if not (stamp := _TIMESTAMP.fullmatch(str(value))):
        return value
    return f"{datetime.fromtimestamp(int(stamp[1]) + _HALF_A_DAY, UTC):%Y-%m-%d}"


def _is_scalar(node: Any) -> bool:
    return not isinstance(node, dict | list)


def _is_column(node: Any) -> bool:
    return isinstance(node, list) and all(map(_is_scalar, node))


def _tables_in(node: Any, path: tuple[str, ...], beside: Record) -> Iterator[_Found]:
    """Find the tables under a node. `beside` has the texts that stood on the way to it."""
    if isinstance(node, list):
        yield from _tables_in_list(node, path, beside)
    elif isinstance(node, dict):
        texts = {key: each for key, each in node.items() if isinstance(each, str)}
        beside = beside | {key: text for key, text in texts.items() if not _is_figure(key, text)}
        if records := _records_of(node):
            yield path, [beside | record for record in records]
            return
        for key, each in node.items():
            if is_period(key) and isinstance(each, dict | list):
                yield from _tables_in(each, path, beside | {_PERIOD_END: key})
            else:
                yield from _tables_in(each, (*path, key), beside)


def _is_figure(key: str, text: str) -> bool:
    """Tell an amount, or the day of a download, from what says whose a table is."""
    return _names_a_day(key) or (is_number(text) and not text.isdecimal())


def _tables_in_list(node: list[Any], path: tuple[str, ...], beside: Record) -> Iterator[_Found]:
    if all(map(_is_column, node)):
        header = kept_apart(map(_text, node[0]))
        yield path, [dict(zip(header, row, strict=False)) for row in node[1:]]
        return
    records, nested = [], list[_Found]()
    for each in node:
        inner = list(_tables_in(each, path, beside))
        nested += inner
        # A record with figures of its own is a row, whatever tables it holds besides.
        if isinstance(each, dict) and (
            not inner or any(isinstance(x, float) for x in each.values())
        ):
            records.append(beside | _flat(each))
    if records:
        yield path, records
    yield from nested


def _records_of(node: Record) -> list[Record]:
    """Read a dictionary that is one table, under whichever keys it has its rows."""
    nested = {key: each for key, each in node.items() if isinstance(each, dict)}
    if nested and all(map(is_period, nested)):
        if any(next(_tables_in(each, (), {}), None) for each in nested.values()):
            return []
        return [{_PERIOD_END: key} | _flat(each) for key, each in nested.items()]
    if len(nested) > 1 and all(map(_is_series, nested.values())):
        return _turned(nested)
    if len(nested) > 1 and all(map(str.isdecimal, nested)):
        return [_flat(each) for each in nested.values()]
    return _of_columns(node)


def _is_series(node: Record) -> bool:
    """Tell a column whose values stand under their dates, or under the numbers of their rows."""
    is_indexed = all(map(str.isdecimal, node)) or 2 * sum(map(is_period, node)) > len(node)
    return is_indexed and all(map(_is_scalar, node.values()))


def _turned(columns: dict[str, Record]) -> list[Record]:
    rows = dict.fromkeys(row for column in columns.values() for row in column)
    is_dated = 2 * sum(map(is_period, rows)) > len(rows)
    return [
        ({_PERIOD_END: row} if is_dated else {})
        | {name: _plain(column.get(row), name) for name, column in columns.items()}
        for row in rows
    ]


def _of_columns(node: Record) -> list[Record]:
    """Read lists of one length as columns, if the node has any of its own."""
    if not any(map(_is_column, node.values())):
        return []
    columns = [(name, each) for name, each in _leaves(node, "") if _is_column(each)]
    length, count = Counter(len(each) for _, each in columns).most_common(1)[0]
    has_numbers = any(is_number(_text(cell)) for _, each in columns for cell in each)
    if count < 2 or not has_numbers:
        return []
    names = kept_apart(name for name, each in columns if len(each) == length)
    rows = zip(*(each for _, each in columns if len(each) == length), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _leaves(node: Record, parent: str) -> Iterator[tuple[str, Any]]:
    """List what is no dictionary, by its last key. A bare total is named after its section too."""
    for key, each in node.items():
        if isinstance(each, dict) and "value" in each and _is_scalar(each["value"]):
            yield key, each["value"]
        elif isinstance(each, dict):
            yield from _leaves(each, key)
        else:
            yield f"{key} {parent}" if key.lower() == "total" else key, each


def _flat(node: Record) -> Record:
    """Bring the values of a record's sections up into it. One that a later repeats stays one."""
    pairs = dict.fromkeys(pair for pair in _leaves(node, "") if _is_scalar(pair[1]))
    names = kept_apart(name or " " for name, _ in pairs)
    return dict(zip(names, (value for _, value in pairs), strict=True))


def _rows(records: list[Record]) -> list[Row]:
    """Lay records out under a header. One firm's figures under their dates become a spread."""
    header = _in_order(records)
    limits.check(len(header) * len(records), limits.MAX_WORKBOOK_CELLS, "cells in a table")
    rows = [header, *([_text(record.get(name)) for name in header] for record in records)]
    has_texts = any(isinstance(value, str) and is_period(value) for value in _after_first(records))
    if header[:1] == [_PERIOD_END] and len(header) > len(rows) and not has_texts:
        return [list(row) for row in zip(["", *header[1:]], *rows[1:], strict=True)]
    return rows


def _after_first(records: list[Record]) -> Iterable[Any]:
    return (value for record in records[:1] for value in list(record.values())[1:])


def _in_order(records: list[Record]) -> list[str]:
    """List the records' keys. One that earlier records lack comes after the key before it."""
    header: list[str] = []
    for keys in dict.fromkeys(map(tuple, records)):
        places = {name: at for at, name in enumerate(header)}
        limits.check(len(header), limits.MAX_COLUMNS, "columns")
        after, added = -1, []
        for name in keys:
            after = places.get(name, after)
            added += [] if name in places else [(after, name)]
        placed = [*enumerate(header), *added]
        header = [name for _, name in sorted(placed, key=lambda pair: pair[0])]
    return header


def _text(value: Any) -> str:
    return "" if value is None or value != value else cell_text(value)
