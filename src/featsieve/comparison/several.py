"""Several targets: a model for each, and the mean of their scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from featsieve.comparison import scorers
from featsieve.comparison.models import Model
from featsieve.comparison.scorers import Scorer
from featsieve.comparison.tasks import Classification, Defaults, Regression, Task
from featsieve.errors import Option, OptionError

MODELS = ("linear", "boost")  # few, as each is fitted for every target


class EachTarget:
    """One estimator for each column of a frame of targets."""

    def __init__(self, models: list[Model], _: Any) -> None:
        self.models = models

    def fit(self, X: Any, y: pd.DataFrame, sample_weight: Any = None) -> Self:
        self.estimators = [
            model.fitted(X, values, sample_weight)
            for model, values in zip(self.models, _columns(y), strict=True)
        ]
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.column_stack([estimator.predict(X) for estimator in self.estimators])


def _columns(y: pd.DataFrame) -> list[np.ndarray]:
    return [values.to_numpy() for _, values in y.items()]


@dataclass(eq=False)
class MultiTarget(Task):
    """`y` is a frame, and `parts` holds the task of each of its columns."""

    parts: list[Task]

    description = "several targets"

    @property
    def guess(self) -> Model:  # type: ignore[override]
        return Model(partial(EachTarget, [part.guess for part in self.parts]))

    @property
    def _mixed(self) -> bool:
        return len({type(part) for part in self.parts}) > 1

    @property
    def _leading(self) -> Task:
        """The target whose rare class must be in every fold, or else the first."""
        return max(self.parts, key=lambda part: part.defaults.insists)

    @property
    def defaults(self) -> Defaults:
        return replace(
            Regression.defaults if self._mixed else self._leading.defaults, models=MODELS
        )

    @property
    def strata(self) -> np.ndarray | None:
        return self._leading.strata if self._leading.defaults.insists else None

    def target(self, rows: np.ndarray) -> pd.DataFrame:
        return self.y.iloc[rows]

    def can_score(self, scoring: str, rows: np.ndarray) -> bool:
        return any(part.can_score(scoring, rows) for part in self.parts)

    def can_learn(self, rows: np.ndarray) -> bool:
        return all(part.can_learn(rows) for part in self.parts)

    def notes(self, scoring: str) -> Iterator[str]:
        labels = " For labels, R² is that of the predicted probabilities." * self._mixed
        yield f"Each score is the mean over the {len(self.parts)} targets.{labels}"

    def model(self, given: Any, raw: bool) -> Model:
        each = [part.model(given, raw) for part in self.parts]
        if _takes_several(given) and not self._mixed:
            return each[0]
        return replace(
            each[0],
            make=partial(EachTarget, each),
            weighted_by=each[0].weighted_by and "sample_weight",
        )

    def scorer(self, name: str) -> Scorer:
        if self._mixed and name != Regression.defaults.scoring:
            raise OptionError(
                f"Labels and numbers together are scored by r2, not by {name!r}. Leave ",
                Option("scoring"),
                " out, or compare the targets apart.",
            )
        each = [
            scorers.r2_of_classes
            if self._mixed and type(part) is Classification
            else part.scorer(name)
            for part in self.parts
        ]

        def mean_score(estimator: Any, X: Any, y: pd.DataFrame, **weights: Any) -> float:
            if not isinstance(estimator, EachTarget):
                return Task.scorer(self, name)(estimator, X, y, **weights)
            found = zip(each, estimator.estimators, _columns(y), strict=True)
            return float(np.nanmean([score(own, X, v, **weights) for score, own, v in found]))

        return mean_score


def _takes_several(estimator: Any) -> bool:
    """Whether a user's estimator learns all targets at once, as it would in a Pipeline."""
    if isinstance(estimator, Pipeline):
        return _takes_several(estimator[-1])
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).target_tags.multi_output
