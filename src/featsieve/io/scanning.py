"""The fast way through a large delimited file: find the cells and read the numbers in one pass.

It takes only files with one regular row on each line, and only numbers that it can round exactly.
Whatever it leaves is read by the slower code that small files get.
"""

from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa
from numba.core.types import CPointer
from numba.extending import intrinsic

from featsieve import threads
from featsieve.io.grid import EMPTY, Grid
from featsieve.kernels.jit import inlined, kernel, unsigned

Bytes = Any  # a pointer

_PIECE_BYTES = 1 << 19
_LF, _CR, _SPACE, _QUOTE, _PLUS, _MINUS, _ZERO, _E = b'\n\r "+-0e'
_MOST_DIGITS = 19  # they fit 64 bits
_LARGEST_EXACT_POWER = 22
_LARGEST_POWER = 100
# Each power of ten as a float and the part of it that the float misses.
_POWERS = np.array(
    [
        (float(power), float(power - Fraction(float(power))))
        for power in (Fraction(10) ** n for n in range(-_LARGEST_POWER, _LARGEST_POWER + 1))
    ]
)


def scan(
    data: bytes, offset: int, first_line: int, width: int, separator: str, mark: str
) -> Grid | None:
    """The grid of `data` from `offset` on, or None if some line is not a regular row."""
    data = data if data.endswith(b"\n") else data + b"\n"
    text = np.frombuffer(data, np.uint8)
    edges = [offset]
    while edges[-1] < len(data):
        edges.append(data.find(b"\n", edges[-1] + _PIECE_BYTES) + 1 or len(data))
    pieces = range(len(edges) - 1)
    counts = threads.run(lambda i: np.count_nonzero(text[edges[i] : edges[i + 1]] == _LF), pieces)
    first_rows = np.cumsum([0, *counts])
    n_rows = int(first_rows[-1])
    if n_rows * width > 2 * len(data):  # mostly blank or short lines
        return None

    starts = np.empty(n_rows * width + 1, np.int64)
    starts[-1] = len(data)
    numbers = np.empty((width, n_rows))

    def scan_piece(i: int) -> bool:
        first, last = first_rows[i : i + 2]
        piece_starts = starts[first * width : last * width]
        by_row = np.empty(len(piece_starts))  # writing to each column in turn would miss the cache
        is_regular = _scan(text, edges[i], width, ord(separator), ord(mark), piece_starts, by_row)
        numbers[:, first:last] = by_row.reshape(-1, width).T
        return is_regular

    if not all(threads.run(scan_piece, pieces, "reading")):
        return None
    flat = pa.LargeStringArray.from_buffers(
        n_rows * width, pa.py_buffer(starts), pa.py_buffer(data)
    )
    rows = np.arange(n_rows)
    return Grid(flat, rows * width, np.arange(width), rows + first_line, numbers, mark, is_raw=True)


