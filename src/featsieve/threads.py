"""Run serial kernels, which release the GIL, on one shared thread pool.

numba's own `parallel=True` aborts when two threads call it, and kills forked children.
"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Lock
from typing import Any, TypeVar

from featsieve import progress

Job = TypeVar("Job")
Result = TypeVar("Result")

_n_jobs: ContextVar[int | None] = ContextVar("n_jobs", default=None)


@cache
def _cores() -> int:
    from joblib import cpu_count  # it knows about affinity and container quotas

    return int(cpu_count())


@cache
def _pool() -> ThreadPoolExecutor:
    # Threads start only when needed, so the size just has to allow any reasonable `n_jobs`.
    return ThreadPoolExecutor(max(32, _cores()), thread_name_prefix="featsieve")


if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


def _inside_worker() -> bool:
    """Is this a joblib or Dask worker, whose fellow workers already use the other cores?"""
    from joblib.parallel import get_active_backend

    backend, _ = get_active_backend()
    dask_thread = getattr(sys.modules.get("distributed.worker"), "thread_state", None)
    return bool(backend.nesting_level) or hasattr(dask_thread, "execution_state")


def count() -> int:
    """How many threads may be used here: as set by `limit`, or else all cores outside a worker."""
    n_jobs = _n_jobs.get()
    if n_jobs is None:
        return 1 if _inside_worker() else _cores()
    return n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs)


@contextmanager
def limit(n_jobs: int | None) -> Iterator[None]:
    """Use `n_jobs` threads inside the block. As in joblib, -1 is all cores and -2 all but one."""
    token = _n_jobs.set(n_jobs)
    try:
        yield
    finally:
        _n_jobs.reset(token)


class _SerialBlas(ContextDecorator):
    """Holds BLAS to one thread while any thread of the process is inside the block.

    BLAS's threads wait for each other by spinning. Over thousands of small products they gain
    little, and beside one other busy process they make a selection several times as slow.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._n_inside = 0
        self._limits: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_inside:
                self._limits = _blas().limit(limits=1)
            self._n_inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_inside -= 1
            if not self._n_inside:
                self._limits.restore_original_limits()


serial_blas = _SerialBlas()


@cache
def _blas() -> Any:
    """The BLAS libraries of NumPy and SciPy, which take milliseconds to find."""
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def run(work: Callable[[Job], Result], jobs: Sequence[Job], stage: str = "") -> list[Result]:
    """Return `[work(job) for job in jobs]`, computed by this thread and the pool together.

    Because the calling thread works too, nested calls cannot deadlock on a full pool. If `stage`
    is given, progress is reported under that name.
    """
    if len(jobs) < 2:
        return [work(job) for job in jobs]
    results: dict[int, Result] = {}
    waiting = list(reversed(range(len(jobs))))

    def work_until_done(reports_progress: bool) -> None:
        try:
            while True:
                try:
                    index = waiting.pop()  # atomic, unlike a test followed by a pop
                except IndexError:
                    return
                results[index] = work(jobs[index])
                if reports_progress:
                    progress.report(stage, len(results), len(jobs))
        finally:
            waiting.clear()  # an error or Ctrl-C in one thread stops the others

    n_other_threads = min(count(), len(jobs)) - 1
    futures = [
        _pool().submit(copy_context().run, work_until_done, False) for _ in range(n_other_threads)
    ]
    work_until_done(reports_progress=bool(stage))
    for future in futures:
        if not future.cancel():  # it has started, so wait for its last job or its error
            future.result()
    return [results[index] for index in range(len(jobs))]


def spans(size: int, step: int) -> list[slice]:
    """Cut `range(size)` into slices of length `step`; the last may be shorter."""
    step = max(1, step)
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]


def even_spans(size: int, n_spans: int) -> list[slice]:
    """Cut `range(size)` into at most `n_spans` slices of about equal length."""
    return spans(size, -(-size // n_spans))  # the quotient, rounded up
