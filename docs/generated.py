"""Tables that are made from the code. A page asks for one by ``<!-- table: NAME -->``."""

import re
from collections import defaultdict
from collections.abc import Iterator

import click

from creditrs.cli import main
from creditrs.credit.items import IDENTITIES, ITEMS
from creditrs.credit.ratios.table import SUBTOTALS
from creditrs.data.spec.record import SECTIONS
from creditrs.data.statements.headers import VENDORS
from creditrs.data.statements.ratios import COMPUTED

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


def items() -> Rows:
    """List each standard item with its codes, and the identities that fill its gaps."""
    yield "Item", "Compustat", "CSMAR", "If it is missing, the first of"
    for name in ITEMS:
        compustat, csmar = (VENDORS[each].lines.get(name, "") for each in ("Compustat", "CSMAR"))
        spans = VENDORS["Compustat"].flows
        annual = [code for code in compustat.split("|") if spans.get(code) == "year"]
        formulas = dict.fromkeys(f"`{text}`" for item, text in IDENTITIES if item == name)
        yield f"`{name}`", ", ".join(annual), csmar.replace("|", ", "), "; ".join(formulas)


def ratios() -> Rows:
    """List each derived ratio with its sign and formula, and then the names that those use."""
    yield "Ratio", "Meaning", "Category", "Sign", "Formula"
    for name, ratio in COMPUTED.items():
        sign = {1: "+", -1: "\u2212", 0: ""}[ratio.sign]
        yield f"`{name}`", ratio.label, ratio.category, sign, f"`{ratio.formula}`"
    for name, formula in SUBTOTALS.items():
        yield f"`{name}`", "Used in the formulas above", "", "", f"`{formula}`"


TABLES = {table.__name__: table for table in (options, spec_keys, items, ratios)}


def with_tables(page: str) -> str:
    """Put each table that a page asks for in its place, as Markdown."""

    def written(asked: re.Match[str]) -> str:
        header, *rows = TABLES[asked[1]]()
        lines = [header, ["---"] * len(header), *rows]
        return "\n".join(f"| {' | '.join(_cell(text) for text in line)} |" for line in lines)

    return re.sub(r"<!-- table: (\w+) -->", written, page)


def _cell(text: str) -> str:
    return text.replace("|", r"\|").replace("*", r"\*") if "`" not in text[:1] else text
