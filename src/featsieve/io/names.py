"""Column names: making them from a header, and finding them as a user types them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from featsieve.errors import InputError, Option, OptionError, suggestion

ROW_LABELS = "__index_level_0__"  # the column of row labels, as pandas names its index in Arrow

_POSITION_WORDS = {"first": 1, "last": -1}
_TO_ASCII = str.maketrans("_\u2018\u2019\u2013\u2014", " ''--")
_MAX_NAMES_TO_COMPARE = 50_000


def default_name(number: int) -> str:
    """The name of a column that has none, by its position from 1."""
    return f"f{number}"


def clean_names(header: Iterable[str]) -> list[str]:
    """Trim the names, name the blank ones by position, and refuse a name that comes twice."""
    names = [
        unicodedata.normalize("NFC", name.strip()) or default_name(number)
        for number, name in enumerate(header, 1)
    ]
    if len(set(names)) < len(names):
        repeated = next(name for name, count in Counter(names).items() if count > 1)
        first = names.index(repeated)
        both = f"Columns {first + 1} and {names.index(repeated, first + 1) + 1} are both named"
        advice = "or give ", Option("header", False), " if these are values and not names."
        raise InputError(f"{both} {repeated!r}. Rename one, ", *advice)
    return names


def listing(names: Sequence[object], most: int = 12) -> str:
    """The names in quotes; of a long list, both ends."""
    if len(names) <= most:
        return ", ".join(map(repr, names))
    return f"{listing(names[: most - 2], most)}, ..., {listing(names[-2:])} ({len(names):,} in all)"


def match_name(wanted: str, names: Sequence[str]) -> str | None:
    """The name that equals `wanted` or, failing that, the only one that is spelled like it."""
    if wanted in names:
        return wanted
    folded = fold(wanted)
    alike = [name for name in names if fold(name) == folded]
    return alike[0] if len(alike) == 1 else None


def fold(text: str) -> str:
    """`text` without what readers overlook: case, width, and the style of spaces and dashes."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_TO_ASCII).split())


def resolve_name(wanted: str, names: Sequence[str], what: str = "column") -> str:
    """Resolve a name, or else a position: from 1, negative from the end, "first" or "last"."""
    name = match_name(wanted, names)
    if name is not None:
        return name
    position = _POSITION_WORDS.get(wanted.casefold())
    if re.fullmatch(r"-?[0-9]{1,18}", wanted):
        position = int(wanted)
    if position is None:
        near = suggestion(wanted, names[-_MAX_NAMES_TO_COMPARE:])
        hint = () if wanted.isascii() else (" If garbled, give ", Option("encoding"), ".")
        problem = f"There is no {what} {wanted!r}.{near} The {what}s are {listing(names)}."
        raise OptionError(problem, *hint)
    if not 1 <= abs(position) <= len(names):
        raise OptionError(f"There is no {what} {position}: positions run from 1 to {len(names)}.")
    return names[position - 1 if position > 0 else position]


def split_list(listed: str) -> list[str]:
    """The items between commas, which a Chinese keyboard types in full width."""
    return [item for item in map(str.strip, re.split("[,，]", listed)) if item]
