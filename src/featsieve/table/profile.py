"""Describe a table's columns, without a target."""

from typing import Any

import numpy as np
import pandas as pd

from featsieve.table.coding import code_table
from featsieve.table.columns import KIND_NAMES
from featsieve.table.evidence import Evidence
from featsieve.table.reading import read_columns
from featsieve.table.rows import Rows
from featsieve.table.screening import SCREEN_NAMES
from featsieve.table.study import Study
from featsieve.table.targets import Classes


def describe(X: Any, categorical: Any = "auto") -> pd.DataFrame:
    """One row a column: its kind, share of gaps, distinct values, and why it is screened out."""
    columns = read_columns(X, categorical)
    # The columns are coded into one bin each, against a target of one class.
    rows = Rows.group(np.zeros(columns.n_rows), 1, None)
    evidence = Evidence.of_independent_rows(columns.n_rows, 1)
    study = Study(Classes(None, 0, pd.Index([0])), evidence, counts_pairs=False, is_blind=True)
    scheme = code_table(columns, rows, study, 1)[0]
    return pd.DataFrame(
        {
            "column": columns.names,
            "kind": KIND_NAMES[scheme.kinds],
            "missing_share": scheme.missing_share,
            "levels": scheme.distinct,
            "screened": SCREEN_NAMES[scheme.screened],
        }
    )
