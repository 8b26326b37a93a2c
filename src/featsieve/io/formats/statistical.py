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
from featsieve.io.pieces import Stored
from featsieve.io.source import File, damage_reported
from featsieve.io.tables import as_numbers

_CELL_BYTES = 32  # in pyreadstat's lists, in pandas and in Arrow


def read_statistical(program: str, file: File, options: ReadOptions) -> list[Stored]:
    return [
        Stored(source=file.name, decisions=[program], load=partial(_load, program, file, options))
    ]


def _load(program: str, file: File, options: ReadOptions) -> pa.Table:
    import pyreadstat

    data = file.read()
    sas = "xport" if data.startswith(b"HEADER") else "sas7bdat"
    reader = getattr(pyreadstat, "read_" + {"Stata": "dta", "SPSS": "sav", "SAS": sas}[program])
    read = partial(reader, encoding=options.encoding, dates_as_pandas_datetime=True)
    with damage_reported(program):
        _, about = read(io.BytesIO(data), metadataonly=True)
        check_memory(about.number_rows or 0, about.number_columns, _CELL_BYTES, options)
        frame, about = read(io.BytesIO(data))
        sets = about.value_labels
        if program == "SAS":  # it keeps the labels in a catalog beside the data
            catalogs = (
                Path(file.name).with_name(f"{stem}.sas7bcat")
                for stem in (Path(file.name).stem, "formats")
            )
            sets = next(
                (pyreadstat.read_sas7bcat(c)[1].value_labels for c in catalogs if c.exists()), {}
            )
        columns = [
            _labelled(frame[name], sets.get(about.variable_to_label.get(name), {}))
            for name in frame
        ]
    return pa.table(columns, clean_names(frame.columns))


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
