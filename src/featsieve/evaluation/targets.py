"""The task that goes with each of the library's kinds of target."""

from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd

from featsieve.errors import InputError
from featsieve.evaluation.several import MultiTarget
from featsieve.evaluation.tasks import Classification, Regression, Task, TimeToEvent
from featsieve.table.target import Censored, Classes, Labels, Number, Several, Target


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
