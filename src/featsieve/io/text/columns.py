"""Deciding what a column is, from the tallies of all of its cells and never from a sample."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from featsieve.errors import InputError, Message, Option
from featsieve.io.names import fold, listing
from featsieve.io.options import STYLES, ReadOptions
from featsieve.io.pieces import kind_conflict
from featsieve.io.text import tally as are
from featsieve.io.text.grid import Grid, Key
from featsieve.io.text.numbers import TEXT, trimmed
from featsieve.io.text.readings import Reading
from featsieve.io.text.tally import Group

Test = Callable[[Group], object]

_FEW_LEVELS, _FEW_WORDS = 10, 3
_MOST_STRAY_SHARE, _MOST_SLIP_SHARE = 0.1, 0.01
_KINDS = {"numbers": are.POINT | are.COMMA, "dates": are.DMY | are.MDY, "durations": are.DURATION}
_VALUES = sum(_KINDS.values())


class Column:
    def __init__(self, key: Key, options: ReadOptions) -> None:
        self.key, self.options, self.name, self.is_lenient = key, options, "", False
        self.groups: list[tuple[Grid, Group]] = []
        self.traits = 0  # those of any cell
        self.notes: list[Callable[[], Message]] = []  # put off, since finding a line is slow
        self.doubt: Message | None = None  # why it stays text, where that is allowed

    def add(self, grid: Grid, groups: list[Group]) -> None:
        for group in groups:
            self.groups.append((grid, group))
            self.traits |= group.traits

    def count(self, test: Test) -> int:
        return sum(group.n_cells for _, group in self.groups if test(group))

    def levels(self, test: Test = lambda group: not group.traits & are.GAP) -> set[str]:
        return {word for _, group in self.groups if test(group) for word in group.spellings}

    def spellings(self, traits: int) -> set[str]:
        return self.levels(lambda group: group.traits & traits) if self.traits & traits else set()

    def is_all(self, traits: int) -> bool:
        return all(group.traits & traits for _, group in self.groups)

    @property
    def is_empty(self) -> bool:
        return self.is_all(are.GAP) and self.spellings(are.GAP) == {""}

    @property
    def is_partly_plain(self) -> bool:
        kind = are.PLAIN_DATE if self.traits & are.PLAIN_DATE else are.PLAIN_NUMBER
        return bool(self.traits & kind) and not self.is_all(kind | are.NUMBER_GAP)

    def own_style(self, option: str) -> str:
        """The decimal mark or order of dates under which more of the cells can be read, if any."""
        one, other = (are.READABLE[style] for style in STYLES[option])
        lead = (self.traits & other) - (self.traits & one)
        if self.traits & one and self.traits & other:
            lead = self.count(lambda g: g.traits & other) - self.count(lambda g: g.traits & one)
        return STYLES[option][lead > 0] if lead else ""

    def reading(self, styles: dict[str, str]) -> Reading:
        """`styles` has the table's decimal mark and order of dates, where they are known."""
        if self.traits & are.PLAIN_DATE:
            return Reading(pa.timestamp("us"))
        if self.traits & are.PLAIN_NUMBER:
            mark = "," if self.traits & are.COMMA else "."
            return Reading(pa.float64() if self.traits & _VALUES else pa.int64(), mark)
        return (self._values(styles) if self.traits & _VALUES else None) or self._words()

    def _values(self, styles: dict[str, str]) -> Reading | None:
        kind = max(_KINDS, key=lambda kind: self.count(lambda group: group.traits & _KINDS[kind]))
        if kind == "durations":
            is_so = self._reads_as(kind, lambda group: group.traits & are.DURATION)
            return Reading(pa.duration("us")) if is_so else None
        option = "decimal" if kind == "numbers" else "date_order"
        style = getattr(self.options, option) or self.own_style(option) or styles[option]
        if not style and self.traits & are.TWO_WAYS:
            one, other = (Option(option, value) for value in STYLES[option])
            problem = Message(" can be read in two ways. Give ", one, " or ", other, ".")
            self._refuse(lambda group: group.traits & are.TWO_WAYS, problem)
            return None
        trait = are.READABLE[style := style or STYLES[option][0]]
        units = {group.unit for _, group in self.groups if group.traits & trait}
        unit = min(units) if len(units) == 1 else ""
        if not self._reads_as(kind, lambda group: group.traits & trait and group.unit == unit):
            return None
        if kind == "dates":
            step = "ns" if self.traits & (are.NANOSECONDS | are.FAR) == are.NANOSECONDS else "us"
            return Reading(pa.timestamp(step, "UTC" if self.traits & are.ZONE else None), style)
        if self.traits & are.CODE and self.is_all(are.DIGITS | are.NUMBER_GAP):
            return None
        whole = are.WHOLE[style] | (0 if self.traits & are.CODE else are.DIGITS)
        has_fractions = self.count(lambda group: group.traits & trait and not group.traits & whole)
        return Reading(pa.float64() if has_fractions else pa.int64(), style, unit)

    def _reads_as(self, kind: str, fits: Test) -> bool:
        """Whether the column is of `kind`, given which of its cells fit. Never guess on strays."""

        def is_stray(group: Group) -> bool:
            return not (fits(group) or group.traits & are.NUMBER_GAP)

        n_strays, n_fits = self.count(is_stray), self.count(fits)
        choice = self.options.given_or_usual("stray_words")
        if n_strays == 0 or n_fits == 0 or choice == "text" or self.is_lenient:
            return n_strays == 0 and n_fits > 0
        n_words, n_levels = len(self.levels(is_stray)), len(self.levels())
        share = n_strays / (n_fits + n_strays)
        # Few levels, such as 0, 1, 2 and 3+, lose nothing as labels; a rare word is a slip.
        is_common = n_strays > 1 and share > _MOST_SLIP_SHARE
        are_labels = is_common and n_levels <= min(_FEW_LEVELS, (n_fits + n_strays) / 2)
        are_few = share <= _MOST_STRAY_SHARE or (n_words <= _FEW_WORDS and n_levels > 2 * n_words)
        more = "does one more cell" if n_strays == 2 else f"do {n_strays - 1:,} more cells"
        found = f" stands among {kind}" + f", as {more}" * (n_strays > 1)
        if are_few and choice == "gap":
            self.notes.append(lambda: Message(self._find(is_stray)[1], found, ": read as missing."))
            return True
        if are_few and not are_labels:
            gap, text = (Option("stray_words", value) for value in ("gap", "text"))
            advice = Message(gap, " to read such words as missing, ", text, " to read the column")
            skip = Message(" as labels, or ", Option("skip_lines"), " if the line is not data.")
            self._refuse(is_stray, Message(f"{found}. Give ", advice, skip))
        elif n_fits > n_strays:
            outcome = f"{found}, so the column is read as labels."
            self.notes.append(lambda: Message(self._find(is_stray)[1], outcome))
        return False

    def _words(self) -> Reading:
        if self.is_all(are.GAP | are.BOOLEAN):
            return Reading(pa.bool_() if self.traits & are.BOOLEAN else pa.null())
        is_allowed = self.is_lenient or self.options.forgiving or self.options.stray_words == "text"
        if self.traits & (_VALUES | are.BOOLEAN) and not is_allowed:
            self._check_parts_agree()
        levels = frozenset(self.levels())
        if len(levels) <= are.MOST_LEVELS_COMPARED and (twins := listing(_lookalikes(levels))):
            note = f"Column {self.name!r} has the levels {twins}, which count as different."
            self.notes.append(lambda: Message(note))
        is_tidy = not self.traits & are.UNTIDY and self.spellings(are.GAP) <= {""}
        return Reading(TEXT, is_verbatim=is_tidy)

    def _check_parts_agree(self) -> None:
        """A column that is all numbers in one file and text in another is likely a mistake."""
        shared: dict[str, int] = {}  # the traits that all values of a file have
        for grid, group in self.groups:
            if not group.traits & are.NUMBER_GAP:
                shared[grid.source] = shared.get(grid.source, -1) & group.traits
        kinds = _KINDS | {"booleans": are.BOOLEAN}
        sources = {next((k for k in kinds if t & kinds[k]), "text"): s for s, t in shared.items()}
        if len(sources) > 1:
            raise kind_conflict(self.name, sources)

    def _refuse(self, test: Test, problem: Message) -> None:
        if self.options.forgiving and not self.is_lenient:
            word = min(self.levels(test))[:40]
            self.doubt = Message(f"Column {self.name!r} stays text, since {word!r}", problem)
        elif not self.is_lenient:
            source, place, line = self._find(test)
            raise InputError(f"Cannot read {source}. {place}", problem, line=line)

    def _find(self, test: Test) -> tuple[str, str, int | None]:
        """The file of the first cell that passes `test`, the cell in words, and its line."""
        grid = next(grid for grid, group in self.groups if test(group))
        cells = trimmed(grid.cells()[self.key])
        row = pc.index(pc.is_in(cells, pa.array(self.levels(test), TEXT)), True).as_py()
        where = f" on line {line}" if (line := grid.line_of(row)) else ""
        where += f" of {grid.source}" * (grid.source != self.groups[0][0].source)
        return grid.source, f"{cells[row].as_py()[:40]!r} in column {self.name!r}{where}", line


@lru_cache(maxsize=64)
def _lookalikes(levels: frozenset[str]) -> list[str]:
    first: dict[str, str] = {}
    for level in sorted({unicodedata.normalize("NFC", level) for level in levels}):
        twin = first.setdefault(fold(level).rstrip("."), level)
        if twin != level and len(level) > 2:  # short codes, such as Aa and aa, do differ by case
            return [twin, level]
    return []
