"""What the judges share: their command line, the folder of tables, and how a selector is named.

A judge takes nothing from featsieve but the columns that a selector keeps. Its models and their
preprocessing share no code with the library.
"""

import argparse
import ast
import time
import warnings
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

TABLES = Path(__file__).resolve().parents[1] / "tables"  # where build_tables.py writes


def parser(description, selectors=None, tables=True):
    """Return the options that most judges have. `selectors` are run if none is named."""
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    if selectors is not None:
        options.add_argument("selectors", nargs="*", default=selectors)
    if tables:
        options.add_argument("--tables", type=Path, default=TABLES, help="see README.md")
    options.add_argument("--only", nargs="+", metavar="NAME", help="run only these")
    return options


def find_tables(root, folders, only=None):
    """Return the Parquet files in these folders of `root`, or those of them named in `only`.

    In the default root, the missing tables that an installed package carries are built first.
    """
    if Path(root) == TABLES:
        from build_tables import build

        build(root, folders, only)
    paths = [path for folder in folders for path in sorted(Path(root, folder).glob("*.parquet"))]
    if only:
        paths = [path for path in paths if path.stem in only]
    if not paths:
        raise SystemExit(f"No such table in {', '.join(folders)} under {root}. See README.md.")
    return paths


def make_selector(expression, **options):
    """Turn `FCBF` or `MRMR(n_features=20)` into an unfitted featsieve selector."""
    import featsieve

    call = ast.parse(expression if "(" in expression else f"{expression}()", mode="eval").body
    arguments = [ast.literal_eval(node) for node in call.args]
    keywords = {node.arg: ast.literal_eval(node.value) for node in call.keywords}
    return getattr(featsieve, call.func.id)(*arguments, **{"n_jobs": 1, **options, **keywords})


@cache
def load_kernels(expression):
    """Fit a selector on small tables, so that no timed fit pays for loading compiled code."""
    X = np.random.default_rng(0).normal(size=(1_200, 8))
    with one_quiet_thread():
        for y in (X[:, 0] + X[:, 1], X[:, 0] > X[:, 1]):
            make_selector(expression).fit(X, y)


def selecting_function(argument, rivals):
    """Return a function (X, y) -> kept positions, for one argument of a judge's command line.

    That is `all`, a featsieve selector, or `NAME:SIZE` for the function `rivals[NAME](size, X, y)`.
    """
    name, _, size = argument.partition(":")
    if name == "all":
        return lambda X, y: np.arange(X.shape[1])
    if name in rivals:
        return partial(rivals[name], int(size))
    load_kernels(argument)
    return lambda X, y: make_selector(argument).fit(X, y).get_support(indices=True)


@contextmanager
def one_quiet_thread():
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        yield


def timed(function, *arguments):
    """Return the function's result, and the processor seconds that it took."""
    start = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - start


def summary(results, by="selector"):
    """Return the means over tables. Of the seconds it is the geometric mean."""
    means = results.groupby(by, sort=False).mean()
    log_seconds = np.log(results["seconds"].clip(lower=1e-3))
    return means.assign(seconds=np.exp(log_seconds.groupby(by, sort=False).mean()))


def is_nominal(column):
    return isinstance(column.dtype, pd.CategoricalDtype)


def with_categories(table):
    """Return the frame with every column that is not numeric as a category."""
    text = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    return table.astype(dict.fromkeys(text, "category"))


def as_numbers(X):
    """Return the frame with each category as its level numbers, for models that need that."""
    return X.apply(lambda column: column.cat.codes if is_nominal(column) else column)
