"""`compare`: cross-validate selectors on one table or several."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

from featsieve import progress, threads
from featsieve.comparison.data import SplitTable, required_target_kind, split_table
from featsieve.comparison.models.estimators import default_models
from featsieve.comparison.models.scoring import default_scoring
from featsieve.comparison.models.target import TargetValues
from featsieve.comparison.results import text
from featsieve.comparison.results.comparison import Comparison
from featsieve.comparison.running.collect import run_experiments
from featsieve.comparison.running.experiment import Experiment, by_name, plan_experiment
from featsieve.comparison.splits import FoldOptions
from featsieve.errors import FeatsieveError, FeatsieveWarning, InputError, Option, OptionError
from featsieve.report.text import listing
from featsieve.selectors.options import (
    Categorical,
    ColumnList,
    ColumnSets,
    TargetKind,
    check_n_jobs,
)
from featsieve.table import Dataset
from featsieve.table.codebook import Coding

_DATASET_OPTIONS = ("sample_weight", "groups", "order", "names")

GivenTable = tuple[Any, Any, dict[str, Any]]  # X, y and the table's own options


def compare(
    X: Any,
    y: Any = None,
    *,
    methods: Any = None,
    n_features: int | float | Iterable[int] | None = None,
    classifiers: Any = None,
    cv: Any = 10,
    repeats: int = 1,
    scoring: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    order: Any = None,
    adjust: ColumnList | None = None,
    together: ColumnSets | None = None,
    categorical: Categorical = "auto",
    target: TargetKind = "auto",
    max_rows: int | None = 5_000,
    n_jobs: int | None = None,
    random_state: int = 0,
    verbose: bool = False,
    **options: Any,
) -> Comparison:
    """Cross-validate feature selectors against each other and against keeping all columns.

    Binning, filling, scaling and selection are all learned inside each training fold.

    Parameters
    ----------
    X, y : table and target
        As for a selector: `y` holds classes, numbers, censored times or several targets.
        For several tables, `X` maps each name to `(X, y)` or `(X, y, own)`, where the dict
        `own` holds that table's `groups`, `sample_weight`, `categorical` and so on.
    methods : list or dict, optional
        Names from `featsieve.catalog.METHODS`, or unfitted scikit-learn selectors. A dict gives
        them names of your own. The default is sieve, rmfs, su-p, fcbf, cfs and mrmr, or those
        of them that take this target.
    n_features : int, float or list of int, optional
        How many columns, or what share, each method keeps. With a list, each is scored at every
        size, and `Comparison.recommended_size` says how many are needed.
    classifiers : list or dict, optional
        The models that judge a selection: any of "1nn", "knn", "cart", "nb", "svm", "linear"
        and "boost", or scikit-learn estimators. The default depends on the target.
    cv : int, splitter or list of (train, test) positions
        A number gives that many shuffled folds, stratified by class.
    repeats : int
        How many times a number of folds is drawn.
    scoring : str or callable, optional
        A scikit-learn scorer. The default is "accuracy"; "roc_auc" if a class is rare; "r2" for
        a numeric target; and "concordance" for a censored one.
    sample_weight : array, optional
        Weights for the selectors, the models and the scores.
    groups : array or column name, optional
        Rows of one group are never on both sides of a fold. By default an ID that repeats makes
        groups, and so do copies of a row.
    order : array or column name, optional
        Time. Each fold learns from earlier rows and is scored on later ones. With `groups`
        whose target changes in time, those are later rows of the same groups.
    adjust : list of names or positions, optional
        Columns that the selectors allow for, and that every model is given.
    together, categorical, target
        As for a selector.
    max_rows : int or None
        Models learn from a stratified sample of at most this many rows a fold.
        Selectors always learn from all training rows.
    n_jobs : int, optional
        Threads to use; all cores by default. The result does not depend on it.
    random_state : int
        Seeds the folds and the sample.
    verbose : bool
        Show progress on standard error.
    **options
        Passed to every method that is given by name, such as `keep=["age"]`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> result = compare(X, y, methods=["fcbf", "cmim"], classifiers=["nb"], n_features=3)
    >>> result.summary()[["method", "size"]].values.tolist()
    [['all columns', 13.0], ['fcbf', 3.0], ['cmim', 3.0]]
    >>> compare(X, y, methods="mrmr", classifiers="svm", n_features=[1, 4, 12]).recommended_size()
    4
    """
    fold_options = FoldOptions(cv, repeats, max_rows, random_state)
    check_n_jobs(n_jobs)
    shared = {
        "n_features": list(n_features) if isinstance(n_features, Iterator) else n_features,
        "sample_weight": sample_weight,
        "groups": groups,
        "order": order,
        "adjust": adjust,
        "together": together,
        "categorical": categorical,
        "target": target,
    }
    shared = {key: value for key, value in shared.items() if value is not None} | options
    models = None if classifiers is None else by_name(classifiers, "classifiers")
    with threads.limit(n_jobs), progress.listening(_print_progress) if verbose else nullcontext():
        experiments = _plan(_given_tables(X, y), shared, fold_options, methods, models, scoring)
        result = run_experiments(experiments)
    failures = text.failures(result)
    if result.scores["score"].isna().all():
        raise InputError("Nothing could be scored. ", *failures[:1])
    for message in [*result.warnings, *failures]:
        warnings.warn(FeatsieveWarning(message), stacklevel=2)
    return result


def _plan(
    given: dict[str, GivenTable],
    shared_options: dict[str, Any],
    fold_options: FoldOptions,
    methods: Any,
    models: dict[str, Any] | None,
    scoring: Any,
) -> list[Experiment]:
    """Read and split each table, and decide what is run on it.

    A table's own options override the shared ones. Those that are left once it has been read go to
    the selectors.
    """
    required_kind = required_target_kind(list((models or {}).values()), scoring)
    tables = {}
    selector_options = {}
    for name, (X, y, own_options) in given.items():
        options = shared_options | own_options
        with _errors_naming(name, len(given) > 1):
            if y is None or isinstance(y, str):
                raise InputError("compare needs the values of the target: compare(X, y).")
            data = Dataset(X, y, **{key: options.pop(key, None) for key in _DATASET_OPTIONS})
            coding = Coding(
                options.pop("categorical"),
                target=options.pop("target"),
                adjust=options.get("adjust"),
            )
            tables[name] = split_table(data, coding, fold_options, required_kind)
        selector_options[name] = options

    leading = _leading_target(list(tables.values()))
    if scoring is None:
        scoring = default_scoring(leading)
    if models is None:
        models = by_name(default_models(leading), "classifiers")
    experiments = []
    for name, table in tables.items():
        options = selector_options[name]
        with _errors_naming(name, len(given) > 1):
            experiments.append(
                plan_experiment(name, table, fold_options, methods, models, scoring, options)
            )
    if any(experiment.entries != experiments[0].entries for experiment in experiments):
        raise OptionError("Every table needs the same list in ", Option("n_features"), ".")
    return experiments


def _leading_target(tables: list[SplitTable]) -> TargetValues:
    """Return the target whose default score and models serve all tables.

    It is the first with a rare class, or else the first. All must be of one kind.
    """
    kinds = list(dict.fromkeys(table.values.target.description for table in tables))
    if len(kinds) > 1:
        raise InputError(
            f"The tables have {listing(kinds)}, so their scores cannot be averaged. "
            "Compare them apart, or say with ", Option("target"), " how to read them all.",
        )  # fmt: skip
    return max((table.values for table in tables), key=lambda values: values.has_rare_class)


def _given_tables(X: Any, y: Any) -> dict[str, GivenTable]:
    """Return the tables by name, whether `compare` was given one or a mapping of several."""
    if not (isinstance(X, Mapping) and y is None):
        return {"the table": (X, y, {})}
    tables: dict[str, GivenTable] = {}
    for name, entry in X.items():
        match entry:
            case tuple((table, target)):
                tables[str(name)] = table, target, {}
            case tuple((table, target, dict(options))):
                tables[str(name)] = table, target, options
    if not tables or len(tables) < len(X):
        raise InputError('Give several tables as {name: (X, y)} or {name: (X, y, {"groups": g})}.')
    return tables


@contextmanager
def _errors_naming(table: str, is_one_of_several: bool) -> Iterator[None]:
    """Start the message of any error with the name of its table, if there are several."""
    try:
        yield
    except FeatsieveError as error:
        if not is_one_of_several:
            raise
        raise type(error)(f"{table}: ", error.message) from error


def _print_progress(stage: str, done: int, total: int | None) -> None:
    if total:
        end = "\n" if done == total else ""
        print(f"\r{stage} {done / total:.0%}", end=end, file=sys.stderr, flush=True)
