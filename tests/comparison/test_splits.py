"""How the folds are drawn."""

import numpy as np
import pytest

from featsieve.comparison import splits
from featsieve.comparison.models.target import TargetValues
from featsieve.comparison.splits import FoldOptions, is_panel
from featsieve.table.targets import Labels, learn_target


def values(y, kind="classes"):
    labels = Labels(y)
    return TargetValues.read(learn_target(labels, kind), labels)


def test_groups_stay_on_one_side_and_repeats_differ():
    y, groups = np.arange(120) % 2, np.arange(120) // 6
    folds = FoldOptions(4, 2, None, 0).split(values(y), groups)
    assert len({test.tobytes() for _, test in folds}) == 8
    assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)


@pytest.mark.parametrize(("balanced", "sizes"), [(False, [100, 1]), (True, [96, 4])])
def test_a_tall_table_is_sampled_for_the_models_only(balanced, sizes):
    y = (np.arange(3_000) < 6).astype(int)
    options = FoldOptions(3, 1, 100, 0)
    for fold in options.limit_rows(options.split(values(y)), values(y), balanced):
        assert len(fold.train) == 2_000
        assert np.bincount(y[fold.model_train]).tolist() == sizes
        assert np.isin(fold.model_train, fold.train).all()
        assert not np.isin(fold.test, fold.train).any()


@pytest.mark.parametrize("seed", range(5))
def test_folds_in_time_learn_from_earlier_rows_of_other_groups_only(seed):
    rng = np.random.default_rng(seed)
    times, groups = rng.integers(3 + 9 * seed, size=300), rng.integers(2 + 40 * seed, size=300)
    folds = FoldOptions(4, 1, None, 0).split(values(times, "numeric"), groups, times)
    assert len(folds) == (4 if seed else 2)
    for train, test in folds:
        assert times[train].max() < times[test].min()
        assert not set(groups[train]) & set(groups[test])


@pytest.mark.parametrize(("count", "expected"), [(3, 3), (200, 5)])
def test_groups_assigned_in_turn_make_even_folds(monkeypatch, count, expected):
    monkeypatch.setattr(splits, "MANY_GROUPS", 2)
    groups = np.arange(600) % count
    y = groups < 20 if count > 20 else np.arange(600) < 30
    folds = FoldOptions(5, 1, None, 0).split(values(y), groups)
    assert len(folds) == expected
    assert len({(len(test), y[test].sum()) for _, test in folds}) == 1
    assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)


def test_rare_events_make_a_panel_and_a_mistyped_label_does_not():
    groups = np.arange(500) // 5
    assert is_panel(values(np.arange(500) % 50 == 4), groups)
    diagnosis = groups < 30
    diagnosis[0] = False
    assert not is_panel(values(diagnosis), groups)
