"""The error for input that a user can correct."""


class InputError(ValueError):
    """A file, table or option cannot be used. The message names the cause and the remedy."""
