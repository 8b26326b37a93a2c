"""The types of the shared parameters, and checks with messages that name the way out."""

from collections.abc import Hashable, Iterable
from math import inf
from numbers import Integral, Real
from typing import Any, Literal, Protocol, TypeAlias, get_args

import numpy as np

from featsieve.errors import Option, OptionError, suggestion


class _Array(Protocol):
    """Anything that NumPy can convert, such as a pandas Index."""

    def __array__(self) -> Any: ...


Binning = Literal["mdl", "quantile"]
Missing = Literal["category", "ignore", "fill", "entropy"]
TargetKind = Literal["auto", "classes", "numeric", "survival"]
ColumnList: TypeAlias = Iterable[Hashable]  # names, positions or a mask
ColumnSets: TypeAlias = Iterable[ColumnList]
# Not any iterable: text is one, and a type checker would then pass a misspelt "all".
Categorical: TypeAlias = Literal["auto", "all"] | list[Any] | tuple[Any, ...] | range | _Array
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None


def check_choice(name: str, value: Any, choices: Any) -> None:
    """Raise OptionError unless `value` is among `choices`, a `Literal` type or a sequence."""
    choices = get_args(choices) or choices
    # The type is checked first because `in` would compare an array element by element.
    if not isinstance(value, str | Integral | np.bool_) or value not in choices:
        raise OptionError(
            Option(name),
            f" must be one of {list(choices)}, not {value!r}.{suggestion(value, choices)}",
        )


def check_flag(name: str, value: Any) -> None:
    """Raise OptionError unless `value` is True or False."""
    check_choice(name, value, (False, True))


def check_number(
    name: str,
    value: Any,
    low: float,
    high: float = inf,
    *,
    whole: bool = False,
    optional: bool = False,
) -> None:
    """Raise OptionError unless `value` is a finite number from `low` to `high`, both included.

    `whole` asks for an integer, and `optional` also allows None.
    """
    if value is None and optional:
        return
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if is_number and low <= value <= high and value != inf:
        return
    kind = "whole number" if whole else "number"
    bounds = f"of at least {low}" if high == inf else f"from {low} to {high}"
    or_none = ", or None" if optional else ""
    raise OptionError(Option(name), f" must be a {kind} {bounds}{or_none}, not {value!r}.")


def check_n_jobs(n_jobs: Any) -> None:
    """Raise OptionError unless `n_jobs` is a number of threads, negative as in joblib, or None."""
    check_number("n_jobs", n_jobs, -1024, 1024, whole=True, optional=True)
    if n_jobs == 0:
        raise OptionError(
            Option("n_jobs"), " cannot be 0. Use 1 for one thread, or -1 for all cores."
        )


def generator(random_state: Any) -> np.random.Generator:
    """The generator of random numbers that `random_state` stands for."""
    if isinstance(random_state, np.random.RandomState):  # NumPy 1 makes no Generator of these
        return np.random.default_rng(random_state.randint(1 << 31, size=4))
    if not isinstance(random_state, np.random.Generator):
        check_number("random_state", random_state, 0, whole=True, optional=True)
    return np.random.default_rng(random_state)
