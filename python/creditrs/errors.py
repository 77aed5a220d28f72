"""The error for input that a user can correct, and how its message names a setting."""

from typing import Any

_NO_VALUE: Any = object()


class InputError(ValueError):
    """A file, table or option cannot be used. The message names the cause and the remedy."""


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
