"""Files that were once misread in silence, or refused without need."""

import datetime
import io
import struct
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet
from scipy.io import savemat
from table_forms import values

from featsieve import FeatsieveWarning, InputError, OptionError, read_table
from featsieve.io import limits
from featsieve.io.options import ReadOptions

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def folder(tmp_path):
    def write(**parts):
        for name, text in parts.items():
            (tmp_path / f"{name}.csv").write_text(text, "utf-8")
        return tmp_path

    return write


@pytest.mark.parametrize("cell", ["-1e23", "-9007199254740993", "1e-320", "-0.1e400"])
def test_a_hard_number_above_many_rows(cell, read):
    column = read(f"x,y\n{cell},a\n" + "1.5,b\n" * 400_000)["x"]
    assert (column[0], column[400_000]) == (float(cell), 1.5)


def test_one_part_shows_the_decimal_mark_and_the_order_of_dates_for_all(folder):
    first = 'x,z,day,other\n"1,250",1.500,01/02/2024,03/04/2024\n'
    table = values(read_table(folder(a=first, b=first + '"0,5",2,25/02/2024,05/06/2024\n')))
    assert table["x"] == [1.25, 1.25, 0.5]
    assert table["z"] == [1500, 1500, 2]
    assert table["day"][:2] == [pd.Timestamp(2024, 2, 1)] * 2
    assert table["other"][0] == pd.Timestamp(2024, 4, 3)


@pytest.mark.parametrize(
    ("early", "late", "expected"),
    [
        ('"1,250"', '"0,5"', [1.25, 0.5]),
        ("1" * 18, "0.5", [float("1" * 18), 0.5]),
        ("12", "007", ["12", "007"]),
        ("12", "1" * 18, [12, int("1" * 18)]),
        ("", "2024-01-31", [None, pd.Timestamp(2024, 1, 31)]),
        ("2024-01-31", "1 Feb 2024", [pd.Timestamp(2024, 1, 31), pd.Timestamp(2024, 2, 1)]),
        ("None", "mild", ["None", "mild"]),
        ("None", "2.5", [None, 2.5]),
        ("mild", " NA ", ["mild", None]),
        ("true", "maybe", ["true", "maybe"]),
    ],
)
def test_the_last_piece_of_a_file_decides_for_the_first(early, late, expected, read, in_pieces):
    in_pieces(8000)
    column = values(read("x,y\n" + f"{early},a\n" * 5000 + f"{late},b\n", header=True))["x"]
    assert [column[0], column[-1]] == expected


@pytest.mark.parametrize("n_levels", [3, 150, 5000])
@pytest.mark.parametrize(
    ("late", "expected"),
    [("NA", None), ("", None), (" w1", "w1"), ("w1 ", "w1"), ("we\u0301", "wé"), ("5", "5")],
)
def test_a_late_cell_among_many_words(n_levels, late, expected, read):
    words = [f"w{n % n_levels}" for n in range(5000)]
    found = read("x,y\n" + "".join(f"{word},1\n" for word in (*words, late)))
    assert values(found)["x"] == [*words, expected]


def test_a_late_lookalike_is_noted(read):
    with pytest.warns(FeatsieveWarning, match="'Old Town', 'Old town'"):
        read("x,y\n" + "Old Town,1\nPort,2\n" * 2000 + "Old town,1\n")


def test_a_late_mistake_is_named_by_its_line(read, in_pieces):
    in_pieces(3000)
    rows = "".join(f"{n}.5,a\r\n" + "\r\n" * (n == 7) for n in range(2000))
    with pytest.raises(InputError, match="'lost' in column 'x' on line 2003") as refusal:
        read(f"x,y\r\n{rows}lost,b\r\n")
    assert (refusal.value.line, refusal.value.options[0]) == (2003, "stray_words")


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"a": "p,1\nq,2\n", "b": "r,4\nTotal,7\n"}, [1, 2, 4]),
        ({"a": "p,1\nq,2\nTotal,3\n", "b": "r,4\ns,5\nTotal,9\n"}, [1, 2, 4, 5]),
        ({"a": "p,1\nq,2\n", "b": "Total,3\n"}, [1, 2]),
        ({"a": "p,1\nTotal,5\n", "b": "r,4\ns,5\n"}, [1, 5, 4, 5]),
    ],
)
def test_totals_of_parts(parts, expected, folder):
    table = read_table(folder(**{name: "firm,x\n" + rows for name, rows in parts.items()}))
    assert table["x"].tolist() == expected


@pytest.mark.parametrize("spell", ['"{:,}"'.format, "${}".format, '"${:,}.00"'.format])
def test_a_total_in_any_style(spell, read):
    for above in (spell, str):
        text = f"firm,x\np,{above(1_000_000)}\nq,{above(1_200_000)}\nTotal,{spell(2_200_000)}\n"
        assert values(read(text)) == {"firm": ["p", "q"], "x": [1_000_000, 1_200_000]}


