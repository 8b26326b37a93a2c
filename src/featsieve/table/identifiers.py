"""Tell distinct whole numbers that measure something from those that only number the rows."""

from typing import Any

import numpy as np

from featsieve.errors import Message, Option
from featsieve.table.evidence.tails import log_tail
from featsieve.table.findings import Findings

RELATED = 0.005  # one true identifier in 200 seems as related to the target
FULL_GRID = 0.5


def measurements(
    found: Findings, columns: np.ndarray, prior: np.ndarray, names: list[Any]
) -> tuple[list[int], list[Message]]:
    """Of numbers that look like identifiers, those that are related to the target and so stay.

    Whenever that is in doubt, a warning names the column.
    """
    evidence, target = found.study.evidence, found.study.target
    worth = np.full(len(columns), evidence.rows / evidence.total)
    by_trend = found.trends.log_p(columns, prior, worth, evidence.rows, target.ordered)
    by_cut = log_tail(len(prior) - 1, np.log(4) * found.gains[columns] * worth)
    related = np.minimum(by_trend, by_cut + np.log(found.distinct[columns])) < np.log(RELATED)
    kept, warnings = [], []
    for column, is_related in zip(columns.tolist(), related, strict=True):
        walk, name = found.walks[column], names[column]
        if not (is_related or (walk.sorts_classes and target.ordered)):
            continue
        if found.distinct[column] < FULL_GRID * found.spans[column]:
            kept.append(column)
        elif walk.is_counter and walk.sorts_classes:
            continue  # the row number of a file that is sorted by its target
        elif target.ordered or not (walk.is_counter or walk.sorts_classes):
            kept.append(column)
            warnings.append(
                Message(
                    f"Column {name!r} has its own whole number in every row, as a row counter "
                    "has, and is related to the target. Leave it out if it only numbers the rows."
                )
            )
        else:
            warnings.append(
                Message(
                    f"Column {name!r} is related to the target, but looks like a row counter and "
                    "was left out. If it measures something, name it in ",
                    Option("keep"),
                    ".",
                )
            )
    return kept, warnings
