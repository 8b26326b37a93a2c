"""The Dask cluster of a command: one that is running, or a local one for a table too large."""

from __future__ import annotations

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from featsieve import progress
from featsieve.cli.outputs import check_folder
from featsieve.cli.terminal import inform, note
from featsieve.errors import LimitError, OptionError

if TYPE_CHECKING:
    from featsieve.io.options import ReadOptions
    from featsieve.io.tables import Table

CONNECT_SECONDS = 5
_MIN_WORKER_BYTES = 10**9


@dataclass
class Cluster:
    """Nothing is started or imported until `load`. What it starts ends with the `with` block."""

    scheduler: str | None  # the address of a running cluster; None starts a local one if needed
    jobs: int | None = None  # the most workers of a local one
    output: Path | None = None  # that of -o, which must then be able to become a folder
    client: Any = None  # Dask's, once `load` has connected

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if self.client is None:
            return
        from distributed import KilledWorker

        if isinstance(error, KeyboardInterrupt):
            note("Interrupted.")
            for name in ("distributed", "asyncio"):  # which would log each cancelled task
                logging.getLogger(name).setLevel(logging.CRITICAL)
        with _ctrl_c_deferred():
            self.client.close()
        if isinstance(error, KilledWorker):
            raise LimitError(
                "Workers died repeatedly, most likely for lack of memory. Use smaller parts or "
                "row groups, or fewer workers with more memory each."
            ) from None

    def can_read(self, file: str, options: ReadOptions) -> bool:
        """Whether the table is in parts, or in a file that can be cut into pieces."""
        from featsieve.io.formats import format_of
        from featsieve.io.parts.finding import find_parts
        from featsieve.io.source import as_file

        if not Path(file).expanduser().is_file():
            return bool(find_parts(file))
        opened = as_file(file, replace(options, on_cluster=True), file)
        return opened.can_be_cut and format_of(opened, options) in ("csv", "parquet")

    def load(self, file: str, options: ReadOptions) -> Table:
        """Connect to the scheduler or start a local cluster, and have it read the table."""
        reason = "--scheduler is given" if self.scheduler else f"{file} will not fit in memory"
        if file == "-":
            raise OptionError("A cluster cannot read standard input. Give a file or a folder.")
        if not (find_spec("dask") and find_spec("distributed")):
            raise LimitError(f"{reason}, which takes Dask: pip install 'featsieve[dask]'.")
        if self.output:
            check_folder(self.output, reason)
        from featsieve.io.parts.cluster import load_on_cluster

        if self.scheduler is None:
            inform(f"Note: {reason}, so a local cluster reads it piece by piece.")
            with _ctrl_c_deferred():
                self.client = _start(options, self.jobs)
        else:
            self.client = _connect(self.scheduler)
        progress.report("checking the parts")
        return load_on_cluster(self.client, file, replace(options, on_cluster=True))


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends. Processes that start in it never get the signal.

    A terminal sends it to every worker too, and each would print a traceback. A cluster that is
    interrupted while it starts cannot be closed cleanly.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not (is_main_thread and hasattr(signal, "pthread_sigmask")):
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # or its start would unblock the signal
    received = []
    handler = signal.signal(signal.SIGINT, lambda *_: received.append(True))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})  # new threads inherit this
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
    if received:
        signal.raise_signal(signal.SIGINT)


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


def _start(options: ReadOptions, jobs: int | None) -> Any:
    """A client of a new local cluster, whose workers share the memory limit."""
    from dask.system import CPU_COUNT
    from distributed import Client

    from featsieve.io.limits import memory_limit

    progress.report("starting a cluster")
    memory = max(int(memory_limit(options)), _MIN_WORKER_BYTES)
    n_workers = min(jobs if jobs and jobs > 0 else CPU_COUNT, memory // _MIN_WORKER_BYTES)
    return Client(
        n_workers=n_workers,
        threads_per_worker=1,
        memory_limit=memory // n_workers,
        processes=True,
        host="127.0.0.1",
        # Even without a dashboard the scheduler serves HTTP, by default on port 8787.
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,  # a worker's error reaches the user as one message
    )
