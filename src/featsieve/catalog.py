"""The methods by the names that the command line and `compare` use."""

from dataclasses import fields
from importlib import import_module
from typing import Any

from featsieve.errors import OptionError, suggestion

METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "sieve": ("Sieve", {}),
    "rmfs": ("RMFS", {}),
    "rmfs-o": ("RMFS", {"refine": True}),
    "su-p": ("SUP", {}),
    "cca-reduct": ("CCAReduct", {}),
    "reduct": ("RoughSetReduct", {}),
    "ig": ("InfoGain", {}),
    "su": ("SymmetricUncertainty", {}),
    "fcbf": ("FCBF", {}),
    "cfs": ("CFS", {}),
    "mrmr": ("MRMR", {}),
    "cmim": ("CMIM", {}),
    "jmi": ("JMI", {}),
    "relieff": ("ReliefF", {}),
}
DEFAULT_METHOD = "sieve"


def make_selector(method: str, **options: Any) -> Any:
    """Build the scikit-learn selector that `method` names, with `options` as its parameters."""
    return _make("featsieve.selectors", method, options)


def make_method(method: str, **options: Any) -> Any:
    """The same without scikit-learn: it can `fit` and `explain`, and imports much sooner."""
    return _make("featsieve.methods", method, options)


def draws(method: str) -> bool:
    """Whether the method has a `random_state`."""
    return hasattr(make_method(method), "random_state")


def _make(package: str, method: str, options: dict[str, Any]) -> Any:
    if method not in METHODS:
        raise OptionError(
            f"There is no method {method!r}.{suggestion(method, METHODS)} "
            f"The methods are {', '.join(METHODS)}."
        )
    class_name, preset = METHODS[method]
    kind = getattr(import_module(package), class_name)
    known = [field.name for field in fields(kind)]
    if unknown := sorted(options.keys() - set(known)):
        raise OptionError(
            f"{method} has no option {unknown[0]!r}.{suggestion(unknown[0], known)} "
            f"Its options are {', '.join(known)}."
        )
    return kind(**preset | options)
