"""Counting a column's cells by their traits, so that the counts of several pieces add up.

Traits are bit flags for what a cell could be, such as a number, a date or a missing value. An
ordinary word has none. A spelling is a cell's text, and a piece is some rows of a table.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsieve import threads
from featsieve.cells import traits
from featsieve.cells.arrays import TEXT, few_levels, normalized, to_mask, trimmed
from featsieve.cells.numbers import Gaps
from featsieve.cells.plain import CELLS_PER_BATCH, Arrays
from featsieve.kernels import strings

MAX_LEVELS = 100  # up to this many, a tally knows every spelling
_HEAD_ROWS = 256
_MAX_BATCHED_ROWS = 512

# The distinct cells of one column after another, each as they first occur (m,); their counts (m,);
# and how many of them each column has (columns,).
Counted = tuple[pa.Array, np.ndarray, np.ndarray]


class Group(NamedTuple):
    """The cells of one column, in one piece of a table, that have the same traits and unit."""

    traits: int
    unit: str  # such as "$" for a number, the minutes from UTC for a date, or ""
    n_cells: int
    examples: Sequence[str]  # the first MAX_LEVELS + 1 spellings, trimmed


class _Strings(Sequence[str]):
    """Arrow's strings, made into Python's only when they are read, which most never are."""

    __slots__ = ("_cells",)

    def __init__(self, cells: pa.Array) -> None:
        self._cells = cells

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, index: Any) -> Any:
        return self._cells.to_pylist()[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells.to_pylist())

    def __reduce__(self) -> Any:
        return list, (list(self),)  # a slice would be pickled with the whole array


class Tally:
    """The groups of one column's cells. `traits` holds each trait that any cell has."""

    def __init__(self, groups: Iterable[Group]) -> None:
        self.groups = list(groups)
        self.traits = 0
        for group in self.groups:
            self.traits |= group.traits

    def where(self, test: Callable[[Group], object]) -> "Tally":
        """The cells of the groups that pass `test`."""
        return Tally(filter(test, self.groups))

    def having(self, wanted: int) -> "Tally":
        """The cells that have any of these traits."""
        return Tally(group for group in self.groups if group.traits & wanted)

    def all_have(self, wanted: int) -> bool:
        """Whether every cell has at least one of these traits."""
        return all(group.traits & wanted for group in self.groups)

    @property
    def n_cells(self) -> int:
        return sum(group.n_cells for group in self.groups)

    @property
    def spellings(self) -> set[str]:
        """All distinct spellings, or some if there are more than MAX_LEVELS."""
        return {word for group in self.groups for word in group.examples}

    @property
    def has_many_spellings(self) -> bool:
        """Whether one piece alone has more than MAX_LEVELS, which is quick to tell."""
        return any(len(group.examples) > MAX_LEVELS for group in self.groups)


def tally_plain(parsed: Arrays, mark: str) -> dict[Any, list[Group]]:
    """The one group of each column that the fast path has parsed, with this decimal mark.

    It counts all rows, has no examples, and is shared by the columns of one type.
    """
    n_rows = max(map(len, parsed.values()), default=0)
    by_type = {
        pa.int64(): traits.NUMBER | traits.DIGITS,
        pa.float64(): traits.READABLE[mark],
        pa.timestamp("us"): traits.DATE,
    }
    groups = {t: [Group(own | traits.PLAIN, "", n_rows, ())] for t, own in by_type.items()}
    return {key: groups[values.type] for key, values in parsed.items()}


def tally_cells(columns: Arrays, gaps: Gaps) -> dict[Any, list[Group]]:
    """The groups of each column. The traits of a spelling are found once for all columns."""
    if not any(map(len, columns.values())):
        return {}
    keys = list(columns)
    # From here on, an array has an entry for each distinct spelling of each column.
    spellings, counts, n_spellings = _count_spellings(list(columns.values()), gaps)
    column_of = np.repeat(np.arange(len(keys)), n_spellings)
    spellings = spellings.fill_null("")
    kinds, kind_of = _kinds(spellings, gaps)

    # A group is one kind in one column. Sorting makes each a run, which begins at one of `starts`.
    group_of = column_of * len(kinds) + kind_of
    order = np.argsort(group_of, kind="stable")  # quick, as the columns are in order already
    group_of = group_of[order]
    starts = np.flatnonzero(np.diff(group_of, prepend=-1))
    n_examples = np.diff(starts, append=len(order)).clip(max=MAX_LEVELS + 1)
    n_cells = np.add.reduceat(counts[order], starts)
    # The first `n_examples` spellings of each run, end to end. Those of group g stop at `ends[g]`.
    ends = n_examples.cumsum()
    shifts = starts - (ends - n_examples)  # from a place among the examples to one in `order`
    shown = order[np.arange(ends[-1]) + shifts.repeat(n_examples)]
    examples = trimmed(spellings.take(shown))
    groups: dict[Any, list[Group]] = {key: [] for key in keys}
    start = 0
    for group, count, end in np.column_stack([group_of[starts], n_cells, ends]).tolist():
        column, kind = divmod(group, len(kinds))
        flags, unit = kinds[kind]
        groups[keys[column]].append(Group(flags, unit, count, _Strings(examples[start:end])))
        start = end
    # The cells that `_count_long` passed over are all ordinary words.
    n_counted = np.bincount(column_of, counts, len(keys)).astype(int)
    for key, n_skipped in zip(keys, (len(columns[keys[0]]) - n_counted).tolist(), strict=True):
        if n_skipped:
            groups[key].append(Group(0, "", n_skipped, ()))
    return groups


