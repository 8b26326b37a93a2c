"""Drop the columns that cannot help whatever the target: empty, constant, IDs and near copies.

Likeness runs from 0 to 1. It is the absolute rank correlation, Cramer's V or the correlation ratio,
as suits the kinds of the two columns.
"""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
import pandas as pd

from featsieve import progress, threads
from featsieve.table.columns import BOOLEAN, Columns
from featsieve.table.likeness import LikenessMeter
from featsieve.table.quick_profile import Profile

BLOCK = 1_280  # columns that are compared with each other, or with as many kept ones, at once
ROUNDING = 1e-9
SAMPLED_ROWS = 2_048  # on which distinct values are counted, to order the columns
KEY_LEVELS = 100  # a column of labels with more is taken for a key, such as a customer's ID
NO_COLUMNS = np.zeros(0, int)


@dataclass
class Pruning:
    """The verdict on each column. All arrays are (n_columns,)."""

    reasons: np.ndarray  # why a column is dropped, or "" if it is kept
    stand_ins: np.ndarray  # the kept column that is most like a dropped copy, or else -1
    likeness: np.ndarray  # to that column, or else NaN


def prune(
    raw: Columns, profile: Profile, max_correlation: float, max_missing: float, keep: np.ndarray
) -> Pruning:
    """Screen the columns, then drop copies. Those at the positions `keep` are never dropped."""
    reasons = np.full(len(raw), "", object)
    reasons[profile.is_identifier] = "identifier"
    reasons[profile.missing_share > max_missing + ROUNDING] = "mostly empty"
    reasons[profile.is_constant] = "constant"
    reasons[profile.missing_share == 1] = "empty"
    reasons[keep] = ""

    columns = np.flatnonzero(reasons == "")
    stand_ins, likeness = find_copies(raw, columns, profile.missing_share, max_correlation, keep)
    reasons[likeness > 0] = "near copy"
    reasons[likeness > 1 - ROUNDING] = "copy"
    return Pruning(reasons, stand_ins, likeness)


def find_copies(
    raw: Columns,
    columns: np.ndarray,
    missing_share: np.ndarray,
    max_correlation: float,
    keep: np.ndarray = NO_COLUMNS,
) -> tuple[np.ndarray, np.ndarray]:
    """Keep each of `columns` in turn, unless it is too like one that is kept already.

    Those in `keep` go first, and stay. `missing_share` and both results have an entry for each
    column of the table. They are the kept column that stands in for it, or -1, and its likeness to
    that column, or NaN.
    """
    columns = np.append(keep, _by_preference(raw, np.setdiff1d(columns, keep), missing_share))
    limit = min(max_correlation + ROUNDING, 1 - ROUNDING)  # so exact copies go even at 1
    search = _GreedySearch(raw, columns, keep, limit)
    for span in threads.spans(len(columns), BLOCK):
        progress.report("comparing columns", span.start, len(columns))
        search.add(columns[span])
    return search.stand_ins, np.where(search.stand_ins >= 0, search.likeness, np.nan)


def _by_preference(raw: Columns, columns: np.ndarray, missing_share: np.ndarray) -> np.ndarray:
    """The columns with the fewest gaps first, and otherwise in the table's order.

    A column of labels is as like a coarser one as a copy is, but only the finer can stand for
    both. So where there are labels, more distinct values go first: a town before its country, and
    an age before its band. Numbers with more values than any column of labels count alike.

    A key would stand for all the attributes of what it names, and a model can learn little from
    it. So labels with over KEY_LEVELS levels go last, and of those the coarsest first.
    """
    detail = np.zeros(len(columns))  # the number of distinct values, less one
    is_label = raw.kinds[columns] > BOOLEAN  # categories and text
    if is_label.any():
        rows = slice(None, None, raw.n_rows // SAMPLED_ROWS + 1)
        for span in threads.spans(len(columns), BLOCK):
            values = np.sort(raw.floats(columns[span], rows), axis=0)
            detail[span] = (values[1:] > values[:-1]).sum(axis=0)
        is_key = is_label & (detail >= KEY_LEVELS)
        most = detail[is_label & ~is_key].max(initial=-1) + 1
        detail = np.where(is_key, -detail, np.minimum(detail, most))
    return np.asarray(columns[np.lexsort((-detail, missing_share[columns]))])


class _GreedySearch:
    """Goes through columns in order of preference, and keeps each that is like no kept one.

    It takes a block at a time, so that no matrix of all pairs is ever held.
    """

    def __init__(self, raw: Columns, columns: np.ndarray, forced: np.ndarray, limit: float) -> None:
        self.raw = raw
        self.limit = limit
        self.meter = LikenessMeter(raw, None, columns, limit)
        self.is_forced = np.isin(np.arange(len(raw)), forced)
        self.kept = np.zeros(0, int)
        self.by_digest: dict[bytes, int] = {}  # kept columns whose likeness cannot be measured
        self.stand_ins = np.full(len(raw), -1)
        self.likeness = np.zeros(len(raw))  # of each column to its stand-in

    def add(self, block: np.ndarray) -> None:
        """Decide on the next columns: against earlier blocks, and then among themselves."""
        for span in threads.spans(len(self.kept), BLOCK):
            self._note_closest(block, self.kept[span], self.meter.between(block, self.kept[span]))

        matrix = self.meter.between(block, block)
        is_kept = np.zeros(len(block), bool)
        is_covered = self.stand_ins[block] >= 0  # is a kept column too like it?
        for place, column in enumerate(block.tolist()):
            if not is_covered[place] and matrix[place, place] < self.limit:
                is_covered[place] = self._is_exact_copy(column)
            if self.is_forced[column] or not is_covered[place]:
                is_kept[place] = True
                is_covered |= matrix[place] > self.limit
        if is_kept.any():
            # Only an earlier column may stand in for a dropped one.
            to_earlier = np.tril(matrix, -1)[np.ix_(~is_kept, is_kept)]
            self._note_closest(block[~is_kept], block[is_kept], to_earlier)
        self.kept = np.append(self.kept, block[is_kept])

    def _note_closest(self, columns: np.ndarray, kept: np.ndarray, matrix: np.ndarray) -> None:
        """Give each of `columns` the most alike of `kept` as its stand-in, if above the limit.

        `matrix` (columns, kept) has the likenesses. A stand-in is replaced only by a closer one.
        """
        closest = matrix.max(axis=1)
        is_closer = closest > np.maximum(self.likeness[columns] + ROUNDING, self.limit)
        is_closer &= ~self.is_forced[columns]
        self.likeness[columns[is_closer]] = closest[is_closer]
        self.stand_ins[columns[is_closer]] = kept[matrix[is_closer].argmax(axis=1)]

    def _is_exact_copy(self, column: int) -> bool:
        """Does the column equal an earlier one? If so, that becomes its stand-in.

        This is for a column that is not even like itself, such as one value beside gaps.
        """
        first = self.by_digest.setdefault(_digest(self.raw, column), column)
        if first == column or self.is_forced[column]:
            return False
        self.stand_ins[column] = first
        self.likeness[column] = 1
        return True


def _digest(raw: Columns, column: int) -> bytes:
    """A hash of a column's values. For labels or a single value, only of which rows are equal."""
    values = raw.floats([column])[:, 0]
    pattern = pd.factorize(values)[0]
    is_number = not raw.nominal[column] and pattern.max() > 0
    return blake2b((values if is_number else pattern).tobytes()).digest()
