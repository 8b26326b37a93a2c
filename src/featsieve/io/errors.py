"""The refusals that a reader of many parts can recover from."""

from featsieve.errors import InputError, LimitError


class NoRowsError(InputError):
    def __init__(self, message: str = "It has no rows of data.") -> None:
        super().__init__(message)


class TooLargeError(LimitError):
    """The table needs more memory than is allowed."""
