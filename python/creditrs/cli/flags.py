"""Spelling the settings that a message names as flags that can be pasted into the shell."""

import ast
import os
import re
import shlex
import subprocess
from functools import partial
from typing import Any

import click

from creditrs.errors import SETTING_MARK, Spelling

_as_typed = subprocess.list2cmdline if os.name == "nt" else shlex.join


def with_flags(text: str, command: click.Command | None = None) -> str:
    """Respell each setting in `text` as a flag of `command`, by default the one that is running."""
    return SETTING_MARK.sub(spelling(command), text)


def spelling(command: click.Command | None = None) -> Spelling:
    """Make the spelling of `command`, by default the one that is running."""
    command = command or click.get_current_context().command
    options = [param for param in command.params if isinstance(param, click.Option)]
    return partial(_spell, {option.name: option for option in options})


def _spell(options: dict[Any, click.Option], mark: re.Match[str]) -> str:
    """Spell one mark. It stays as it is if the command has no flag for it."""
    if mark["value"] is None:
        option = options.get(mark["name"])
        return " or ".join(option.opts + option.secondary_opts) if option else mark[0]
    try:
        return _as_typed(_words(options, mark["name"], ast.literal_eval(mark["value"])))
    except (KeyError, SyntaxError, ValueError):
        return mark[0]


def _words(options: dict[Any, click.Option], name: str, value: Any) -> list[str]:
    """List the shell words that give a setting this value."""
    if name == "panel":
        return [word for pair in dict(value).items() for word in _words(options, *pair)]
    if value is None:
        # A setting is turned off by a flag of its own, declared as no_<name>.
        return options[f"no_{name}"].opts
    option = options[name]
    if option.is_flag:
        return option.opts if value else option.secondary_opts or option.opts
    if isinstance(value, dict):
        texts = [f"{key}={each}" for key, each in value.items()]
    else:
        texts = [str(each) for each in (value if isinstance(value, list | tuple) else [value])]
    if not option.multiple:
        texts = [",".join(texts)]
    return [word for text in texts for word in (option.opts[0], text)]
