"""The decorators that compile kernels with numba, and helpers for the arrays passed to them.

A kernel is serial and releases the GIL, so that `featsieve.threads` can run several at once. It
cannot allocate memory: the caller provides every array, including outputs and scratch space.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from featsieve import progress
from featsieve.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

CACHE_LINE = 64  # bytes

# Casts for array indices. numba checks every signed index for wrap-around (a[-1]), which stops
# loops from vectorising, so inner loops index with `unsigned(i)`.
unsigned: Any = numba.uintp
signed: Any = numba.intp

_OPTIONS: dict[str, Any] = {
    # Without its runtime numba cannot allocate, but nor does it count references to arrays,
    # which is an atomic operation at every slice and call, and contended between threads.
    "_nrt": False,
    "nogil": True,
    "error_model": "numpy",  # division by zero gives inf or NaN, with no check
    "no_cfunc_wrapper": True,  # never called from C, and quicker to compile without
}


def _compile_and_cache(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # no writable cache folder: compile in every process
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and cache the machine code on disk."""
    return _compile_and_cache(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose float sums may be reordered, so that they vectorise. NaN keeps its meaning."""
    return _compile_and_cache(function, fastmath={"reassoc", "nsz", "contract"})


def inlined(function: Function) -> Function:
    """A helper that only kernels can call. It is compiled into them, and cached with them."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def read_only(array: np.ndarray) -> np.ndarray:
    """A read-only view of `array`.

    numba compiles a kernel separately for writable and read-only arguments. Passing users' arrays
    through this keeps it to one compilation.
    """
    view = array.view()
    view.flags.writeable = False
    return view


def aligned(height: int, width: int, dtype: type, allocate: Any = np.empty) -> np.ndarray:
    """A (height, width) matrix that starts on a cache line.

    At least one more cache line is allocated after it, so a vector load may read past its end.
    `allocate` is `np.empty` or `np.zeros`.
    """
    n_bytes = height * width * np.dtype(dtype).itemsize
    buffer = allocate(n_bytes + 2 * CACHE_LINE, np.uint8)
    start = -buffer.ctypes.data % CACHE_LINE
    return np.asarray(buffer[start : start + n_bytes].view(dtype).reshape(height, width))


class _CompileNotice(event.Listener):
    """Reports progress when a kernel starts to compile, since a first run takes some seconds."""

    def on_start(self, event: Any) -> None:
        # This sees all of the process's numba functions, and one made by `exec` has no module.
        module = event.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("featsieve."):
            progress.report("compiling")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
