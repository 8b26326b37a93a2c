"""svmlight and MATLAB files: a matrix without names, and a label for each row."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.errors import InputError
from featsieve.io.frames import holds_integers
from featsieve.io.limits import check_columns, check_memory
from featsieve.io.names import default_name, listing
from featsieve.io.options import ReadOptions
from featsieve.io.source import damage_reported
from featsieve.io.tables import TARGET_NAME, DenseTable, SparseTable, Table

_MATRIX_NAMES = ("x", "fea", "data", "features")
_LABEL_NAMES = ("y", "gnd", "label", "labels", "target")
_CELL_BYTES = 16  # as stored, and as a column of the frame


def read_svmlight(data: bytes, options: ReadOptions) -> SparseTable:
    try:
        matrix, labels = _parse_svmlight(data)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"Line {_first_bad_line(data)} is not one label and then index:value pairs in rising "
            f"order ({error}). If this is no svmlight file, give --format csv."
        ) from None
    # A name holds the file's own index, so it means the same in every file of a data set.
    first = 0 if matrix.nnz and matrix.indices.min() == 0 else 1
    table = _sparse_table(matrix[:, first:], labels, first)
    table.decisions = ["svmlight", f"indices from {first}", f"labels in {TARGET_NAME!r}"]
    table.open_ended = True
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


def read_mat(data: bytes, options: ReadOptions) -> Table:
    from scipy.io import loadmat, whosmat

    if data.startswith(b"MATLAB 7.3"):
        raise InputError("It is a MATLAB 7.3 file. Save it again with save(name, 'X', 'Y', '-v7').")
    with damage_reported("MATLAB"):
        contents = {name: (shape, kind) for name, shape, kind in whosmat(io.BytesIO(data))}
        x, y = (_variable(list(contents), wanted) for wanted in (_MATRIX_NAMES, _LABEL_NAMES))
        for shape, kind in (contents[x], contents[y]):
            if kind != "sparse":
                check_memory(shape[0], int(np.prod(shape[1:])), _CELL_BYTES, options)
        variables = loadmat(io.BytesIO(data), variable_names=[x, y])
        matrix, labels = variables[x], _labels(variables[y], y)

    decisions = ["MATLAB", f"{y} in {TARGET_NAME!r}"]
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"{x} is not a matrix of real numbers.")
    if matrix.shape[0] != len(labels) == matrix.shape[1]:
        matrix = matrix.T
        decisions.append(f"{x} transposed")
    if matrix.shape[0] != len(labels):
        raise InputError(f"{x} has {matrix.shape[0]} rows, but {y} has {len(labels)} labels.")
    table = (_sparse_table if sparse.issparse(matrix) else _dense_table)(matrix, labels)
    table.decisions = decisions
    return table


def _variable(present: list[str], wanted: tuple[str, ...]) -> str:
    for name in wanted:
        if found := [other for other in present if other.lower() == name]:
            return min(found)
    raise InputError(
        f"It has no variable {wanted[0].upper()}, only {listing(present) or 'a header'}. "
        "Save the features as X and the labels as Y."
    )


def _labels(variable: Any, name: str) -> np.ndarray:
    labels = variable.toarray() if sparse.issparse(variable) else variable
    if labels.size != max(labels.shape) or labels.dtype.kind not in "biufUO":
        raise InputError(f"{name} is not a vector. Save it with one label for each row.")
    if labels.dtype.kind in "UO":  # a character matrix or a cell array
        cells = [np.asarray(cell).ravel() for cell in labels.ravel()]
        return np.array([str(cell[0]).strip() if cell.size else None for cell in cells])
    return labels.ravel().astype(np.float64)


def _names(n_columns: int, first: int) -> list[str]:
    return [*map(default_name, range(first, first + n_columns)), TARGET_NAME]


def _as_integers(labels: np.ndarray) -> np.ndarray:
    is_whole = labels.dtype.kind == "f" and holds_integers(labels[None])[0]
    return labels.astype(np.int64) if is_whole else labels


def _dense_table(matrix: np.ndarray, labels: np.ndarray) -> DenseTable:
    check_columns(matrix.shape[1])
    names = _names(matrix.shape[1], 1)
    frame = pd.DataFrame(matrix.astype(matrix.dtype.newbyteorder("=")), columns=names[:-1])
    frame[TARGET_NAME] = _as_integers(labels)
    return DenseTable(names=names, frame=frame, target=TARGET_NAME)


def _sparse_table(matrix: Any, labels: np.ndarray, first: int = 1) -> SparseTable:
    check_columns(matrix.shape[1], sparse=True)
    codes, levels = pd.factorize(_as_integers(labels), use_na_sentinel=False)
    blocks = [sparse.csc_array(part, dtype=np.float64) for part in (matrix, codes[:, None])]
    return SparseTable(
        names=_names(matrix.shape[1], first),
        matrix=sparse.hstack(blocks, format="csc"),
        decoders={TARGET_NAME: lambda codes: levels[codes.astype(np.intp)]},
        target=TARGET_NAME,
    )
