"""What to run on one table: the folds, methods, models and metric, from what the user gave."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, get_tags

from featsieve import diagnostics
from featsieve.catalog import DEFAULT_METHOD, METHODS, make_selector
from featsieve.comparison.data import SplitTable, take
from featsieve.comparison.models.estimators import ModelSpec, resolve_model
from featsieve.comparison.models.scoring import Metric, resolve_metric
from featsieve.comparison.results.scores import BASELINE
from featsieve.comparison.running.methods import (
    TABLE_OPTIONS,
    SelectionMethod,
    read_sizes,
    resolve_method,
    takes_target,
)
from featsieve.comparison.splits import Fold, FoldOptions
from featsieve.errors import InputError, Message, Option, OptionError
from featsieve.picks import ranking
from featsieve.selectors.base import Selector

DEFAULT_METHODS = (DEFAULT_METHOD, "rmfs", "su-p", "fcbf", "cfs", "mrmr")
CHECKED_COLUMNS = 10  # the most relevant ones stand for a selection in the checks for drift

Entry = tuple[str, int | None]  # the name of a method, and one of its sizes


@dataclass(frozen=True)
class Experiment:
    """Everything that is run on each fold of one table."""

    name: str  # of the table
    table: SplitTable
    folds: list[Fold]
    methods: dict[str, SelectionMethod]  # by name: a selector, and the sizes at which it is run
    needs_encoding: set[str]  # the user's selectors that cannot take the columns as they are
    models: dict[str, ModelSpec]
    metric: Metric
    leaks: list[int]  # the columns that are probable leaks
    warnings: list[Message]  # what could make every score wrong

    @property
    def entries(self) -> list[Entry]:
        """What is compared: the baseline of all columns, then each method at each of its sizes."""
        sized = [(name, size) for name, method in self.methods.items() for size in method.sizes]
        return [(BASELINE, None), *sized]


def plan_experiment(
    name: str,
    table: SplitTable,
    fold_options: FoldOptions,
    methods: Any,
    models: dict[str, Any],
    scoring: Any,
    options: dict[str, Any],
) -> Experiment:
    """Turn the arguments of `compare` into objects, refusing mistakes before any work is done.

    `options` are for the methods that are given by name. The table is also checked here for leaks
    and drift. In `table`, `values` is the target, and `coded` is X in bins.
    """
    metric = resolve_metric(scoring, table.values)
    resolved = _resolve_methods(methods, table, options)
    stats = table.coded.statistics()
    leading = ranking(stats.relevance, np.flatnonzero(stats.codebook.usable), CHECKED_COLUMNS)
    diagnosis = diagnostics.check(stats, leading)
    return Experiment(
        name=name,
        table=table,
        folds=scorable_folds(table, fold_options, metric),
        methods=resolved,
        needs_encoding={
            label
            for label, method in resolved.items()
            if not isinstance(method.selector, Selector)
            and not takes_raw_columns(method.selector, table)
        },
        models={
            label: resolve_model(model, table.values, takes_raw_columns(model, table))
            for label, model in models.items()
        },
        metric=metric,
        leaks=list(diagnosis.leaks),
        warnings=[
            *diagnosis.leak_warnings,
            *table.coded.warnings,
            *diagnosis.warnings,
            *table.warnings,
        ],
    )


def scorable_folds(table: SplitTable, fold_options: FoldOptions, metric: Metric) -> list[Fold]:
    """Return the table's folds, less those whose target varies too little to learn or to score.

    In a long table, each fold also has the sample of its rows that the models get.
    """
    splits = [
        (train, test)
        for train, test in table.splits
        if table.values.varies(train) and metric.is_defined(table.values, test)
    ]
    if not splits:
        raise InputError("No fold has enough variety in its target. Ask for fewer folds.")
    # ROC AUC does not depend on the classes' shares, so a sample can hold all of a rare one.
    return fold_options.limit_rows(splits, table.values, balanced=metric.name == "roc_auc")


def takes_raw_columns(estimator: Any, table: SplitTable) -> bool:
    """Whether a user's estimator can take the columns as they are, or needs them encoded."""
    if isinstance(estimator, str):
        return False
    if isinstance(estimator, Pipeline):
        return True
    if not np.array_equal(table.reading["categorical"], "auto"):  # some numbers may be labels
        return False
    takes_gaps = hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.allow_nan
    X = take(table.data.X, slice(None), np.union1d(table.candidates, table.adjusted))
    try:
        check_array(
            X,
            accept_sparse=True,
            dtype=float,
            ensure_all_finite="allow-nan" if takes_gaps else True,
        )
    except (ValueError, TypeError):
        return False
    return True


def by_name(given: Any, option: str) -> dict[str, Any]:
    """Accept one item, a list or a mapping, and give every item a name of its own."""
    if isinstance(given, Mapping):
        items = [(str(name), item) for name, item in given.items()]
    elif isinstance(given, str) or hasattr(given, "fit") or not isinstance(given, Iterable):
        items = [(label_of(given), given)]
    else:
        items = [(label_of(item), item) for item in given]
    if not items:
        raise OptionError(Option(option), " is empty. Give at least one.")
    named: dict[str, Any] = {}
    for label, item in items:
        name = label
        number = 1
        while name in named:
            number += 1
            name = f"{label} {number}"
        named[name] = item
    return named


def label_of(item: Any) -> str:
    """Return a name as it is, or the class of an estimator or of a Pipeline's last step."""
    if isinstance(item, Pipeline):
        item = item[-1]
    return item if isinstance(item, str) else type(item).__name__


def _resolve_methods(
    methods: Any, table: SplitTable, options: dict[str, Any]
) -> dict[str, SelectionMethod]:
    """Return the methods by name. None is the default ones that take this target, "all" every one.

    A list in `options["n_features"]` gives the sizes at which to run them.
    """
    if methods is None or (isinstance(methods, str) and methods == "all"):
        names = DEFAULT_METHODS if methods is None else METHODS
        methods = [name for name in names if takes_target(make_selector(name), table)]
    methods = by_name(methods, "methods")
    if BASELINE in methods:
        raise OptionError(f"{BASELINE!r} is always compared. Leave it out of the methods.")
    sizes = read_sizes(options.get("n_features"))
    if sizes:
        options = {key: value for key, value in options.items() if key != "n_features"}
    selector_options = [key for key in options if key not in TABLE_OPTIONS]
    if selector_options and not any(isinstance(method, str) for method in methods.values()):
        raise OptionError(Option(selector_options[0]), " applies only to methods given by name.")
    resolved = {
        name: resolve_method(method, table, options, sizes) for name, method in methods.items()
    }
    if sizes and not any(method.sizes == sizes for method in resolved.values()):
        raise OptionError(
            Option("n_features"), " lists sizes, but every method already has a size of its own."
        )
    return resolved
