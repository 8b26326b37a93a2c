"""Split tidy delimited text into columns, by the bit masks of Langdale and Lemire (VLDB J., 2019).

Text is tidy if every line has the same number of fields, and a quote only ever encloses a whole
field within one line.
"""

import numpy as np

from featsieve.kernels.jit import inlined, kernel, unsigned
from featsieve.kernels.simd import equal_bits, popcount

_LF, _CR, _QUOTE = b'\n\r"'


@inlined
def _running_parity(bits: np.uint64) -> np.uint64:
    """A word whose bit i is the exclusive or of bits 0 to i."""
    for step in range(6):
        bits ^= bits << unsigned(1 << step)
    return bits


@kernel
def find_fields(chars: np.ndarray, separator: int, starts: np.ndarray, lengths: np.ndarray) -> bool:
    """Fill `starts` and `lengths` (columns, lines) with each field's place, within its quotes.

    `chars` is that many lines, which end with LF or CRLF, and 64 zeros. Return whether it is tidy.
    """
    width = len(starts)
    column = line = start = 0
    n_loose = 0  # the quotes and CRs that have not been found at the edge of a field
    carry = unsigned(0)  # all ones if the last 64 bytes ended within quotes
    for at in range(0, len(chars) - 64, 64):
        quotes = equal_bits(chars, at, _QUOTE)
        n_loose += popcount(quotes | equal_bits(chars, at, _CR))
        is_quoted = _running_parity(quotes) ^ carry
        carry = unsigned(0) - (is_quoted >> unsigned(63))
        ends = equal_bits(chars, at, separator) & ~is_quoted | equal_bits(chars, at, _LF)
        while ends:
            end = at + popcount(~ends & (ends - unsigned(1)))  # of the lowest bit
            ends &= ends - unsigned(1)
            following = end + 1
            is_last = column == width - 1
            if is_last != (chars[unsigned(end)] == _LF):
                return False
            if n_loose:
                has_cr = is_last and end > start and chars[end - 1] == _CR
                end -= has_cr
                has_quotes = end > start + 1 and chars[start] == _QUOTE and chars[end - 1] == _QUOTE
                start += has_quotes
                end -= has_quotes
                n_loose -= has_cr + 2 * has_quotes
            starts[unsigned(column), unsigned(line)] = start
            lengths[unsigned(column), unsigned(line)] = end - start
            start = following
            column = 0 if is_last else column + 1
            line += is_last
    return n_loose == 0


@kernel
def copy_fields(
    eights: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    offsets: np.ndarray,
    out: np.ndarray,
) -> None:
    """Copy the n fields of one column end to end, and fill `offsets` (n + 1,) with their bounds.

    `eights` and `out` are bytes as `strings.as_eights` views them. At least 16 are copied, which
    spares most fields a loop, so both need that much padding.
    """
    end = offsets[0] = 0
    for i in range(len(starts)):
        start = starts[i]
        out[unsigned(end)] = eights[unsigned(start)]
        out[unsigned(end + 8)] = eights[unsigned(start + 8)]
        for k in range(16, lengths[i], 8):
            out[unsigned(end + k)] = eights[unsigned(start + k)]
        end += lengths[i]
        offsets[i + 1] = end
