"""The methods by the names that the command line and `compare` use."""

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
    """Build the unfitted selector that `method` names, with its parameters set to `options`."""
    if method not in METHODS:
        raise OptionError(
            f"There is no method {method!r}.{suggestion(method, METHODS)} "
            f"The methods are {', '.join(METHODS)}."
        )
    class_name, preset = METHODS[method]
    selector = getattr(import_module("featsieve"), class_name)(**preset)
    known = selector.get_params()
    if unknown := sorted(options.keys() - known.keys()):
        raise OptionError(
            f"{method} has no option {unknown[0]!r}.{suggestion(unknown[0], known)} "
            f"Its options are {', '.join(known)}."
        )
    return selector.set_params(**options)
