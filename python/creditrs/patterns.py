"""Regular expressions that are compiled when they are first used.

The readers hold some two hundred patterns, and one command meets few of them. Compiling them all on
import would take a tenth of the time in which a row is scored.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any


class Pattern:
    """A regular expression with the methods of `re.Pattern`, for a module's constants."""

    def __init__(self, pattern: str, flags: int = 0) -> None:
        self.pattern, self.flags = pattern, flags

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, self.flags)

    def search(self, text: str) -> re.Match[str] | None:
        """Return the first match anywhere in the text."""
        return self._compiled.search(text)

    def match(self, text: str) -> re.Match[str] | None:
        """Return the match at the start of the text."""
        return self._compiled.match(text)

    def fullmatch(self, text: str, start: int = 0) -> re.Match[str] | None:
        """Return the match of all the text from a position on."""
        return self._compiled.fullmatch(text, start)

    def findall(self, text: str) -> list[Any]:
        """Return the text, or the groups, of every match."""
        return self._compiled.findall(text)

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        """Return every match in turn."""
        return self._compiled.finditer(text)

    def split(self, text: str, maxsplit: int = 0) -> list[str]:
        """Return the pieces of the text between the matches."""
        return self._compiled.split(text, maxsplit)

    def sub(self, by: str | Callable[[re.Match[str]], str], text: str, count: int = 0) -> str:
        """Return the text with the matches replaced."""
        return self._compiled.sub(by, text, count)
