"""Describe a table's columns, without a target."""

from typing import Any

import numpy as np
import pandas as pd

from featsieve.table.coding import code_table
from featsieve.table.columns import KIND_NAMES
from featsieve.table.context import CodingContext
from featsieve.table.evidence import Evidence
from featsieve.table.reading import read_columns
from featsieve.table.rows import Rows
from featsieve.table.screening import SCREEN_NAMES
from featsieve.table.targets import Classes


def describe(X: Any, categorical: Any = "auto") -> pd.DataFrame:
    """One row a column: its kind, share of gaps, distinct values, and why it is screened out."""
    columns = read_columns(X, categorical)
    # The columns are coded into one bin each, against a target of one class.
    target = Classes(name=None, position=0, labels=pd.Index([0]))
    rows = Rows.by_class(np.zeros(columns.n_rows), n_classes=1, weights=None)
    evidence = Evidence.of_independent_rows(columns.n_rows, n_classes=1)
    context = CodingContext(target, evidence, counts_pairs=False, is_blind=True)
    codebook, _ = code_table(columns, rows, context, n_bins=1)
    return pd.DataFrame(
        {
            "column": columns.names,
            "kind": KIND_NAMES[codebook.kinds],
            "missing_share": codebook.missing_share,
            "levels": codebook.distinct,
            "screened": SCREEN_NAMES[codebook.screened],
        }
    )
