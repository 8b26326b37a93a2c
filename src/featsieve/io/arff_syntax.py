"""The tokens of ARFF: quoting, attribute declarations and rows."""

import math
import re
from dataclasses import dataclass

from featsieve.errors import InputError

_ESCAPES = {"\\": "\\", "'": "'", "\n": "n", "\r": "r", "\t": "t", "%": "%"}
_UNESCAPES = {letter: character for character, letter in _ESCAPES.items()}
_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,{}%'"][^\s,{}%]*+|%.*|[{}'"]""", re.DOTALL
)
_NEEDS_TOKENS = re.compile(r"""['"{}%\s]|,,|^,|,$""")
_NUMERIC_TYPES = ("numeric", "real", "integer")
# Java's SimpleDateFormat, in strptime's terms.
_DATE_FIELDS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"},
    **{"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p"},
    **{"mm": "%M", "ss": "%S", "SSS": "%f", "EEE": "%a", "Z": "%z", "X": "%z", "XXX": "%z"},
}


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # numeric, nominal, string or date
    levels: tuple[str, ...] = ()
    date_format: str = "ISO8601"


def quote(text: str) -> str:
    if re.fullmatch(r"[\w.+-]+", text, re.ASCII):
        return text
    return "'" + re.sub(r"[\\'\n\r\t%]", lambda match: "\\" + _ESCAPES[match[0]], text) + "'"


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _UNESCAPES.get(match[1], match[1]), token[1:-1])


def _tokens(line: str, number: int) -> list[str]:
    tokens = _TOKEN.findall(line)
    if tokens and tokens[-1][0] == "%":
        tokens.pop()
    if "'" in tokens or '"' in tokens:
        raise InputError(f"A quote opens on line {number} and is never closed.")
    return tokens


def parse_attribute(declaration: str, number: int) -> Attribute:
    """Parse what follows @attribute on line `number`."""
    name, kind, *rest = [*_tokens(declaration, number), "", ""]
    rest = [token for token in rest if token]
    if kind == "{" and "}" in rest:
        levels = map(_unquote, rest[: rest.index("}")])
        return Attribute(_unquote(name), "nominal", tuple(dict.fromkeys(levels)))
    if kind.lower() in _NUMERIC_TYPES:
        return Attribute(_unquote(name), "numeric")
    if kind.lower() == "date" and rest and rest[0] != "{":
        return Attribute(_unquote(name), "date", date_format=_strptime(_unquote(rest[0]), number))
    if kind.lower() in ("string", "date"):
        return Attribute(_unquote(name), kind.lower())
    raise InputError(
        f"Line {number} should give a name and then numeric, string, date or {{levels}}. "
        "Put a name with spaces in quotes; flatten a relational attribute in Weka first."
    )


def _strptime(pattern: str, number: int) -> str:
    def translate(match: re.Match[str]) -> str:
        if match[0] == "%" or match[0][0] == "'":
            return match[0].strip("'").replace("%", "%%")
        if match[0] not in _DATE_FIELDS:
            raise InputError(f"Line {number} has the unknown date field {match[0]!r}.")
        return _DATE_FIELDS[match[0]]

    return re.sub(r"'[^']*'|%|([A-Za-z])\1*", translate, pattern)


def split_row(
    line: str, number: int, width: int
) -> tuple[list[int] | None, list[str | None], float]:
    """Return a row's columns (None if it is dense), its values (None for a gap) and its weight."""
    weight = 1.0
    columns = None
    if not _NEEDS_TOKENS.search(line):
        values = [None if value == "?" else value for value in line.split(",")]
    else:
        tokens = _tokens(line, number)
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            weight, tokens = _weight(tokens[-2], number), tokens[:-3]
        if tokens[:1] == ["{"] and tokens[-1] == "}":
            columns, tokens = _sparse_columns(tokens[1:-1], number, width), tokens[2:-1:2]
        if "{" in tokens or "}" in tokens:
            raise InputError(f"Line {number} has a brace out of place. It may be cut short.")
        values = [None if token == "?" else _unquote(token) for token in tokens]
    if columns is None and len(values) != width:
        raise InputError(
            f"Line {number} has {len(values)} values for {width} attributes. "
            "Write a gap as ?, and put a value with spaces or commas in quotes."
        )
    return columns, values, weight


def _weight(token: str, number: int) -> float:
    if not re.fullmatch(r"\d+\.?\d*(?:[eE][-+]?\d+)?", token) or math.isinf(float(token)):
        raise InputError(f"The weight {token[:40]!r} on line {number} is not a number.")
    return float(token)


def _sparse_columns(pairs: list[str], number: int, width: int) -> list[int]:
    columns = [
        int(index) if index.isdecimal() and len(index) < 12 else width for index in pairs[::2]
    ]
    if len(pairs) % 2 or len(set(columns)) < len(columns) or max(columns, default=0) >= width:
        raise InputError(
            f"Line {number} should hold pairs of an index and a value, "
            f"with each index from 0 to {width - 1} at most once."
        )
    return columns
