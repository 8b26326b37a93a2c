"""Seeded tables, written by other libraries in each format, read back as the same values."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file
from table_forms import values

from featsieve import InputError, read_table

pytestmark = pytest.mark.filterwarnings("error::featsieve.FeatsieveWarning")


def seeded_table(seed, n_rows):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "real": rng.standard_normal(n_rows) * 10.0 ** rng.integers(-30, 30, n_rows),
            "count": rng.integers(-(10**6), 10**6, n_rows),
            "share": rng.random(n_rows).round(3),
            "word": rng.choice(["red", "Île", "a, b", 'say "hi"', "男"], n_rows),
            "code": rng.choice(["007", "120", "5"], n_rows),
            "day": pd.Timestamp(1990, 1, 1) + pd.to_timedelta(rng.integers(9999, size=n_rows), "D"),
            "note": [rng.bytes(60).hex().join("xx") for _ in range(n_rows)],
        }
    )
    for name in ("share", "word", "day"):
        table.loc[rng.random(n_rows) < 0.1, name] = None
    return table


def write_arff(table, path):
    kinds = {"f": "numeric", "i": "numeric", "O": "string", "M": "date yyyy-MM-dd"}
    header = [f"@attribute {name} {kinds[dtype.kind]}" for name, dtype in table.dtypes.items()]
    rows = table.to_csv(header=False, index=False, na_rep="?", quotechar="'")
    rows = rows.replace('say "hi"', "'say \"hi\"'")
    path.write_text("\n".join(["@relation r", *header, "@data", rows]), "utf-8")


def write_jsonl(table, path):
    import json

    records = pd.DataFrame(values(table), dtype=object).to_dict("records")
    path.write_text("\n".join(json.dumps(record, default=str) for record in records))


WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "european": lambda table, path: table.to_csv(
        path, index=False, sep=";", decimal=",", date_format="%d.%m.%Y", lineterminator="\r\n"
    ),
    "utf-16": lambda table, path: table.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "gz": lambda table, path: table.to_csv(
        path, compression={"method": "gzip", "compresslevel": 1}
    ),
    "xlsx": lambda table, path: table.to_excel(path, index=False, engine="xlsxwriter"),
    "parquet": lambda table, path: table.to_parquet(path),
    "feather": lambda table, path: table.to_feather(path, compression="uncompressed"),
    "jsonl": write_jsonl,
    "arff": write_arff,
    "dta": lambda table, path: table.to_stata(path, write_index=False, version=118),
    "sav": lambda table, path: pyreadstat.write_sav(table, path),
    "xpt": lambda table, path: pyreadstat.write_xport(table, path),
}
SIZES = pytest.mark.parametrize("is_large", [False, True], ids=["small", "over 2 MB"])


@SIZES
@pytest.mark.parametrize("kind", WRITERS)
def test_mixed_tables(kind, is_large, tmp_path, in_pieces):
    in_pieces(500_000)
    table = seeded_table(len(kind), 40 if not is_large else 22_000 if kind in "gz xlsx" else 15_000)
    if kind == "xlsx":  # its writer keeps 16 digits
        table["real"] = table["real"].map("{:.15g}".format).astype(float)
    WRITERS[kind](table, path := tmp_path / f"t.{kind}")
    assert (path.stat().st_size > 2e6) == is_large
    found = read_table(path.rename(tmp_path / "no extension"))
    assert values(found) == values(table)


@SIZES
@pytest.mark.parametrize("kind", ["mat", "svmlight"])
def test_matrices(kind, is_large, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.integers(-9999, 9999, (9000 if is_large else 9, 30)) / 64
    y, path = rng.integers(3, size=len(X)), tmp_path / "matrix"
    with path.open("wb") as file:
        savemat(file, {"X": X, "Y": y}) if kind == "mat" else dump_svmlight_file(X, y, file)
    assert (path.stat().st_size > 2e6) == is_large
    np.testing.assert_array_equal(read_table(path).to_numpy(float), np.c_[X, y])


LABELS = {"sex": {1: "male", 2: "female", 9: "refused"}, "pain": {0: "none", 10: "worst"}}


def test_spss_labels_and_missing_codes(tmp_path):
    table = pd.DataFrame({"sex": [2, 1, 9], "pain": [0, 4, 10], "age": [30.5, -1, 998]})
    missing = {"sex": [9], "age": [-1, {"lo": 990, "hi": 999}]}
    path = tmp_path / "t.sav"
    pyreadstat.write_sav(table, path, variable_value_labels=LABELS, missing_ranges=missing)
    found = read_table(path)
    expected = {"sex": ["female", "male", None], "pain": [0, 4, 10], "age": [30.5, None, None]}
    assert values(found) == expected
    assert found["sex"].cat.categories.tolist() == ["male", "female"]


@pytest.mark.parametrize("version", [8, 15])
def test_stata_labels_and_missing_codes(version, tmp_path):
    table = pd.DataFrame({"sex": [2, 1, "a"], "twin": [1, 2, 2]})
    labels = {"sex": {1: "male", 2: "female", "a": "refused"}, "twin": {1: "other", 2: "other"}}
    known = {"variable_value_labels": labels, "missing_user_values": {"sex": ["a"]}}
    pyreadstat.write_dta(table, tmp_path / "t", version=version, **known)
    found = values(read_table(tmp_path / "t"))
    assert found["sex"] == ["female", "male", None]
    assert len(set(found["twin"])) == 2


def test_json_lines(read):
    rows = '{"id": 9007199254740993, "a": {"b": 1.5}}\n\n{"late": "x", "id": null}\n'
    assert values(read(rows)) == {"id": [2**53 + 1, None], "a.b": [1.5, None], "late": [None, "x"]}
    assert values(read('{"x": 1}\n{"x": "many"}\n')) == {"x": ["1", "many"]}
    with pytest.raises(InputError, match="Line 3 is not one JSON object"):
        read('{"x": 1}\n{"x": 2}\n{"x": \n')


@pytest.mark.parametrize("kind", ["csv", "european", "xlsx", "parquet"])
def test_features_in_rows(kind, tmp_path):
    rows = {"gene": ["G1", "G2", "class"], "S1": [1.5, 7, "ill"], "S2": [1.125, None, "well"]}
    table = pd.DataFrame(rows)[: 2 if kind in ("parquet", "european") else 3].infer_objects()
    WRITERS[kind](table, path := tmp_path / f"t.{kind}")
    found = read_table(path, transpose=True)
    assert found.index.tolist() == ["S1", "S2"]
    expected = {"G1": [1.5, 1.125], "G2": [7, None], "class": ["ill", "well"]}
    assert values(found) == {name: expected[name] for name in table["gene"]}
