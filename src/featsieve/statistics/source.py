"""From a dataset to its coded table, wherever it lives."""

from dataclasses import dataclass, replace

from featsieve import progress
from featsieve.statistics.provider import LocalProvider, Provider
from featsieve.table import Dataset
from featsieve.table.coding import code_table
from featsieve.table.reading import is_dask, read_columns
from featsieve.table.scheme import Coding, Scheme
from featsieve.table.study import Study, named_columns, read_labels


@dataclass
class CodedTable:
    scheme: Scheme
    provider: Provider
    fine: "CodedTable | None" = None


def coded_table(data: Dataset, coding: Coding) -> CodedTable:
    """Code the dataset, unless it has been coded in this way before."""
    for known, table in data.coded:
        has_values = known.with_values or not table.provider.remote
        if known.covers(coding) and (has_values or not coding.with_values):
            return table if coding.fine_bins else replace(table, fine=None)
    if is_dask(data.X):
        from featsieve.statistics.cluster.coding import code_partitions

        tables = [CodedTable(*coded) for coded in code_partitions(data, coding)]
    else:
        progress.report("coding columns")
        columns = read_columns(data.X, coding.categorical, names=data.names)
        named = named_columns(data, columns.header, len(columns))
        labels = read_labels(data, named, columns.n_rows)
        study = Study.learn(labels, coding.target, named)
        coded = code_table(columns, study.target.rows(labels, study.scale), study, coding.binnings)
        tables = [CodedTable(scheme, LocalProvider(part)) for scheme, part in coded]
    table = replace(tables[0], fine=tables[1] if coding.fine_bins else None)
    data.coded.append((coding, table))
    return table
