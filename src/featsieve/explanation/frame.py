"""The frame that `explain` returns."""

from collections.abc import Callable
from functools import partial
from operator import call
from typing import Any

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.explanation.breakdown import information_values
from featsieve.explanation.fitted import FittedState
from featsieve.explanation.gains import measure_gains
from featsieve.explanation.reasons import find_reasons
from featsieve.inference.effects import effects
from featsieve.picks import ranking
from featsieve.sieve.encodings import AS_LABELS
from featsieve.table.columns import column_names

DIRECTION_NAMES = np.array(["", "rises", "falls"], object)  # at the indices 0, 1 and -1
MIN_ROWS_FOR_THREADS = 10_000  # with fewer, the threads would mostly wait for the GIL


@threads.serial_blas
def explanation_frame(state: FittedState, stability: np.ndarray) -> pd.DataFrame:
    """A row for each column of the table.

    `stability` gives each selected column the share of the validation's folds that keep it.
    """
    codebook = state.codebook
    selected = np.array(state.selection.columns, int)
    names = pd.Series(column_names(codebook.header, len(codebook)), dtype=object).to_numpy()
    ranks = np.zeros(len(codebook), int)
    ranks[selected] = np.arange(1, len(selected) + 1)

    def scatter(columns: np.ndarray | list[int], values: object) -> np.ndarray:
        """The values of some columns, as an array over all columns with NaN elsewhere."""
        everywhere = np.full(len(codebook), np.nan)
        everywhere[columns] = values
        return everywhere

    sample = state.large_sample
    kept = state.kept.tolist()  # `selected`, less those that no model could use, such as a constant
    # A slope means nothing for numbers that turned out to be codes, as a method's remark may say.
    with_effect = [j for j in kept if AS_LABELS not in state.remarks.get(j, "")]
    dropped = ranking(state.relevance, np.flatnonzero(state.is_dropped))
    best_first = [*kept, *dropped.tolist()]
    tests = state.tests  # first, since they use all threads by themselves
    parts: list[Callable[[], Any]] = [
        partial(measure_gains, state),
        partial(effects, sample, with_effect, codebook.adjusted, tests.directions),
        partial(information_values, sample, best_first),
    ]
    with threads.limit(threads.count() if len(sample) >= MIN_ROWS_FOR_THREADS else 1):
        gains, effect, information = threads.run(call, parts)
    reasons = find_reasons(state, gains)
    units = np.full(len(codebook), "", object)
    units[with_effect] = effect["effect_unit"]
    related = np.where(reasons.related >= 0, names[reasons.related], None)
    return pd.DataFrame(
        {
            "column": names,
            "kept": ranks > 0,
            "rank": pd.arrays.IntegerArray(ranks, ranks == 0),
            "score": scatter(selected, list(state.selection.scores.values())),
            "relevance": state.scores,
            "missing_share": codebook.missing_share,
            "reason": reasons.texts,
            "related_to": pd.Series(related, dtype=object),
            "gain": gains.bits,
            "q_value": tests.q_values,
            "direction": DIRECTION_NAMES[tests.directions.astype(int)],
            "remark": reasons.remarks,
            "p_value": np.where(codebook.usable, tests.p_values, np.nan),
            "stability": scatter(selected, stability),
            "effect": scatter(with_effect, effect["effect"]),
            "effect_low": scatter(with_effect, effect["effect_low"]),
            "effect_high": scatter(with_effect, effect["effect_high"]),
            "effect_unit": units,
            "information_value": scatter(best_first, information),
            "shift": state.shift,
        }
    )
