"""The flags of `select` that choose a method and set its parameters, and the selector they make."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from featsieve import catalog
from featsieve.cli.spelling import spell
from featsieve.errors import Option, OptionError

# These name columns, which their own flags look up in the file.
_COLUMN_OPTIONS = ("categorical", "keep", "adjust", "together")
_WORDS = {"true": True, "false": False, "none": None}


def build_selector(
    method: str, model: str | None, flagged: dict[str, Any], settings: Sequence[str]
) -> tuple[Any, dict[str, Any]]:
    """Return the selector that the flags ask for, and the parameters that they set in it.

    `flagged` maps each parameter that has a flag of its own to its value, or to None if the flag
    was not given. `settings` are the texts of `--set`. A `model` makes the selector a `SieveCV`.
    """
    options = {name: value for name, value in flagged.items() if value is not None}
    if "n_bins" in options and options.setdefault("binning", "quantile") == "mdl":
        raise OptionError("MDL chooses its own number of bins. Give --bins or --binning mdl.")

    selector = catalog.make_selector(method) if model is None else _model_selector(method, model)
    parameters = selector.get_params(deep=False)
    if "random_state" not in parameters:  # such a method is repeatable already, as --seed asks
        options.pop("random_state", None)
    for name in options:
        if name not in parameters:
            raise _does_not_apply(name, method if model is None else "--model")
    if method == "sieve" and {"n_features", "tolerance"} <= options.keys():
        raise OptionError(
            "-k sets the size, so --tolerance would have no effect. Give one of them."
        )

    options |= dict(map(_parse_setting, settings))
    if model is None:
        return catalog.make_selector(method, **options), options
    unknown = sorted(options.keys() - parameters.keys())
    if unknown:
        known = ", ".join(parameters)
        raise OptionError(f"--model has no option {unknown[0]!r}. Its options are {known}.")
    return selector.set_params(**options), {"model": model} | options


def _model_selector(method: str, model: str) -> Any:
    from featsieve import SieveCV

    if method != "sieve":
        raise OptionError(f"--model chooses a size for sieve's ranking, so not for {method}.")
    return SieveCV(model)


def _does_not_apply(parameter: str, method: str) -> OptionError:
    """The error for a flag that the method lacks. It names the methods that have it."""
    takers = [
        name for name in catalog.METHODS if parameter in catalog.make_selector(name).get_params()
    ]
    flag = spell(Option(parameter))
    if len(takers) == len(catalog.METHODS):
        return OptionError(f"{flag} does not apply to {method}.")
    where = f"--method {' or '.join(takers)}" if takers else "--model"
    return OptionError(f"{flag} does not apply to {method}. It goes with {where}.")


def parse_size(text: str | None) -> int | float | None:
    """Read `-k`: "10" is a number of columns, and "25%" is the share 0.25."""
    if text is None:
        return None
    text = text.strip()
    with suppress(ValueError):
        if text.endswith("%") and 0 < float(text[:-1]) <= 100:
            return float(text[:-1]) / 100
        if int(text) >= 1:
            return int(text)
    raise OptionError(
        f"-k takes a number of columns, such as 10, or a share up to 100%, such as 25%; not {text}."
    )


def _parse_setting(setting: str) -> tuple[str, Any]:
    """Read one `--set NAME=VALUE`."""
    name, equals, text = (part.strip() for part in setting.partition("="))
    name = name.replace("-", "_")
    if not equals:
        raise OptionError(f"--set takes NAME=VALUE, not {setting!r}.")
    if name in _COLUMN_OPTIONS:
        raise OptionError(f"Give --{name} instead of --set {name}.")
    if text.startswith("["):
        try:
            return name, json.loads(text)
        except (ValueError, RecursionError):
            raise OptionError(f'--set {name} takes a list as JSON, such as ["a", "b"].') from None
    return name, _parse_value(text)


def _parse_value(text: str) -> Any:
    """The truth value, None or finite number that `text` spells; otherwise the text itself."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for number_type in (int, float):
        with suppress(ValueError, OverflowError):
            if math.isfinite(number_type(text)):
                return number_type(text)
    return text
