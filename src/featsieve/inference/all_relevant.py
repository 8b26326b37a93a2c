"""Every column whose tests pass Benjamini and Hochberg's rule."""

import numpy as np

from featsieve.inference.sample import shapes
from featsieve.inference.sample.pairs import PAIR_STEPS
from featsieve.inference.sample.signal import TARGET_TAIL, find_signal
from featsieve.inference.signal import CELLS, describe, sampled
from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Request, top

ROWS = 16_384, 524_288  # as many as fit in a sample, within these bounds
FEW_ROWS = 256  # too few to show a partner among thousands, so the search for one is short
FEW_PAIR_STEPS, PAIR_STEPS_PER_CELL = 1e6, 100
BY_SHAPE = {
    shapes.BEND: "by a curve",
    shapes.BINS: "by a curve",
    shapes.LOW_TAIL: "in its lowest values",
    shapes.HIGH_TAIL: "in its highest values",
    shapes.LEVEL: "by a few of its values",
    shapes.GAPS: "through its gaps",
    TARGET_TAIL: "in the target's extremes",
}


def all_relevant(stats: Statistics, request: Request, fdr: float, seed: int) -> Picks:
    usable = np.flatnonzero(stats.scheme.usable)
    if not len(usable):
        return Picks(found_signal=False)
    sample = sampled(stats, request, int(np.clip(CELLS // len(usable), *ROWS)), seed)
    affordable = PAIR_STEPS_PER_CELL * sample.views.codes.size * (len(sample) > FEW_ROWS)
    signal = find_signal(
        sample, len(usable), float(np.clip(affordable, FEW_PAIR_STEPS, PAIR_STEPS))
    )
    columns = sample.first_columns
    picks = Picks()
    q_values = describe(picks, stats, sample, signal, signal.q_values)
    sureness = -np.log(q_values.clip(1e-300))
    sureness[columns] -= 1e-3 * signal.by_view[signal.best_views]  # many share one q-value
    found = usable[q_values[usable] <= fdr]
    picks.columns = top(sureness, found if request.size is None else usable, request).columns
    picks.scores, picks.found_signal = q_values[picks.columns].tolist(), bool(len(found))
    picks.stop = f"No other column passes at a false discovery rate of {100 * fdr:g}%."
    picks.partners = {int(columns[a]): int(columns[b]) for a, b in signal.partners.items()}
    for place in np.flatnonzero(np.isin(columns, found)).tolist():
        if remark := BY_SHAPE.get(signal.shapes[place]):
            picks.remarks.setdefault(int(columns[place]), remark)
    return picks