@pytest.mark.parametrize("cells", [["-999.0", "2.5"], ["-9.99e2", "2.5"], ["-999,00", "2,5"]])
def test_a_gap_code_is_known_by_its_value(cells, read):
    assert values(read("x;y\n" + ";a\n".join([*cells, ""]), gaps="-999"))["x"] == [None, 2.5]


def test_gaps_are_split_at_a_full_width_comma(read):
    assert values(read("x,y\n无,1\n缺失,2\n有,3\n", gaps="无，缺失"))["x"] == [None, None, "有"]


@pytest.mark.parametrize("mark", "/-.")
def test_a_year_in_two_digits_is_not_decades_ahead(mark, read):
    days = [day.replace("/", mark) for day in ("25/03/55", "21/11/75", "02/01/24")]
    expected = [pd.Timestamp(1955, 3, 25), pd.Timestamp(1975, 11, 21), pd.Timestamp(2024, 1, 2)]
    assert read("\n".join(["born", *days]))["born"].tolist() == expected
    header = f"@relation r\n@attribute born date dd{mark}MM{mark}yy\n@data"
    assert read("\n".join([header, *days]))["born"].tolist() == expected


def test_dates_agree_with_the_standard_library(read):
    rng = np.random.default_rng(0)
    seconds = rng.integers(-(10**10), 10**11, 300).tolist()
    moments = [datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=s) for s in seconds]
    forms = ["%d/%m/%Y %H:%M:%S", "%b %d %Y %I:%M:%S %p", "%d-%B-%Y %H:%M:%S", "%Y.%m.%dT%H:%M:%S"]
    rows = [",".join(moment.strftime(form) for form in forms) for moment in moments]
    for _, column in read("\n".join(["a,b,c,d", *rows])).items():
        assert column.to_numpy("datetime64[s]").tolist() == moments
    fine = read("t\n2024-02-29T10:00:00.123456789-03:30\n2024-03-01T00:00Z\n")["t"][0]
    assert fine == pd.Timestamp("2024-02-29 13:30:00.123456789Z")


@pytest.mark.parametrize(
    ("word", "encoding"), [("Москва", "cp1251"), ("東京都", "shift_jis"), ("臺北市", "big5")]
)
def test_a_guessed_encoding_is_never_silent(word, encoding, read):
    data = f"city,y\n{word},1\nRome,2\n".encode(encoding)
    with pytest.warns(FeatsieveWarning, match="garbled, give encoding") as caught:
        garbled = read(data, header=True)["city"][0]
    assert garbled[:3] in str(caught[0].message)
    assert read(data, encoding=encoding, header=True)["city"][0] == word


def test_an_accent_in_the_last_piece_decides_the_encoding(read, in_pieces):
    in_pieces(2000)
    with pytest.warns(FeatsieveWarning, match="cp1252.*München"):
        table = read(("x,y\n" + "1,Bonn\n" * 999 + "2,München\n").encode("cp1252"))
    assert table["y"].iloc[-1] == "München"


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_folders_such_as_site_equals_a_are_columns(kind, tmp_path):
    root = tmp_path / "run=1"
    for site, year, x in [("A%2FB", "2023", 1), ("__HIVE_DEFAULT_PARTITION__", "2024", 2)]:
        (inner := root / f"site={site}" / f"year={year}").mkdir(parents=True)
        getattr(pd.DataFrame({"x": [x]}), f"to_{kind}")(inner / f"part.{kind}", index=False)
    (root / "_temporary").mkdir()
    (root / "_temporary" / f"draft.{kind}").write_text("broken")
    expected = {"site": ["A/B", None], "year": [2023, 2024], "x": [1, 2]}
    assert values(read_table(root)) == values(read_table(root / "*" / "*" / "part*")) == expected


def test_folders_as_pandas_writes_them(tmp_path):
    frame = pd.DataFrame({"site": ["007", "007", "12"], "x": [1.5, 2.5, 3.5]})
    frame.rename_axis("row").to_parquet(tmp_path / "t", partition_cols=["site"])
    assert values(read_table(tmp_path / "t")[["site", "x"]]) == values(frame)


def test_an_index_in_parquet(tmp_path):
    frame, path = pd.DataFrame({"x": [1.5, 2.5]}), tmp_path / "t.parquet"
    for index in (True, None):
        frame.rename_axis("__null_dask_index__").to_parquet(path, index=index)
        assert list(read_table(path)) == ["x"]
    frame.set_axis(pd.RangeIndex(10, 14, 2, name="id")).to_parquet(path)
    assert list(values(read_table(path)).items()) == [("id", [10, 12]), ("x", [1.5, 2.5])]
    frame.set_axis(["S1", "S2"]).to_parquet(path)
    assert read_table(path)["x"].to_dict() == {"S1": 1.5, "S2": 2.5}


