"""Stata, SPSS and SAS files, with their value labels. Their missing codes become gaps."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from featsieve.cells.arrays import from_floats
from featsieve.io.limits import check_memory
from featsieve.io.names import clean_names
from featsieve.io.options import ReadOptions
from featsieve.io.source import File, damage_reported

_CELL_BYTES = 32  # in pyreadstat's lists, in pandas and in Arrow
_DAY = 86_400
_EPOCH = "1960-01-01"  # of Stata and SAS
# These programs store a time as a number, and only its display format says what it counts. For
# each program: (the start of such a format, seconds per unit, the epoch or None for a duration).
_TIME_FORMATS: dict[str, list[tuple[str, float, str | None]]] = {
    "stata": [
        (r"%-?tc[HMS:.am_]+$", 0.001, None),
        (r"%-?tc", 0.001, _EPOCH),
        (r"%-?t?d", _DAY, _EPOCH),
    ],
    "spss": [(r"[DM]?TIME", 1, None), (r"[AEJS]?DATE|YMDHMS|QYR|MOYR|WKYR", 1, "1582-10-14")],
    "sas": [
        (r"TIME|HHMM|MMSS|HOUR|\w+8601[TL][MZ]|TOD", 1, None),
        (r"DATETIME|\w*AMPM|NLDATM|DT(?:DATE|MONYY)|\w+8601D[NTXZ]", 1, _EPOCH),
        (r"(?:NL|WEEK|WORD)?DAT[EX]|(?:DDMM|MMDD|MM|MON)YY|YY[MQ]|\w+8601DA", _DAY, _EPOCH),
    ],
}


def read_statistical(program: str, file: File, options: ReadOptions) -> pa.Table:
    """Read a file of "stata", "spss" or "sas" with pyreadstat."""
    import pyreadstat

    data = file.read()
    read: Any
    if program == "stata":
        read = pyreadstat.read_dta
    elif program == "spss":
        read = pyreadstat.read_sav if data.startswith(b"$FL") else pyreadstat.read_por
    else:
        read = pyreadstat.read_xport if data.startswith(b"HEADER") else pyreadstat.read_sas7bdat
    encoding = {"encoding": options.encoding} if options.encoding else {}
    with damage_reported("Stata, SPSS or SAS"):
        _, metadata = read(io.BytesIO(data), metadataonly=True, **encoding)
        check_memory(metadata.number_rows or 0, metadata.number_columns, _CELL_BYTES, options)
        # Its own conversion would wrap durations at 24 hours, and knows few formats of dates.
        frame, _ = read(io.BytesIO(data), disable_datetime_conversion=True, **encoding)
        label_sets = metadata.value_labels
        path = Path(file.name).expanduser()
        for catalog in (path.with_name("formats.sas7bcat"), path.with_suffix(".sas7bcat")):
            if program == "sas" and catalog.exists():  # SAS keeps its labels apart
                label_sets = pyreadstat.read_sas7bcat(catalog)[1].value_labels
        columns = []
        for name, values in frame.items():
            labels = label_sets.get(metadata.variable_to_label.get(name), {})
            display_format = metadata.original_variable_types.get(name) or ""
            columns.append(_as_column(values, labels, program, display_format))
    return pa.table(columns, clean_names(frame.columns))


def _as_column(values: pd.Series, labels: dict[Any, str], program: str, display: str) -> pa.Array:
    """Categories if every value has a label, so a scale labelled at its ends stays numbers."""
    values = values.infer_objects().mask(values.eq(""))
    codes = sorted(values.dropna().unique()) if labels else []
    if codes and labels.keys() >= set(codes):
        levels = [labels[code] for code in codes]
        if len(set(levels)) < len(levels):
            levels = [f"{labels[code]} ({code})" for code in codes]
        return pa.array(pd.Categorical(values, codes).rename_categories(levels))
    if values.dtype.kind not in "iuf":
        return pa.array(values)
    for pattern, seconds_per_unit, epoch in _TIME_FORMATS[program]:
        if re.match(pattern, display, re.IGNORECASE):
            return _as_times(values.to_numpy(float) * seconds_per_unit, epoch)
    return from_floats(values.to_numpy()) if values.dtype.kind == "f" else pa.array(values)


def _as_times(seconds: np.ndarray, epoch: str | None) -> pa.Array:
    """Seconds as durations, or as dates from `epoch`. Whole seconds are cast apart to be exact."""
    whole = pa.array(np.floor(seconds), from_pandas=True).cast(pa.int64())
    fractions = np.nan_to_num(seconds % 1 * 1e6).round().astype("timedelta64[us]")
    durations = np.array(whole.cast(pa.duration("s")).cast(pa.duration("us"))) + fractions
    return pa.array(durations if epoch is None else np.datetime64(epoch) + durations)
