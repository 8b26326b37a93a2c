"""A saved selection: JSON with a format number, which every later release must open."""

import json
from dataclasses import dataclass
from pathlib import Path

from featsieve.errors import InputError

FORMAT = 1
_LARGEST_FILE = 1 << 30


@dataclass(frozen=True)
class Selection:
    """The part of a saved selection that applying it needs. Other keys are for people."""

    selected: list[str]
    target: str | None
    weight: str | None
    labels: list[str]  # the columns that are nominal even if they hold numbers


def load_selection(path: Path) -> Selection:
    problem = f"{path} is not a selection saved by featsieve select --save"
    with path.open("rb") as file:
        content = file.read(_LARGEST_FILE)
    try:
        saved = json.loads(content)
    except (ValueError, RecursionError):
        raise InputError(f"{problem}: it is not JSON. The selection comes before FILE.") from None
    if not isinstance(saved, dict) or type(saved.get("format")) is not int or saved["format"] < 1:
        raise InputError(f"{problem}: it has no format number.")
    if saved["format"] > FORMAT:
        raise InputError(
            f"{path} has format {saved['format']}, and this release reads up to {FORMAT}. "
            "Upgrade featsieve."
        )
    selected, target, weight = (saved.get(key) for key in ("selected", "target", "weight"))
    categorical = saved.get("categorical", [])
    if not (selected and _are_names(selected) and _are_names(categorical)):
        raise InputError(f'{problem}: "selected" or "categorical" is not a list of names.')
    if not all(isinstance(name, str | None) for name in (target, weight)):
        raise InputError(f'{problem}: "target" or "weight" is not a name.')
    classes = [target] if target and saved.get("target_kind") == "classes" else []
    return Selection(list(selected), target, weight, categorical + classes)


def _are_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)
