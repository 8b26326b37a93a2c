"""The limits on a file, checked before the work that they guard."""

import psutil

from featsieve.errors import LimitError
from featsieve.io.errors import TooLargeError
from featsieve.io.options import ReadOptions

MAX_COLUMNS = 1_000_000
MAX_SPARSE_COLUMNS = 10_000_000
# Reading holds the unpacked file, its fields and their values at once.
MEMORY_PER_UNPACKED_BYTE = 4
GB = 10**9


def check_columns(n_columns: int, *, sparse: bool = False) -> None:
    limit = MAX_SPARSE_COLUMNS if sparse else MAX_COLUMNS
    if n_columns > limit:
        raise LimitError(
            f"It has {n_columns:,} columns; the limit is {limit:,}. "
            "Check that rows and columns are not swapped, or split the table by columns."
        )


def check_unpacked_size(n_bytes: float, options: ReadOptions) -> None:
    limit = memory_limit(options) / MEMORY_PER_UNPACKED_BYTE
    if n_bytes > limit:
        raise TooLargeError(
            f"Unpacked, it holds about {n_bytes / GB:.3g} GB; the limit is {limit / GB:.3g} GB, "
            "a quarter of the memory limit. Use fewer rows, or raise --max-memory."
        )


def check_memory(n_rows: int, n_columns: int, cell_bytes: int, options: ReadOptions) -> None:
    needed, limit = n_rows * n_columns * cell_bytes, memory_limit(options)
    if needed > limit:
        raise TooLargeError(
            f"{n_rows:,} rows of {n_columns:,} columns need about {needed / GB:.3g} GB of memory; "
            f"the limit is {limit / GB:.3g} GB. Use fewer rows, or raise --max-memory."
        )


def memory_limit(options: ReadOptions) -> float:
    return options.max_memory * GB if options.max_memory else psutil.virtual_memory().total
