"""How every kernel is compiled."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from featsieve import progress

Function = TypeVar("Function", bound=Callable[..., Any])

CACHE_LINE = 64

# numba checks every signed index for wrap-around, which stops loops from vectorising.
unsigned: Any = numba.uintp
signed: Any = numba.intp

# numba checks a cached kernel against its own file only, though it holds the code and constants
# of others too. It names the cache's files after the function, so that name carries this digest.
_SOURCES = b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py"))))
_DIGEST = sha256(_SOURCES).hexdigest()[:12]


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
    function.__qualname__ += f"_{_DIGEST}"
    try:
        return cast(Function, numba.njit(cache=cache, **options)(function))
    except RuntimeError:  # no writable cache folder
        return cast(Function, numba.njit(**options)(function))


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
