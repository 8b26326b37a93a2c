"""Run the folds side by side, with progress, collected warnings and a prompt stop."""

import threading
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass

from joblib import Parallel, delayed
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from featsieve import progress, threads
from featsieve.comparison.plan import Plan
from featsieve.comparison.trial import Marks, Outcomes, Trial
from featsieve.errors import FeatsieveWarning

MAX_CELLS_IN_FLIGHT = 250_000_000  # each running fold holds a copy of its training rows
WORTH_A_NOTE = (FeatsieveWarning, ConvergenceWarning)


@dataclass(frozen=True)
class FoldResult:
    outcomes: Outcomes
    without_columns: Marks
    warned: dict[str, list[str]]
    """What each method or model warned of."""


class Runner:
    """Threads, not processes: the heavy steps release the GIL, and nothing is pickled."""

    def __init__(self, plans: list[Plan]) -> None:
        cores = threads.count()
        self._tasks = [(plan, fold) for plan in plans for fold in plan.folds]
        largest = max(_cells(plan) for plan in plans)
        self._workers = max(1, min(cores, len(self._tasks), MAX_CELLS_IN_FLIGHT // largest))
        self._threads_each = cores // self._workers
        self._total = sum(_steps(plan) for plan, _ in self._tasks)
        self._done = [0] * len(self._tasks)
        self._caller = copy_context()  # holds the caller's progress listener
        self._reporting = threading.Lock()
        self._stopped = threading.Event()
        self._current = threading.local()
        self._pools = ThreadpoolController()

    def run(self) -> dict[str, list[FoldResult]]:
        """Return each table's folds, in order."""
        # Warning filters are global to the process, so they are set here and not in each thread.
        with warnings.catch_warnings(), self._pools.limit(limits=self._threads_each):
            warnings.simplefilter("always")
            warnings.showwarning = self._note
            try:
                self._advance(0, 0)
                parallel = Parallel(self._workers, require="sharedmem", batch_size=1)
                results = parallel(delayed(self._fold)(task) for task in range(len(self._tasks)))
            finally:
                self._stopped.set()
        by_table = defaultdict(list)
        for (plan, _), result in zip(self._tasks, results, strict=True):
            by_table[plan.case.name].append(result)
        return by_table

    def _fold(self, task: int) -> FoldResult:
        plan, fold = self._tasks[task]
        warned: dict[str, list[str]] = {}

        @contextmanager
        def step(name: str) -> Iterator[None]:
            self._stop_if_asked()
            self._current.step = name, warned
            yield
            self._current.step = None
            self._advance(task, self._done[task] + 1)

        # OpenMP's limit is kept for each thread. With one, tied neighbours fall alike anywhere.
        one_thread = self._pools.select(user_api="openmp").limit(limits=1)
        with one_thread, threads.limit(self._threads_each), progress.listening(self._hear):
            trial = Trial(plan, fold, step)
            result = FoldResult(trial.run(), trial.without_columns(), warned)
        self._advance(task, _steps(plan))
        return result

    def _advance(self, task: int, done: int) -> None:
        with self._reporting:
            self._stop_if_asked()
            if done > self._done[task] or not done:
                self._done[task] = done
                self._caller.run(progress.report, "comparing", sum(self._done), self._total)

    def _hear(self, stage: str, *_: object) -> None:
        """Take a selector's own report: only the long first-run compilation is worth passing on."""
        with self._reporting:
            self._stop_if_asked()
            if stage == "compiling":
                self._caller.run(progress.report, stage)

    def _stop_if_asked(self) -> None:
        """Ctrl-C reaches only the main thread; the others leave at their next report or step."""
        if self._stopped.is_set():
            raise _Stopped

    def _note(self, message: Warning | str, *_: object, **__: object) -> None:
        if isinstance(message, WORTH_A_NOTE) and (step := getattr(self._current, "step", None)):
            name, warned = step
            first_line = str(message).splitlines()[0]
            text = message.message if isinstance(message, FeatsieveWarning) else first_line
            warned.setdefault(name, []).append(text)


class _Stopped(BaseException):
    """Not an Exception, so that it is never recorded as the failure of a method."""


def _steps(plan: Plan) -> int:
    return len(plan.entries) * (len(plan.models) + 1) + len(plan.models) * bool(
        len(plan.case.adjusted)
    )


def _cells(plan: Plan) -> int:
    X = plan.case.X
    return max(1, X.nnz if sparse.issparse(X) else X.shape[0] * X.shape[1])
