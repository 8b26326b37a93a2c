"""What a method is asked for, what it answers, and the one tie rule."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

TOLERANCE = 1e-10  # scores this close are tied, and the lower column wins


@dataclass(frozen=True)
class Request:
    size: int | None  # None leaves it to the method
    keep: list[int]  # already chosen
    given: list[int] = field(default_factory=list)  # to be conditioned on, and never picked
    together: list[list[int]] = field(default_factory=list)  # sets that stand or fall as one
    max_size: int | None = None  # a cap on the method's own size; picks beyond it are cut off

    def others(self, columns: np.ndarray) -> np.ndarray:
        """The columns that are not already chosen."""
        return columns[~np.isin(columns, self.keep)] if self.keep else columns


@dataclass
class Picks:
    """Columns in the order picked, `keep` first, and the criterion at each pick."""

    columns: list[int] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    stop: str = ""  # why the method's own rule ended here
    fewest: int = 0  # if it has picked fewer, the next best columns are added
    shortfall: str = ""  # if set, no column may be added to reach a size, and this says why
    ranking: np.ndarray | None = None  # all usable columns, best first, if the method ranks them
    stands_for: dict[int, int] = field(default_factory=dict)  # dropped column: the kept one
    partners: dict[int, int] = field(default_factory=dict)  # columns picked as a pair
    # What a method knows better than the statistics that all share. Arrays span all columns.
    gains: np.ndarray | None = None  # bits added, or that would be; NaN where not measured
    p_values: np.ndarray | None = None
    q_values: np.ndarray | None = None
    directions: np.ndarray | None = None  # 1 if the target rises with it, -1 if it falls, else 0
    remarks: dict[int, str] = field(default_factory=dict)
    explained: float | None = None  # the share of the target; by default gains over entropy
    found_signal: bool | None = None
    luck: np.ndarray | None = None  # the gain that each column could owe to chance
    measure: Callable[[], dict[int, float]] | None = None  # more gains, if they are asked for
    target_kind: str | None = None  # if it read the target in its own way

    def __len__(self) -> int:
        return len(self.columns)

    def add(self, column: int, score: float) -> None:
        self.columns.append(int(column))
        self.scores.append(float(score))


def best(scores: np.ndarray, columns: np.ndarray | None = None) -> int:
    """The position of the highest score. `columns` decides ties where they are not in order."""
    tied = scores >= scores.max() - TOLERANCE
    if columns is None:
        return int(np.argmax(tied))
    return int(tied.nonzero()[0][columns[tied].argmin()])


def ranking(scores: np.ndarray, columns: np.ndarray, size: int | None = None) -> np.ndarray:
    """The first `size` of the columns by falling `scores[column]`; ties keep their order."""
    own = scores[columns]
    if size is not None and 0 < size < len(own):
        near = own >= np.partition(own, -size)[-size] - TOLERANCE
        columns, own = columns[near], own[near]
    order = np.argsort(-own)
    falling, tiers = own[order], np.zeros(len(own), int)
    (falling[1:] < falling[:-1] - TOLERANCE).cumsum(out=tiers[1:])
    # By tier and then by place, as one key: quicker than `lexsort`.
    places = np.sort(tiers * len(own) + order) - tiers * len(own)
    return np.asarray(columns[places[:size]])


def top(scores: np.ndarray, columns: np.ndarray, request: Request) -> Picks:
    """The kept columns, then the best of the others."""
    room = None if request.size is None else request.size - len(request.keep)
    chosen = [*request.keep, *ranking(scores, request.others(columns), room).tolist()]
    return Picks(chosen, scores[chosen].tolist())
