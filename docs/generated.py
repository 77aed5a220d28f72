"""Tables that are made from the code. A page asks for one by ``<!-- table: NAME -->``."""

import re
from collections import defaultdict
from collections.abc import Iterator

import click

from creditrs.cli import main
from creditrs.data.spec.record import SECTIONS

Rows = Iterator[tuple[str, ...]]


def options() -> Rows:
    """List each option with its help, and the commands that have it."""
    commands = defaultdict(list)
    for name, command in main.commands.items():
        for option in command.params:
            if isinstance(option, click.Option):
                flags = ", ".join(option.opts + option.secondary_opts)
                commands[f"{flags} {option.metavar or ''}".strip(), option.help].append(name)
    readers = next(names for (usage, _), names in commands.items() if usage == "--spec FILE")
    yield "Option", "Effect", "Commands"
    for (usage, text), names in sorted(commands.items()):
        effect = re.sub(r" +\[default: (.*)\]( Repeatable\.)?", r"\2 Default: \1.", str(text))
        users = "all that read tables" if names == readers else ", ".join(names)
        yield f"`{usage}`", re.sub(r"--[a-z-]+", r"`\g<0>`", effect), users


def spec_keys() -> Rows:
    """List each key of a spec with its meaning."""
    yield "Section", "Key", "Meaning"
    for name, section in SECTIONS.items():
        for key, declared in section.declared().items():
            yield name, f"`{key}`", declared.metadata["meaning"]


TABLES = {table.__name__: table for table in (options, spec_keys)}


def with_tables(page: str) -> str:
    """Put each table that a page asks for in its place, as Markdown."""

    def written(asked: re.Match[str]) -> str:
        header, *rows = TABLES[asked[1]]()
        lines = [header, ["---"] * len(header), *rows]
        return "\n".join(f"| {' | '.join(_cell(text) for text in line)} |" for line in lines)

    return re.sub(r"<!-- table: (\w+) -->", written, page)


def _cell(text: str) -> str:
    return text.replace("|", r"\|").replace("*", r"\*") if "`" not in text[:1] else text
