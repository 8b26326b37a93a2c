"""Results on standard output; notes and progress on standard error.

Everything passes through `printable`, so that a user's text cannot steer the terminal.
"""

import json
import re
import sys
import time
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from featsieve.cli.spelling import in_flags
from featsieve.errors import FeatsieveWarning
from featsieve.progress import Listener, listening

SECONDS_BETWEEN_LOG_LINES = 10
FIRST_RUN = "Compiling numerical routines. Each is compiled only the first time that it runs."

# Control characters, line separators and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_is_quiet = ContextVar("is_quiet", default=False)


def printable(text: object) -> str:
    """Return `text` with control characters, and any that the terminal lacks, as escapes."""
    escaped = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))
    encoding = sys.stdout.encoding or "utf-8"
    return escaped.encode(encoding, "backslashreplace").decode(encoding)


def show(line: object = "") -> None:
    """Print a line of the result."""
    print(printable(line))


def note(line: object) -> None:
    """Print a warning or an error, even under --quiet."""
    print(printable(line), file=sys.stderr)


def inform(line: object) -> None:
    """Say what is going on, which --quiet leaves out."""
    if not _is_quiet.get():
        note(line)


@contextmanager
def being_quiet(is_quiet: bool) -> Iterator[None]:
    """Within the block, leave out progress and what `inform` is given, if `is_quiet`."""
    token = _is_quiet.set(is_quiet)
    try:
        yield
    finally:
        _is_quiet.reset(token)


@contextmanager
def holding_back_warnings() -> Iterator[list[str]]:
    """Show the block's warnings only after it, so that none is shown twice.

    The block adds to the yielded list the texts that its result will repeat. Those are left out,
    unless the result goes to a file or pipe, where the user might never see them. Under --quiet
    they are always left out.
    """
    in_result: list[str] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            yield in_result
    finally:
        left_out = in_result if sys.stdout.isatty() or _is_quiet.get() else []
        for item in caught:
            if in_flags(item.message) not in left_out:
                warnings.showwarning(item.message, item.category, item.filename, item.lineno)


def percent(share: float) -> str:
    """A share for a table: blank for none or unknown, and never rounded down to nothing."""
    return "" if not share > 0 else "<0.1%" if share < 0.001 else f"{share:.1%}"


def show_json(result: Any) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def show_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], right: Collection[str] = ()
) -> None:
    """Print aligned columns, never cut short; those named in `right` align to the right."""
    from rich.cells import cell_len

    lines = [[printable(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = []
        for heading, cell, width in zip(headings, line, widths, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if heading in right else cell + padding)
        print("  ".join(cells).rstrip())


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Show each distinct warning once, as a plain line."""
    shown: set[str] = set()

    def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            note(f"Note: {in_flags(message)}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", FeatsieveWarning)
        warnings.showwarning = show_warning
        yield


@contextmanager
def showing_progress(on_compiling: Callable[[], None] | None = None) -> Iterator[None]:
    """Show the library's progress reports. Print results after the block, not inside it.

    `on_compiling` is called once, when numba first finds a routine missing from its cache.
    """
    compiling = False
    has_bar = sys.stderr.isatty() and not _is_quiet.get()
    with _progress_bar() if has_bar else _progress_log() as display:

        def listener(stage: str, done: int, total: int | None) -> None:
            nonlocal compiling
            if stage == "compiling" and not compiling:
                compiling = True
                inform(FIRST_RUN)
                if on_compiling:
                    on_compiling()
            display(printable(stage), done, total)

        with listening(listener):
            yield


@contextmanager
def _progress_bar() -> Iterator[Listener]:
    """For a terminal: a bar that disappears at the end."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    description = TextColumn("{task.description}", markup=False)
    columns = (description, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("starting", total=None)

        def display(stage: str, done: int, total: int | None) -> None:
            bar.tasks[0].total = total  # `update` cannot make a total unknown again
            bar.update(task, description=stage, completed=done)

        yield display


@contextmanager
def _progress_log() -> Iterator[Listener]:
    """For a log file: a plain line now and then."""
    last_line = time.monotonic()

    def display(stage: str, done: int, total: int | None) -> None:
        nonlocal last_line
        is_due = time.monotonic() - last_line >= SECONDS_BETWEEN_LOG_LINES
        if is_due and stage != "compiling":  # which FIRST_RUN has announced
            last_line = time.monotonic()
            inform(f"{stage}: {done} of {total}" if total else f"{stage} ...")

    yield display
