"""Input past a limit is refused before it uses the memory or the time that the limit guards."""

import gzip
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet
from scipy.io import savemat

# Runs each command with 500 MB of data and 30 s of processor time beyond what starting takes.
CAPPED = """
import contextlib, io, json, resource, sys, psutil, sklearn.datasets, featsieve.io
from featsieve.cli import main
main(["select", "patients.csv", "-t", "diagnosis", "--json"])
resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + 500 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sum(psutil.Process().cpu_times())) + 30,) * 2)
results = []
for line in sys.argv[1:]:
    with contextlib.redirect_stderr(io.StringIO()) as err:
        results.append([main(line.split()), err.getvalue()])
print(json.dumps(results))
"""


def write_oversized_files():
    Path("wide.csv").write_text("1," * 3_000_000 + "1\n")
    Path("wide.svm").write_text("1 2000000000:1\n")
    Path("bomb.gz").write_bytes(gzip.compress(b"0," * 2**24) * 1000)  # 34 GB
    with Path("huge.csv").open("wb") as hollow:
        hollow.truncate(10**10)
    Path("cells.csv").write_text("a,b\n" + "1,2\n" * 10**6)
    Path("classes.csv").write_text("x,y\n" + "".join(f"{n % 7},c{n // 2}\n" for n in range(90_000)))
    Path("cells.arff").write_text("@attribute x real\n@attribute y real\n@data\n" + "1,2\n" * 10**6)
    zeros = pa.table({name: np.zeros(10**6) for name in "abcdefgh"})
    with parquet.ParquetWriter("zeros.parquet", zeros.schema) as file:
        for _ in range(10):
            file.write_table(zeros)
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_file("zeros.feather", zeros.schema, options=options) as file:
        for _ in range(10):
            file.write_table(zeros)
    savemat(
        "zeros.mat", {"X": np.zeros((5000, 5000), "u1"), "Y": np.zeros(5000)}, do_compression=True
    )
    with xlsxwriter.Workbook("far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD1048576", 1)
    with zipfile.ZipFile("bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 30_000_000)


REFUSALS = {
    "wide.csv": "3,000,001 columns; the limit is 1,000,000",
    "wide.svm": "2,000,000,000 columns; the limit is 10,000,000",
    "bomb.gz --max-memory 64": "the limit is 16 GB",
    "huge.csv --max-memory 32": "about 10 GB; the limit is 8 GB",
    "bomb.xlsx --max-memory 0.1": "Unpacked, it holds about 0.03 GB",
    "far.xlsx --max-memory 64": "1,048,576 rows of 16,384 columns need",
    "cells.csv --max-memory 0.02": "rows of 2 columns need",
    "cells.arff --max-memory 0.02": "columns need",
    "zeros.parquet --max-memory 1": "10,000,000 rows of 8 columns need",
    "zeros.feather --max-memory 1": "10,000,000 rows of 8 columns need",
    "zeros.mat --max-memory 0.1": "5,000 rows of 5,000 columns need",
    "classes.csv": "45,000 classes",
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps on a process")
def test_each_limit_under_a_cap(cli):
    write_oversized_files()
    # For a table that is only too large, select would start a cluster.
    commands = [f"discretize {arguments} -t last" for arguments in REFUSALS]
    run = subprocess.run([sys.executable, "-c", CAPPED, *commands], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    results = json.loads(run.stdout.splitlines()[-1])
    for (status, err), (arguments, message) in zip(results, REFUSALS.items(), strict=True):
        assert status == 2, arguments
        assert message in err, arguments
