"""Do `validation_` and `explained_` hold on rows that `fit` never saw?

Each short, wide table is split at random into a part to fit on and a test part. The selector's own
figures come from the first part alone. They are compared with the same measures on the test part,
by the same models of the kept columns. `covered` is the share of splits in which the two scores
differ by less than two standard errors of their difference.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedShuffleSplit

from featsieve.explanation.scoring import Scorer
from featsieve.explanation.validation import standard_error
from featsieve.preparation import coded_table
from featsieve.sample import draw_sample
from featsieve.sieve.validation import HeldOutModels
from featsieve.table import Dataset
from featsieve.table.codebook import Coding

sys.path.insert(0, str(Path(__file__).with_name("judges")))
import accuracy
import harness

TABLES = ["arcene", "colon", "Prostate_GE", "TOX_171"]
TEST_SHARE = 0.3


def measure(X, y, selector, n_splits):
    """Yield the selector's own figures and those of the test part, for each split."""
    columns = np.arange(X.shape[1])
    sample = draw_sample(coded_table(Dataset(X, y), Coding()).statistics(), columns, len(X), 0)
    splitter = StratifiedShuffleSplit(n_splits, test_size=TEST_SHARE, random_state=0)
    for train, _ in splitter.split(X, y):
        fitted = harness.make_selector(selector).fit(X.iloc[train], y[train])
        is_train = np.isin(sample.rows, train)
        splits = [(np.flatnonzero(is_train), np.flatnonzero(~is_train))]
        scorer = Scorer(HeldOutModels(sample, np.sort(fitted.selected_)))
        tested = scorer.score([fitted.selected_], splits)
        validation = fitted.validation_
        error = np.hypot(validation.error, standard_error(tested.metric, sample))
        yield {
            "explained_": fitted.explained_,
            "test explained": scorer.explained(tested, scorer.score([[]], splits)),
            "kept": validation.kept,
            "test score": tested.metric.value,
            "error": validation.error,
            "covered": abs(validation.kept - tested.metric.value) < 2 * error,
        }


def main():
    parser = harness.parser(__doc__, ["Sieve", "MRMR"])
    parser.add_argument("--splits", type=int, default=20)
    args = parser.parse_args()
    with harness.one_quiet_thread():
        for path in accuracy.tables(args.tables, args.only or TABLES):
            X, y = accuracy.load(path)
            for selector in args.selectors:
                means = pd.DataFrame(measure(X, y, selector, args.splits)).mean()
                figures = ", ".join(f"{name} {mean:.3f}" for name, mean in means.items())
                print(f"{path.stem}, {selector}: {figures}", flush=True)


if __name__ == "__main__":
    main()
