"""Views that matter only together, as in XOR."""

import numpy as np

from featsieve import threads
from featsieve.inference.sample.building import Sample
from featsieve.inference.sample.drawing import quotas
from featsieve.information.chance import log_tail
from featsieve.kernels.pairs import best_partners
from featsieve.table.coded import running

PAIR_ROWS = 4_096  # in the search; the pairs that it finds are tested on all rows
PAIR_STEPS = 3e8  # the search takes as many views as fit in this much work
TESTED_PAIRS = 32
STRATA = 3


def interactions(
    sample: Sample, likeliest: np.ndarray, effects: np.ndarray, steps: float = PAIR_STEPS
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of views whose product goes with the effects, and the log of each one's p-value.

    It searches the first of `likeliest`, and charges the p-values for all the pairs among them.
    """
    strata = sample.response.classes
    if strata is None:
        lead = effects[:, 0]
        strata = np.searchsorted(np.unique(np.quantile(lead, np.arange(1, STRATA) / STRATA)), lead)
    strata = np.unique(strata, return_inverse=True)[1]
    order, counts = np.lexsort((sample.keys, strata)), np.bincount(strata)
    sizes = quotas(counts, PAIR_ROWS)
    groups = [
        order[start : start + size] for start, size in zip(running(counts), sizes, strict=False)
    ]
    places = np.sort(likeliest[: int(np.sqrt(2 * steps / (sizes.sum() / 64 + 4 * len(sizes))))])
    statistics, partners = _search(sample, places, groups)
    strongest = np.argsort(-statistics.round(8), kind="stable")[:TESTED_PAIRS]
    pairs = np.column_stack([places[partners[strongest]], places[strongest]])
    pairs = pairs[np.not_equal(*sample.views.columns[pairs.T])]
    if not len(pairs):
        return pairs, np.zeros(0)
    return pairs, product_tests(sample, pairs, effects) + np.log(
        len(places) * (len(places) - 1) / 2
    )


def product_tests(sample: Sample, pairs: np.ndarray, effects: np.ndarray) -> np.ndarray:
    """Each sum is judged by the spread of its own terms or of shuffled ones, whichever is wider."""
    first, second = (sample.normal_lines(side) for side in pairs.T)
    products = first * second
    products -= products.mean(axis=1, keepdims=True)
    for line in (first, second):  # or a skewed view would pass on its own trend
        slopes = np.einsum("ji,ji->j", products, line) / (np.einsum("ji,ji->j", line, line) + 1e-9)
        products -= slopes[:, None] * line
    sums, variances = products @ effects, np.mean(effects**2, axis=0)
    products **= 2
    spreads = np.maximum(products @ effects**2, np.outer(products.sum(axis=1), variances))
    statistics = sums**2 / (spreads + 1e-3) @ variances / sample.inflation[pairs].max(axis=1)
    return log_tail(max(round(variances.sum()), 1), statistics)


def _search(
    sample: Sample, places: np.ndarray, groups: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Halve each view, and find for each the earlier one whose overlap differs most by group."""
    views, sizes, t = sample.views, np.array([len(group) for group in groups]), len(places)
    word_bounds, rows = running(-(-sizes // 64)), np.concatenate(groups)
    packed = np.zeros((t, 8 * word_bounds[-1]), np.uint8)
    middles = sample.by_view(sample.ordered & (sample.scores <= 1e-9)).astype(np.uint8)
    ends = (views.levels - views.has_gaps).astype(np.uint8)
    shares = np.empty((len(sizes), t))

    def pack(span: slice) -> None:
        own = places[span]
        codes, nominal = views.codes[own], views.nominal[own]
        upper = (codes >= middles[own, None]) & (codes < ends[own, None])
        upper[nominal] = views.values[own[nominal]] > 0
        parts = np.hsplit(upper.take(rows, axis=1), sizes.cumsum()[:-1])
        for members, word, own_shares in zip(parts, word_bounds, shares, strict=False):
            own_shares[span] = members.sum(axis=1, dtype=np.int32) / members.shape[1]
            octets = np.packbits(members, axis=1)
            packed[span, 8 * word : 8 * word + octets.shape[1]] = octets

    threads.run(pack, threads.spans(t, (1 << 18) // len(sample)))
    bits = np.ascontiguousarray(packed.view(np.uint64).T)
    statistics, partners, jobs = np.zeros(t), np.zeros(t, int), 1 + t // 256
    layout = bits, word_bounds, sizes.astype(float), shares

    def search(job: int) -> None:
        scratch = np.zeros(t, np.int64), np.zeros(t), np.zeros(t)
        best_partners(*layout, job, jobs, *scratch, statistics, partners)

    threads.run(search, range(jobs))
    return statistics, partners
