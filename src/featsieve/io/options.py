"""What a user can say about a file, in place of what would be decided from its content."""

import codecs
import re
import zlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from featsieve.errors import Option, OptionError
from featsieve.io.names import split_list

SEPARATOR_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
DECIMAL_NAMES = {".": "point", ",": "comma"}
STYLES = {"decimal": (".", ","), "date_order": ("dmy", "mdy")}
_CHOICES = STYLES | {"stray_words": ("gap", "text")}


@dataclass
class ReadOptions:
    """The options of `read_table`, checked and in one spelling. None means "decide"."""

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    skip_lines: str | Collection[int] | None = None
    decimal: str | None = None
    gaps: str | Collection[str] | None = None
    stray_words: str | None = None
    date_order: str | None = None
    sheet: str | int | None = None
    transpose: bool | None = None
    max_memory: float | None = None

    # How a related file was read. Unlike an option, a habit yields to this file's own content.
    habits: dict[str, Any] = field(default_factory=dict)
    # Given all names, those of labels, whose cells need not be alike. `set` gives every one.
    lenient: Callable[[Sequence[str]], Collection[str]] = lambda names: ()
    forgiving: bool = False  # whether an unclear column stays text, where it would be refused
    on_cluster: bool = False

    def __post_init__(self) -> None:
        self.transpose, self.skip_lines = self.transpose or None, self.skip_lines or None
        self.decimal = _by_name(self.decimal, DECIMAL_NAMES)
        self.separator = _by_name(self.separator or None, SEPARATOR_NAMES)
        self.separator = "\t" if self.separator == r"\t" else self.separator
        if self.separator and not re.fullmatch(r"[\x01-\x09\x0b-\x0c\x0e-!#-~]", self.separator):
            self._refuse("separator", "one ASCII character, tab or space")
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                self._refuse(name, " or ".join(map(repr, choices)))
        if self.max_memory is not None and not self.max_memory > 0:
            self._refuse("max_memory", "a number of gigabytes above 0")
        if self.encoding is not None:
            try:
                b"\0\0\0\0".decode(self.encoding, "replace")
                self.encoding = codecs.lookup(self.encoding).name
            except (LookupError, ValueError):
                self._refuse("encoding", "a name such as utf-8, cp1252 or gbk")
        if self.gaps is not None:
            words = split_list(self.gaps) if isinstance(self.gaps, str) else self.gaps
            self.gaps = [str(word).strip() for word in words]
        self._spans = self._spans_of(self.skip_lines or "")
        self._usual_lines = set(self.habits.get("skipped", ()))

    def _refuse(self, name: str, wanted: str) -> Any:
        raise OptionError(Option(name), f" takes {wanted}, not {getattr(self, name)!r}.")

    def _spans_of(self, lines: Any) -> list[Collection[int]]:
        items = split_list(lines) if isinstance(lines, str) else lines
        spans = items if isinstance(items, Collection) else [""]  # a count is refused
        found: Any = [re.fullmatch(r"([1-9]\d{0,17})(?:-([1-9]\d{0,17}))?", str(s)) for s in spans]
        if not all(found):
            self._refuse("skip_lines", "line numbers such as 1-3,9, as text or in a list")
        ranges = [range(int(span[1]), int(span[2]) + 1) for span in found if span[2]]
        return [{int(span[1]) for span in found}, *ranges]

    def given_or_usual(self, name: str) -> Any:
        given = getattr(self, name)
        return self.habits.get(name) if given is None else given

    def skips(self, number: int, line: bytes, skipped: set[int]) -> bool:
        """Whether to ignore a line. If so, a checksum of its number and text joins `skipped`.

        Both must match for a line to be skipped by habit, since in another file it may hold data.
        """
        checksum = zlib.crc32(line.strip(), number)
        if any(number in span for span in self._spans):
            skipped.add(checksum)
            return True
        return self.skip_lines is None and checksum in self._usual_lines


def _by_name(given: str | None, names: dict[str, str]) -> str | None:
    return next((mark for mark, name in names.items() if name == given), given)
