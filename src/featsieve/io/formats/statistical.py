"""Stata, SPSS and SAS files, with their value labels. Their missing codes become gaps."""

import io
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from featsieve.io.limits import check_memory
from featsieve.io.names import clean_names
from featsieve.io.options import ReadOptions
from featsieve.io.source import File, damage_reported
from featsieve.io.tables import as_numbers

_CELL_BYTES = 32  # in pyreadstat's lists, in pandas and in Arrow


def _read(reader: str, file: File, options: ReadOptions) -> pa.Table:
    import pyreadstat

    data = file.read()
    read = getattr(pyreadstat, "read_xport" if data.startswith(b"HEADER") else reader)
    with damage_reported("Stata, SPSS or SAS"):
        _, about = read(io.BytesIO(data), encoding=options.encoding, metadataonly=True)
        check_memory(about.number_rows or 0, about.number_columns, _CELL_BYTES, options)
        frame, _ = read(io.BytesIO(data), encoding=options.encoding, dates_as_pandas_datetime=True)
        sets, path = about.value_labels, Path(file.name)
        for catalog in (path.with_name("formats.sas7bcat"), path.with_suffix(".sas7bcat")):
            if reader == "read_sas7bdat" and catalog.exists():  # SAS keeps its labels apart
                sets = pyreadstat.read_sas7bcat(catalog)[1].value_labels
        labels = {name: sets.get(label, {}) for name, label in about.variable_to_label.items()}
        columns = [_labelled(frame[name], labels.get(name, {})) for name in frame]
    return pa.table(columns, clean_names(frame.columns))


read_stata, read_spss, read_sas = (partial(_read, f"read_{r}") for r in ("dta", "sav", "sas7bdat"))


def _labelled(values: pd.Series, labels: dict[Any, str]) -> pa.Array:
    """Categories if every value has a label. A scale that is labelled at its ends stays numbers."""
    values = values.infer_objects().mask(values.eq(""))
    codes = sorted(values.dropna().unique()) if labels else []
    if not codes or not labels.keys() >= set(codes):
        return as_numbers(values.to_numpy()) if values.dtype.kind == "f" else pa.array(values)
    levels = [labels[code] for code in codes]
    if len(set(levels)) < len(levels):
        levels = [f"{labels[code]} ({code})" for code in codes]
    return pa.array(pd.Categorical(values, codes).rename_categories(levels))
