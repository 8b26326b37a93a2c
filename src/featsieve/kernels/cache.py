"""The disk cache of compiled kernels.

numba's own `cache=True` is not used, for three reasons:

- It checks a kernel against its own source file only, though the machine code includes helpers
  from other files.
- It raises if its folder is full or its index is damaged, and two processes that write at once
  can leave the index pointing at the wrong code.
- It sets up the whole compiler before it loads anything, which takes 0.2 to 0.3 s.

Replacing it takes private names of numba, so pyproject.toml bounds numba's version.
"""

import pickle
import re
import sys
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

_KERNEL_IMPORT = re.compile(r"^from featsieve\.kernels(?:\.(\w+)| import ([\w, ]+))", re.MULTILINE)


@cache
def source_digest(module: str) -> str:
    """A hash of the source of `featsieve.kernels.<module>` and of the kernel files it imports."""
    source = Path(__file__).with_name(f"{module}.py").read_text("utf-8")
    digest = sha256(source.encode())
    for one_module, several_modules in _KERNEL_IMPORT.findall(source):
        for imported in (one_module or several_modules).split(","):
            digest.update(source_digest(imported.split()[0]).encode())
    return digest.hexdigest()


class KernelCache(caching.FunctionCache):
    """One self-contained file for each signature of a kernel, and no index.

    A file that is absent, stale or damaged is a miss, and one that cannot be written is skipped.
    The constructor raises RuntimeError if there is no writable folder at all.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        module = function.__module__.rpartition(".")[2]
        self._prefix = f"{module}.{function.__name__}"
        self._digest = source_digest(module).encode()

    def _path(self, signature: Any, codegen: Any) -> Path:
        """The file for these argument types on this processor, Python and numba."""
        key = (signature, codegen.magic_tuple(), sys.version, numba.__version__)
        key_hash = sha256(repr(key).encode()).hexdigest()[:16]
        return Path(self.cache_path) / f"{self._prefix}.{key_hash}.nbc"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """The compiled kernel for the argument types `sig`, or None if it must be compiled."""
        try:
            # zlib's checksum also catches a file that is cut short or corrupt.
            content = zlib.decompress(self._path(sig, target_context.codegen()).read_bytes())
        except (OSError, zlib.error):
            return None
        if not content.startswith(self._digest):
            return None
        compiled = pickle.loads(content.removeprefix(self._digest))
        # The compiler need not be set up: only numba's runtime needs that, and no kernel uses it.
        return self._impl.rebuild(target_context, compiled)

    def save_overload(self, sig: Any, data: Any) -> None:
        """Store the compiled kernel `data`. The file appears whole or not at all."""
        if not self._impl.check_cachable(data):
            return
        content = self._digest + serialize.dumps(self._impl.reduce(data))
        path = self._path(sig, data.codegen)
        temporary = path.with_suffix(f".{uuid.uuid4().hex[:8]}.tmp")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary.write_bytes(zlib.compress(content, level=1))
            temporary.replace(path)
        except OSError:
            with suppress(OSError):
                temporary.unlink()
