"""Run work on parts that stay on the workers.

A part is one partition of the table. Work is a function `work(part, *job)`, where a job is a tuple
of arguments. A round sends some jobs to all parts, and merges each job's results.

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
    """Hides a value from Dask, which would search it for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def task(work: Work, *arguments: Any) -> Any:
    """`work(*arguments)` as a Dask task."""
    return dask.delayed(work, pure=False)(*arguments)


def merged(results: list[Any], merge: Work) -> Any:
    """Merge delayed results in a tree. The order is fixed, so sums repeat exactly."""
    while len(results) > 1:
        spans = threads.spans(len(results), FAN_IN)
        results = [task(partial(_merge_all, merge), *results[span]) for span in spans]
    return results[0]


def _merge_all(merge: Work, *results: Any) -> Any:
    return reduce(merge, results)


class _PerPart:
    """A value for each part, held on the cluster."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.values = values


class _Placeholder(int):
    """Stands in a job for a _PerPart, by its number, so that each task gets only its own value."""


class ClusterProvider:
    """The Provider of a table whose coded `parts` are Dask tasks."""

    remote = True

    def __init__(self, parts: Sequence[Any], valued_parts: Sequence[Any] = ()) -> None:
        """`valued_parts` give the same rows with their values before coding.

        Those are not held anywhere: each round reads them again.
        """
        self.parts = parts
        self.valued_parts = valued_parts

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
        """For each job, `finish(merged, *job)` of `work(part, *job)` over all parts.

        The results are merged on the cluster, and finished on the client.
        """
        results = []
        for span in threads.spans(len(jobs), JOBS_PER_ROUND):
            by_part = self._tasks(work, jobs[span])
            found = merged(by_part, partial(_merge_each, merge)).compute()
            for result, job in zip(found, jobs[span], strict=True):
                results.append(finish(result, *job) if finish else result)
        return results

    def each(self, work: Work, *arguments: Any) -> Any:
        """Leave `work(part, *arguments)` with each part. The result can be an argument of a job."""
        by_part = [results[0] for results in self._tasks(work, [arguments])]
        return _PerPart(dask.persist(*by_part))

    def _tasks(self, work: Work, jobs: Sequence[tuple[Any, ...]]) -> list[Any]:
        """For each part, a task that gives the list of its results for all jobs."""
        arguments = (argument for job in jobs for argument in job)
        held = list(dict.fromkeys(item for item in arguments if isinstance(item, _PerPart)))
        sent_jobs = [
            [_Placeholder(held.index(item)) if isinstance(item, _PerPart) else item for item in job]
            for job in jobs
        ]
        request = constant((work, sent_jobs))
        return [
            task(_run, request, part, *(item.values[number] for item in held))
            for number, part in enumerate(self.parts)
        ]


def _run(request: tuple[Work, list[list[Any]]], part: Any, *held: Any) -> list[Any]:
    """Run the jobs of `request` on one part. `held` has its own value for each placeholder."""
    work, jobs = request
    return [
        work(part, *(held[item] if isinstance(item, _Placeholder) else item for item in job))
        for job in jobs
    ]


def _merge_each(merge: Work, left: list[Any], right: list[Any]) -> list[Any]:
    return list(map(merge, left, right))
