"""Checks of parameters, with messages that name the way out."""

from collections.abc import Sequence
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

from featsieve.errors import OptionError, suggestion


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    if not isinstance(value, str | Integral | np.bool_) or value not in choices:
        raise OptionError(
            f"{name} must be one of {list(choices)}, not {value!r}.{suggestion(value, choices)}"
        )


def check_flag(name: str, value: Any) -> None:
    check_choice(name, value, (False, True))


def generator(random_state: Any) -> np.random.Generator:
    if not isinstance(random_state, np.random.Generator | np.random.RandomState):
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
            f"{name} must be a {'whole ' * whole}number {span}{', or None' * optional}, "
            f"not {value!r}."
        )
