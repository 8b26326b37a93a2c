"""SieveCV beside RFECV and all columns, with the same model, score and folds.

    python benchmarks/sieve_cv.py [--models lightgbm linear] [--rows 3000] [--results FILE]

Each of the everyday and large tables is shuffled. The selectors learn from up to `--rows` of its
first three quarters, with five folds, and their refitted model is scored on up to 5,000 of the
rest. RFECV drops a tenth of the columns a step. It takes only numbers, so all three get the same
matrix. A score is 100 times R squared, the Gini coefficient (two classes) or accuracy (more).
Everything runs on one thread, and seconds are processor time.
"""

import sys
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, StratifiedKFold

sys.path.insert(0, str(Path(__file__).parent / "judges"))
import everyday
import harness
import large

import featsieve

MAX_TEST_ROWS = 5_000
MAX_LEVELS = 12  # of a nominal column, that get an indicator for the linear model
SELECTORS = ("all", "RFECV", "SieveCV")


def as_matrix(X, model, n_train):
    """Return level numbers and gaps for LightGBM, or z-scores and indicators for a linear model."""
    if model == "lightgbm":
        return harness.as_numbers(X).to_numpy(float, na_value=np.nan)
    features = []
    for _, column in X.items():
        if harness.is_nominal(column):
            common = column[:n_train].value_counts().index[:MAX_LEVELS]
            features += [column == level for level in common]
        else:
            features.append(column.to_numpy(float, na_value=np.nan))
    matrix = np.column_stack(features).astype(float)
    train = matrix[:n_train]
    scaled = (matrix - np.nanmean(train, axis=0)) / (np.nanstd(train, axis=0) + 1e-9)
    return np.nan_to_num(scaled).clip(-8, 8)


def make_model(model, n_classes):
    """`n_classes` is 0 for a number. Each class needs its own trees, so many get fewer rounds."""
    if model == "linear":
        return LogisticRegression(C=0.1, max_iter=300) if n_classes else Ridge(10)
    kind = lightgbm.LGBMClassifier if n_classes else lightgbm.LGBMRegressor
    rounds = 20 if n_classes > 2 else 80
    options = {"num_leaves": 15, "max_bin": 63, "importance_type": "gain", "verbose": -1}
    return kind(
        n_estimators=rounds, learning_rate=0.2 if n_classes > 2 else 0.1, n_jobs=1, **options
    )


def run(path, model, name, max_rows):
    """Return the columns kept, the score on the test part, and the seconds."""
    X, y = everyday.load(path)
    n_train = min(len(X) * 3 // 4, max_rows)
    rows = slice(n_train + MAX_TEST_ROWS)
    n_classes = y.nunique() if harness.is_nominal(y) else 0
    X_train, X_test = np.split(as_matrix(X[rows], model, n_train), [n_train])
    y_train, y_test = np.split((y.cat.codes if n_classes else y)[rows].to_numpy(), [n_train])
    scoring = {0: "r2", 2: "roc_auc"}.get(n_classes, "accuracy")
    folds = (StratifiedKFold if n_classes else KFold)(5)
    estimator = make_model(model, n_classes)
    if name == "RFECV":
        estimator = RFECV(estimator, step=0.1, cv=folds, scoring=scoring)
    elif name == "SieveCV":
        harness.load_kernels("Sieve")
        estimator = featsieve.SieveCV(estimator, scoring, folds, n_jobs=1)
    _, seconds = harness.timed(estimator.fit, X_train, y_train)
    score = 100 * get_scorer(scoring)(estimator, X_test, y_test)
    kept = getattr(estimator, "n_features_", X_train.shape[1])
    return kept, 2 * score - 100 if scoring == "roc_auc" else score, seconds


def main():
    parser = harness.parser(__doc__, SELECTORS)
    parser.add_argument("--models", nargs="+", default=["lightgbm", "linear"])
    parser.add_argument("--rows", type=int, default=3_000)
    parser.add_argument("--skip", nargs="+", default=[], metavar="NAME", help="leave these out")
    parser.add_argument("--results", type=Path, help="a CSV file; runs that it has are not redone")
    args = parser.parse_args()
    paths = [*everyday.tables(args.tables), *large.tables(args.tables)]
    paths = [p for p in paths if p.stem not in args.skip and (not args.only or p.stem in args.only)]
    columns = ["model", "selector", "table", "kept", "score", "seconds"]
    is_resumed = args.results and args.results.exists()
    results = pd.read_csv(args.results).values.tolist() if is_resumed else []
    wanted = [(m, s, path) for path in paths for m in args.models for s in args.selectors]
    for model, name, path in wanted:
        if [model, name, path.stem] not in [row[:3] for row in results]:
            with harness.one_quiet_thread():
                results.append([model, name, path.stem, *run(path, model, name, args.rows)])
            if args.results:
                pd.DataFrame(results, columns=columns).to_csv(args.results, index=False)
    frame = pd.DataFrame(results, columns=columns).set_index(columns[:3])
    frame = frame.loc[[(model, name, path.stem) for model, name, path in wanted]]
    for model in args.models:
        print(model, frame.loc[model].unstack("selector").round(1).to_string(), sep="\n")
    print(harness.summary(frame, ["model", "selector"]).round(2).to_string())


if __name__ == "__main__":
    main()
