"""Find the smallest size that keeps a score, while scoring few sizes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

SIZE_RATIO = 2**0.5  # between neighbouring sizes

MeanScores = dict[int, float]  # by size, or by its place in a series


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

    def passing(self, scores: MeanScores) -> list[int]:
        """Return the sizes that keep the best score, in rising order.

        A size may lose `tolerance` times the lesser of |best| and best - guess. So with a best ROC
        AUC of 0.8, where a guess scores 0.5, a tolerance of 1% allows 0.003. The keys of `scores`
        may also be places in a rising series of sizes, and then so is the result.
        """
        best = max(scores.values())
        allowed_loss = self.tolerance * np.fmin(abs(best), max(best - self.guess, 0))
        return [size for size in sorted(scores) if best - scores[size] <= allowed_loss]

    def run(self, mean_score: Callable[[int], float], start: int) -> int:
        """Return the chosen size. `start` is a guess of it.

        The sizes form a geometric series through `start`. The search scores the largest and
        `start`, and goes on until the size below the smallest that passes is known to fail.
        """
        start = int(np.clip(start, self.smallest, self.largest))
        reach = np.ceil(np.log(self.largest) / np.log(SIZE_RATIO))  # steps enough to span all sizes
        series = start * SIZE_RATIO ** np.arange(-reach, reach + 1)
        sizes = np.unique(series.round().clip(self.smallest, self.largest)).astype(int).tolist()
        scores = {len(sizes) - 1: mean_score(self.largest)}  # by place in `sizes`
        origin = sizes.index(start)
        place: int | None = origin
        while place is not None:
            if place not in scores:
                scores[place] = mean_score(sizes[place])
            place = self._next_place(scores, origin)
        return int(sizes[self.passing(scores)[0]])

    def _next_place(self, scores: MeanScores, origin: int) -> int | None:
        """Return the place in the series to score next, or None if the search is done.

        This is exponential search: the distance from `origin` doubles until the answer is
        bracketed, and the bracket is then bisected.
        """
        passing = self.passing(scores)
        best = max(scores, key=lambda place: scores[place])
        largest = max(scores)
        if largest not in passing and best + 1 not in scores:
            return best + 1  # the model overfits all columns, and its peak may lie further up

        chosen = passing[0]
        if chosen == 0 or chosen - 1 in scores:
            return None
        failed = max((place for place in scores if place < chosen), default=None)
        if failed is None:  # nothing smaller has been scored, so go twice as far below the origin
            return max(chosen - (origin - chosen) - 1, 0)
        middle = (failed + chosen) // 2
        if failed < origin:
            return middle
        twice_as_far_above = failed + (failed - origin) + 1
        return min(twice_as_far_above, middle)
