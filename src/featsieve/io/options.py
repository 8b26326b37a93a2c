"""What a user can say about a file, in place of what would be decided from its content."""

import codecs
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from typing import Any

from featsieve.errors import OptionError, suggestion

SEPARATOR_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
DECIMAL_NAMES = {".": "point", ",": "comma"}
_CHOICES = {"decimal": (".", ","), "stray_words": ("gap", "text"), "date_order": ("dmy", "mdy")}


@dataclass
class ReadOptions:
    """The options of `read_table`, checked and in one spelling. None means "decide"."""

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    skip_lines: str | Collection[int] = ()
    decimal: str | None = None
    gaps: str | Collection[str] | None = None
    stray_words: str | None = None
    date_order: str | None = None
    sheet: str | int | None = None
    max_memory: float | None = None
    lenient: str | Sequence[str] = ()  # columns, or "all", that stay text where they are unclear

    @classmethod
    def of(cls, **options: Any) -> "ReadOptions":
        known = [field.name for field in fields(cls)]
        if unknown := sorted(options.keys() - known):
            raise OptionError(f"There is no option {unknown[0]!r}.{suggestion(unknown[0], known)}")
        return cls(**options)

    def __post_init__(self) -> None:
        self.separator = _by_name(self.separator, SEPARATOR_NAMES) if self.separator else None
        if self.separator == r"\t":
            self.separator = "\t"
        if self.separator and not re.fullmatch(r"[\x01-\x09\x0b-\x0c\x0e-!#-~]", self.separator):
            raise OptionError(
                f"--separator takes one ASCII character, tab or space, not {self.separator!r}."
            )
        if isinstance(self.skip_lines, int):
            raise OptionError('skip_lines takes line numbers, such as [2] or "1-2", not a count.')
        self.decimal = _by_name(self.decimal, DECIMAL_NAMES)
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise OptionError(
                    f"--{name.replace('_', '-')} takes {choices[0]!r} or {choices[1]!r}, "
                    f"not {getattr(self, name)!r}."
                )
        if self.encoding is not None:
            try:
                b"\0\0\0\0".decode(self.encoding, "replace")
                self.encoding = codecs.lookup(self.encoding).name
            except (LookupError, ValueError):
                raise OptionError(f"There is no encoding {self.encoding!r}.") from None
        if self.max_memory is not None and not self.max_memory > 0:
            raise OptionError("--max-memory takes a number of gigabytes above 0.")

    @property
    def gap_words(self) -> list[str] | None:
        words = self.gaps.split(",") if isinstance(self.gaps, str) else self.gaps
        return None if words is None else ["", *(str(word).strip() for word in words)]

    def skipped(self, n_lines: int) -> list[int]:
        """The positions, from 0, that `skip_lines` names among `n_lines` lines."""
        spans = self.skip_lines
        if not isinstance(spans, str):
            spans = ",".join(map(str, spans))
        positions: list[int] = []
        for span in filter(None, spans.split(",")):
            match = re.fullmatch(r"([1-9]\d{0,17})(?:-([1-9]\d{0,17}))?", span.strip())
            if not match:
                raise OptionError(f"--skip-lines takes line numbers such as 1-3,9, not {span!r}.")
            positions += range(int(match[1]) - 1, min(int(match[2] or match[1]), n_lines))
        return positions


def _by_name(given: str | None, names: dict[str, str]) -> str | None:
    return next((mark for mark, name in names.items() if name == given), given)
