"""The seam between a method and the rows.

A method never touches rows. It hands the provider some work: a function of one `Part`, whose
results can be merged across parts. A part is the whole coded table in memory, or one partition of
it on a cluster, so the same method runs on both. A job is a tuple of further arguments to the work.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from featsieve import threads
from featsieve.table.coded import Part

Work = Callable[..., Any]

REMOTE_JOB_CELLS = 1 << 21  # numbers in the result of one job, which the cluster must send
LOCAL_JOB_CELLS = 1 << 17  # the same in memory, where so many stay in the processor's cache
MIN_JOB_STEPS = 1 << 19  # about this many operations are worth a thread


class Provider(Protocol):
    """Runs work on all parts of a coded table. One such run is a round."""

    remote: bool  # is a round so slow that it pays to ask for more than may be needed?

    @property
    def valued(self) -> "Provider":
        """The same parts with all their raw values, and perhaps without their codes."""

    def gather(
        self,
        work: Work,
        jobs: Sequence[tuple[Any, ...]],
        merge: Work = operator.add,
        finish: Work | None = None,
    ) -> list[Any]:
        """One round: for each job, `finish(merged, *job)` of `work(part, *job)` over all parts."""

    def each(self, work: Work, *arguments: Any) -> Any:
        """Leave `work(part, *arguments)` with each part.

        When the result is an argument of later work, each part gets its own value.
        """


class LocalProvider:
    """The Provider of a table in memory, which is one part. Jobs run in threads."""

    remote = False

    def __init__(self, part: Part) -> None:
        self.part = part

    @property
    def valued(self) -> "LocalProvider":
        return self

    def gather(
        self,
        work: Work,
        jobs: Sequence[tuple[Any, ...]],
        merge: Work = operator.add,
        finish: Work | None = None,
    ) -> list[Any]:
        def run(job: tuple[Any, ...]) -> Any:
            result = work(self.part, *job)
            return finish(result, *job) if finish else result

        return threads.run(run, jobs)

    def each(self, work: Work, *arguments: Any) -> Any:
        return work(self.part, *arguments)


def total(provider: Provider, work: Work, *arguments: Any, merge: Work = operator.add) -> Any:
    """`work(part, *arguments)`, merged over all parts."""
    return provider.gather(work, [arguments], merge)[0]


def batches(provider: Provider, count: int, cells: float, steps: float) -> list[slice]:
    """Split `count` items into a slice for each job.

    `cells` is how many numbers all their results hold, and `steps` about how many operations they
    take. Jobs are small enough for their results, and in memory there are enough for the threads.
    """
    if provider.remote:
        n_jobs = cells / REMOTE_JOB_CELLS
    else:
        n_jobs = max(cells / LOCAL_JOB_CELLS, min(steps / MIN_JOB_STEPS, 2 * threads.count()))
    return threads.spans(count, math.ceil(count / (int(n_jobs) + 1)))
