"""Writing a file so that it appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    """Give a binary file that replaces `path` only if the block ends without an error."""
    if Path(path).exists() and not Path(path).is_file():  # a device or pipe must not be replaced
        with Path(path).open("wb") as stream:
            yield stream
        return
    destination = Path(path).resolve()  # write through a link, not over it
    draft = destination.with_name(f".featsieve-{uuid4().hex}.tmp")
    try:
        with draft.open("xb") as stream:
            if destination.exists():
                shutil.copymode(destination, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(destination)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Give a folder that becomes `path` only if the block ends without an error."""
    destination = path.resolve()
    draft = destination.with_name(f".featsieve-{uuid4().hex}.tmp")
    draft.mkdir()
    try:
        yield draft
        if destination.exists():
            destination.rmdir()  # it fails unless the folder is empty
        draft.rename(destination)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_text(path: str | Path, text: str) -> None:
    """Write `text` to `path` as UTF-8, atomically."""
    with atomic_write(path) as stream:
        stream.write(text.encode())
