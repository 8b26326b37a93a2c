"""Rerun the experiments that RMFS, SU-P and the CCA reduct were published with.

    python benchmarks/published.py FOLDER [--only rmfs su-p cca missing] [--max-rows 2500]

FOLDER holds NAME.parquet, or NAME.csv and the like, for each table named below, with the class
in the last column. Prints the Markdown tables of docs/published.md.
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
PUBLISHED_CCA = {
    "year-msd": ("10 to 19 columns", (10, 19), "83.3 to 91.0, from 73.8", 83.3 - 73.8),
    "arcene": ("22 to 48 columns", (22, 48), "84.5 to 87.5, from 70", 84.5 - 70),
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
    verdict = "yes" if holds else "in direction only" if in_part else "no"
    return {"published": text, "here": ours, "holds": verdict}


def lead(text: str, ours: float, published: float, unit: str = " points") -> dict:
    return claim(text, f"{ours:+.2f}{unit}", ours >= published, ours > 0)


def grids(result: Comparison) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Accuracy and size as tables by methods, and accuracy as classifiers by methods."""
    if len(failures := result.failures()):
        sys.exit(f"A method failed, so the means would mislead:\n{failures}")

    def grid(frame: pd.DataFrame, rows: str, value: str) -> pd.DataFrame:
        return frame.pivot_table(value, rows, "method", sort=False)

    summary, detail = result.summary(), result.by_classifier()
    accuracy, by_classifier = grid(summary, "table", "score"), grid(detail, "classifier", "score")
    return 100 * accuracy, grid(summary, "table", "size"), 100 * by_classifier


def show_methods(result: Comparison, against: str) -> None:
    accuracy, size, by_classifier = grids(result)
    wins, test = result.wins(against, alpha=None).set_index("method"), result.friedman()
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
            lead(f"{method}: 1.86 points above FCBF", gain, 1.86),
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
    show("Claims.", [*claims, lead("rmfs-o: 1.38 points above RMFS past 300 columns", gain, 1.38)])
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
    claims, rows = [], []
    for name, granularities in GRANULARITIES.items():
        X, y = load(name)
        if name == "year-msd":  # the patent does not say what its classes were
            y = y.astype(int) > y.astype(int).median()
        methods = {
            "reduct": RoughSetReduct(),
            **{str(g): CCAReduct(granularity=g) for g in granularities},
        }
        accuracy, size, _ = (
            g.iloc[0] for g in grids(compare(X, y, methods=methods, classifiers="svm"))
        )
        for method in accuracy.index:
            others = ("",) * 4
            if method.isdigit():
                always = CCAReduct(granularity=int(method), min_correlation=0, n_jobs=1)
                fusion = CCAFusion(int(method), n_jobs=1), RoughSetReduct(n_jobs=1)
                others = (*under_svm(X, y, always), *under_svm(X, y, *fusion))
            figures = name, method, accuracy[method], size[method], *others
            headings = (
                "table",
                "granularity",
                "default",
                "columns",
                "always",
                "kept",
                "fusion",
                "variates",
            )
            rows.append(dict(zip(headings, figures, strict=True)))
        size_claim, (_, most), accuracy_claim, least_gain = PUBLISHED_CCA[name]
        ours, kept = accuracy.drop([BASELINE, "reduct"]), size.drop([BASELINE, "reduct"])
        before = "reduct" if name == "year-msd" else BASELINE  # as in the patent's two tables
        claims += [
            claim(
                f"{name}: {size_claim}", f"{kept.min():.0f} to {kept.max():.0f}", kept.max() <= most
            ),
            claim(
                f"{name}: accuracy {accuracy_claim} ({before})",
                f"{ours.min():.1f} to {ours.max():.1f}, from {accuracy[before]:.1f}",
                ours.min() - accuracy[before] >= least_gain,
                ours.min() > accuracy[before],
            ),
        ]
    show("Claims.", claims)
    show("SVM accuracy and size under each reading.", rows)


def under_svm(X: pd.DataFrame, y: pd.Series, *reduction: object) -> tuple[float, float]:
    """Accuracy and size after any steps, a transformer too, on the folds that `compare` uses."""
    steps = *reduction, StandardScaler(), SVC()
    runs = cross_validate(
        make_pipeline(*steps),
        X.to_numpy(float),
        np.asarray(y),
        cv=shuffled(10),
        return_estimator=True,
    )
    return 100 * runs["test_score"].mean(), np.mean(
        [p[-1].n_features_in_ for p in runs["estimator"]]
    )


def missing(load: Load) -> None:
    selectors, policies = ("sieve", "rmfs", "fcbf"), ("category", "ignore", "fill", "entropy")
    methods = {f"{s}, {p}": make_selector(s, missing=p) for s in selectors for p in policies}
    whole = {name: load(name) for name in MISSING_TABLES.split()}
    columns = {}
    for share in (0.1, 0.3, 0.5):
        rng = np.random.default_rng(0)
        tables = {name: (X.mask(rng.random(X.shape) < share), y) for name, (X, y) in whole.items()}
        result = compare(tables, methods=methods, classifiers=["1nn", "cart", "nb"], cv=shuffled(5))
        accuracy, size, _ = (grid.mean() for grid in grids(result))
        columns[f"{share:.0%} blanked"] = accuracy.map("{:.1f}".format) + size.map(
            " ({:.0f})".format
        )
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
