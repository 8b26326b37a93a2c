"""Choose rows of a table that is too long to use whole.

Each row has a priority, a random 64-bit number, and the lowest are drawn. If the priorities are
hashes of the rows' contents, as in `table.row_keys`, the choice depends only on those contents.
"""

import numpy as np

from featsieve.table.hashing import mix, sum_by_label

MIN_GROUPS = 50  # whole groups are drawn if even the largest would fit this often in the sample


def equal_quotas(class_sizes: np.ndarray, size: int) -> np.ndarray:
    """How many of `size` rows each class gives: the same from all, so rare classes stay whole.

    A class gives at least two rows if it has them, even if the total then exceeds `size`.
    """
    rising = np.sort(class_sizes)
    # If the classes before each were taken whole, it and the larger ones would share the rest.
    rest = size - (rising.cumsum() - rising)
    quota = (rest // np.arange(len(rising), 0, -1)).max()
    return np.asarray(np.minimum(class_sizes, max(quota, 2)))


def draw_rows(
    priorities: np.ndarray, classes: np.ndarray, size: int, evenly: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """About `size` rows, with no class left out: their rising indices, and the chance of each.

    Classes are numbered from 0. They give equal numbers of rows if `evenly`, and otherwise give
    in proportion to their sizes.
    """
    if len(classes) <= size:
        return np.arange(len(classes)), np.ones(len(classes))
    class_sizes = np.bincount(classes)
    if evenly:
        quotas = equal_quotas(class_sizes, size)
    else:
        quotas = np.rint(class_sizes * size / len(classes)).astype(int).clip(1, class_sizes)
    by_class = np.split(np.argsort(classes, kind="stable"), class_sizes.cumsum()[:-1])
    drawn = [
        members[np.argpartition(priorities[members], quota - 1)[:quota]]
        for members, quota in zip(by_class, quotas, strict=True)
        if quota
    ]
    rows = np.sort(np.concatenate(drawn))
    return rows, quotas[classes[rows]] / class_sizes[classes[rows]]


def draw_groups(
    priorities: np.ndarray, classes: np.ndarray, groups: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """As `draw_rows`, but by whole groups unless they are too large. They are numbered from 0.

    A group's chance is the mean of the chances that its rows would have by themselves.
    """
    group_sizes = np.bincount(groups)
    if len(classes) <= size or group_sizes.max() * MIN_GROUPS > size:
        return draw_rows(priorities, classes, size)
    class_sizes = np.bincount(classes)
    class_chances = equal_quotas(class_sizes, size) / np.maximum(class_sizes, 1)
    chances = np.bincount(groups, class_chances[classes]) / group_sizes
    # A hash of the sum of a group's priorities serves as its uniform random number.
    is_drawn = mix(sum_by_label(groups, priorities)) / 2.0**64 <= chances
    rows = np.flatnonzero(is_drawn[groups])
    if not np.bincount(classes[rows], minlength=len(class_sizes))[class_sizes > 0].all():
        return draw_rows(priorities, classes, size)  # a rare class was missed
    return rows, chances[groups[rows]]
