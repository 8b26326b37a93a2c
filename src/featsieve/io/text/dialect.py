"""How a delimited file splits into fields: its separator, and its records line by line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from featsieve.errors import InputError, Option
from featsieve.io.options import SEPARATOR_NAMES

Record = tuple[int, list[str]]  # the line on which a row starts, and its cells

_SAMPLE_RECORDS = 60
_SAMPLE_BYTES = 1 << 17
_FEWEST_SAMPLE_RECORDS = 6
_FIELDS_JUDGED = 30
# A field that shows a sign of another separator; a number with a decimal comma does not.
_UNSPLIT = re.compile(r"(?![-+]?[\d.]+,\d+$).*(?:[,;|\t]|  )")
_ONLY_DECIMAL = {
    mark: re.compile(rf" *-?(?![1-9]\d{{0,2}}[{mark}]\d{{3}}$)\d+[{mark}]\d+") for mark in ".,"
}


def records(data: bytes, separator: str, first_line: int = 1) -> Iterator[Record]:
    """Yield the records that are not blank. Slow, but tolerant of spaces and exact about lines."""
    csv.field_size_limit(max(csv.field_size_limit(), min(len(data), 2**31 - 1)))
    pending: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""):
            if not line.endswith(("\n", "\r")):
                line += "\n"
            pending.append(line.replace("\t", " ").strip() + "\n" if separator == " " else line)
            yield pending[-1]

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    for fields in reader:
        start = reader.line_num - len(pending) + first_line
        if len(pending) > 1 or (fields and fields[-1].endswith(("\n", "\r"))):
            _check_quotes(pending, separator, start)
        pending.clear()
        if any(map(str.strip, fields)):
            yield start, fields


def _check_quotes(lines: list[str], separator: str, start: int) -> None:
    """A quote left open would swallow the rows that follow it."""
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        problem = f"A quote opens on line {start} and is never properly closed. Mend it, or give "
        raise InputError(problem, Option("skip_lines", [start]), ".", line=start) from None


def sample(data: bytes, separator: str, first_line: int = 1) -> list[Record]:
    """The first records; fewer when they are long."""
    head: list[Record] = []
    size = 0
    for record in islice(records(data, separator, first_line), _SAMPLE_RECORDS):
        head.append(record)
        size += len(record[1]) + sum(map(len, record[1]))
        if size > _SAMPLE_BYTES and len(head) >= _FEWEST_SAMPLE_RECORDS:
            break
    return head


def width_of(head: list[Record]) -> int:
    """The commonest number of fields, leaving aside comments and titles where there is more."""
    widths = [len(fields) for _, fields in head if not fields[0].startswith("#")]
    counts = Counter(width for width in widths if width > 1)
    return counts.most_common(1)[0][0] if counts else 1


def find_separator(data: bytes, usual: str | None) -> str:
    """The separator that gives rows of one length and the cleanest fields."""
    if hint := re.match(rb'"?sep=([,;|\t])"?[\r\n]', data):
        return hint[1].decode()
    start = data[:_SAMPLE_BYTES]
    present = [mark for mark in SEPARATOR_NAMES if mark.encode() in start]
    if usual and usual.encode() in start:
        present = [usual, *present]  # the first wins a tie
    if len(present) < 2 and " " not in present:
        return next(iter(present), ",")
    fits = {mark: _fit(data, mark) for mark in present}
    best = max(fits, key=fits.__getitem__)
    return "," if best == " " and not fits[best] else best


def likely_mark(body: list[Record], separator: str) -> str | None:
    """The decimal mark to try first: one that the first rows show, or the separator suggests."""
    cells = [cell for _, fields in body for cell in fields[:100]][:2_000] * (separator != ",")
    shown = (mark for mark, only in _ONLY_DECIMAL.items() if any(map(only.fullmatch, cells)))
    return next(shown, None if separator == ";" else ".")


def _fit(data: bytes, separator: str) -> float:
    try:
        head = sample(data, separator)
    except InputError:
        return 0
    head = [record for record in head if not record[1][0].startswith("#")]
    width = width_of(head)
    rows = [fields for _, fields in head if len(fields) == width]
    if width == 1 or 2 * len(rows) < len(head):
        return 0
    judged = [field.strip() for fields in rows for field in fields[:_FIELDS_JUDGED]]
    unsplit = sum(bool(_UNSPLIT.match(field)) for field in judged)
    return len(rows) / len(head) + 1 - unsplit / len(judged)
