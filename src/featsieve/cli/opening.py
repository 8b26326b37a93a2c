"""From a file and the column flags to a table and its roles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from featsieve.cli.roles import ALL, Roles, assign_roles
from featsieve.cli.terminal import note

if TYPE_CHECKING:
    from featsieve.io.tables import Table


def read_settings(reading: dict[str, Any], lenient: Sequence[str]) -> dict[str, Any]:
    return reading | {"lenient": ALL if ALL in lenient else lenient}


def lenient_columns(roles: dict[str, Any]) -> list[str]:
    """Columns that are labels or left out need not be readable as numbers or dates."""
    return [*roles.get("categorical", ()), *roles.get("exclude", ())]


def load_table(file: str, reading: dict[str, Any], lenient: Sequence[str] = ()) -> Table:
    """Read `file`, and say in one line what was decided about it."""
    from featsieve.io.parts import load_file_or_parts

    table = load_file_or_parts(file, **read_settings(reading, lenient))
    note(f"Read {table.summary()}")
    return table


def load_roles(file: str, reading: dict[str, Any], columns: dict[str, Any]) -> Roles:
    """Read `file` into memory, and give its columns the roles that the column flags name."""
    return assign_roles(load_table(file, reading, lenient_columns(columns)), **columns)
