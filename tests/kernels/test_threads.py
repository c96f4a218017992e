"""Kernels run on as many threads as were asked for, and give the same result on any number."""

import multiprocessing
import threading

import pytest

from builders import scene_from
from kernels import cases
from roadtest import evaluate
from roadtest.engine.dialects import Interface
from roadtest.kernels.threads import in_parallel


def shares(count, threads):
    """Which thread did each item."""
    done = [[] for _ in range(count)]

    def work(part):
        for item in done[part]:
            item.append(threading.get_ident())

    in_parallel(work, count, threads)
    return done


@pytest.mark.parametrize("count", [0, 1, 15, 16, 101])
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_each_item_is_done_once_on_no_more_threads_than_allowed(count, threads):
    done = shares(count, threads)
    assert [len(item) for item in done] == [1] * count
    assert len({threading.get_ident(), *(item[0] for item in done)}) <= threads


def test_an_error_on_another_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda part: 1 / (100 - part.stop), 100, 2)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_a_forked_child_gets_threads_of_its_own():
    shares(100, 2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert len(pool.apply_async(shares, (100, 2)).get(timeout=60)) == 100


def test_an_evaluation_uses_the_threads_it_is_given_and_gives_the_same_rows(backend):
    scenes = [scene_from(cases.document(kind, 0), kind) for kind in cases.STREET_CLASSES]
    policy, tables = cases.network(Interface(), 0), []
    for threads in (1, 7):  # no other test has left a pool of this size
        before = set(threading.enumerate())
        tables.append(evaluate(scenes, policy, actions="sample", episodes=12, threads=threads))
        started = len(set(threading.enumerate()) - before)
        assert started == 0 if threads == 1 else started < threads
    assert tables[0].equals(tables[1])
