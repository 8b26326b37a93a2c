"""How delimited text splits into records and fields, and which separator it has."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from featsieve.errors import InputError, Option
from featsieve.io.options import SEPARATOR_NAMES, ReadOptions

_MAX_SAMPLE_RECORDS = 60
_MIN_SAMPLE_RECORDS = 6
_SAMPLE_BYTES = 1 << 17
_FIELDS_JUDGED = 30
# A field that shows a sign of another separator. A number with a decimal comma does not.
_UNSPLIT = re.compile(r"(?![-+]?[\d.]+,\d+$).*(?:[,;|\t]|  )")
_IS_NUMBER = re.compile(r"[-+]?[.,]?\d[.,\d]*(?:[eE][-+]?\d+)?").fullmatch
# A number in which the mark cannot be a separator of thousands.
_ONLY_DECIMAL = {
    mark: re.compile(rf" *-?(?![1-9]\d{{0,2}}[{mark}]\d{{3}}$)\d+[{mark}]\d+") for mark in ".,"
}


class Record(NamedTuple):
    """A row of a file, and the line on which it starts."""

    line: int
    fields: list[str]


def records(
    text: bytes, separator: str, options: ReadOptions, first_line: int = 1, width: int = 0
) -> Iterator[Record]:
    """Split UTF-8 text with the csv module: slow, but tolerant of spaces and exact about lines.

    Blank records are skipped. One of `width` fields is a row all the same if the options keep
    empty rows, or if its first field alone is quoted, which is how we write a row of gaps.
    """
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
    pending: list[str] = []  # the lines of the record that is being read

    def lines() -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""):
            if separator == " ":
                line = line.replace("\t", " ").strip()
            pending.append(line if line.endswith(("\n", "\r")) else line + "\n")
            yield pending[-1]

    quote = None if options.given_or_hinted("quotes") is False else '"'
    reader = csv.reader(lines(), delimiter=separator, quotechar=quote, skipinitialspace=True)
    for fields in reader:
        start = first_line + reader.line_num - len(pending)
        if len(pending) > 1 or (fields and fields[-1].endswith(("\n", "\r"))):
            _check_quotes_close(pending, separator, start)
        if any(map(str.strip, fields)) or _is_row_of_gaps(pending[0], fields, width, options):
            yield Record(start, fields or [""])
        pending.clear()


def _is_row_of_gaps(line: str, fields: list[str], width: int, options: ReadOptions) -> bool:
    if not fields:  # an empty line is a row of a single column, unless skipping has emptied it
        return width == 1 and options.keep_empty_rows and not options.may_skip_lines
    return len(fields) == width and (options.keep_empty_rows or line.rfind('""') == 0)


def _check_quotes_close(lines: list[str], separator: str, start: int) -> None:
    """A quote left open would swallow the rows that follow it."""
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        problem = f"A quote opens on line {start} and is never properly closed. Mend it, or give "
        ways_out = Option("skip_lines", [start]), " or ", Option("quotes", False)
        raise InputError(problem, *ways_out, ".", line=start) from None


def ends_in_quotes(text: bytes, separators: str, starts_in_quotes: bool) -> bool:
    """Whether `text`, which starts a line, ends inside a quoted field.

    An odd run of quotes at the start of a field opens or closes one. Anywhere else, it closes one
    or is an ordinary character, as in 5" nail: either way no field is open after it. So only the
    text after the last such run matters, and the search goes backwards.
    """
    # On reversed text: group 1 is a run of quotes, and group 2 matches if that starts a field.
    runs = rb'("+)(?=( *(?:[%b\r\n]|\Z))?)' % re.escape(separators.encode())
    is_toggled = False
    end = len(text)
    while end := text.rfind(b'"', 0, end) + 1:
        start = text.rfind(b"\n", 0, end) + 1  # a line at a time, since one mostly settles it
        for run in re.finditer(runs, text[start:end][::-1]):
            if len(run[1]) % 2:
                if run[2] is None:
                    return is_toggled
                is_toggled = not is_toggled
        end = start
    return is_toggled != starts_in_quotes


def sample(text: bytes, separator: str, options: ReadOptions, first_line: int = 1) -> list[Record]:
    """The first records, by which a dialect is judged; fewer when they are long."""
    head = []
    size = 0
    for record in islice(records(text, separator, options, first_line), _MAX_SAMPLE_RECORDS):
        head.append(record)
        size += len(record.fields) + sum(map(len, record.fields))
        if size > _SAMPLE_BYTES and len(head) >= _MIN_SAMPLE_RECORDS:
            break
    return head


def usual_width(head: list[Record]) -> int:
    """The commonest number of fields, leaving aside comments and lines of a single field."""
    widths = [len(fields) for _, fields in head if not fields[0].startswith("#")]
    counts = Counter(width for width in widths if width > 1)
    return counts.most_common(1)[0][0] if counts else 1


def find_separator(text: bytes, options: ReadOptions) -> str:
    """The separator that gives rows of one length and the cleanest fields."""
    declared = re.match(rb'"?sep=([,;|\t])"?[\r\n]', text)  # Excel's convention
    if declared:
        return declared[1].decode()
    known = [options.hints.get("separator"), *SEPARATOR_NAMES]  # the first wins a tie
    present = [mark for mark in known if mark and mark.encode() in text[:_SAMPLE_BYTES]]
    if len(present) < 2 and " " not in present:
        return next(iter(present), ",")
    scores = {separator: _separator_score(text, separator, options) for separator in present}
    best = max(scores, key=scores.__getitem__)
    return "," if best == " " and not scores[best] else best


def _separator_score(text: bytes, separator: str, options: ReadOptions) -> float:
    """The share of rows of the usual width, plus that of fields with no other separator in them."""
    try:
        head = sample(text, separator, options)
    except InputError:
        return 0
    head = [record for record in head if not record.fields[0].startswith("#")]
    width = usual_width(head)
    rows = [fields for _, fields in head if len(fields) == width]
    if width == 1 or 2 * len(rows) < len(head):
        return 0
    is_below_one_name = separator == " " and len(head[0].fields) == 1
    if is_below_one_name and not any(map(_IS_NUMBER, rows[-1])):
        return 0  # a single column of names, or of dates with times
    judged = [field.strip() for fields in rows for field in fields[:_FIELDS_JUDGED]]
    n_unsplit = sum(bool(_UNSPLIT.match(field)) and "\n" not in field for field in judged)
    return len(rows) / len(head) + 1 - n_unsplit / len(judged)


def likely_decimal_mark(body: list[Record], separator: str) -> str | None:
    """The decimal mark to try first: one that the first rows show, or the separator suggests."""
    if separator == ",":
        return "."
    cells = [cell for _, fields in body for cell in fields[:100]][:2_000]
    shown = (mark for mark, number in _ONLY_DECIMAL.items() if any(map(number.fullmatch, cells)))
    return next(shown, None if separator == ";" else ".")
