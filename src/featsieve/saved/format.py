"""A saved selection is JSON with a format number, which every later release must open.

A key may be added without a new number, as long as a file that lacks it keeps its meaning. Applying
a selection needs only "format" and "selected", and uses these keys if they are there:

positions, n_candidates
    Where the kept columns stood in the table that Python saw, and how many columns it had.
target, target_kind, event, weight, groups, order, adjust
    The columns with another role, which go into the output beside the kept ones.
categorical, text
    The columns that were labels, and those that were text.
reading
    How the file was read, such as its encoding and separator. These "hints" guide the reading of
    the next file, through `featsieve.io.options.ReadOptions`.

The other keys report the result to people.
"""

import json
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from featsieve import __version__
from featsieve.errors import InputError, OptionError

FORMAT = 1
MAX_DROPPED_LISTED = 10_000  # under "columns", the most relevant first
_MAX_FILE_BYTES = 1 << 30
_NAME_KEYS = ("target", "event", "weight", "groups", "order", "adjust", "categorical", "text")
_HINT_TYPES = {
    **dict.fromkeys(("header", "transpose", "quotes"), bool),
    **dict.fromkeys(("gaps", "skipped", "given"), list),
}  # any other hint is text


def describe(
    selector: Any, explanation: Any, worded: Callable[[Any], str] = str, **known: Any
) -> dict[str, Any]:
    """The content of the file for a fitted selector, whose `explain()` gave `explanation`.

    `worded` turns a message into text. `known` holds the keys that the selector cannot tell, such
    as its file. A selector without a target has None for what only a target gives.
    """
    kept = explanation.iloc[selector.selected_]
    dropped = explanation[~explanation["kept"]]
    if "relevance" in dropped:
        dropped = dropped.sort_values("relevance", ascending=False, kind="stable")
    listed = explanation.loc[[*kept.index, *dropped.index[:MAX_DROPPED_LISTED]]]
    rows = listed.to_json(orient="records", double_precision=15, default_handler=str)
    leaks = explanation["column"].iloc[getattr(selector, "leaks_", [])]
    return {
        "format": FORMAT,
        "featsieve": __version__,
        "warnings": [worded(message) for message in selector.warnings_],
        "leaks": [str(name) for name in leaks],
        **known,
        "target_kind": getattr(selector, "target_kind_", None),
        "selected": [str(name) for name in kept["column"]],
        "explained": _finite(float(getattr(selector, "explained_", math.nan))),
        "stop": worded(getattr(selector, "stop_", "")),
        "columns": json.loads(rows),
    }


def validation_record(validation: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """A selector's `validation_` in the types of JSON, with None for NaN."""
    if validation is None:
        return None
    record = {key: _finite(value) for key, value in validation.items()}
    shares = validation["stability"].items()
    return record | {"stability": {str(name): _finite(float(share)) for name, share in shares}}


def _finite(value: Any) -> Any:
    """The value, or None for NaN and the infinities, which JSON lacks."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(saved: dict[str, Any]) -> str:
    """The text of the file. An array becomes a list, and any other foreign object its `repr`."""

    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else repr(value)

    return json.dumps(saved, indent=2, ensure_ascii=False, default=plain) + "\n"


def names_in(saved: dict[str, Any], *keys: str) -> list[str]:
    """The names under these keys, each of which holds a name, a list of them or nothing."""
    values = (saved.get(key) or [] for key in keys)
    return [name for value in values for name in ([value] if isinstance(value, str) else value)]


def in_output_order(saved: dict[str, Any]) -> list[str]:
    """The kept names in the order in which `transform`, or `select -o`, gave them."""
    positions = saved.get("positions") or range(len(saved["selected"]))
    return [name for _, name in sorted(zip(positions, saved["selected"], strict=True))]


def read_saved(path: str | Path) -> dict[str, Any]:
    """The content of a saved selection, with the keys that applying it needs checked."""
    problem = f"{path} is not a selection saved by featsieve"
    with Path(path).expanduser().open("rb") as file:
        content = file.read(_MAX_FILE_BYTES)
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
    for key in _NAME_KEYS:
        if not (isinstance(saved.get(key), str | None) or _is_list(saved[key], str)):
            raise InputError(f'{problem}: "{key}" is not a name or a list of names.')
    positions = saved.get("positions", [0] * len(saved["selected"]))
    if not (_is_list(positions, int) and len(positions) == len(saved["selected"])):
        raise InputError(f'{problem}: "positions" does not go with "selected".')
    if not _are_hints(saved.get("reading", {})):
        raise InputError(f'{problem}: "reading" does not say how a file was read.')
    return saved


def _is_list(value: object, item_type: type) -> bool:
    return isinstance(value, list) and all(isinstance(item, item_type) for item in value)


def _are_hints(hints: object) -> bool:
    """Whether each hint has its type, and a value that the option of its name would take."""
    from featsieve.io.options import ReadOptions

    if not isinstance(hints, dict):
        return False
    if not all(isinstance(value, _HINT_TYPES.get(key, str)) for key, value in hints.items()):
        return False
    choices = ("encoding", "separator", "decimal", "date_order", "stray_words")
    try:
        ReadOptions(**{key: hints[key] for key in choices if key in hints})
    except OptionError:
        return False
    return _is_list(hints.get("skipped", []), int) and _is_list(hints.get("gaps", []), str)
