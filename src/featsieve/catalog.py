"""The methods by the names that the command line and `compare` use."""

from importlib import import_module
from typing import Any

from featsieve.errors import OptionError, suggestion
from featsieve.exports import HOMES

DEFAULT_METHOD = "sieve"
# Settings of a selector that are known by a name of their own.
_VARIANTS: dict[str, dict[str, dict[str, Any]]] = {
    "RMFS": {"rmfs-o": {"refine": True}, "rmfs-published": {"augment": "copies"}}
}


def _methods() -> dict[str, tuple[str, dict[str, Any]]]:
    methods: dict[str, tuple[str, dict[str, Any]]] = {}
    for class_name, home in HOMES.items():
        package, _, module = home.rpartition(".")
        if package == "featsieve.selectors":
            presets = {module.replace("_", "-"): {}, **_VARIANTS.get(class_name, {})}
            methods |= {name: (class_name, preset) for name, preset in presets.items()}
    return methods


METHODS = _methods()


def make_selector(method: str, **options: Any) -> Any:
    """Build the scikit-learn selector that `method` names, with `options` as its parameters."""
    if method not in METHODS:
        raise OptionError(
            f"There is no method {method!r}.{suggestion(method, METHODS)} "
            f"The methods are {', '.join(METHODS)}."
        )
    class_name, preset = METHODS[method]
    kind = getattr(import_module(HOMES[class_name]), class_name)
    known = kind().get_params()
    if unknown := sorted(options.keys() - known.keys()):
        raise OptionError(
            f"{method} has no option {unknown[0]!r}.{suggestion(unknown[0], known)} "
            f"Its options are {', '.join(known)}."
        )
    return kind(**preset | options)


def draws(method: str) -> bool:
    """Whether the method has a `random_state`."""
    return hasattr(make_selector(method), "random_state")
