"""Delimited text that is easy to misread gives the right values or names the way out."""

import numpy as np
import pandas as pd
import pytest
from table_forms import values

from featsieve import FeatsieveWarning, InputError, OptionError

pytestmark = [pytest.mark.usefixtures("every_way"), pytest.mark.filterwarnings("error")]

MEASURES = "".join(f"{n}.5,{'ab'[n % 2]}\n" for n in range(30))


def one_column(cells, separator=","):
    return f"x{separator}y\n" + "".join(f"{cell}{separator}k\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["007", "12", ""], ["007", "12", None]),
        (["0.1E+02", "0.5e1"], [10, 5]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["9007199254740993", "?"], [9007199254740993, None]),
        (["1" * 25, "2"], ["1" * 25, "2"]),
        (["+1", "-.5", "5.", "inf", "-Infinity"], [1, -0.5, 5, np.inf, -np.inf]),
        (["None", "mild", "NA"], ["None", "mild", None]),
        (["None", "-", "#DIV/0!", "2.5"], [None, None, None, 2.5]),
        (["+", "-", "+"], ["+", "-", "+"]),
        (["-", "-"], ["-", "-"]),
        (["", "?"], [None, None]),
        (["TRUE", "false", ""], [True, False, None]),
        (["12%", "7.5%"], [12, 7.5]),
        (["5 kg", "5 lb"], ["5 kg", "5 lb"]),
        (["\uff0d\uff11", "2"], [-1, 2]),
        (["\u22123", "\uff11\uff12", "4-"], [-3, 12, -4]),
        (['"1,234"', "987"], [1234, 987]),
        (["10-19", "20-29"], ["10-19", "20-29"]),
        (["A1", "B2"], ["A1", "B2"]),
        (["0x1F", "0x20"], ["0x1F", "0x20"]),
        (["1.2.3", "10.0.0.1"], ["1.2.3", "10.0.0.1"]),
        (["Aa", "aa", "AA"], ["Aa", "aa", "AA"]),
        (["caf\u00e9", "cafe\u0301"], ["café", "café"]),
        (
            ['"two\nlines"', '"say ""hi"", ok"', '5" disk'],
            ["two\nlines", 'say "hi", ok', '5" disk'],
        ),
        (['"say ""hi"", ok"', '""', '"é"'], ['say "hi", ok', None, "é"]),
        (["1:30", "23:05"], [pd.Timedelta("1h30min"), pd.Timedelta("23h5min")]),
        (["1:30:00", "26:00:05"], [pd.Timedelta("1h30min"), pd.Timedelta("26h5s")]),
        (
            ["2024-01-31", "2024-02-01 10:30"],
            [pd.Timestamp(2024, 1, 31), pd.Timestamp(2024, 2, 1, 10, 30)],
        ),
        (["2024-01-31T12:00Z", "2024-01-31T13:00+01:00"], [pd.Timestamp("2024-01-31 12:00Z")] * 2),
    ],
)  # fmt: skip
def test_values(cells, expected, read):
    assert values(read(one_column(cells), header=True))["x"] == expected


def test_numbers_are_rounded_exactly(read, in_pieces):
    in_pieces(100_000)
    rng = np.random.default_rng(0)
    numbers = rng.standard_normal(4000) * 10.0 ** rng.integers(-120, 120, 4000)
    cells = [form % x for form in ("%.17g", "%.18e", "%.3e", "%.25g") for x in numbers]
    cells += [form % x for form in ("%r", "%.6f", "%.19f") for x in rng.random(4000).tolist()]
    cells += ["9007199254740993.0", "18446744073709551616.5", "1e23", "1e-400", "0.000", "5e-324"]
    assert read(one_column(cells))["x"].tolist() == [float(cell) for cell in cells]


@pytest.mark.parametrize(("late", "expected"), [("1.5", 1.5), ("?", None)])
def test_a_late_decimal_or_gap_is_seen(late, expected, read, in_pieces):
    in_pieces(100_000)
    column = values(read(one_column(["7"] * 99_999 + [late])))["x"]
    assert (column[0], column[-1]) == (7, expected)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1,2.5,a\n2,3.5,a\n3,1.5,b\n", ["f1", "f2", "f3"]),
        ("?,2.5,a\n2,3.5,a\n3,1.5,b\n", ["f1", "f2", "f3"]),
        ("x,s,p\nx,y,e\nb,s,e\nx,y,p\n", ["f1", "f2", "f3"]),
        ("cap,stem,class\nx,y,e\nb,s,e\nx,y,p\n", ["cap", "stem", "class"]),
        ("smoker,sex,y\n" + "smoker,m,a\nnon-smoker,f,b\n" * 3, ["smoker", "sex", "y"]),
        ("0,1,2,3\n5,2,7,1\n3,9,4,0\n", ["0", "1", "2", "3"]),
        ("0,1,y\n" + ".5,.2,a\n.1,.7,b\n" * 3, ["0", "1", "y"]),
        ("2019,2020,y\n5,2,0\n3,9,1\n", ["2019", "2020", "y"]),
        (
            "400,410,420,430,440,450,460,470,y\n" + "1,2,3,4,5,6,7,8,a\n" * 4,
            ["400", "410", "420", "430", "440", "450", "460", "470", "y"],
        ),
        ("a,,c\n1,2,3\n4,5,6\n", ["a", "f2", "c"]),
        ("# a,b\n1,2\n4,5\n", ["# a", "b"]),
        ("1,5;2,5\n3,5;0,5\n", ["f1", "f2"]),
        ("a b\n1,5  2,5\n3,5  0,5\n", ["a", "b"]),
        ("full name,home town\nAnn Lee,Old Town\nBo Wu,New Town\n", ["full name", "home town"]),
        ("tags,y\na;b,1\nc;d,0\n", ["tags", "y"]),
        ("x\n1\n2\n", ["x"]),
    ],
)
def test_header_and_separator(text, names, read):
    table = read(text)
    assert list(table) == names
    assert len(table) == text.count("\n") - (names[0] != "f1")


