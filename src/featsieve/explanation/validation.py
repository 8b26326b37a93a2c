"""Score a selection on rows that took no part in choosing it, by cross-validation.

The columns are chosen again in each fold. To score the final columns on folds of the rows that
chose them would flatter any selection from a wide table (Ambroise and McLachlan, PNAS 99, 2002).
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from featsieve import progress, threads
from featsieve.errors import FeatsieveError
from featsieve.explanation import metrics
from featsieve.explanation.fitted import MAX_CELLS, FittedState
from featsieve.explanation.metrics import Ratio
from featsieve.explanation.results import Validation
from featsieve.explanation.scoring import Scorer, Split, train_test_splits
from featsieve.explanation.training_table import TrainingTables
from featsieve.picks import ranking
from featsieve.sample import Sample
from featsieve.sieve.validation import HeldOutModels
from featsieve.table.columns import column_names


@threads.serial_blas
def validate(state: FittedState) -> tuple[Validation, float]:
    """The validation of a fit, and the share of the target that is explained on the same rows."""
    sample = state.small_sample
    codebook = state.codebook
    selected = state.selection.columns
    splits = train_test_splits(sample)
    names = column_names(codebook.header, len(codebook))
    stability = pd.Series(
        np.nan, pd.Index([names[j] for j in selected], dtype=object), name="stability"
    )
    metric = metrics.metric_name(sample)
    split = "rows" if sample.groups is None else "groups"
    if sample.times is not None:
        split = "later rows"
    if not (splits and len(state.sampled_columns)):
        return Validation(metric, np.nan, np.nan, np.nan, stability, np.nan, 0, 0, split), np.nan

    choices = _choose_in_folds(state, splits)
    stability[:] = np.mean([np.isin(selected, chosen) for chosen in choices], axis=0)
    columns = _modelled_columns(state, choices)
    # Classes that shared an indicator would be tied, so each gets its own as far as memory allows.
    scorer = Scorer(HeldOutModels(sample, columns, max_outputs=MAX_CELLS // len(sample)))
    candidates = np.setdiff1d(columns, codebook.adjusted).tolist()
    kept = scorer.score(choices, splits)
    everything = scorer.score([candidates] * len(splits), splits)
    nothing = scorer.score([[]] * len(splits), splits)
    validation = Validation(
        metric=metric,
        kept=kept.metric.value,
        all=everything.metric.value,
        error=standard_error(kept.metric, sample),
        stability=stability,
        baseline=nothing.metric.value,
        n_folds=len(splits),
        n_rows=len(kept.metric.rows),
        split=split,
    )
    return validation, scorer.explained(kept, nothing)


def _choose_in_folds(state: FittedState, splits: list[Split]) -> list[list[int]]:
    """For each split, the columns that the selector keeps of its training rows."""
    sample = state.small_sample
    tables = TrainingTables(sample, state.sampled_columns)
    # A part of a long table would support fewer columns than the fit kept, so the size is fixed.
    size = None if sample.is_complete else len(state.selection)
    # Each running fold holds a copy of its training rows.
    n_affordable = max(1, MAX_CELLS // (len(sample) * len(state.sampled_columns)))
    n_running = min(threads.count(), len(splits), n_affordable)
    threads_each = threads.count() // n_running

    def choose(split: Split) -> list[int]:
        try:
            with progress.listening(None), threads.limit(threads_each):
                return state.refit(tables.dataset(split[0]), tables.nominal, size)
        except FeatsieveError:  # so few rows may have only constant columns, or no event
            return state.selection.named  # those of the option `keep`

    progress.report("validating", 0, len(splits))
    with threads.limit(n_running):
        return threads.run(choose, splits, stage="validating")


def _modelled_columns(state: FittedState, choices: list[list[int]]) -> np.ndarray:
    """The positions of the columns that the models may use, in rising order.

    The models hold their columns densely. So of a very wide sparse table they get the columns
    with the most entries, and those that were chosen or are adjusted for.
    """
    sample = state.small_sample
    columns = state.sampled_columns
    if sample.raw.sparse is None:
        return columns
    _, column_of_entry = sample.raw.sparse[sample.rows].nonzero()
    n_entries = np.bincount(column_of_entry, minlength=len(state.codebook))
    fullest = ranking(n_entries, columns, 2 * MAX_CELLS // len(sample))
    wanted = np.concatenate([fullest, state.codebook.adjusted, *choices])
    return np.intersect1d(columns, wanted).astype(int)


def standard_error(score: Ratio, sample: Sample) -> float:
    """The largest of the errors by rows, by groups, by stretches of time and by folds.

    Only the folds show how much the choice of columns varies. A perfect score has no variance,
    so the error is at least what one more row could change.
    """
    if np.isnan(score.value):
        return np.nan
    errors = [score.standard_error(clusters) for clusters in metrics.clusterings(sample)]
    # Both rows of a pair are in one fold, so a fold's sums hold each of its pairs in full.
    errors.append(replace(score, rows_per_term=1).standard_error(sample.folds))
    return float(np.nanmax([*errors, 1 / len(score.rows)]))
