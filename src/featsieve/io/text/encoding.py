"""From bytes to UTF-8."""

import codecs
import re
import warnings
from contextlib import suppress

from featsieve.errors import FeatsieveWarning, InputError, Message, Option
from featsieve.io.options import ReadOptions
from featsieve.io.source import File

_CANDIDATE_ENCODINGS = ["utf_16", "cp1252", "gb18030"]


def find_encoding(data: bytes, options: ReadOptions) -> tuple[str, list[Message]]:
    """The encoding of `data`, and a note if it is a guess that could be wrong.

    The user's `options.encoding` comes first, then UTF-8 if `data` is valid in it, then a guess.
    `options.hints` says how a related file was read, such as the one that a saved selection was
    fitted to. Its "encoding" guides the guess. Its "given" lists the options that the user set for
    that file; if the encoding is among them, there is no note.
    """
    if options.encoding:
        return options.encoding, []
    with suppress(UnicodeError):  # the library takes even valid UTF-8 for another if it looks odd
        data.decode()
        return "utf-8", []
    from charset_normalizer import from_bytes

    # A related file's encoding takes the place of the usual guesses.
    usual = options.hints.get("encoding") or "utf-8"
    known = _CANDIDATE_ENCODINGS if usual.startswith("utf") else ["utf_16", usual]
    best = from_bytes(data, cp_isolation=known, threshold=10, preemptive_behaviour=False).best()
    encoding = codecs.lookup(best.encoding if best else usual).name
    word = re.search(r"\w{0,9}[^\x00-\x7f][^\x00-/:-@|]{0,19}", data.decode(encoding, "replace"))
    if encoding.startswith("utf") or "encoding" in options.hints.get("given", ()) or not word:
        return encoding, []
    guess = f"Text that is not UTF-8 was read as {encoding}, which gives the word {word[0]!r}."
    return encoding, [Message(guess, " If that is garbled, give ", Option("encoding"), ".")]


def as_utf8(data: bytes, encoding: str) -> bytes:
    """`data` as UTF-8, without a byte order mark."""
    if encoding == "utf-8" and data.isascii():
        return data
    try:
        text = data.decode(encoding)
    except UnicodeError:
        advice = " Name its encoding with ", Option("encoding"), "."
        raise InputError(f"It is not text in {encoding}.", *advice) from None
    return data if encoding == "utf-8" and text[0] != "\ufeff" else text.lstrip("\ufeff").encode()


def read_text(file: File, options: ReadOptions) -> bytes:
    """A whole file as UTF-8, with a warning if its encoding is a guess."""
    data = file.read()
    encoding, notes = find_encoding(data, options)
    for note in notes:
        warnings.warn(FeatsieveWarning(note), stacklevel=2)
    return as_utf8(data, encoding)
