"""Finding columns by name."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from creditrs.errors import InputError
from creditrs.patterns import Pattern

_WORD = Pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
# Unlike other punctuation, these change what a column holds.
_UNIT = Pattern(r"[%‰$€£¥₩+<>]")
_ACCENTS = Pattern("(?<=[A-Za-z])[\\u0300-\\u036f]+")
# Letters that have no accent to take off, and their nearest plain ones.
_PLAIN_LETTERS = str.maketrans({"\u0131": "i", "\u0142": "l", "ß": "ss"})
_LISTED = 15


def words(header: Hashable) -> str:
    """Spell a header as lower-case words: ``netProfitMargin`` gives ``net profit margin``."""
    return _words(str(header))


@lru_cache(maxsize=2**14)  # Each step of a study asks again about every column.
def _words(header: str) -> str:
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", header))).lower()


def plain(text: object) -> str:
    """Spell a header or a cell as `words` does, with Latin letters freed of their accents."""
    letters = unicodedata.normalize("NFD", str(text).translate(_PLAIN_LETTERS))
    return words(_ACCENTS.sub("", letters))


def key(header: Hashable) -> str:
    """Spell a header without case, spaces or punctuation."""
    return words(header).replace(" ", "")


def first_of(columns: Iterable[str], names: Iterable[str]) -> str | None:
    """Return the column that matches the earliest of `names` by `key`, accents aside."""
    by_key = {_plain_key(str(column)): column for column in reversed(list(columns))}
    keys = (_plain_key(str(name)) for name in names)
    return next((by_key[each] for each in keys if each in by_key), None)


@lru_cache(maxsize=2**14)
def _plain_key(header: str) -> str:
    return (words(header) if header.isascii() else plain(header)).replace(" ", "")


def match_columns(
    columns: Iterable[Any], names: Iterable[Any], same: Callable[[Any, Any], bool] | None = None
) -> dict[Any, Any]:
    """Return the column for each of `names` that has one. No column serves two names.

    A name takes the column that it spells exactly. Failing that, it takes the only one that differs
    in case, spaces and punctuation alone, or else the only one for which ``same(column, name)``.
    A unit is no mere punctuation: ``npm (%)`` is not ``npm``.
    """
    spare, names = dict.fromkeys(columns), list(names)
    found = {name: name for name in names if name in spare}
    for alike in filter(None, (_spelled_alike, same)):
        for name in (name for name in names if name not in found):
            taken = set(found.values())
            matches = [column for column in spare if column not in taken and alike(column, name)]
            if len(matches) == 1:
                found[name] = matches[0]
    return found


def named_column(columns: Iterable[str], name: str, role: str, table: str = "the table") -> str:
    """Return the column that a user names in an option, or refuse with the nearest matches.

    The user may leave out a unit, where only one column can be meant.
    """
    columns = list(columns)
    if found := match_columns(columns, [name], lambda column, _: key(column) == key(name)):
        return found[name]
    raise InputError(f"There is no column {name!r} ({role}) in {table}. {hint(columns, name)}")


def hint(columns: Iterable[Any], name: Any, called: str = "columns") -> str:
    """Offer the columns that are spelled like `name` or contain it, or else list the first few."""
    columns = list(columns)
    by_key = {key(column): column for column in columns}
    near = get_close_matches(key(name), by_key)
    near += [other for other in by_key if key(name) in other and other not in near]
    if near:
        return "Did you mean " + " or ".join(repr(by_key[other]) for other in near[:3]) + "?"
    more = " and more" if len(columns) > _LISTED else ""
    return f"Its {called} are {', '.join(map(repr, columns[:_LISTED]))}{more}."


def _spelled_alike(column: Hashable, name: Hashable) -> bool:
    return key(column) == key(name) and _units(column) == _units(name)


def _units(header: Hashable) -> list[str]:
    return sorted(_UNIT.findall(unicodedata.normalize("NFKC", str(header))))


def kept_apart(headers: Iterable[str]) -> list[str]:
    """Name blank headers and number repeated ones, as pandas does: ``x``, ``x.1``."""
    headers = [f"Unnamed: {j}" if header == "" else header for j, header in enumerate(headers)]
    taken, repeats, names = set(headers), Counter[str](), []
    for header in headers:
        name = header
        while repeats[header] and name in taken:
            name = f"{header}.{repeats[header]}"
            repeats[header] += name in taken
        repeats[header] += 1
        taken.add(name)
        names.append(name)
    return names
