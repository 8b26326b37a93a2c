"""What the methods that work on a sample share: drawing it, and reporting its signal."""

import numpy as np

from featsieve.inference.sample import Sample, sample_of
from featsieve.inference.sample.signal import Signal
from featsieve.information.chance import FALSE_DISCOVERY_RATE
from featsieve.information.directions import class_heights, directions
from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Request, ranking

CELLS = 1 << 25  # in a sample, at five bytes each


def sampled(stats: Statistics, request: Request, rows: int, seed: int) -> Sample:
    """About so many rows of the usable columns, or of the most relevant if they are too many."""
    scheme = stats.scheme
    room = CELLS // min(max(scheme.n_rows, 256), rows)
    leaders = ranking(stats.relevance + scheme.split_gain, np.flatnonzero(scheme.usable), room)
    mates = [column for columns in request.together for column in columns]
    columns = np.union1d(leaders, [*request.keep, *request.given, *mates]).astype(int)
    return sample_of(stats, columns, leaders, request.given, rows, seed)


def describe(
    picks: Picks, stats: Statistics, sample: Sample, signal: Signal, q_values: np.ndarray
) -> np.ndarray:
    """Give `picks` the q-values, directions and readings of the columns. Returns the first."""
    columns, found = sample.first_columns, q_values <= FALSE_DISCOVERY_RATE
    left_out = np.count_nonzero(stats.scheme.usable[columns]) < stats.scheme.usable.sum()
    picks.q_values = stats.q_values.copy() if left_out else np.ones(len(stats.scheme))
    picks.directions = directions(stats)
    picks.q_values[columns] = q_values
    if (heights := class_heights(stats)) is not None:  # where MDL made no cut, the trend decides
        sense = np.sign(sample.response.columns[:, 0] @ heights[sample.classes])
        uncut = ~stats.scheme.live[columns] | bool(sample.given)
        uncut &= ~sample.views.nominal[: len(columns)]
        picks.directions[columns[uncut]] = sense * signal.slopes[uncut]
    picks.directions[picks.q_values > FALSE_DISCOVERY_RATE] = 0
    readings = sample.views.readings[signal.best_views]
    told = found & (readings != "")
    picks.remarks = dict(zip(columns[told].tolist(), readings[told], strict=True))
    picks.target_kind = sample.response.kind
    return picks.q_values
