"""Run folds side by side, with progress, collected warnings and a prompt stop on Ctrl-C.

They run in threads, not processes: the heavy steps release the GIL, and nothing is pickled.
"""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from joblib import Parallel, delayed
from sklearn import config_context, get_config
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from featsieve import progress, threads
from featsieve.errors import FeatsieveWarning

MAX_CELLS_IN_MEMORY = 250_000_000  # each running fold holds a copy of its training rows
RECORDED_WARNINGS = (FeatsieveWarning, ConvergenceWarning)

_current = threading.local()  # this thread's `pool` and `job`, and the `warnings` of its step


@dataclass(eq=False)
class FoldJob:
    """A function to run for one fold, and what came of it.

    `n_steps` is the most times that it enters `step`. `warnings` holds what each step warned of.
    """

    work: Callable[[], Any]
    n_steps: int = 1
    steps_done: int = 0
    result: Any = None
    warnings: dict[str, list[str]] = field(default_factory=dict)


def run_jobs(jobs: Sequence[FoldJob], stage: str, n_cells: int) -> None:
    """Run the jobs and fill in their results.

    Progress is reported as `stage`. `n_cells` is the size of the table, which limits how many
    jobs run at once.
    """
    _FoldPool(jobs, stage, n_cells).run()


@contextmanager
def step(name: str) -> Iterator[None]:
    """Within a job: record warnings under this name, and count one step of progress."""
    pool = _current.pool
    job = _current.job
    pool.stop_if_asked()
    _current.warnings = job.warnings.setdefault(name, [])
    yield
    _current.warnings = None
    pool.advance(job, job.steps_done + 1)


class _FoldPool:
    """One run of some jobs. The cores are divided among the workers, each of which runs a job."""

    def __init__(self, jobs: Sequence[FoldJob], stage: str, n_cells: int) -> None:
        self._jobs = jobs
        self._stage = stage
        cores = threads.count()
        self._n_workers = max(1, min(cores, len(jobs), MAX_CELLS_IN_MEMORY // max(n_cells, 1)))
        self._threads_each = cores // self._n_workers
        self._caller = copy_context()  # holds the caller's progress listener
        self._sklearn_config = get_config()  # which scikit-learn keeps for each thread
        self._reporting = threading.Lock()
        self._stopped = threading.Event()

    def run(self) -> None:
        # Warning filters are global to the process, so they are set here and not in each thread.
        with warnings.catch_warnings(), _native_pools().limit(limits=self._threads_each):
            warnings.simplefilter("always")
            warnings.showwarning = _record_warning
            try:
                self._report()
                parallel = Parallel(self._n_workers, require="sharedmem", batch_size=1)
                parallel(delayed(self._run_job)(job) for job in self._jobs)
            finally:
                self._stopped.set()

    def advance(self, job: FoldJob, steps_done: int) -> None:
        """Note that the job has finished this many steps, and report the progress of all."""
        with self._reporting:
            self.stop_if_asked()
            if steps_done > job.steps_done:
                job.steps_done = steps_done
                self._report()

    def stop_if_asked(self) -> None:
        """Ctrl-C reaches only the main thread; the others leave at their next report or step."""
        if self._stopped.is_set():
            raise _Stopped

    def _run_job(self, job: FoldJob) -> None:
        outer = vars(_current).copy()  # a selector of this job may run folds of its own
        _current.pool = self
        _current.job = job
        try:
            with (
                # OpenMP's limit holds for one thread. With 1, ties between neighbours fall alike.
                _native_pools().select(user_api="openmp").limit(limits=1),
                threads.limit(self._threads_each),
                progress.listening(self._hear_selector),
                config_context(**self._sklearn_config),
            ):
                job.result = job.work()
        finally:
            vars(_current).clear()
            vars(_current).update(outer)
        self.advance(job, job.n_steps)

    def _report(self) -> None:
        done = sum(job.steps_done for job in self._jobs)
        total = sum(job.n_steps for job in self._jobs)
        self._caller.run(progress.report, self._stage, done, total)

    def _hear_selector(self, stage: str, *_: object) -> None:
        """Listen to a selector's progress. Only numba's long first compilation is passed on."""
        with self._reporting:
            self.stop_if_asked()
            if stage == "compiling":
                self._caller.run(progress.report, stage)


class _Stopped(BaseException):
    """Not an Exception, so that it is never recorded as the failure of a method."""


@cache
def _native_pools() -> ThreadpoolController:
    """Return the thread pools of BLAS and OpenMP, which take milliseconds to find."""
    return ThreadpoolController()


def _record_warning(message: Warning | str, *_: object, **__: object) -> None:
    """Stand in for `warnings.showwarning`, and file the warning under this thread's step."""
    recorded = getattr(_current, "warnings", None)
    if recorded is None or not isinstance(message, RECORDED_WARNINGS):
        return
    if isinstance(message, FeatsieveWarning):
        recorded.append(message.message)
    else:
        recorded.append(str(message).splitlines()[0])
