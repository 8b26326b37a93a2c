"""One object for each kind of target. It knows its strata, its models, its scores and its guess."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from featsieve.comparison import scorers
from featsieve.comparison.models import CLASSIFIERS, REGRESSORS, SURVIVAL_MODELS, Model
from featsieve.comparison.scorers import Scorer
from featsieve.comparison.survival import RelativeRate, concordance
from featsieve.errors import Message, Option, OptionError, suggestion
from featsieve.report.text import counted

LOPSIDED = 0.8  # the share of the commonest class from which accuracy says little
RARE = 0.4  # of an even share: a fifth of the rows, if there are two classes
FEW_ROWS = 5


@dataclass(frozen=True)
class Defaults:
    scoring: str
    models: tuple[str, ...]
    insists: bool = False
    """Whether other tables in the comparison must be judged this way too."""


@dataclass(eq=False)
class Task:
    """A target as the models take it. `y` has a place for every row, and `rows` have a value."""

    y: Any
    rows: np.ndarray

    read_as: ClassVar[str | None] = None
    """The `target` that selectors are told, where a fold's fewer values could mislead them."""
    description: ClassVar[str]
    models: ClassVar[dict[str, Model]]
    guess: ClassVar[Model]
    """A model that is given no columns."""

    @property
    def defaults(self) -> Defaults:
        raise NotImplementedError

    @property
    def strata(self) -> np.ndarray | None:
        """For each row, a number that every fold should hold at its share."""
        return None

    def target(self, rows: np.ndarray) -> Any:
        return self.y[rows]

    def can_score(self, scoring: str, rows: np.ndarray) -> bool:
        """Whether the score is defined on these held-out rows."""
        return True

    def can_learn(self, rows: np.ndarray) -> bool:
        """Whether these training rows vary, which the first rows in time may not."""
        return bool((self.y[rows] != self.y[rows[0]]).any())

    def notes(self, scoring: str) -> Iterator[str]:
        yield from ()

    def scorer(self, name: str) -> Scorer:
        if name not in get_scorer_names():
            raise OptionError(
                f"There is no scorer {name!r}.{suggestion(name, get_scorer_names())} "
                "Give one of scikit-learn's names, such as accuracy, roc_auc or r2."
            )
        return get_scorer(name)

    def model(self, given: Any, raw: bool) -> Model:
        """Return a model by its name, or the user's, which reads the `raw` columns if it can."""
        if isinstance(given, str) and given in self.models:
            return self.models[given]
        if isinstance(given, str | type) or not hasattr(given, "fit"):
            raise OptionError(
                f"There is no model named {given!r} for {self.description}."
                f"{suggestion(given, self.models)} "
                f"Give a scikit-learn estimator or one of {', '.join(self.models)}."
            )
        reads: Any = "raw" if raw else "scaled"
        return Model(lambda _: clone(given), reads, weight_parameter(given), ours=False)


def weight_parameter(estimator: Any) -> str | None:
    """Return the name by which the estimator's `fit` takes weights; a Pipeline's last step's."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (inner := weight_parameter(last)) and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


@dataclass(eq=False)
class Classification(Task):
    weights: np.ndarray | None = None

    description = "classes"
    models, guess = CLASSIFIERS, Model(lambda _: DummyClassifier())

    @cached_property
    def strata(self) -> np.ndarray:
        return np.unique(self.y, return_inverse=True)[1]

    @cached_property
    def _sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows of each class, and its share of the weight."""
        classes = np.unique(self.strata[self.rows], return_inverse=True)[1]
        mass = np.bincount(classes, None if self.weights is None else self.weights[self.rows])
        return np.bincount(classes), mass / mass.sum()

    @property
    def has_rare_class(self) -> bool:
        """A few stray rows are no rare class: no score could judge them."""
        counts, shares = self._sizes
        judged = shares[counts >= FEW_ROWS]
        return len(judged) > 1 and (judged.min() * len(judged) <= RARE or judged.max() >= LOPSIDED)

    @property
    def defaults(self) -> Defaults:
        if self.has_rare_class:  # neighbours, a full tree and an SVM's margin rank rows poorly
            return Defaults("roc_auc", ("nb", "linear", "boost"), insists=True)
        return Defaults("accuracy", ("1nn", "knn", "cart", "nb", "svm", "boost"))

    def can_score(self, scoring: str, rows: np.ndarray) -> bool:
        return scoring != "roc_auc" or bool(np.ptp(self.strata[rows]))

    def scorer(self, name: str) -> Scorer:
        return scorers.roc_auc if name == "roc_auc" else super().scorer(name)

    def notes(self, scoring: str) -> Iterator[str]:
        counts, shares = self._sizes
        if scoring == "accuracy" and shares.max() >= LOPSIDED:
            yield Message(
                f"One class holds {shares.max():.0%} of the rows, so accuracy says little. Try ",
                Option("scoring", "roc_auc"),
                ".",
            )
        if small := int(np.count_nonzero(counts < FEW_ROWS)):
            yield (
                f"{small:,} of the {len(counts):,} classes {'has' if small == 1 else 'have'} "
                f"under {counted(FEW_ROWS, 'row')}, which is too few to judge by."
            )


class Regression(Task):
    read_as, description = "numeric", "a numeric target"
    models, guess = REGRESSORS, Model(lambda _: DummyRegressor())
    defaults = Defaults("r2", ("knn", "cart", "linear", "svm", "boost"))


class TimeToEvent(Task):
    read_as, description = "survival", "a censored target"
    models, guess = SURVIVAL_MODELS, Model(lambda _: RelativeRate(DummyRegressor()))
    defaults = Defaults("concordance", ("linear", "boost"))

    @property
    def strata(self) -> np.ndarray:
        return self.y["event"].astype(int)

    def can_score(self, scoring: str, rows: np.ndarray) -> bool:
        return not np.isnan(concordance(self.y[rows], np.zeros(len(rows))))

    def can_learn(self, rows: np.ndarray) -> bool:
        return self.can_score(self.defaults.scoring, rows)

    def scorer(self, name: str) -> Scorer:
        if name != self.defaults.scoring:
            raise OptionError(
                f"A censored target is scored by concordance, not by {name!r}. Leave ",
                Option("scoring"),
                " out.",
            )
        return scorers.concordance
