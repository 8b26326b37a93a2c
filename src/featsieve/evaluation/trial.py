"""One fold: every method selects, and every model is scored on each selection."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor

from featsieve.errors import FeatsieveError, InputError, OptionError
from featsieve.evaluation.folds import Fold
from featsieve.evaluation.plan import BASELINE, Method, Plan
from featsieve.evaluation.problem import take
from featsieve.selectors import Selector
from featsieve.statistics.source import coded_table
from featsieve.table import Dataset
from featsieve.table.scheme import Coding
from featsieve.table.screening import IDENTIFIER


@dataclass
class Outcome:
    """What one method did on one fold. A score or a selection that failed has an error instead."""

    kept: np.ndarray | None = None
    seconds: float = np.nan
    error: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)


class Trial:
    """The work on one fold, arranged so that nothing is done twice."""

    def __init__(
        self, plan: Plan, fold: Fold, step: Callable[[str], AbstractContextManager]
    ) -> None:
        self.plan, self.problem, self.fold, self.step = plan, plan.problem, fold, step
        self.training = Dataset(take(self.problem.X, fold.train), self.problem.y[fold.train])

    def run(self) -> dict[str, Outcome]:
        outcomes = {name: self._select(name) for name in [BASELINE, *self.plan.methods]}
        judged: dict[bytes, Outcome] = {}
        for outcome in outcomes.values():
            if outcome.kept is None:
                continue
            twin = judged.setdefault(outcome.kept.tobytes(), outcome)
            if twin is outcome:
                self._judge(outcome, outcome.kept)
            outcome.scores, outcome.errors = twin.scores, twin.errors
        return outcomes

    def guess(self) -> float:
        """Return the score of always answering with the commonest class, or the mean."""
        guesser = DummyClassifier() if self.problem.kind == "classes" else DummyRegressor()
        with suppress(Exception):  # a user's scorer may need more than a guess can give
            return self._score(guesser, np.zeros((len(self.fold.fit) + len(self.fold.test), 1)))
        return np.nan

    @cached_property
    def _usable(self) -> np.ndarray:
        """All columns but identifiers: a row number in a sorted file would give the answer away.

        This codes the fold for all of our methods, so that none is charged the time for it.
        """
        coding = Coding(self.problem.categorical, 0, self.problem.kind)
        return np.flatnonzero(coded_table(self.training, coding).scheme.screened != IDENTIFIER)

    def _select(self, name: str) -> Outcome:
        method = self.plan.methods.get(name)
        with self.step(name):
            try:
                return Outcome(self._usable) if method is None else self._fit(method)
            except Exception as error:
                if isinstance(error, OptionError) and method and method.by_name:
                    raise
                return Outcome(error=_describe(error))

    def _fit(self, method: Method) -> Outcome:
        selector = clone(method.selector)
        origin = np.arange(self.problem.X.shape[1])
        if isinstance(selector, Selector):
            arguments: tuple[Any, ...] = (self.training,)
        elif method.encoded:
            block = self.problem.block(self._usable, self.fold.train, self.fold.train[:0])
            matrix, sources = block.scaled()
            arguments, origin = (matrix, self.training.y), self._usable[sources]
        else:
            arguments = (self.training.X, self.training.y)
        start = perf_counter()
        selector.fit(*arguments)
        seconds = perf_counter() - start
        kept = np.unique(origin[selector.get_support()])
        if not len(kept):
            raise InputError("It kept no column.")
        return Outcome(kept, seconds)

    def _judge(self, outcome: Outcome, kept: np.ndarray) -> None:
        fit, test = self.fold.fit, self.fold.test
        block = cache(lambda: self.problem.block(kept, fit, test))
        inputs = {
            "raw": cache(lambda: take(self.problem.X, np.concatenate([fit, test]), kept)),
            "scaled": cache(lambda: block().scaled()[0]),
            "binned": cache(lambda: block().binned()),
        }
        for name, model in self.plan.models.items():
            with self.step(name):
                try:
                    X = inputs[model.reads]()
                    if not X.shape[1]:  # nothing in these columns occurs twice
                        X = np.zeros((X.shape[0], 1))
                    outcome.scores[name] = self._score(model.make(len(fit), X.shape[1]), X)
                except Exception as error:
                    outcome.errors[name] = _describe(error)

    def _score(self, estimator: Any, X: Any) -> float:
        y, n_fit = self.problem.y, len(self.fold.fit)
        estimator.fit(take(X, np.arange(n_fit)), y[self.fold.fit])
        held_out = take(X, np.arange(n_fit, X.shape[0]))
        score = float(self.plan.scorer(estimator, held_out, y[self.fold.test]))
        if not np.isfinite(score):
            raise InputError(f"{self.plan.scoring} is not defined on these held-out rows.")
        return score


def _describe(error: Exception) -> str:
    message = " ".join(str(error).split())
    return message if isinstance(error, FeatsieveError) else f"{type(error).__name__}: {message}"
