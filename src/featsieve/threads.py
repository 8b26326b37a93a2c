"""Serial `nogil` kernels under one thread pool.

numba's own `parallel=True` aborts when two threads call it and kills forked children.
"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import TypeVar

from featsieve import progress

Job = TypeVar("Job")
Result = TypeVar("Result")

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


@cache
def _cores() -> int:
    from joblib import cpu_count  # it knows about affinity and container quotas

    return int(cpu_count())


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(32, _cores()), thread_name_prefix="featsieve")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def _inside_worker() -> bool:
    from joblib.parallel import get_active_backend

    dask_thread = getattr(sys.modules.get("distributed.worker"), "thread_state", None)
    return bool(get_active_backend()[0].nesting_level) or hasattr(dask_thread, "execution_state")


def count() -> int:
    """How many threads work may use here."""
    n_jobs = _limit.get()
    if n_jobs is None:
        return 1 if _inside_worker() else _cores()
    return n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs)


@contextmanager
def limit(n_jobs: int | None) -> Iterator[None]:
    """Use `n_jobs` threads inside the block; negative numbers count back from all cores."""
    token = _limit.set(n_jobs)
    try:
        yield
    finally:
        _limit.reset(token)


def run(work: Callable[[Job], Result], jobs: Sequence[Job], stage: str = "") -> list[Result]:
    """Return `[work(job) for job in jobs]`, computed by this thread and the pool together."""
    if len(jobs) < 2:
        return [work(job) for job in jobs]
    results: dict[int, Result] = {}
    waiting = list(range(len(jobs)))[::-1]

    def drain(stage: str) -> None:
        try:
            while True:
                try:
                    index = waiting.pop()
                except IndexError:
                    return
                results[index] = work(jobs[index])
                if stage:
                    progress.report(stage, len(results), len(jobs))
        finally:
            waiting.clear()  # an error or Ctrl-C in one thread stops the others

    extra = min(count(), len(jobs)) - 1
    others = [_pool().submit(copy_context().run, drain, "") for _ in range(extra)]
    drain(stage)
    for other in others:
        if not other.cancel():
            other.result()
    return [results[index] for index in range(len(jobs))]


def spans(size: int, step: int) -> list[slice]:
    """Cut `range(size)` into slices of `step`."""
    step = max(1, step)
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]
