"""What every estimator shares: it codes a table in `fit`, and knows its columns afterwards."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, ClassVar

from featsieve import progress, threads
from featsieve.errors import FeatsieveWarning, InputError, Message, Option, OptionError
from featsieve.preparation import CodedTable, coded_table
from featsieve.selectors.columns import ColumnEstimator
from featsieve.selectors.options import Categorical, TargetKind, check_choice, check_number
from featsieve.table import Dataset
from featsieve.table.scheme import Coding


def as_dataset(X: Any, *labels: Any) -> Dataset:
    """The arguments of `fit`, as one."""
    if not isinstance(X, Dataset):
        return Dataset(X, *labels)
    if any(given is not None for given in labels):
        raise OptionError("A Dataset has its own y, weights, groups and order, so pass it alone.")
    return X


def issue(messages: list[Message]) -> None:
    """Warn the caller of `fit`."""
    for message in messages:
        warnings.warn(FeatsieveWarning(message), stacklevel=3)


class TableEstimator(ColumnEstimator):
    """An estimator that takes tables as they are: text, categories, gaps and all."""

    categorical: Categorical
    target: TargetKind
    n_jobs: int | None
    weighs_redundancy: ClassVar[bool] = False
    takes_any_target: ClassVar[bool] = False  # or only one for which classes can stand

    def _reads_values(self) -> bool:
        """Does it need the columns' values, and not only their codes?"""
        return False

    @contextmanager
    def _coded(
        self, data: Dataset, n_bins: int = 0, verbose: bool = False, adjust: Any = None
    ) -> Iterator[CodedTable]:
        """Code the table, note its columns as scikit-learn does, and set the threads."""
        check_choice("target", self.target, TargetKind)
        check_number("n_jobs", self.n_jobs, -1024, 1024, whole=True, optional=True)
        if self.n_jobs == 0:
            raise OptionError(
                Option("n_jobs"), " cannot be 0. Use 1 for one thread, or -1 for all cores."
            )
        with ExitStack() as stack:
            stack.enter_context(threads.limit(self.n_jobs))
            if verbose:
                stack.enter_context(progress.listening(self._print_progress))
            coding = Coding(
                self.categorical,
                n_bins,
                self.target,
                self._reads_values(),
                adjust,
                self.weighs_redundancy,
            )
            table = coded_table(data, coding)
            if not (table.scheme.target.faithful or self.takes_any_target):
                raise InputError(
                    f"{type(self).__name__} cannot take {table.scheme.target.description}, as it "
                    "only counts classes. Sieve and AllRelevant can."
                )
            self.target_kind_ = table.scheme.target.kind
            yield table
        self._record_columns(table.scheme.header, len(table.scheme))

    def _print_progress(self, stage: str, done: int, total: int | None) -> None:
        count = f" {done}/{total}" if total else f" {done}" * bool(done)
        print(f"[{type(self).__name__}] {stage}{count}", file=sys.stderr)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
