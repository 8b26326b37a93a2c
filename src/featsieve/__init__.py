"""Fast feature selection, with reasons, for wide, incomplete, mixed-type tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from featsieve.errors import *  # noqa: F403
    from featsieve.evaluation import *  # noqa: F403
    from featsieve.io import *  # noqa: F403
    from featsieve.selectors import *  # noqa: F403

__version__ = "0.1.0"

# Names load on first use, so that `featsieve --help` imports no numerical library.
_EXPORTS = {
    "errors": "FeatsieveError FeatsieveWarning InputError LimitError OptionError",
    "evaluation": "Comparison compare",
    "io": "read_table",
    "selectors": "CCAFusion CCAReduct CFS CMIM FCBF InfoGain JMI MDLDiscretizer MRMR RMFS ReliefF "
    "RoughSetReduct SUP Sieve SymmetricUncertainty",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("featsieve.plot")
    if name in _HOMES:
        return getattr(import_module(f"featsieve.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'featsieve' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "plot"]
