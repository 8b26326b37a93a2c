"""Fits from several threads at once, and after a fork."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from core.samples import assert_same_fit, numbers
from threadpoolctl import threadpool_info, threadpool_limits

from featsieve import threads
from featsieve.catalog import METHODS, make_selector


def fit_all(seed):
    X, y = numbers(seed, 400, 200)  # enough for several jobs
    return [make_selector(method, n_features=4, n_jobs=2).fit(X, y) for method in METHODS]


def assert_same_fits(found, expected):
    for one, other in zip(found, expected, strict=True):
        assert_same_fit(one, other)


def test_two_threads_at_once():
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(fit_all, [0, 1]))
    for seed, found in enumerate(together):
        assert_same_fits(found, fit_all(seed))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_a_fork():
    expected = fit_all(0)  # the parent's pool now has threads, which the child will lack
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same_fits(pool.apply_async(fit_all, [0]).get(300), expected)


@pytest.mark.parametrize("method", ["sieve", "mrmr"])
def test_folds_that_run_side_by_side_give_the_same_results(method, monkeypatch):
    monkeypatch.setattr("featsieve.explanation.frame.MIN_ROWS_FOR_THREADS", 0)
    X, y = numbers(0, 400, 30)
    one, four = (make_selector(method, n_jobs=count).fit(X, y > 0) for count in (1, 4))
    assert one.explain().equals(four.explain())
    assert one.validation_["kept"] == four.validation_["kept"]


def test_blas_has_one_thread_until_the_last_block_ends():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before = counts()
        with pytest.raises(ZeroDivisionError), threads.serial_blas:
            fit_all(0)[0].explain()  # which has blocks of its own
            assert counts() <= {1}
            raise ZeroDivisionError
        assert counts() == before


def test_nested_jobs_come_back_in_order():
    with threads.limit(64):
        found = threads.run(lambda i: threads.run(lambda j: 10 * i + j, range(10)), range(100))
    assert [value for inner in found for value in inner] == list(range(1000))


def test_an_error_in_any_job_reaches_the_caller():
    with threads.limit(4), pytest.raises(ZeroDivisionError):
        threads.run(lambda i: 1 / (i - 37), range(100))
