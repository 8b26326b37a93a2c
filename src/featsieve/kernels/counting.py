"""Count tables of coded columns.

Column j has the levels `starts[j]` to `starts[j + 1]` of one long list, and `margins` holds each
level's count by class. Rows are grouped by class: class c has the rows `bounds[c]` to
`bounds[c + 1]`. Pair tables follow each other in one flat array, as [first, second, class].

A column of few levels is also packed into one bit set for each level but its last. Every class
begins a new word, so a count by class costs no more than a plain one. Vectors read past the ends
of `codes` and `bits`, so both come from `aligned`.
"""

import numpy as np

from featsieve.kernels.jit import inlined, kernel, signed, unsigned
from featsieve.kernels.simd import equal_bits, popcount, prefetch, shared_bits

WORDS_PER_ROW = 2.5  # about this many words are counted in the time of one row of bytes


@kernel
def count_levels(
    levels: np.ndarray, classes: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """Add each row to the levels x classes table of one column, of any number of levels."""
    for i in range(len(levels)):
        out[unsigned(levels[i]), unsigned(classes[i])] += weights[i] if len(weights) else 1.0


@kernel
def pack_and_count(
    codes: np.ndarray,
    bounds: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    bit_starts: np.ndarray,
    word_bounds: np.ndarray,
    low: int,
    high: int,
    bits: np.ndarray,
    margins: np.ndarray,
) -> None:
    """Fill `margins` for the columns from `low` to `high`, and `bits` unless it is empty."""
    for j in range(low, high):
        levels, packed = starts[j + 1] - starts[j], bit_starts[j + 1] - bit_starts[j]
        for c in range(len(bounds) - 1):
            rows = bounds[c + 1] - bounds[c]
            if len(weights) or (levels > 1 and not packed):
                for i in range(bounds[c], bounds[c + 1]):
                    level = unsigned(starts[j] + codes[j, unsigned(i)])
                    margins[level, c] += weights[unsigned(i)] if len(weights) else 1.0
                continue
            rest, origin = rows, j * codes.shape[1] + bounds[c]
            whole, first = (rows - 1) >> 6, unsigned(word_bounds[c])
            mask = ~np.uint64(0) >> np.uint64(-rows & 63)  # of the rows in the last word
            for level in range(packed if rows else 0):
                line = unsigned(bit_starts[j] + level)
                word = equal_bits(codes, origin + 64 * whole, level) & mask
                count = popcount(word)
                if len(bits):
                    bits[line, first + unsigned(whole)] = word
                for done in range(whole):
                    word = equal_bits(codes, origin + 64 * done, level)
                    count += popcount(word)
                    if len(bits):
                        bits[line, first + unsigned(done)] = word
                margins[unsigned(starts[j] + level), c] = count
                rest -= count
            margins[unsigned(starts[j + 1] - 1), c] = rest


@inlined
def _count_both(bits: np.ndarray, left: int, right: int, low: int, words: int) -> int:
    """How many rows two bit sets share in some words."""
    if words > 2:
        size = bits.shape[1]
        return shared_bits(bits, signed(left) * size + low, signed(right) * size + low, words)
    count = popcount(bits[left, unsigned(low)] & bits[right, unsigned(low)]) if words else 0
    if words > 1:
        count += popcount(bits[left, unsigned(low + 1)] & bits[right, unsigned(low + 1)])
    return count


@inlined
def _count_bytes(
    left: np.ndarray,
    right: np.ndarray,
    bounds: np.ndarray,
    weights: np.ndarray,
    line: int,
    table: np.ndarray,
) -> None:
    layers, whole = len(bounds) - 1, table.view(np.int64)  # integers add up twice as fast
    for c in range(layers):
        for i in range(unsigned(bounds[c]), unsigned(bounds[c + 1])):
            cell = unsigned(c + left[i] * line + right[i] * layers)
            if len(weights):
                table[cell] += weights[i]
            else:
                whole[cell] += 1
    for cell in range(0 if len(weights) else len(table)):
        table[cell] = whole[cell]


@kernel
def count_pairs(
    codes: np.ndarray,
    bounds: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    bit_starts: np.ndarray,
    word_bounds: np.ndarray,
    bits: np.ndarray,
    margins: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    out: np.ndarray,
) -> None:
    """Count each pair into the zeroed `out`, by bit sets or by bytes, whichever is cheaper.

    With `bounds`, `word_bounds` and `margins` for a single class, the class is ignored.
    """
    layers = len(bounds) - 1
    at = 0
    for p in range(len(first)):
        a, b = unsigned(first[p]), unsigned(second[p])
        height, width = starts[a + 1] - starts[a], starts[b + 1] - starts[b]
        line = width * layers
        packed = bit_starts[a + 1] > bit_starts[a] and bit_starts[b + 1] > bit_starts[b]
        if packed and (height - 1) * (width - 1) * bits.shape[1] < WORDS_PER_ROW * bounds[-1]:
            # Columns and classes hop about in memory, which the processor cannot foresee.
            soon = first[min(p + 2, len(first) - 1)]
            ahead = (bit_starts[soon + 1] - bit_starts[soon]) * bits.shape[1]
            for word in range(0, min(ahead, 1024), 8):
                prefetch(bits, bit_starts[soon], word)
            last_line, right = at + (height - 1) * line, bit_starts[b]
            for cell in range(line):
                out[unsigned(last_line + cell)] = margins[unsigned(starts[b] * layers + cell)]
            for c in range(layers):
                low, words = word_bounds[c], word_bounds[c + 1] - word_bounds[c]
                for u in range(height - 1):
                    left = unsigned(bit_starts[a] + u)
                    rest = margins[unsigned((starts[a] + u) * layers + c)]
                    cell = c
                    for v in range(width - 1):
                        count = _count_both(bits, left, unsigned(right + v), low, words)
                        out[unsigned(at + u * line + cell)] = count
                        out[unsigned(last_line + cell)] -= count
                        rest -= count
                        cell += layers
                    out[unsigned(at + u * line + cell)] = rest
                    out[unsigned(last_line + cell)] -= rest
        else:
            _count_bytes(codes[a], codes[b], bounds, weights, line, out[at : at + height * line])
        at += height * line


@kernel
def count_sparse_pairs(
    pointers: np.ndarray,
    rows: np.ndarray,
    codes: np.ndarray,
    zero_codes: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    margins: np.ndarray,
    layers: int,
    first: np.ndarray,
    second: np.ndarray,
    other: np.ndarray,
    out: np.ndarray,
) -> None:
    """As `count_pairs`, visiting only the stored rows of each first column.

    `other` is a zeroed line that takes each second column in turn, XOR its zero code.
    """
    at, loaded = 0, -1
    for p in range(len(first)):
        a, b = first[p], second[p]
        if b != loaded:
            if loaded >= 0:
                for entry in range(pointers[loaded], pointers[loaded + 1]):
                    other[rows[entry]] = 0
            for entry in range(pointers[b], pointers[b + 1]):
                other[rows[entry]] = codes[entry] ^ zero_codes[b]
            loaded = b
        line = (starts[b + 1] - starts[b]) * layers
        zero_line = at + zero_codes[a] * line
        for cell in range(line):
            out[zero_line + cell] = margins[starts[b] * layers + cell]
        for entry in range(pointers[a], pointers[a + 1]):
            i = rows[entry]
            cell = (other[i] ^ zero_codes[b]) * layers + (classes[i] if layers > 1 else 0)
            weight = weights[i] if len(weights) else 1.0
            out[zero_line + cell] -= weight
            out[at + codes[entry] * line + cell] += weight
        at += (starts[a + 1] - starts[a]) * line
