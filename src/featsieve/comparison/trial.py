"""One fold: every method selects, and every model is scored on each selection."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from time import perf_counter
from typing import Any

import numpy as np

from featsieve.comparison.cases import take
from featsieve.comparison.contenders import Contender
from featsieve.comparison.folds import Fold
from featsieve.comparison.models import Model
from featsieve.comparison.plan import Plan
from featsieve.comparison.tasks import weight_parameter
from featsieve.errors import FeatsieveError, InputError, OptionError
from featsieve.preparation import coded_table
from featsieve.report.text import Scale
from featsieve.selectors.base import Selector
from featsieve.table.scheme import Coding
from featsieve.table.screening import IDENTIFIER

NO_COLUMNS = np.zeros(0, int)


@dataclass(frozen=True)
class Choice:
    """The columns that a method kept on one fold, or why it failed."""

    kept: np.ndarray | None = None
    seconds: float = np.nan
    error: str = ""


@dataclass(frozen=True)
class Marks:
    """Each model's score on one set of columns, or why it failed."""

    scores: dict[str, float] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)


Outcomes = dict[tuple[str, int | None], tuple[Choice, Marks]]


class Trial:
    """The work on one fold, arranged so that nothing is done twice."""

    def __init__(
        self, plan: Plan, fold: Fold, step: Callable[[str], AbstractContextManager]
    ) -> None:
        self.plan, self.case, self.fold, self.step = plan, plan.case, fold, step
        self.training = self.case.part(fold.train)
        self._marks: dict[bytes, Marks] = {}

    def run(self) -> Outcomes:
        choices: dict[tuple[str, int | None], Choice] = {}
        for name, size in [self.plan.entries[0], *self.plan.entries[:0:-1]]:  # the largest first
            contender = self.plan.contenders.get(name)
            with self.step(name):
                if contender and contender.nested and size != contender.sizes[-1]:
                    choices[name, size] = _first(choices[name, contender.sizes[-1]], size)
                else:
                    choices[name, size] = self._choose(contender, size)
        return {entry: self._outcome(choices[entry]) for entry in self.plan.entries}

    def without_columns(self) -> Marks:
        """Return the scores of a guess, or of models that see the adjusted columns alone."""
        return self._judged(NO_COLUMNS)

    @cached_property
    def _usable(self) -> np.ndarray:
        """All columns but identifiers: a row number in a sorted file would give the answer away.

        This codes the fold for all of our methods, so that none is charged the time for it.
        """
        coding = Coding(**self.case.reading, adjust=self.case.adjusted.tolist() or None)
        screened = coded_table(self.training, coding).scheme.screened
        return self.case.candidates[screened[self.case.candidates] != IDENTIFIER]

    def _choose(self, contender: Contender | None, size: int | None) -> Choice:
        try:
            return Choice(self._usable) if contender is None else self._fit(contender, size)
        except Exception as error:
            if isinstance(error, OptionError) and contender and contender.by_name:
                raise
            return Choice(error=_describe(error))

    def _fit(self, contender: Contender, size: int | None) -> Choice:
        """The columns of our own selectors come in the order picked."""
        selector, data, origin = contender.at(size), self.training, self.case.candidates
        if isinstance(selector, Selector):
            start = perf_counter()
            return Choice(selector.fit(data).selected_, perf_counter() - start)
        if contender.encoded:
            X, sources = self.case.block(self._usable, self.fold.train, NO_COLUMNS).scaled()
            origin = self._usable[sources]
        else:
            X = take(data.X, slice(None), origin)
        model = Model(lambda _: selector, weighted_by=weight_parameter(selector), ours=False)
        start = perf_counter()
        model.fitted(X, self.case.task.target(self.fold.train), data.sample_weight)
        return Choice(np.unique(origin[selector.get_support()]), perf_counter() - start)

    def _outcome(self, choice: Choice) -> tuple[Choice, Marks]:
        if choice.kept is None:
            return choice, Marks()
        kept = np.sort(choice.kept)
        return replace(choice, kept=kept), self._judged(kept)

    def _judged(self, kept: np.ndarray) -> Marks:
        columns = np.union1d(kept, self.case.adjusted)
        if (key := columns.tobytes()) not in self._marks:
            self._marks[key] = self._judge(columns) if len(columns) else self._guess()
        return self._marks[key]

    def _guess(self) -> Marks:
        score, blank = np.nan, np.zeros((len(self.fold.fit) + len(self.fold.test), 1))
        with suppress(Exception):  # a user's scorer may need more than a guess can give
            score = self._score(self.case.task.guess, blank)
        return Marks(dict.fromkeys(self.plan.models, score))

    def _judge(self, columns: np.ndarray) -> Marks:
        fit, test, marks = self.fold.fit, self.fold.test, Marks()
        block = cache(lambda: self.case.block(columns, fit, test))
        inputs = {
            "raw": cache(lambda: take(self.case.X, np.concatenate([fit, test]), columns)),
            "scaled": cache(lambda: block().scaled()[0]),
            "binned": cache(lambda: block().binned()),
        }
        for name, model in self.plan.models.items():
            with self.step(name):
                try:
                    X = inputs[model.reads]()
                    if not X.shape[1]:  # nothing in these columns occurs twice
                        X = np.zeros((X.shape[0], 1))
                    marks.scores[name] = self._score(model, X)
                except Exception as error:
                    marks.errors[name] = _describe(error)
        return marks

    def _score(self, model: Model, X: Any) -> float:
        case, fit, test = self.case, self.fold.fit, self.fold.test
        seen, held_out = np.split(np.arange(X.shape[0]), [len(fit)])
        estimator = model.fitted(take(X, seen), case.task.target(fit), case.weights(fit))
        weights = {} if (own := case.weights(test)) is None else {"sample_weight": own}
        score = self.plan.scorer(estimator, take(X, held_out), case.task.target(test), **weights)
        if not np.isfinite(score):
            name = Scale(self.plan.scoring).name
            raise InputError(f"The {name} is not defined on these held-out rows.")
        return float(score)


def _first(choice: Choice, size: int | None) -> Choice:
    return choice if choice.kept is None else replace(choice, kept=choice.kept[:size])


def _describe(error: Exception) -> str:
    if isinstance(error, FeatsieveError):
        return error.message
    return f"{type(error).__name__}: {' '.join(str(error).split())}"
