"""The section of a spec that says how files are read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from creditrs.errors import InputError
from creditrs.section import Section, fact

# These are hard to type in a shell.
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions(Section):
    """How the files are read. What is not stated, each file must show.

    Attributes
    ----------
    usual_decimal, usual_day_first
        What a saved model's files showed. These count only where a new file does not show its own.
    """

    sheet: str | int | None = fact("The sheet of a workbook, by name or counting from 1.")
    encoding: str | None = fact('The encoding of text files, such as "gb18030".')
    decimal: str | None = fact('The decimal mark: "." or ",".')
    day_first: bool | None = fact("Whether 03/04/2020 is in April.")
    delimiter: str | None = fact('What separates cells: one character, "tab" or "space".')
    missing: tuple[str | float, ...] = fact("Codes that mean a missing value in any column.", ())
    flags: tuple[str, ...] = fact("Columns of zeros and ones, in which those are no such code.", ())
    placeholders: dict[str, tuple[float, ...]] = fact(
        "Numbers that mean a missing value in one column. With [] all its numbers are real.", {}
    )
    rename: dict[str, str] = fact("New names for columns, in every file.", {}, lasting=True)
    headers: tuple[str, ...] = fact(
        "The files' headers. A model reads files with most of these by this spec.", ()
    )
    usual_decimal: str | None = field(default=None, kw_only=True)
    usual_day_first: bool | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"`decimal` must be '.' or ',', not {self.decimal!r}.")
        if self.delimiter is not None:
            delimiter = _DELIMITER_NAMES.get(self.delimiter.lower(), self.delimiter)
            if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
                raise InputError(
                    f"`delimiter` must be one ASCII character, 'tab' or 'space', not {delimiter!r}."
                )
            object.__setattr__(self, "delimiter", delimiter)
        # Callers may pass one code or several, as text or as numbers.
        given = self.missing if self.missing is not None else ()
        codes = [given] if isinstance(given, str | int | float) else given
        object.__setattr__(self, "missing", tuple(str(code).strip() for code in codes))

    def overruled(self, stated: Mapping[str, Any]) -> Self:
        """Overrule as any section does, but add codes for a missing value to those held."""
        read = Section.overruled(self, stated)
        return replace(read, missing=tuple(dict.fromkeys(self.missing + read.missing)))

    @property
    def codes(self) -> list[str]:
        """The codes of `missing`, as text."""
        return [str(code) for code in self.missing]
