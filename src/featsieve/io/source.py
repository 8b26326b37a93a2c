"""From a path or a stream to unpacked bytes, and to errors that name it."""

import bz2
import gzip
import io
import lzma
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from featsieve.errors import FeatsieveError, InputError, LimitError
from featsieve.io.limits import check_unpacked_size
from featsieve.io.options import ReadOptions

Source = str | Path | IO[Any]

_UNPACKER_BY_MAGIC: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_CHUNK_BYTES = 1 << 25


@dataclass(frozen=True)
class File:
    """Bytes that can be read again, in any order. A plain file stays on its disk."""

    name: str
    content: Path | bytes
    size: int
    modified: int = 0  # the file's mtime in ns when it was opened, to notice a change
    unpack: Callable[[IO[bytes]], Any] | None = None  # on a cluster, each worker unpacks its own

    @property
    def can_be_cut(self) -> bool:
        """Whether a piece can be read alone, as it cannot of a packed file or of UTF-16."""
        start = self.read(size=64)  # UTF-16 has zero bytes, and so has Parquet, which starts PAR1
        return not self.unpack and (b"\0" not in start or start.startswith(b"PAR1"))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """A stream of the unpacked bytes."""
        content = self.content
        if isinstance(content, Path) and content.stat().st_mtime_ns != self.modified:
            raise InputError("It changed while it was in use. Run the command again.")
        with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as stream:
            if self.unpack is None:
                yield stream
            else:
                with damage_reported("compressed"):
                    yield self.unpack(stream)

    def read(self, start: int = 0, size: int = -1) -> bytes:
        with self.open() as stream:
            stream.seek(start)
            return stream.read(size)


def source_name(source: Source) -> str:
    if source == "-":
        return "standard input"
    return str(source if isinstance(source, str | Path) else getattr(source, "name", "the stream"))


def as_file(source: Source, options: ReadOptions, name: str) -> File:
    """Open `source`. A stream or a pipe is read into memory, and so is a packed file, unpacked."""
    if source == "-" or not isinstance(source, str | Path):
        stream = sys.stdin.buffer if isinstance(source, str) else source
        file = _read_into_memory(name, stream, options)
    elif Path(source).expanduser().is_file():
        path = Path(source).expanduser()
        file = File(name, path, path.stat().st_size, path.stat().st_mtime_ns)
        check_unpacked_size(file.size, options)
    else:
        with Path(source).expanduser().open("rb") as pipe:
            file = _read_into_memory(name, pipe, options)
    start = file.read(size=16)
    unpack = next(
        (read for magic, read in _UNPACKER_BY_MAGIC.items() if start.startswith(magic)), None
    )
    if unpack is None or options.on_cluster:
        return File(name, file.content, file.size, file.modified, unpack)
    with file.open() as packed, damage_reported("compressed"):
        return _read_into_memory(name, unpack(packed), options, lambda: packed.tell() / file.size)


def _read_into_memory(
    name: str, stream: IO[Any], options: ReadOptions, share_read: Callable[[], float] = lambda: 1
) -> File:
    """Read to the end, but raise once the bytes so far, over `share_read()`, pass the limit."""
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        content.write(chunk.encode() if isinstance(chunk, str) else chunk)
        check_unpacked_size(content.tell() / share_read(), options)
    return File(name, content.getvalue(), content.tell())


@contextmanager
def failures_named(name: str) -> Iterator[None]:
    """Put the name of the file before the message of any error in the block."""
    try:
        yield
    except (InputError, LimitError) as error:
        named = type(error)(f"Cannot read {name}. ", error.message, line=error.line)
        raise named from error.__cause__


@contextmanager
def damage_reported(kind: str) -> Iterator[None]:
    """Report whatever a library raises on a broken file as an `InputError`."""
    try:
        yield
    except (FeatsieveError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # a panic in a Rust library is no `Exception`
        if type(error) is MemoryError:
            raise
        detail = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        problem = f"It is not a readable {kind} file ({detail}). It may be cut short or damaged."
        raise InputError(problem) from error
