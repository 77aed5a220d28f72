"""Spelling the settings that a message names as flags that can be pasted into the shell."""

import os
import re
import shlex
import subprocess
from functools import partial
from typing import Any

import click

from creditrs.errors import SETTING_MARK, Spelling, setting_value

as_typed = subprocess.list2cmdline if os.name == "nt" else shlex.join


def with_flags(text: str, command: click.Command | None = None) -> str:
    """Respell each setting in `text` as a flag of `command`, by default the one that is running."""
    return SETTING_MARK.sub(spelling(command), text)


def spelling(command: click.Command | None = None) -> Spelling:
    """Make the spelling of `command`, by default the one that is running."""
    command = command or click.get_current_context().command
    options = [param for param in command.params if isinstance(param, click.Option)]
    return partial(_spell, {option.name: option for option in options})


def as_flags(command: click.Command, given: dict[str, Any]) -> list[str]:
    """List the shell words that pass `command` those of the `given` settings which it takes."""
    taken = [param for param in command.params if isinstance(param, click.Option)]
    return [word for each in taken if each.name in given for word in _words(each, given[each.name])]


def _spell(options: dict[Any, click.Option], mark: re.Match[str]) -> str:
    """Spell one mark as flags. What has no flag is spelled for a spec, or else stays as it is."""
    name, value = mark["name"], setting_value(mark)
    # A setting is turned off by a flag of its own, declared as no_<name>.
    option = options.get(f"no_{name}" if mark["value"] == "None" else name)
    if option is None:
        from creditrs.data.spec.record import advice_for_spec

        return advice_for_spec(mark) if "spec" in options else mark[0]
    if mark["value"] in (None, "None"):
        return " or ".join(option.opts + option.secondary_opts)
    return mark[0] if value is None else as_typed(_words(option, value))


def _words(option: click.Option, value: Any) -> list[str]:
    """List the shell words that give an option this value."""
    if option.is_flag:
        return option.opts if value else option.secondary_opts or option.opts
    if isinstance(value, dict):
        texts = [f"{key}={each}" for key, each in value.items()]
    else:
        texts = [str(each) for each in (value if isinstance(value, list | tuple) else [value])]
    if not option.multiple:
        texts = [",".join(texts)]
    return [word for text in texts for word in (option.opts[0], text)]
