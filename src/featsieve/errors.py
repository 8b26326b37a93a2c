"""The errors and the warning that a user can cause, and how they name an option."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Self

__all__ = ["FeatsieveError", "FeatsieveWarning", "InputError", "LimitError", "OptionError"]


@dataclass(frozen=True)
class Option:
    """An option that a message names, by its name in Python, perhaps with a value to give it."""

    name: str
    value: Any = None

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value!r}"


class Message(str):
    """A string that remembers which of its parts are options.

    As a string it names them as Python does, such as `n_features=3`. The command line calls
    `worded` to show its flags instead.
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: "str | Option") -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        flat_parts: list[str | Option] = []
        for part in parts:
            flat_parts += part.parts if isinstance(part, Message) else [part]
        message.parts = tuple(flat_parts)
        return message

    def worded(self, spell: Callable[[Option], str]) -> str:
        """The text, with `spell(option)` in place of each option."""
        return "".join(spell(part) if isinstance(part, Option) else part for part in self.parts)


class _MessageException(Exception):
    """An exception made of the parts of a `Message`. `line` is a file's line at fault."""

    def __init__(self, *parts: str | Option, line: int | None = None) -> None:
        self.message = Message(*parts)
        self.line = line
        super().__init__(self.message)

    @property
    def options(self) -> list[str]:
        """The names of the options that the message speaks of."""
        return [part.name for part in self.message.parts if isinstance(part, Option)]


class FeatsieveError(_MessageException, ValueError):
    """A mistake that the user can mend. The message names the cause and the way out."""


class InputError(FeatsieveError):
    """The table, target or file cannot be used as it is."""


class OptionError(FeatsieveError):
    """An option has a value that makes no sense."""


class LimitError(FeatsieveError):
    """The input is past a stated limit."""


class FeatsieveWarning(_MessageException, UserWarning):
    """The result stands, but the user should know how it came about."""


def suggestion(wanted: object, known: Iterable[object]) -> str:
    """Return " Did you mean ...?" for the known names nearest to `wanted`, or nothing."""
    by_lower_case = {str(name).casefold(): name for name in known}
    near = get_close_matches(str(wanted).casefold(), by_lower_case, n=3)
    if not near:
        return ""
    return f" Did you mean {' or '.join(repr(by_lower_case[name]) for name in near)}?"
