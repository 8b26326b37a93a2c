"""What to run on a table: the methods, the models and the scorer, from what the user gave."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from inspect import signature
from typing import Any

from sklearn.pipeline import Pipeline

from featsieve.catalog import DEFAULT_METHOD, METHODS, make_selector
from featsieve.comparison.cases import Case
from featsieve.comparison.contenders import (
    TABLE_OPTIONS,
    Contender,
    can_select,
    make_contender,
    read_sizes,
)
from featsieve.comparison.folds import Fold, Splitting
from featsieve.comparison.models import Model
from featsieve.comparison.scorers import Scorer
from featsieve.comparison.tasks import Defaults
from featsieve.errors import InputError, Option, OptionError

BASELINE = "all columns"
DEFAULT_METHODS = (DEFAULT_METHOD, "rmfs", "su-p", "fcbf", "cfs", "mrmr")


@dataclass(frozen=True)
class Plan:
    """Everything that is run on each fold of one table."""

    case: Case
    folds: list[Fold]
    """Those of the case's folds that can be learned from and scored."""
    contenders: dict[str, Contender]
    models: dict[str, Model]
    scoring: str
    scorer: Scorer

    @property
    def entries(self) -> list[tuple[str, int | None]]:
        """Each method at each of its sizes, after all columns."""
        runs = [(name, size) for name, own in self.contenders.items() for size in own.sizes]
        return [(BASELINE, None), *runs]


def make_plan(
    case: Case,
    splitting: Splitting,
    defaults: Defaults,
    methods: Any,
    classifiers: Any,
    scoring: Any,
    options: dict[str, Any],
) -> Plan:
    """Turn the arguments of `compare` into objects, refusing mistakes before any work is done."""
    task = case.task
    scoring = defaults.scoring if scoring is None else scoring
    scorer = scoring if callable(scoring) else task.scorer(str(scoring))
    scoring = "score" if callable(scoring) else scoring
    if case.data.sample_weight is not None and not _takes_weights(scorer):
        raise OptionError("With weights, a scoring function must take sample_weight.")
    models = named(defaults.models if classifiers is None else classifiers, "classifiers")
    splits = [(a, b) for a, b in case.splits if task.can_learn(a) and task.can_score(scoring, b)]
    if not splits:
        raise InputError("No fold has enough variety in its target. Ask for fewer folds.")
    return Plan(
        case,
        # ROC AUC does not depend on the classes' shares, so a sample can hold all of a rare one.
        splitting.sampled(splits, task, evenly=scoring == "roc_auc"),
        _contenders(case, methods, options),
        {name: task.model(model, case.suits(model)) for name, model in models.items()},
        scoring,
        scorer,
    )


def _contenders(case: Case, methods: Any, options: dict[str, Any]) -> dict[str, Contender]:
    if methods is None or (isinstance(methods, str) and methods == "all"):
        known = DEFAULT_METHODS if methods is None else METHODS
        methods = [name for name in known if can_select(make_selector(name), case)]
    methods = named(methods, "methods")
    if BASELINE in methods:
        raise OptionError(f"{BASELINE!r} is always compared. Leave it out of the methods.")
    if sizes := read_sizes(options.get("n_features")):
        options = {key: value for key, value in options.items() if key != "n_features"}
    unheard = [key for key in options if key not in TABLE_OPTIONS]
    if unheard and not any(isinstance(method, str) for method in methods.values()):
        raise OptionError(Option(unheard[0]), " applies only to methods given by name.")
    contenders = {name: make_contender(own, case, options, sizes) for name, own in methods.items()}
    if sizes and not any(own.sizes == sizes for own in contenders.values()):
        raise OptionError(
            Option("n_features"), " lists sizes, but every method already has a size of its own."
        )
    return contenders


def _takes_weights(scorer: Scorer) -> bool:
    parameters = signature(scorer).parameters.values()
    return any(own.name == "sample_weight" or own.kind is own.VAR_KEYWORD for own in parameters)


def named(given: Any, option: str) -> dict[str, Any]:
    """Accept one entry, a list or a mapping, and give every entry a name of its own."""
    if isinstance(given, Mapping):
        entries = [(str(name), entry) for name, entry in given.items()]
    else:
        single = isinstance(given, str) or hasattr(given, "fit") or not isinstance(given, Iterable)
        entries = [(_label(entry), entry) for entry in ([given] if single else given)]
    if not entries:
        raise OptionError(Option(option), " is empty. Give at least one.")
    by_name: dict[str, Any] = {}
    for label, entry in entries:
        name, copy = label, 1
        while name in by_name:
            copy += 1
            name = f"{label} {copy}"
        by_name[name] = entry
    return by_name


def _label(entry: Any) -> str:
    if isinstance(entry, Pipeline):
        entry = entry[-1]
    return entry if isinstance(entry, str) else type(entry).__name__
