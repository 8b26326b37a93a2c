"""A table and its target, for several selectors to share."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False, repr=False)
class Dataset:
    """Pass this to `fit` in place of X and y, and selectors with equal options code it once.

    The table must not change while the dataset is in use.
    """

    X: Any
    y: Any
    sample_weight: Any = None
    groups: Any = None  # an array, or a column of X by name or position
    order: Any = None  # the rows' times, given in the same way
    names: Any = field(default=None, kw_only=True)  # for a matrix, which cannot carry its own
    # The cache: each set of coding options so far, with the table as it was binned under them.
    coded: list[tuple[Any, Any]] = field(default_factory=list, init=False)
