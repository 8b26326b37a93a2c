"""Time `compare` with a list of sizes, beside `cross_val_score` over the same Pipelines.

    python benchmarks/comparing.py [--folds 10] [--sizes 2 4 8 16 32] [--only mixed square]

Both sides run the default methods and models on the same folds, on one thread, and seconds are
processor time. A small table is run first, so that neither pays for compiling.
"""

import argparse
import time

import numpy as np
import pandas as pd
from common import hardware, print_table
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from featsieve import compare
from featsieve.catalog import make_selector
from featsieve.comparison.running.experiment import DEFAULT_METHODS

SHAPES = {"mixed": (600, 40), "square": (500, 300), "wide": (200, 5_000), "tall": (3_000, 50)}


def make_table(kind: str, rows: int, columns: int) -> tuple:
    X, y = make_classification(
        rows, columns, n_informative=8, n_redundant=8, n_classes=3, random_state=0
    )
    if kind != "mixed":
        return X, y
    table = pd.DataFrame(X).add_prefix("x")
    for name in table.columns[::4]:
        table[name] = pd.qcut(table[name], 3, labels=["high", "low", "middle"]).astype(str)
    return table.mask(np.random.default_rng(0).random(X.shape) < 0.05), y


def models(mixed: bool, rows: int) -> list[list]:
    """scikit-learn's own steps for each default classifier."""
    scaled, binned = StandardScaler(), KBinsDiscretizer(5)
    if mixed:
        filling = SimpleImputer(strategy="constant", fill_value=0, add_indicator=True)
        scaled, binned = (
            make_column_transformer(
                (steps, make_column_selector(dtype_include="number")),
                remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            )
            # KBinsDiscretizer refuses gaps, so here alone the two sides differ a little.
            for steps in (make_pipeline(scaled, filling), make_pipeline(SimpleImputer(), binned))
        )
    boosted = HistGradientBoostingClassifier(
        max_iter=50,
        learning_rate=0.15,
        max_leaf_nodes=8,
        min_samples_leaf=min(rows // 20, 20),
        max_bins=int(np.clip(rows // 12, 15, 63)),
        early_stopping=False,
    )
    return [
        [scaled, KNeighborsClassifier(1)],
        [scaled, KNeighborsClassifier(5)],
        [scaled, DecisionTreeClassifier(random_state=0)],
        [binned, MultinomialNB(alpha=0.5)],
        [scaled, SVC()],
        [scaled, boosted],
    ]


def by_pipelines(X, y, n_folds: int, sizes: list[int]) -> np.ndarray:
    """Return the mean score of all columns, and then of each method at each size."""
    folds = StratifiedKFold(n_folds, shuffle=True, random_state=0)
    selectors = [
        make_selector(name, n_features=size, n_jobs=1) for name in DEFAULT_METHODS for size in sizes
    ]
    n_train = len(y) * (n_folds - 1) // n_folds
    scores = [
        cross_val_score(make_pipeline(selector, *steps), X, y, cv=folds)
        for selector in ["passthrough", *selectors]
        for steps in models(isinstance(X, pd.DataFrame), n_train)
    ]
    return np.reshape(scores, (1 + len(selectors), -1)).mean(axis=1)


def by_compare(X, y, n_folds: int, sizes: list[int]) -> np.ndarray:
    return compare(X, y, cv=n_folds, n_features=sizes, n_jobs=1).summary()["score"].to_numpy()


def timed(work, *arguments) -> tuple[float, np.ndarray]:
    start = time.process_time()
    with threadpool_limits(1):
        scores = work(*arguments)
    return time.process_time() - start, scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--sizes", nargs="+", type=int, default=[2, 4, 8, 16, 32])
    parser.add_argument("--only", nargs="+", choices=SHAPES, default=list(SHAPES))
    args = parser.parse_args()
    timed(by_compare, *make_table("mixed", 200, 20), 2, [2])
    print(hardware(), end="\n\n")
    rows = []
    for kind in args.only:
        n_rows, n_columns = SHAPES[kind]
        task = *make_table(kind, n_rows, n_columns), args.folds, sorted(args.sizes)
        theirs, expected = timed(by_pipelines, *task)
        ours, scores = timed(by_compare, *task)
        times = [f"{value:.1f}" for value in (theirs, ours, theirs / ours)]
        gap = f"{abs(scores - expected).max():.2%}"
        rows.append([f"{kind}, {n_rows:,} x {n_columns:,}", *times, gap])
    header = ["table", "Pipelines, s", "`compare`, s", "times faster", "largest gap in accuracy"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