@pytest.mark.parametrize(
    ("text", "message", "option", "first_values"),
    [
        (one_column(["1,234", "987"], ";"), "line 2.*decimal='.'", {"decimal": ","}, [1.234, 987]),
        (
            one_column(["987", "1.234"], ";"),
            "line 3.*decimal='.'",
            {"decimal": "comma"},
            [987, 1234],
        ),
        (one_column(["1,234", "987"], "\t"), "decimal='.'", {"decimal": "."}, [1234, 987]),
        (
            one_column(["01/02/2024", "03/04/2024"]),
            "'01/02/2024'.*date_order='dmy'",
            {"date_order": "mdy"},
            [pd.Timestamp(2024, 1, 2), pd.Timestamp(2024, 3, 4)],
        ),
        ("9,3,rare\n" + "1,2,a\n5,4,b\n" * 3, "header=False", {"header": False}, [9, 1]),
        ("x,y\n1,a\n2\n3,b\n", r"Line 3 .* 1 .* 2.*skip_lines=\[3", {"skip_lines": [3]}, [1, 3]),
        ("x,y\n1,a\n\n2,b,c\n3,b\n", "Line 4 ", {"skip_lines": "4"}, [1, 3]),
        ('x,y\n1,"a\nb"\n2,b,c\n3,b\n', "Line 4 ", {"skip_lines": "4-4"}, [1, 3]),
        ("1,2\n3,4,5\n6,7,8\n9,1,2\n", "Line 1 ", {"skip_lines": "1"}, [3, 6]),
        ('x,y\n1,a\n2,"b\n3,b\n4,a\n', "quote opens on line 3", {"skip_lines": "3"}, [1, 3]),
        ('x,y\n1,a\n3,b\n4,"a', "quote opens on line 4", {"skip_lines": "4"}, [1, 3]),
        ("x,y\nkg,\n" + MEASURES, "'kg' in column 'x' on line 2", {"skip_lines": "2"}, [0.5, 1.5]),
        (
            "x,y\n<1,a\n" + MEASURES,
            "'<1'.*stray_words='gap'",
            {"stray_words": "text"},
            ["<1", "0.5"],
        ),
        ("x,y\n" + "lost,a\n" * 40 + MEASURES, "39 more", {"gaps": ["lost"]}, [None, None]),
        ("a,a\nx,y\nz,w\n", "both named 'a'", {"header": False}, ["a", "x"]),
    ],
)
def test_an_unclear_file_names_the_option_that_settles_it(
    text, message, option, first_values, read
):
    with pytest.raises(InputError, match=message):
        read(text)
    assert next(iter(values(read(text, **option)).values()))[:2] == first_values


def test_other_columns_settle_the_decimal_mark(read):
    assert values(read("a;b\n1.234;0,5\n987;1,25\n")) == {"a": [1234, 987], "b": [0.5, 1.25]}
    assert values(read("a;b\n1,234;0.5\n987;1.25\n")) == {"a": [1234, 987], "b": [0.5, 1.25]}


def test_stray_words_can_be_gaps(read):
    with pytest.warns(FeatsieveWarning, match="'lost' in column 'x' on line 32"):
        table = read("x,y\n" + MEASURES + "lost,a\n", stray_words="gap")
    assert values(table)["x"][-2:] == [29.5, None]


def test_a_stray_word_among_dates_is_refused(read):
    with pytest.raises(InputError, match=r"'soon' .* line 30 stands among dates"):
        read(one_column([f"2024-01-{day:02}" for day in range(1, 29)] + ["soon"]))


def test_few_levels_with_a_word_are_labels(read):
    with pytest.warns(FeatsieveWarning, match=r"'3\+'.* line 5.*labels"):
        assert read(one_column(["0", "1", "2", "3+"] * 5))["x"].tolist()[:4] == [
            "0",
            "1",
            "2",
            "3+",
        ]


def test_levels_that_look_alike_are_noted(read):
    with pytest.warns(FeatsieveWarning, match="'Yes', 'yes'"):
        assert read(one_column(["Yes", "no", "yes"]), header=True)["x"].nunique() == 3


def test_gaps_can_be_named(read):
    table = read("x,region\n-999,NA\n2,EU\nNA,EU\n", gaps="-999")
    assert values(table) == {"x": [None, 2, None], "region": ["NA", "EU", "EU"]}


def test_a_last_row_named_total_stays_unless_it_adds_up(read):
    assert read("firm,x\nShell,1\nBP,2\nTotal,9\n")["x"].tolist() == [1, 2, 9]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows"),
        (b",,\n,,\n", "no rows"),
        (b'[{"a": 1}]', "JSON"),
        (b"\x1f\x8b\x08\x00", "cut short"),
        (b"PAR1\x15 broken", "Parquet"),
        (b"PK\x03\x04 broken", "workbook"),
    ],
)
def test_what_is_no_table(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "option",
    [
        {"separator": "::"},
        {"separator": '"'},
        {"decimal": ";"},
        {"encoding": "klingon"},
        {"encoding": "hex"},
        {"format": "xml"},
        {"skip_lines": "two"},
        {"stray_words": "drop"},
        {"max_memory": 0},
    ],
)
def test_bad_options(option, read):
    with pytest.raises(OptionError, match=next(iter(option))):
        read("a,b\n1,2\n", **option)
