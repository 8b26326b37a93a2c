"""The tokens of ARFF: quoting, attribute declarations and rows."""

import math
import re
from dataclasses import dataclass

from featsieve.cells.numbers import to_float
from featsieve.errors import InputError

_ESCAPES = {"\\": "\\", "'": "'", "\n": "n", "\r": "r", "\t": "t", "%": "%"}
_UNESCAPES = {letter: character for character, letter in _ESCAPES.items()}
_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,{}%'"][^\s,{}%]*+|%.*|[{}'"]""", re.S | re.A
)
_NEEDS_TOKENS = re.compile(r"""['"{}%\s]|,,|^,|,$""", re.ASCII)
_NUMERIC_TYPES = ("numeric", "real", "integer")
# Java's SimpleDateFormat in strptime's terms. Most fields mean the same at any length.
_DATE_FIELDS = {
    **{"y": "%Y", "yy": "%y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "E": "%a"},
    **{"EEEE": "%A", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f"},
    **{"Z": "%z", "X": "%z"},
}


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # numeric, nominal, string or date
    levels: tuple[str, ...] = ()
    date_format: str = "ISO8601"


def line_error(line: int, problem: str) -> InputError:
    return InputError(f"Line {line} {problem}", line=line)


def quote(text: str) -> str:
    """`text` as one token, in quotes where it needs them."""
    if re.fullmatch(r"[\w.+-]+", text, re.ASCII):
        return text
    return "'" + re.sub(r"[\\'\n\r\t%]", lambda match: "\\" + _ESCAPES[match[0]], text) + "'"


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _UNESCAPES.get(match[1], match[1]), token[1:-1])


def _tokens(text: str, line: int) -> list[str]:
    """The words, quoted strings and braces of a line, without its commas and any comment."""
    tokens = _TOKEN.findall(text)
    if tokens and tokens[-1][0] == "%":
        tokens.pop()
    if "'" in tokens or '"' in tokens:
        raise line_error(line, "opens a quote that is never closed.")
    return tokens


def parse_attribute(declaration: str, line: int) -> Attribute:
    """Parse what follows @attribute on `line`."""
    name, kind, *rest = [*_tokens(declaration, line), "", ""]
    rest = [token for token in rest if token]
    if kind == "{" and "}" in rest:
        levels = map(_unquote, rest[: rest.index("}")])
        return Attribute(_unquote(name), "nominal", tuple(dict.fromkeys(levels)))
    if kind.lower() in _NUMERIC_TYPES:
        return Attribute(_unquote(name), "numeric")
    if kind.lower() == "date" and rest and rest[0] != "{":
        return Attribute(_unquote(name), "date", date_format=_strptime(_unquote(rest[0]), line))
    if kind.lower() in ("string", "date"):
        return Attribute(_unquote(name), kind.lower())
    advice = "Put a name with spaces in quotes; flatten a relational attribute in Weka first."
    raise line_error(line, f"should give a name and numeric, string, date or {{levels}}. {advice}")


def _strptime(pattern: str, line: int) -> str:
    """A date format of Java, such as yyyy-MM-dd, as one of `strptime`."""

    def translate(match: re.Match[str]) -> str:
        if match[0] == "%" or match[0][0] == "'":
            return match[0].strip("'").replace("%", "%%")
        if match[1] not in _DATE_FIELDS:
            raise line_error(line, f"has the unknown date field {match[0]!r}.")
        return _DATE_FIELDS.get(match[0], _DATE_FIELDS[match[1]])

    return re.sub(r"'[^']*'|%|([A-Za-z])\1*", translate, pattern)


def split_row(text: str, line: int, width: int) -> tuple[list[int] | None, list[str | None], float]:
    """Return a row's columns (None if it is dense), its values (None for a gap) and its weight."""
    weight = 1.0
    columns = None
    if not _NEEDS_TOKENS.search(text):
        values = [None if value == "?" else value for value in text.split(",")]
    else:
        tokens = _tokens(text, line)
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            weight = _weight(tokens[-2], line)
            tokens = tokens[:-3]
        if tokens[:1] == ["{"] and tokens[-1] == "}":
            columns = _sparse_columns(tokens[1:-1], line, width)
            tokens = tokens[2:-1:2]
        if "{" in tokens or "}" in tokens:
            raise line_error(line, "has a brace out of place. It may be cut short.")
        values = [None if token == "?" else _unquote(token) for token in tokens]
    if columns is None and len(values) != width:
        advice = "Write a gap as ?, and put a value with spaces or commas in quotes."
        raise line_error(line, f"has {len(values)} values for {width} attributes. {advice}")
    return columns, values, weight


def _weight(token: str, line: int) -> float:
    weight = to_float(token)
    if not 0 <= weight < math.inf:
        raise line_error(line, f"has the weight {token[:40]!r}, which is not a number from 0 up.")
    return weight


def _sparse_columns(pairs: list[str], line: int, width: int) -> list[int]:
    """The indices of a sparse row, whose tokens alternate between an index and a value."""
    columns = [int(j) if j.isdecimal() and len(j) < 12 else width for j in pairs[::2]]
    if len(pairs) % 2 or len(set(columns)) < len(columns) or max(columns, default=0) >= width:
        rule = f"each index from 0 to {width - 1} at most once"
        raise line_error(line, f"should hold pairs of an index and a value, with {rule}.")
    return columns
