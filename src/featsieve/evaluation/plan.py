"""What to run on a table: the methods, the models and the scorer, from what the user gave."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.pipeline import Pipeline

from featsieve.catalog import METHODS, make_selector
from featsieve.errors import OptionError, suggestion
from featsieve.evaluation.models import DEFAULT_MODELS, DEFAULT_SCORING, MODELS, Model
from featsieve.evaluation.problem import Problem
from featsieve.selectors import Selector

BASELINE = "all columns"


@dataclass(frozen=True)
class Method:
    """An unfitted selector."""

    selector: Any
    encoded: bool = False  # it needs the columns as numbers, without gaps
    by_name: bool = False  # so its options are those of `compare`


@dataclass(frozen=True)
class Plan:
    """Everything that is run on each fold of one table."""

    problem: Problem
    methods: dict[str, Method]
    models: dict[str, Model]
    scoring: str
    scorer: Callable[..., float]


def make_plan(
    problem: Problem, methods: Any, classifiers: Any, scoring: Any, options: dict[str, Any]
) -> Plan:
    """Turn the arguments of `compare` into objects, refusing mistakes before any work is done."""
    if classifiers is None:
        classifiers = DEFAULT_MODELS[problem.kind]
    methods, classifiers = _named(methods, "methods"), _named(classifiers, "classifiers")
    if BASELINE in methods:
        raise OptionError(f"{BASELINE!r} is always compared. Leave it out of the methods.")
    if options and not any(isinstance(method, str) for method in methods.values()):
        raise OptionError(f"{next(iter(options))} applies only to methods given by name.")
    return Plan(
        problem,
        {name: _method(method, problem, options) for name, method in methods.items()},
        {name: _model(model, problem) for name, model in classifiers.items()},
        *_scorer(DEFAULT_SCORING[problem.kind] if scoring is None else scoring),
    )


def _named(given: Any, option: str) -> dict[str, Any]:
    """Accept one entry, a list or a mapping, and give every entry a name of its own."""
    if isinstance(given, Mapping):
        entries = [(str(name), entry) for name, entry in given.items()]
    else:
        single = isinstance(given, str) or not isinstance(given, Iterable)
        entries = [(_label(entry), entry) for entry in ([given] if single else given)]
    if not entries:
        raise OptionError(f"{option} is empty. Give at least one.")
    named: dict[str, Any] = {}
    for label, entry in entries:
        name, copy = label, 1
        while name in named:
            copy += 1
            name = f"{label} {copy}"
        named[name] = entry
    return named


def _label(entry: Any) -> str:
    if isinstance(entry, Pipeline):
        entry = entry[-1]
    return entry if isinstance(entry, str) else type(entry).__name__


def _method(method: Any, problem: Problem, options: dict[str, Any]) -> Method:
    # A fold has fewer distinct values than the table, and must not read its target differently.
    shared = {"categorical": problem.categorical, "target": problem.kind}
    if isinstance(method, str):
        return Method(make_selector(method, **shared, **options), by_name=True)
    if isinstance(method, type) or not hasattr(method, "get_support"):
        raise OptionError(
            f"{method!r} is not a selector. Give an instance with fit and get_support, "
            f"or one of {', '.join(METHODS)}."
        )
    if not isinstance(method, Selector):
        return Method(method, encoded=not problem.suits(method))
    selector = clone(method)
    given = selector.get_params()
    unset = {key: value for key, value in shared.items() if str(given[key]) == "auto"}
    return Method(selector.set_params(**unset))


def _model(model: Any, problem: Problem) -> Model:
    known = MODELS[problem.kind]
    if isinstance(model, str) and model in known:
        return known[model]
    if isinstance(model, str | type) or not hasattr(model, "fit"):
        task = "classifier" if problem.kind == "classes" else "regressor, for a numeric target,"
        raise OptionError(
            f"There is no {task} named {model!r}.{suggestion(model, known)} "
            f"Give a scikit-learn estimator or one of {', '.join(known)}."
        )
    return Model(lambda *_: clone(model), reads="raw" if problem.suits(model) else "scaled")


def _scorer(scoring: Any) -> tuple[str, Callable[..., float]]:
    if callable(scoring):
        return "score", scoring
    if not isinstance(scoring, str) or scoring not in get_scorer_names():
        raise OptionError(
            f"There is no scorer {scoring!r}.{suggestion(scoring, get_scorer_names())} "
            "Give one of scikit-learn's names, such as accuracy, balanced_accuracy or r2."
        )
    return scoring, get_scorer(scoring)
