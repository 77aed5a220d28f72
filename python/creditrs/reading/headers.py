"""Finding columns by name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable
from difflib import get_close_matches

from creditrs.errors import InputError

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")


def words(header: Hashable) -> str:
    """Spell a header as lower-case words: ``netProfitMargin`` gives ``net profit margin``."""
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", str(header)))).lower()


def key(header: Hashable) -> str:
    """Spell a header without case, spaces or punctuation."""
    return words(header).replace(" ", "")


def first_of(columns: Iterable[str], names: Iterable[str]) -> str | None:
    """Return the column that matches the earliest of `names` by `key`, if any does."""
    by_key = {key(column): column for column in reversed(list(columns))}
    return next((by_key[key(name)] for name in names if key(name) in by_key), None)


def require(columns: Iterable[str], name: str, role: str, table: str = "the table") -> str:
    """Return the column called `name`, in any letter case, or refuse with the nearest matches."""
    columns = list(columns)
    if name in columns:
        return name
    alike = [column for column in columns if key(column) == key(name)]
    if len(alike) == 1:
        return alike[0]
    by_key = {key(column): column for column in columns}
    near = get_close_matches(key(name), by_key, cutoff=0.6)
    near += [other for other in by_key if key(name) in other and other not in near]
    if near:
        hint = "Did you mean " + " or ".join(repr(by_key[other]) for other in near[:3]) + "?"
    else:
        more = ", ..." if len(columns) > 15 else ""
        hint = f"Its columns are {', '.join(map(repr, columns[:15]))}{more}."
    raise InputError(f"There is no column {name!r} ({role}) in {table}. {hint}")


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
