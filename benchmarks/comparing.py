"""Time the default `compare` beside the same work done by `cross_val_score` over Pipelines.

    python benchmarks/comparing.py [--jobs 1] [--only mixed square wide tall]

Prints a Markdown table. Both sides get the same folds and the same number of cores, and run
once on a small table first, so that neither pays for compiling or for starting workers.
"""

import argparse
import os
import platform
import time
import warnings

import numpy as np
import pandas as pd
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
FOLDS = StratifiedKFold(10, shuffle=True, random_state=0)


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


def by_pipelines(X, y, jobs: int) -> np.ndarray:
    selectors = ["passthrough", *(make_selector(name, n_jobs=1) for name in DEFAULT_METHODS)]
    with threadpool_limits(1):
        scores = [
            cross_val_score(make_pipeline(selector, *steps), X, y, cv=FOLDS, n_jobs=jobs)
            for selector in selectors
            for steps in models(isinstance(X, pd.DataFrame), len(y) * 9 // 10)
        ]
    return np.reshape(scores, (len(selectors), -1)).mean(axis=1)


def by_compare(X, y, jobs: int) -> np.ndarray:
    return compare(X, y, n_jobs=jobs).summary()["score"].to_numpy()


def timed(work, X, y, jobs: int) -> tuple[float, np.ndarray]:
    clock = time.process_time if jobs == 1 else time.perf_counter  # the first ignores other load
    start = clock()
    scores = work(X, y, jobs)
    return clock() - start, scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--only", nargs="+", choices=SHAPES, default=list(SHAPES))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for work in (by_pipelines, by_compare):
        work(*make_table("square", 200, 20), arguments.jobs)
    print(f"{platform.machine()}, {arguments.jobs} of {os.cpu_count()} cores\n")
    print("| table | Pipelines, s | `compare`, s | times faster | largest gap in accuracy |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for kind in arguments.only:
        table = make_table(kind, *SHAPES[kind])
        theirs, expected = timed(by_pipelines, *table, arguments.jobs)
        ours, scores = timed(by_compare, *table, arguments.jobs)
        print(
            f"| {kind}, {' x '.join(f'{size:,}' for size in SHAPES[kind])} | {theirs:.1f} "
            f"| {ours:.1f} | {theirs / ours:.1f} | {abs(scores - expected).max():.2%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
