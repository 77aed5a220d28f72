"""Finding the firm in the names of files or sheets that each hold one firm's one statement."""

from collections.abc import Mapping
from itertools import takewhile

from creditrs.patterns import Pattern

_WORD = Pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|.")
_AROUND = " _-.,()"


def firms_within(statements: Mapping[str, str]) -> dict[str, str]:
    """Give each name's firm. `statements` has the kind of statement that goes by each name.

    What differs among the names of one statement is the firm, if the same differs among another's.
    So ``ACME_neraca`` and ``BOLT_neraca`` pair with ``ACME_laba`` and ``BOLT_laba``.
    """
    kinds: dict[str, list[str]] = {}
    for name, kind in statements.items():
        kinds.setdefault(kind, []).append(name)
    for split in (_WORD.findall, list):
        cores = [_differences({n: split(n) for n in own}) for own in kinds.values() if len(own) > 1]
        firms = max(({*own.values()} for own in cores), key=len, default=set())
        paired = [own for own in cores if {*own.values()} <= firms - {""}]
        if len(paired) > 1:
            return {name: firm for own in paired for name, firm in own.items()}
    return {}


def shared_start(names: list[str]) -> str:
    """Give the words with which all names begin."""
    words = [_WORD.findall(name) for name in names]
    return "".join(words[0][: _n_shared(words)]).strip(_AROUND)


def _differences(names: dict[str, list[str]]) -> dict[str, str]:
    """Take off the parts with which all names begin or end."""
    end = _n_shared([parts[::-1] for parts in names.values()])
    firms: dict[str, str] = {}
    # One firm's name may be the start of another's, and must not be left empty.
    for start in range(_n_shared(list(names.values())), -1, -1):
        firms = {
            name: "".join(parts[start : len(parts) - end]).strip(_AROUND)
            for name, parts in names.items()
        }
        if all(firms.values()):
            break
    return firms


def _n_shared(names: list[list[str]]) -> int:
    """Count the parts with which all names begin."""
    return len(list(takewhile(lambda parts: len({*parts}) == 1, zip(*names, strict=False))))
