"""Reword the library's messages, so that they name flags instead of Python's parameters."""

from featsieve.errors import Message, Option

_RENAMED = {
    "n_features": "-k",
    "n_bins": "--bins",
    "n_jobs": "--jobs",
    "target": "--target-kind",
    "y": "--target",
    "sample_weight": "--weight",
    "random_state": "--seed",
    "cv": "--folds",
    "estimator": "--model",
}
# These have a flag of their own name, with hyphens for underscores.
_SAME_NAME = {
    "adjust", "categorical", "groups", "keep", "order", "together",
    "binning", "fdr", "max_correlation", "max_features", "max_missing", "missing", "tolerance",
    "classifiers", "max_rows", "methods", "repeats", "scoring",
    "date_order", "decimal", "encoding", "format", "gaps", "header", "labels", "max_memory",
    "labels_key", "quotes", "separator", "sheet", "skip_lines", "stray_words", "transpose",
}  # fmt: skip
_DECIMAL_MARKS = {".": "point", ",": "comma"}


def spell(option: Option) -> str:
    """Write an option as a flag, with its value unless that is None.

    So `header=False` is "--no-header". A parameter without a flag of its own goes through --set.
    """
    name = option.name
    value = option.value
    if name not in _SAME_NAME and name not in _RENAMED:
        written = str(value).lower() if isinstance(value, bool) else value
        return f"--set {name}" if value is None else f"--set {name}={written}"

    flag = _RENAMED.get(name, "--" + name.replace("_", "-"))
    if value is None or value is True:
        return flag
    if value is False:
        return "--no-" + flag.removeprefix("--")
    if name == "n_features" and isinstance(value, float):
        return f"{flag} {100 * value:g}%"
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return f"{flag} {_DECIMAL_MARKS.get(text, text)}"


def in_flags(problem: object) -> str:
    """The text of an error, a warning or a `Message`, with its options as flags."""
    message = getattr(problem, "message", problem)
    return message.worded(spell) if isinstance(message, Message) else str(problem)
