"""The judges of a set of views, weighed by what the table supports."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

Views = tuple[int, ...]


@dataclass(frozen=True)
class Step:
    """Views that would join together."""

    views: Views
    faint: bool = False  # only for the models that can give a view little weight
    product: Views = ()  # two views, of these or kept ones, whose product matters
    searched: bool = False  # the best of all pairs, and so far luckier than the best view


@dataclass(frozen=True, eq=False)
class Pool:
    """The views that are in the running, and what each must gain before its gain counts."""

    places: np.ndarray
    charges: np.ndarray
    shortlist: int = 0  # how many of them a judge may try in its cheaper model


class Judge(Protocol):
    """Some models, fitted to some views."""

    exact: bool  # is its best hint sure to be right?

    @property
    def information(self) -> float:
        """How much better than no view it predicts rows that it has not seen, in bits a row."""

    def error(self, before: Self) -> float:
        """The standard error of its gain over an earlier self, where few rows can drive that."""

    def plus(self, step: Step) -> Self: ...

    def without(self, views: Views) -> Self: ...

    def rough_hints(self, pool: Pool) -> np.ndarray:
        """What each view of the pool might add, by the cheapest look."""

    def hints(self, pool: Pool, wanted: np.ndarray, thorough: bool) -> np.ndarray:
        """About what each view of the pool would add. Only those at `wanted` matter."""

    def last_resorts(self, pool: Pool, wanted: np.ndarray) -> list[Step]:
        """Steps to try when no single view adds enough."""

    def worths(self, sets: list[Views]) -> np.ndarray:
        """A cheap measure of its need for each set of its views; NaN if the last left it alone."""


@dataclass(frozen=True)
class Panel:
    """The judge with the most weight comes first."""

    judges: tuple[Judge, ...]
    weights: tuple[float, ...]
    views: Views = ()

    @cached_property
    def information(self) -> float:
        return float(np.dot(self.weights, [judge.information for judge in self.judges]))

    @property
    def exact(self) -> bool:
        return all(judge.exact for judge in self.judges)

    def error(self, before: "Panel") -> float:
        errors = [own.error(old) for own, old in zip(self.judges, before.judges, strict=True)]
        return float(np.dot(self.weights, errors))

    def reordered(self, first: Views) -> "Panel":
        """The same, with these views listed first."""
        return replace(self, views=tuple(dict.fromkeys(first + self.views)))

    def plus(self, step: Step) -> "Panel":
        judges = tuple(judge.plus(step) for judge in self.judges)
        return Panel(judges, self.weights, self.views + step.views)

    def without(self, views: Views) -> "Panel":
        left = tuple(view for view in self.views if view not in views)
        return Panel(tuple(judge.without(views) for judge in self.judges), self.weights, left)

    def rough_hints(self, pool: Pool) -> np.ndarray:
        return np.asarray(np.dot(self.weights, [judge.rough_hints(pool) for judge in self.judges]))

    def hints(self, pool: Pool, wanted: np.ndarray, thorough: bool) -> np.ndarray:
        hints = [judge.hints(pool, wanted, thorough) for judge in self.judges]
        return np.asarray(np.dot(self.weights, hints))
