"""What a user can say about a file, in place of what would be decided from its content."""

import codecs
import re
import zlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

from featsieve.cells.inference import STYLES
from featsieve.cells.numbers import Gaps
from featsieve.errors import Option, OptionError
from featsieve.io.names import fold, split_list

SEPARATOR_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
DECIMAL_NAMES = {".": "point", ",": "comma"}
_CHOICES = STYLES | {"stray_words": ("gap", "text")}

# Given the names of all columns, which are not known until the file is read, it returns some.
ColumnChoice = Callable[[Sequence[str]], Collection[str]]


@dataclass
class ReadOptions:
    """The options of `read_table`, checked and in one spelling. None means "decide".

    The commands also set these:

    hints
        How a related file, such as an earlier part, was read. Most keys are names of options, but
        yield to this file's own content. "names" lists its columns, "text" those that must stay
        text, "skipped" the checksums of `skips`, and "given" the options that the user set for it.
    categorical
        The columns of labels, whose spelling is kept.
    lenient
        The columns that may be unclear with no message, or of different kinds in different parts.
        A column is unclear if it mixes values with stray words, or can be read in two ways.
    allow_unclear
        Whether any other unclear column stays text, where it would be refused.
    keep_empty_rows
        Whether a row of empty cells is a row.
    on_cluster
        Whether workers read the pieces, so that the table need not fit in memory.
    """

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    quotes: bool | None = None
    header: bool | None = None
    skip_lines: str | Collection[int] | None = None
    decimal: str | None = None
    gaps: str | Collection[str] | None = None
    stray_words: str | None = None
    date_order: str | None = None
    sheet: str | int | None = None
    transpose: bool | None = None
    max_memory: float | None = None

    hints: dict[str, Any] = field(default_factory=dict)
    categorical: ColumnChoice = lambda names: ()
    lenient: ColumnChoice = lambda names: ()
    allow_unclear: bool = False
    keep_empty_rows: bool = False
    on_cluster: bool = False

    def __post_init__(self) -> None:
        self.transpose = self.transpose or None
        self.skip_lines = self.skip_lines or None
        self.decimal = _character_named(self.decimal, DECIMAL_NAMES)
        self.separator = _character_named(self.separator or None, SEPARATOR_NAMES)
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
                b"\0\0\0\0".decode(self.encoding, "replace")  # it fails for a codec such as hex
                self.encoding = codecs.lookup(self.encoding).name
            except (LookupError, ValueError):
                self._refuse("encoding", "a name such as utf-8, cp1252 or gbk")
        if self.gaps is not None:
            words = split_list(self.gaps) if isinstance(self.gaps, str) else self.gaps
            self.gaps = [str(word).strip() for word in words]
        gaps = self.given_or_hinted("gaps")
        self.gap_rule = Gaps() if gaps is None else Gaps(frozenset(["", *gaps]))
        self._lines_to_skip = self._parse_lines(self.skip_lines or "")
        self._hinted_checksums = set(self.hints.get("skipped", ()))
        self.may_skip_lines = bool(self.skip_lines or self._hinted_checksums)

    def _refuse(self, name: str, wanted: str) -> NoReturn:
        raise OptionError(Option(name), f" takes {wanted}, not {getattr(self, name)!r}.")

    def _parse_lines(self, lines: Any) -> list[Collection[int]]:
        """Turn such as "1-3,9" into a set of the single lines, followed by the ranges."""
        items = split_list(lines) if isinstance(lines, str) else lines
        items = items if isinstance(items, Collection) else [""]  # a count is refused
        spans: Any = [re.fullmatch(r"([1-9]\d{0,17})(?:-([1-9]\d{0,17}))?", str(i)) for i in items]
        if not all(spans):
            self._refuse("skip_lines", "line numbers such as 1-3,9, as text or in a list")
        ranges = [range(int(span[1]), int(span[2]) + 1) for span in spans if span[2]]
        return [{int(span[1]) for span in spans}, *ranges]

    def given_or_hinted(self, name: str) -> Any:
        """The option of this name or, if it is not given, the hint."""
        given = getattr(self, name)
        return self.hints.get(name) if given is None else given

    def hinted_text(self, names: Sequence[str]) -> list[str]:
        """Those of `names` that were text in the related file."""
        hinted = set(map(fold, self.hints.get("text", ())))
        return [name for name in names if fold(name) in hinted] if hinted else []

    def skips(self, number: int, line: bytes, skipped: set[int]) -> bool:
        """Whether to ignore a line. If so, a checksum of its number and text joins `skipped`.

        Both must match for a line to be skipped by a hint, since in another file it may hold data.
        """
        checksum = zlib.crc32(line.strip(), number)
        if any(number in lines for lines in self._lines_to_skip):
            skipped.add(checksum)
            return True
        return self.skip_lines is None and checksum in self._hinted_checksums


def _character_named(given: str | None, names: dict[str, str]) -> str | None:
    """The character that a name such as "tab" stands for; anything else as it is."""
    return next((mark for mark, name in names.items() if name == given), given)