def test_a_far_date_as_spark_writes_it(tmp_path):
    table = pa.table({"end": [datetime.datetime(9999, 12, 31)]})
    old = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    parquet.write_table(table, tmp_path / "t.parquet", **old)
    assert read_table(tmp_path / "t.parquet")["end"][0] == pd.Timestamp(9999, 12, 31)


def test_long_integers_stay_exact_beside_a_part_of_floats(tmp_path):
    pd.DataFrame({"id": [2**60 + 1, 5]}).to_parquet(tmp_path / "1.parquet")
    pd.DataFrame({"id": [np.nan, 6]}).to_parquet(tmp_path / "2.parquet")
    assert values(read_table(tmp_path))["id"] == [2**60 + 1, 5, None, 6]


def test_cells_merged_down_a_column(read):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:C2", "Visits")
        sheet.write_row("B3", ["site", "x"])
        sheet.merge_range("B4:B6", "north")
        sheet.write("B7", "south")
        sheet.write_column("C4", [1, 2, 3, 4])
    assert values(read(content.getvalue())) == {
        "site": ["north"] * 3 + ["south"],
        "x": [1, 2, 3, 4],
    }


def test_a_mat_file_with_an_object(read):
    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + b"\0" * (-len(data) % 8)

    content = io.BytesIO()
    savemat(content, {"X": [[1.5], [2.5]], "Y": [[0], [1]]})
    names = b"".join(element(1, name) for name in (b"note", b"MCOS", b"string"))
    opaque = element(14, element(6, struct.pack("<II", 17, 0)) + names + element(14, b""))
    data = content.getvalue()
    assert values(read(data[:128] + opaque + data[128:])) == {"f1": [1.5, 2.5], "class": [0, 1]}


def test_arff_as_weka_reads_it(read):
    header = "@relation r\n@attribute a {甲\u3000乙,丙\u3000}\n@attribute t date H:m:s\n@data\n"
    with pytest.warns(FeatsieveWarning, match="weights"):
        table = read(header + "甲\u3000乙,9:5:7,{.5}\n丙\u3000,23:59:0\n")
    assert table["a"].tolist() == ["甲\u3000乙", "丙\u3000"]
    assert table["t"].dt.time.tolist() == [datetime.time(9, 5, 7), datetime.time(23, 59)]
    assert table["instance_weight"].tolist() == [0.5, 1]


def saved(write):
    write(content := io.BytesIO())
    return content.getvalue()


def zipped(content):
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("t.csv", "a,b\n1,2\n")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"\x89HDF\r\n\x1a\n" + bytes(range(200)), "HDF5"),
        (b"SQLite format 3\0\x10\0\x01\x01", "SQLite"),
        (b"X\n\0\0\0\x03\0\x04\x03\x01", "R data"),
        (b"%PDF-1.7\n\xe2\xe3", "PDF"),
        (b"<html><table>", "HTML"),
        (b'{"a": {"0": 1}}', "JSON"),
        (saved(lambda content: np.save(content, np.arange(9))), "NumPy"),
        (saved(pd.DataFrame({"x": [1]}).to_pickle), "pickle"),
        (saved(zipped), "zip archive"),
        (b"\x89PNG\r\n\x1a\n" + np.random.default_rng(0).bytes(5000), "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_named(content, name, read):
    with pytest.raises(InputError, match=f"{name}.* not read") as refusal:
        read(content)
    assert "encoding" not in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "option"),
    [
        (b"a,b\n1,2\n", {"sheet": 1}),
        (saved(pd.DataFrame({"x": [1]}).to_parquet), {"header": False}),
        (saved(pd.DataFrame({"x": [1]}).to_parquet), {"gaps": "-9"}),
        (saved(pd.DataFrame({"x": [1]}).to_excel), {"separator": ";"}),
        (saved(pd.DataFrame({"x": [1]}).to_excel), {"encoding": "gbk"}),
        (b"1 1:2\n", {"transpose": True}),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_an_option_that_does_not_apply_is_refused(content, option, read):
    with pytest.raises(OptionError, match="does not apply") as refusal:
        read(content, **option)
    assert refusal.value.options == list(option)


def test_a_later_part_follows_the_header_of_the_first(folder):
    rows = "1,2,a\n5,4,b\n" * 3
    assert len(read_table(folder(a=rows, b="9,3,rare\n" + rows))) == 13


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/\n", {"memory.max": "5000"}),
        ("0::/a/b\n", {"a/memory.max": "5000", "a/b/memory.max": "max"}),
        ("3:cpu:/\n4:memory:/hidden\n", {"memory/memory.limit_in_bytes": "5000"}),
    ],
)
def test_the_memory_limit_is_a_containers(own, files, tmp_path, monkeypatch):
    for name, text in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(limits, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "_CONTROL_GROUPS", tmp_path)
    monkeypatch.setattr(limits, "_container_limits", limits._container_limits.__wrapped__)
    assert limits.memory_limit(ReadOptions()) == 5000
