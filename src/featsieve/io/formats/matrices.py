"""svmlight and MATLAB files: a matrix without names, and a label for each row."""

import io
import re
from typing import Any

import numpy as np
import pyarrow as pa

from featsieve.cells.arrays import from_floats
from featsieve.errors import InputError, Option
from featsieve.io.limits import check_columns, check_memory
from featsieve.io.names import default_name, listing
from featsieve.io.options import ReadOptions
from featsieve.io.source import File, damage_reported
from featsieve.io.tables import TARGET_NAME, DenseTable, SparseTable, Table
from featsieve.io.text.encoding import read_text

_MATRIX_NAMES = ("x", "fea", "data", "features")
_LABEL_NAMES = ("y", "gnd", "label", "labels", "target")
_CELL_BYTES = 16  # as stored, and as a column of the frame


def read_svmlight(file: File, options: ReadOptions) -> SparseTable:
    """Read lines such as "1 3:0.5 7:2": a label, and then the values that are not 0."""
    data = read_text(file, options)
    try:
        matrix, labels = _parse_svmlight(data)
    except (ValueError, OverflowError) as error:
        line = _first_bad_line(data)
        problem = f"Line {line} is not one label and then index:value pairs, rising ({error})."
        advice = " If this is no svmlight file, give ", Option("format", "csv"), "."
        raise InputError(problem, *advice, line=line) from None
    # A name holds the file's own index, so it means the same in every file of a data set.
    first = 0 if matrix.nnz and matrix.indices.min() == 0 else 1
    decisions = ["svmlight", f"indices from {first}", f"labels in {TARGET_NAME!r}"]
    table = _table(matrix[:, first:], from_floats(labels), decisions, first)
    table.open_ended = True  # a column past the highest index is all zeros, not absent
    return table


def _parse_svmlight(data: bytes) -> tuple[Any, np.ndarray]:
    from sklearn.datasets import load_svmlight_file

    return load_svmlight_file(io.BytesIO(re.sub(rb"\r\n?", b"\n", data)), zero_based=True)


def _first_bad_line(data: bytes) -> int:
    """Find by halving the line that scikit-learn refused without naming it."""
    lines = data.splitlines(keepends=True)
    low, high = 0, len(lines)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            _parse_svmlight(b"".join(lines[low:middle]))
            low = middle
        except (ValueError, OverflowError):
            high = middle
    return low + 1


def read_mat(file: File, options: ReadOptions) -> Table:
    """Read the matrix X and the labels Y, or variables with other usual names for them."""
    from scipy.io import matlab

    data = file.read()
    if data.startswith(b"MATLAB 7.3"):
        raise InputError("It is a MATLAB 7.3 file. Save it again with save(name, 'X', 'Y', '-v7').")
    with damage_reported("MATLAB"):
        # Each variable is opened alone, since SciPy fails on a file that holds an object.
        if data.startswith(b"MATLAB"):
            files = dict(matlab.varmats_from_mat(io.BytesIO(data)))
        else:  # version 4, which has no objects
            files = {name: io.BytesIO(data) for name, *_ in matlab.whosmat(io.BytesIO(data))}
        x = _variable(list(files), _MATRIX_NAMES)
        y = _variable(list(files), _LABEL_NAMES)
        for _, shape, kind in (*matlab.whosmat(files[x]), *matlab.whosmat(files[y])):
            if kind != "sparse":
                check_memory(shape[0], int(np.prod(shape[1:])), _CELL_BYTES, options)
        matrix = matlab.loadmat(files[x])[x]
        labels = _labels(matlab.loadmat(files[y])[y], y)

    decisions = ["MATLAB", f"{y} in {TARGET_NAME!r}"]
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"{x} is not a matrix of real numbers.")
    if matrix.shape[0] != len(labels) == matrix.shape[1]:
        matrix = matrix.T
        decisions.append(f"{x} transposed")
    if matrix.shape[0] != len(labels):
        raise InputError(f"{x} has {matrix.shape[0]} rows, but {y} has {len(labels)} labels.")
    return _table(matrix, labels, decisions)


def _variable(present: list[str], wanted: tuple[str, ...]) -> str:
    """The first of the `wanted` names that the file has, in any letter case."""
    for name in wanted:
        found = [other for other in present if other.lower() == name]
        if found:
            return min(found)
    problem = f"It has no variable {wanted[0].upper()}, only {listing(present) or 'a header'}."
    raise InputError(f"{problem} Save the features as X and the labels as Y.")


def _labels(variable: Any, name: str) -> pa.Array:
    labels = variable if isinstance(variable, np.ndarray) else variable.toarray()
    if labels.size != max(labels.shape) or labels.dtype.kind not in "biufUO":
        raise InputError(f"{name} is not a vector. Save it with one label for each row.")
    if labels.dtype.kind in "UO":  # a character matrix or a cell array
        cells = [np.asarray(cell).ravel() for cell in labels.ravel()]
        return pa.array([str(cell[0]).strip() if cell.size else None for cell in cells], "string")
    return from_floats(labels.ravel().astype(np.float64))


def _table(matrix: Any, labels: pa.Array, decisions: list[str], first: int = 1) -> Any:
    """A dense or sparse table of `matrix` (n, p), with the n `labels` as its last column.

    The columns' names are numbered from `first`. `decisions` tell the user how the file was read.
    """
    from scipy import sparse

    check_columns(matrix.shape[1], sparse=sparse.issparse(matrix))
    names = [*map(default_name, range(first, first + matrix.shape[1])), TARGET_NAME]
    metadata = Table(names=names, n_rows=len(labels), decisions=decisions, target=TARGET_NAME)
    if not sparse.issparse(matrix):
        # Arrow needs each column contiguous, and in the machine's own byte order.
        columns = matrix.astype(matrix.dtype.newbyteorder("="), order="F").T
        return DenseTable(stored=pa.table([*columns, labels], names), **vars(metadata))

    # A sparse matrix holds only numbers, so it gets the labels' codes, and a decoder to undo that.
    coded = labels.dictionary_encode(null_encoding="encode")
    parts = [sparse.csc_array(part, dtype=float) for part in (matrix, np.c_[coded.indices])]
    whole = sparse.hstack(parts, format="csc")
    decoders = {TARGET_NAME: coded.dictionary.take}
    return SparseTable(matrix=whole, decoders=decoders, **vars(metadata))
