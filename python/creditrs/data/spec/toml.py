"""A spec's sections as commented TOML, which an analyst can read and correct."""

import json
import re
import textwrap
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

from creditrs.errors import SETTING_MARK, InputError, setting_value
from creditrs.reading.headers import hint
from creditrs.section import Section

_WIDTH = 100
_PREAMBLE = (
    "How creditrs reads these files. Correct what is wrong, and pass this file with --spec. After "
    "each value comes its evidence. A key that is left out is inferred, and flags overrule all."
)


def write_sections(sections: Mapping[str, Section]) -> str:
    """Write each fact under its meaning, with its evidence. Unknown facts are comments."""
    lines = _comment(_PREAMBLE)
    for name, section in sections.items():
        lines += ["", f"[{name}]", *_section_lines(name, section)]
    return "\n".join(lines) + "\n"


def read_sections(path: Path, kinds: Mapping[str, type[Section]]) -> dict[str, Any]:
    """Return the facts that a file states, by name. A key or a value that is wrong is refused."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error
    except (UnicodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(
            f"{path} is not TOML in UTF-8: {error}. `creditrs inspect` writes a spec to start from."
        ) from error
    homes = {key: name for name, kind in kinds.items() for key in kind.declared()}
    facts = {}
    for name, entries in document.items():
        if name not in kinds or not isinstance(entries, dict):
            advice = f"Put it under [{homes[name]}]." if name in homes else hint(kinds, name, "own")
            raise InputError(f"{path}: A spec has no section {name!r}. {advice}")
        declared = kinds[name].declared()
        for key, value in entries.items():
            if key not in declared:
                moved = f"Put it under [{homes[key]}]." if key in homes else None
                advice = moved or hint(declared, key, "keys")
                raise InputError(f"{path}: [{name}] has no key {key!r}. {advice}")
            if not _fits(value, declared[key].type):
                raise InputError(
                    f"{path}: {key} under [{name}] cannot be {_value(value)}. "
                    f"It is for this: {declared[key].metadata['meaning']}"
                )
            facts[key] = value
    return facts


def _fits(value: Any, kind: Any) -> bool:
    """Tell whether a TOML value is of a fact's type. One value may stand for a list of one."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return any(_fits(value, part) for part in parts)
    if origin is dict:
        return isinstance(value, dict) and all(_fits(each, parts[1]) for each in value.values())
    if origin is tuple:
        items = value if isinstance(value, list) else [value]
        return all(any(_fits(each, part) for part in parts) for each in items)
    return kind is Any or type(value) is kind or (kind is float and type(value) is int)


def _section_lines(name: str, section: Section) -> Iterator[str]:
    known, tables = section.facts(), []
    for key, question in section.questions.items():
        yield from _comment(f"OPEN QUESTION on {key}: {SETTING_MARK.sub(as_key, question)}")
    for key, declared in section.declared().items():
        meaning = declared.metadata["meaning"]
        if key not in known:
            blank = "{}" if isinstance(getattr(section, key), dict) else "..."
            yield from _comment(f"{f'{key} = {blank}':<22}{meaning}", indent=22)
            if remark := section.evidence.get(key):
                yield from _comment(" " * 22 + SETTING_MARK.sub(as_key, remark), indent=22)
        elif not isinstance(known[key], dict):
            yield from _comment(meaning)
            yield _entry(key, known[key], section.evidence.get(key))
        else:
            # TOML wants a section's plain keys before its tables.
            tables += ["", *_comment(meaning), f"[{name}.{key}]"]
            for entry, value in known[key].items():
                why = section.evidence.get(f"{key}.{entry}", section.evidence.get(key))
                tables.append(_entry(entry, value, why))
    yield from tables


def _entry(key: Any, value: Any, evidence: str | None) -> str:
    written = _value(value)
    if isinstance(value, tuple) and len(written) > _WIDTH:
        rows = [""]
        for item in map(_value, value):
            rows += [""] if len(rows[-1]) + len(item) > _WIDTH - 4 else []
            rows[-1] += f" {item},"
        written = "[\n " + "\n ".join(filter(None, rows)) + "\n]"
    why = _printable(SETTING_MARK.sub(as_key, evidence or "stated"))
    return f"{f'{_key(key)} = {written}':<40}  # {why}"


def _key(key: Any) -> str:
    return str(key) if re.fullmatch(r"[A-Za-z0-9_-]+", str(key)) else _value(str(key))


def _value(value: Any) -> str:
    match value:
        case bool():
            return str(value).lower()
        case int() | float():
            return repr(value)
        case list() | tuple():
            return f"[{', '.join(map(_value, value))}]"
        case dict():
            return f"{{{', '.join(f'{_key(k)} = {_value(v)}' for k, v in value.items())}}}"
    # JSON's strings are TOML's, but for the one control character that JSON leaves bare.
    return json.dumps(str(value), ensure_ascii=False).replace("\x7f", "\\u007f")


def as_key(mark: re.Match[str]) -> str:
    """Spell a setting that a message names as the spec does."""
    value = setting_value(mark)
    return mark["name"] if value is None else f"{mark['name']} = {_value(value)}"


def _comment(text: str, indent: int = 0) -> list[str]:
    return textwrap.wrap(
        _printable(text), _WIDTH, initial_indent="# ", subsequent_indent="# " + " " * indent
    )


def _printable(text: str) -> str:
    """Keep text from a file, such as a header with a line break, inside its comment."""
    return "".join(c if c.isprintable() else " " for c in text)
