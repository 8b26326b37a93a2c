"""Accuracy and size under an independent judge (shared/judge/accuracy.py).

The rivals of other libraries come with the `bench` extra.
"""

import time
from collections import defaultdict
from functools import partial

import numpy as np
import pandas as pd
from common import hardware, outside, parser, print_table
from sklearn.ensemble import RandomForestClassifier

from featsieve.catalog import make_selector
from featsieve.table import read_columns


def ours(method, X, y, **options):
    return make_selector(method, **options).fit(X, y).selected_


def as_numbers(X):
    """For rivals that take only numbers: levels by number, gaps at the mean, standardised."""
    values = read_columns(X).floats(np.arange(X.shape[1]))
    return np.nan_to_num((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0))


def forest(X, y, size):
    fitted = RandomForestClassifier(random_state=0).fit(as_numbers(X), y)
    return np.argsort(-fitted.feature_importances_)[:size]


def fastcan(X, y, size):
    from fastcan import FastCan

    values, classes = as_numbers(X), pd.get_dummies(y, drop_first=True).to_numpy(float)
    varying = np.flatnonzero(values.any(axis=0))
    size = min(size, np.linalg.matrix_rank(values[:, varying[:500]]))
    return varying[FastCan(int(size), verbose=0).fit(values[:, varying], classes).indices_]


def imputed(method, X, y):
    numeric = X.select_dtypes("number")
    filled = X.drop(columns=numeric.columns).apply(lambda c: c.fillna(c.value_counts().idxmax()))
    values = numeric.to_numpy(float)
    values = np.where(np.isnan(values), np.nanmean(values, axis=0), values)
    numeric = pd.DataFrame(values, numeric.index, numeric.columns)
    return ours(method, pd.concat([filled, numeric], axis=1)[X.columns], y)


def experiments():
    sizes = []

    def sieve(X, y):
        sizes.append(len(picks := ours("sieve", X, y)))
        return picks

    def at_sieves_size(select):
        return lambda X, y: select(X, y, sizes[-1])

    def ranker(method):
        return at_sieves_size(lambda X, y, size: ours(method, X, y, n_features=size))

    def own(*methods):
        return {method: partial(ours, method) for method in methods}

    return {
        "published": own("rmfs", "rmfs-o", "su-p", "cca-reduct", "reduct"),
        "sieve": {
            "sieve": sieve,
            **own("fcbf", "cfs"),
            "cmim, Sieve's size": ranker("cmim"),
            "jmi, Sieve's size": ranker("jmi"),
            "forest importance, Sieve's size": at_sieves_size(forest),
            "fastcan, Sieve's size": at_sieves_size(fastcan),
        },
        "blanked": {
            **own("sieve", "fcbf", "cfs"),
            **{f"{name}, imputed": partial(imputed, name) for name in ("fcbf", "cfs")},
        },
    }


def blanked(load, path):
    X, y = load(path)
    gaps = np.random.default_rng(0).random(X.shape) < 0.3
    if len(X.select_dtypes("number").columns) < X.shape[1]:
        return X.mask(gaps), y
    return pd.DataFrame(np.where(gaps, np.nan, X.to_numpy(float)), columns=X.columns), y


def timed(seconds, select, X, y):
    start = time.perf_counter()
    picks = select(X, y)
    seconds.append(time.perf_counter() - start)
    return picks


def main():
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", choices=experiments(), default=experiments())
    args = options.parse_args()
    judge = outside(args.shared / "judge", "accuracy")
    paths, load = judge.tables(), judge.load
    wide = [path.stem for path in paths if load(path)[0].shape[1] > 300]
    print(hardware(), end="\n\n")
    for name in args.only:
        judge.load = partial(blanked, load) if name == "blanked" else load
        seconds = defaultdict(list)
        selectors = {k: partial(timed, seconds[k], v) for k, v in experiments()[name].items()}
        results = judge.judge(selectors, paths)
        means, on_wide = judge.summary(results), judge.summary(results.query(f"table in {wide}"))
        rows = [
            [
                label,
                *(
                    f"{means.loc[label, key]:.2f}"
                    for key in ("accuracy", "1nn", "cart", "nb", "svm")
                ),
                f"{on_wide.loc[label, 'accuracy']:.2f}",
                f"{means.loc[label, 'kept']:.1f}",
                f"{np.mean(seconds[label]):.2f}",
            ]
            for label in selectors
        ]
        header = ["accuracy", "1-NN", "CART", "NB", "SVM", "over 300 columns", "kept", "s a fit"]
        print_table([name, *header], rows)


if __name__ == "__main__":
    main()
