"""The base of the estimators that code a table into bins against a target."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, ClassVar

from featsieve import progress, threads
from featsieve.errors import FeatsieveWarning, InputError, Message, OptionError
from featsieve.preparation import CodedTable, coded_table
from featsieve.selectors.columns import ColumnEstimator
from featsieve.selectors.options import Categorical, TargetKind, check_choice, check_n_jobs
from featsieve.table import Dataset
from featsieve.table.codebook import Coding


def as_dataset(X: Any, *labels: Any) -> Dataset:
    """The arguments of `fit` as one object. `labels` are y, the weights, groups and order."""
    if not isinstance(X, Dataset):
        return Dataset(X, *labels)
    if any(given is not None for given in labels):
        raise OptionError("A Dataset has its own y, weights, groups and order, so pass it alone.")
    return X


def issue(messages: list[Message]) -> None:
    """Issue warnings from within `fit`, so that they point to the line that called it."""
    for message in messages:
        warnings.warn(FeatsieveWarning(message), stacklevel=3)


class TableEstimator(ColumnEstimator):
    """An estimator that takes a target, and a table as it is: text, categories, gaps and all."""

    categorical: Categorical
    target: TargetKind
    n_jobs: int | None
    weighs_redundancy: ClassVar[bool] = False  # will it count pairs of columns?
    # False if it only counts classes, which are the target's labels or bins. Those say too little
    # of a censored time, and of several targets unless they are labels in few combinations.
    takes_any_target: ClassVar[bool] = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _reads_values(self) -> bool:
        """Does it need the columns' raw values, and not only the numbers of their bins?"""
        return False

    @contextmanager
    def _coded(
        self, data: Dataset, n_bins: int = 0, verbose: bool = False, adjust: Any = None
    ) -> Iterator[CodedTable]:
        """Code the table into `n_bins` quantile bins, or by minimum description length if 0.

        Inside the block, `n_jobs` and `verbose` are in force. If it ends without an error, the
        table's columns are recorded as the fitted ones.
        """
        check_choice("target", self.target, TargetKind)
        check_n_jobs(self.n_jobs)
        coding = Coding(
            categorical=self.categorical,
            n_bins=n_bins,
            target=self.target,
            with_values=self._reads_values(),
            adjust=adjust,
            counts_pairs=self.weighs_redundancy,
        )
        with ExitStack() as stack:
            stack.enter_context(threads.limit(self.n_jobs))
            if verbose:
                stack.enter_context(progress.listening(self._print_progress))
            table = coded_table(data, coding)
            target = table.codebook.target
            if not (target.classes_suffice or self.takes_any_target):
                raise InputError(
                    f"{type(self).__name__} cannot take {target.description}, as it only counts "
                    "classes. Sieve and AllRelevant can."
                )
            self.target_kind_ = target.kind
            yield table
        self._record_columns(table.codebook.header, len(table.codebook))

    def _print_progress(self, stage: str, done: int, total: int | None) -> None:
        line = f"[{type(self).__name__}] {stage}"
        if total:
            line += f" {done}/{total}"
        elif done:
            line += f" {done}"
        print(line, file=sys.stderr)
