"""Small operations on Arrow arrays, and the one conversion from Arrow to pandas."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.kernels import strings
from featsieve.kernels.jit import read_only

TEXT = pa.large_string()
MAX_EXACT_INTEGER = 2**53  # from here on, a float cannot hold every integer
_MAX_LEVELS = 256  # in `few_levels`, whose codes are bytes
_PADDING = " \t\r\n\0\u00a0\u3000\u200b\ufeff"
_NULLABLE_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def to_mask(flags: pa.Array) -> np.ndarray:
    """Arrow's booleans as NumPy's, with False for null."""
    return (flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """A mask of the cells in which the regular expression is found."""
    return to_mask(pc.match_substring_regex(cells, pattern))


def string_buffers(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Views `(offsets, chars)` of a TEXT array: cell i is `chars[offsets[i] : offsets[i + 1]]`."""
    _, offsets, chars = cells.buffers()
    offsets = np.frombuffer(offsets, np.int64)[cells.offset : cells.offset + len(cells) + 1]
    return read_only(offsets), read_only(np.frombuffer(chars or b"\0", np.uint8))


def few_levels(cells: pa.Array) -> tuple[pa.Array, np.ndarray, np.ndarray] | None:
    """The distinct cells (m,), their counts (m,), and each cell's position among them (n,).

    This is about three times as quick as Arrow, but only for many cells with a few short spellings.
    For others it returns None. Null and "" count as one level.
    """
    if len(cells) < strings.MIN_CELLS:
        return None
    offsets, chars = string_buffers(cells)
    padded = np.concatenate([chars[: offsets[-1]], np.zeros(strings.KEY_BYTES, np.uint8)])
    slots = np.zeros(strings.N_SLOTS, np.uint16)  # a hash table
    # A row for each level: its bytes as four integers, its length, its first row and its count.
    levels = np.zeros((_MAX_LEVELS, 7), np.uint64)
    codes = np.empty(len(cells), np.uint8)
    n_levels = strings.factorize(offsets, strings.as_eights(padded), slots, levels, codes)
    if n_levels < 0:
        return None
    first_rows, counts = levels[:n_levels, -2:].T.astype(np.int64)
    return cells.take(first_rows), counts, codes


def with_nulls_for(cells: pa.Array, unwanted: pa.Array) -> pa.Array:
    """`cells` with null in place of each one that is in `unwanted`."""
    return pc.if_else(pc.is_in(cells, unwanted), None, cells)


def is_visible_ascii(cells: pa.Array) -> bool:
    """Whether no cell holds a space, a control character or anything but ASCII."""
    offsets, chars = string_buffers(cells)
    # As signed bytes, all that are not ASCII come before the space.
    return bool(chars[offsets[0] : offsets[-1]].view(np.int8).min(initial=127) > ord(" "))


def trimmed(cells: pa.Array) -> pa.Array:
    """`cells` without the spaces and invisible characters around them."""
    return cells if is_visible_ascii(cells) else pc.utf8_trim(cells, _PADDING)


def normalized(cells: pa.Array) -> pa.Array:
    """`cells` in Unicode's form NFC, which joins accents to letters. macOS writes them apart."""
    is_foreign = pc.invert(pc.string_is_ascii(cells)).fill_null(False)
    joined = [unicodedata.normalize("NFC", cell) for cell in cells.filter(is_foreign).to_pylist()]
    return pc.replace_with_mask(cells, is_foreign, pa.array(joined, TEXT)) if joined else cells


def cast_or_none(values: pa.Array, to_type: pa.DataType) -> pa.Array | None:
    """`values` as another type, or None if one of them does not fit it."""
    try:
        values[:1000].cast(to_type)  # Arrow fails only at the end, and slowly on many misfits
        return values.cast(to_type)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def is_whole(numbers: np.ndarray) -> np.ndarray:
    """A mask of the floats that are NaN, or integers small enough not to have been rounded."""
    is_exact = (np.trunc(numbers) == numbers) & (np.abs(numbers) < MAX_EXACT_INTEGER)
    return is_exact | np.isnan(numbers)


def from_floats(numbers: np.ndarray) -> pa.Array:
    """Floats as an Arrow array with null for NaN, and of integers if all are whole."""
    floats = pa.array(numbers, from_pandas=True)
    return floats.cast(pa.int64()) if is_whole(numbers).all() else floats


def to_pandas(table: pa.Table, split_blocks: bool = False) -> pd.DataFrame:
    """Convert an Arrow table to a pandas frame without changing a value.

    Integers with gaps become floats, unless that would round them: then they become pandas'
    nullable integers. `split_blocks` keeps the columns in separate arrays, which spares a copy.
    """
    for j, arrow_type in enumerate(table.schema.types):
        if pa.types.is_dictionary(arrow_type):
            table = table.set_column(j, table.field(j).name, plain_dictionary(table[j]))
    table = table.replace_schema_metadata()
    frame = table.to_pandas(date_as_object=False, split_blocks=split_blocks)
    for j, column in enumerate(table.columns):
        if not column.null_count:
            continue
        if column.type == pa.null():
            frame.isetitem(j, np.full(len(frame), np.nan))
        elif column.type == pa.bool_():
            frame.isetitem(j, pd.BooleanDtype().__from_arrow__(column))
        elif column.type in _NULLABLE_INTEGERS and not is_whole(frame.iloc[:, j].to_numpy()).all():
            frame.isetitem(j, _NULLABLE_INTEGERS[column.type].__from_arrow__(column))
    return frame


def plain_dictionary(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column of categories in a form that pandas and every supported pyarrow accept.

    polars gives them unsigned indices and string views, and Arrow allows null or repeated levels.
    """
    level_type = TEXT if column.type.value_type == pa.string_view() else column.type.value_type
    ordered = column.type.ordered
    chunks = []
    for chunk in column.chunks:
        levels = chunk.dictionary.cast(level_type).dictionary_encode()
        indices = levels.indices.take(chunk.indices)
        chunks.append(pa.DictionaryArray.from_arrays(indices, levels.dictionary, ordered=ordered))
    return pa.chunked_array(chunks, pa.dictionary(pa.int32(), level_type, ordered))
