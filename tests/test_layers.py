"""A module imports only from its own package or a lower layer, and never in a cycle."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
SOURCE = TESTS.parent / "src" / "featsieve"
LAYERS = [
    {"errors", "progress"},
    {"threads"},
    {"kernels"},
    {"picks", "cells"},
    {"table"},
    {"information", "io"},
    {"distributed", "sample"},
    {"diagnostics"},
    {"inference"},
    {"preparation"},
    {"filters", "sieve"},
    {"explanation"},
    {"report"},
    {"selectors"},
    {"catalog"},
    {"comparison", "saved"},
    {"plot"},
    {"__init__"},
    {"cli"},
    {"__main__"},
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}
PARTS = sorted(
    {path.relative_to(SOURCE).parts[0].removesuffix(".py") for path in SOURCE.rglob("*.py")}
)


def imports(path, root):
    """Each dotted name that the file imports, also inside functions."""
    package = ".".join(path.relative_to(root.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def imports_of(root, part):
    for path in [*root.glob(f"{part}.py"), *root.glob(f"{part}/**/*.py")]:
        yield from ((path.name, name.split(".")) for name in imports(path, root))


def is_allowed(part, other):
    return other in (part, "__version__") or HEIGHT.get(other, HEIGHT["__init__"]) < HEIGHT[part]


def test_every_part_has_a_layer():
    assert set(PARTS) <= set(HEIGHT)


@pytest.mark.parametrize("part", PARTS)
def test_imports_go_downwards(part):
    upwards = [
        (file, ".".join(name))
        for file, name in imports_of(SOURCE, part)
        if name[0] == "featsieve" and not is_allowed(part, [*name, "__init__"][1])
    ]
    assert not upwards


def test_no_modules_import_each_other():
    files = {
        ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in SOURCE.rglob("*.py")
    }
    needs = {
        module: {
            name if name in files else name.rpartition(".")[0] for name in imports(path, SOURCE)
        }
        for module, path in files.items()
    }
    assert set(TopologicalSorter(needs).static_order()) >= set(files)


def test_filters_know_neither_frames_nor_scikit_learn():
    libraries = {name[0] for _, name in imports_of(SOURCE, "filters")}
    assert "numpy" in libraries
    assert not libraries & {"pandas", "sklearn"}


def test_the_naive_versions_share_no_code_with_the_package():
    libraries = {name[0] for _, name in imports_of(TESTS, "naive")}
    assert "numpy" in libraries
    assert not libraries & {"featsieve", "core"}


@pytest.mark.parametrize(
    ("module", "library"),
    [("featsieve.cli", "sklearn"), ("featsieve.cli", "pandas"), ("featsieve", "numpy")],
)
def test_heavy_libraries_are_not_imported_early(module, library):
    code = f"import sys, {module}; sys.exit({library!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
