"""Making a DataFrame from a matrix of numbers and some other columns, without copying."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from featsieve import threads

Decoder = Callable[[np.ndarray], Any]

_CELLS_PER_BATCH = 1 << 17
_MOST_BLOCKS = 32  # pandas is slow on thousands of separate blocks


def decoded_frame(
    numbers: np.ndarray, names: Sequence[str], decoders: dict[str, Decoder]
) -> pd.DataFrame:
    """The matrix as a frame, with the columns that have a decoder passed through it."""
    others = {j: decoders[name](numbers[:, j]) for j, name in enumerate(names) if name in decoders}
    return assemble_frame(numbers.T, others, names)


def assemble_frame(
    numbers: np.ndarray, others: dict[int, Any], names: Sequence[str]
) -> pd.DataFrame:
    """A frame of `others` at their positions and, elsewhere, the rows of `numbers` as columns.

    Columns of whole numbers become integers in place, so `numbers` is spent.
    """
    n_columns, n_rows = numbers.shape
    integers = numbers.view(np.int64)
    is_integer = np.zeros(n_columns, dtype=bool)

    def convert(batch: slice) -> None:
        if holds_integers(numbers[batch, :16]).any():  # rules out most floats at no cost
            whole = is_integer[batch] = holds_integers(numbers[batch])
            which = slice(None) if whole.all() else whole
            integers[batch][which] = numbers[batch][which].astype(np.int64)

    threads.run(convert, threads.spans(n_columns, _CELLS_PER_BATCH // max(n_rows, 1)))
    is_number = np.ones(n_columns, dtype=bool)
    is_number[list(others)] = False
    parts = [
        *_blocks(numbers, np.flatnonzero(is_number & ~is_integer)),
        *_blocks(integers, np.flatnonzero(is_number & is_integer)),
        *([pd.DataFrame(others, copy=False)] if others else []),
    ]
    frame = pd.concat(parts, axis=1).sort_index(axis=1)
    frame.columns = pd.Index(names)
    return frame


def _blocks(values: np.ndarray, positions: np.ndarray) -> list[pd.DataFrame]:
    """The chosen rows of `values` as frames: views if they lie in a few runs, or else one copy."""
    breaks = np.flatnonzero(np.diff(positions) > 1) + 1
    if len(breaks) >= _MOST_BLOCKS:
        return [pd.DataFrame(values[positions].T, columns=positions, copy=False)]
    runs = [run for run in np.split(positions, breaks) if len(run)]
    return [pd.DataFrame(values[run[0] : run[-1] + 1].T, columns=run, copy=False) for run in runs]


def holds_integers(numbers: np.ndarray) -> np.ndarray:
    """Which rows of `numbers` hold only whole numbers that fit 64 bits."""
    with np.errstate(invalid="ignore"):
        return (numbers.astype(np.int64) == numbers).all(axis=1)
