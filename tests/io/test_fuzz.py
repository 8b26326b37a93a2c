"""Seeded damage to valid files gives a table or a clear error, and nothing else.

Set FEATSIEVE_FUZZ_ROUNDS for a longer run.
"""

import csv
import gzip
import io
import os
import random
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyreadstat
import pytest
from table_forms import FORMS, clean_table, values

from featsieve import FeatsieveError
from featsieve.io.text import delimited, grid, splitting
from featsieve.io.text.splitting import count_lines
from featsieve.kernels import strings
from featsieve.saved.format import read_saved

pytestmark = [pytest.mark.filterwarnings("error", "ignore::featsieve.FeatsieveWarning")]

ROUNDS = int(os.environ.get("FEATSIEVE_FUZZ_ROUNDS", "60"))
SMALL = clean_table().iloc[:12, [0, 1, 2, 4, 5, 8, 9, 18]]
DELIMITED = [
    FORMS[form](SMALL)
    for form in ("comma", "all quoted", "thousands points", "CRLF", "single spaces", "currency")
]
ARFF_HEADER = (
    b"@relation r\n@attribute 'a b' real\n@attribute c {x,'y z'}\n@attribute s string\n"
    b"@attribute d date 'yyyy-MM-dd'\n@data\n"
)


def stored(write):
    with tempfile.TemporaryDirectory() as folder:
        write(SMALL.iloc[:, [2, 3, 4]], path := Path(folder, "t"))
        return path.read_bytes()


SEEDS = {
    "delimited": [*DELIMITED, FORMS["dates with a clock"](SMALL), b"t,y\n1:30,a\n2:00:05,b\n"],
    "packed": [gzip.compress(DELIMITED[0], mtime=0), FORMS["UTF-16"](SMALL)],
    "arff": [
        ARFF_HEADER + b"1.5,x,'it\\'s',2024-01-31\n?,'y z',w,?,{2}\n",
        ARFF_HEADER + b"{0 1.5,1 'y z'}\n{2 w,3 2024-01-31},{2}\n{}\n",
    ],
    "svmlight": [b"+1 1:0.5 3:2 # note\n-1 qid:1 2:1e3\n"],
    "jsonl": [SMALL.to_json(orient="records", lines=True, date_format="iso").encode()],
    "statistical": [
        stored(pyreadstat.write_sav),
        stored(pyreadstat.write_dta),
        stored(pyreadstat.write_xport),
    ],
    "binary": [FORMS[form](SMALL) for form in ("Parquet", "Feather", "workbook")],
}
PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"#%'(),-./:;?@\\e{|}09\xff"),
    *(b'""', b"\r\n", b"1e999", b"nan", b"9" * 20, b"Total", b"\xef\xbb\xbf", "年é²٣".encode()),
]


def damaged(seeds, rounds):
    rng = random.Random(0)
    for _ in range(rounds):
        data = rng.choice(seeds)
        for _ in range(rng.randint(1, 4)):
            at = rng.randint(0, len(data))
            other = rng.randint(0, len(data))
            piece = rng.choice(PIECES)
            data = rng.choice(
                [
                    data[:at] + piece + data[at:],
                    data[:at] + piece + data[at + len(piece) :],
                    data[:at] + data[at + rng.randint(1, 12) :],
                    data[:at] + data[other : other + 20] + data[at:],
                    data[:at],
                    data.replace(rng.choice(PIECES), piece),
                ]
            )
        yield data


def outcome(read, data):
    try:
        return values(read(data))
    except FeatsieveError as error:
        return str(error)


@pytest.mark.parametrize("kind", SEEDS)
def test_damaged_files(kind, read):
    outcomes = [outcome(read, data) for data in damaged(SEEDS[kind], ROUNDS)]
    messages = [message for message in outcomes if isinstance(message, str)]
    assert messages
    assert all(message.startswith("Cannot read") and "\n" not in message for message in messages)


def test_arrow_and_the_kernels_agree_with_the_csv_module(read, monkeypatch):
    n_tables = 0
    for data in damaged(DELIMITED, 2 * ROUNDS):
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "split_quickly", lambda *_: None)
            expected = outcome(read, data)
        with monkeypatch.context() as patch:
            patch.setattr(strings, "MIN_CELLS", 1)
            patch.setattr("featsieve.cells.tally._MAX_BATCHED_ROWS", 0)
            assert outcome(read, data) == expected, data
        assert outcome(read, data) == expected, data
        n_tables += isinstance(expected, dict)
    assert n_tables > ROUNDS / 10


def test_tidy_text_is_split_as_the_csv_module_splits_it(monkeypatch):
    monkeypatch.setattr(strings, "MIN_CELLS", 1)
    monkeypatch.setattr("featsieve.cells.tally._MAX_BATCHED_ROWS", 0)
    tidy = ["", "a", "é1", '""', '"a,b"', '","', "x" * 17, '"' + "y," * 40 + '"']
    untidy = ['"', 'a"b', '"a""b"', '"a"b', '"a\nb"', '"a\rb"', "a\rb", "a,b", ' "a"']
    rng = np.random.default_rng(0)
    for _ in range(10 * ROUNDS):
        rows = rng.choice(tidy, (rng.integers(1, 9), 3))
        is_tidy = rng.random() < 0.7
        if not is_tidy:
            rows.flat[rng.integers(rows.size)] = rng.choice(untidy)
        text = "".join(",".join(row) + rng.choice(["\n", "\r\n"]) for row in rows)
        columns = splitting._split_tidy(text.encode(), ",", 3)
        assert (columns is not None) == is_tidy, text
        if is_tidy:
            expected = [[cell or None for cell in row] for row in csv.reader(io.StringIO(text))]
            assert np.transpose([c.to_pylist() for c in columns]).tolist() == expected, text


def test_damaged_selections(tmp_path):
    path = tmp_path / "selection.json"
    seeds = [b'{"format": 1, "target": "y", "selected": ["a", "b"]}', b"[" * 100_000]
    for data in damaged(seeds, ROUNDS):
        path.write_bytes(data)
        try:
            assert isinstance(read_saved(path)["selected"], list)
        except FeatsieveError as error:
            assert str(path) in str(error)


@pytest.mark.parametrize(
    "options", [{}, {"decimal": "comma"}, {"decimal": "point"}, {"gaps": ["-9"]}]
)
def test_the_quick_way_agrees_with_a_look_at_every_cell(read, monkeypatch, options):
    odd = ["", "NA", "word", "1.5", "1.234", "1,234", "1.234,5", "1,234,567", "007", "00,5", "-9"]
    odd += ["1,5 kg", "1,5e3", '"2,5"', "01.02.2020", ",5", "5,", "1," + "3" * 25, "inf", "+3"]
    rng = np.random.default_rng(0)
    for _ in range(ROUNDS):
        cells = rng.choice(["0,25", "-17,5", "4", "12,125"], (5, 3)).astype(object)
        cells[rng.integers(5, size=2), rng.integers(3, size=2)] = rng.choice(odd, 2)
        if rng.random() < 0.3:
            cells[:, 1] = rng.choice(odd)
        data = "\n".join(map(";".join, [list("abc"), *cells])).encode()
        with monkeypatch.context() as patch:
            patch.setattr(grid, "parse_plain", lambda *_: {})
            expected = outcome(partial(read, **options), data)
        assert outcome(partial(read, **options), data) == expected, data


@pytest.mark.parametrize("text", [b"a\rb\n", b"a\r\nb", b"a\nb\r", b"a\rb\r\nc\n"])
def test_lines_are_counted_under_mixed_endings(text):
    assert count_lines(text) == len(text.splitlines())
