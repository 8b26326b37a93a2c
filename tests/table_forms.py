"""One table, and the many forms in which people save it."""

import bz2
import gzip
import io
import lzma
import re
from pathlib import Path

import pandas as pd

EXAMPLE = Path(__file__).parents[1] / "examples" / "patients.csv"


def clean_table() -> pd.DataFrame:
    table = pd.read_csv(EXAMPLE, nrows=150, parse_dates=["visit_date"], dtype={"smoker": "boolean"})
    table.insert(5, "balance", (table["height_cm"] - 170) * 321.25 + table["age"])
    return table


def _csv(table, **options) -> bytes:
    return table.to_csv(**{"index": False, "lineterminator": "\n", **options}).encode()


def _each_line(table, change, **options) -> bytes:
    return b"".join(change(line) + b"\n" for line in _csv(table, **options).splitlines())


def _with_balance(table, spell, **options) -> bytes:
    return _csv(table.assign(balance=table["balance"].map(spell)), **options)


def _aligned(table) -> bytes:
    rows = pd.read_csv(io.BytesIO(_csv(table, na_rep="?")), dtype=str, header=None).to_numpy()
    lines = ("".join((f'"{c}"' if " " in c else c).rjust(17) for c in row) for row in rows)
    return "\n".join(lines).encode()


def _with_totals(table) -> bytes:
    totals = {"patient_id": "Total", "age": table["age"].sum()}
    return _csv(table) + ",".join(str(totals.get(name, "")) for name in table).encode()


def _binary(write) -> bytes:
    content = io.BytesIO()
    write(content)
    return content.getvalue()


def _workbook(table, *, notes=False, **options) -> bytes:
    def write(content):
        with pd.ExcelWriter(content, engine="xlsxwriter") as book:
            if notes:
                pd.DataFrame({"About": ["A survey"]}).to_excel(book, sheet_name="Read me")
            table.to_excel(book, sheet_name="Data", **{"index": False, **options})
            if options.get("startrow"):
                book.sheets["Data"].write(0, 0, "Visits, 2023 and 2024")

    return _binary(write)


_GERMAN = str.maketrans(",.", ".,")

FORMS = {
    "comma": _csv,
    "semicolon and decimal comma": lambda t: _csv(t, sep=";", decimal=","),
    "quoted decimal comma": lambda t: _csv(t, decimal=","),
    "tab": lambda t: _csv(t, sep="\t"),
    "bar": lambda t: _csv(t, sep="|"),
    "aligned spaces": _aligned,
    "single spaces": lambda t: _csv(t, sep=" ", na_rep="NA"),
    "all quoted": lambda t: _csv(t, quoting=1),
    "space before quotes": lambda t: _csv(t, quoting=1).replace(b'","', b'", "'),
    "spaces around values": lambda t: _csv(t).replace(b",", b" , "),
    "byte order mark": lambda t: _csv(t).decode().encode("utf-8-sig"),
    "UTF-16": lambda t: _csv(t, sep="\t").decode().encode("utf-16"),
    "CRLF": lambda t: _csv(t, lineterminator="\r\n"),
    "CR": lambda t: _csv(t, lineterminator="\r"),
    "no final newline": lambda t: _csv(t).rstrip(),
    "gzip": lambda t: gzip.compress(_csv(t)),
    "bzip2": lambda t: bz2.compress(_csv(t)),
    "xz": lambda t: lzma.compress(_csv(t)),
    "title": lambda t: b"Visits\n\n" + _csv(t),
    "title with a comma": lambda t: b"Visits, 2023 and 2024\n" + _csv(t),
    "padded title": lambda t: b"Visits" + b"," * (t.shape[1] - 1) + b"\n" + _csv(t),
    "group names": lambda t: b"Who,,,,,What" + b"," * (t.shape[1] - 6) + b"\n" + _csv(t),
    "comments": lambda t: b"# Exported: today\n# a; b; c\n" + _csv(t),
    "sep line": lambda t: b"sep=;\n" + _csv(t, sep=";"),
    "empty rows": lambda t: _each_line(t, lambda line: line + b"\n"),
    "rows of separators": lambda t: _csv(t) + (b"," * (t.shape[1] - 1) + b"\n") * 3,
    "line of spaces": lambda t: _csv(t).replace(b"\n", b"\n   \n", 2),
    "trailing empty columns": lambda t: _each_line(t, lambda line: line + b",,"),
    "separator after the names": lambda t: _csv(t).replace(b"\n", b",\n", 1),
    "separator after the values": lambda t: _each_line(t, lambda line: line + b",").replace(
        b",\n", b"\n", 1
    ),
    "unnamed index": lambda t: _csv(t, index=True),
    "index without a field": lambda t: _csv(t, index=True, index_label=False, sep="\t"),
    "totals": _with_totals,
    **{
        f"gaps as {gap}": lambda t, gap=gap: _csv(t, na_rep=gap)
        for gap in ("?", "NA", "N/A", "NaN", "null")
    },
    "thousands commas": lambda t: _with_balance(t, "{:,}".format),
    "thousands points": lambda t: _with_balance(
        t, lambda x: f"{x:,}".translate(_GERMAN), sep=";", decimal=","
    ),
    "currency": lambda t: _with_balance(t, lambda x: f"${x:,}" if x >= 0 else f"-${-x:,}"),
    "units": lambda t: _with_balance(t, "{} kg".format),
    "negatives in brackets": lambda t: _with_balance(t, lambda x: f"({-x})" if x < 0 else x),
    "exponents": lambda t: _csv(t, float_format="%.18e"),
    "capital booleans": lambda t: re.sub(rb"True|False", lambda m: m[0].upper(), _csv(t)),
    **{
        f"dates as {form}": lambda t, form=form: _csv(t, date_format=form)
        for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%Y年%m月%d日")
    },
    "dates with a clock": lambda t: _csv(t, date_format="%m/%d/%Y %I:%M %p"),
    "Parquet": lambda t: _binary(t.to_parquet),
    "Parquet with an index": lambda t: _binary(t.set_axis(t.index[::-1].to_list()).to_parquet),
    "Feather": lambda t: _binary(t.to_feather),
    "workbook": _workbook,
    "workbook with notes first": lambda t: _workbook(t, notes=True),
    "workbook with a title": lambda t: _workbook(t, startrow=2, startcol=1),
    "workbook with an index": lambda t: _workbook(t, index=True),
}


def values(table: pd.DataFrame) -> dict[str, list]:
    """The table as plain Python values, with None for every kind of gap."""
    return {
        name: [None if pd.isna(value) else value for value in column.tolist()]
        for name, column in table.items()
    }
