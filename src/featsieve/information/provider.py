"""The seam between a method and the rows.

A method never touches rows. It hands the provider a function of one `Part`, whose results can
be merged across parts, so the same method runs in memory and on a cluster.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from featsieve import threads
from featsieve.table.coded import Part

Work = Callable[..., Any]


class Provider(Protocol):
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
    """Split `count` items, whose results hold `cells` numbers and take `steps`, into jobs."""
    if provider.remote:
        jobs = cells / (1 << 21)
    else:  # results that stay in the cache, and enough work to be worth a thread
        jobs = max(cells / (1 << 17), min(steps / (1 << 19), 2 * threads.count()))
    return threads.spans(count, -(-count // (int(jobs) + 1)))
