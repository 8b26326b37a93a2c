"""Where each public name lives, read from `__init__.pyi` without importing any of them."""

import ast
from pathlib import Path

_STUB = ast.parse(Path(__file__).with_name("__init__.pyi").read_bytes())

HOMES = {
    alias.name: line.module
    for line in _STUB.body
    if isinstance(line, ast.ImportFrom) and line.module
    for alias in line.names
}