def _kinds(spellings: pa.Array, gaps: Gaps) -> tuple[list[tuple[int, str]], np.ndarray]:
    """The kinds, which are sorted pairs (traits, unit), and each spelling's kind (n,)."""
    special = ~traits.is_ordinary_word(spellings, gaps)
    coded = spellings.filter(special).dictionary_encode()
    words = trimmed(coded.dictionary)
    flags, units = traits.traits_of(words, gaps)
    flags |= traits.UNTIDY * to_mask(pc.not_equal(normalized(words), coded.dictionary))
    all_flags = np.union1d(flags, [0])
    all_units = sorted({"", *units.unique().to_pylist()})
    unit_codes = pc.index_in(units, pa.array(all_units, TEXT)).to_numpy()
    kind_of = np.zeros(len(spellings), np.int64)  # the first kind is that of an ordinary word
    kind_of[special] = (all_flags.searchsorted(flags) * len(all_units) + unit_codes)[coded.indices]
    return list(product(all_flags.tolist(), all_units)), kind_of


def _count_spellings(columns: list[pa.Array], gaps: Gaps) -> Counted:
    """Count long columns one by one, and short ones in batches, as each call has a cost."""
    n_rows = len(columns[0])
    if n_rows > _MAX_BATCHED_ROWS:
        counted = [_count_long(cells, gaps) for cells in columns]
    else:
        batches = threads.spans(len(columns), CELLS_PER_BATCH // n_rows)
        counted = [_count_short(columns[batch]) for batch in batches]
    spellings, counts, n_spellings = zip(*counted, strict=True)
    return pa.concat_arrays(spellings), np.concatenate(counts), np.concatenate(n_spellings)


def _count_short(columns: list[pa.Array]) -> Counted:
    """Count several columns: code all their cells at once, sort each column, and measure runs."""
    n_rows = len(columns[0])
    cells = pa.concat_arrays(columns)
    codes = cells.dictionary_encode(null_encoding="encode").indices.to_numpy().astype(np.int64)
    keyed = (codes << 32 | np.arange(len(cells))).reshape(-1, n_rows)  # code, and then position
    keyed.sort(axis=1)
    starts = np.flatnonzero(np.diff(keyed >> 32, prepend=-1) != 0)
    counts = np.zeros(len(cells), np.int64)  # at the first cell of each spelling
    counts[keyed.ravel()[starts] & 0xFFFFFFFF] = np.diff(starts, append=len(cells))
    is_first = counts > 0
    return cells.filter(is_first), counts[is_first], is_first.reshape(-1, n_rows).sum(axis=1)


def _count_long(cells: pa.Array, gaps: Gaps) -> Counted:
    """Count one column, but perhaps not the ordinary words below its first rows.

    If those rows show more than MAX_LEVELS such words, further ones would tell nothing new, and
    hashing them would take longer than splitting the file.
    """
    head = cells[:_HEAD_ROWS]
    if len(cells) >= strings.MIN_CELLS and len(head.unique()) > MAX_LEVELS:
        is_word = traits.is_ordinary_word(cells, gaps)
        head_words = is_word[:_HEAD_ROWS]
        if head_words.all() or len(head.filter(head_words).unique()) > MAX_LEVELS:
            is_word[:_HEAD_ROWS] = False
            cells = cells.take(np.flatnonzero(~is_word))
    elif few := few_levels(cells):
        return few[0], few[1], np.array([len(few[0])])
    spellings, counts = cells.value_counts().flatten()
    return spellings, counts.to_numpy(), np.array([len(spellings)])
