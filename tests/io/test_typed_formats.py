"""ARFF, svmlight, MATLAB files and workbooks."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat
from table_forms import values

from featsieve import FeatsieveWarning, InputError, OptionError, read_table
from featsieve.io.options import ReadOptions
from featsieve.io.reading import load

ARFF = r"""% A comment
@RELATION 'a test'

@ATTRIBUTE 'body mass' REAL
@attribute "it's" {'a, b', c , 'd\'s','?'}  % another
@attribute	note	string
@attribute seen date "dd/MM/yyyy HH:mm"
@attribute born date
@attribute grade{1,2}
@data
1.5, 'a, b', "x\ny", "31/01/2024 10:30", 2000-02-01T00:00:00, 2
?,'d\'s',007,?,?,1 % and one more
-2e1	'?'	?	'01/02/2024 00:00'	1969-12-31T23:59:59	?
"""
HEADER = "@relation r\n@attribute x numeric\n@attribute y {no,yes}\n@data\n"


def test_dense_arff(read):
    table = read(ARFF)
    assert values(table) == {
        "body mass": [1.5, None, -20],
        "it's": ["a, b", "d's", "?"],
        "note": ["x\ny", "007", None],
        "seen": [pd.Timestamp(2024, 1, 31, 10, 30), None, pd.Timestamp(2024, 2, 1)],
        "born": [pd.Timestamp(2000, 2, 1), None, pd.Timestamp(1969, 12, 31, 23, 59, 59)],
        "grade": ["2", "1", None],
    }
    assert table["it's"].cat.categories.tolist() == ["a, b", "c", "d's", "?"]


def test_an_omitted_arff_value_is_zero_or_the_first_level(read):
    table = read(HEADER + "{0 2.5}\n{}\n{0 ?, 1 yes}\n3,yes\n")
    assert values(table) == {"x": [2.5, 0, None, 3], "y": ["no", "no", "yes", "yes"]}
    assert isinstance(table["x"].dtype, pd.SparseDtype)


@pytest.mark.parametrize("rows", ["1,no,{2.5}\n2,yes\n", "{0 1}, {2.5}\n{0 2,1 yes}\n"])
def test_arff_weights(rows, read):
    with pytest.warns(FeatsieveWarning, match="sample_weight"):
        table = read(HEADER + rows)
    assert values(table) == {"x": [1, 2], "y": ["no", "yes"], "instance_weight": [2.5, 1]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,no\n2,maybe\n", "Line 6 has 'maybe'.* nominal attribute 'y'"),
        (HEADER + "one,no\n", "Line 5 has 'one'"),
        (HEADER + "1,no\n2\n", "Line 6 has 1 values for 2"),
        (HEADER + "1,'no\n", "Line 5 opens a quote"),
        (HEADER + "{0 1, 2 yes}\n", "Line 5 .* index from 0 to 1"),
        (HEADER + "{0 1, 0 2}\n", "at most once"),
        (HEADER + "{0 1, 1 ye", "Line 5 .* cut short"),
        (HEADER + "1,no,{heavy}\n", "weight 'heavy'"),
        (HEADER, "no rows"),
        (HEADER[:-6], "no @data"),
        ("@relation r\n@attribute bag relational\n", "Line 2 .* relational"),
    ],
)
def test_bad_arff(text, message, read):
    with pytest.raises(InputError, match=message):
        read(text)


def test_svmlight_names_columns_by_the_index_in_the_file(read):
    table = read("# made by a test\n-1\r\n+1 qid:3 1:0.5 3:2 # fine\r\n")
    assert values(table) == {"f1": [0, 0.5], "f2": [0, 0], "f3": [0, 2], "class": [-1, 1]}
    assert isinstance(table["f1"].dtype, pd.SparseDtype)
    assert list(read("1 0:1 1:2\n")) == ["f0", "f1", "class"]


@pytest.mark.parametrize("bad", ["1 2:1 1:1", "1 2:x", "1,2 1:1", "1 99999999999:1"])
def test_bad_svmlight_line_is_named(bad, read):
    with pytest.raises(InputError, match="Line 6 "):
        read("1 1:1\n" * 5 + bad + "\n1 1:1\n" * 3)


def test_a_million_columns_stay_a_matrix():
    table = load(io.BytesIO(b"1 5:1 1000000:2\n0 7:1\n"), ReadOptions())
    features = table.features(table.names[:-1])
    assert sparse.issparse(features)
    assert (features.shape, features.nnz) == ((2, 1_000_000), 3)


def mat(**variables):
    content = io.BytesIO()
    savemat(content, variables, do_compression=True)
    return content.getvalue()


X = np.array([[1.5, 0], [0, 2], [3, 0]])


@pytest.mark.parametrize(
    ("variables", "labels"),
    [
        ({"X": X, "Y": [[1], [2], [1]]}, [1, 2, 1]),
        ({"X": X.T, "y": [1, 2, 1]}, [1, 2, 1]),
        ({"fea": sparse.csc_array(X), "gnd": [0.5, 2, 1]}, [0.5, 2, 1]),
        ({"X": X, "Y": np.array(["ill", "well", "ill"], dtype=object)}, ["ill", "well", "ill"]),
        ({"X": sparse.csc_array(X), "Y": ["ill", "well", "ill"]}, ["ill", "well", "ill"]),
    ],
)
def test_mat(variables, labels, read):
    table = read(mat(**variables))
    assert values(table) == {"f1": [1.5, 0, 3], "f2": [0, 2, 0], "class": labels}
    is_sparse = any(map(sparse.issparse, variables.values()))
    assert isinstance(table["f1"].dtype, pd.SparseDtype) == is_sparse


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (mat(A=X, Y=[1, 2, 1]), "no variable X, only 'A', 'Y'"),
        (mat(X=X, Y=[1, 2, 1, 2]), "3 rows, but Y has 4"),
        (mat(X=X, Y=np.eye(3)), "not a vector"),
        (mat(X=X * 1j, Y=[1, 2, 1]), "real numbers"),
        (mat(X=X, Y=[1, 2, 1])[:-20], "cut short"),
        (b"MATLAB 7.3 MAT-file", "-v7"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_mat(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content)


def test_sheets(read):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="xlsxwriter") as book:
        pd.DataFrame({"x": [1.234], "code": ["007"]}).to_excel(book, sheet_name="Few", index=False)
        late = pd.DataFrame({"x": [*range(2000), "broken"], "y": 1})
        late.to_excel(book, sheet_name="Many", index=False, startrow=3)
    for sheet in ("few", 1):
        assert values(read(content.getvalue(), sheet=sheet)) == {"x": [1.234], "code": ["007"]}
    with pytest.raises(InputError, match="'broken' in column 'x' on line 2005"):
        read(content.getvalue())
    assert len(read(content.getvalue(), skip_lines="2005")) == 2000
    with pytest.raises(OptionError, match="Did you mean 'Many'"):
        read(content.getvalue(), sheet="Mny")


def test_long_integers_with_gaps_stay_exact_and_a_named_index_comes_first(tmp_path):
    frame = pd.DataFrame({"id": [7, 9, 8], "big": pd.array([2**60, 2**60 + 1, None]), "y": 1})
    frame.set_index("id").to_parquet(tmp_path / "1.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "1.parquet"), frame)
    frame.assign(big=pd.array([1, 2, None])).to_parquet(tmp_path / "2.parquet")
    assert read_table(tmp_path)["big"].dropna().tolist() == [2**60, 2**60 + 1, 1, 2]
