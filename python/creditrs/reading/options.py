"""What a user may say about a file, where it cannot be told from the file itself."""

from dataclasses import dataclass

from creditrs.errors import InputError

# These are hard to type in a shell.
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """How to read files. Each option is described in `creditrs.read_table`; None detects it."""

    sheet: str | int | None = None
    encoding: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    delimiter: str | None = None
    missing: tuple[str, ...] = ()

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
