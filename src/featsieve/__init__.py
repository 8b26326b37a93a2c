"""Fast feature selection, with reasons, for wide, incomplete, mixed-type tables."""

from importlib import import_module
from typing import Any

from featsieve.exports import HOMES

__version__ = "0.2.0"
__all__ = sorted(name for name, home in HOMES.items() if home != __name__)


# Names load on first use, so that `featsieve --help` imports no numerical library.
def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module 'featsieve' has no attribute {name!r}")
    if HOMES[name] == __name__:
        return import_module(f"{__name__}.{name}")
    return getattr(import_module(HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(HOMES)
