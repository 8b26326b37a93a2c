"""A cached kernel is used again, but never after its code has changed or its file is damaged."""

import errno
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import pytest

import featsieve
from featsieve.kernels import jit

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


@pytest.fixture
def new_kernel(tmp_path, monkeypatch):
    """Makes a kernel as a new process would: nothing compiled, and its cache in `tmp_path`."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def double(x):
        return x + x

    double.__module__ = jit.__name__
    return lambda: jit.kernel(double)


def result_and_hits(kernel, argument):
    return kernel(argument), len(kernel.stats.cache_hits)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:99] + bytes(50) + data[149:]],
    ids=["empty", "cut short", "overwritten"],
)
def test_a_damaged_file_is_a_miss_and_is_replaced(new_kernel, tmp_path, damage):
    new_kernel()(1)
    (file,) = tmp_path.rglob("*.nbc")
    file.write_bytes(damage(file.read_bytes()))
    assert result_and_hits(new_kernel(), 2) == (4, 0)
    assert result_and_hits(new_kernel(), 2) == (4, 1)


def test_a_full_folder_is_a_miss_and_keeps_no_part_of_a_file(new_kernel, tmp_path, monkeypatch):
    def fail_midway(path, data):
        path.write_text("part")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail_midway)
    assert result_and_hits(new_kernel(), 2) == (4, 0)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_first_runs_that_race_leave_each_signature_its_own_code(new_kernel):
    arguments = [1, 0.25, 1, 0.25]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda x: new_kernel()(x), arguments)) == [2, 0.5, 2, 0.5]
    assert result_and_hits(new_kernel(), 1) == (2, 1)
    assert result_and_hits(new_kernel(), 0.25) == (0.5, 1)


def test_a_users_numba_function_without_a_module_still_compiles():
    namespace = {}
    exec("def one(): return 1", namespace)
    assert numba.njit(namespace["one"])() == 1
