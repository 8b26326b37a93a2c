"""Lists of columns as they are typed after a flag: names, positions and ranges."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from featsieve.errors import OptionError
from featsieve.io.names import match_name, resolve_name, split_list


def resolve_names(lists: Iterable[str], names: Sequence[str]) -> list[str]:
    """The columns that the lists name, each once."""
    return list(dict.fromkeys(name for item in _items(lists, names) for name in _span(item, names)))


def named_among(lists: Sequence[str], names: Sequence[str]) -> set[str]:
    """The same, or all for "all", passing over what is not there, as it may be in another file."""
    found = set(names) if "all" in lists else set()
    for item in _items(lists, names):
        with suppress(OptionError):
            found.update(_span(item, names))
    return found


def _items(lists: Iterable[str], names: Sequence[str]) -> Iterator[str]:
    """Split at commas of either width, but not inside a name that holds one."""
    for listed in lists:
        for run in (
            [listed] if "," not in listed or match_name(listed, names) else listed.split(",")
        ):
            is_one = "，" not in run or match_name(run, names)
            yield from filter(str.strip, [run] if is_one else split_list(run))


def _span(item: str, names: Sequence[str]) -> Sequence[str]:
    span = re.fullmatch(r"\s*([1-9]\d{0,8})-([1-9]\d{0,8})\s*", item)
    if span and item not in names and int(span[1]) <= int(span[2]) <= len(names):
        return names[int(span[1]) - 1 : int(span[2])]
    return [resolve_name(item if item in names else item.strip(), names)]
