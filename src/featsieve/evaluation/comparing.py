"""`compare`: cross-validate selectors on one table or several."""

import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

from featsieve import progress, threads
from featsieve.catalog import DEFAULT_METHOD
from featsieve.errors import FeatsieveError, FeatsieveWarning, InputError, OptionError
from featsieve.evaluation import wording
from featsieve.evaluation.folds import Splitting
from featsieve.evaluation.plan import make_plan
from featsieve.evaluation.problem import make_problem
from featsieve.evaluation.records import collect
from featsieve.evaluation.results import Comparison
from featsieve.evaluation.running import Runner

DEFAULT_METHODS = (DEFAULT_METHOD, "rmfs", "su-p", "fcbf", "cfs", "mrmr")


def compare(
    X: Any,
    y: Any = None,
    *,
    methods: Any = DEFAULT_METHODS,
    classifiers: Any = None,
    cv: Any = 10,
    repeats: int = 1,
    groups: Any = None,
    scoring: Any = None,
    categorical: Any = "auto",
    target: str = "auto",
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
        Or, for several tables, `X` maps each name to `(X, y)` or `(X, y, own)`, where the
        dict `own` holds that table's `groups`, `categorical`, `target` or method options.
    methods : list or dict
        Names from `featsieve.catalog.METHODS`, or unfitted scikit-learn selectors.
        A dict gives them names of your own.
    classifiers : list or dict, optional
        Any of "1nn", "knn", "cart", "nb", "svm" and "linear", or scikit-learn estimators.
        The default is the first five, or for a numeric target knn, cart, linear and svm.
    cv : int, splitter or list of (train, test) positions
        A number gives that many shuffled folds, stratified by class.
    repeats : int
        How many times a number of folds is drawn.
    groups : array, optional
        Rows of one group are never on both sides of a fold.
    scoring : str or callable, optional
        A scikit-learn scorer. The default is "accuracy", or "r2" for a numeric target.
    categorical, target
        As for a selector.
    max_rows : int or None
        Classifiers learn from a stratified sample of at most this many rows a fold.
        Selectors always learn from all training rows.
    n_jobs : int, optional
        Threads to use; all cores by default. The result does not depend on it.
    random_state : int
        Seeds the folds and the sample.
    verbose : bool
        Show progress on standard error.
    **options
        Passed to every method that is given by name, such as `n_features=10`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> result = compare(X, y, methods=["fcbf", "cmim"], classifiers=["nb"], n_features=3)
    >>> result.summary()[["method", "size"]].values.tolist()
    [['all columns', 13.0], ['fcbf', 3.0], ['cmim', 3.0]]
    """
    splitting = Splitting(cv, repeats, max_rows, random_state)
    if n_jobs is not None and (not isinstance(n_jobs, int) or n_jobs == 0):
        raise OptionError(f"n_jobs must be a number of threads, or None for all; not {n_jobs!r}.")
    tables = _tables(X, y)
    plans = []
    for name, (table, values, own) in tables.items():
        settings = {
            "groups": groups,
            "categorical": categorical,
            "target": target,
            **options,
            **own,
        }
        reading = {key: settings.pop(key) for key in ("groups", "categorical", "target")}
        with _naming(name if len(tables) > 1 else None):
            problem = make_problem(name, table, values, splitting, **reading)
            plans.append(make_plan(problem, methods, classifiers, scoring, settings))
        if gaps := int((~problem.labelled).sum()):
            message = f"{gaps:,} rows of {name} have no target and are left out."
            warnings.warn(message, FeatsieveWarning, stacklevel=2)
    if len({plan.problem.kind for plan in plans}) > 1:
        raise InputError(
            "Some targets are classes and some numeric, so their scores cannot be averaged. "
            'Compare them apart, or set target to "classes" or "numeric".'
        )
    with threads.limit(n_jobs), progress.listening(_print_progress) if verbose else nullcontext():
        result = collect(plans, Runner(plans).run())
    _report_failures(result)
    return result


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
def _naming(table: str | None) -> Iterator[None]:
    try:
        yield
    except FeatsieveError as error:
        if table is None:
            raise
        raise type(error)(f"{table}: {error}") from error


def _print_progress(stage: str, done: int, total: int | None) -> None:
    if total:
        end = "\n" * (done == total)
        print(f"\r{stage} {done / total:.0%}", end=end, file=sys.stderr, flush=True)


def _report_failures(result: Comparison) -> None:
    failures = wording.failures(result)
    if result.scores["score"].isna().all():
        raise InputError(f"Nothing could be scored. {failures[0]}")
    for failure in failures:
        warnings.warn(failure, FeatsieveWarning, stacklevel=3)
