"""One step of Fleuret's lazy forward selection for mRMR and CMIM, on a dense table in memory.

A candidate x has the relevance I(x; y), and a term for each column s picked so far. Its tally is
the sum of the terms I(x; s) for mRMR, and the least of the terms I(x; y | s) for CMIM. A further
term can only lower a score, so a candidate is updated only while it could still win.

`filters/greedy.py` defines the criteria and runs the same search on any table. There each round of
terms is a call from Python, which costs far more than counting a few short pairs.
"""

import numpy as np

from featsieve.kernels.counting import count_pairs
from featsieve.kernels.information import informations
from featsieve.kernels.jit import inlined, kernel

DIFFERENCE, QUOTIENT, MINIMUM = range(3)  # the scores of the two forms of mRMR, and of CMIM
QUOTIENT_FLOOR = 1e-4  # added to the redundancy, which may be 0


@inlined
def _score(rule: int, relevance: float, tally: float, n_picks: int) -> float:
    if rule == MINIMUM:
        return min(relevance, tally)
    if rule == DIFFERENCE:
        return relevance - tally / n_picks
    return relevance / (tally / n_picks + QUOTIENT_FLOOR)


@kernel
def find_contenders(
    rule: int,
    candidates: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    picks: np.ndarray,
    pick_relevance: np.ndarray,
    table: tuple[np.ndarray, ...],
    total: float,
    lookup: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    tolerance: float,
    contenders: np.ndarray,
    scores: np.ndarray,
) -> tuple[int, int]:
    """List the candidates within `tolerance` of the best score, updating tallies only as needed.

    `candidates` is (columns, relevance, exclusion, tally, n_terms), by falling relevance apart from
    those already picked, which have a nonzero exclusion. A tally holds the terms of the first
    `n_terms` of the columns `picks`. `table` is the first eight arguments of `count_pairs`, by
    class for CMIM only. `total` and `lookup` are as for `informations`.

    `pick_relevance` is that of each of `picks`. It fills the start of `contenders`, with indices
    into `columns`, and of `scores`. It returns how many there are and how many terms it computed.
    """
    columns, relevance, exclusion, tally, n_terms = candidates
    n_picks = len(picks)
    empty_tally = np.inf if rule == MINIMUM else 0.0
    to_beat = -np.inf
    n_listed = 0
    n_computed = 0
    for j in range(len(columns)):
        if exclusion[j]:
            continue
        if _score(rule, relevance[j], empty_tally, n_picks) < to_beat:
            break  # no later candidate is more relevant
        score = _score(rule, relevance[j], tally[j], n_picks)
        while score >= to_beat and n_terms[j] < n_picks:
            information = _information(columns[j], picks[n_terms[j]], table, total, lookup, scratch)
            if rule == MINIMUM:  # I(x; y | pick) = I(x, pick; y) - I(pick; y)
                tally[j] = min(tally[j], information - pick_relevance[n_terms[j]])
            else:
                tally[j] += information
            n_terms[j] += 1
            n_computed += 1
            score = _score(rule, relevance[j], tally[j], n_picks)
        if score >= to_beat:
            contenders[n_listed] = j
            scores[n_listed] = score
            n_listed += 1
            to_beat = max(to_beat, score - tolerance)

    n_left = 0
    for i in range(n_listed):  # drop those that a later one overtook
        if scores[i] >= to_beat:
            contenders[n_left] = contenders[i]
            scores[n_left] = scores[i]
            n_left += 1
    return n_left, n_computed


@inlined
def _information(
    a: int,
    b: int,
    table: tuple[np.ndarray, ...],
    total: float,
    lookup: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> float:
    """I(a; b), or I(a, b; y) if `table` is by class.

    `scratch` is four integers, room for the largest pair's counts, the zeroed `column_totals` of
    `informations`, and (2, 1) floats.
    """
    codes, bounds, weights, starts, bit_starts, word_bounds, bits, margins = table
    integers, cells, column_totals, out = scratch
    first, second, height, width = integers[0:1], integers[1:2], integers[2:3], integers[3:4]
    first[0] = a
    second[0] = b
    height[0] = starts[a + 1] - starts[a]
    width[0] = starts[b + 1] - starts[b]
    n_classes = len(bounds) - 1
    if n_classes > 1:
        height[0] *= width[0]
        width[0] = n_classes

    for cell in range(height[0] * width[0]):
        cells[cell] = 0.0
    out[0, 0] = 0.0
    count_pairs(
        codes, bounds, weights, starts, bit_starts, word_bounds, bits, margins, first, second, cells
    )
    informations(cells, height, width, total, lookup, column_totals, out)
    return float(out[0, 0])
