"""Opening a table in memory if it fits, and otherwise on a Dask cluster."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from featsieve import progress
from featsieve.cli.opening import load_table, read_settings
from featsieve.cli.terminal import note
from featsieve.errors import LimitError, OptionError

if TYPE_CHECKING:
    from featsieve.io.tables import Table

CONNECT_SECONDS = 5
LEAST_WORKER_BYTES = 10**9


@contextmanager
def opened_table(
    file: str,
    reading: dict[str, Any],
    lenient: Sequence[str],
    *,
    scheduler: str | None,
    jobs: int | None,
    output: Path | None,
) -> Iterator[Table]:
    """The table, with any cluster that holds it open until the block ends."""
    from featsieve.io.errors import TooLargeError
    from featsieve.io.options import ReadOptions
    from featsieve.io.parts import find_parts
    from featsieve.io.pieces import can_be_cut

    table: Table | None = None
    paths = find_parts(file) or [Path(file).expanduser()]
    if scheduler is None:
        try:
            table = load_table(file, reading, lenient)
        except TooLargeError:
            if len(paths) == 1 and not can_be_cut(paths[0]):
                raise
    if table is not None:
        yield table
        return

    reason = "--scheduler is given" if scheduler else f"{file} will not fit in memory"
    _check_cluster_can_serve(file, reason, output)
    from distributed import KilledWorker

    from featsieve.io.lazy import load_lazily

    options = ReadOptions.of(**reading)
    if scheduler is None:
        note(f"Note: {reason}, so a local cluster reads it piece by piece.")
    with _start(options, jobs) if scheduler is None else _connect(scheduler) as client:
        try:
            table = load_lazily(client, file, paths, **read_settings(reading, lenient))
            note(f"Read {table.summary()}")
            yield table
        except KilledWorker:
            raise LimitError(
                "Workers died repeatedly, most likely for lack of memory. Use smaller parts or "
                "row groups, or fewer workers with more memory each."
            ) from None


def _check_cluster_can_serve(file: str, reason: str, output: Path | None) -> None:
    if file == "-":
        raise OptionError("A cluster cannot read standard input. Give a file or a folder.")
    if not (find_spec("dask") and find_spec("distributed")):
        raise LimitError(f"{reason}, which takes Dask: pip install 'featsieve[dask]'.")
    if output:
        raise OptionError(
            f"{reason}, so -o cannot gather the table. Give --save instead, and then run "
            "featsieve apply on each part."
        )


def _connect(address: str) -> Any:
    from distributed import Client

    progress.report("connecting")
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise OptionError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Check the address, which "
            "looks like tcp://HOST:8786, and that the scheduler is running."
        ) from None
    if not client.nthreads():
        note(f"Note: The scheduler at {address} has no workers yet. Waiting for one.")
    return client


def _start(options: Any, jobs: int | None) -> Any:
    from dask.system import CPU_COUNT
    from distributed import Client

    from featsieve.io.limits import memory_limit

    progress.report("starting a cluster")
    memory = max(int(memory_limit(options)), LEAST_WORKER_BYTES)
    n_workers = min(jobs if jobs and jobs > 0 else CPU_COUNT, memory // LEAST_WORKER_BYTES)
    # By default the dashboard would listen on every interface.
    return Client(
        n_workers=n_workers,
        threads_per_worker=1,
        memory_limit=memory // n_workers,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=logging.CRITICAL,  # a worker's error reaches the user as one message
    )
