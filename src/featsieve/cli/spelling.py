"""The library's messages in the terms of the command line."""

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
}
_SAME_NAME = {
    *("adjust", "categorical", "groups", "keep", "order", "together"),
    *("binning", "fdr", "missing"),
    *("classifiers", "max_rows", "methods", "repeats", "scoring"),
    *("date_order", "decimal", "encoding", "format", "gaps", "header", "labels", "max_memory"),
    *("separator", "sheet", "skip_lines", "stray_words", "transpose"),
}
_MARKS = {".": "point", ",": "comma"}


def spell(option: Option) -> str:
    """An option as a flag; a method's own parameter goes through --set."""
    name, value = option.name, option.value
    if name not in _SAME_NAME and name not in _RENAMED:
        written = str(value).lower() if isinstance(value, bool) else value
        return f"--set {name}" if value is None else f"--set {name}={written}"
    flag = _RENAMED.get(name, "--" + name.replace("_", "-"))
    if value is None or isinstance(value, bool):
        return f"--no-{flag[2:]}" if value is False else flag
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return f"{flag} {_MARKS.get(text, text)}"


def in_flags(said: object) -> str:
    """The text of an error, a warning or a `Message`, with its options as flags."""
    message = getattr(said, "message", said)
    return message.worded(spell) if isinstance(message, Message) else str(said)
