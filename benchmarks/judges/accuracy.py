"""Judge selectors on tables of classes, by the accuracy and the size of what they keep.

    python benchmarks/judges/accuracy.py Sieve FCBF "MRMR(20)" forest:16 fastcan:16 [--blank 0.3]

An argument is a featsieve selector, `all`, or a rival with a size: `forest:K` (a random forest's
importance) or `fastcan:K`. Each is fitted on the training part of five stratified folds. Then
1-NN, CART, naive Bayes and an RBF SVM learn from the kept columns. Tables are cut to 2,500 rows.
"""

import harness
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

NOT_CLASSIFICATION = {"year-msd_1176"}
MAX_ROWS = 2_500
BINS = 5


def load(path, blank=0.0):
    """Return a table and its class numbers, with the share `blank` of its cells made gaps."""
    table = pd.read_parquet(path)
    if len(table) > MAX_ROWS:
        table = table.sample(MAX_ROWS, random_state=0)
    y = pd.factorize(table.pop("class"), sort=True)[0]
    if blank:
        table = table.mask(np.random.default_rng(0).random(table.shape) < blank)
    return table.reset_index(drop=True), y


def encode(column, train):
    """Return a (rows, k) block of real values and a bin for each row, learned on `train`."""
    if not pd.api.types.is_numeric_dtype(column):
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        return np.eye(codes.max() + 1)[codes], codes
    x = column.to_numpy(float, na_value=np.nan)
    seen = x[train][~np.isnan(x[train])]
    if seen.size == 0:
        return np.zeros((len(x), 1)), np.zeros(len(x), int)
    edges = np.unique(np.quantile(seen, np.arange(1, BINS) / BINS))
    codes = np.where(np.isnan(x), BINS, np.searchsorted(edges, x))
    return np.nan_to_num((x - seen.mean()) / (seen.std() or 1))[:, None], codes


def accuracies(X, y, train, test):
    """Return the held-out accuracy of 1-NN, CART, naive Bayes and the SVM."""
    encoded = [encode(X[name], train) for name in X]
    real = np.hstack([block for block, _ in encoded])
    codes = np.column_stack([bins for _, bins in encoded])
    models = [
        (KNeighborsClassifier(1), real),
        (DecisionTreeClassifier(random_state=0), real),
        (CategoricalNB(alpha=0.5, min_categories=codes.max(axis=0) + 1), codes),
        (SVC(), real),
    ]
    return [model.fit(Z[train], y[train]).score(Z[test], y[test]) for model, Z in models]


def standardised(X):
    """Return levels as numbers and gaps at the mean, for the rivals that take only numbers."""
    values = harness.as_numbers(harness.with_categories(X)).to_numpy(float, na_value=np.nan)
    return np.nan_to_num((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0))


def forest(size, X, y):
    fitted = RandomForestClassifier(random_state=0).fit(standardised(X), y)
    return np.argsort(-fitted.feature_importances_)[:size]


def fastcan(size, X, y):
    from fastcan import FastCan

    values = standardised(X)
    classes = pd.get_dummies(y, drop_first=True).to_numpy(float)
    varying = np.flatnonzero(values.any(axis=0))
    size = min(size, np.linalg.matrix_rank(values[:, varying[:500]]))
    return varying[FastCan(int(size), verbose=0).fit(values[:, varying], classes).indices_]


def judge(selectors, paths, blank=0.0):
    """Return the means over folds. `selectors` maps a name to a function (X, y) -> positions."""
    rows = []
    with harness.one_quiet_thread():
        for path in paths:
            X, y = load(path, blank)
            for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
                for name, select in selectors.items():
                    kept, seconds = harness.timed(select, X.iloc[train], y[train])
                    scores = 100 * np.array(accuracies(X.iloc[:, np.sort(kept)], y, train, test))
                    rows.append([name, path.stem, len(kept), *scores, scores.mean(), seconds])
    columns = ["selector", "table", "kept", "1nn", "cart", "nb", "svm", "accuracy", "seconds"]
    return pd.DataFrame(rows, columns=columns).groupby(["selector", "table"], sort=False).mean()


def tables(root=harness.TABLES, only=None):
    paths = harness.find_tables(root, ["tables"], only)
    return [path for path in paths if only or path.stem not in NOT_CLASSIFICATION]


def main():
    parser = harness.parser(__doc__, ["Sieve", "FCBF", "CFS", "CMIM(16)", "forest:16"])
    parser.add_argument("--blank", type=float, default=0, help="the share of cells to make gaps")
    args = parser.parse_args()
    rivals = {"forest": forest, "fastcan": fastcan}
    selectors = {name: harness.selecting_function(name, rivals) for name in args.selectors}
    results = judge(selectors, tables(args.tables, args.only), args.blank)
    print(results[["accuracy", "kept"]].unstack("selector").round(1).to_string())
    print(harness.summary(results).round(2).to_string())


if __name__ == "__main__":
    main()
