"""Passes over a column of text, in which cell i is `chars[offsets[i] : offsets[i + 1]]`."""

import numpy as np

from featsieve.kernels.jit import inlined, kernel, unsigned

MIN_CELLS = 4096  # for fewer, Arrow is quick enough, and nothing has to be compiled
KEY_BYTES = 32
_SLOT_BITS = 12
N_SLOTS = 1 << _SLOT_BITS
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio
# By a cell's length, the bytes that it fills of each of four 64-bit integers.
_KEY_MASKS = (np.tri(KEY_BYTES + 1, KEY_BYTES, -1, np.uint8) * 255).view(np.uint64)

MAX_LENGTH = 15  # in a table of shapes, longer cells count as this long
UNKNOWN, WORD, DIGIT_FIRST = range(3)  # what a cell's shape tells


def as_eights(chars: np.ndarray) -> np.ndarray:
    """A view whose item k is `chars[k : k + 8]` as one integer."""
    return np.ndarray(len(chars) - 7, np.uint64, chars, strides=(1,))


@kernel
def factorize(
    offsets: np.ndarray, eights: np.ndarray, slots: np.ndarray, levels: np.ndarray, out: np.ndarray
) -> int:
    """Number the distinct cells from 0 as they occur, into `out`, and return how many there are.

    `eights` is `as_eights(chars)`, in which KEY_BYTES bytes must follow the last cell.
    `slots` (N_SLOTS,) is a hash table of each level's number plus 1. Row j of `levels` (m, 7)
    receives level j's bytes as four integers, its length, its first row and its count. Both start
    as unsigned zeros. Return -1 for more than m levels, or a cell longer than KEY_BYTES.
    """
    n_levels = 0
    for i in range(len(out)):
        start = unsigned(offsets[unsigned(i)])
        length = unsigned(offsets[unsigned(i + 1)]) - start
        if length > KEY_BYTES:
            return -1
        # A key of fixed width needs no loop over bytes, whose end the processor could not predict.
        a = eights[start] & _KEY_MASKS[length, 0]
        b = eights[start + unsigned(8)] & _KEY_MASKS[length, 1]
        c = eights[start + unsigned(16)] & _KEY_MASKS[length, 2]
        d = eights[start + unsigned(24)] & _KEY_MASKS[length, 3]
        mixed = a + unsigned(3) * b + unsigned(5) * c + unsigned(9) * d
        slot = mixed * _HASH_FACTOR >> unsigned(64 - _SLOT_BITS)
        while slots[slot]:
            level = levels[slots[slot] - unsigned(1)]
            if not level[0] ^ a | level[1] ^ b | level[2] ^ c | level[3] ^ d | level[4] ^ length:
                break
            slot = (slot + unsigned(1)) % unsigned(N_SLOTS)
        else:
            if n_levels == len(levels):
                return -1
            level = levels[n_levels]
            level[0], level[1], level[2], level[3], level[4], level[5] = a, b, c, d, length, i
            n_levels += 1
            slots[slot] = n_levels
        out[unsigned(i)] = slots[slot] - 1
        level[6] += unsigned(1)
    return n_levels


@inlined
def _has_letter_after_digit(chars: np.ndarray, start: int, end: int) -> bool:
    """Before any colon, and other than those of 1e5, 1E5 and 2020-01-02T10:00."""
    for k in range(start + 1, end):
        char = chars[unsigned(k)]
        if char == ord(":"):
            break
        is_letter = (ord("a") <= char | 32 <= ord("z")) & (char | 32 != ord("e"))
        if is_letter and char != ord("T") and ord("0") <= chars[unsigned(k - 1)] <= ord("9"):
            return True
    return False


@kernel
def mark_words(offsets: np.ndarray, chars: np.ndarray, shapes: np.ndarray, out: np.ndarray) -> None:
    """Set `out[i]` if cell i has the shape WORD, or DIGIT_FIRST and a letter as in the ID 4f07.

    `shapes` is indexed by a cell's length, first byte and last byte.
    """
    for i in range(len(out)):
        start = offsets[unsigned(i)]
        end = offsets[unsigned(i + 1)]
        if end > start:
            length = unsigned(min(end - start, MAX_LENGTH))
            shape = shapes[length, chars[unsigned(start)], chars[unsigned(end - 1)]]
            is_id = shape == DIGIT_FIRST and _has_letter_after_digit(chars, start, end)
            out[unsigned(i)] = shape == WORD or is_id