@intrinsic
def _pointer(_: Any, array: Any) -> Any:
    """An array's address. Passing the array itself counts references, at twice the total cost."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return CPointer(array.dtype)(array), generate


@kernel
def _scan(
    data: np.ndarray,
    at: int,
    width: int,
    separator: int,
    mark: int,
    starts: np.ndarray,
    numbers: np.ndarray,
) -> bool:
    """Fill `starts` and `numbers` from `at` on. Every loop below stops at a line feed."""
    text: Bytes = _pointer(data)  # type: ignore[call-arg]
    for row_start in range(0, len(starts), width):
        is_blank = text[at] == _LF or (text[at] == _CR and text[at + 1] == _LF)
        for j in range(width):
            first = starts[unsigned(row_start + j)] = at
            if is_blank:
                numbers[row_start + j] = np.nan
                continue
            number, at = _number(text, at, mark)
            if text[at] != separator or j == width - 1:
                if not _ends_line(text[at]):
                    number, at = np.nan, _end_of_cell(text, first, separator)
                at += text[at] == _CR and text[at + 1] == _LF
                if text[at] != (separator if j < width - 1 else _LF):
                    return False
            if at == first and separator == _SPACE:  # a run of spaces is one separator
                return False
            numbers[unsigned(row_start + j)] = number if at > first else EMPTY
            at += 1
        if is_blank:
            at += 1 if text[at] == _LF else 2
    return True


@inlined
def _ends_line(byte: int) -> bool:
    return (byte == _LF) | (byte == _CR)


@inlined
def _end_of_cell(text: Bytes, at: int, separator: int) -> int:
    """Where the cell ends; short of any separator if its quotes are irregular."""
    first = at
    if text[at] == _QUOTE:
        while text[at] == _QUOTE:  # a doubled quote closes one stretch and opens the next
            at += 1
            while text[at] != _QUOTE:
                if _ends_line(text[at]):
                    return first
                at += 1
            at += 1
        return at
    while text[at] == _SPACE != separator:
        at += 1
    while text[at] != separator and not _ends_line(text[at]):
        if text[at] == _QUOTE and text[at - 1] == _SPACE:
            return at
        at += 1
    return at


@inlined
def _digits(text: Bytes, at: int, value: np.uint64) -> tuple[np.uint64, int]:
    while _ZERO <= text[at] <= _ZERO + 9:
        value = value * np.uint64(10) + np.uint64(text[at] - _ZERO)
        at += 1
    return value, at


@inlined
def _number(text: Bytes, at: int, mark: int) -> tuple[float, int]:
    """The number that starts at `at`, or NaN, and where it ends."""
    is_negative = text[at] == _MINUS
    first = at + is_negative
    digits, at = _digits(text, first, np.uint64(0))
    n_digits, power = at - first, 0
    is_padded = n_digits > 1 and text[first] == _ZERO  # 007 may be a label
    if text[at] == mark:
        point = at = at + 1
        if digits == 0 and n_digits == 1:  # the zeros of 0.001 take no room
            while text[at] == _ZERO:
                at += 1
            n_digits -= at - point
        digits, at = _digits(text, at, digits)
        n_digits, power = n_digits + at - point, point - at
    if text[at] | 32 == _E:
        sign = text[at + 1]
        exponent_start = at + 1 + ((sign == _MINUS) | (sign == _PLUS))
        exponent, at = _digits(text, exponent_start, np.uint64(0))
        if not 0 < at - exponent_start < 4:
            return np.nan, at
        power += int(np.int64(exponent)) * (-1 if sign == _MINUS else 1)
    if is_padded or not 0 < n_digits <= _MOST_DIGITS or abs(power) > _LARGEST_POWER:
        return np.nan, at
    return _scaled(digits, power) * (1 - 2 * is_negative), at


@inlined
def _scaled(digits: np.uint64, power: int) -> float:
    """`digits * 10**power`, correctly rounded; NaN if it lies too near a tie to tell."""
    if digits < np.uint64(2**53) and abs(power) <= _LARGEST_EXACT_POWER:
        # Both factors are exact, so the one rounding is the right one.
        small, scale = float(np.int64(digits)), _POWERS[unsigned(_LARGEST_POWER + abs(power)), 0]
        return small / scale if power < 0 else small * scale
    high = float(digits)
    low = float(np.int64(digits - np.uint64(high)))
    scale, missed = _POWERS[_LARGEST_POWER + power, 0], _POWERS[_LARGEST_POWER + power, 1]
    # Dekker's product: `error` is exactly what rounding takes from `high * scale`.
    product, (a, b), (c, d) = high * scale, _halves(high), _halves(scale)
    error = ((a * c - product) + a * d + b * c) + b * d
    rest, doubt = error + high * missed + low * scale, product * 2.0**-90
    return product + rest if product + (rest - doubt) == product + (rest + doubt) else np.nan


@inlined
def _halves(value: float) -> tuple[float, float]:
    spread = value * (2.0**27 + 1)
    upper = spread - (spread - value)
    return upper, value - upper
