"""What a file declares wins, an unclear cell is not converted, and no cast is unchecked."""

import datetime
import decimal
import io
import json
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
from pyarrow import parquet
from table_forms import values

from featsieve import FeatsieveWarning, InputError, LimitError, read_table
from featsieve.io.formats import json_lines
from featsieve.io.text import dialect

pytestmark = pytest.mark.filterwarnings("error::featsieve.FeatsieveWarning")


def workbook(*columns):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        for j, column in enumerate(columns):
            sheet.write_column(0, j, column)
    return content.getvalue()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["250.1", "250.10", "038.9"], ["250.1", "250.10", "038.9"]),
        (["12345", "23456"], ["12345", "23456"]),
        ([250.1, "250.10"], ["250.1", "250.10"]),
        ([250.1, "3.5"], [250.1, 3.5]),
        (["$5", "$7"], [5, 7]),
    ],
)
def test_workbook_cells_typed_as_text(cells, expected, read):
    assert values(read(workbook(["x", *cells], ["y", *[1] * len(cells)])))["x"] == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["3.189", "950", "1.200"], [3189, 950, 1200]),
        (["1,5", 1.234, 2], [1.5, 1.234, 2]),
        (["1.234,5", 1.25, "2.000"], [1234.5, 1.25, 2000]),
        (["250.100", "250.10", "38.9"], ["250.100", "250.10", "38.9"]),
    ],
)
def test_points_in_a_workbook_whose_text_has_decimal_commas(cells, expected, read):
    table = read(workbook(["x", *cells], ["y", "0,25", "1,75", "12,05"]))
    assert values(table) == {"x": expected, "y": [0.25, 1.75, 12.05]}


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1.2.10", "1.2.11"], "date or a version"),
        (["3.11.12", "3.9.18", "3.8.0"], "date or a version"),
        (["58:53", "1:01:02"], "minutes and seconds"),
        (["12:53", "1:01:02"], "minutes and seconds"),
        (["58:53", "12:10"], "minutes and seconds"),
        (["1,2", "3"], "may be a list"),
        (["1,2", "2,3", "1,2,3"], "may be a list"),
    ],
)
@pytest.mark.parametrize("separator", ",\t")
def test_a_cell_with_another_reading_stays_text(cells, cause, separator, read):
    text = f"x{separator}y\n" + "".join(f'"{cell}"{separator}0.5\n' for cell in cells)
    with pytest.warns(FeatsieveWarning, match=f"column 'x' on line .*{cause}"):
        assert values(read(text)) == {"x": cells, "y": [0.5] * len(cells)}


def test_the_other_reading_can_be_ruled_out(read):
    assert read("x\n1.2.10\n1.2.11\n", date_order="dmy")["x"][0] == pd.Timestamp(2010, 2, 1)
    assert read("x\n1.2.10\n01.03.11\n")["x"][0] == pd.Timestamp(2010, 2, 1)
    assert read('x,y\n"1,2",0.5\n"1,05",1.5\n')["x"].tolist() == [1.2, 1.05]


@pytest.mark.parametrize("separator", "\t|;,")
def test_quotes_that_would_swallow_rows(separator, read):
    text = 'n,item,y\n1,"big,a\n2,nut,b\n3,nail 5",a\n4,bolt,b\n'.replace(",", separator)
    with pytest.raises(InputError, match=r"line 2 .*quotes=False"):
        read(text)
    assert values(read(text, quotes=False))["item"] == ['"big', "nut", 'nail 5"', "bolt"]
    assert len(read(text, quotes=True)) == 2


@pytest.mark.parametrize("n_bytes", [700, 1500, 10**6])
def test_inch_marks_beside_quoted_line_breaks(n_bytes, read, in_pieces):
    in_pieces(n_bytes)
    spelled = {'5" nail': '5" nail', '"two\nlines"': "two\nlines", '"a,""\n"" b"': 'a,"\n" b'}
    cells = np.random.default_rng(0).choice(list(spelled), 600)
    table = read("item,y\n" + "".join(f"{cell},k\n" for cell in cells))
    assert table["item"].tolist() == [spelled[cell] for cell in cells]


def test_where_a_quoted_field_is_open_agrees_with_a_state_machine():
    rng = np.random.default_rng(0)
    for _ in range(2000):
        text = "".join(rng.choice(list('""",\na'), rng.integers(12))) + "\n"
        state = "start"
        for char in text:
            if state == "quoted":
                state = "closing" if char == '"' else "quoted"
            elif char == '"' and state != "plain":
                state = "quoted"
            else:
                state = "start" if char in ",\n" else "plain"
        assert dialect.ends_in_quotes(text.encode(), ",", False) == (state == "quoted"), text


@pytest.mark.parametrize("n_bytes", [500, 10**6])
def test_row_labels_that_repeat_far_apart(n_bytes, read, in_pieces):
    in_pieces(n_bytes)
    assert list(read(",x\n" + "".join(f"S{n % 300},1\n" for n in range(600)))) == ["f1", "x"]
    assert list(read(",x\n" + "".join(f"S{n},1\n" for n in range(600)))) == ["x"]


