"""The results that most fits are never asked for, and that are computed when they are."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from featsieve import threads
from featsieve.errors import InputError
from featsieve.explanation.breakdown import breakdown_frame
from featsieve.explanation.fitted import FittedState
from featsieve.explanation.frame import explanation_frame
from featsieve.explanation.results import Validation
from featsieve.explanation.snapshot import Snapshot
from featsieve.explanation.validation import validate
from featsieve.information.provider import LocalProvider, Provider


class DeferredResults:
    """Holds a fit's table until all results are computed, which pickling also brings about."""

    def __init__(self, state: FittedState, n_jobs: int | None) -> None:
        self._state: FittedState | None = state
        self._snapshot: Snapshot | None = None
        self._n_jobs = n_jobs
        self._results: dict[str, Any] = {}
        self._failure = ""  # why the missing results can no longer be computed

    def guard(self, provider: Provider, X: Any) -> None:
        """Protect the results from later changes to X, whose values `provider` may share.

        A small table is copied, so changes do no harm. Of a large one only some rows are noted. If
        those have changed when a result is first asked for, that raises an `InputError`.
        """
        if isinstance(provider, LocalProvider) and provider.part.raw is not None:
            self._snapshot = Snapshot(provider.part.raw, X)

    def validation(self) -> tuple[Validation, float]:
        """The validation, and the share of the target that is explained on its rows."""
        result: tuple[Validation, float] = self._result("validation", validate)
        return result

    def breakdown(self) -> pd.DataFrame:
        """A copy of the frame of `breakdown`: the target within a few bins of each kept column."""

        def compute(state: FittedState) -> pd.DataFrame:
            return breakdown_frame(state.large_sample, state.selection.columns)

        return self._result("breakdown", compute).copy()

    def explanation(self) -> pd.DataFrame:
        """The frame of `explain`. This computes all other results too, and lets go of the table."""
        self.breakdown()
        stability = self.validation()[0].stability.to_numpy()
        frame = self._result("explanation", lambda state: explanation_frame(state, stability))
        self._release()
        return frame.copy()

    def __getstate__(self) -> dict[str, Any]:
        try:
            self.explanation()
        except InputError:
            # A selector that cannot be explained can still transform, so it must be pickled.
            if not self._failure:
                raise
        return vars(self)

    def _result(self, name: str, compute: Callable[[FittedState], Any]) -> Any:
        # These are read first because another thread may finish, and release them.
        state = self._state
        snapshot = self._snapshot
        if name in self._results:
            return self._results[name]
        if snapshot is not None and snapshot.has_changed():
            self._failure = (
                "X was changed in place after fit, so the selection can no longer be explained or "
                "validated. transform still works. Call explain() before you change X, or fit on "
                "a copy of X."
            )
            self._release()
        if self._failure or state is None:
            raise InputError(self._failure)
        with threads.limit(self._n_jobs):
            return self._results.setdefault(name, compute(state))

    def _release(self) -> None:
        self._state = None
        self._snapshot = None
