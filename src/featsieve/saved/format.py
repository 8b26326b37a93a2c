"""A saved selection is JSON with a format number, which every later release must open.

A key may be added without a new number, as long as a file that lacks it keeps its meaning.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from featsieve import __version__
from featsieve.errors import InputError, OptionError

FORMAT = 1
MOST_DROPPED_LISTED = 10_000
_LARGEST_FILE = 1 << 30


def describe(
    selector: Any, explanation: Any, worded: Callable[[Any], str] = str, **known: Any
) -> dict[str, Any]:
    """What is saved of a fitted selector. `known` holds what it cannot tell, such as its file."""
    kept = explanation.iloc[selector.selected_]
    dropped = explanation[~explanation["kept"]].sort_values(
        "relevance", ascending=False, kind="stable"
    )
    listed = explanation.loc[[*kept.index, *dropped.index[:MOST_DROPPED_LISTED]]]
    explained = float(selector.explained_)
    return {
        "format": FORMAT,
        "featsieve": __version__,
        "warnings": [worded(message) for message in selector.warnings_],
        "leaks": [str(name) for name in explanation["column"].iloc[selector.leaks_]],
        **known,
        "target_kind": selector.target_kind_,
        "selected": [str(name) for name in kept["column"]],
        "explained": explained if explained == explained else None,
        "stop": worded(selector.stop_),
        "columns": json.loads(
            listed.to_json(orient="records", double_precision=15, default_handler=str)
        ),
    }


def as_json(saved: dict[str, Any]) -> str:
    return json.dumps(saved, indent=2, ensure_ascii=False, default=_plain) + "\n"


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _is_list(value: object, kind: type) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


def _is_reading(value: object) -> bool:
    """Whether `value` can be the hints on how a file was read."""
    from featsieve.io.options import ReadOptions

    kinds: dict[str, type] = dict.fromkeys(("header", "transpose", "quotes"), bool)
    kinds |= dict.fromkeys(("gaps", "skipped", "given"), list)
    if not isinstance(value, dict):
        return False
    if not all(isinstance(item, kinds.get(key, str)) for key, item in value.items()):
        return False
    choices = ("encoding", "separator", "decimal", "date_order", "stray_words")
    try:
        ReadOptions(**{key: value[key] for key in choices if key in value})
    except OptionError:
        return False
    return _is_list(value.get("skipped", []), int)


def names_in(saved: dict[str, Any], *keys: str) -> list[str]:
    """The names under these keys, each of which holds a name, a list of them or nothing."""
    values = (saved.get(key) or [] for key in keys)
    return [name for value in values for name in ([value] if isinstance(value, str) else value)]


def in_output_order(saved: dict[str, Any]) -> list[str]:
    """The kept names in the order in which `transform`, or `select -o`, gave them."""
    places = saved.get("positions") or range(len(saved["selected"]))
    return [name for _, name in sorted(zip(places, saved["selected"], strict=True))]


def read_saved(path: str | Path) -> dict[str, Any]:
    """The content of a saved selection, with the keys that applying it needs checked."""
    problem = f"{path} is not a selection saved by featsieve"
    with Path(path).expanduser().open("rb") as file:
        content = file.read(_LARGEST_FILE)
    try:
        saved = json.loads(content)
    except (ValueError, RecursionError):
        raise InputError(f"{problem}: it is not JSON.") from None
    if not isinstance(saved, dict) or type(saved.get("format")) is not int or saved["format"] < 1:
        raise InputError(f"{problem}: it has no format number.")
    if saved["format"] > FORMAT:
        raise InputError(
            f"{path} has format {saved['format']}, and this release reads up to {FORMAT}. "
            "Upgrade featsieve."
        )
    if not _is_list(saved.get("selected"), str):
        raise InputError(f'{problem}: "selected" is not a list of names.')
    for key in ("target", "event", "weight", "groups", "order", "adjust", "categorical", "text"):
        if not (isinstance(saved.get(key), str | None) or _is_list(saved[key], str)):
            raise InputError(f'{problem}: "{key}" is not a name or a list of names.')
    positions = saved.get("positions", [0] * len(saved["selected"]))
    if not (_is_list(positions, int) and len(positions) == len(saved["selected"])):
        raise InputError(f'{problem}: "positions" does not go with "selected".')
    if not _is_reading(saved.get("reading", {})):
        raise InputError(f'{problem}: "reading" does not say how a file was read.')
    return saved
