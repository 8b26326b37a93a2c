"""Deciding what a column is, from the tallies of all of its cells and never from a sample."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from featsieve.errors import InputError, Message, Option
from featsieve.io.names import fold, listing
from featsieve.io.options import ReadOptions
from featsieve.io.pieces import kind_conflict
from featsieve.io.text import tally as are
from featsieve.io.text.grid import Grid, Key
from featsieve.io.text.numbers import TEXT, trimmed
from featsieve.io.text.readings import Reading
from featsieve.io.text.tally import STYLES, Group

Test = Callable[[Group], object]
STYLE_OPTIONS = {"decimal": (".", ","), "date_order": ("dmy", "mdy")}

_FEW_LEVELS = 10
_FEW_WORDS = 3
_MOST_STRAY_SHARE = 0.1
_MOST_SLIP_SHARE = 0.01
_KINDS = {
    "numbers": are.POINT | are.COMMA,
    "dates": are.DMY | are.MDY,
    "durations": are.DURATION,
    "booleans": are.BOOLEAN,
}
_VALUES = _KINDS["numbers"] | _KINDS["dates"] | are.DURATION
_WORDS = {is_tidy: Reading(TEXT, is_verbatim=is_tidy) for is_tidy in (False, True)}


@dataclass
class Column:
    key: Key
    groups: list[tuple[Grid, Group]]
    name: str = ""
    is_lenient: bool = False
    notes: list[Callable[[], Message]] = field(default_factory=list)  # finding a line is slow
    doubt: Message | None = None  # why it stays text, where that is allowed

    def count(self, test: Test) -> int:
        return sum(group.n_cells for _, group in self.groups if test(group))

    def has(self, traits: int) -> int:
        return sum(group.n_cells for _, group in self.groups if group.traits & traits)

    def levels(self, test: Test = lambda group: not group.traits & are.GAP) -> set[str]:
        return {word for _, group in self.groups if test(group) for word in group.spellings}

    def own_style(self, option: str) -> str:
        """The decimal mark or order of dates under which more of the cells can be read, if any."""
        one, other = (self.has(STYLES[style]) for style in STYLE_OPTIONS[option])
        return "" if one == other else STYLE_OPTIONS[option][other > one]

    def reading(self, options: ReadOptions, styles: dict[str, str]) -> Reading:
        """`styles` has the table's decimal mark and order of dates, where they are known."""
        if not self.has(_VALUES):
            return self._words(options)
        kind = max(("numbers", "dates", "durations"), key=lambda kind: self.has(_KINDS[kind]))
        if kind == "durations":
            is_so = self._reads_as(kind, lambda group: group.traits & are.DURATION, options)
            return Reading(pa.duration("us")) if is_so else self._words(options)

        option = "decimal" if kind == "numbers" else "date_order"
        style = getattr(options, option) or self.own_style(option) or styles[option]
        if not style and self.has(are.TWO_WAYS):
            one, other = (Option(option, value) for value in STYLE_OPTIONS[option])
            problem = Message(" can be read in two ways. Give ", one, " or ", other, ".")
            self._refuse(lambda group: group.traits & are.TWO_WAYS, problem, options)
            return self._words(options)
        trait = STYLES[style or STYLE_OPTIONS[option][0]]
        units = {group.unit for _, group in self.groups if group.traits & trait}
        unit = min(units) if len(units) == 1 else ""

        def fits(group: Group) -> bool:
            return bool(group.traits & trait) and group.unit == unit

        if not self._reads_as(kind, fits, options):
            return self._words(options)
        if kind == "dates":
            step = "ns" if self.has(are.NANOSECONDS) and not self.has(are.FAR) else "us"
            return Reading(pa.timestamp(step, "UTC" if self.has(are.ZONE) else None), style)
        if self.has(are.CODE) and not self.count(
            lambda g: not g.traits & (are.DIGITS | are.NUMBER_GAP)
        ):
            return self._words(options)
        whole = are.WHOLE[style or "."] | (0 if self.has(are.CODE) else are.DIGITS)
        has_fractions = self.count(lambda group: fits(group) and not group.traits & whole)
        return Reading(pa.float64() if has_fractions else pa.int64(), style, unit)

    def _reads_as(self, kind: str, fits: Test, options: ReadOptions) -> bool:
        """Whether the column is of `kind`, given which of its cells fit. Never guess on strays."""

        def is_stray(group: Group) -> bool:
            return not (fits(group) or group.traits & are.NUMBER_GAP)

        n_strays, n_fits = self.count(is_stray), self.count(fits)
        choice = options.given_or_usual("stray_words")
        if n_strays == 0 or n_fits == 0 or choice == "text" or self.is_lenient:
            return n_strays == 0 and n_fits > 0
        n_words, n_levels, n_filled = (
            len(self.levels(is_stray)),
            len(self.levels()),
            n_fits + n_strays,
        )
        # Few levels, such as 0, 1, 2 and 3+, lose nothing as labels; a rare word is a slip.
        is_common = n_strays > max(1, _MOST_SLIP_SHARE * n_filled)
        are_labels = is_common and n_levels <= min(_FEW_LEVELS, n_filled / 2)
        are_few = n_strays <= _MOST_STRAY_SHARE * n_filled or (
            n_words <= _FEW_WORDS and n_levels > 2 * n_words
        )
        more = {1: "", 2: ", as does one more cell"}.get(
            n_strays, f", as do {n_strays - 1:,} more cells"
        )
        found = f" stands among {kind}{more}"
        if are_few and choice == "gap":
            self._note(is_stray, f"{found}: read as missing.")
            return True
        if are_few and not are_labels:
            gap, text = (Option("stray_words", value) for value in ("gap", "text"))
            advice = Message(gap, " to read such words as missing, ", text, " to read the column")
            skip = Message(" as labels, or ", Option("skip_lines"), " if the line is not data.")
            self._refuse(is_stray, Message(f"{found}. Give ", advice, skip), options)
        elif n_fits > n_strays:
            self._note(is_stray, f"{found}, so the column is read as labels.")
        return False

    def _words(self, options: ReadOptions) -> Reading:
        if not (levels := self.levels()):
            return Reading(pa.null())
        if self.has(_VALUES | are.BOOLEAN):
            if not self.count(lambda group: not group.traits & (are.BOOLEAN | are.GAP)):
                return Reading(pa.bool_())
            self._check_parts_agree(options)
        if len(levels) <= are.MOST_LEVELS_COMPARED and (twins := _lookalikes(frozenset(levels))):
            note = (
                f"Column {self.name!r} has the levels {listing(twins)}, which count as different."
            )
            self.notes.append(lambda: Message(note))
        is_tidy = not self.has(are.UNTIDY) and self.levels(lambda g: g.traits & are.GAP) <= {""}
        return _WORDS[is_tidy]

    def _check_parts_agree(self, options: ReadOptions) -> None:
        """A column that is all numbers in one file and text in another is likely a mistake."""
        if self.is_lenient or options.forgiving or options.given_or_usual("stray_words") == "text":
            return
        kinds: dict[str, list[str]] = {}
        for grid, group in self.groups:
            if not group.traits & are.NUMBER_GAP:
                possible = kinds.get(grid.source, _KINDS)
                kinds[grid.source] = [kind for kind in possible if group.traits & _KINDS[kind]]
        sources = {next(iter(own), "text"): source for source, own in kinds.items()}
        if len(sources) > 1:
            raise kind_conflict(self.name, sources)

    def _note(self, test: Test, text: str) -> None:
        def note() -> Message:
            source, place, _ = self._find(test)
            return Message(f"In {source}, " * (source != self.groups[0][0].source) + place + text)

        self.notes.append(note)

    def _refuse(self, test: Test, problem: Message, options: ReadOptions) -> None:
        if self.is_lenient:
            return
        if options.forgiving:
            word = min(self.levels(test))[:40]
            self.doubt = Message(f"Column {self.name!r} stays text, since {word!r}", problem)
            return
        source, place, line = self._find(test)
        raise InputError(f"Cannot read {source}. {place}", problem, line=line)

    def _find(self, test: Test) -> tuple[str, str, int | None]:
        """The file of the first cell that passes `test`, the cell in words, and its line."""
        grid = next(grid for grid, group in self.groups if test(group))
        words = [
            w for own, group in self.groups if own is grid and test(group) for w in group.spellings
        ]
        cells = trimmed(grid.cells()[self.key])
        row = pc.index(pc.is_in(cells, pa.array(words, TEXT)), True).as_py()
        where = f" on line {line}" if (line := grid.line_of(row)) else ""
        return grid.source, f"{cells[row].as_py()[:40]!r} in column {self.name!r}{where}", line


@lru_cache(maxsize=64)
def _lookalikes(levels: frozenset[str]) -> list[str]:
    first: dict[str, str] = {}
    for level in sorted({unicodedata.normalize("NFC", level) for level in levels}):
        twin = first.setdefault(fold(level).rstrip("."), level)
        if twin != level and len(level) > 2:  # short codes, such as Aa and aa, do differ by case
            return [twin, level]
    return []
