"""From a path or a stream to unpacked bytes, and from bytes to UTF-8."""

import bz2
import gzip
import io
import lzma
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from featsieve.errors import FeatsieveError, InputError
from featsieve.io.limits import check_unpacked_size
from featsieve.io.options import ReadOptions

Source = str | Path | IO[Any]

# In order of preference. Accented Latin is often valid GBK, but seldom valid in its core, GB2312.
ENCODINGS = ["utf_8", "utf_16", "gb2312", "cp1252", "gb18030"]
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_CHUNK = 1 << 25


def source_name(source: Source) -> str:
    if source == "-":
        return "standard input"
    return str(source if isinstance(source, str | Path) else getattr(source, "name", "the stream"))


def read_bytes(source: Source, options: ReadOptions) -> bytes:
    """Return the content of `source`, unpacked if it is gzip, bzip2 or xz."""
    if source == "-":
        data = _drain(sys.stdin.buffer, options)
    elif not isinstance(source, str | Path):
        data = _drain(source, options)
    elif (path := Path(source).expanduser()).is_file():
        check_unpacked_size(path.stat().st_size, options)
        data = path.read_bytes()
    else:
        with path.open("rb") as pipe:
            data = _drain(pipe, options)
    unpacker = next((read for magic, read in _UNPACKERS.items() if data.startswith(magic)), None)
    if unpacker is None:
        return data
    packed = io.BytesIO(data)
    with damage_reported("compressed"):
        return _drain(unpacker(packed), options, lambda: packed.tell() / len(data))


def _drain(
    stream: IO[Any], options: ReadOptions, share_read: Callable[[], float] = lambda: 1
) -> bytes:
    """Read to the end, but stop as soon as the part read foretells a size past the limit."""
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        content.write(chunk.encode() if isinstance(chunk, str) else chunk)
        check_unpacked_size(content.tell() / share_read(), options)
    return content.getvalue()


def to_utf8(data: bytes, options: ReadOptions) -> tuple[bytes, str]:
    """Return `data` as UTF-8 without a byte order mark, and the name of its encoding."""
    if options.encoding is None and data.isascii():
        return data, "UTF-8"
    encoding = options.encoding or _likely_encoding(data)
    try:
        text = data.decode(encoding).lstrip("\ufeff")
        return text.encode(), encoding.upper().replace("_", "-")
    except UnicodeError:
        raise InputError(
            f"It is not text in {options.encoding or 'UTF-8, UTF-16, Windows-1252 or GBK'}. "
            "Name its encoding with --encoding, or its format with --format."
        ) from None


def _likely_encoding(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # No threshold: a table of codes and symbols looks like a mess to it in any encoding.
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    # Its `best` counts a table's ASCII as English, and so often takes Chinese for Latin.
    ranks = [
        (name != "utf_8", match.chaos, ENCODINGS.index(name))
        for match in matches
        for name in match.could_be_from_charset
    ]
    return ENCODINGS[min(ranks)[-1] if ranks else 0]


@contextmanager
def damage_reported(kind: str) -> Iterator[None]:
    """Report whatever a library raises on a broken file as an `InputError`."""
    try:
        yield
    except (FeatsieveError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a Rust library is no `Exception`
        if type(error) is MemoryError:
            raise
        detail = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise InputError(
            f"It is not a readable {kind} file ({detail}). It may be cut short or damaged."
        ) from error
