"""`compare`: cross-validate selectors on one table or several."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

from featsieve import progress, threads
from featsieve.comparison import wording
from featsieve.comparison.cases import Case
from featsieve.comparison.examining import examine
from featsieve.comparison.folds import Splitting
from featsieve.comparison.plan import Plan, make_plan
from featsieve.comparison.records import collect
from featsieve.comparison.results import Comparison
from featsieve.comparison.running import Runner
from featsieve.comparison.targets import wished_kind
from featsieve.comparison.tasks import Defaults
from featsieve.errors import FeatsieveError, FeatsieveWarning, InputError, Option, OptionError
from featsieve.report.text import listing
from featsieve.selectors.options import Categorical, ColumnList, ColumnSets, TargetKind

_READING = ("sample_weight", "groups", "order", "categorical", "target", "names")


def compare(
    X: Any,
    y: Any = None,
    *,
    methods: Any = None,
    n_features: int | Iterable[int] | None = None,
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
    n_features : int or list of int, optional
        How many columns each method keeps. With a list, each is scored at every size, and
        `Comparison.recommended_size` says how many are needed.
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
        Rows of one group are never on both sides of a fold. By default an ID that repeats with a
        constant target makes groups, and so do copies of a row.
    order : array or column name, optional
        Time. Each fold learns from earlier rows and is scored on later ones.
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
    splitting = Splitting(cv, repeats, max_rows, random_state)
    if n_jobs is not None and (not isinstance(n_jobs, int) or n_jobs == 0):
        raise OptionError(Option("n_jobs"), f" must be a number of threads, not {n_jobs!r}.")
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
    with threads.limit(n_jobs), progress.listening(_print_progress) if verbose else nullcontext():
        plans = _plans(_tables(X, y), shared, splitting, (methods, classifiers, scoring))
        result = collect(plans, Runner(plans).run())
    failures = wording.failures(result)
    if result.scores["score"].isna().all():
        raise InputError("Nothing could be scored. ", *failures[:1])
    for message in [*result.warnings, *failures]:
        warnings.warn(FeatsieveWarning(message), stacklevel=2)
    return result


def _plans(
    tables: dict[str, tuple[Any, Any, dict[str, Any]]],
    shared: dict[str, Any],
    splitting: Splitting,
    judging: tuple[Any, Any, Any],
) -> list[Plan]:
    cases, wish = [], wished_kind(*judging[1:])
    for name, (X, y, own) in tables.items():
        options = shared | own
        reading = {key: options.pop(key) for key in _READING if key in options}
        with _naming(name, len(tables) > 1):
            cases.append(
                (examine(name, X, y, splitting, options.get("adjust"), wish, **reading), options)
            )
    defaults, plans = _common_defaults([case for case, _ in cases]), []
    for case, options in cases:
        with _naming(case.name, len(tables) > 1):
            plans.append(make_plan(case, splitting, defaults, *judging, options))
    if any(plan.entries != plans[0].entries for plan in plans):
        raise OptionError("Every table needs the same list in ", Option("n_features"), ".")
    return plans


def _common_defaults(cases: list[Case]) -> Defaults:
    """Scores can be averaged over tables only if they are of one kind."""
    if len(kinds := dict.fromkeys(case.task.description for case in cases)) > 1:
        raise InputError(
            f"The tables have {listing(list(kinds))}, so their scores cannot be averaged. "
            "Compare them apart, or say with ", Option("target"), " how to read them all.",
        )  # fmt: skip
    return max((case.task.defaults for case in cases), key=lambda own: own.insists)


def _tables(X: Any, y: Any) -> dict[str, tuple[Any, Any, dict[str, Any]]]:
    if not (isinstance(X, Mapping) and y is None):
        return {"the table": (X, y, {})}
    tables: dict[str, tuple[Any, Any, dict[str, Any]]] = {}
    for name, entry in X.items():
        match entry:
            case tuple((table, values)):
                tables[str(name)] = table, values, {}
            case tuple((table, values, dict(own))):
                tables[str(name)] = table, values, own
    if not tables or len(tables) < len(X):
        raise InputError('Give several tables as {name: (X, y)} or {name: (X, y, {"groups": g})}.')
    return tables


@contextmanager
def _naming(table: str, needed: bool) -> Iterator[None]:
    try:
        yield
    except FeatsieveError as error:
        if not needed:
            raise
        raise type(error)(f"{table}: ", error.message) from error


def _print_progress(stage: str, done: int, total: int | None) -> None:
    if total:
        end = "\n" * (done == total)
        print(f"\r{stage} {done / total:.0%}", end=end, file=sys.stderr, flush=True)
