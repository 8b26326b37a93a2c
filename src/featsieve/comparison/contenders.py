"""The selectors of a comparison, and the sizes at which each is run."""

from dataclasses import dataclass
from inspect import signature
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone

from featsieve.catalog import METHODS, make_selector
from featsieve.comparison.cases import Case
from featsieve.errors import Option, OptionError
from featsieve.selectors.base import Selector
from featsieve.table.columns import column_positions

SIZE_PARAMETERS = ("n_features", "k", "n_features_to_select")
# These describe the table, so they hold for the user's own instances of our selectors too.
TABLE_OPTIONS = ("categorical", "target", "adjust", "together")


@dataclass(frozen=True)
class Contender:
    """An unfitted selector. A size of None is the one that it was given, or its own choice."""

    selector: Any
    sizes: tuple[int | None, ...] = (None,)
    nested: bool = False  # so one fit at the largest size gives the picks at every size
    encoded: bool = False  # it needs the columns as numbers, without gaps
    by_name: bool = False  # so its options are those of `compare`

    def at(self, size: int | None) -> Any:
        selector = clone(self.selector)
        return selector if size is None else selector.set_params(**{_open_size(selector): size})


def read_sizes(n_features: Any) -> tuple[int, ...]:
    """Return the sizes in a list, smallest first; none for a single number."""
    if isinstance(n_features, str) or not np.iterable(n_features):
        return ()
    sizes = list(n_features)
    whole = all(isinstance(size, Integral) and not isinstance(size, bool) for size in sizes)
    if not (sizes and whole and min(sizes) > 0):
        raise OptionError(
            Option("n_features"), f" must be a whole number from 1 up, or a list of them: {sizes}."
        )
    return tuple(sorted(set(map(int, sizes))))


def make_contender(
    method: Any, case: Case, options: dict[str, Any], sizes: tuple[int, ...]
) -> Contender:
    options = options | case.reading
    if len(case.adjusted):  # in one form, so that the selectors share each fold's coding
        options["adjust"] = case.adjusted.tolist()
    if by_name := isinstance(method, str):
        selector = make_selector(method, **options)
    elif isinstance(method, Selector):
        given = method.get_params()
        unset = [key for key in TABLE_OPTIONS if key in options and _is_default(method, key, given)]
        selector = clone(method).set_params(**{key: options[key] for key in unset})
    elif hasattr(method, "get_support") and not isinstance(method, type):
        selector = method
    else:
        raise OptionError(
            f"{method!r} is not a selector. Give an instance with fit and get_support, "
            f"or one of {', '.join(METHODS)}."
        )
    ours, sized = isinstance(selector, Selector), sizes and _open_size(selector)
    if ours and not can_select(selector, case):
        raise OptionError(
            f"{type(selector).__name__} cannot take {case.task.description}. Leave it out of ",
            Option("methods"),
            ".",
        )
    return Contender(
        selector,
        sizes if sized else (None,),
        nested=bool(sized) and ours and _is_nested(selector, case, sizes[0]),
        encoded=not ours and not case.suits(selector),
        by_name=by_name,
    )


def can_select(selector: Selector, case: Case) -> bool:
    return selector.takes_any_target or case.faithful


def _open_size(selector: Any) -> str:
    """Return the parameter that sets the selector's size, if the user has left it alone."""
    given = selector.get_params(deep=False)
    return next((key for key in SIZE_PARAMETERS if _is_default(selector, key, given)), "")


def _is_default(selector: Any, key: str, given: dict[str, Any]) -> bool:
    parameter = signature(type(selector)).parameters.get(key)
    return parameter is not None and np.array_equal(np.array(given[key], object), parameter.default)


def _is_nested(selector: Selector, case: Case, least: int) -> bool:
    """A size may not cut through the columns that must be kept, or a set that stays together."""
    forced = column_positions(selector.keep, case.columns.header, len(case.columns), "keep")
    return selector.nested and selector.together is None and len(forced) <= least
