"""Run work on parts that stay on the workers.

Everything is a task with its lineage, and nothing is scattered, so the scheduler can rebuild
whatever a lost worker held.
"""

import operator
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import dask

from featsieve import threads
from featsieve.information.provider import Work

FAN_IN = 4  # results merged by one task
JOBS_PER_ROUND = 4  # bounds what the client holds at once


def constant(value: Any) -> Any:
    """A value that is sent to the cluster once, without Dask looking inside it."""
    return dask.delayed(_Sealed(value).open, pure=False)()


class _Sealed:
    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def task(work: Work, *arguments: Any) -> Any:
    return dask.delayed(work, pure=False)(*arguments)


def merged(results: list[Any], merge: Work) -> Any:
    """Merge delayed results in a tree. The order is fixed, so sums repeat exactly."""
    while len(results) > 1:
        spans = threads.spans(len(results), FAN_IN)
        results = [task(partial(_merge_all, merge), *results[span]) for span in spans]
    return results[0]


def _merge_all(merge: Work, *results: Any) -> Any:
    return reduce(merge, results)


class _Held:
    """A value for each part. It travels as its number, in place of the values."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.values = values


class _Slot(int):
    pass


class ClusterProvider:
    remote = True

    def __init__(self, parts: Sequence[Any], valued_parts: Sequence[Any] = ()) -> None:
        """`valued_parts` are not held anywhere: each round reads them again."""
        self.parts, self.valued_parts = parts, valued_parts

    @property
    def valued(self) -> "ClusterProvider":
        return ClusterProvider(self.valued_parts)

    def gather(
        self,
        work: Work,
        jobs: Sequence[tuple[Any, ...]],
        merge: Work = operator.add,
        finish: Work | None = None,
    ) -> list[Any]:
        results = []
        for span in threads.spans(len(jobs), JOBS_PER_ROUND):
            found = merged(self._tasks(work, jobs[span]), partial(_merge_each, merge)).compute()
            for result, job in zip(found, jobs[span], strict=True):
                results.append(finish(result, *job) if finish else result)
        return results

    def each(self, work: Work, *arguments: Any) -> Any:
        return _Held(dask.persist(*(results[0] for results in self._tasks(work, [arguments]))))

    def _tasks(self, work: Work, jobs: Sequence[tuple[Any, ...]]) -> list[Any]:
        held = list(dict.fromkeys(item for job in jobs for item in job if isinstance(item, _Held)))
        plain = [[_Slot(held.index(a)) if isinstance(a, _Held) else a for a in job] for job in jobs]
        order = constant((work, plain))
        return [
            task(_run, order, part, *(item.values[number] for item in held))
            for number, part in enumerate(self.parts)
        ]


def _run(order: tuple[Work, list[list[Any]]], part: Any, *held: Any) -> list[Any]:
    work, jobs = order
    return [work(part, *(held[a] if isinstance(a, _Slot) else a for a in job)) for job in jobs]


def _merge_each(merge: Work, left: list[Any], right: list[Any]) -> list[Any]:
    return list(map(merge, left, right))
