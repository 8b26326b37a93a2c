"""How every kernel is compiled."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event

from featsieve import progress

Function = TypeVar("Function", bound=Callable[..., Any])

CACHE_LINE = 64

# numba checks every signed index for wrap-around, which stops loops from vectorising.
unsigned: Any = numba.uintp
signed: Any = numba.intp


@cache
def _digest(module: str) -> str:
    """A hash of the source of a file of kernels, and of the files of kernels that it imports.

    numba checks a cached kernel against its own file only, though it holds code from others too.
    It names the cache's files after the function, so that name carries this digest.
    """
    source = Path(__file__).with_name(f"{module}.py").read_text("utf-8")
    imported = re.findall(r"^from featsieve\.kernels(?:\.| import )(\w+)", source, re.MULTILINE)
    return sha256("".join([source, *map(_digest, imported)]).encode()).hexdigest()[:12]


class _Cache(caching.FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Load without first setting up the compiler, which is a tenth of a command's time.

        Compiled code needs that only for numba's runtime, which no kernel uses.
        """
        return super().load_overload(sig, _Unrefreshed(target_context))


class _Unrefreshed:
    def __init__(self, context: Any) -> None:
        self._context = context

    def refresh(self) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


def _compile(function: Function, cache: bool = True, **options: Any) -> Function:
    # Without its runtime numba cannot allocate, but nor does it count references to arrays,
    # which is an atomic operation at every slice and call, and contended between threads.
    options = {
        "_nrt": False,
        "nogil": True,
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
        **options,
    }
    function.__qualname__ += "_" + _digest(function.__module__.rpartition(".")[2])
    dispatcher = numba.njit(**options)(function)
    if cache:
        with suppress(RuntimeError):  # no writable cache folder
            dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile on first use, and cache on disk. The caller provides every array."""
    return _compile(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose float sums may be reordered, so that they vectorise."""
    return _compile(function, fastmath={"reassoc", "nsz", "contract"})


def inlined(function: Function) -> Function:
    """A helper that only kernels can call. It is cached as a part of them."""
    return _compile(function, cache=False, forceinline=True, no_cpython_wrapper=True)


def read_only(array: np.ndarray) -> np.ndarray:
    """A read-only view, so that callers' arrays of either kind share one compiled kernel."""
    view = array.view()
    view.flags.writeable = False
    return view


def aligned(height: int, width: int, dtype: type, allocate: Any = np.empty) -> np.ndarray:
    """A matrix that starts on a cache line, with room for a vector to read past its end."""
    size = height * width * np.dtype(dtype).itemsize
    room = allocate(size + 2 * CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    return np.asarray(room[start : start + size].view(dtype).reshape(height, width))


class _CompileNotice(event.Listener):
    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith("featsieve."):
            progress.report("compiling")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
