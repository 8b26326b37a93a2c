"""Rerun the experiments that RMFS, SU-P and the CCA reduct were published with.

    python benchmarks/published.py FOLDER [--only rmfs su-p cca missing] [--max-rows 2500]

FOLDER holds NAME.parquet, or NAME.csv and the like, for each table named below, with the class
in the last column. Prints Markdown tables, which docs/published.md sums up.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import featsieve
from featsieve import SUP, CCAFusion, CCAReduct, Comparison, RoughSetReduct, read_table
from featsieve.catalog import make_selector
from featsieve.comparison.results.formats import markdown
from featsieve.comparison.results.scores import BASELINE

RMFS_TABLES = "zoo ionosphere soybean splice sonar libras gas-drift semeion isolet mfeat"
SUP_TABLES = "musk lung-cancer credit-approval dermatology arrhythmia audiology pima ecoli"
MISSING_TABLES = "dermatology ionosphere sonar libras soybean arrhythmia"
GRANULARITIES = {"year-msd": (5, 10, 15, 20, 25, 30), "arcene": (100, 300, 500, 700, 1_000)}
# For each table: the patent's range of sizes, its range of accuracies, and its accuracy before.
PUBLISHED_CCA = {
    "year-msd": ((10, 19), (83.3, 91.0), 73.8),
    "arcene": ((22, 48), (84.5, 87.5), 70.0),
}

Load = Callable[[str], tuple[pd.DataFrame, pd.Series]]


def shuffled(folds: int) -> StratifiedKFold:
    return StratifiedKFold(folds, shuffle=True, random_state=0)


# The publications' protocol. Left to itself, `compare` would score a rare class by ROC AUC, and
# keep the copies of a row in one fold.
compare = partial(
    featsieve.compare, target="classes", scoring="accuracy", cv=shuffled(10), n_jobs=1
)


def load(folder: Path, max_rows: int, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """Read NAME, or an excerpt of it such as NAME_1176."""
    paths = [*folder.glob(f"{name}.*"), *folder.glob(f"{name}_[0-9]*")]
    if not paths:
        sys.exit(f"{folder} has no table named {name}.")
    table = read_table(paths[0])
    if len(table) > max_rows:
        table = table.sample(max_rows, random_state=0)
    return table.iloc[:, :-1], table.iloc[:, -1]


def show(title: str, rows: Iterable[dict]) -> None:
    cells = pd.DataFrame(rows).map(lambda x: f"{x:,.1f}" if isinstance(x, float) else x)
    print(f"{title}\n\n{markdown(cells)}", flush=True)


def claim(text: str, ours: str, holds: bool, in_part: bool = False) -> dict:
    """A row of a table of claims."""
    verdict = "yes" if holds else "in direction only" if in_part else "no"
    return {"published": text, "here": ours, "holds": verdict}


def gain_claim(text: str, ours: float, published: float) -> dict:
    """A row for a claimed gain in accuracy."""
    return claim(text, f"{ours:+.2f} points", ours >= published, ours > 0)


def grids(result: Comparison) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Accuracy by table, size by table, and accuracy by classifier. Each has a column a method."""
    failures = result.failures()
    if len(failures):
        sys.exit(f"A method failed, so the means would mislead:\n{failures}")

    def grid(frame: pd.DataFrame, rows: str, value: str) -> pd.DataFrame:
        return frame.pivot_table(value, rows, "method", sort=False)

    summary = result.summary()
    return (
        100 * grid(summary, "table", "score"),
        grid(summary, "table", "size"),
        100 * grid(result.by_classifier(), "classifier", "score"),
    )


def show_methods(result: Comparison, against: str) -> None:
    accuracy, size, by_classifier = grids(result)
    wins = result.wins(against, alpha=None).set_index("method")
    test = result.friedman()
    show(
        f"Means over the tables. Wins, ties and losses are against {against}, by plain means. "
        f"Friedman test: p = {test.p_value:.2g}; critical difference in rank "
        f"{test.critical_difference:.1f}.",
        (
            {
                "method": method,
                **by_classifier[method],
                "mean": accuracy[method].mean(),
                "columns": size[method].mean(),
                "rank": test.ranks[method],
                "win/tie/loss": "" if method == against else "/".join(map(str, wins.loc[method])),
            }
            for method in result.methods
        ),
    )
    cells = accuracy.map("{:.1f}".format) + size.map(" ({:.0f})".format)
    show("Accuracy (columns kept) on each table.", cells.reset_index().to_dict("records"))


def rmfs(load: Load) -> None:
    rivals = ["fcbf", "mrmr", "ig", "cfs", "relieff"]
    methods = {"rmfs": "rmfs", "rmfs-o": "rmfs-o", "rmfs, copies": "rmfs-published"}
    tables = {name: load(name) for name in RMFS_TABLES.split()}
    methods |= {name: name for name in rivals}
    result = compare(tables, methods=methods, classifiers=["1nn", "cart", "nb"])
    accuracy, size, by_classifier = grids(result)
    wide = accuracy.loc[[name for name, (X, _) in tables.items() if X.shape[1] > 300]].mean()
    claims = []
    for method in ("rmfs", "rmfs, copies"):
        gain = accuracy[method].mean() - accuracy["fcbf"].mean()
        fewer = 100 * (1 - size[method].mean() / size["fcbf"].mean())
        ahead = by_classifier[rivals].lt(by_classifier[method], axis=0).to_numpy()
        claims += [
            gain_claim(f"{method}: 1.86 points above FCBF", gain, 1.86),
            claim(
                f"{method}: 44.4% fewer columns than FCBF",
                f"{abs(fewer):.1f}% {'fewer' if fewer > 0 else 'more'}",
                fewer >= 44.4,
                fewer > 0,
            ),
            claim(
                f"{method}: mean accuracy above every rival under every classifier",
                f"in {ahead.sum()} of {ahead.size} pairings",
                ahead.all(),
            ),
        ]
    gain = wide["rmfs-o"] - wide["rmfs"]
    show(
        "Claims.",
        [*claims, gain_claim("rmfs-o: 1.38 points above RMFS past 300 columns", gain, 1.38)],
    )
    show_methods(result, "rmfs")


