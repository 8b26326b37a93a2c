"""Find the smallest size that keeps a score, while scoring few sizes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

SIZE_RATIO = 2**0.5  # between neighbouring sizes
FIRST_STRIDE = 2  # places in the series, so the first step halves or doubles the size


@dataclass(frozen=True)
class SizeSearch:
    """The rule for the size, and a search that applies it.

    Attributes
    ----------
    smallest, largest : the sizes that may be chosen lie between these.
    tolerance : the share of the best score that a smaller size may give up.
    guess : the score of a model without columns, or NaN.
    """

    smallest: int
    largest: int
    tolerance: float
    guess: float

    def allowance(self, best: float) -> float:
        """Return how far below the best score a size may fall.

        A score counts only as far as it beats guessing: 1% of a ROC AUC of 0.8 is 0.003.
        """
        return self.tolerance * float(np.fmin(abs(best), max(best - self.guess, 0)))

    def choose(self, scores: dict[int, float]) -> int:
        """Return the smallest size whose score is within the allowance of the best one."""
        best = max(scores.values())
        return min(size for size, score in scores.items() if score >= best - self.allowance(best))

    def run(self, score_of: Callable[[int], float], start: int) -> int:
        """Return the chosen size. `start` is a guess of it, and `score_of(size)` a mean score.

        The sizes form a geometric series. The search scores the largest and the one nearest to
        `start`, and then bisects the series until the size below the chosen one is known to fail.
        """
        count = np.log(self.largest / self.smallest) / np.log(SIZE_RATIO)
        series = np.geomspace(self.smallest, self.largest, round(count) + 1 + (count > 0))
        sizes = np.unique(series.round().astype(int)).tolist()
        scores = {len(sizes) - 1: score_of(self.largest)}  # by place in the series
        place: int | None = int(np.abs(np.log(np.divide(sizes, start))).argmin())
        while place is not None:
            if place not in scores:
                scores[place] = score_of(sizes[place])
            place = self._next_place(scores)
        return int(sizes[self.choose(scores)])

    def _next_place(self, scores: dict[int, float]) -> int | None:
        """Return the place in the series to score next, or None if the search is done."""
        last = max(scores)
        best = max(scores, key=lambda place: (scores[place], -place))
        overfits = scores[last] < scores[best] - self.allowance(scores[best])
        if overfits and min(place for place in scores if place > best) > best + FIRST_STRIDE:
            return best + FIRST_STRIDE  # the curve has a peak, which may lie further up

        chosen = self.choose(scores)
        failed = [place for place in scores if place < chosen]
        if chosen == 0 or chosen - 1 in failed:
            return None
        if failed:
            return (max(failed) + chosen) // 2
        # Nothing smaller has failed yet, so go down by strides that double.
        passed_above = [place for place in scores if chosen < place < min(last, best + 1)]
        return max(chosen - FIRST_STRIDE * 2 ** len(passed_above), 0)
