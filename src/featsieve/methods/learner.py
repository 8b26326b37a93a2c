"""What everything that learns from a coded table shares."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, ClassVar

import numpy as np

from featsieve import progress, threads
from featsieve.errors import OptionError
from featsieve.methods.options import check_choice, check_number
from featsieve.statistics.source import CodedTable, coded_table
from featsieve.table import Dataset
from featsieve.table.scheme import Coding


class Learner:
    categorical: Any
    target: str
    n_jobs: int | None
    fine_bins: ClassVar[int] = 0

    def _reads_values(self) -> bool:
        """Does it need the columns' values, and not only their codes?"""
        return False

    @contextmanager
    def _coded(
        self, X: Any, y: Any, sample_weight: Any, n_bins: int = 0, verbose: bool = False
    ) -> Iterator[CodedTable]:
        """Code the table, note its columns as scikit-learn does, and set the threads."""
        check_choice("target", self.target, ("auto", "classes", "numeric"))
        check_number("n_jobs", self.n_jobs, -1024, 1024, whole=True, optional=True)
        if self.n_jobs == 0:
            raise OptionError("n_jobs cannot be 0. Use 1 for one thread, or -1 for all cores.")
        if isinstance(X, Dataset) and not (y is None and sample_weight is None):
            raise OptionError("A Dataset has its own y and weights, so pass it alone.")
        data = X if isinstance(X, Dataset) else Dataset(X, y, sample_weight)
        with ExitStack() as stack:
            stack.enter_context(threads.limit(self.n_jobs))
            if verbose:
                stack.enter_context(progress.listening(self._print_progress))
            coding = Coding(
                self.categorical, n_bins, self.target, self.fine_bins, self._reads_values()
            )
            table = coded_table(data, coding)
            yield table
        self._header = header = table.scheme.header
        self.target_kind_, self.n_features_in_ = table.target_kind, len(table.scheme)
        vars(self).pop("feature_names_in_", None)
        if header is not None and header.inferred_type == "string":
            self.feature_names_in_ = np.asarray(header, object)

    def _print_progress(self, stage: str, done: int, total: int | None) -> None:
        count = f" {done}/{total}" if total else f" {done}" * bool(done)
        print(f"[{type(self).__name__}] {stage}{count}", file=sys.stderr)