def su_p(load: Load) -> None:
    rivals = ["fcbf", "cfs", "relieff", "mrmr", "cmim"]
    methods = {"su-p": "su-p", "su-p, pearson": SUP(correlation="pearson")}
    methods |= {name: name for name in rivals}
    tables = {name: load(name) for name in SUP_TABLES.split()}
    result = compare(tables, methods=methods, classifiers=["nb", "svm", "knn"])
    show(
        "Claims.",
        (
            claim(
                f"su-p has the best mean accuracy of six under {classifier}",
                f"{means['su-p']:.1f}, place {1 + (means[rivals] > means['su-p']).sum()}; "
                f"{means[rivals].idxmax()} has {means[rivals].max():.1f}",
                means["su-p"] >= means[rivals].max(),
            )
            for classifier, means in grids(result)[2].iterrows()
        ),
    )
    show_methods(result, "su-p")


def cca(load: Load) -> None:
    claims = []
    rows = []
    for name, granularities in GRANULARITIES.items():
        X, y = load(name)
        if name == "year-msd":  # the patent does not say what its classes were
            y = y.astype(int) > y.astype(int).median()
        methods = {"reduct": RoughSetReduct()}
        methods |= {str(g): CCAReduct(granularity=g) for g in granularities}
        accuracies, sizes, _ = grids(compare(X, y, methods=methods, classifiers="svm"))
        accuracy = accuracies.iloc[0]
        size = sizes.iloc[0]
        claims += cca_claims(name, accuracy, size)
        for method in accuracy.index:
            row = {"table": name, "granularity": method}
            row["default"] = f"{accuracy[method]:.1f} ({size[method]:.0f})"
            row["always drop"] = row["fusion"] = ""
            if method.isdigit():
                granularity = int(method)
                always = CCAReduct(granularity=granularity, min_correlation=0, n_jobs=1)
                row["always drop"] = under_svm(X, y, always)
                fusion = CCAFusion(granularity, n_jobs=1)
                row["fusion"] = under_svm(X, y, fusion, RoughSetReduct(n_jobs=1))
            rows.append(row)
    show("Claims.", claims)
    show("SVM accuracy (size) under each reading of the patent.", rows)


def cca_claims(name: str, accuracy: pd.Series, size: pd.Series) -> list[dict]:
    """The patent's claims for one table, beside our accuracy and size by method."""
    (fewest, most), (lowest, highest), published_before = PUBLISHED_CCA[name]
    ours = accuracy.drop([BASELINE, "reduct"])
    kept = size.drop([BASELINE, "reduct"])
    before = "reduct" if name == "year-msd" else BASELINE  # as in the patent's two tables
    gain = ours.min() - accuracy[before]
    return [
        claim(
            f"{name}: {fewest} to {most} columns",
            f"{kept.min():.0f} to {kept.max():.0f}",
            holds=kept.max() <= most,
        ),
        claim(
            f"{name}: accuracy {lowest} to {highest}, from {published_before} ({before})",
            f"{ours.min():.1f} to {ours.max():.1f}, from {accuracy[before]:.1f}",
            holds=gain >= lowest - published_before,
            in_part=gain > 0,
        ),
    ]


def under_svm(X: pd.DataFrame, y: pd.Series, *steps: object) -> str:
    """Accuracy (size) after some steps of a Pipeline, on the folds that `compare` uses."""
    pipeline = make_pipeline(*steps, StandardScaler(), SVC())
    runs = cross_validate(
        pipeline, X.to_numpy(float), np.asarray(y), cv=shuffled(10), return_estimator=True
    )
    size = np.mean([fitted[-1].n_features_in_ for fitted in runs["estimator"]])
    return f"{100 * runs['test_score'].mean():.1f} ({size:.0f})"


def missing(load: Load) -> None:
    selectors = ("rmfs", "fcbf")
    policies = ("category", "ignore", "fill", "entropy")
    methods = {f"{s}, {p}": make_selector(s, missing=p) for s in selectors for p in policies}
    whole = {name: load(name) for name in MISSING_TABLES.split()}
    columns = {}
    for share in (0.1, 0.3, 0.5):
        rng = np.random.default_rng(0)
        tables = {name: (X.mask(rng.random(X.shape) < share), y) for name, (X, y) in whole.items()}
        result = compare(tables, methods=methods, classifiers=["1nn", "cart", "nb"], cv=shuffled(5))
        accuracy, size, _ = (grid.mean() for grid in grids(result))
        cells = accuracy.map("{:.1f}".format) + size.map(" ({:.0f})".format)
        columns[f"{share:.0%} blanked"] = cells
    show("Mean accuracy (columns kept).", pd.DataFrame(columns).reset_index().to_dict("records"))


EXPERIMENTS = {"rmfs": rmfs, "su-p": su_p, "cca": cca, "missing": missing}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    parser.add_argument("--max-rows", type=int, default=2_500, help="longer tables are sampled")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", featsieve.FeatsieveWarning)
    for name in arguments.only:
        print(f"## {name}\n")
        start = time.process_time()
        EXPERIMENTS[name](partial(load, arguments.folder, arguments.max_rows))
        print(f"{name}: {time.process_time() - start:.0f} CPU seconds", file=sys.stderr)


if __name__ == "__main__":
    main()
