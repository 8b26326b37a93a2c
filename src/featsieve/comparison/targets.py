"""The task that goes with each of the library's kinds of target."""

import warnings
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_regressor

from featsieve.comparison.models import REGRESSORS
from featsieve.comparison.plan import named
from featsieve.comparison.several import MultiTarget
from featsieve.comparison.tasks import Classification, Regression, Task, TimeToEvent
from featsieve.errors import FeatsieveWarning, InputError
from featsieve.selectors.sieve import Sieve
from featsieve.table import Dataset
from featsieve.table.scheme import Coding
from featsieve.table.targets import Censored, Classes, Labels, Number, Several, Target

_OF_NUMBERS = ("r2", "error", "variance", "deviance")  # in the names of scorers


@singledispatch
def make_task(target: Target, labels: Labels) -> Task:
    """Return the task, with the target in a form that scikit-learn takes."""
    raise InputError(f"compare cannot take {target.description}.")


@make_task.register
def _classes(target: Classes, labels: Labels) -> Task:
    """Scorers such as "f1" go by the user's own labels, so those stay where they can."""
    names = np.asarray(target.labels.astype(object).infer_objects())
    if names.dtype.kind == "f" and np.all((names == names.round()) & (abs(names) < 2**53)):
        names = names.astype(np.int64)
    names = names if names.dtype.kind in "biu" else names.astype(str)
    y = names[np.where(labels.counted, target.classes(labels), 0)]
    return Classification(y, np.flatnonzero(labels.counted), labels.weights)


@make_task.register
def _number(target: Number, labels: Labels) -> Task:
    if np.isinf(labels.outcomes[target.position].numbers(target.origin)[labels.counted]).any():
        raise InputError("The target holds an infinity, which no regressor can predict.")
    return Regression(target.outcomes(labels)[:, 0], np.flatnonzero(labels.counted))


@make_task.register
def _censored(target: Censored, labels: Labels) -> Task:
    times, events = target.outcomes(labels).T
    y: Any = np.empty(len(times), [("event", bool), ("time", float)])
    y["event"], y["time"] = events == 1, times
    return TimeToEvent(y, np.flatnonzero(labels.counted))


@make_task.register
def _several(target: Several, labels: Labels) -> Task:
    parts = [make_task(part, labels) for part in target.parts]
    y = pd.DataFrame(dict(enumerate(part.y for part in parts)))
    return MultiTarget(y, np.flatnonzero(labels.counted), parts)


def wished_kind(classifiers: Any, scoring: Any) -> str | None:
    """Return the only kind of target that these models or this score can serve, if there is one."""
    if isinstance(scoring, str):
        return Number.kind if any(word in scoring for word in _OF_NUMBERS) else Classes.kind
    for model in () if classifiers is None else named(classifiers, "classifiers").values():
        if isinstance(model, str) and model not in REGRESSORS:
            return Classes.kind
        if hasattr(model, "__sklearn_tags__") and not isinstance(model, type):
            return Number.kind if is_regressor(model) else Classes.kind
    return None


def is_open(target: Target) -> bool:
    """Whether the target is whole numbers, which may be labels or a quantity."""
    return target.whole_numbers(np.zeros(0, int), np.zeros((0, 1))) is not None


def kind_by_columns(data: Dataset, coding: Coding) -> str:
    """Return how Sieve reads such a target, which is by whether its order matters."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FeatsieveWarning)  # the table's own are passed on
        sieve = Sieve(1, categorical=coding.categorical, adjust=coding.adjust)
        return sieve.fit(data).target_kind_
