"""Lists of columns as they are typed after a flag: names, positions and ranges."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from featsieve.errors import OptionError
from featsieve.io.names import match_name, resolve_name, split_list


def resolve_names(lists: Iterable[str], names: Sequence[str]) -> list[str]:
    """The columns that the lists name, each once."""
    named = (name for item in _items(lists, names) for name in _columns_of(item, names))
    return list(dict.fromkeys(named))


def named_among(lists: Sequence[str], names: Sequence[str]) -> set[str]:
    """The columns that the lists name, or all for "all". What is not there is no error.

    It may be in the file of --labels, and a mistake is reported later, by `resolve_names`.
    """
    found = set(names) if "all" in lists else set()
    for item in _items(lists, names):
        with suppress(OptionError):
            found.update(_columns_of(item, names))
    return found


def _items(lists: Iterable[str], names: Sequence[str]) -> Iterator[str]:
    """Split at ASCII and full-width commas, but not inside a name that holds one."""
    for listed in lists:
        is_whole = "," not in listed or match_name(listed, names)
        for part in [listed] if is_whole else listed.split(","):
            is_one = "，" not in part or match_name(part, names)
            yield from filter(str.strip, [part] if is_one else split_list(part))


def _columns_of(item: str, names: Sequence[str]) -> Sequence[str]:
    """The columns of one item: a range of positions such as 3-7, or a name or a position."""
    span = re.fullmatch(r"\s*([1-9]\d{0,8})-([1-9]\d{0,8})\s*", item)
    if span and item not in names and int(span[1]) <= int(span[2]) <= len(names):
        return names[int(span[1]) - 1 : int(span[2])]
    return [resolve_name(item if item in names else item.strip(), names)]
