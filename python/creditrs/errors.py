"""The error for input that a user can correct, and how its message names a setting."""

import ast
import re
from collections.abc import Callable, Iterable
from typing import Any, Self

from creditrs.patterns import Pattern

_NO_VALUE: Any = object()
_QUOTED = "|".join(rf"{quote}(?:[^{quote}\\]|\\.)*{quote}" for quote in "'\"")
# What `setting` writes. A backtick inside a quoted value does not end the mark.
SETTING_MARK = Pattern(rf"`(?P<name>[a-z_]+)(?:=(?P<value>(?:{_QUOTED}|[^`'\"])+))?`")

# Rewrites one mark for its reader.
Spelling = Callable[[re.Match[str]], str]


class InputError(ValueError):
    """A file, table or option cannot be used. The message names the cause and the remedy."""

    def within(self, place: str) -> Self:
        """Begin the message with the place of the fault, such as the file."""
        self.args = (f"{place}{self}",)
        return self


class Unanswered(InputError):
    """The questions that the files leave open, in one message."""

    @classmethod
    def of(cls, questions: Iterable[str]) -> Self:
        """Number the questions if there are several."""
        distinct = list(dict.fromkeys(questions))
        if len(distinct) == 1:
            return cls(distinct[0])
        numbered = "".join(f"\n{n}. {text}" for n, text in enumerate(distinct, 1))
        return cls(f"The files leave {len(distinct)} questions open.{numbered}")


class OpenQuestion(InputError):
    """A file can be read in more than one way, and the setting `key` would say in which.

    `trial` is one possible answer. With it the reading goes on, to find any further questions.
    """

    def __init__(self, message: str, key: str = "", trial: Any = None) -> None:
        super().__init__(message)
        self.key, self.trial = key, trial


def setting(name: str, value: Any = _NO_VALUE) -> str:
    """Name a setting in an error or a note, as a Python caller would pass it.

    The command line finds these marks and spells them as its own flags, so nothing below it
    names a flag. A fixed message may write the mark itself: the argument's name in backticks.

    Parameters
    ----------
    name : str
        The name of the argument, such as ``firm``.
    value : optional
        A value to advise, built of plain text, numbers, lists and dicts.

    Examples
    --------
    >>> print(setting("firm", "Ticker Symbol"))
    `firm='Ticker Symbol'`
    """
    return f"`{name}`" if value is _NO_VALUE else f"`{name}={value!r}`"


def as_written(mark: re.Match[str]) -> str:
    """Leave a setting's mark as it is, which suits a Python caller."""
    return mark[0]


def setting_value(mark: re.Match[str]) -> Any:
    """Return the value that a setting's mark advises, or None if it gives none."""
    try:
        return ast.literal_eval(mark["value"] or "None")
    except (SyntaxError, ValueError):
        return None
