"""Every form of a table reads as the same values."""

from pathlib import Path

import pandas as pd
import pytest
from table_forms import FORMS, clean_table, values

from featsieve import InputError, read_table

CLEAN = clean_table()
RAW = Path(__file__).parents[3] / "shared" / "data" / "raw"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", FORMS)
def test_form_reads_as_the_clean_table(form, read, every_way):
    table = read(FORMS[form](CLEAN))
    assert list(table) == list(CLEAN)
    assert values(table) == values(CLEAN)


TEXTS = {
    "cp1252": [
        ["âge", "Größe", "région", "Île-de-France"],
        ["a", "b", "c", "café"],
        ["Año", "Niño", "país", "España"],
        ["Höhe", "Länge", "Straße", "München"],
        ["price €", "temp °C", "µg", "naïve"],
    ],
    "gbk": [
        ["年龄", "体重", "诊断", "阳性"],
        ["a", "b", "类别", "c"],
        ["编号", "血压(mmHg)", "是否患病", "是"],
        ["a", "b", "c", "男"],
        ["a", "b", "诊断", "c"],
        ["姓名", "體重", "类别", "王玥"],
    ],
}


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        (encoding, words)
        for legacy, texts in TEXTS.items()
        for words in texts
        for encoding in (legacy, "utf-8", "utf-16")
    ],
)
@pytest.mark.parametrize("n_rows", [5, 3000])
@pytest.mark.filterwarnings("ignore:Text that is not UTF-8")
def test_accents_and_chinese_survive(encoding, words, n_rows, read):
    *names, level = words
    text = ",".join(names) + "\n" + "1,2.5,x\n" * n_rows + f"3,4.5,{level}\n"
    table = read(text.encode(encoding))
    assert list(table) == names
    assert table.iloc[-1, -1] == level


def test_valid_utf8_is_never_taken_for_another_encoding(read):
    assert list(read("a\u202e,Ã©\n" + "1,2\n" * 500)) == ["a\u202e", "Ã©"]


def test_another_encoding_can_be_named(read):
    data = "возраст,класс\n1,да\n2,нет\n".encode("cp1251")
    assert values(read(data, encoding="windows-1251")) == {
        "возраст": [1, 2],
        "класс": ["да", "нет"],
    }
    with pytest.raises(InputError, match="encoding"):
        read(data, encoding="utf-8")
    with pytest.raises(InputError, match="encoding='utf-16-le'"):
        read("name,y\n1,2\n".encode("utf-16-le"))


@pytest.mark.skipif(not RAW.is_dir(), reason="the public sample files are absent")
@pytest.mark.parametrize(
    ("name", "shape", "n_gaps"),
    [
        ("vote.arff", (435, 17), 392),
        ("credit.a.arff", (690, 16), 67),
        ("sparseDataSet-test.arff", (61, 505), 0),
        ("lung-cancer.data", (32, 57), 5),
        ("ecoli.data", (336, 9), 0),
        ("pima-indians-diabetes.csv", (768, 9), 0),
        ("heart_scale", (270, 14), 0),
        ("colon.mat", (62, 2001), 0),
    ],
)
def test_public_files(name, shape, n_gaps):
    table = read_table(RAW / name)
    assert table.shape == shape
    assert table.isna().to_numpy().sum() == n_gaps
    is_sparse = isinstance(table.dtypes.iloc[0], pd.SparseDtype)
    assert is_sparse == (name in ("sparseDataSet-test.arff", "heart_scale"))
