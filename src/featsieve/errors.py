"""The errors and the warning that a user can cause."""

from collections.abc import Iterable
from difflib import get_close_matches

__all__ = ["FeatsieveError", "FeatsieveWarning", "InputError", "LimitError", "OptionError"]


class FeatsieveError(ValueError):
    """A mistake that the user can mend. The message names the cause and the way out."""


class InputError(FeatsieveError):
    """The table, target or file cannot be used as it is."""


class OptionError(FeatsieveError):
    """An option has a value that makes no sense."""


class LimitError(FeatsieveError):
    """The input is past a stated limit."""


class FeatsieveWarning(UserWarning):
    """The result stands, but the user should know how it came about."""


def suggestion(wanted: object, known: Iterable[object]) -> str:
    """Return " Did you mean ...?" for the known names nearest to `wanted`, or nothing."""
    by_folded = {str(name).casefold(): name for name in known}
    near = get_close_matches(str(wanted).casefold(), by_folded, n=3)
    return f" Did you mean {' or '.join(repr(by_folded[name]) for name in near)}?" if near else ""
