"""The types of the shared parameters, and checks with messages that name the way out."""

from collections.abc import Hashable, Iterable
from math import inf
from numbers import Integral, Real
from typing import Any, Literal, Protocol, TypeAlias, get_args

import numpy as np

from featsieve.errors import Option, OptionError, suggestion


class _Array(Protocol):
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
    """`choices` is a `Literal` type or a sequence."""
    choices = get_args(choices) or choices
    if not isinstance(value, str | Integral | np.bool_) or value not in choices:
        raise OptionError(
            Option(name),
            f" must be one of {list(choices)}, not {value!r}.{suggestion(value, choices)}",
        )


def check_flag(name: str, value: Any) -> None:
    check_choice(name, value, (False, True))


def generator(random_state: Any) -> np.random.Generator:
    """The generator of random numbers that `random_state` stands for."""
    if isinstance(random_state, np.random.RandomState):  # NumPy 1 makes no Generator of these
        return np.random.default_rng(random_state.randint(1 << 31, size=4))
    if not isinstance(random_state, np.random.Generator):
        check_number("random_state", random_state, 0, whole=True, optional=True)
    return np.random.default_rng(random_state)


def check_number(
    name: str,
    value: Any,
    low: float,
    high: float = inf,
    *,
    whole: bool = False,
    optional: bool = False,
) -> None:
    if value is None and optional:
        return
    number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (number and low <= value <= high and value != inf):
        span = f"of at least {low}" if high == inf else f"from {low} to {high}"
        raise OptionError(
            Option(name),
            f" must be a {'whole ' * whole}number {span}{', or None' * optional}, not {value!r}.",
        )