@pytest.mark.parametrize("first", ["Ann,,", "Ann,,\nEve,,", "Ann,NA,NA", "Ann,?,", ",,7"])
def test_a_first_row_with_gaps_and_no_header(first, read):
    text = f"{first}\nBob,31,1.5\nCy,45,2.5\nDee,27,0.5\n"
    assert read(text).shape == (text.count("\n"), 3)


def test_na_among_regions(read):
    assert values(read("region,x\nNA,1\nEU,\nAPAC,3\n"))["region"] == ["NA", "EU", "APAC"]
    assert values(read("region,x\nNA,1\nEU,NA\nAPAC,3\n"))["region"] == [None, "EU", "APAC"]
    with pytest.warns(FeatsieveWarning, match="NA in 'region' is read as missing"):
        read("region,x\nNA,1\nEU,2\nAPAC,3\n")


@pytest.mark.parametrize("zone", ["America/New_York", "Australia/Sydney", "Asia/Tokyo"])
def test_dates_with_offsets_keep_their_hours(zone, read, in_pieces):
    in_pieces(2000)
    dates = pd.Series(pd.date_range("2023-01-01", periods=400, freq="23h", tz=zone), name="t")
    found = read(dates.to_csv(index=False))["t"]
    assert (found.tolist(), found.dt.hour.tolist()) == (dates.tolist(), dates.dt.hour.tolist())


HOURS = [pd.Timedelta(hours=hours) for hours in (2, 26, 50.5)]
DAYS = [pd.Timestamp(1960, 1, 1) + pd.Timedelta(days=days) for days in (-5, 0, 20_000)]


@pytest.mark.parametrize(
    ("write", "display", "numbers", "expected"),
    [
        *(("sav", f, [7200, 93_600, 181_800], HOURS) for f in ("TIME8", "DTIME11", "MTIME8")),
        *(("xport", f, [7200, 93_600, 181_800], HOURS) for f in ("TIME8.", "HHMM5.")),
        *(("dta", f, [-5, 0, 20_000], DAYS) for f in ("%td", "%tdDD/NN/CCYY", "%-tdMon_dd", "%d")),
        *(("xport", f, [-5, 0, 20_000], DAYS) for f in ("DATE9.", "DDMMYY10.", "MONYY7.")),
        ("xport", "DATETIME20.", [-5 * 86_400, 0, 20_000 * 86_400], DAYS),
        ("dta", "%tcDDmonCCYY_HH:MM", [-5 * 86_400_000, 0, 20_000 * 86_400_000], DAYS),
        ("sav", "ADATE10", [(137_775 + n) * 86_400 for n in (-5, 0, 20_000)], DAYS),
        ("por", "F8.2", [1.5, 2, 3], [1.5, 2, 3]),
    ],
)
def test_times_of_stata_spss_and_sas(write, display, numbers, expected, tmp_path):
    frame = pd.DataFrame({"T": [*numbers, np.nan]})
    getattr(pyreadstat, f"write_{write}")(frame, tmp_path / "t", variable_format={"T": display})
    assert values(read_table(tmp_path / "t")) == {"T": [*expected, None]}


def test_a_sas_catalog_is_found_under_the_home_folder(tmp_path, monkeypatch):
    def read_catalog(path):
        raise InputError(f"opened {path}")

    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", read_catalog)  # no library writes one
    pyreadstat.write_xport(pd.DataFrame({"x": [1.0]}), tmp_path / "t.xpt")
    (tmp_path / "formats.sas7bcat").touch()
    with pytest.raises(InputError, match=r"opened .*formats\.sas7bcat"):
        read_table("~/t.xpt")


def test_a_workbook_with_a_password_is_named(read):
    with pytest.raises(InputError, match="password"):
        read(
            b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(999) + "EncryptedPackage".encode("utf-16le")
        )


@pytest.mark.parametrize("saved", [b"<v>0</v>", b"<v></v>", b"<v/>", b"", b"<v>4</v>"])
def test_formulas_with_no_saved_value_are_noted(saved, read):
    content = io.BytesIO()
    original = zipfile.ZipFile(io.BytesIO(workbook(["x", 2, 3], ["y", "=A2*2", 5])))
    with zipfile.ZipFile(content, "w") as archive:
        for name in original.namelist():
            archive.writestr(name, original.read(name).replace(b"</f><v>0</v>", b"</f>" + saved))
    if saved == b"<v>4</v>":
        assert read(content.getvalue())["y"].tolist() == [4, 5]
    else:
        with pytest.warns(FeatsieveWarning, match="formulas with no saved value"):
            read(content.getvalue())


