import os
import signal

import numpy as np
import pandas as pd
import pytest

from featsieve import MRMR, InputError, RoughSetReduct, progress
from featsieve.table import Dataset


@pytest.mark.parametrize("kind", [MRMR, RoughSetReduct])
def test_a_killed_worker_changes_nothing(client, mixed, partitioned, kind):
    frame, killed = partitioned(mixed, 5), []

    def kill_a_worker_midway(stage, done, total):
        if stage == "selecting" and done == 2 and not killed:
            holding = max(client.has_what().items(), key=lambda item: len(item[1]))[0]
            killed.append(client.run(os.getpid, workers=[holding])[holding])
            os.kill(killed[0], signal.SIGKILL)

    with progress.listening(kill_a_worker_midway):
        remote = kind().fit(frame.drop(columns="y"), frame["y"])
    client.wait_for_workers(2)
    assert killed
    local = kind().fit(mixed.drop(columns="y"), mixed["y"])
    assert remote.selected_.tolist() == local.selected_.tolist()


def test_a_partition_of_another_kind_is_named(client, mixed):
    import dask
    import dask.dataframe as dd

    table = mixed[["size", "noise"]]
    pieces = [table[:200], table[200:400], table[400:].assign(noise="text")]
    frame = dd.from_delayed([*map(dask.delayed, pieces)], meta=table[:0], verify_meta=False)
    with pytest.raises(InputError, match=r"Partition 2 .* 'noise' changes from number to text"):
        MRMR().fit(frame, mixed["y"])


def test_a_target_cut_differently_is_refused(mixed, partitioned):
    with pytest.raises(InputError, match="3 partitions but y has 5"):
        MRMR().fit(partitioned(mixed, 3)[["size"]], partitioned(mixed, 5)["y"])


def test_one_class_over_all_partitions_is_refused(mixed, partitioned):
    frame = partitioned(mixed, 3)
    with pytest.raises(InputError, match="one class"):
        MRMR().fit(frame[["size"]], frame["same"])


def test_a_part_keeps_its_codes_when_it_leaves_its_worker(mixed, partitioned):
    frame = partitioned(mixed, 1)
    data = Dataset(frame.drop(columns="y"), frame["y"])
    MRMR(2).fit(data)
    part = data.coded[0][1].provider.parts[0].compute()
    columns = np.arange(len(part.levels))
    assert 0 < np.count_nonzero(part.levels > 1) < len(columns)
    counts = [pd.crosstab(part.codes[j], part.rows.classes).to_numpy() for j in columns]
    np.testing.assert_array_equal(np.vstack(counts), part.margins)
