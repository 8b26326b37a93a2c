"""The selectors of a comparison, and the sizes at which each is run."""

from dataclasses import dataclass
from inspect import signature
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone

from featsieve.catalog import METHODS, make_selector
from featsieve.comparison.data import SplitTable
from featsieve.errors import Option, OptionError
from featsieve.selectors.base import Selector
from featsieve.table.columns import column_positions

SIZE_PARAMETERS = ("n_features", "k", "n_features_to_select")
# These describe the table, so they hold for the user's own instances of our selectors too.
TABLE_OPTIONS = ("categorical", "target", "adjust", "together")


@dataclass(frozen=True)
class SelectionMethod:
    """An unfitted selector, and how to run it.

    Attributes
    ----------
    sizes : rising. None stands for the size that the selector was given, or chooses itself.
    is_nested : one fit at the largest size gives the picks at every smaller size.
    is_named : the user gave it by name, so its options are those of `compare`.
    """

    selector: Any
    sizes: tuple[int | None, ...] = (None,)
    is_nested: bool = False
    is_named: bool = False

    def at_size(self, size: int | None) -> Any:
        """Return an unfitted copy that keeps `size` columns."""
        selector = clone(self.selector)
        if size is not None:
            selector.set_params(**{_free_size_parameter(selector): size})
        return selector


def read_sizes(n_features: Any) -> tuple[int, ...]:
    """Return the sizes in a list, smallest first; none for a single number."""
    if isinstance(n_features, str) or not np.iterable(n_features):
        return ()
    sizes = list(n_features)
    are_whole = all(isinstance(size, Integral) and not isinstance(size, bool) for size in sizes)
    if not (sizes and are_whole and min(sizes) > 0):
        raise OptionError(
            Option("n_features"), f" must be a whole number from 1 up, or a list of them: {sizes}."
        )
    return tuple(sorted(set(map(int, sizes))))


def resolve_method(
    given: Any, table: SplitTable, options: dict[str, Any], sizes: tuple[int, ...]
) -> SelectionMethod:
    """Return the method for one item of `compare`'s `methods`, which is a name or a selector.

    It is run at each of `sizes`, unless there are none or it has no size left to set.
    """
    selector = _configured_selector(given, table, options)
    is_ours = isinstance(selector, Selector)
    if is_ours and not takes_target(selector, table):
        raise OptionError(
            f"{type(selector).__name__} cannot take {table.values.target.description}. "
            "Leave it out of ", Option("methods"), ".",
        )  # fmt: skip
    is_named = isinstance(given, str)
    if not (sizes and _free_size_parameter(selector)):
        return SelectionMethod(selector, is_named=is_named)
    is_nested = is_ours and _is_nested(selector, table, sizes[0])
    return SelectionMethod(selector, sizes, is_nested, is_named)


def takes_target(selector: Selector, table: SplitTable) -> bool:
    """Whether the selector can be fitted to the table's target.

    Most only count the target's labels or bins, which is too little for a censored time.
    """
    return selector.takes_any_target or table.values.target.classes_suffice


def _configured_selector(given: Any, table: SplitTable, options: dict[str, Any]) -> Any:
    """Return the selector for a name or an instance, with those of `options` that apply to it.

    A name takes them all. An instance of ours takes the TABLE_OPTIONS that it leaves at their
    defaults, and any other selector takes none.
    """
    options = options | table.reading  # `categorical` and `target`, as the whole table was read
    if len(table.adjusted):  # in one form, so that the selectors share each fold's coding
        options["adjust"] = table.adjusted.tolist()
    if isinstance(given, str):
        return make_selector(given, **options)
    if isinstance(given, Selector):
        unset = [name for name in TABLE_OPTIONS if name in options and _is_default(given, name)]
        return clone(given).set_params(**{name: options[name] for name in unset})
    if hasattr(given, "get_support") and not isinstance(given, type):
        return given
    raise OptionError(
        f"{given!r} is not a selector. Give an instance with fit and get_support, "
        f"or one of {', '.join(METHODS)}."
    )


def _free_size_parameter(selector: Any) -> str:
    """Return the parameter that sets the selector's size; "" if it has none at its default."""
    return next((name for name in SIZE_PARAMETERS if _is_default(selector, name)), "")


def _is_default(selector: Any, name: str) -> bool:
    """Whether the selector has this parameter, and at its default value."""
    parameter = signature(type(selector)).parameters.get(name)
    if parameter is None:
        return False
    return np.array_equal(np.array(getattr(selector, name), object), parameter.default)


def _is_nested(selector: Selector, table: SplitTable, smallest_size: int) -> bool:
    """Whether the picks at each size are the first of those at the largest.

    The method must say so, and no size may cut through `keep` or through a set of `together`.
    """
    forced = column_positions(selector.keep, table.columns.header, len(table.columns), "keep")
    return selector.nested and selector.together is None and len(forced) <= smallest_size