@pytest.mark.parametrize("source", ["", "sales", "sales/day=1", "sales/*/*.parquet"])
def test_a_delta_table_is_refused_by_name(source, tmp_path):
    (tmp_path / "sales" / "_delta_log").mkdir(parents=True)
    (tmp_path / "sales" / "day=1").mkdir()
    pd.DataFrame({"x": [1]}).to_parquet(tmp_path / "sales" / "day=1" / "part.parquet")
    with pytest.raises(InputError, match=r"Delta table \(it holds _delta_log"):
        read_table(tmp_path / source)


FAR = datetime.datetime(9999, 12, 31)
NEAR = datetime.datetime(2024, 1, 31)
CENTS = decimal.Decimal("1.25")


@pytest.mark.parametrize(
    ("first", "second", "is_refused"),
    [
        (pa.array([FAR], pa.timestamp("us")), pa.array([NEAR], pa.timestamp("ns")), False),
        (pa.array([FAR], pa.timestamp("us")), pa.array([1], pa.timestamp("ns")), True),
        (pa.array([NEAR], pa.timestamp("us")), pa.array([1], pa.timestamp("ns")), False),
        (pa.array([NEAR], pa.timestamp("us")), pa.array([1], pa.timestamp("us", "UTC")), True),
        (pa.array([2**63 + 1], pa.uint64()), pa.array([5]), False),
        (pa.array([2**63 + 1], pa.uint64()), pa.array([-5]), False),
        (pa.array([CENTS]), pa.array([2**62 + 1]), False),
        (pa.array([CENTS]), pa.array([0.5]), False),
        (pa.array([2**60 + 1]), pa.array([0.5]), True),
        (pa.array([2**24 + 1], pa.int32()), pa.array([0.5], pa.float32()), False),
    ],
)
def test_parts_of_different_types_give_their_values_or_a_refusal(
    first, second, is_refused, tmp_path
):
    parquet.write_table(pa.table({"x": first}), tmp_path / "1.parquet")
    parquet.write_table(pa.table({"x": second}), tmp_path / "2.parquet")
    if is_refused:
        with pytest.raises(InputError, match=r"Column 'x' .*\.parquet"):
            read_table(tmp_path)
    else:
        assert values(read_table(tmp_path))["x"] == first.to_pylist() + second.to_pylist()


@pytest.mark.parametrize("head_bytes", [1, 100, 10**6])
def test_json_lines_as_python_writes_them(head_bytes, read, monkeypatch):
    monkeypatch.setattr(json_lines, "_HEAD_BYTES", head_bytes)
    rows = [{"x": 1.5, "word": "a", "big": 2**63}, {"x": np.nan, "word": np.nan, "big": 1}]
    expected = {"x": [1.5, None], "word": ["a", None], "big": [str(2**63), "1"]}
    assert values(read("\n".join(map(json.dumps, rows)))) == expected

    times = pd.to_datetime(["2024-01-31 10:30:05.250", None, "2024-07-01 09:00:00.000"])
    frame = pd.DataFrame({"created_at": times, "born": times.floor("D"), "sales": 3 * 10**11})
    iso = frame.assign(zoned=times.tz_localize("UTC"))
    assert values(read(iso.to_json(orient="records", lines=True, date_format="iso"))) == values(iso)
    epoch = pa.table(frame).cast(
        pa.schema(dict.fromkeys(frame, "timestamp[ms]") | {"sales": "int64"})
    )
    rows = epoch.cast(pa.schema(dict.fromkeys(frame, "int64"))).to_pylist()
    assert values(read("\n".join(map(json.dumps, rows)))) == values(frame)


@pytest.mark.parametrize("line", ['{{"k{}": 1}}\n', '{{"user": {{"k{}": {{"a": 1}}}}}}\n'])
@pytest.mark.parametrize("n_alike", [0, 5000])
def test_json_lines_whose_keys_vary_are_refused(line, n_alike, read):
    text = line.format(0) * n_alike + "".join(map(line.format, range(40_000)))
    with pytest.raises(LimitError, match="the limit is 1 GB"):
        read(text, max_memory=1)


def test_strings_in_json_lines_are_tidied_as_cells_are(read):
    words = ["caf\u00e9", " cafe\u0301 ", "NA", "CAF\u00c9"]
    with pytest.warns(FeatsieveWarning, match="count as different"):
        table = read("\n".join(json.dumps({"x": word, "code": "12"}) for word in words))
    assert values(table) == {"x": ["café", "café", "NA", "CAFÉ"], "code": ["12"] * 4}


def test_feather_from_polars(tmp_path):
    words = ["b", None, "a"]
    types = {"text": pl.String, "kind": pl.Categorical, "grade": pl.Enum(["b", "a"])}
    pl.DataFrame(dict.fromkeys(types, words), types).write_ipc(tmp_path / "t.feather")
    table = read_table(tmp_path / "t.feather")
    assert values(table) == dict.fromkeys(types, words)
    assert table["grade"].cat.categories.tolist() == ["b", "a"]
