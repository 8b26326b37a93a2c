"""The two quick ways to split lines into columns: a kernel for long tidy text, and else Arrow.

Text is tidy if its lines have equally many fields, and quotes only enclose whole fields of a line.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from featsieve import threads
from featsieve.cells.arrays import TEXT, is_visible_ascii, to_mask
from featsieve.io.options import ReadOptions
from featsieve.kernels import splitting, strings

_LF, _CR = b"\n\r"


def count_lines(text: bytes) -> int:
    """Lines may end with LF, CRLF or CR, and the last one with nothing."""
    chars = np.frombuffer(text, np.uint8)
    n_ends = _count(chars, _LF)
    if _CR in text:
        n_ends += int(np.count_nonzero((chars[:-1] == _CR) & (chars[1:] != _LF)))
    return n_ends + (not text.endswith(b"\n"))


def _count(chars: np.ndarray, char: int) -> int:
    """Several times as quick as `bytes.count`. The spans are small enough to stay in cache."""
    spans = threads.spans(len(chars), 1 << 18)
    return sum(int(np.count_nonzero(chars[span] == char)) for span in spans)


def split_quickly(
    text: bytes, separator: str, width: int, options: ReadOptions
) -> list[pa.Array] | None:
    """Split UTF-8 lines of `width` fields into `width` arrays of text, with null for an empty cell.

    Rows whose cells are all blank are dropped. The result is None, and the caller must use the slow
    `dialect.records`, wherever that might give other cells: for spaces before quotes, aligned
    columns, line breaks in quotes, any mistake, and a blank row that it might keep.
    """
    text = text if text.endswith(b"\n") else text + b"\n"
    has_quotes = options.given_or_hinted("quotes") is not False and b'"' in text
    # Might a blank line be a row? With quotes it might, since a row of gaps is written as "",,
    every_line_counts = has_quotes or options.keep_empty_rows
    columns = _split_tidy(text, separator, width) if has_quotes or b'"' not in text else None
    columns = columns or _split_with_arrow(text, separator, width, has_quotes, every_line_counts)
    if not columns or (separator == " " and (b"\t" in text or any(c.null_count for c in columns))):
        return None
    if not columns[0].null_count and is_visible_ascii(columns[0]):  # so no row is blank
        return columns
    rows = blank_rows = np.arange(len(columns[0]))  # each column narrows down the blank rows
    for column in columns:
        cells = column if len(blank_rows) == len(rows) else column.take(blank_rows)
        blank_rows = blank_rows[to_mask(pc.utf8_is_space(cells).fill_null(True))]
        if not len(blank_rows):
            return columns
    filled_rows = np.delete(rows, blank_rows)
    return None if every_line_counts else [column.take(filled_rows) for column in columns]


def _split_tidy(text: bytes, separator: str, width: int) -> list[pa.Array] | None:
    """The columns of long and tidy text, in about a third of Arrow's time; None for other text."""
    n_lines = _count(np.frombuffer(text, np.uint8), _LF)
    if n_lines < strings.MIN_CELLS or not n_lines * width <= len(text) < 2**31:
        return None
    chars = np.frombuffer(text + bytes(64), np.uint8)  # the kernels read past the end
    starts, lengths = np.empty((2, width, n_lines), np.int32)
    if not splitting.find_fields(chars, ord(separator), starts, lengths):
        return None
    eights = strings.as_eights(chars)  # item k is the 8 bytes from k on
    columns = []
    for own_starts, own_lengths in zip(starts, lengths, strict=True):
        # Each column has buffers of its own, so that one that is kept does not keep the others.
        offsets = np.empty(n_lines + 1, np.int64)
        data = np.empty(own_lengths.sum(dtype=np.int32) + 16, np.uint8)  # with room to overrun
        splitting.copy_fields(eights, own_starts, own_lengths, offsets, strings.as_eights(data))
        is_valid = np.packbits(own_lengths > 0, bitorder="little")
        buffers = map(pa.py_buffer, (is_valid, offsets, data[:-16]))
        columns.append(pa.Array.from_buffers(TEXT, n_lines, list(buffers)))
    return columns


def _split_with_arrow(
    text: bytes, separator: str, width: int, has_quotes: bool, every_line_counts: bool
) -> list[pa.Array] | None:
    """The columns; None for a mistake, a space before a quote, or a line break in quotes."""
    space_before_quote = b'[%b\r\n] +"' % re.escape(separator.encode())
    if has_quotes and b' "' in text and re.search(space_before_quote, b"\n" + text):
        return None
    quote = {} if has_quotes else {"quote_char": False}
    types = dict.fromkeys(map(str, range(width)), TEXT)
    as_they_are = {"null_values": [""], "strings_can_be_null": True, "check_utf8": False}
    try:
        table = csv.read_csv(
            pa.py_buffer(text),
            csv.ReadOptions(column_names=list(types), use_threads=False, block_size=len(text) + 2),
            csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=not every_line_counts, **quote
            ),
            csv.ConvertOptions(column_types=types, **as_they_are),
        )
    except (pa.ArrowInvalid, OverflowError):
        return None
    if not len(table) or (has_quotes and len(table) != count_lines(text)):
        return None  # Arrow lets a quote that is left open swallow the lines that follow
    columns = [column.chunk(0) for column in table.columns]  # it was read as one block
    return None if (columns[-1][-1].as_py() or "").endswith("\n") else columns
