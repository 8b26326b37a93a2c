"""The selection methods, by the names that the command line and `compare` use."""

from importlib import import_module
from typing import Any

from featsieve.errors import OptionError, suggestion

DEFAULT_METHOD = "sieve"

# For each name, the public class and the parameters that the name presets. Classes are given by
# name so that the command line can list the methods without importing scikit-learn.
METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "sieve": ("Sieve", {}),
    "all-relevant": ("AllRelevant", {}),
    "rmfs": ("RMFS", {}),
    "rmfs-o": ("RMFS", {"refine": True}),
    "rmfs-published": ("RMFS", {"augment": "copies"}),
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


def make_selector(method: str, **options: Any) -> Any:
    """Build the scikit-learn selector that `method` names, with `options` as its parameters."""
    if method not in METHODS:
        raise OptionError(
            f"There is no method {method!r}.{suggestion(method, METHODS)} "
            f"The methods are {', '.join(METHODS)}."
        )
    class_name, preset = METHODS[method]
    selector_class = getattr(import_module("featsieve"), class_name)
    known = selector_class().get_params()
    unknown = sorted(options.keys() - known.keys())
    if unknown:
        raise OptionError(
            f"{method} has no option {unknown[0]!r}.{suggestion(unknown[0], known)} "
            f"Its options are {', '.join(known)}."
        )
    return selector_class(**(preset | options))
