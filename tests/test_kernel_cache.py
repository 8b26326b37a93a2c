"""A cached kernel is used again, but never after any code in it has changed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import featsieve

PACKAGE = Path(featsieve.__file__).parent
CALLEE = "from featsieve.kernels.jit import inlined\n@inlined\ndef inner(): return {}\n"
CALLER = """
from featsieve.kernels.callee import inner
from featsieve.kernels.jit import kernel
@kernel
def outer(): return inner()
@kernel
def outermost(): return outer()
"""
RUN = "from featsieve.kernels.caller import outer; print(outer(), len(outer.stats.cache_hits))"


def test_a_change_to_a_callee_in_another_file_reaches_the_cached_caller(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "featsieve", ignore=shutil.ignore_patterns("__pycache__"))
    kernels = tmp_path / "featsieve" / "kernels"
    (kernels / "caller.py").write_text(CALLER)
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "c")}

    def value_and_hits(value):
        (kernels / "callee.py").write_text(CALLEE.format(value))
        printed = subprocess.check_output([sys.executable, "-c", RUN], env=environment)
        return tuple(map(int, printed.split()))

    assert [value_and_hits(value) for value in (1, 1, 20)] == [(1, 0), (1, 1), (20, 0)]
    # A kernel that was loaded without the compiler can still be compiled into another.
    mixed = "from featsieve.kernels.caller import *; print(outer() + outermost())"
    assert int(subprocess.check_output([sys.executable, "-c", mixed], env=environment)) == 40


def test_kernels_are_defined_only_where_the_digest_sees_them():
    marks = ("@kernel", "@summing_kernel", "@inlined", "njit(")
    files = [p for p in PACKAGE.rglob("*.py") if any(m in p.read_text("utf-8") for m in marks)]
    assert {file.relative_to(PACKAGE).parts[0] for file in files} == {"kernels"}
