"""The limits on a file, checked before the work that they guard."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from featsieve.errors import LimitError, Option
from featsieve.io.options import ReadOptions

MAX_COLUMNS = 1_000_000
MAX_SPARSE_COLUMNS = 10_000_000
MEMORY_PER_UNPACKED_BYTE = 4
GB = 10**9
_OWN_GROUPS = Path("/proc/self/cgroup")
_CONTROL_GROUPS = Path("/sys/fs/cgroup")
_ADVICE = " Use fewer rows, or raise ", Option("max_memory"), "."


class TooLargeError(LimitError):
    """The table needs more memory than is allowed."""


def check_columns(n_columns: int, *, sparse: bool = False) -> None:
    limit = MAX_SPARSE_COLUMNS if sparse else MAX_COLUMNS
    if n_columns > limit:
        advice = "Check that rows and columns are not swapped, or split the table by columns."
        raise LimitError(f"It has {n_columns:,} columns; the limit is {limit:,}. {advice}")


def check_unpacked_size(n_bytes: float, options: ReadOptions) -> None:
    """Refuse a file whose unpacked bytes alone would take a quarter of the memory."""
    limit = memory_limit(options) / MEMORY_PER_UNPACKED_BYTE
    if n_bytes > limit and not options.on_cluster:
        sizes = f"Unpacked, it holds about {n_bytes / GB:.3g} GB; the limit is {limit / GB:.3g} GB"
        raise TooLargeError(f"{sizes}, a quarter of the memory limit.", *_ADVICE)


def check_memory(n_rows: int, n_columns: int, cell_bytes: int, options: ReadOptions) -> None:
    """Refuse a table that would not fit in memory at `cell_bytes` for each cell."""
    shape = f"{n_rows:,} rows of {n_columns:,} columns"
    check_size(shape, n_rows * n_columns * cell_bytes, options)


def check_size(what: str, n_bytes: int, options: ReadOptions) -> None:
    """Refuse `what`, a plural such as "The parts", if it would not fit in memory."""
    limit = memory_limit(options)
    if n_bytes > limit and not options.on_cluster:
        sizes = f"about {n_bytes / GB:.3g} GB of memory; the limit is {limit / GB:.3g} GB."
        raise TooLargeError(f"{what} need {sizes}", *_ADVICE)


def piece_bytes(options: ReadOptions) -> int:
    """How much text a thread or a worker takes at a time, unless the lines are very long."""
    return int(min((16 if options.on_cluster else 4) * 2**20, memory_limit(options) / 32)) + 1


def memory_limit(options: ReadOptions) -> float:
    """In bytes: the option, or else the memory of the machine or its container."""
    if options.max_memory:
        return options.max_memory * GB
    return min([psutil.virtual_memory().total, *_container_limits()])


@cache
def _container_limits() -> list[int]:
    """Linux caps memory by control groups, of version 2 or 1. Every enclosing group's cap holds."""
    limits = []
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        name = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller)
        if name:
            own = Path(path.lstrip("/"))
            for group in (own, *own.parents):
                with suppress(OSError, ValueError):  # hidden from a container, or "max"
                    limits.append(int((_CONTROL_GROUPS / controller / group / name).read_text()))
    return limits
